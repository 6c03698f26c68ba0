//! Builds GPU memory. Every base address is zero, so offsets are addresses.

use tepui_isa::message::{Kind, Message};
use tepui_isa::state::*;
use tepui_isa::{Assembly, Compaction, Dst, Inst, Target, Type};
use tepui_sim::{Fault, Memory, Options, Stats};

/// Low, because binding table pointers have 16 bits.
pub const BINDING_TABLE: u64 = 0x40;
const FIRST_BLOCK: u64 = 0x1000;
pub const OUTPUT: u64 = 0x100_0000;

#[derive(Clone, Default)]
pub struct Image {
    pub target: Target,
    /// The batch is the last.
    pub blocks: Vec<(u64, Vec<u32>)>,
}

impl Image {
    pub fn add(&mut self, words: &[u32]) -> u64 {
        let ends = self.blocks.iter().map(|(address, words)| address + 4 * words.len() as u64);
        let address = ends.fold(FIRST_BLOCK, u64::max).next_multiple_of(1024);
        self.blocks.push((address, words.to_vec()));
        address
    }

    pub fn kernel(&mut self, text: &str) -> u64 {
        let parsed = Assembly::parse(self.target, text, Compaction::Automatic);
        let code = parsed.and_then(|assembly| assembly.encode(self.target));
        let code = code.unwrap_or_else(|error| panic!("{error}: {}", &text[error.span.clone()]));
        self.add(&code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect::<Vec<_>>())
    }

    pub fn bind(&mut self, surfaces: &[RenderSurfaceState]) {
        let table = surfaces.iter().map(|surface| self.add(&surface.pack(self.target).unwrap()) as u32).collect();
        self.blocks.push((BINDING_TABLE, table));
    }

    pub fn run(&self, options: &Options) -> Result<(Memory, Stats), Fault> {
        let mut memory = Memory::new();
        for (address, words) in &self.blocks {
            memory.write(*address, &words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>());
        }
        let stats = tepui_sim::run(
            &mut memory,
            self.blocks.last().unwrap().0,
            &Options { target: self.target, ..options.clone() },
        )?;
        Ok((memory, stats))
    }

    /// The first `count` dwords of the output, with `None` for those that are undefined.
    pub fn output(&self, count: u64) -> Vec<Option<u32>> {
        let (memory, _) = self.run(&Options::default()).unwrap_or_else(|fault| panic!("{fault}"));
        let read = |address| u32::from_le_bytes(memory.to_vec(address, 4).try_into().unwrap());
        let addresses = (0..count).map(|index| OUTPUT + 4 * index);
        addresses.map(|address| memory.first_undefined(address, 4).is_none().then(|| read(address))).collect()
    }

    pub fn integers(&self, count: u64) -> Vec<u32> {
        self.output(count).into_iter().map(|word| word.expect("the output is undefined")).collect()
    }

    pub fn floats(&self, count: u64) -> Vec<f32> {
        self.integers(count).into_iter().map(f32::from_bits).collect()
    }

    #[track_caller]
    pub fn assert_fault(&self, pieces: &[&str]) {
        let options =
            Options { limits: tepui_sim::Limits { group: 100_000, ..Default::default() }, ..Options::default() };
        let message = self.run(&options).err().expect("there is no fault").to_string();
        assert!(pieces.iter().all(|piece| message.contains(piece)), "{message}");
    }
}

/// The text of a send. `response` and `payload` are a register and a length; a header counts as payload.
pub fn send(lanes: u8, kind: Kind, header: bool, response: (u8, u8), payload: (u8, u8)) -> String {
    send_inst(lanes, kind, header, response, payload).to_string()
}

pub fn send_inst(lanes: u8, kind: Kind, header: bool, response: (u8, u8), payload: (u8, u8)) -> Inst {
    let dst = if response.1 == 0 { Dst::NULL } else { Dst::grf(response.0, 0, Type::UD, 1) };
    let info = Message::new(kind, header, payload.1, 0, response.1).send_info(payload.0 >= 112);
    Inst::send(lanes, dst, payload.0, None, info)
}

pub fn surface(
    kind: SurfaceType,
    format: Format,
    [width, height, depth]: [u32; 3],
    address: u64,
) -> RenderSurfaceState {
    RenderSurfaceState {
        surface_type: kind,
        surface_format: format,
        surface_base_address: address,
        surface_array: true,
        surface_horizontal_alignment: 1,
        surface_vertical_alignment: 1,
        width: width - 1,
        height: height - 1,
        depth: depth - 1,
        surface_pitch: width * format.bytes() - 1,
        surface_qpitch: height.div_ceil(4),
        select_red: ChannelSelect::Red,
        select_green: ChannelSelect::Green,
        select_blue: ChannelSelect::Blue,
        select_alpha: ChannelSelect::Alpha,
        ..Default::default()
    }
}

pub fn bits(values: &[f32]) -> Vec<u32> {
    values.iter().map(|value| value.to_bits()).collect()
}
