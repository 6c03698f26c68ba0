//! Chooses TGSI instructions for prepared IR, in one walk. A value is one or two [`Word`]s, which may be a modified
//! channel of an input or a constant, and then cost no instruction.

mod arithmetic;
mod flow;
mod interface;
mod liveness;
mod memory;
mod merge;
mod texture;

use super::code::{Code, Home, Node, Word};
use super::layout::Layout;
use crate::error::Outcome;
use crate::{Mask, Opcode};
use alloc::vec::Vec;
pub use liveness::Liveness;
pub use memory::Offset;
use merge::Merger;
use tepui_ir::{Func, Io, Op, Shader, Value, ValueMap, Width};

struct Selector<'a> {
    shader: &'a Shader,
    func: &'a Func,
    live: &'a Liveness,
    layout: &'a mut Layout,
    code: Merger,
    /// The components of a vector, the halves of a 64-bit value, or else one word. A boolean is 0 or all ones, and a
    /// narrow value has zeros above it.
    words: ValueMap<[Word; 4]>,
    flow: flow::Flow,
    /// The outputs since the last vertex.
    outputs: Vec<(Io, Word)>,
}

const ZERO: Word = Word { home: Home::Immediate, lane: 0, negate: false, absolute: false };

pub fn select(shader: &Shader, live: &Liveness, layout: &mut Layout) -> Outcome<Code> {
    let func = &shader.func;
    let (words, flow) = (ValueMap::new(func, [ZERO; 4]), flow::Flow::new(func));
    let mut selector =
        Selector { shader, func, live, layout, code: Merger::default(), words, flow, outputs: Vec::new() };
    for (position, &value) in func.body.iter().enumerate().filter(|&(_, &value)| live.has(value)) {
        selector.instruction(position, value)?;
    }
    selector.write_outputs();
    selector.code.control(Opcode::END, None);
    Ok(selector.code.finish())
}

impl Selector<'_> {
    fn instruction(&mut self, position: usize, value: Value) -> Outcome {
        let (op, args) = (self.func[value].op, self.func.args(value));
        self.words[value] = match op {
            Op::Const(_) | Op::Undef | Op::Phi => return Ok(()),
            Op::If | Op::Else | Op::EndIf | Op::Loop | Op::Break | Op::EndLoop => {
                self.bracket(position);
                return Ok(());
            }
            Op::Alu(op) => self.arithmetic(value, op, args)?,
            Op::Extract(component) => [self.words[args[0]][usize::from(component)]; 4],
            Op::Load(access) => self.load(value, access)?,
            Op::Store(access) => return self.store(value, access),
            Op::Atomic(..) | Op::BufferSize(_) => self.buffer_op(value)?,
            Op::Texture(tex) => self.texture(value, tex)?,
            Op::ImageLoad(_) | Op::ImageStore(_) | Op::ImageAtomic(..) | Op::ImageSize(_) => self.image(value)?,
            Op::System(which) => self.system_value(value, which)?,
            Op::Subgroup(op) => self.subgroup(op, args)?,
            Op::LoadInput(io) | Op::LoadOutput(io) => [self.read_varying(op, io, args); 4],
            Op::Interpolate(io, how) => [self.interpolate(io, how, args); 4],
            Op::Derivative(which) => [self.derivative(which, args[0]); 4],
            Op::StoreOutput(_)
            | Op::Barrier(_)
            | Op::EmitVertex { .. }
            | Op::EndPrimitive { .. }
            | Op::Demote
            | Op::Terminate => {
                self.effect(op, args);
                return Ok(());
            }
        };
        Ok(())
    }

    /// The low word and, of a 64-bit value, the high one.
    fn halves(&self, value: Value) -> [Word; 2] {
        match self.func.constant(value) {
            Some(scalar) if scalar.width == Width::W1 => [Word::immediate(scalar.signed() as u32); 2],
            Some(scalar) => [scalar.bits as u32, (scalar.bits >> 32) as u32].map(Word::immediate),
            None => [self.words[value][0], self.words[value][1]],
        }
    }

    fn half_count(&self, value: Value) -> usize {
        1 + usize::from(self.func.width(value) == Width::W64)
    }

    /// With the modifiers that only float operands can have.
    fn float(&self, value: Value) -> Word {
        self.halves(value)[0]
    }

    fn bits(&mut self, value: Value) -> Word {
        self.code.unmodified(self.float(value))
    }

    /// Runs an instruction that writes the channels of a new register.
    fn result(&mut self, node: Node, mask: Mask) -> [Word; 4] {
        let home = self.code.register(true);
        self.code.push(node.writing(home, mask));
        [0, 1, 2, 3].map(|lane| if mask.has(lane) { home.word(lane as u32) } else { ZERO })
    }
}
