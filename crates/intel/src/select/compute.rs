//! What a compute thread knows of its work group, barriers, and its end.

use super::Selector;
use super::emit::Lanes;
use super::message::{Request, registers};
use super::val::{HALF, Home, Val};
use crate::mir::Mir;
use crate::{ComputeLaunch, Launch, SystemWord};
use tepui_ir::{Barrier, SystemValue};
use tepui_isa::message::Kind;
use tepui_isa::{Dst, GRF_BYTES, Inst, Opcode, Reg, Type};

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
        if let Launch::Compute(_) = self.job.launch {
            self.emit(Opcode::And, id, &[given, Val::dword(0x8f00_0000)]);
        } else {
            const COUNT_ENABLE: u32 = 1 << 15;
            self.emit(Opcode::And, id, &[given, Val::dword(0xf << 13)]);
            self.emit(Opcode::Shl, id, &[id, Val::dword(24 - 13)]);
            self.emit(Opcode::Or, id, &[id, Val::dword(threads << 9 | COUNT_ENABLE)]);
        }
        self.barrier_header = Some(header);
    }

    pub fn barrier(&mut self, barrier: Barrier) {
        let has_other_threads = match self.job.launch {
            Launch::Compute(launch) => launch.threads > 1,
            _ => self.barrier_header.is_some(),
        };
        if barrier.buffers || barrier.images || (barrier.shared || barrier.outputs) && has_other_threads {
            let (thread, receipt) = (self.payload(0, 1), self.block(GRF_BYTES, Type::UD));
            let fence = Kind::Fence { surface: 0, commit: true };
            self.send_parts(Request::new(Lanes::ONE), fence, &[registers(thread, 1)], &[registers(receipt, 1)]);
        }
        if let Some(header) = self.barrier_header.filter(|_| barrier.execution) {
            self.send_parts(Request::new(Lanes::REGISTER), Kind::Barrier, &[registers(header, 1)], &[]);
            let notification = Val::new(Home::Architecture(Reg::Notification), Type::UD, 0).as_src(1);
            self.code.insts.push(Mir::bare(Inst::new(Opcode::Wait, 1, Dst::NULL, &[notification]).unmasked()));
        }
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
