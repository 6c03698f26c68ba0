//! Translates TGSI to IR in one walk. Each channel of a register is a variable of the builder, unless an index can
//! reach it; subroutines are inlined.

mod arithmetic;
mod flow;
mod interface;
mod memory;
mod modes;
mod registers;
mod system;
mod texture;

use crate::error::{Outcome, invalid, unsupported};
use crate::opcode::{Meaning, Type};
use crate::*;
use alloc::vec::Vec;
use tepui_ir::{AluOp, Barrier, Builder, Op, SamplePoint, Shader, Stage, Value, Width, derived};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub optimize: bool,
    /// Reads every instruction as `_PRECISE`.
    pub exact: bool,
    /// Samples in a pixel of the colour targets.
    pub samples: u32,
    /// How many targets `FS_COLOR0_WRITES_ALL_CBUFS` writes.
    pub color_targets: u32,
    /// The size of a work group, if the program leaves it open.
    pub block_size: [u32; 3],
    /// Whether the winding of tessellation is wanted in OpenGL's terms, which are TGSI's, and not in Vulkan's.
    pub lower_left_origin: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            optimize: true,
            exact: false,
            samples: 1,
            color_targets: 1,
            block_size: [64, 1, 1],
            lower_left_origin: true,
        }
    }
}

struct Lowering<'a> {
    program: &'a Program,
    placement: &'a Placement,
    options: Options,
    b: Builder,
    shader: Shader,
    registers: registers::Registers,
    interface: interface::Interface,
    /// Whether zero times anything is zero.
    legacy_math: bool,
}

/// Checks a program, and translates it.
pub fn to_ir(program: &Program, placement: &Placement, options: Options) -> Result<Shader, Error> {
    if let Some(error) = check(program).into_iter().next() {
        return Err(error);
    }
    let mut b = Builder::new(options.optimize, 8 * program.items.len());
    let mut shader = Shader::new(program.stage);
    shader.modes = modes::modes(program, &options).map_err(|problem| problem.at(program.place(0)))?;
    let registers = registers::Registers::new(program, &mut b, &mut shader);
    let interface = interface::Interface::new(program, placement, &mut b, &mut shader)?;
    let legacy_math = program.property(PropertyName::LegacyMath).is_some_and(|value| value != 0);
    let mut lowering = Lowering { program, placement, options, b, shader, registers, interface, legacy_math };
    let code: Vec<_> = program.numbered_instructions().collect();
    flow::lower(&mut lowering, &code)?;
    if !matches!(program.stage, Stage::TessControl | Stage::Geometry) {
        lowering.store_outputs();
    }
    Ok(Shader { func: lowering.b.finish(), ..lowering.shader })
}

impl Lowering<'_> {
    /// Anything but control flow.
    fn instruction(&mut self, it: &Instruction) -> Outcome {
        self.b.exact = it.precise || self.options.exact;
        match it.opcode.info().meaning {
            Meaning::Scalar(signature, formula) => self.scalar(it, signature, formula),
            Meaning::Vector(ty, build) => self.vector(it, ty, build),
            Meaning::Texture(lookup) => self.texture(it, lookup),
            Meaning::Load => self.load(it),
            Meaning::Store => self.store(it),
            Meaning::Atomic(update) => self.atomic(it, update),
            Meaning::Special => self.special(it),
        }
    }

    fn special(&mut self, it: &Instruction) -> Outcome {
        use Opcode as O;
        match it.opcode {
            O::DFRACEXP => self.split_double(it)?,
            O::RESQ => self.query_size(it)?,
            O::SAMPLE_INFO | O::SAMPLE_POS => self.query_samples(it)?,
            O::FBFETCH => self.fetch_color(it)?,
            O::INTERP_CENTROID => self.interpolate_at(it, SamplePoint::Centroid)?,
            O::INTERP_SAMPLE => self.interpolate_at(it, SamplePoint::AtSample)?,
            O::INTERP_OFFSET => self.interpolate_at(it, SamplePoint::AtOffset)?,
            O::KILL | O::DEMOTE => {
                let always = self.b.bool(true);
                self.b.effect(if it.opcode == O::KILL { Op::Terminate } else { Op::Demote }, &[always]);
            }
            O::KILL_IF => self.kill_if(&it.srcs[0])?,
            O::EMIT | O::ENDPRIM => self.emit(it)?,
            O::BARRIER => {
                let shared = self.program.stage == Stage::Compute;
                self.b.effect(
                    Op::Barrier(Barrier { execution: true, shared, outputs: !shared, ..Barrier::default() }),
                    &[],
                );
            }
            O::MEMBAR => self.fence(it)?,
            O::IMG2HND | O::SAMP2HND => return Err(unsupported!("{}, which makes a bindless handle,", it.opcode)),
            _ => {}
        }
        Ok(())
    }

    fn kill_if(&mut self, src: &Src) -> Outcome {
        let mut any = self.b.bool(false);
        for channel in (0..4).filter(|&channel| !src.swizzle[..channel].contains(&src.swizzle[channel])) {
            let value = self.source(src, channel, Type::Float)?;
            let negative = derived::with_float(&mut self.b, AluOp::FLt, value, 0.0);
            any = self.b.alu(AluOp::Or, [any, negative]);
        }
        self.b.effect(Op::Terminate, &[any]);
        Ok(())
    }

    fn emit(&mut self, it: &Instruction) -> Outcome {
        let stream = self.small_constant(it, 0)?;
        if it.opcode == Opcode::EMIT {
            self.store_outputs();
            self.b.effect(Op::EmitVertex { stream }, &[]);
        } else {
            self.b.effect(Op::EndPrimitive { stream }, &[]);
        }
        Ok(())
    }

    fn fence(&mut self, it: &Instruction) -> Outcome {
        let kinds = self.constant(it, 0)?;
        // The bit for the work group alone asks for every kind.
        let has = |bits: u64| kinds & bits != 0 || kinds == 16;
        let shared = has(8) && self.program.stage == Stage::Compute;
        self.b.effect(Op::Barrier(Barrier { buffers: has(1 | 2), images: has(4), shared, ..Barrier::default() }), &[]);
        Ok(())
    }

    /// `x` of a source that must be known now.
    fn constant(&mut self, it: &Instruction, source: usize) -> Outcome<u64> {
        let value = self.source(&it.srcs[source], 0, Type::Int)?;
        let known = self.b.func().constant(value);
        Ok(known.ok_or_else(|| invalid!("{} needs an immediate where it has {}", it.opcode, it.srcs[source]))?.bits)
    }

    /// A stream or a component.
    fn small_constant(&mut self, it: &Instruction, source: usize) -> Outcome<u8> {
        match self.constant(it, source)? {
            number @ 0..4 => Ok(number as u8),
            number => Err(invalid!("{} needs a number from 0 to 3, not {number}", it.opcode)),
        }
    }

    /// All ones for true.
    fn widen(&mut self, value: Value) -> Value {
        if self.b.width(value) == Width::W1 { self.b.convert(AluOp::IConvert, Width::W32, value) } else { value }
    }
}
