//! A kernel, decoded and checked once into the steps that threads run.

use tepui_isa::{Class, Detail, Inst, Kernel, MOST_KERNEL_BYTES, NATIVE_BYTES, Opcode, Reg, SyncFn, Target};

use super::exact::Exact;
use super::flow::Branch;
use super::gate::Gate;
use super::quick::Quick;
use super::scoreboard::Dependencies;
use super::send::Send;
use crate::fault::{Result, bail, ensure, fault};
use crate::{Fault, Memory};

pub(super) enum Step {
    Quick(Quick, Box<Exact>),
    /// An instruction that runs as two halves.
    Halves(Box<[Quick; 2]>, Box<Exact>),
    Exact(Box<Exact>),
    Branch(Branch),
    Send(Send),
    /// Waits for the barrier's notification, if the gate lets a lane through.
    Wait(Gate),
    Nothing,
}

pub struct Program {
    target: Target,
    pub(super) kernel: Kernel,
    pub(super) steps: Vec<Step>,
    /// For each step, on targets with a software scoreboard.
    pub(super) dependencies: Vec<Dependencies>,
    /// Whether its atomics give the same results in any order of work groups or pixels.
    pub is_order_free: bool,
}

impl Program {
    pub fn load(target: Target, memory: &Memory, address: u64) -> Result<Self> {
        let kernel = fetch(target, memory, address)?;
        tepui_isa::check_kernel(target, &kernel)
            .map_err(|broken| locate(target, &kernel, broken.index, fault!("{}", broken.error)))?;
        let step = |index| lower(target, &kernel, index).map_err(|fault| locate(target, &kernel, index, fault));
        let steps = (0..kernel.insts.len()).map(step).collect::<Result<Vec<_>>>()?;
        let sends = steps.iter().filter_map(|step| if let Step::Send(send) = step { Some(send) } else { None });
        let atomics: Vec<_> = sends.filter(|send| send.may_be_atomic()).collect();
        let is_order_free = atomics.iter().all(|send| send.commutes(atomics[0]));
        let tracked = kernel.insts.iter().filter(|_| target.has_software_scoreboard());
        let dependencies = tracked.map(Dependencies::of).collect();
        Ok(Self { target, kernel, steps, dependencies, is_order_free })
    }

    /// In instructions.
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    pub(super) fn text(&self, index: usize) -> String {
        self.kernel.insts[index].text(self.target)
    }

    /// Names instruction `index` as the place of `fault`.
    pub fn locate(&self, index: usize, fault: Fault) -> Fault {
        locate(self.target, &self.kernel, index, fault)
    }
}

fn locate(target: Target, kernel: &Kernel, index: usize, fault: Fault) -> Fault {
    let index = index.min(kernel.insts.len() - 1);
    fault.within(format_args!(
        "instruction {index} (byte {:#x}): {}",
        kernel.offsets[index],
        kernel.insts[index].text(target)
    ))
}

/// Nothing says how long a kernel is. It ends at the first end of thread that no jump passes.
fn fetch(target: Target, memory: &Memory, address: u64) -> Result<Kernel> {
    let mut kernel = Kernel { insts: Vec::new(), offsets: vec![0] };
    let (mut at, mut furthest) = (0u32, 0i64);
    while at < MOST_KERNEL_BYTES {
        let mut bytes = [0; NATIVE_BYTES as usize];
        memory.read(address.wrapping_add(at.into()), &mut bytes);
        let place = |fault: Fault| fault.within(format_args!("instruction {} (byte {at:#x})", kernel.insts.len()));
        let (inst, size) = tepui_isa::decode(target, &bytes).map_err(|error| place(fault!("{error}")))?;
        if inst.op == Opcode::Illegal {
            return Err(place(fault!("the kernel at {address:#x} runs into an illegal instruction before its end")));
        }
        if let Detail::Jump { jip, uip } = inst.detail {
            furthest = furthest.max(i64::from(at) + i64::from(jip.max(uip)));
        }
        at += size as u32;
        kernel.insts.push(inst);
        kernel.offsets.push(at);
        if inst.is_eot() && i64::from(at) > furthest {
            return Ok(kernel);
        }
    }
    bail!("the kernel at {address:#x} does not end within {} MiB", MOST_KERNEL_BYTES >> 20)
}

fn lower(target: Target, kernel: &Kernel, index: usize) -> Result<Step> {
    let inst = &kernel.insts[index];
    Ok(match inst.op.class() {
        Class::Jump | Class::JumpWithUip => Step::Branch(Branch::new(kernel, index)?),
        Class::Send => Step::Send(Send::new(target, inst)?),
        Class::Control if inst.op == Opcode::Wait => {
            ensure!(inst.src[0].reg == Reg::Notification && inst.src[0].offset == 0, "only a wait on n0.0 is modelled");
            Step::Wait(Gate::new(&inst.unmasked())?)
        }
        Class::Control => match inst.detail {
            Detail::Sync(SyncFn::Barrier) => Step::Wait(Gate::new(inst)?),
            Detail::Sync(SyncFn::Host) => bail!("waiting for the host is not modelled"),
            _ => Step::Nothing,
        },
        _ => lower_alu(inst)?,
    })
}

pub(super) fn lower_alu(inst: &Inst) -> Result<Step> {
    let exact = Box::new(Exact::new(inst)?);
    let mut passes = Quick::plan(&exact).into_iter();
    Ok(match (passes.next(), passes.next()) {
        (Some(first), Some(second)) => Step::Halves(Box::new([first, second]), exact),
        (Some(only), None) => Step::Quick(only, exact),
        _ => Step::Exact(exact),
    })
}
