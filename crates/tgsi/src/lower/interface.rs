//! Inputs and outputs. Outside tessellation control shaders, outputs are variables that are stored at the end, or at
//! each `EMIT`.

use super::Lowering;
use crate::error::{Outcome, invalid, unsupported};
use crate::opcode::{Type, Vector};
use crate::*;
use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;
use smallvec::SmallVec;
use tepui_ir::Width::W32;
use tepui_ir::{
    AluOp, Builder, Interpolation, Io, IoVariable, NumberKind, Op, SamplePoint, Shader, Slot, Stage, Value, Var,
};

#[derive(Clone, Copy)]
pub struct Port {
    file: File,
    register: u16,
    declaration: Declaration,
    pub semantic: Option<Semantic>,
    /// `None` for what the IR has as a system value.
    slot: Option<Slot>,
    variables: Option<[Var; 4]>,
}

/// Sorted by file and register.
pub struct Interface(Vec<Port>);

impl Interface {
    pub fn new(program: &Program, placement: &Placement, b: &mut Builder, shader: &mut Shader) -> Result<Self, Error> {
        let mut ports = Vec::new();
        for (item, declaration) in program.items.iter().enumerate() {
            let Item::Declaration(
                declaration @ Declaration { file: File::Input | File::Output | File::SystemValue, .. },
            ) = *declaration
            else {
                continue;
            };
            for register in declaration.range() {
                let (file, semantic) = (declaration.file, declaration.semantic_of(register));
                let slot = slot(program.stage, placement, file, register, semantic)
                    .map_err(|problem| problem.at(program.place(item)))?;
                let is_variable = file == File::Output && program.stage != Stage::TessControl;
                let variables = is_variable.then(|| [0; 4].map(|_| b.variable(W32)));
                ports.push(Port { file, register, declaration, semantic, slot, variables });
            }
        }
        ports.sort_by_key(|port| (port.file, port.register));
        ports.dedup_by(|later, first| {
            let same = (later.file, later.register) == (first.file, first.register);
            first.declaration.usage.0 |= if same { later.declaration.usage.0 } else { 0 };
            same
        });
        for port in &ports {
            let variables = if port.file == File::Output { &mut shader.outputs } else { &mut shader.inputs };
            variables.extend(port.variable());
        }
        Ok(Self(ports))
    }

    fn position(&self, register: &Register) -> Outcome<usize> {
        let found = self
            .0
            .binary_search_by_key(&(register.file, register.index.base as u16), |port| (port.file, port.register));
        found.map_err(|_| invalid!("{register} does not start at a declared register"))
    }

    pub fn port(&self, register: &Register) -> Outcome<Port> {
        Ok(self.0[self.position(register)?])
    }

    /// The ports that an indirect register can be.
    fn candidates(&self, register: &Register) -> Vec<Port> {
        let array = register.index.indirect.map(|indirect| indirect.array).filter(|&array| array != 0);
        self.0
            .iter()
            .filter(|port| port.file == register.file && array.is_none_or(|_| port.declaration.array == array))
            .copied()
            .collect()
    }

    /// The ports around a register whose numbers and slots both count up.
    fn run(&self, register: &Register) -> Outcome<&[Port]> {
        let position = self.position(register)?;
        let follows = |pair: &&[Port]| {
            let next_slot = match pair[0].slot {
                Some(Slot::Location(location)) => Slot::Location(location + 1),
                Some(Slot::Patch(location)) => Slot::Patch(location + 1),
                Some(Slot::Distance(location)) => Slot::Distance(location + 1),
                _ => return false,
            };
            (pair[1].file, pair[1].register, pair[1].slot) == (pair[0].file, pair[0].register + 1, Some(next_slot))
        };
        if register.index.indirect.is_none() {
            return Ok(&self.0[position..=position]);
        }
        let before = self.0[..=position].windows(2).rev().take_while(follows).count();
        Ok(&self.0[position - before..=position + self.0[position..].windows(2).take_while(follows).count()])
    }
}

fn slot(
    stage: Stage,
    placement: &Placement,
    file: File,
    register: u16,
    semantic: Option<Semantic>,
) -> Outcome<Option<Slot>> {
    use SemanticName::*;
    let Some(semantic) = semantic.filter(|_| (stage, file) != (Stage::Vertex, File::Input)) else {
        let attribute = placement.attributes.get(usize::from(register)).filter(|attribute| attribute.0 < 32);
        return Ok(Some(Slot::Location(attribute.ok_or_else(|| unsupported!("an attribute from the 33rd on"))?.0)));
    };
    let (index, is_fragment, is_output) = (semantic.index as u8, stage == Stage::Fragment, file == File::Output);
    Ok(Some(match semantic.name {
        Position if is_fragment && is_output => Slot::FragDepth,
        Position if !is_fragment => Slot::Position,
        Color if is_fragment && is_output && index == 1 && placement.dual_source => Slot::SecondColor,
        Color if is_fragment && is_output => Slot::Location(index),
        Stencil => Slot::FragStencil,
        SampleMask if is_output => Slot::SampleMask,
        PrimitiveId if is_fragment || is_output => Slot::PrimitiveId,
        PointSize => Slot::PointSize,
        Layer => Slot::Layer,
        ViewportIndex => Slot::ViewportIndex,
        ClipDistance => Slot::Distance(index),
        PointCoord => Slot::PointCoord,
        Patch if index < 32 => Slot::Patch(index),
        Patch => return Err(unsupported!("{semantic}, past the 32 patch varyings,")),
        TessOuter => Slot::TessLevelOuter,
        TessInner => Slot::TessLevelInner,
        Position | PrimitiveId | Face => return Ok(None),
        _ if file == File::SystemValue => return Ok(None),
        _ => {
            let varying = placement.varyings.iter().find(|varying| varying.0 == semantic);
            Slot::Location(varying.ok_or_else(|| unsupported!("{semantic}, as a 33rd varying,"))?.1)
        }
    }))
}

impl Port {
    /// The channels that the slot has, of which the lowest is its component 0.
    fn channels(&self) -> Mask {
        Mask(match self.slot {
            Some(Slot::FragDepth) => 0b0100,
            Some(Slot::FragStencil) => 0b0010,
            Some(Slot::PointSize | Slot::Layer | Slot::ViewportIndex | Slot::PrimitiveId | Slot::SampleMask) => 0b0001,
            Some(Slot::PointCoord | Slot::TessLevelInner) => 0b0011,
            _ => 0b1111,
        })
    }

    fn io(&self, channel: u8) -> Option<Io> {
        let component = self.channels().channels().position(|other| other == channel.into())? as u8;
        Some(Io { slot: self.slot?, component, span: 1 })
    }

    fn is_integer(&self) -> bool {
        matches!(
            self.slot,
            Some(Slot::Layer | Slot::ViewportIndex | Slot::PrimitiveId | Slot::SampleMask | Slot::FragStencil)
        )
    }

    fn variable(&self) -> Option<IoVariable> {
        Some(IoVariable {
            name: self.semantic.map_or_else(|| format!("IN[{}]", self.register), |semantic| semantic.to_string()),
            slot: self.slot?,
            span: 1,
            component: 0,
            components: self.channels().channels().count() as u8,
            kind: if self.is_integer() { NumberKind::Sint } else { NumberKind::Float },
            width: W32,
        })
    }

    /// Whether a fragment shader's input varies over the primitive, and if so whether in perspective.
    fn perspective(&self) -> Option<bool> {
        match self.declaration.interpolation.map(|(mode, _)| mode) {
            _ if self.slot == Some(Slot::PointCoord) => Some(false),
            _ if self.is_integer() => None,
            None | Some(InterpolationMode::Constant) => None,
            Some(mode) => Some(mode != InterpolationMode::Linear),
        }
    }
}

/// Where and with which operands to interpolate, in place of what is declared.
type Elsewhere<'a> = Option<(SamplePoint, &'a [Value])>;

impl Lowering<'_> {
    /// Whether the IR can index this file.
    fn is_addressable(&self, file: File) -> bool {
        matches!(
            (self.program.stage, file),
            (Stage::TessControl, File::Output) | (Stage::TessControl | Stage::TessEval | Stage::Geometry, File::Input)
        )
    }

    /// The port that a register counts from, how many it can reach, and the operands for its vertex and slot.
    fn address(&mut self, register: &Register) -> Outcome<(Port, u8, [Value; 2])> {
        let run = self.interface.run(register)?;
        let (first, span) = (run[0], run.len() as u8);
        let vertex = self.index(register.outer.unwrap_or(Index::direct(0)), 0)?;
        let slot = if span > 1 { self.index(register.index, first.register)? } else { self.b.u32(0) };
        Ok((first, span, [vertex, slot]))
    }

    pub(super) fn read_varying(&mut self, register: &Register, channel: u8) -> Outcome<Value> {
        if !self.is_addressable(register.file) {
            return self.choose_port(register, channel, None);
        }
        let (port, span, args) = self.address(register)?;
        let Some(io) = port.io(channel) else { return self.read_port(&port, channel, None) };
        let load = if register.file == File::Input { Op::LoadInput } else { Op::LoadOutput };
        Ok(self.b.emit(load(Io { span, ..io }), W32, &args))
    }

    fn choose_port(&mut self, register: &Register, channel: u8, elsewhere: Elsewhere) -> Outcome<Value> {
        if register.index.indirect.is_none() {
            return self.read_port(&self.interface.port(register)?, channel, elsewhere);
        }
        let (index, mut chosen) = (self.index(register.index, 0)?, self.b.u32(0));
        for port in self.interface.candidates(register) {
            let args = [
                self.b.alu_imm(AluOp::IEq, index, port.register.into()),
                self.read_port(&port, channel, elsewhere)?,
                chosen,
            ];
            chosen = self.b.alu(AluOp::Select, args);
        }
        Ok(chosen)
    }

    fn read_port(&mut self, port: &Port, channel: u8, elsewhere: Elsewhere) -> Outcome<Value> {
        if let Some(variables) = port.variables {
            return Ok(self.b.read(variables[usize::from(channel)]));
        }
        if let (None, Some(semantic)) = (port.slot, port.semantic) {
            return self.system_value(semantic.name, port.file, channel);
        }
        let Some(io) = port.io(channel) else {
            // Integers come in every channel, and floats as (x, y, 0, 1).
            return if port.is_integer() {
                self.read_port(port, 0, None)
            } else {
                Ok(self.b.float(W32, (channel / 3).into()))
            };
        };
        let Some(perspective) = port.perspective() else {
            let zero = self.b.u32(0);
            return Ok(self.b.emit(Op::LoadInput(io), W32, &[zero, zero]));
        };
        let declared = match port.declaration.interpolation {
            Some((_, InterpolationPoint::Centroid)) => SamplePoint::Centroid,
            Some((_, InterpolationPoint::Sample)) => SamplePoint::Sample,
            _ => SamplePoint::Center,
        };
        let (at, args) = elsewhere.unwrap_or((declared, &[]));
        Ok(self.b.emit(Op::Interpolate(io, Interpolation { perspective, at }), W32, args))
    }

    pub(super) fn interpolate_at(&mut self, it: &Instruction, at: SamplePoint) -> Outcome {
        let args: SmallVec<[Value; 2]> = match at {
            SamplePoint::AtSample => [self.source(&it.srcs[1], 0, Type::Int)?][..].into(),
            SamplePoint::AtOffset => self.sources(&it.srcs[1], Type::Float)?[..2].into(),
            _ => SmallVec::new(),
        };
        let (input, mut result) = (&it.srcs[0], [self.b.undef(W32); 4]);
        for channel in it.dsts[0].mask.channels() {
            let value = self.choose_port(&input.register, input.swizzle[channel], Some((at, &args)))?;
            result[channel] = self.modify(input, Type::Float, value);
        }
        self.write_result(it, result)
    }

    pub(super) fn write_output(&mut self, Dst { register, mask }: &Dst, channels: Vector) -> Outcome {
        if self.is_addressable(File::Output) {
            let (port, span, [vertex, slot]) = self.address(register)?;
            for (channel, io) in mask.channels().filter_map(|channel| Some((channel, port.io(channel as u8)?))) {
                self.b.effect(Op::StoreOutput(Io { span, ..io }), &[vertex, slot, channels[channel]]);
            }
        } else if register.index.indirect.is_none() {
            let variables = self.interface.port(register)?.variables.into_iter().flatten().enumerate();
            variables
                .filter(|(channel, _)| mask.has(*channel))
                .for_each(|(channel, it)| self.b.write(it, channels[channel]));
        } else {
            let index = self.index(register.index, 0)?;
            for port in self.interface.candidates(register) {
                let is_chosen = self.b.alu_imm(AluOp::IEq, index, port.register.into());
                for (channel, variable) in
                    port.variables.into_iter().flatten().enumerate().filter(|(channel, _)| mask.has(*channel))
                {
                    let args = [is_chosen, channels[channel], self.b.read(variable)];
                    let value = self.b.alu(AluOp::Select, args);
                    self.b.write(variable, value);
                }
            }
        }
        Ok(())
    }

    /// Reads every variable first, as the stores must be adjacent.
    pub(super) fn store_outputs(&mut self) {
        let writes_all = self.program.stage == Stage::Fragment
            && self.program.property(PropertyName::ColorWritesAll).is_some_and(|it| it != 0);
        let mut stores = Vec::<(Io, Value)>::new();
        for port in &self.interface.0 {
            for (variable, channel) in port.variables.into_iter().flatten().zip(0..) {
                let value = self.b.read(variable);
                let Some(io) = port.io(channel).filter(|_| self.b.func()[value].op != Op::Undef) else { continue };
                let copies = if writes_all && io.slot == Slot::Location(0) {
                    self.options.color_targets.min(8) as u8
                } else {
                    1
                };
                for io in (1..copies).map(|target| Io { slot: Slot::Location(target), ..io }).chain([io]) {
                    stores.retain(|store| store.0 != io);
                    stores.push((io, value));
                }
            }
        }
        let zero = self.b.u32(0);
        stores.into_iter().for_each(|(io, value)| self.b.effect(Op::StoreOutput(io), &[zero, zero, value]));
    }
}
