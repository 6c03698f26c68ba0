//! The send instruction: finds the descriptors and the registers, and calls a shared function.

use tepui_isa::message::{AtomicOp, Kind, Lengths, Message};
use tepui_isa::{Desc, GRF_COUNT, Inst, Reg, SendInfo, Sfid, Target};

use super::gate::Gate;
use super::registers::{ADDRESS, Registers};
use super::shader::Shader;
use super::thread::Thread;
use crate::fault::{Result, bail, ensure, fault};
use crate::shared::{self, Call, Host, Route};

pub struct Send {
    target: Target,
    gate: Gate,
    info: SendInfo,
    /// The destination and the two sources.
    registers: [Reg; 3],
    /// Unless a descriptor is in `a0`.
    route: Option<Route>,
}

impl Send {
    pub fn new(target: Target, inst: &Inst) -> Result<Self> {
        let info = inst.send_info().ok_or_else(|| fault!("the send has no descriptor"))?;
        ensure!(inst.dst.offset == 0 && inst.src[0].offset == 0, "a message starts in the middle of a register");
        let registers = [inst.dst.reg, inst.src[0].reg, inst.src[1].reg];
        let mut send = Self { target, gate: Gate::new(inst)?, info, registers, route: None };
        if let (Desc::Imm(desc), Desc::Imm(ex_desc)) = (info.desc, info.ex_desc) {
            send.route = Some(send.route(desc, ex_desc)?);
        }
        Ok(send)
    }

    pub fn ends_thread(&self) -> bool {
        self.info.eot
    }

    /// Whether two atomics leave the same result in either order, and neither thread can tell which came first.
    pub fn commutes(&self, other: &Self) -> bool {
        use AtomicOp::*;
        match [self, other].map(Self::blind_atomic) {
            [Some(Add | Sub | Inc | Dec), Some(Add | Sub | Inc | Dec)] => true,
            [Some(op @ (And | Or | Xor | IMin | IMax | UMin | UMax)), Some(other)] => op == other,
            _ => false,
        }
    }

    /// The operation of a 32-bit atomic that returns nothing.
    fn blind_atomic(&self) -> Option<AtomicOp> {
        match self.route?.message.kind {
            Kind::UntypedAtomic { op, returns: false, .. }
            | Kind::TypedAtomic { op, returns: false, .. }
            | Kind::A64Atomic { op, returns: false, wide: false, .. } => Some(op),
            _ => None,
        }
    }

    /// On memory that other work groups see.
    pub fn may_be_atomic(&self) -> bool {
        self.route.map_or(self.info.sfid == Sfid::DataCache1, |route| route.is_global_atomic())
    }

    /// Unless a descriptor is undefined.
    pub fn lengths(&self, registers: &Registers) -> Option<Lengths> {
        Some(Lengths::decode(
            descriptor(self.info.desc, registers).ok()?,
            descriptor(self.info.ex_desc, registers).ok()?,
        ))
    }

    fn route(&self, desc: u32, ex_desc: u32) -> Result<Route> {
        let message = Message::decode(self.info.sfid, desc, ex_desc).map_err(|error| fault!("{error}"))?;
        let (target, lengths) = (self.target, message.lengths);
        ensure!(target.machine().has_message(message.kind), "{target} has no such message: {}", message.kind);
        let start = |reg: Reg, length: u8, what: &str| match reg {
            _ if length == 0 => Ok(0),
            Reg::Grf(number) if u32::from(number) + u32::from(length) <= GRF_COUNT => Ok(usize::from(number)),
            _ => Err(fault!("the {what} of {length} registers does not lie in the general registers")),
        };
        let [dst, first, second] = self.registers;
        let route = Route {
            message,
            response: if dst == Reg::Null { None } else { Some(start(dst, lengths.response, "response")?) },
            first: start(first, lengths.payload, "payload")?,
            second: start(second, lengths.second, "second payload")?,
            ends_thread: self.info.eot,
        };
        route.check(self.gate.lanes.count_ones())?;
        Ok(route)
    }

    pub fn run(&self, thread: &mut Thread, shader: &Shader, host: &mut dyn Host) -> Result {
        let lanes = self.gate.decided(&thread.registers, self.gate.enabled(thread.channels.active))?;
        let route = match &self.route {
            Some(route) => route,
            // Without a lane, nothing has had to make the descriptor.
            None if lanes == 0 && !self.info.eot => return Ok(()),
            None => {
                let [desc, ex_desc] =
                    [self.info.desc, self.info.ex_desc].map(|desc| descriptor(desc, &thread.registers));
                &self.route(desc?, ex_desc?)?
            }
        };
        if route.message.kind == Kind::Barrier && lanes != 0 {
            ensure!(!thread.at_barrier, "the thread arrives at the barrier twice");
            thread.at_barrier = true;
        }
        let mut call = Call { route, registers: &mut thread.registers, lanes, unmasked: self.gate.no_mask };
        shared::serve(&mut call, &shader.resources, &mut thread.scratch, host)
    }
}

fn descriptor(desc: Desc, registers: &Registers) -> Result<u32> {
    match desc {
        Desc::Imm(bits) => Ok(bits),
        Desc::Address(dword) => match registers.get(ADDRESS + usize::from(dword % 8)).defined() {
            Some(bits) => Ok(bits),
            None => bail!("the descriptor in a0.{dword} is undefined"),
        },
    }
}
