//! The extended instruction set `GLSL.std.450`.

use super::components::Of::{Floats, Integers, ShortFloats};
use super::geometric;
use crate::binary::{Operands, Operation};
use crate::error::Result;
use crate::module::Number;
use crate::operands::{Operand, Vector};
use crate::translator::Translator;
use core::f64::consts::PI;
use smallvec::SmallVec;
use spirv::GlslStd450Op::{self as Glsl, *};
use tepui_ir::{AluOp as Alu, Builder, SamplePoint, Value, Width, derived};

/// Whether a function can be computed in halves. Those that square their operands would overflow too soon.
pub fn may_relax(number: u32) -> bool {
    Glsl::from_u32(number).is_some_and(|function| {
        (Round..=InverseSqrt).contains(&function)
            || matches!(function, FMin | FMax | FClamp | FMix | Step | SmoothStep | Fma | Cross | NMin | NMax | NClamp)
    })
}

fn clamp(b: &mut Builder, [raise, lower]: [Alu; 2], [x, low, high]: [Value; 3]) -> Value {
    let raised = b.alu(raise, [x, low]);
    b.alu(lower, [raised, high])
}

impl Translator<'_> {
    pub(super) fn glsl(&mut self, operation: Operation) -> Result {
        let number = operation.args.get(1)?;
        let function = Glsl::from_u32(number).ok_or_else(|| invalid!("GLSL.std.450 has no instruction {number}"))?;
        let o = Operation { args: Operands(operation.args.from(2)), ..operation };
        self.b.exact |= matches!(function, NMin | NMax | NClamp);
        match function {
            Round | RoundEven => self.each_op::<1>(o, Floats, Alu::FRoundEven),
            Trunc => self.each_op::<1>(o, Floats, Alu::FTrunc),
            Floor => self.each_op::<1>(o, Floats, Alu::FFloor),
            Ceil => self.each_op::<1>(o, Floats, Alu::FCeil),
            Fract => self.each_op::<1>(o, Floats, Alu::FFract),
            FAbs => self.each_op::<1>(o, Floats, Alu::FAbs),
            Sqrt => self.each_op::<1>(o, Floats, Alu::FSqrt),
            InverseSqrt => self.each_op::<1>(o, Floats, Alu::FRsq),
            FMin | NMin => self.each_op::<2>(o, Floats, Alu::FMin),
            FMax | NMax => self.each_op::<2>(o, Floats, Alu::FMax),
            FMix => self.each_op::<3>(o, Floats, Alu::FLerp),
            Fma => self.each_op::<3>(o, Floats, Alu::FFma),
            Sin => self.each_op::<1>(o, ShortFloats, Alu::FSin),
            Cos => self.each_op::<1>(o, ShortFloats, Alu::FCos),
            Exp2 => self.each_op::<1>(o, ShortFloats, Alu::FExp2),
            Log2 => self.each_op::<1>(o, ShortFloats, Alu::FLog2),
            Pow => self.each_op::<2>(o, ShortFloats, Alu::FPow),
            SAbs => self.each_op::<1>(o, Integers, Alu::IAbs),
            UMin => self.each_op::<2>(o, Integers, Alu::UMin),
            SMin => self.each_op::<2>(o, Integers, Alu::IMin),
            UMax => self.each_op::<2>(o, Integers, Alu::UMax),
            SMax => self.each_op::<2>(o, Integers, Alu::IMax),
            UClamp => self.each(o, Integers, |b, args| clamp(b, [Alu::UMax, Alu::UMin], args)),
            SClamp => self.each(o, Integers, |b, args| clamp(b, [Alu::IMax, Alu::IMin], args)),
            SSign => self.each(o, Integers, |b, [x]| derived::isign(b, x)),
            FindILsb => self.count_bits(o, derived::find_lsb),
            FindSMsb => self.count_bits(o, derived::ifind_msb),
            FindUMsb => self.count_bits(o, derived::ufind_msb),
            FClamp | NClamp => self.each(o, Floats, |b, [x, low, high]| derived::fclamp(b, x, low, high)),
            FSign => self.each(o, Floats, |b, [x]| derived::fsign(b, x)),
            Step => self.each(o, Floats, |b, [edge, x]| derived::step(b, edge, x)),
            SmoothStep => self.each(o, Floats, |b, [low, high, x]| derived::smoothstep(b, low, high, x)),
            Radians => self.each(o, Floats, |b, [x]| derived::with_float(b, Alu::FMul, x, PI / 180.0)),
            Degrees => self.each(o, Floats, |b, [x]| derived::with_float(b, Alu::FMul, x, 180.0 / PI)),
            Exp => self.each(o, ShortFloats, |b, [x]| derived::exp(b, x)),
            Log => self.each(o, ShortFloats, |b, [x]| derived::log(b, x)),
            Tan => self.each(o, ShortFloats, |b, [x]| derived::tan(b, x)),
            Asin => self.each(o, ShortFloats, |b, [x]| derived::asin(b, x)),
            Acos => self.each(o, ShortFloats, |b, [x]| derived::acos(b, x)),
            Atan => self.each(o, ShortFloats, |b, [x]| derived::atan(b, x)),
            Atan2 => self.each(o, ShortFloats, |b, [y, x]| derived::atan2(b, y, x)),
            Sinh => self.each(o, ShortFloats, |b, [x]| derived::sinh(b, x)),
            Cosh => self.each(o, ShortFloats, |b, [x]| derived::cosh(b, x)),
            Tanh => self.each(o, ShortFloats, |b, [x]| derived::tanh(b, x)),
            Asinh => self.each(o, ShortFloats, |b, [x]| derived::asinh(b, x)),
            Acosh => self.each(o, ShortFloats, |b, [x]| derived::acosh(b, x)),
            Atanh => self.each(o, ShortFloats, |b, [x]| derived::atanh(b, x)),
            Modf | ModfStruct | Frexp | FrexpStruct => self.split_float(o, function),
            Ldexp => self.ldexp(o),
            Determinant | MatrixInverse => self.invert(o, function == Determinant),
            Length | Distance | Cross | Normalize | FaceForward | Reflect | Refract => self.geometric(o, function),
            PackSnorm4x8 | PackUnorm4x8 | PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16 | PackDouble2x32 => {
                self.pack(o, function)
            }
            UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16 | UnpackSnorm4x8 | UnpackUnorm4x8 | UnpackDouble2x32 => {
                self.unpack(o, function)
            }
            InterpolateAtCentroid => self.interpolate(o, SamplePoint::Centroid),
            InterpolateAtSample => self.interpolate(o, SamplePoint::AtSample),
            InterpolateAtOffset => self.interpolate(o, SamplePoint::AtOffset),
            IMix => Err(invalid!("IMix is reserved")),
        }
    }

    fn geometric(&mut self, o: Operation, function: Glsl) -> Result {
        let result: Vector = match function {
            Length => {
                let [x] = self.alike(o, Floats)?;
                let length = geometric::length(&mut self.b, &x);
                return self.result(o, &[length]);
            }
            Distance => {
                let points = self.alike(o, Floats)?;
                let distance = geometric::distance(&mut self.b, points);
                return self.result(o, &[distance]);
            }
            Cross => self.alike(o, Floats).map(|args| geometric::cross(&mut self.b, args))?,
            Normalize => self.alike(o, Floats).map(|args| geometric::normalize(&mut self.b, args))?,
            FaceForward => self.alike(o, Floats).map(|args| geometric::face_forward(&mut self.b, args))?,
            Reflect => self.alike(o, Floats).map(|args| geometric::reflect(&mut self.b, args))?,
            _ => {
                let (args, ratio) = (self.alike::<2>(o, Floats)?, self.floats(o.args.get(2)?)?);
                let ratio = self.b.convert(Alu::FConvert, args[0].width, ratio[0]);
                geometric::refract(&mut self.b, args, ratio)
            }
        };
        self.result(o, &result)
    }

    /// `modf` and `frexp`, whose second result goes into a structure or through a pointer.
    fn split_float(&mut self, o: Operation, function: Glsl) -> Result {
        let is_modf = matches!(function, Modf | ModfStruct);
        let mut both = match is_modf {
            true => self.pairs(o, Floats, |b, [x]| derived::modf(b, x))?,
            false => self.pairs(o, Floats, |b, [x]| derived::frexp(b, x))?,
        };
        let pointer = if matches!(function, Modf | Frexp) { Some(self.pointer(o.args.get(1)?)?) } else { None };
        let second_type = match pointer {
            Some(pointer) => pointer.pointee,
            None => self.module.part(self.module.type_id(o.result_type)?, 1)?.0,
        };
        let (ty, count) = (self.module[second_type], both.len() / 2);
        let holds_it = if is_modf { ty.width == self.b.width(both[0]) } else { ty.number.is_integer() };
        require!(
            ty.is_vector_or_scalar() && ty.scalars as usize == count && holds_it,
            "the second result's type does not fit"
        );
        both[count..].iter_mut().for_each(|value| *value = self.b.convert(Alu::IConvert, ty.width, *value));
        if let Some(pointer) = pointer {
            let second = Operand { ty: second_type, first: self.scalars.len() as u32, count: ty.scalars };
            self.scalars.extend(both.drain(count..));
            self.store(&pointer, second, Default::default())?;
        }
        self.result(o, &both)
    }

    fn ldexp(&mut self, o: Operation) -> Result {
        let [x, exponent] = o.args.first()?;
        let (x, exponent) = (self.floats(x)?, self.integers(exponent)?);
        require!(x.len() == exponent.len(), "the operands differ in length");
        let results = x.map(|index| {
            let mut exponent = exponent[index];
            if self.b.width(exponent) == Width::W64 {
                let bounds = [i32::MIN, i32::MAX].map(|bound| self.b.constant(Width::W64, bound as u64));
                exponent = clamp(&mut self.b, [Alu::IMax, Alu::IMin], [exponent, bounds[0], bounds[1]]);
            }
            let exponent = self.b.convert(Alu::IConvert, Width::W32, exponent);
            derived::ldexp(&mut self.b, x[index], exponent)
        });
        self.result(o, &results)
    }

    fn pack(&mut self, o: Operation, function: Glsl) -> Result {
        let x = self.vector(o.args.get(0)?)?;
        let count = if matches!(function, PackSnorm4x8 | PackUnorm4x8) { 4 } else { 2 };
        let fits =
            x.len() == count && x.width == Width::W32 && (x.number == Number::Float) == (function != PackDouble2x32);
        require!(fits, "{function:?} takes {count} numbers of 32 bits");
        let packed = match function {
            PackDouble2x32 => derived::pack_bits(&mut self.b, &x),
            PackHalf2x16 => derived::pack_half(&mut self.b, [x[0], x[1]]),
            _ => derived::pack_normalized(&mut self.b, matches!(function, PackSnorm4x8 | PackSnorm2x16), &x),
        };
        self.result(o, &[packed])
    }

    fn unpack(&mut self, o: Operation, function: Glsl) -> Result {
        let (x, width) =
            (self.vector(o.args.get(0)?)?, if function == UnpackDouble2x32 { Width::W64 } else { Width::W32 });
        require!(x.len() == 1 && x.width == width, "{function:?} takes one number of {} bits", width.bits());
        let (b, signed) = (&mut self.b, matches!(function, UnpackSnorm4x8 | UnpackSnorm2x16));
        let parts: SmallVec<[Value; 4]> = match function {
            UnpackDouble2x32 => self.regroup(&x, Width::W32),
            UnpackHalf2x16 => SmallVec::from_slice(&derived::unpack_half(b, x[0])),
            UnpackSnorm4x8 | UnpackUnorm4x8 => derived::unpack_normalized::<4>(b, signed, x[0]).into(),
            _ => SmallVec::from_slice(&derived::unpack_normalized::<2>(b, signed, x[0])),
        };
        self.result(o, &parts)
    }
}
