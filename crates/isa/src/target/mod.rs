//! The GPUs, and what each can do.

mod errata;
mod machine;
mod names;

pub use errata::Erratum;
pub use machine::Machine;
pub use names::UnknownTarget;

use crate::Opcode;
use Erratum::*;

/// A generation of Intel GPUs. Ask it for features by name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Target {
    /// Broadwell (Gen8).
    Bdw,
    /// Skylake (Gen9).
    #[default]
    Skl,
    /// Tiger Lake (Gen12).
    Tgl,
}

/// A layout of instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Gen8,
    Gen12,
}

/// One row of the table of generations.
struct Features {
    name: &'static str,
    encoding: Encoding,
    split_send: bool,
    mixed_float: bool,
    align16: bool,
    wide_types: bool,
    dword_multiply: bool,
    byte_source1: bool,
    float_division: bool,
    rotate: bool,
    uneven_writes: bool,
    half_math: bool,
    scoreboard: bool,
    fused_threads: bool,
    alu_latency: u16,
    threads_per_group: u32,
    errata: &'static [Erratum],
}

const SKYLAKE: Features = Features {
    name: "skl",
    encoding: Encoding::Gen8,
    split_send: true,
    mixed_float: true,
    align16: true,
    wide_types: true,
    dword_multiply: true,
    byte_source1: true,
    float_division: true,
    rotate: false,
    uneven_writes: true,
    half_math: true,
    scoreboard: false,
    fused_threads: false,
    alu_latency: 8,
    threads_per_group: 56,
    errata: &[ElseSkipsEndif, UnreadFlagAtEnd, HeaderOnlyPixels],
};

const BROADWELL: Features = Features {
    name: "bdw",
    split_send: false,
    mixed_float: false,
    uneven_writes: false,
    half_math: false,
    errata: &[ElseSkipsEndif],
    ..SKYLAKE
};

const TIGER_LAKE: Features = Features {
    name: "tgl",
    encoding: Encoding::Gen12,
    align16: false,
    wide_types: false,
    dword_multiply: false,
    byte_source1: false,
    float_division: false,
    rotate: true,
    scoreboard: true,
    fused_threads: true,
    alu_latency: 10,
    threads_per_group: 64,
    errata: &[AccumulatorAtEnd, EndOvertakes, EmptyFirstInstruction, SizeOfLevel],
    ..SKYLAKE
};

impl Target {
    /// Every target, oldest first.
    pub const ALL: &[Self] = &[Self::Bdw, Self::Skl, Self::Tgl];

    const fn features(self) -> &'static Features {
        match self {
            Self::Bdw => &BROADWELL,
            Self::Skl => &SKYLAKE,
            Self::Tgl => &TIGER_LAKE,
        }
    }

    pub(crate) const fn encoding(self) -> Encoding {
        self.features().encoding
    }

    /// Whether it has the opcode.
    pub const fn has_opcode(self, op: Opcode) -> bool {
        use Opcode::*;
        match op {
            Sends | Sendsc => self.has_split_send(),
            Pln | Lrp | Line | Dp2 | Dp3 | Dp4 | Dph => self.has_align16(),
            Rol | Ror | Dp4a => self.features().rotate,
            Sync => self.has_software_scoreboard(),
            Wait => !self.has_software_scoreboard(),
            _ => true,
        }
    }

    /// Sources other than the first may be bytes.
    pub const fn has_byte_source1(self) -> bool {
        self.features().byte_source1
    }

    /// `math.pow` and `math.fdiv` exist.
    pub const fn has_float_division(self) -> bool {
        self.features().float_division
    }

    /// A destination may have more lanes in one register, or in one half of a register, than in the other.
    pub const fn has_uneven_writes(self) -> bool {
        self.features().uneven_writes
    }

    /// The name that `--target` takes.
    pub const fn name(self) -> &'static str {
        self.features().name
    }

    /// The target called `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|target| target.name() == name)
    }

    /// A message may come from two runs of registers (`sends`).
    pub const fn has_split_send(self) -> bool {
        self.features().split_send
    }

    /// One instruction may mix `f` and `hf` operands.
    pub const fn has_mixed_float(self) -> bool {
        self.features().mixed_float
    }

    /// Align16 exists, and with it `pln` and `lrp`. Three-source instructions then take no immediates or strides.
    pub const fn has_align16(self) -> bool {
        self.features().align16
    }

    /// `df`, `q` and `uq` exist.
    pub const fn has_64bit_types(self) -> bool {
        self.features().wide_types
    }

    /// `mul` takes two 32-bit integers.
    pub const fn has_dword_multiply(self) -> bool {
        self.features().dword_multiply
    }

    /// Software, not hardware, tracks dependencies between instructions.
    pub const fn has_software_scoreboard(self) -> bool {
        self.features().scoreboard
    }

    /// `math` takes halves.
    pub const fn has_half_math(self) -> bool {
        self.features().half_math
    }

    /// Threads run in pairs, each through the code that either needs (`Wa_1407528679`).
    pub const fn has_fused_threads(self) -> bool {
        self.features().fused_threads
    }

    /// The cycles until the result of a simple instruction can be read.
    pub(crate) const fn alu_latency(self) -> u16 {
        self.features().alu_latency
    }

    /// Whether it has the fault.
    pub fn has_erratum(self, erratum: Erratum) -> bool {
        self.features().errata.contains(&erratum)
    }

    /// The most hardware threads that one work group can use.
    pub const fn max_threads_per_group(self) -> u32 {
        self.features().threads_per_group
    }
}

impl core::fmt::Display for Target {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.pad(self.name())
    }
}
