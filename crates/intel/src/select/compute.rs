//! What a compute thread knows of its work group, barriers, and its end.

use super::Selector;
use super::emit::Lanes;
use super::flow::guarded;
use super::message::{Request, registers};
use super::val::{HALF, Home, Val};
use crate::mir::Mir;
use crate::{ComputeLaunch, Launch, SystemWord};
use tepui_ir::{Barrier, SystemValue};
use tepui_isa::message::{Kind, SURFACE_SHARED};
use tepui_isa::{Detail, Dst, GRF_BYTES, Inst, Opcode, Reg, SyncFn, Type};

impl Selector<'_> {
    pub fn compute_value(&mut self, launch: &ComputeLaunch, system: SystemValue) -> Option<Val> {
        match system {
            SystemValue::WorkgroupId(axis) => Some(self.thread_header([1, 6, 7][usize::from(axis)])),
            SystemValue::NumWorkgroups(axis) => self.system_word(SystemWord::WorkgroupCountX as u32 + u32::from(axis)),
            SystemValue::NumSubgroups => Some(Val::dword(launch.threads)),
            _ => {
                let first = self.payload.per_thread.iter().find(|entry| entry.0 == system)?.1;
                let half = u32::from(self.simd.min(HALF)) * 4 / GRF_BYTES;
                Some(if system == SystemValue::SubgroupId {
                    self.payload(first, 1).spaced(0)
                } else {
                    self.payload_halves(first, half, half)
                })
            }
        }
    }

    /// The gateway finds the barrier's id in dword 2 (Tiger Lake manual, volume 2d, `MDP_BARRIER`; Gen9's fields as
    /// Mesa has them). A single thread needs none.
    pub fn make_barrier_header(&mut self) {
        let threads = match self.job.launch {
            Launch::Compute(launch) => launch.threads,
            Launch::TessControl(launch) => launch.instances,
            _ => 1,
        };
        if threads == 1 {
            return;
        }
        let (header, given) = (self.block(GRF_BYTES, Type::UD), self.thread_header(2));
        let id = header.of_lane(2);
        self.emit_for(Lanes::REGISTER, Opcode::Mov, header, &[Val::dword(0)]);
        let machine = self.target().machine();
        if let Launch::Compute(_) = self.job.launch {
            self.emit(Opcode::And, id, &[given, Val::dword(machine.barrier_id_mask)]);
        } else {
            const COUNT_ENABLE: u32 = 1 << 15;
            let distance = 24 - machine.control_barrier_shift;
            self.emit(Opcode::And, id, &[given, Val::dword((machine.barrier_id_mask & 0x7f << 24) >> distance)]);
            if distance > 0 {
                self.emit(Opcode::Shl, id, &[id, Val::dword(distance)]);
            }
            self.emit(Opcode::Or, id, &[id, Val::dword(threads << machine.control_count_shift | COUNT_ENABLE)]);
        }
        self.barrier_header = Some(header);
    }

    pub fn barrier(&mut self, barrier: Barrier) {
        // The URB takes a thread's messages in order, so outputs need no fence.
        let has_other_threads = matches!(self.job.launch, Launch::Compute(launch) if launch.threads > 1);
        let (orders_shared, is_apart) =
            (barrier.shared && has_other_threads, self.target().machine().separate_shared_memory);
        if barrier.buffers || barrier.images || orders_shared && !is_apart {
            self.fence(0);
        }
        if orders_shared && is_apart {
            self.fence(SURFACE_SHARED);
        }
        if let Some(header) = self.barrier_header.filter(|_| barrier.execution) {
            let guard = self.any_lane_runs();
            self.send_parts(
                Request { guard, ..Request::new(Lanes::REGISTER) },
                Kind::Barrier,
                &[registers(header, 1)],
                &[],
            );
            let wait = if self.target().has_opcode(Opcode::Sync) {
                Inst { detail: Detail::Sync(SyncFn::Barrier), ..Inst::new(Opcode::Sync, 1, Dst::NULL, &[]) }
            } else {
                let notification = Val::new(Home::Architecture(Reg::Notification), Type::UD, 0).as_src(1);
                Inst::new(Opcode::Wait, 1, Dst::NULL, &[notification])
            };
            self.code.insts.push(Mir::bare(guarded(wait.unmasked(), guard)));
        }
    }

    fn fence(&mut self, surface: u8) {
        let (thread, receipt) = (self.payload(0, 1), self.block(GRF_BYTES, Type::UD));
        let fence = Kind::Fence { surface, commit: true };
        self.send_parts(Request::new(Lanes::ONE), fence, &[registers(thread, 1)], &[registers(receipt, 1)]);
    }

    pub fn end_compute(&mut self) {
        let thread = self.payload(0, 1);
        self.send_parts(
            Request { ends_thread: true, ..Request::new(Lanes::REGISTER) },
            Kind::EndThread,
            &[registers(thread, 1)],
            &[],
        );
    }
}
