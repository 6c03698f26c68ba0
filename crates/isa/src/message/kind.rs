//! What a message asks for.

use crate::table::coded_enum;

coded_enum! {
    /// An atomic operation. Bit 4 of the code marks those on floats, which have message types of their own.
    AtomicOp {
        And "and" = 1,
        Or "or" = 2,
        Xor "xor" = 3,
        /// Exchanges.
        Mov "exchange" = 4,
        Inc "increment" = 5,
        Dec "decrement" = 6,
        Add "add" = 7,
        Sub "subtract" = 8,
        /// The operand minus memory.
        RevSub "reverse subtract" = 9,
        IMax "signed maximum" = 10,
        IMin "signed minimum" = 11,
        UMax "unsigned maximum" = 12,
        UMin "unsigned minimum" = 13,
        /// Stores the second operand if memory equals the first.
        CmpWr "compare and exchange" = 14,
        /// Decrements, and returns the new value.
        PreDec "predecrement" = 15,
        FMax "float maximum" = 17,
        FMin "float minimum" = 18,
        FCmpWr "float compare and exchange" = 19,
    }
}

impl AtomicOp {
    /// Whether it works on floats.
    pub const fn is_float(self) -> bool {
        self.code() >= 16
    }

    /// The values that each lane sends after its address.
    pub const fn operands(self) -> u8 {
        match self {
            Self::Inc | Self::Dec | Self::PreDec => 0,
            Self::CmpWr | Self::FCmpWr => 2,
            _ => 1,
        }
    }
}

coded_enum! {
    /// How much a block message moves.
    BlockSize {
        /// In the low half of a register.
        OneLow "1 oword (low)" = 0,
        /// In the high half of a register.
        OneHigh "1 oword (high)" = 1,
        Two "2 owords" = 2,
        Four "4 owords" = 3,
        Eight "8 owords" = 4,
    }
}

impl BlockSize {
    /// Bytes of memory.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::OneLow | Self::OneHigh => 16,
            Self::Two => 32,
            Self::Four => 64,
            Self::Eight => 128,
        }
    }
}

coded_enum! {
    /// What a scattered message with 64-bit addresses counts.
    Element {
        Byte "byte" = 0,
        Dword "dword" = 1,
        Qword "qword" = 2,
    }
}

impl Element {
    /// Its size.
    pub const fn bytes(self) -> u8 {
        match self {
            Self::Byte => 1,
            Self::Dword => 4,
            Self::Qword => 8,
        }
    }
}

coded_enum! {
    /// A sampler operation, with its parameters. Those left off the end are zero.
    SampleOp {
        /// u, v, r, ai
        Sample "sample" = 0,
        /// bias, u, v, r, ai
        SampleB "sample_b" = 1,
        /// lod, u, v, r, ai
        SampleL "sample_l" = 2,
        /// ref, u, v, r, ai
        SampleC "sample_c" = 3,
        /// u, dudx, dudy, v, dvdx, dvdy, r, drdx, drdy, ai
        SampleD "sample_d" = 4,
        /// ref, bias, u, v, r, ai
        SampleBC "sample_b_c" = 5,
        /// ref, lod, u, v, r, ai
        SampleLC "sample_l_c" = 6,
        /// u, v, lod, r; or u, lod, v, r without [`Machine::extended_sampler`](crate::Machine::extended_sampler)
        Ld "ld" = 7,
        /// u, v, r, ai
        Gather4 "gather4" = 8,
        /// u, v, r, ai
        Lod "lod" = 9,
        /// lod
        ResInfo "resinfo" = 10,
        /// No parameters.
        SampleInfo "sampleinfo" = 11,
        /// ref, u, v, r, ai
        Gather4C "gather4_c" = 16,
        /// u, v, offu, offv, r
        Gather4Po "gather4_po" = 17,
        /// ref, u, v, offu, offv, r
        Gather4PoC "gather4_po_c" = 18,
        /// ref, then as `sample_d`
        SampleDC "sample_d_c" = 20,
        /// u, v, r, ai
        SampleLz "sample_lz" = 24,
        /// ref, u, v, r, ai
        SampleCLz "sample_c_lz" = 25,
        /// u, v, r
        LdLz "ld_lz" = 26,
        /// si, mcs low, mcs high, u, v, r, lod
        Ld2dmsW "ld2dms_w" = 28,
        /// u, v, r, lod
        LdMcs "ld_mcs" = 29,
        /// si, mcs, u, v, r, lod
        Ld2dms "ld2dms" = 30,
        /// si, u, v, r, lod
        Ld2dss "ld2dss" = 31,
    }
}

coded_enum! {
    /// The colours of a render target write.
    ColorLayout {
        Simd16 "SIMD16" = 0,
        Simd16Replicated "SIMD16 replicated" = 1,
        Simd8DualLow "SIMD8 dual source (low)" = 2,
        Simd8DualHigh "SIMD8 dual source (high)" = 3,
        Simd8 "SIMD8" = 4,
    }
}

coded_enum! {
    /// Where the pixel interpolator evaluates the barycentric coordinates.
    InterpolateAt {
        /// `data` holds x and y, four signed bits each, in sixteenths of a pixel.
        SharedOffset "one offset" = 0,
        /// Bits 4 to 7 of `data` hold the sample.
        Sample "a sample" = 1,
        Centroid "the centroid" = 2,
        /// The payload holds x and y.
        SlotOffset "each lane's offset" = 3,
    }
}

/// What a message asks for.
///
/// `surface` is a binding table index or one of the `SURFACE_` constants. `simd` is 8 or 16 lanes.
/// `channels` has a bit for each channel that *is* moved, red lowest. `returns` asks for the old value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Up to four dwords for each lane, at a byte offset.
    Untyped { surface: u8, write: bool, simd: u8, channels: u8 },
    /// A 32-bit atomic for each lane, at a byte offset.
    UntypedAtomic { surface: u8, simd: u8, op: AtomicOp, returns: bool },
    /// A texel for each of eight lanes. `high` takes the upper eight bits of the sample mask.
    Typed { surface: u8, write: bool, high: bool, channels: u8 },
    /// An integer atomic on a texel for each of eight lanes.
    TypedAtomic { surface: u8, high: bool, op: AtomicOp, returns: bool },
    /// 1, 2 or 4 `bytes` for each lane at any byte offset, in the low end of a dword.
    ByteScattered { surface: u8, write: bool, simd: u8, bytes: u8 },
    /// A dword for each lane, at an offset counted in dwords. `constant` reads through the constant cache.
    DwordScattered { surface: u8, write: bool, simd: u8, constant: bool },
    /// A block at the offset in dword 2 of the header: in owords, or in bytes for an `unaligned` read.
    OwordBlock { surface: u8, write: bool, size: BlockSize, unaligned: bool, constant: bool },
    /// 1, 2, 4 or 8 whole `registers` of the thread's scratch space, `offset` registers into it.
    /// `dword_mask` gives each dword its own bit of the execution mask.
    Scratch { write: bool, registers: u8, offset: u16, dword_mask: bool },
    /// [`Kind::Untyped`] at 64-bit addresses.
    A64Untyped { surface: u8, write: bool, simd: u8, channels: u8 },
    /// 1, 2, 4 or 8 elements for each lane at 64-bit addresses.
    A64Scattered { surface: u8, write: bool, simd: u8, element: Element, count: u8 },
    /// A block at the 64-bit address at the start of the header.
    A64Block { surface: u8, write: bool, size: BlockSize, unaligned: bool },
    /// An atomic for each of eight lanes at 64-bit addresses, on 64-bit integers if `wide`.
    A64Atomic { surface: u8, op: AtomicOp, wide: bool, returns: bool },
    /// Orders memory accesses. With `commit`, a register returns once they are visible.
    Fence { surface: u8, commit: bool },
    /// Arrives at the work group's barrier.
    Barrier,
    /// Ends a compute thread.
    EndThread,
    /// A sampler operation. `half` returns 16-bit values.
    Sample { op: SampleOp, surface: u8, sampler: u8, simd: u8, half: bool },
    /// Eight lanes of the URB, `offset` 16-byte rows into each lane's entry.
    Urb { write: bool, offset: u16, per_slot: bool, channel_mask: bool },
    /// Writes pixels. `high` means channels 16 to 31, and `last` that no other target follows.
    /// `index` chooses the blend state, and `first_alpha` says that target 0's alpha comes before the colour. These two
    /// are zero on targets where only a header can say them.
    RenderTargetWrite {
        surface: u8,
        layout: ColorLayout,
        high: bool,
        last: bool,
        per_sample: bool,
        index: u8,
        first_alpha: bool,
    },
    /// Reads pixels.
    RenderTargetRead { surface: u8, simd: u8, high: bool, per_sample: bool },
    /// Asks for barycentric coordinates. `linear` leaves out the perspective.
    Interpolate { at: InterpolateAt, simd: u8, high: bool, linear: bool, data: u8 },
}
