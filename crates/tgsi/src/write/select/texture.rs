//! Textures and images.

use super::memory::atomic_opcode;
use super::{Selector, ZERO};
use crate::error::{Outcome, inexpressible};
use crate::write::code::{Address, Home, Node, Operand, Word};
use crate::{File, Mask, Memory, Opcode, ResourceType, Source, Target};
use smallvec::SmallVec;
use tepui_ir::{Dim, Op, Tex, TexArgs, TexKind, Value};

/// The channels that a query of the size fills.
fn extents(target: Target) -> Mask {
    Mask((1 << (target.coords() - usize::from(target.dim() == Dim::Cube))) - 1)
}

impl Selector<'_> {
    fn sampler(&mut self, value: Value, indices: &[Value]) -> Outcome<(Address, Target)> {
        let (binding, ResourceType::View { target, .. }) =
            self.layout.resources.of(self.shader, self.func[value].op)?
        else {
            return Err(inexpressible!("sampling a storage image"));
        };
        let (first, Source::Pair { samplers: samplers @ 2.., .. }) = (binding.first, &binding.source) else {
            return Ok((self.unit(value, indices[0])?, target));
        };
        let samplers = u32::from(*samplers);
        let address = match [self.bits(indices[0]), self.bits(indices[1])] {
            [texture, sampler] if [texture.home, sampler.home] == [Home::Immediate; 2] => {
                Home::fixed(File::Sampler, first + (texture.lane * samplers + sampler.lane) as u16).into()
            }
            [texture, sampler] => {
                let index = self.code.op(Opcode::UMAD, [texture, Word::immediate(samplers), sampler]);
                Address { index: Some(index), ..Home::fixed(File::Sampler, first).into() }
            }
        };
        Ok((address, target))
    }

    pub(super) fn texture(&mut self, value: Value, tex: Tex) -> Outcome<[Word; 4]> {
        let (args, mask) = (tex.split(self.func.args(value)), self.live.components(value));
        if tex.min_lod {
            return Err(inexpressible!("a minimum level of detail"));
        }
        if let (binding, ResourceType::Image { .. }) = self.layout.resources.of(self.shader, Op::Texture(tex))? {
            let source = binding.source.clone();
            return match tex.kind {
                TexKind::Samples => Ok([self.query_image(value, Mask(0b1000))?[3]; 4]),
                _ => Err(inexpressible!("sampling the storage image {source}")),
            };
        }
        let (unit, target) = self.sampler(value, args.indices)?;
        let lookup = |opcode, sources: &[Operand]| Node {
            target: Some(target),
            ..Node::rigid(opcode, sources.iter().copied().chain([unit.whole()]))
        };
        match tex.kind {
            TexKind::Samples => Ok(self.result(lookup(Opcode::TXQS, &[]), Mask(1))),
            TexKind::QueryLod => {
                let coords = self.vector(args.coords);
                Ok(self.result(lookup(Opcode::LODQ, &[coords]), Mask(0b11)))
            }
            TexKind::Size => {
                // virglrenderer gets one query for both the extents and the levels wrong.
                let query = lookup(Opcode::TXQ, &[self.bits(args.level[0]).into()]);
                let mut words =
                    if mask.0 & 0b111 != 0 { self.result(query.clone(), extents(target)) } else { [ZERO; 4] };
                if mask.has(3) {
                    words[3] = self.result(query, Mask(0b1000))[3];
                }
                Ok(words)
            }
            _ => {
                let (opcode, sources) = self.lookup_sources(tex, &args, target)?;
                let mut node = Node { has_offset: tex.offset, ..lookup(opcode, &sources) };
                node.srcs.extend(tex.offset.then(|| self.texel_offset(args.offset)));
                Ok(self.result(node, mask))
            }
        }
    }

    fn lookup_sources(
        &mut self,
        tex: Tex,
        args: &TexArgs,
        target: Target,
    ) -> Outcome<(Opcode, SmallVec<[Operand; 3]>)> {
        let mut first = [0, 1, 2, 3].map(|channel| args.coords.get(channel).map(|&coord| self.float(coord)));
        let mut second = SmallVec::<[Value; 2]>::new();
        let reference_channel = target.coords().max(2);
        match args.level {
            &[level] if target.coords() + usize::from(tex.compare) < 4 || tex.kind == TexKind::Fetch => {
                first[3] = Some(self.float(level))
            }
            level => second.extend_from_slice(level),
        }
        match args.reference {
            &[reference] if reference_channel < 4 => first[reference_channel] = Some(self.float(reference)),
            reference => second.extend_from_slice(reference),
        }
        let mut sources = SmallVec::from_slice(&[self.code.gather(first)]);
        sources.extend((!second.is_empty()).then(|| self.vector(&second)));
        let opcodes = match tex.kind {
            TexKind::Grad if !second.is_empty() => {
                return Err(inexpressible!("derivatives given for a shadow cube array"));
            }
            TexKind::Grad => {
                sources.extend([self.vector(args.ddx), self.vector(args.ddy)]);
                [Opcode::TXD; 2]
            }
            TexKind::Gather(component) => {
                sources.extend(second.is_empty().then(|| Word::immediate(component.into()).into()));
                [Opcode::TG4; 2]
            }
            TexKind::Bias => [Opcode::TXB, Opcode::TXB2],
            TexKind::Lod => [Opcode::TXL, Opcode::TXL2],
            TexKind::Fetch => [Opcode::TXF; 2],
            _ => [Opcode::TEX, Opcode::TEX2],
        };
        Ok((opcodes[usize::from(!second.is_empty())], sources))
    }

    /// An offset is an immediate or a temporary.
    fn texel_offset(&mut self, values: &[Value]) -> Operand {
        let mut words = [0, 1, 2, 2].map(|axis| self.float(values[axis.min(values.len() - 1)]));
        for word in words.iter_mut().filter(|word| matches!(word.home, Home::Fixed { .. })) {
            *word = self.code.op(Opcode::MOV, [*word]);
        }
        let operand = self.code.gather([Some(words[0]), Some(words[1]), Some(words[2]), None]);
        Operand { lanes: [0, 1, 2, 2].map(|axis| operand.lanes[axis]), ..operand }
    }

    fn image_unit(&mut self, value: Value) -> Outcome<(Address, Memory)> {
        let ResourceType::Image { target, format, .. } = self.layout.resources.of(self.shader, self.func[value].op)?.1
        else {
            return Err(inexpressible!("an image operation on a texture"));
        };
        Ok((self.unit(value, self.func.args(value)[0])?, Memory { qualifiers: 0, target, format }))
    }

    fn query_image(&mut self, value: Value, mask: Mask) -> Outcome<[Word; 4]> {
        let (unit, memory) = self.image_unit(value)?;
        let node = Node { memory: Some(memory), ..Node::rigid(Opcode::RESQ, [unit.whole()]) };
        Ok(self.result(node, Mask(mask.0 & (extents(memory.target).0 | 0b1000))))
    }

    pub(super) fn image(&mut self, value: Value) -> Outcome<[Word; 4]> {
        let (op, args) = (self.func[value].op, self.func.args(value));
        if let Op::ImageSize(_) = op {
            let [x, y, z, _] = self.query_image(value, Mask(0b111))?;
            return Ok([x, y, z, Word::immediate(1)]);
        }
        let (unit, memory) = self.image_unit(value)?;
        let target = memory.target;
        let (coords, mut data) = args[1..].split_at(if target.dim() == Dim::Cube { 3 } else { target.coords() });
        let mut address = [0, 1, 2, 3].map(|channel| coords.get(channel).map(|&coord| self.float(coord)));
        if target.dim() == Dim::Multisampled {
            (address[3], data) = (Some(self.float(data[0])), &data[1..]);
        }
        let address = self.code.gather(address);
        let access = |opcode, sources: [Operand; 2]| Node { memory: Some(memory), ..Node::rigid(opcode, sources) };
        Ok(match op {
            Op::ImageAtomic(_, op) => {
                let mut node = access(atomic_opcode(op)?, [unit.whole(), address]);
                node.srcs.extend(data.iter().rev().map(|&operand| Operand::from(self.bits(operand))));
                self.result(node, Mask(1))
            }
            Op::ImageStore(_) => {
                let texel = self.vector(data);
                self.code.push(access(Opcode::STORE, [address, texel]).writing(unit, Mask::ALL));
                [ZERO; 4]
            }
            _ => self.result(access(Opcode::LOAD, [unit.whole(), address]), Mask::ALL),
        })
    }
}
