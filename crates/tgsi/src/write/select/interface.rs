//! Inputs, outputs, system values, and the effects of each stage.

use super::{Selector, ZERO};
use crate::error::{Outcome, inexpressible};
use crate::write::code::{Address, Form, Home, Node, Operand, Word};
use crate::write::layout::channel_of;
use crate::{File, Mask, Opcode, SemanticName as Name};
use smallvec::SmallVec;
use tepui_ir::{Barrier, Interpolation, Io, NumberKind, Op, SamplePoint, Slot, Stage, SystemValue as S, Value};

impl Selector<'_> {
    /// virglrenderer types built-in values rightly only in a plain copy to a temporary.
    fn copy_built_in(&mut self, address: Address, channels: u32) -> [Word; 4] {
        let source = Operand { lanes: [0, 1, 2, 3].map(|channel| channel.min(channels - 1)), ..address.whole() };
        let home = self.code.copy_once(source, Mask((1 << channels) - 1));
        [0, 1, 2, 3].map(|lane| home.word(lane))
    }

    fn system_register(&mut self, name: Name) -> Home {
        Home::fixed(File::SystemValue, self.layout.interface.system_value(name))
    }

    fn input_register(&mut self, name: Name) -> Home {
        Home::fixed(File::Input, self.layout.interface.built_in_input(name))
    }

    pub(super) fn copy_system_value(&mut self, name: Name, channels: u32) -> [Word; 4] {
        let register = self.system_register(name);
        self.copy_built_in(register.into(), channels)
    }

    pub(super) fn system_value(&mut self, value: Value, which: S) -> Outcome<[Word; 4]> {
        let (name, channels, channel) = match which {
            S::LocalInvocationId(axis) => (Name::ThreadId, 3, axis),
            S::WorkgroupId(axis) => (Name::BlockId, 3, axis),
            S::NumWorkgroups(axis) => (Name::GridSize, 3, axis),
            S::TessCoord(axis) => (Name::TessCoord, 3, axis),
            S::SamplePosition(axis) => (Name::SamplePosition, 2, axis),
            S::SubgroupSize => (Name::SubgroupSize, 1, 0),
            S::SubgroupInvocation => (Name::SubgroupInvocation, 1, 0),
            S::VertexIndex => (Name::VertexId, 1, 0),
            S::InvocationId => (Name::InvocationId, 1, 0),
            S::PrimitiveId if self.shader.stage != Stage::Geometry => (Name::PrimitiveId, 1, 0),
            S::PatchVertices => (Name::VerticesIn, 1, 0),
            S::SampleId => (Name::SampleId, 1, 0),
            S::SampleMask => (Name::SampleMask, 1, 0),
            S::Clock => return Ok(self.result(Node::rigid(Opcode::CLOCK, []), Mask(0b11))),
            _ => return Ok([self.computed_system_value(value, which)?; 4]),
        };
        Ok([self.copy_system_value(name, channels)[usize::from(channel)]; 4])
    }

    fn computed_system_value(&mut self, value: Value, which: S) -> Outcome<Word> {
        let parameter = |channel| {
            Ok(Self::constants(self.layout.resources.of(self.shader, self.func[value].op)?.0.first, 0).word(channel))
        };
        Ok(match which {
            S::BaseVertex => parameter(0)?,
            S::BaseInstance => parameter(1)?,
            S::DrawIndex => parameter(2)?,
            S::ViewIndex => parameter(3)?,
            S::InstanceIndex => {
                let (base, id) = (parameter(1)?, self.copy_system_value(Name::InstanceId, 1)[0]);
                self.code.op(Opcode::UADD, [id, base])
            }
            S::FragCoord(axis) => self.input_register(Name::Position).word(axis.into()),
            S::PrimitiveId => {
                let register = self.input_register(Name::PrimitiveId);
                self.copy_built_in(register.into(), 1)[0]
            }
            S::FrontFacing => {
                let face = self.input_register(Name::Face).word(0);
                self.code.op(Opcode::FSLT, [ZERO, face])
            }
            S::IsHelper => {
                let helper = self.system_register(Name::HelperInvocation).word(0);
                self.code.op(Opcode::USNE, [helper, ZERO])
            }
            _ => return Err(inexpressible!("the number of a subgroup, or how many a work group has")),
        })
    }

    /// `args` starts with the vertex and the slot.
    fn varying(&mut self, file: File, io: Io, args: &[Value]) -> Address {
        let interface = &self.layout.interface;
        let first = if file == File::Input { interface.input(io.slot).0 } else { interface.output(io.slot) };
        let is_arrayed = matches!(
            (self.shader.stage, file),
            (Stage::TessControl, _) | (Stage::TessEval | Stage::Geometry, File::Input)
        );
        let has_vertex = is_arrayed && !matches!(io.slot, Slot::Patch(_) | Slot::TessLevelOuter | Slot::TessLevelInner);
        let ((vertex, outer), (step, index)) = (self.index(args[0], 32), self.index(args[1], io.span.into()));
        let home = Home::Fixed { file, outer: has_vertex.then_some(vertex as i16), index: (first + step) as i16 };
        Address { home, outer: outer.filter(|_| has_vertex), index, array: 0 }
    }

    pub(super) fn read_varying(&mut self, op: Op, io: Io, args: &[Value]) -> Word {
        let (file, channel) = (if matches!(op, Op::LoadInput(_)) { File::Input } else { File::Output }, channel_of(io));
        match (file, io.slot) {
            (File::Input, Slot::TessLevelOuter) => {
                return self.copy_system_value(Name::TessOuter, 4)[usize::from(channel)];
            }
            (File::Input, Slot::TessLevelInner) => {
                return self.copy_system_value(Name::TessInner, 2)[usize::from(channel % 2)];
            }
            _ => {}
        }
        let address = self.varying(file, io, args);
        match io.slot {
            Slot::Layer | Slot::ViewportIndex | Slot::PrimitiveId | Slot::PointSize => {
                self.copy_built_in(address, 1)[0]
            }
            Slot::Location(_) | Slot::Patch(_) | Slot::Position if file == File::Input && address.is_direct() => {
                address.home.word(channel.into())
            }
            _ => self.code.fetch(address, channel.into()),
        }
    }

    pub(super) fn interpolate(&mut self, io: Io, how: Interpolation, args: &[Value]) -> Word {
        let (register, declared) = self.layout.interface.input(io.slot);
        let input = Home::fixed(File::Input, register).word(io.component.into());
        let (opcode, place) = match how.at {
            _ if declared == Some(how) && matches!(io.slot, Slot::Distance(_)) => {
                return self.code.fetch(input.home.into(), input.lane);
            }
            _ if declared == Some(how) => return input,
            SamplePoint::Centroid => (Opcode::INTERP_CENTROID, None),
            SamplePoint::Sample => (Opcode::INTERP_SAMPLE, Some(self.copy_system_value(Name::SampleId, 1)[0].into())),
            SamplePoint::AtSample => (Opcode::INTERP_SAMPLE, Some(self.bits(args[0]).into())),
            _ => (Opcode::INTERP_OFFSET, Some(self.vector(args))),
        };
        self.code.lane(Node::new(opcode, Form::Replicated, [input.into()].into_iter().chain(place)))
    }

    pub(super) fn effect(&mut self, op: Op, args: &[Value]) {
        match op {
            Op::StoreOutput(io) if self.shader.stage == Stage::TessControl => {
                let (address, word) = (self.varying(File::Output, io, args), self.float(args[2]));
                let is_level = matches!(io.slot, Slot::TessLevelOuter | Slot::TessLevelInner);
                // virglrenderer writes one level at a time.
                self.code.store(address, channel_of(io).into(), word, !is_level);
            }
            Op::StoreOutput(io) => self.outputs.push((io, self.float(args[2]))),
            Op::EmitVertex { stream } => {
                self.write_outputs();
                self.code.control(Opcode::EMIT, Some(Word::immediate(stream.into())));
            }
            Op::EndPrimitive { stream } => self.code.control(Opcode::ENDPRIM, Some(Word::immediate(stream.into()))),
            Op::Barrier(barrier) => self.barrier(barrier),
            _ => self.when(args[0], Opcode::KILL, |_| {}),
        }
    }

    fn barrier(&mut self, Barrier { execution, buffers, images, shared, .. }: Barrier) {
        let kinds = u32::from(buffers) | u32::from(images) << 2 | u32::from(shared) << 3;
        if kinds != 0 {
            self.code.control(Opcode::MEMBAR, Some(Word::immediate(kinds)));
        }
        if execution && matches!(self.shader.stage, Stage::Compute | Stage::TessControl) {
            self.code.control(Opcode::BARRIER, None);
        }
    }

    pub(super) fn write_outputs(&mut self) {
        let mut outputs = core::mem::take(&mut self.outputs);
        outputs.sort_by_key(|(io, _)| (io.slot, io.component));
        for stores in outputs.chunk_by(|a, b| a.0.slot == b.0.slot) {
            let slot = stores[0].0.slot;
            let words: SmallVec<[_; 4]> =
                stores.iter().map(|&(io, word)| (usize::from(channel_of(io)), word)).collect();
            // Only a copy converts to the type of an integer colour target.
            let is_integer = self.shader.stage == Stage::Fragment
                && self.shader.outputs.iter().any(|it| it.kind != NumberKind::Float);
            let takes_floats = matches!(slot, Slot::Position | Slot::Location(_)) && !is_integer;
            self.code.copy(Home::fixed(File::Output, self.layout.interface.output(slot)), &words, takes_floats);
        }
    }
}
