//! Conversions and bit casts.

use crate::binary::Operation;
use crate::error::Result;
use crate::module::{Class, Number, Type};
use crate::operands::Vector;
use crate::translator::Translator;
use smallvec::SmallVec;
use spirv::{FPRoundingMode, Op};
use tepui_ir::{AluOp, Value, Width, derived};

impl Translator<'_> {
    /// The operand and the result's type, which are both numbers or addresses.
    fn conversion(&mut self, operation: Operation) -> Result<(Vector, Type)> {
        let (x, ty) = (self.vector(operation.args.get(0)?)?, self.module[self.module.type_id(operation.result_type)?]);
        require!(
            ty.is_vector_or_scalar() && ty.number != Number::Bool && x.number != Number::Bool,
            "only numbers are converted"
        );
        Ok((x, ty))
    }

    pub(super) fn convert(&mut self, operation: Operation) -> Result {
        let (x, ty) = self.conversion(operation)?;
        let op = match operation.op {
            Op::ConvertFToU => AluOp::FToU,
            Op::ConvertFToS => AluOp::FToI,
            Op::ConvertSToF => AluOp::IToF,
            Op::ConvertUToF => AluOp::UToF,
            Op::SConvert => AluOp::IConvert,
            Op::FConvert if ty.number == Number::Float && ty.width < x.width => {
                self.narrowing(operation.result, ty.width)?
            }
            Op::FConvert => AluOp::FConvert,
            _ => AluOp::UConvert,
        };
        let yields_floats = matches!(operation.op, Op::ConvertSToF | Op::ConvertUToF | Op::FConvert);
        let fits = (x.number == Number::Float) == op.reads_floats() && (ty.number == Number::Float) == yields_floats;
        require!(fits, "the conversion does not fit these types");
        let results = x.map(|index| self.b.convert(op, ty.width, x[index]));
        self.result(operation, &results)
    }

    /// The op that rounds as the result's decoration or else the float controls say.
    fn narrowing(&mut self, result: u32, width: Width) -> Result<AluOp> {
        let by_default = self.shader.modes.floats.round_toward_zero[crate::entry::float_index(width.bits())?];
        self.charge(self.module.decoration_count(result))?;
        let rounding = self.module.qualifiers(result).rounding;
        self.b.exact |= rounding.is_some() || self.entry.rounds_to_even;
        match rounding.map(FPRoundingMode::from_u32) {
            Some(Some(FPRoundingMode::RTZ)) => Ok(AluOp::FConvertRtz),
            None if by_default => Ok(AluOp::FConvertRtz),
            None | Some(Some(FPRoundingMode::RTE)) => Ok(AluOp::FConvert),
            _ => Err(unsupported!("rounding other than to nearest or toward zero")),
        }
    }

    pub(super) fn bitcast(&mut self, operation: Operation) -> Result {
        if self.module[self.module.type_id(operation.result_type)?].class == Class::Pointer {
            return Err(unsupported!("a cast of a pointer that is not a device address"));
        }
        let (x, ty) = self.conversion(operation)?;
        require!(x.len() as u32 * x.width.bits() == ty.scalars * ty.width.bits(), "the types differ in size");
        let results = self.regroup(&x, ty.width);
        self.result(operation, &results)
    }

    /// The same bits as values of `width`. They fill a whole number of those.
    pub(super) fn regroup(&mut self, x: &Vector, width: Width) -> SmallVec<[Value; 4]> {
        if width >= x.width {
            return x
                .chunks((width.bits() / x.width.bits()) as usize)
                .map(|parts| derived::pack_bits(&mut self.b, parts))
                .collect();
        }
        let parts = x.iter().flat_map(|&whole| (0..x.width.bits() / width.bits()).map(move |index| (whole, index)));
        parts.map(|(whole, index)| derived::unpack_bits(&mut self.b, whole, width, index)).collect()
    }
}
