//! Runs a few instructions in one thread of the simulator, from given registers, and reads the registers back.

use std::error::Error;
use std::ops::Range;
use tepui_isa::message::{BlockSize, Kind, Message, SURFACE_STATELESS};
use tepui_isa::state::*;
use tepui_isa::{Dst, Flag, Inst, Opcode, Reg, Src, Target, Type, encode_kernel};
use tepui_sim::{Memory, Options};

/// The registers that are pushed and read back: these, and the one after them, which carries the flags.
pub const DATA: Range<u8> = 1..44;
/// Undefined at the start, so a result that depends on what they held is caught.
pub const SCRATCH: Range<u8> = 48..112;
const HEADER: u8 = 112;
const PUSHED: u32 = DATA.end as u32;

const CODE: u64 = 0x1000;
const PUSH_DATA: u64 = 0x2_0000;
const DESCRIPTOR: u64 = 0x3_0000;
const BATCH: u64 = 0x4_0000;
const OUTPUT: u64 = 0x5_0000;

#[derive(Clone)]
pub struct State {
    pub bytes: Vec<u8>,
    pub flags: [u32; 2],
    /// The execution mask.
    pub mask: u32,
}

fn bytes_of(reg: Reg, offset: u32, ty: Type) -> Option<Range<usize>> {
    let Reg::Grf(number) = reg else { return None };
    let start = 32 * usize::from(number - DATA.start) + offset as usize;
    Some(start..start + ty.size() as usize).filter(|range| range.end <= 32 * DATA.len())
}

impl State {
    pub fn get(&self, reg: Reg, offset: u32, ty: Type) -> Option<u64> {
        Some(self.bytes[bytes_of(reg, offset, ty)?].iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    /// Does nothing for an element that is out of reach.
    pub fn set(&mut self, reg: Reg, offset: u32, ty: Type, bits: u64) {
        if let Some(range) = bytes_of(reg, offset, ty) {
            self.bytes[range].copy_from_slice(&bits.to_le_bytes()[..ty.size() as usize]);
        }
    }

    pub fn first_difference(&self, expected: &Self) -> Option<String> {
        let Some(at) = self.bytes.iter().zip(&expected.bytes).position(|(one, other)| one != other) else {
            return (self.flags != expected.flags)
                .then(|| format!("flags {:x?}, not {:x?}", self.flags, expected.flags));
        };
        let register = at / 32 + usize::from(DATA.start);
        Some(format!("r{register} byte {} is {:#x}, not {:#x}", at % 32, self.bytes[at], expected.bytes[at]))
    }
}

fn kernel(sequence: &[Inst]) -> Vec<Inst> {
    let copy = |dst, src| Inst::new(Opcode::Mov, 1, dst, &[src]).unmasked();
    let flags = [0, 1].map(|index| (Flag(2 * index), Dst::grf(DATA.end, 4 * u32::from(index), Type::UD, 1)));
    let mut code = Vec::from(flags.map(|(flag, saved)| copy(flag.as_dst(Type::UD), saved.as_src(1))));
    code.extend(sequence);
    code.extend(flags.map(|(flag, saved)| copy(saved, flag.as_src(Type::UD))));
    code.push(Inst::new(Opcode::Mov, 8, Dst::grf(HEADER, 0, Type::UD, 1), &[Src::imm(Type::UD, 0)]).unmasked());
    let block = Kind::A64Block { surface: SURFACE_STATELESS, write: true, size: BlockSize::Eight, unaligned: false };
    for first in (DATA.start..=DATA.end).step_by(4) {
        let address = OUTPUT + 32 * u64::from(first - DATA.start);
        code.push(copy(Dst::grf(HEADER, 0, Type::UD, 1), Src::imm(Type::UD, address)));
        let info = Message::new(block, true, 1, 4, 0).send_info(false);
        code.push(Inst::send(8, Dst::NULL, HEADER, Some(first), info).unmasked());
    }
    code.push(
        Inst::new(Opcode::Mov, 8, Dst::grf(HEADER, 0, Type::UD, 1), &[Src::strided(0, 0, Type::UD, 1, 8)]).unmasked(),
    );
    code.push(
        Inst::send(8, Dst::NULL, HEADER, None, Message::new(Kind::EndThread, false, 1, 0, 0).send_info(true))
            .unmasked(),
    );
    code
}

fn batch(mask: u32) -> Result<Vec<u32>, Box<dyn Error>> {
    let select = PipelineSelect { pipeline_selection: Pipeline::Gpgpu, mask_bits: 3, ..Default::default() };
    let vfe = MediaVfeState { curbe_allocation_size: PUSHED, ..Default::default() };
    let push = MediaCurbeLoad { curbe_total_data_length: 32 * PUSHED, curbe_data_start_address: PUSH_DATA };
    let load = MediaInterfaceDescriptorLoad {
        interface_descriptor_total_length: 4 * InterfaceDescriptor::LENGTH as u32,
        interface_descriptor_data_start_address: DESCRIPTOR,
    };
    let walker = GpgpuWalker {
        simd_size: SimdSize::Simd32,
        thread_group_id_x_dimension: 1,
        thread_group_id_y_dimension: 1,
        thread_group_id_z_dimension: 1,
        right_execution_mask: mask,
        bottom_execution_mask: u32::MAX,
        ..Default::default()
    };
    Ok([
        &select.pack(Target::Skl)?[..],
        &vfe.pack(Target::Skl)?,
        &push.pack(Target::Skl)?,
        &load.pack(Target::Skl)?,
        &walker.pack(Target::Skl)?,
        &MiBatchBufferEnd {}.pack(Target::Skl)?,
    ]
    .concat())
}

pub fn run(sequence: &[Inst], before: &State) -> Result<State, Box<dyn Error>> {
    let bytes = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>();
    let descriptor = InterfaceDescriptor {
        kernel_start_pointer: CODE,
        threads_in_group: 1,
        cross_thread_constant_data_read_length: PUSHED,
        ..Default::default()
    };
    let mut memory = Memory::new();
    memory.write(CODE, &encode_kernel(Target::Skl, &kernel(sequence))?);
    memory.write(PUSH_DATA, &[&before.bytes[..], &bytes(&before.flags)].concat());
    memory.write(DESCRIPTOR, &bytes(&descriptor.pack(Target::Skl)?));
    memory.write(BATCH, &bytes(&batch(before.mask)?));
    tepui_sim::run(&mut memory, BATCH, &Options { parallel: false, ..Default::default() })?;
    let length = before.bytes.len();
    if let Some(address) = memory.first_undefined(OUTPUT, length + 8) {
        return Err(format!("byte {} of the registers is undefined", address - OUTPUT).into());
    }
    let found = memory.to_vec(OUTPUT, length + 8);
    let flags = [length, length + 4].map(|at| u32::from_le_bytes([0, 1, 2, 3].map(|byte| found[at + byte])));
    Ok(State { bytes: found[..length].into(), flags, mask: before.mask })
}
