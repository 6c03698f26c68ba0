//! The GPUs, and what each can do.

/// A generation of Intel GPUs. Ask it for features by name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// Skylake (Gen9).
    #[default]
    Skl,
}

/// One row of the table of generations.
struct Features {
    name: &'static str,
    split_send: bool,
    mixed_float: bool,
    align16: bool,
    wide_types: bool,
    dword_multiply: bool,
    scoreboard: bool,
    threads_per_group: u32,
}

const SKYLAKE: Features = Features {
    name: "skl",
    split_send: true,
    mixed_float: true,
    align16: true,
    wide_types: true,
    dword_multiply: true,
    scoreboard: false,
    threads_per_group: 56,
};

impl Target {
    /// Every supported target.
    pub const ALL: &[Self] = &[Self::Skl];

    const fn features(self) -> &'static Features {
        match self {
            Self::Skl => &SKYLAKE,
        }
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
