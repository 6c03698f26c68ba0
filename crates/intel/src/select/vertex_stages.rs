//! The payloads of vertex, tessellation and geometry threads (Tiger Lake manual, volume 9, "Thread Payload" of each).

use super::Selector;
use super::emit::Lanes;
use super::urb::Address;
use super::val::Val;
use crate::{Launch, SystemWord};
use tepui_ir::{Io, Op, Slot, Stage, SystemValue, Value};
use tepui_isa::{CondMod, GRF_BYTES, Opcode, Predicate, Type};

const ROW_BYTES: u32 = 16;

impl Selector<'_> {
    pub fn begin_vertex_stage(&mut self) {
        self.urb.patch_handle = Some(self.thread_header(0));
        self.urb.output_handle = Some(match self.job.launch {
            Launch::TessControl(launch) if launch.eight_patches => {
                self.urb.invocation = Some(self.control_instance(0));
                self.urb.patch_handle = Some(self.payload(1, 1));
                self.payload(1, 1)
            }
            Launch::TessControl(launch) => {
                self.urb.invocation = self.lane_index.map(|lane| self.control_invocation(lane, launch.instances));
                let handle = self.block(GRF_BYTES, Type::UD);
                let patch = self.thread_header(0);
                self.emit_for(Lanes::REGISTER, Opcode::Mov, handle, &[patch]);
                self.urb.patch_handle = Some(handle);
                handle
            }
            Launch::TessEval(_) => self.payload(4, 1),
            _ => self.payload(1, 1),
        });
        if matches!(self.stage(), Stage::Vertex | Stage::TessEval) {
            self.count_stores();
        }
    }

    /// Which of a patch's threads this is, shifted left by `scale`.
    fn control_instance(&mut self, scale: u32) -> Val {
        let (given, shift) = (self.thread_header(2), self.target().machine().control_instance_shift);
        let instance = self.compute(Opcode::And, Type::UD, &[given, Val::dword(0x7f << shift)]);
        self.compute(Opcode::Shr, Type::UD, &[instance, Val::dword(shift - scale)])
    }

    /// For a thread that serves eight control points of one patch.
    fn control_invocation(&mut self, lane: Val, instances: u32) -> Val {
        if instances == 1 {
            return lane;
        }
        let first = self.control_instance(3);
        self.compute(Opcode::Add, Type::UD, &[first, lane])
    }

    /// The invocation, if the last thread of a patch has more lanes than control points.
    fn invocation_to_limit(&self) -> Option<Val> {
        let has_spare_lanes = !self.job.interface.patch.output_vertices.is_multiple_of(8);
        self.urb.invocation.filter(|invocation| has_spare_lanes && !invocation.is_uniform())
    }

    pub fn skip_spare_lanes(&mut self) {
        if let Some(invocation) = self.invocation_to_limit() {
            let (flag, limit) =
                (self.spare_flag(), Val::imm(invocation.ty, self.job.interface.patch.output_vertices.into()));
            self.emit(Opcode::Cmp, Val::null(invocation.ty), &[invocation, limit])
                .with(|inst| inst.with_cond(CondMod::Lt, flag));
            self.code.divergent_ifs.push(self.code.insts.len());
            self.jump(Opcode::If, Some((flag, Predicate::SET)));
            self.scopes.open();
        }
    }

    pub fn end_vertex_stage(&mut self) {
        let start = Address { row: 0, per_lane: None };
        match self.stage() {
            // Storing the count of vertices has ended it, unless an endless loop comes first.
            Stage::Geometry if self.code.insts.last().is_some_and(|last| last.inst.is_eot()) => {}
            Stage::Geometry => self.write_urb(start, None, &[Some(Val::dword(0))], true),
            Stage::TessControl => {
                let is_limited = self.invocation_to_limit().is_some();
                let may_end = !is_limited && !self.target().machine().patch_cache_bit;
                if self.flush_rows(|_| true, may_end) && may_end {
                    return;
                } else if is_limited {
                    self.jump(Opcode::Endif, None);
                }
                // The first word of a patch's header is free, or must be zero.
                self.write_urb(start, Some(Val::dword(1 << 16)), &[Some(Val::dword(0))], true);
            }
            _ if self.flush_rows(|_| true, true) => {}
            _ => self.write_urb(Address { row: 1, ..start }, None, &[None], true),
        }
    }

    pub fn vertex_stage_value(&mut self, system: SystemValue) -> Option<Val> {
        Some(match (self.job.launch, system) {
            (Launch::Vertex(launch), SystemValue::VertexIndex | SystemValue::InstanceIndex) => {
                let is_vertex = system == SystemValue::VertexIndex;
                let id = self.payload(
                    self.payload.input_start + 4 * launch.attributes.len() as u32 + 3 - u32::from(is_vertex),
                    1,
                );
                let base =
                    self.system_word(if is_vertex { SystemWord::BaseVertex } else { SystemWord::BaseInstance } as u32)?;
                self.compute(Opcode::Add, Type::UD, &[id, base])
            }
            (Launch::TessControl(_), SystemValue::InvocationId) => self.urb.invocation?,
            (Launch::TessControl(launch), SystemValue::PrimitiveId) if launch.eight_patches => self.payload(2, 1),
            (Launch::TessControl(_) | Launch::TessEval(_), SystemValue::PrimitiveId) => self.thread_header(1),
            (Launch::TessEval(launch), SystemValue::TessCoord(2))
                if launch.domain != tepui_ir::TessDomain::Triangles =>
            {
                Val::dword(0)
            }
            (Launch::TessEval(_), SystemValue::TessCoord(axis)) => self.payload(1 + u32::from(axis), 1),
            (Launch::Geometry(_), SystemValue::PrimitiveId) => self.payload(2, 1),
            (Launch::Geometry(_), SystemValue::InvocationId) => {
                let handles = self.payload(1, 1);
                self.compute(Opcode::Shr, Type::UD, &[handles, Val::dword(27)])
            }
            _ => return None,
        })
    }

    /// An input that the stage before does not have reads as zero.
    pub fn vertex_input(&mut self, value: Value, io: Io, args: &[Value]) -> Val {
        match self.job.launch {
            Launch::Vertex(launch) => match launch.attributes.iter().position(|&it| Slot::Location(it) == io.slot) {
                Some(element) => {
                    self.payload(self.payload.input_start + 4 * element as u32 + u32::from(io.component), 1)
                }
                None => Val::dword(0),
            },
            Launch::TessEval(_) => self.read_patch(value, io, Some(args[0]), args[1]),
            _ => match self.job.interface.input.cell(io) {
                Some(cell) => self.read_urb(|this| this.input_handle(args[0]), Some(args[0]), args[1], cell),
                None => Val::dword(0),
            },
        }
    }

    pub fn read_patch(&mut self, value: Value, io: Io, vertex: Option<Value>, slot: Value) -> Val {
        let (Some(cell), Some(handle)) = (self.job.interface.patch.cell(io), self.urb.patch_handle) else {
            return Val::dword(0);
        };
        if let (Launch::TessEval(launch), Some(more)) = (self.job.launch, self.val(slot).bits())
            && u64::from(cell.row) + more < u64::from(2 * launch.pushed_row_pairs)
        {
            let offset = (cell.row + more as u32) * ROW_BYTES + 4 * u32::from(cell.word);
            return self
                .payload(self.payload.input_start + offset / GRF_BYTES, 1)
                .field(offset % GRF_BYTES, Type::UD)
                .spaced(0);
        }
        let word = self.read_urb(|_| handle, vertex, slot, cell);
        if self.is_divergent(value) { word } else { self.first_live_lane_of(word) }
    }

    /// The handles of a thread that serves one primitive or patch lie side by side. Otherwise each vertex has a register.
    fn input_handle(&mut self, vertex: Value) -> Val {
        let (first, count, is_shared) = match self.job.launch {
            Launch::Geometry(launch) => {
                (2 + u32::from(launch.uses_primitive_id), launch.modes.input_vertices, launch.modes.invocations > 1)
            }
            Launch::TessControl(launch) if launch.eight_patches => {
                (2 + u32::from(launch.uses_primitive_id), launch.input_vertices, false)
            }
            _ => (1, self.job.interface.patch.input_vertices, true),
        };
        let (step, index) = (if is_shared { 4 } else { GRF_BYTES }, self.raw(vertex));
        let handles = self.payload(first, (count * step).div_ceil(GRF_BYTES));
        if let Some(vertex) = index.bits() {
            let handle = handles.field((vertex as u32).min(count - 1) * step, Type::UD);
            return if is_shared { handle.spaced(0) } else { handle };
        }
        let own_count = self.job.interface.patch.output_vertices;
        if self.stage() == Stage::TessControl
            && is_shared
            && self.func[vertex].op == Op::System(SystemValue::InvocationId)
            && own_count <= count.min(8)
        {
            return handles;
        }
        let within = self.word_at_most(index, count as u16 - 1);
        let mut offsets = self.for_gather(Opcode::Shl, [within, Val::word(step.ilog2() as u16)]);
        if let Some(lane) = self.lane_index.filter(|_| !is_shared) {
            let column = self.for_gather(Opcode::Shl, [lane, Val::word(2)]);
            offsets = self.for_gather(Opcode::Add, [offsets, column]);
        }
        self.gather(handles, offsets)
    }
}
