//! Storage images: converts the texels of formats that the hardware cannot read.

use super::{Lowered, Lowering, Values, emit, for_each_distinct, one};
use crate::Error;
use smallvec::SmallVec;
use tepui_ir::AluOp::*;
use tepui_ir::Width::{W16, W32};
use tepui_ir::derived::with_float;
use tepui_ir::{AtomicOp, Builder, Dim, Encoding, Image, ImageFormat, ImageType, Inst, Op, ResourceKind, Value};

impl Lowering<'_> {
    fn storage_image(&self, image: Image) -> Option<(ImageType, Option<ImageFormat>)> {
        match self.shader.resource(image.resource).kind {
            ResourceKind::StorageImage(ty, format) => Some((ty, format)),
            _ => None,
        }
    }

    pub(super) fn image_is_needed(&self, value: Value, image: Image) -> bool {
        let func = &self.shader.func;
        let is_special = |(ty, _): (ImageType, _)| ty.dim == Dim::Cube && ty.arrayed;
        func.constant(func.args(value)[0]).is_none()
            || self.storage_image(image).is_none_or(is_special)
            || self.bindings.view(self.shader, image.resource).is_some()
            || matches!(func[value].op, Op::ImageAtomic(_, op) if is_float(op) || func.width(value) != W32)
    }

    pub(super) fn lower_image(&self, b: &mut Builder, inst: Inst, image: Image, args: &[Value]) -> Lowered {
        let (ty, format) =
            self.storage_image(image).ok_or_else(|| Error::Invalid("an image op has no image".into()))?;
        if matches!(inst.op, Op::ImageAtomic(_, op) if inst.ty.width != W32 || matches!(op, AtomicOp::FMin | AtomicOp::FMax))
        {
            return Err(Error::Unsupported("64-bit atomics, and float minima and maxima, on images".into()));
        }
        let converted = format.filter(|_| self.bindings.view(self.shader, image.resource).is_some());
        let mut args = SmallVec::<[Value; 8]>::from_slice(args);
        let data = (1 + ty.texel_coords()).min(args.len());
        let in_halves = converted.filter(|format| format.bits[0] == 32);
        if let (Op::ImageStore(_), Some(format), None) = (inst.op, converted, in_halves) {
            let texel = encode(b, format, &args[data..]);
            args[data..].copy_from_slice(&texel);
        }
        let index = self.clamp_index(b, image.resource, args[0]);
        let mut result = for_each_distinct(b, &[index], image.non_uniform, inst.ty, |b, index| {
            args[0] = index[0];
            if let Some(format) = in_halves {
                return access_in_halves(b, inst, format, &args);
            }
            let Op::ImageAtomic(_, op) = inst.op else { return emit(b, inst.op, inst.ty, &args) };
            let (address, operands) = args.split_at(data);
            one(self.atomically(b, op, operands, |b, op, operands| {
                b.emit(Op::ImageAtomic(image, op), W32, &[address, operands].concat())
            }))
        });
        match (inst.op, converted) {
            (Op::ImageLoad(_), Some(format)) => result = decode(b, format, &result, self.options.exact),
            (Op::ImageSize(_), _) if ty.dim == Dim::Cube && ty.arrayed => result[2] = b.alu_imm(UDiv, result[2], 6),
            _ => {}
        }
        Ok(result)
    }
}

/// Channels of 32 bits through a view of 16: each texel of the view has two of them.
fn access_in_halves(b: &mut Builder, inst: Inst, format: ImageFormat, args: &[Value]) -> Values {
    let texels = if format.bits[2] == 0 { 1 } else { 2 };
    if let Op::ImageSize(_) = inst.op {
        let mut size = emit(b, inst.op, inst.ty, args);
        size[0] = b.alu_imm(UShr, size[0], texels - 1);
        return size;
    }
    // What lies outside must stay there when it is doubled.
    let bounded = b.alu_imm(UMin, args[1], 1 << 30);
    let first = b.alu_imm(Shl, bounded, texels - 1);
    let mut channels = Values::new();
    for texel in 0..texels {
        let mut args = SmallVec::<[Value; 8]>::from_slice(args);
        args[1] = b.alu_imm(IAdd, first, texel);
        if let (Op::ImageStore(_), Some(data)) = (inst.op, args.last_chunk_mut::<4>()) {
            let [one, other] = [0, 1].map(|index| data[2 * texel as usize + index]);
            let halves = [one, other].map(|it| [b.alu_imm(And, it, 0xffff), b.alu_imm(UShr, it, 16)]);
            data.copy_from_slice(halves.as_flattened());
        }
        for halves in emit(b, inst.op, inst.ty, &args).chunks(2) {
            let high = b.alu_imm(Shl, halves[1], 16);
            channels.push(b.alu(Or, [halves[0], high]));
        }
    }
    channels
}

fn is_float(op: AtomicOp) -> bool {
    matches!(op, AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax)
}

/// For each channel: the word of the view that holds it, its offset there, and its width.
fn channels(format: ImageFormat) -> impl Iterator<Item = (usize, u64, u64)> {
    let is_packed = !format.bits[0].is_power_of_two();
    (0..4).map(move |channel| {
        let before = format.bits[..channel].iter().map(|&bits| u64::from(bits)).sum();
        if is_packed { (0, before, format.bits[channel].into()) } else { (channel, 0, format.bits[channel].into()) }
    })
}

fn decode(b: &mut Builder, format: ImageFormat, words: &[Value], exact: bool) -> Values {
    let is_signed = matches!(format.encoding, Encoding::Snorm | Encoding::Sint);
    let is_integer = matches!(format.encoding, Encoding::Uint | Encoding::Sint);
    let channel = |(index, (word, offset, bits)): (usize, (usize, u64, u64))| {
        if bits == 0 {
            return if is_integer { b.u32((index == 3).into()) } else { b.float(W32, u8::from(index == 3).into()) };
        }
        if bits == 32 {
            return words[word];
        }
        let field = [words[word], b.u32(offset as u32), b.u32(bits as u32)];
        let raw = match is_signed {
            true => b.alu(IBitExtract, field),
            false if bits.is_power_of_two() && offset == 0 => words[word],
            false => b.alu(UBitExtract, field),
        };
        let largest = ((1u64 << (bits - u64::from(is_signed))) - 1) as f64;
        match format.encoding {
            Encoding::Uint | Encoding::Sint => raw,
            Encoding::Unorm | Encoding::Snorm => {
                let number = b.convert(IToF, W32, raw);
                let scaled = divide(b, number, largest, exact);
                if is_signed { with_float(b, FMax, scaled, -1.0) } else { scaled }
            }
            // The small floats are the top of a half, without its sign.
            Encoding::Float => {
                let aligned = b.alu_imm(Shl, raw, 15u64.saturating_sub(bits));
                let half = b.convert(UConvert, W16, aligned);
                b.convert(FConvert, W32, half)
            }
        }
    };
    channels(format).enumerate().map(channel).collect()
}

/// A product with the reciprocal can be out in the last place. With `exact`, the remainder mends that.
fn divide(b: &mut Builder, number: Value, divisor: f64, exact: bool) -> Value {
    b.exact |= exact;
    let reciprocal = b.float(W32, 1.0 / divisor);
    let quotient = b.alu(FMul, [number, reciprocal]);
    if !exact {
        return quotient;
    }
    let negated = b.float(W32, -divisor);
    let remainder = b.alu(FFma, [quotient, negated, number]);
    b.alu(FFma, [remainder, reciprocal, quotient])
}

fn encode(b: &mut Builder, format: ImageFormat, texel: &[Value]) -> [Value; 4] {
    let mut words = [None; 4];
    for ((word, offset, bits), &x) in channels(format).zip(texel).filter(|(channel, _)| channel.2 != 0) {
        let mask = (1 << bits) - 1;
        let field = match format.encoding {
            Encoding::Uint => b.alu_imm(UMin, x, mask),
            Encoding::Sint => {
                let below = b.alu_imm(IMin, x, mask >> 1);
                b.alu_imm(IMax, below, !(mask >> 1))
            }
            Encoding::Unorm | Encoding::Snorm => {
                let is_signed = format.encoding == Encoding::Snorm;
                let above = with_float(b, FMax, x, if is_signed { -1.0 } else { 0.0 });
                let clamped = with_float(b, FMin, above, 1.0);
                let scaled = with_float(b, FMul, clamped, (mask >> u32::from(is_signed)) as f64);
                let rounded = b.alu(FRoundEven, [scaled]);
                b.convert(FToI, W32, rounded)
            }
            Encoding::Float => {
                let held = if bits < 16 { with_float(b, FMax, x, 0.0) } else { x };
                let half = b.convert(FConvert, W16, held);
                let raw = b.convert(UConvert, W32, half);
                b.alu_imm(UShr, raw, 15u64.saturating_sub(bits))
            }
        };
        let masked = b.alu_imm(And, field, mask);
        let placed = b.alu_imm(Shl, masked, offset);
        words[word] = Some(words[word].map_or(placed, |others| b.alu(Or, [others, placed])));
    }
    words.map(|word| word.unwrap_or_else(|| b.undef(W32)))
}
