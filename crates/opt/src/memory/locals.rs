//! Takes private arrays out of memory. One that is only given constants becomes constant data. One whose indices are
//! constant, or reach few elements, becomes variables and selects. Leaves dead code.

use super::split_offset;
use crate::known::{Known, known_bits};
use alloc::vec;
use alloc::vec::Vec;
use hashbrown::HashMap;
use tepui_ir::{
    Access, AluOp, Builder, Func, LocalId, Op, Rewriter, Scalar, Shader, Space, Value, ValueMap, Var, Width,
};

/// The most elements that an access may choose among with selects.
const MAX_CHOICES: u32 = 16;
/// The same for an array that could be constant data instead.
const MAX_TABLE_CHOICES: u32 = 4;

#[derive(Clone, Default)]
struct Usage {
    is_loaded: bool,
    /// The most elements that one access can reach.
    choices: u32,
    /// Elements have no fixed places: accesses overlap in part, or are atomic.
    is_irregular: bool,
    /// Some store is not the one constant that its element ever holds.
    varies: bool,
    elements: Vec<Element>,
}

#[derive(Clone, Copy)]
struct Element {
    offset: u32,
    width: Width,
    constant: Option<Scalar>,
}

enum Fate {
    Stays,
    Variables,
    /// From this offset of the constant data.
    Table(u32),
    Unread,
}

/// Says whether the code changed.
pub(crate) fn promote_locals(shader: &mut Shader) -> bool {
    let known = known_bits(shader);
    let usages = survey(shader, &known);
    let sizes = shader.locals.clone();
    let fates: Vec<Fate> =
        usages.iter().zip(&sizes).map(|(usage, &size)| decide(usage, size, &mut shader.constant_data)).collect();
    let gone = shader.locals.iter_mut().zip(&fates).filter(|(_, fate)| !matches!(fate, Fate::Stays));
    gone.for_each(|(size, _)| *size = 0);
    if usages.iter().zip(&fates).all(|(usage, fate)| usage.choices == 0 || matches!(fate, Fate::Stays)) {
        return false;
    }
    let old = &shader.func;
    let mut rewriter = Rewriter::new(old, true);
    let mut variables = HashMap::new();
    for ((usage, fate), local) in usages.iter().zip(&fates).zip((0..=u16::MAX).map(LocalId)) {
        let elements = usage.elements.iter().filter(|_| matches!(fate, Fate::Variables));
        variables.extend(elements.map(|element| ((local, element.offset), rewriter.b.variable(element.width))));
    }
    rewriter.copy(0..old.body.len(), &mut |rewriter, value, args| {
        let b = &mut rewriter.b;
        let (access, local, width) = local_access(old, value)?;
        match (&fates[usize::from(local.0)], args.get(2)) {
            (Fate::Stays, _) => None,
            (&Fate::Table(start), None) => {
                let offset = b.alu_imm(AluOp::IAdd, args[1], start.into());
                Some(b.emit(Op::Load(Access::new(Space::Constant, access.align)), width, &[args[0], offset]))
            }
            (Fate::Variables, stored) => {
                let reach = Reach::new(old, &known, old.args(value)[1], width, sizes[usize::from(local.0)]);
                let choices = reach.offsets().map(|offset| (offset, variables[&(local, offset)]));
                let copied = stored.is_none().then(|| read_copied_input(b, choices.clone(), reach, args[1])).flatten();
                Some(copied.unwrap_or_else(|| choose(b, choices, reach.count == 1, args[1], width, stored.copied())))
            }
            _ => Some(args[0]),
        }
    });
    shader.func = rewriter.b.finish();
    true
}

fn local_access(func: &Func, value: Value) -> Option<(Access, LocalId, Width)> {
    match func[value].op {
        Op::Load(access) | Op::Store(access) | Op::Atomic(access, _) => match access.space {
            Space::Local(local) => {
                Some((access, local, func.width(func.args(value).get(2).map_or(value, |&data| data))))
            }
            _ => None,
        },
        _ => None,
    }
}

/// Loads or stores whichever of `choices` is at `offset`. Out of range, a load gives any of them.
fn choose(
    b: &mut Builder,
    choices: impl Iterator<Item = (u32, Var)>,
    is_certain: bool,
    offset: Value,
    width: Width,
    stored: Option<Value>,
) -> Value {
    let mut loaded = None;
    for (place, var) in choices {
        let is_chosen = if is_certain { b.bool(true) } else { b.alu_imm(AluOp::IEq, offset, place.into()) };
        match stored {
            Some(new) if is_certain => b.write(var, new),
            Some(new) => {
                let held = b.read(var);
                let kept = b.alu(AluOp::Select, [is_chosen, new, held]);
                b.write(var, kept);
            }
            None => {
                let held = b.read(var);
                loaded = Some(loaded.map_or(held, |other| b.alu(AluOp::Select, [is_chosen, held, other])));
            }
        }
    }
    loaded.unwrap_or_else(|| b.undef(width))
}

/// HLSL copies a patch into an array before indexing it. This reads the indexed vertex from the patch itself.
fn read_copied_input(
    b: &mut Builder,
    choices: impl Iterator<Item = (u32, Var)>,
    reach: Reach,
    offset: Value,
) -> Option<Value> {
    let mut input = None;
    for ((_, var), vertex) in choices.zip(0..) {
        let (held, func) = (b.read(var), b.func());
        let (Op::LoadInput(io), &[own, slot]) = (func[held].op, func.args(held)) else { return None };
        let read = (io, slot, func[held].ty);
        if func.constant(own)?.bits != vertex || *input.get_or_insert(read) != read {
            return None;
        }
    }
    let (io, slot, ty) = input.filter(|_| reach.count > 1)?;
    // Without the member's own offset, all members of the element share one index.
    let element = b.alu_imm(AluOp::ISub, offset, reach.first.into());
    let vertex = b.alu_imm(AluOp::UDiv, element, reach.stride.into());
    Some(b.emit(Op::LoadInput(io), ty, &[vertex, slot]))
}

/// The offsets in an array that an access can have.
#[derive(Clone, Copy)]
struct Reach {
    first: u32,
    stride: u32,
    count: u32,
}

impl Reach {
    fn new(func: &Func, known: &ValueMap<Known>, offset: Value, width: Width, size: u32) -> Self {
        let (base, constant) = split_offset(func, offset);
        // Accesses are naturally aligned, whatever the arithmetic shows.
        let stride = base.map(|base| width.bytes().max(1 << known[base].trailing_zeros().min(31)));
        let first = constant as u32 & stride.map_or(u32::MAX, |stride| stride - width.bytes());
        let last = size.checked_sub(width.bytes()).map(|last| last.min(known[offset].max as u32));
        let room = last.and_then(|last| last.checked_sub(first));
        let count = room.map_or(0, |room| stride.map_or(1, |stride| room / stride + 1));
        Self { first, stride: stride.unwrap_or(0), count }
    }

    fn offsets(self) -> impl Iterator<Item = u32> + Clone {
        (0..self.count).map(move |step| self.first + step * self.stride)
    }
}

fn survey(shader: &Shader, known: &ValueMap<Known>) -> Vec<Usage> {
    let func = &shader.func;
    let mut usages = vec![Usage::default(); shader.locals.len()];
    for &value in &func.body {
        let Some((_, LocalId(local), width)) = local_access(func, value) else { continue };
        let (usage, args) = (&mut usages[usize::from(local)], func.args(value));
        let reach = Reach::new(func, known, args[1], width, shader.locals[usize::from(local)]);
        let constant = args.get(2).and_then(|&stored| func.constant(stored));
        usage.choices = usage.choices.max(reach.count).max(1);
        usage.is_loaded |= !matches!(func[value].op, Op::Store(_));
        usage.is_irregular |= matches!(func[value].op, Op::Atomic(..));
        usage.varies |= args.len() > 2 && (constant.is_none() || reach.count > 1);
        if reach.count <= MAX_CHOICES {
            usage.elements.extend(reach.offsets().map(|offset| Element { offset, width, constant }));
        }
    }
    for usage in &mut usages {
        usage.elements.sort_unstable_by_key(|element| (element.offset, element.width));
        usage.elements.dedup_by(|next, kept| {
            let same = (next.offset, next.width) == (kept.offset, kept.width);
            usage.is_irregular |= !same && kept.offset + kept.width.bytes() > next.offset;
            if same {
                usage.varies |= kept.constant.zip(next.constant).is_some_and(|(a, b)| a != b);
                kept.constant = kept.constant.or(next.constant);
            }
            same
        });
    }
    usages
}

fn decide(usage: &Usage, size: u32, data: &mut Vec<u8>) -> Fate {
    // Keeps a huge array that is mostly undefined from filling the constant data.
    let is_dense = size as usize <= 16 * usage.elements.len();
    if !usage.is_loaded {
        Fate::Unread
    } else if usage.is_irregular {
        Fate::Stays
    } else if !usage.varies && usage.choices > MAX_TABLE_CHOICES && is_dense {
        let start = data.len().next_multiple_of(16);
        data.resize(start + size as usize, 0);
        for element in &usage.elements {
            let bytes =
                &element.constant.map_or(0, |scalar| scalar.bits).to_le_bytes()[..element.width.bytes() as usize];
            data[start + element.offset as usize..][..bytes.len()].copy_from_slice(bytes);
        }
        Fate::Table(start as u32)
    } else if usage.choices <= MAX_CHOICES {
        Fate::Variables
    } else {
        Fate::Stays
    }
}
