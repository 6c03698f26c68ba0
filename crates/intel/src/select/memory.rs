//! Buffers, shared memory, scratch space and images.

use super::Selector;
use super::emit::Lanes;
use super::message::{Operands, Request, registers};
use super::scopes::Cache;
use super::uses::Takes;
use super::val::{HALF, Home, Val};
use crate::PushSource;
use crate::push::descriptor;
use tepui_ir::{Access, AtomicOp, Image, Op, ResourceKind, Space, Value, Width};
use tepui_isa::message::{self, BlockSize, Element, Kind, SURFACE_SHARED, SURFACE_STATELESS};
use tepui_isa::{GRF_BYTES, Opcode, Type};

/// A cache line, which is how much of a uniform buffer one message brings.
const BLOCK_BYTES: u32 = 64;
const OWORD_BYTES: u32 = 16;

#[derive(Default)]
pub struct Memory {
    /// By surface, dynamic index and offset.
    blocks: Cache<(u8, Option<Value>, u32), Val>,
    scratch_header: Option<Val>,
}

impl Selector<'_> {
    /// The size and the address of the thread's scratch space (Tiger Lake manual, volume 2d, `MH_A32_GO`).
    pub fn make_scratch_header(&mut self) {
        let header = self.block(GRF_BYTES, Type::UD);
        self.emit_for(Lanes::REGISTER, Opcode::Mov, header, &[Val::dword(0)]);
        for (dword, mask) in [(3, 0xf), (5, !0x3ff)] {
            let source = self.thread_header(dword);
            self.emit(Opcode::And, header.of_lane(dword), &[source, Val::dword(mask)]);
        }
        self.memory.scratch_header = Some(header);
    }

    fn surface(&mut self, space: Space, index: Value) -> (u8, Option<Val>) {
        match space {
            Space::Uniform(resource) | Space::Storage(resource) => {
                let (element, dynamic) = self.element(index);
                (self.job.bindings.surface(resource, element), dynamic)
            }
            Space::Shared => (SURFACE_SHARED, None),
            Space::Constant => (self.job.bindings.constant_data(), None),
            _ => (SURFACE_STATELESS, None),
        }
    }

    pub fn load(&mut self, value: Value, access: Access, args: &[Value]) -> Val {
        let is_constant = matches!(access.space, Space::Uniform(_) | Space::Constant);
        let ty = self.func[value].ty;
        // Lowering reads small components as dwords that may start anywhere. If the offset is folded later, that
        // still takes a message.
        let size = ty.width.bytes();
        let is_regular = |&offset: &u64| u32::from(access.align) >= size || offset.is_multiple_of(size.into());
        match self.val(args[1]).bits().filter(is_regular) {
            Some(offset) if is_constant || access.space == Space::Push => self.each_component(value, |this, start| {
                // A misaligned offset is undefined, and no register region could express it.
                this.known_place(access.space, args[0], (offset as u32 & !(size - 1)).wrapping_add(start))
            }),
            None if access.space == Space::Push => {
                self.each_component(value, |this, start| this.indexed_push(args[1], start, ty.width))
            }
            None if is_constant && access.align >= 16 && !self.is_divergent(value) => {
                let offset = self.raw(args[1]);
                let block =
                    self.block_read(access.space, args[0], Opcode::Shr, &[offset, Val::dword(4)], BlockSize::OneLow);
                self.each_component(value, |_, start| block.field(start, Type::UD).spaced(0))
            }
            _ => {
                let (results, val) = self.response(value, 4);
                let parameters = [Some(self.raw(args[1]))];
                let request =
                    Request { parameters: &parameters, results: &results, ..Request::new(self.asking_lanes(value)) };
                self.transfer(request, access, args[0], ty.width);
                val
            }
        }
    }

    /// Finds each used component of `value` from its first byte.
    fn each_component(&mut self, value: Value, mut find: impl FnMut(&mut Self, u32) -> Val) -> Val {
        let (ty, first) = (self.func[value].ty, self.components.len());
        for component in 0..ty.components {
            let is_used = self.uses[value].components >> component & 1 != 0;
            let val = is_used.then(|| find(self, u32::from(component) * ty.width.bytes()));
            self.components.push(val.map_or(Val::DEFERRED, |val| val.typed(Type::int(ty.width.bytes(), false))));
        }
        if ty.components == 1 { self.components[first] } else { Val::new(Home::Components(first as u32), Type::UD, 0) }
    }

    fn push_constants(&mut self) -> Val {
        let range = self.job.push.ranges.iter().find(|range| range.source == PushSource::PushConstants);
        let start = self.job.push.locate(PushSource::PushConstants, 0).unwrap_or(0) / GRF_BYTES;
        self.payload(self.payload.push_start + start, range.map_or(1, |range| range.size_bytes / GRF_BYTES)).spaced(0)
    }

    fn indexed_push(&mut self, offset: Value, start: u32, width: Width) -> Val {
        let table = self.push_constants().field(start, Type::int(width.bytes(), false));
        let last = self.job.shader.push_bytes.saturating_sub(start + width.bytes()) & !(width.bytes() - 1);
        let offset = self.raw(offset);
        let within = self.word_at_most(offset, last as u16);
        self.gather(table, within)
    }

    /// Where the byte at a constant offset of constant memory lies: pushed, or in a block that is loaded for it.
    fn known_place(&mut self, space: Space, index: Value, offset: u32) -> Val {
        let element = self.func.constant(index).map(|element| element.bits as u32);
        let source = match space {
            Space::Push if offset >= self.job.shader.push_bytes => return Val::dword(0),
            Space::Push if self.job.push.is_indexed => return self.push_constants().field(offset, Type::UD),
            Space::Push => Some(PushSource::PushConstants),
            Space::Uniform(buffer) => {
                element.and_then(|it| descriptor(self.job.shader, buffer, it)).map(PushSource::UniformBuffer)
            }
            _ => None,
        };
        if let Some(pushed) = source.and_then(|source| self.job.push.locate(source, offset)) {
            return self.pushed(pushed);
        }
        let surface = match space {
            Space::Uniform(buffer) => self.job.bindings.surface(buffer, element.unwrap_or(0)),
            _ => self.job.bindings.constant_data(),
        };
        let key = (surface, element.is_none().then_some(index), offset / BLOCK_BYTES);
        let block = self.memory.blocks.find(&key, &self.scopes).unwrap_or_else(|| {
            let owords = Val::dword(offset / BLOCK_BYTES * (BLOCK_BYTES / OWORD_BYTES));
            let block = self.block_read(space, index, Opcode::Mov, &[owords], BlockSize::Four);
            self.memory.blocks.remember(key, block, self.scopes.current())
        });
        block.field(offset % BLOCK_BYTES, Type::UD).spaced(0)
    }

    /// Reads at the oword that `op` computes. A surface's header has nothing else, so that fills all of it.
    fn block_read(&mut self, space: Space, index: Value, op: Opcode, sources: &[Val], size: BlockSize) -> Val {
        let (surface, index) = self.surface(space, index);
        let (header, block) = (self.block(GRF_BYTES, Type::UD), self.block(size.bytes(), Type::UD));
        self.emit_for(Lanes::REGISTER, op, header, sources);
        let length = size.bytes().div_ceil(GRF_BYTES) as u8;
        let kind = Kind::OwordBlock { surface, write: false, size, unaligned: false, constant: true };
        let request = Request { index, ..Request::new(Lanes::unmasked(8 * length)) };
        self.send_parts(request, kind, &[registers(header, 1)], &[registers(block, length)]);
        block
    }

    pub fn store(&mut self, access: Access, args: &[Value]) {
        // Only the low end of a dword is stored, whatever the rest holds.
        let in_dwords =
            |val: Val| if val.pitch == 4 && val.offset.is_multiple_of(4) { val.typed(Type::UD) } else { val };
        let parameters: Operands = args[1..].iter().map(|&arg| Some(in_dwords(self.raw(arg)))).collect();
        let only_live_pixels = !matches!(access.space, Space::Local(_));
        let request = Request { parameters: &parameters, only_live_pixels, ..Request::new(self.all_lanes()) };
        self.transfer(request, access, args[0], self.func.width(args[2]));
    }

    /// Loads the results of `request`, or stores the parameters that follow its address.
    fn transfer(&mut self, request: Request, access: Access, index: Value, width: Width) {
        let (surface, index) = self.surface(access.space, index);
        let (write, bytes) = (request.results.is_empty(), width.bytes() as u8);
        let channels = (1 << (request.results.len() + request.parameters.len() - 1)) - 1;
        let is_dwords = width == Width::W32 && access.align >= 4;
        let is_private = matches!(access.space, Space::Local(_));
        let header = self.memory.scratch_header.filter(|_| is_private).map(|header| registers(header, 1));
        let request = Request {
            leading: header.as_slice(),
            has_header: is_private,
            split: usize::from(!is_private),
            most_lanes: if access.space == Space::Global && !self.target().machine().wide_a64 { 8 } else { HALF },
            index,
            ..request
        };
        self.send(request, |Lanes { count: simd, .. }| match access.space {
            Space::Global if is_dwords => Kind::A64Untyped { surface, write, simd, channels },
            Space::Global => Kind::A64Scattered { surface, write, simd, element: Element::Byte, count: bytes },
            Space::Local(_) if width == Width::W32 => Kind::DwordScattered { surface, write, simd, constant: false },
            _ if is_dwords => Kind::Untyped { surface, write, simd, channels },
            _ => Kind::ByteScattered { surface, write, simd, bytes },
        });
    }

    /// Appends the operands of an atomic as the hardware orders them, and returns its operation.
    fn atomic_operands(&mut self, op: AtomicOp, operands: &[Value], parameters: &mut Operands) -> message::AtomicOp {
        use message::AtomicOp::*;
        let op = match (op, self.func.constant(operands[0]).map(|step| step.signed())) {
            (AtomicOp::Add, Some(1)) => Inc,
            (AtomicOp::Add, Some(-1)) => Dec,
            (AtomicOp::Add | AtomicOp::FAdd, _) => Add,
            (AtomicOp::IMin, _) => IMin,
            (AtomicOp::UMin, _) => UMin,
            (AtomicOp::IMax, _) => IMax,
            (AtomicOp::UMax, _) => UMax,
            (AtomicOp::And, _) => And,
            (AtomicOp::Or, _) => Or,
            (AtomicOp::Xor, _) => Xor,
            (AtomicOp::Exchange, _) => Mov,
            (AtomicOp::CompareExchange, _) => CmpWr,
            (AtomicOp::FMin, _) => FMin,
            (AtomicOp::FMax, _) => FMax,
        };
        parameters.extend(operands[..op.operands().into()].iter().rev().map(|&operand| Some(self.raw(operand))));
        op
    }

    fn old_value(&mut self, value: Value) -> (Operands, Val) {
        if self.uses[value].count == 0 {
            return (Operands::new(), Val::DEFERRED);
        }
        let (results, val) = self.response(value, self.func.width(value).bytes() as u8);
        // A helper takes no part, and a loop that retries must still end for it.
        if self.flags.keeps_live_pixels {
            self.emit(Opcode::Mov, val, &[Val::imm(val.ty, 0)]);
        }
        (results, val)
    }

    pub fn atomic(&mut self, value: Value, access: Access, op: AtomicOp, args: &[Value]) -> Val {
        let (surface, index) = self.surface(access.space, args[0]);
        let mut parameters = Operands::from_slice(&[Some(self.raw(args[1]))]);
        let op = self.atomic_operands(op, &args[2..], &mut parameters);
        let (results, val) = self.old_value(value);
        let (returns, wide, is_global) =
            (!results.is_empty(), self.func.width(value) == Width::W64, access.space == Space::Global);
        let request = Request {
            parameters: &parameters,
            split: 1,
            results: &results,
            index,
            only_live_pixels: true,
            ..Request::new(self.all_lanes())
        };
        match is_global {
            true => self.send(Request { most_lanes: 8, ..request }, |_| Kind::A64Atomic { surface, op, wide, returns }),
            false => self.send(request, |lanes| Kind::UntypedAtomic { surface, simd: lanes.count, op, returns }),
        }
        val
    }

    pub fn buffer_size(&mut self, value: Value, access: Access, index: Value) -> Val {
        let surface = self.surface(access.space, index);
        self.surface_size(value, surface)
    }

    /// Dword 7 lets every pixel take part; the predicate then leaves out those that must not.
    fn typed_header(&mut self) -> Option<Val> {
        self.target().machine().typed_headers.then(|| {
            let header = self.block(GRF_BYTES, Type::UD);
            self.emit_for(Lanes::REGISTER, Opcode::Mov, header, &[Val::dword(0)]);
            self.emit(Opcode::Mov, header.of_lane(7), &[Val::dword(0xffff)]);
            header
        })
    }

    pub fn image(&mut self, value: Value, image: Image, args: &[Value]) -> Val {
        let (element, index) = self.element(args[0]);
        let surface = self.job.bindings.surface(image.resource, element);
        let (op, kind) = (self.func[value].op, self.job.shader.resource(image.resource).kind);
        let (ResourceKind::StorageImage(ty, format), false) = (kind, matches!(op, Op::ImageSize(_))) else {
            return self.surface_size(value, (surface, index));
        };
        let (coords, data) = args[1..].split_at(ty.texel_coords());
        let mut parameters: Operands = coords.iter().map(|&coord| Some(self.raw(coord))).collect();
        let format = self.job.bindings.view(self.job.shader, image.resource).or(format);
        let stored = format.map_or(4, |format| format.bits.iter().filter(|&&bits| bits != 0).count());
        let (atomic, (results, val)) = match op {
            Op::ImageAtomic(_, op) => (Some(self.atomic_operands(op, data, &mut parameters)), self.old_value(value)),
            Op::ImageLoad(_) => (None, self.response(value, 4)),
            _ => {
                let takes = Takes::STRIDE | Takes::EXTENSION;
                parameters.extend(data[..stored].iter().map(|&channel| Some(self.read(channel, Type::UD, takes))));
                (None, (Operands::new(), Val::DEFERRED))
            }
        };
        let (write, only_live_pixels) = (results.is_empty(), !matches!(op, Op::ImageLoad(_)));
        let channels = (1 << if write { stored } else { results.len() }) - 1;
        let header = self.typed_header().map(|header| registers(header, 1));
        let request = Request {
            leading: header.as_slice(),
            has_header: header.is_some(),
            parameters: &parameters,
            split: coords.len(),
            results: &results,
            index,
            only_live_pixels,
            ..Request::new(self.all_lanes())
        };
        self.send(Request { most_lanes: 8, ..request }, |lanes| {
            let high = lanes.first % 16 == 8;
            atomic.map_or(Kind::Typed { surface, write, high, channels }, |op| Kind::TypedAtomic {
                surface,
                high,
                op,
                returns: !write,
            })
        });
        val
    }
}
