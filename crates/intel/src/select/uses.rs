//! What the readers of each value can take, which decides whether it needs an instruction of its own.

use core::ops::BitOr;
use tepui_ir::AluOp::{self, *};
use tepui_ir::{Func, Op, Space, Value, ValueMap, Width};

/// A set of the forms in which an operand can come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Takes(u16);

impl Takes {
    pub const PLAIN: Self = Self(0);
    pub const FLOAT_MODIFIER: Self = Self(1);
    pub const INTEGER_MODIFIER: Self = Self(2);
    pub const INVERSION: Self = Self(4);
    /// Narrower, to be extended on reading.
    pub const EXTENSION: Self = Self(8);
    /// A condition in a flag.
    pub const FLAG: Self = Self(16);
    /// With gaps between its lanes.
    pub const STRIDE: Self = Self(32);
    /// The reader needs it in every lane, so a uniform value is best computed that way.
    pub const EVERY_LANE: Self = Self(64);
    /// A float that is still a half.
    pub const HALF_FLOAT: Self = Self(128);
    /// The reader needs a dword for each lane, so a narrower value is best computed with gaps.
    pub const DWORD_APART: Self = Self(256);
    const ANYTHING: Self = Self(u16::MAX);

    pub fn includes(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl BitOr for Takes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Clone, Copy)]
pub struct Use {
    /// What all readers take.
    pub takes: Takes,
    /// Stops at 255.
    pub count: u8,
    /// A bit for each component that is extracted.
    pub components: u8,
    /// The position of the last reader.
    pub last: u32,
}

pub fn find_uses(func: &Func, divergent: &ValueMap<bool>, optimize: bool) -> ValueMap<Use> {
    let takes = if optimize { Takes::ANYTHING } else { Takes::PLAIN };
    let mut uses = ValueMap::new(func, Use { takes, count: 0, components: 0, last: 0 });
    // Readers come before what they read, for which the phis of loops must go first.
    for phis in [true, false] {
        for (position, &value) in func.body.iter().enumerate().rev() {
            let op = func[value].op;
            if matches!(op, Op::Phi) != phis {
                continue;
            }
            for (index, &arg) in func.args(value).iter().enumerate() {
                let takes = match op {
                    Op::Alu(op) if passes_flag(func, &uses, value, op, index) => {
                        Takes::FLAG | operand_takes(func, value, op, index)
                    }
                    Op::Alu(op) => operand_takes(func, value, op, index),
                    Op::Extract(_) => uses[value].takes,
                    _ => other_takes(op, index, func.args(value).len(), divergent[value]),
                };
                let entry = &mut uses[arg];
                entry.takes.0 &= takes.0;
                entry.count = entry.count.saturating_add(1);
                entry.last = entry.last.max(position as u32);
                entry.components |= if let Op::Extract(component) = op { 1 << component } else { 1 };
            }
        }
    }
    uses
}

/// Whether a condition is left uncomputed, for its readers to put into a flag.
pub fn is_deferred(func: &Func, uses: &ValueMap<Use>, value: Value) -> bool {
    func.width(value) == Width::W1
        && uses[value].takes.includes(Takes::FLAG)
        && match func.alu(value) {
            Some((And | Or, _)) => uses[value].count == 1,
            Some((op, args)) => op == Not || op.shape() == tepui_ir::Shape::Compare && func.width(args[0]) != Width::W1,
            None => false,
        }
}

/// Whether it is made of `and` or `or`, under any `not`s.
pub fn is_compound(func: &Func, mut value: Value) -> bool {
    while let Some((Not, args)) = func.alu(value) {
        value = args[0];
    }
    matches!(func.alu(value), Some((And | Or, _)))
}

/// A flag holds the first operand of a deferred `and` or `or`, and one more instruction brings in the second.
fn passes_flag(func: &Func, uses: &ValueMap<Use>, value: Value, op: AluOp, index: usize) -> bool {
    matches!(op, Not | And | Or)
        && is_deferred(func, uses, value)
        && (index == 0 || func.args(value).iter().any(|&arg| !is_compound(func, arg)))
}

/// For a `select` of a constant or zero, which is an `and`: the constant, and whether it is the first.
pub fn masked_constant(func: &Func, select: Value) -> Option<(u64, bool)> {
    let args = func.args(select);
    match (func.constant(args[1])?.bits, func.constant(args[2])?.bits) {
        _ if func.width(select) != Width::W32 => None,
        (bits, 0) => Some((bits, true)),
        (0, bits) => Some((bits, false)),
        _ => None,
    }
}

pub fn operand_takes(func: &Func, value: Value, op: AluOp, index: usize) -> Takes {
    const FLOAT: Takes = Takes::FLOAT_MODIFIER;
    let width = func.width(value);
    let extension = if width == Width::W32 { Takes::EXTENSION } else { Takes::PLAIN };
    let negation = if width == Width::W8 { Takes::PLAIN } else { Takes::INTEGER_MODIFIER };
    Takes::STRIDE
        | match op {
            FFma | FLerp | FRcp | FSqrt | FRsq | FExp2 | FLog2 | FPow | FSin | FCos => return FLOAT,
            UBitExtract | IBitExtract | BitInsert | UDiv | UMod | IDiv | IRem => return Takes::PLAIN,
            FAdd | FMul => FLOAT | Takes::HALF_FLOAT,
            _ if op.reads_floats() => FLOAT,
            Select if index > 0 && width == Width::W1 => Takes::PLAIN,
            Select if index > 0 => FLOAT | negation,
            Select if masked_constant(func, value).is_some() => Takes::INVERSION,
            Select => Takes::FLAG,
            IAdd => negation | extension,
            ISub if index == 0 => negation | extension,
            ISub | INeg | IAbs => negation,
            IMul | UToF | IToF if func.width(func.args(value)[0]) == Width::W32 => extension,
            And | Or | Xor if width == Width::W8 => Takes::PLAIN,
            And | Or | Xor => Takes::INVERSION | extension,
            Not if width != Width::W8 => Takes::INVERSION,
            Shl | UShr | IShr if index == 1 => Takes::EXTENSION,
            Shl => extension,
            _ => Takes::PLAIN,
        }
}

fn other_takes(op: Op, index: usize, operands: usize, is_divergent: bool) -> Takes {
    Takes::STRIDE
        | match op {
            Op::If | Op::Break | Op::Demote | Op::Terminate => Takes::FLAG,
            Op::Phi if is_divergent => Takes::EVERY_LANE,
            Op::Store(_) if index > 1 => Takes::EVERY_LANE | Takes::DWORD_APART,
            Op::ImageStore(_) if index + 4 >= operands => Takes::EVERY_LANE | Takes::EXTENSION,
            Op::Store(_) | Op::Atomic(..) | Op::ImageLoad(_) | Op::ImageStore(_) | Op::ImageAtomic(..) if index > 0 => {
                Takes::EVERY_LANE
            }
            Op::Load(access) if index > 0 && is_divergent && access.space != Space::Push => Takes::EVERY_LANE,
            Op::Texture(_) if index > 1 && is_divergent => Takes::EVERY_LANE,
            Op::StoreOutput(_) if index > 0 => Takes::EVERY_LANE,
            _ => Takes::PLAIN,
        }
}
