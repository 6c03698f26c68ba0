//! Every rule: its name, its source, what it says, and an example on each side of it.

use crate::Target;

/// Defines [`Rule`] from rows of `Variant "name", source, "statement", "illegal example" => "legal example";`.
macro_rules! rules {
    ($($topic:literal { $($variant:ident $name:literal, $source:expr, $statement:literal,
        $illegal:literal => $legal:literal;)* })*) => {
        /// A restriction of the hardware.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Rule { $($(#[doc = $statement] $variant,)*)* }

        impl Rule {
            /// Every rule, by topic.
            pub const ALL: &[Self] = &[$($(Self::$variant,)*)*];

            const ROWS: &[Row] = &[$($(Row {
                topic: $topic, name: $name, source: $source, statement: $statement, illegal: $illegal, legal: $legal,
            },)*)*];
        }
    };
}

struct Row {
    topic: &'static str,
    name: &'static str,
    source: &'static str,
    statement: &'static str,
    illegal: &'static str,
    legal: &'static str,
}

impl Rule {
    const fn row(self) -> &'static Row {
        &Self::ROWS[self as usize]
    }

    /// The group of rules that it belongs to.
    pub const fn topic(self) -> &'static str {
        self.row().topic
    }

    /// What messages call it.
    pub const fn name(self) -> &'static str {
        self.row().name
    }

    /// The rule called `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.name() == name)
    }

    /// Where it is written down.
    pub const fn source(self) -> &'static str {
        self.row().source
    }

    /// What it demands.
    pub const fn statement(self) -> &'static str {
        self.row().statement
    }

    /// The target of its examples.
    pub const fn example_target(self) -> Target {
        match self {
            Self::UnevenOwords => Target::Bdw,
            Self::ByteSource1 | Self::Token => Target::Tgl,
            _ => Target::Skl,
        }
    }

    /// Whether breaking it can leave an instruction without an encoding.
    pub(crate) const fn limits_encoding(self) -> bool {
        use Rule::*;
        matches!(
            self,
            Immediate | RegionValues | DstStride | IndirectRegion | TernaryRegisters | TernaryRegion | Unavailable
        )
    }

    /// Assembly that breaks it.
    pub const fn illegal_example(self) -> &'static str {
        self.row().illegal
    }

    /// Similar assembly that obeys it.
    pub const fn legal_example(self) -> &'static str {
        self.row().legal
    }
}

macro_rules! regions {
    ($item:literal) => {
        concat!("Tiger Lake manual, volume 9, Register Region Restrictions, ", $item)
    };
}

macro_rules! reference {
    ($entry:literal) => {
        concat!("Tiger Lake manual, volume 2a, ", $entry)
    };
}

const ACCUMULATORS: &str = "Tiger Lake manual, volume 9, Accumulator Registers";
const DESCRIPTORS: &str = "Tiger Lake manual, volume 2d, the message descriptors";
const BROADWELL_REGIONS: &str = "Broadwell manual, volume 7, Register Region Restrictions, as Mesa quotes it";
const CONVERSIONS: &str = "Broadwell manual, volume 2a, mov, as Mesa quotes it";
const ENCODING: &str = "the instruction encoding";
const VALIDATOR: &str = "Mesa's validator, gen_validate.cpp";

rules! {
    "Regions" {
        WidthOverExecSize "width-over-exec-size", regions!("2.1"),
            "a row is no wider than the execution size",
            "mov (4) r10.0<1>:f r20.0<8;8,1>:f" => "mov (4) r10.0<1>:f r20.0<4;4,1>:f";
        OneRowStride "one-row-vertical-stride", regions!("2.2"),
            "when one row holds every lane, the vertical stride is the width times the horizontal stride",
            "mov (8) r10.0<1>:f r20.0<4;8,1>:f" => "mov (8) r10.0<1>:f r20.0<8;8,1>:f";
        WidthOneStride "width-one-with-stride", regions!("2.4"),
            "a row of one element has a horizontal stride of 0",
            "mov (8) r10.0<1>:f r20.0<1;1,1>:f" => "mov (8) r10.0<1>:f r20.0<1;1,0>:f";
        OneLaneStride "one-channel-with-stride", regions!("2.5"),
            "an instruction of one lane reads the region <0;1,0>",
            "mov (1) r10.0<1>:f r20.0<1;1,0>:f" => "mov (1) r10.0<1>:f r20.0<0;1,0>:f";
        ScalarWidth "scalar-with-width", regions!("2.6"),
            "a region whose strides are both 0 has a width of 1",
            "mov (8) r10.0<1>:f r20.0<0;8,0>:f" => "mov (8) r10.0<1>:f r20.0<0;1,0>:f";
        DstStride "dst-stride", regions!("2.7"),
            "a destination has a stride of 1, 2 or 4",
            "mov (8) r10.0<0>:f r20.0<8;8,1>:f" => "mov (8) r10.0<1>:f r20.0<8;8,1>:f";
        RowCrossesRegister "row-crosses-register", regions!("2.8"),
            "a row stays within one register: only the vertical stride crosses into the next",
            "mov (8) r10.0<1>:f r20.4<8;8,1>:f" => "mov (8) r10.0<1>:f r20.4<4;4,1>:f";
        SrcSpan "src-spans-three-registers", regions!("3.1"),
            "a source lies within two adjacent registers",
            "mov (16) r10.0<1>:f r20.0<8;4,2>:f" => "mov (8) r10.0<1>:f r20.0<8;4,2>:f";
        DstSpan "dst-spans-three-registers", regions!("3.2"),
            "a destination lies within two adjacent registers",
            "mov (16) r10.1<1>:f r20.0<8;8,1>:f" => "mov (16) r10.0<1>:f r20.0<8;8,1>:f";
        ExecBytes "exec-size-over-64-bytes", regions!("1.1"),
            "the execution size times the widest type is at most 64 bytes",
            "cmp (16) (lt)f0.0 null<1>:df r20.0<0;1,0>:df r30.0<0;1,0>:df"
                => "cmp (8) (lt)f0.0 null<1>:df r20.0<0;1,0>:df r30.0<0;1,0>:df";
        UnevenOwords "dst-owords-split-unevenly", BROADWELL_REGIONS,
            "on Broadwell, an instruction that reads two registers and writes one writes only one half of it, or as \
             many lanes to each half",
            "mov (4) r10.1<1>:f r20.0<4;1,0>:f" => "mov (4) r10.2<1>:f r20.0<4;1,0>:f";
        HalvesOverlap "first-half-overwrites-source", regions!("9"),
            "an instruction that writes two registers or has 32 lanes runs as two halves, and the first must not \
             write what the second reads",
            "mov (16) r10.0<1>:d r10.0<16;16,1>:w" => "mov (16) r10.0<1>:d r11.0<16;16,1>:w";
        RegisterBounds "register-bounds", regions!("introduction"),
            "every element lies in a register that exists, at a multiple of its size",
            "mov (16) r127.0<1>:f r20.0<8;8,1>:f" => "mov (16) r126.0<1>:f r20.0<8;8,1>:f";
        RegionValues "region-values", ENCODING,
            "strides and widths are powers of two: vertical up to 32, width up to 16, horizontal up to 4; in \
             Align16 a region is <0;4,1>, <2;4,1> or <4;4,1> and starts at a multiple of 16 bytes",
            "mov (2) r10.0<1>:f r20.0<16;2,8>:f" => "mov (2) r10.0<1>:f r20.0<8;1,0>:f";
        IndirectRegion "indirect-region", regions!("8"),
            "only source 0 takes an address for each row, for at most 16 lanes and within a0; an offset from a0 \
             lies between -512 and 511",
            "add (8) r10.0<1>:d r20.0<8;8,1>:d r[a0.0]<1,0>:d" => "add (8) r10.0<1>:d r[a0.0]<1,0>:d r20.0<8;8,1>:d";
    }
    "Narrowing and conversion" {
        DstRatio "dst-stride-not-size-ratio", regions!("1.2"),
            "when the execution type is wider than the destination, the destination's stride is the ratio of \
             their sizes (bytes execute as words)",
            "mov (8) r10.0<1>:w r20.0<8;8,1>:d" => "mov (8) r10.0<2>:w r20.0<8;8,1>:d";
        DstAlignment "dst-not-aligned-to-exec-type", regions!("1.2 and 4.2"),
            "when the execution type is wider than the destination, the destination is aligned to the execution \
             type; a byte may also lie one byte later",
            "mov (8) r10.2<4>:b r20.0<8;8,1>:d" => "mov (8) r10.1<4>:b r20.0<8;8,1>:d";
        PackedByte "packed-byte-dst", regions!("4.1"),
            "only a plain copy of bytes writes packed bytes",
            "add (8) r10.0<1>:b r20.0<8;8,1>:b r30.0<8;8,1>:b" => "add (8) r10.0<2>:b r20.0<8;8,1>:b r30.0<8;8,1>:b";
        ByteWide "byte-64-conversion", CONVERSIONS,
            "no instruction converts between bytes and 64-bit types",
            "mov (8) r10.0<1>:q r20.0<8;8,1>:b"
                => "mov (8) r12.0<1>:d r20.0<8;8,1>:b\nmov (8) r10.0<1>:q r12.0<8;8,1>:d";
        HalfWide "half-64-conversion", CONVERSIONS,
            "no instruction converts between half floats and 64-bit types",
            "mov (8) r10.0<1>:df r20.0<8;8,1>:hf"
                => "mov (8) r12.0<1>:f r20.0<8;8,1>:hf\nmov (8) r10.0<1>:df r12.0<8;8,1>:f";
        IntHalfStride "int-half-dst-stride", regions!("9"),
            "a conversion between integer and half float writes its results four bytes apart",
            "mov (8) r10.0<1>:hf r20.0<8;8,1>:w" => "mov (8) r10.0<2>:hf r20.0<8;8,1>:w";
        IntHalfAlignment "int-half-dst-alignment", regions!("9"),
            "a conversion between integer and half float writes at a multiple of four bytes",
            "mov (8) r10.1<2>:w r20.0<8;8,1>:hf" => "mov (8) r10.0<2>:w r20.0<8;8,1>:hf";
    }
    "Mixing float and half float" {
        HalfDstWords "half-dst-word-position", regions!("5"),
            "halves that come from floats fill the even words or the odd words, or are packed",
            "add (8) r10.0<4>:hf r11.0<8;8,1>:f r12.0<8;8,1>:hf"
                => "add (8) r10.1<2>:hf r11.0<8;8,1>:f r12.0<8;8,1>:hf";
        PackedHalfOword "packed-half-dst-oword", regions!("9"),
            "packed halves that come from floats start at a multiple of 16 bytes",
            "mov (8) r10.4<1>:hf r20.0<8;8,1>:f" => "mov (8) r10.8<1>:hf r20.0<8;8,1>:f";
        MixedWidth "mixed-float-over-simd8", "Skylake manual, Special Restrictions for Handling Mixed Mode Float \
            Operations, as Mesa quotes it",
            "an instruction that mixes float and half has at most 8 lanes, unless it writes strided halves or is \
             a mov to float",
            "add (16) r10.0<1>:f r20.0<8;8,1>:f r30.0<16;16,1>:hf"
                => "add (8) r10.0<1>:f r20.0<8;8,1>:f r30.0<8;8,1>:hf";
        MixedMath "mixed-math-packed-half", regions!("7"),
            "a math instruction that mixes float and half reads its halves with a horizontal stride of 2 or more",
            "math.sqt (8) r10.0<1>:f r20.0<8;8,1>:hf" => "math.sqt (8) r10.0<1>:f r20.0<16;8,2>:hf";
        MixedIndirect "mixed-float-indirect", VALIDATOR,
            "an instruction that mixes float and half has no indirect source",
            "mov (8) r10.0<1>:f r[a0.0]<8;8,1>:hf" => "mov (8) r10.0<1>:hf r[a0.0]<8;8,1>:hf";
        MixedAccumulator "mixed-float-accumulator", regions!("7"),
            "an instruction that mixes float and half and reads the accumulator writes its halves with a stride of 2",
            "mac (8) r10.0<1>:hf r20.0<8;8,1>:f r30.0<8;8,1>:f" => "mac (8) r10.0<2>:hf r20.0<8;8,1>:f r30.0<8;8,1>:f";
    }
    "Immediates" {
        Immediate "immediate", ENCODING,
            "among one or two sources, an immediate is the last, has no modifier and is no byte; it has 64 bits only \
             if it is the only source",
            "add (8) r10.0<1>:d 1:d r20.0<8;8,1>:d" => "add (8) r10.0<1>:d r20.0<8;8,1>:d 1:d";
        VectorImmediate "vector-immediate", VALIDATOR,
            "with a vector immediate, the destination starts at a multiple of 16 bytes and steps by a word (v, \
             uv) or a dword (vf)",
            "mov (8) r10.0<1>:d 0x76543210:v" => "mov (8) r10.0<1>:w 0x76543210:v";
    }
    "Opcodes" {
        Unavailable "not-on-this-target", reference!("and Mesa's validator for the other targets"),
            "the opcode, the types and the options exist on the target: Broadwell lacks split sends and mixed floats; \
             Tiger Lake lacks Align16, 64-bit types, pow, fdiv and the product of two dwords",
            "illegal" => "nop";
        Channels "channels", ENCODING,
            "the execution size is a power of two up to 32, and the first channel is a multiple of it and of 4",
            "mov (16|M8) r10.0<1>:f r20.0<8;8,1>:f" => "mov (16|M16) r10.0<1>:f r20.0<8;8,1>:f";
        FlagBounds "flag-bounds", ENCODING,
            "the flag bits of all channels lie within f0 or within f1",
            "(f0.1) mov (32) r10.0<1>:w 0:w" => "(f0.0) mov (32) r10.0<1>:w 0:w";
        NullSource "null-source", VALIDATOR,
            "a source is not null, and a destination is not an immediate",
            "add (8) r10.0<1>:f r20.0<8;8,1>:f null<0;1,0>:f" => "add (8) r10.0<1>:f r20.0<8;8,1>:f 0.0:f";
        OperandType "operand-type", reference!("the table of types of each instruction"),
            "each operand has a type and a kind that the opcode takes",
            "and (8) r10.0<1>:f r20.0<8;8,1>:f r30.0<8;8,1>:f" => "and (8) r10.0<1>:ud r20.0<8;8,1>:ud r30.0<8;8,1>:ud";
        SourceMix "sources-mix-types", reference!("the table of types of each instruction"),
            "the sources are all integers, all doubles, or all floats and halves",
            "add (8) r10.0<1>:f r20.0<8;8,1>:f r30.0<8;8,1>:d" => "add (8) r10.0<1>:f r20.0<8;8,1>:f r30.0<8;8,1>:f";
        SourceModifier "source-modifier", reference!("the entry of each instruction"),
            "bit-field, bit-counting, carry and integer division instructions take no source modifier, and logic \
             takes no (abs)",
            "cbit (8) r10.0<1>:ud -r20.0<8;8,1>:ud" => "cbit (8) r10.0<1>:ud r20.0<8;8,1>:ud";
        Saturation "saturation", reference!("the entry of each instruction"),
            "only arithmetic saturates, and not a multiplication of dwords",
            "bfrev (8) (sat)r10.0<1>:ud r20.0<8;8,1>:ud" => "bfrev (8) r10.0<1>:ud r20.0<8;8,1>:ud";
        Condition "condition", reference!("the entry of each instruction"),
            "cmp and csel have a condition; sel has either a condition or a predicate; math, messages, jumps, bit \
             fields and multiplications of dwords have none",
            "sel (8) r10.0<1>:f r20.0<8;8,1>:f r30.0<8;8,1>:f"
                => "sel (8) (lt)f0.0 r10.0<1>:f r20.0<8;8,1>:f r30.0<8;8,1>:f";
        DwordFactor "dword-factor-not-first", reference!("mul"),
            "when a dword is multiplied by a narrower integer, the dword is source 0",
            "mul (8) r10.0<1>:d r20.0<8;8,1>:w r30.0<8;8,1>:d" => "mul (8) r10.0<1>:d r30.0<8;8,1>:d r20.0<8;8,1>:w";
        ByteSource1 "byte-src1", regions!("9"),
            "on Tiger Lake, only source 0 may be a byte",
            "add (8) r10.0<1>:w r20.0<8;8,1>:w r30.0<8;8,1>:b" => "add (8) r10.0<1>:w r30.0<8;8,1>:b r20.0<8;8,1>:w";
        Token "scoreboard-token", ENCODING,
            "on Tiger Lake, only a send or a math instruction sets a token",
            "mov (8) r10.0<1>:f r20.0<8;8,1>:f {$3}" => "mov (8) r10.0<1>:f r20.0<8;8,1>:f {$3.dst}";
        MathOperands "math-operands", reference!("math"),
            "math writes a general register, and reads general registers or an immediate, all directly",
            "math.inv (8) r10.0<1>:f r[a0.0]<8;8,1>:f" => "math.inv (8) r10.0<1>:f r20.0<8;8,1>:f";
        MathWidth "math-over-simd8", reference!("math"),
            "integer division has at most 8 lanes and writes one register; math on halves alone has at most 8 lanes",
            "math.iqot (16) r10.0<1>:d r20.0<8;8,1>:d r30.0<8;8,1>:d"
                => "math.iqot (8) r10.0<1>:d r20.0<8;8,1>:d r30.0<8;8,1>:d";
        UnevenSplit "dst-split-unevenly", VALIDATOR,
            "math that writes two registers writes as many lanes to each; on Broadwell, so does every instruction",
            "math.sqt (8) r10.2<1>:f r20.0<8;8,1>:f" => "math.sqt (8) r10.4<1>:f r20.0<8;8,1>:f";
        Plane "plane", VALIDATOR,
            "pln and line read their coefficients as a scalar at a multiple of 16 bytes, and pln has 8 or 16 lanes",
            "pln (8) r10.0<1>:f r4.1<0;1,0>:f r2.0<8;8,1>:f" => "pln (8) r10.0<1>:f r4.4<0;1,0>:f r2.0<8;8,1>:f";
        ControlSwitch "control-register-switch", "Mesa, which sets it on every access to cr0",
            "before Tiger Lake, an instruction that names cr0 has the option Switch, since the hardware does not \
             track that register",
            "(W) or (1) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x30:ud"
                => "(W) or (1) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x30:ud {Switch}";
    }
    "Three sources" {
        TernaryRegisters "three-source-registers", VALIDATOR,
            "every operand of a three-source instruction is a general register, addressed directly; Tiger Lake also \
             takes the accumulator, a null destination, and 16-bit immediates as sources 0 and 2",
            "mad (8) r10.0<1>:f 1.0:f r20.0<2;1>:f r30.0<1>:f"
                => "mad (8) r10.0<1>:f r4.0<0;0>:f r20.0<2;1>:f r30.0<1>:f";
        TernaryRegion "three-source-region", ENCODING,
            "an operand of a three-source instruction is packed and starts at a multiple of 16 bytes; a source \
             narrower than 64 bits may also be a scalar. Tiger Lake takes any start, and strides up to 4 in \
             sources and 2 in the destination",
            "mad (8) r10.0<1>:hf r20.0<4;2>:hf r30.0<2;1>:hf r40.0<1>:hf"
                => "mad (8) r10.0<1>:hf r20.0<2;1>:hf r30.0<2;1>:hf r40.0<1>:hf";
        TernaryOneLane "three-source-one-lane", ENCODING,
            "before Tiger Lake, three sources run in rows of four lanes (two for doubles); a lone lane is one of the \
             first row, and unless it is the first it has (W) and uses no flag",
            "mad (1) r10.1<1>:f r20.0<0;0>:f r30.0<0;0>:f r40.0<0>:f"
                => "(W) mad (1) r10.1<1>:f r20.0<0;0>:f r30.0<0;0>:f r40.0<0>:f";
    }
    "Accumulators and carry" {
        AccumulatorOperand "accumulator-operand", ACCUMULATORS,
            "the accumulator is read only as source 0 and holds no bytes or 64-bit integers; only floats and \
             halves have acc1; bit-field and bit-counting instructions do not use it, nor integer mul as a source",
            "add (8) r10.0<1>:f r20.0<8;8,1>:f acc0.0<8;8,1>:f" => "add (8) r10.0<1>:f acc0.0<8;8,1>:f r20.0<8;8,1>:f";
        AccumulatorWidth "accumulator-width", ACCUMULATORS,
            "the accumulator holds 8 dwords, 16 words, 4 doubles, 16 floats or 32 halves, so wider instructions \
             that use it are split",
            "addc (16) r10.0<1>:ud r20.0<8;8,1>:ud r30.0<8;8,1>:ud {AccWrEn}"
                => "addc (8) r10.0<1>:ud r20.0<8;8,1>:ud r30.0<8;8,1>:ud {AccWrEn}";
        Carry "carry", reference!("addc, subb and mach"),
            "addc and subb have the option AccWrEn, and like mach they do not name the accumulator",
            "subb (8) r10.0<1>:ud r20.0<8;8,1>:ud r30.0<8;8,1>:ud"
                => "subb (8) r10.0<1>:ud r20.0<8;8,1>:ud r30.0<8;8,1>:ud {AccWrEn}";
        AccumulatorContents "accumulator-contents", ACCUMULATORS,
            "the accumulator is read after it was written, and as the same kind of number",
            "mov (8) acc0.0<1>:f r20.0<8;8,1>:f\nmov (8) r10.0<1>:d acc0.0<8;8,1>:d"
                => "mov (8) acc0.0<1>:f r20.0<8;8,1>:f\nmov (8) r10.0<1>:f acc0.0<8;8,1>:f";
    }
    "Messages" {
        MessageRegisters "message-registers", reference!("send"),
            "a message sends at least one general register, and its payloads and its \
             response are whole registers up to r127",
            "send (16) r127:ud r20 0xC 0x04205E00" => "send (16) r126:ud r20 0xC 0x04205E00";
        PayloadOverlap "payloads-overlap", VALIDATOR,
            "the two payloads of a split send do not overlap",
            "sends (16) null:ud r20 r21 0x8C 0x04025E00" => "sends (16) null:ud r20 r22 0x8C 0x04025E00";
        ResponseOverlap "response-overlaps-at-r127", VALIDATOR,
            "a response that reaches r127 does not overlap the payload",
            "send (8) r127:ud r127 0xC 0x02106E00" => "send (8) r126:ud r126 0xC 0x02106E00";
        KnownMessage "unknown-message", DESCRIPTORS,
            "the descriptor is one of the messages that tepui knows, with no reserved bit set",
            "send (8) r10:ud r20 0xC 0x02106F00" => "send (8) r10:ud r20 0xC 0x02106E00";
        MessageLength "message-length", DESCRIPTORS,
            "a message sends and returns as many registers as its kind, lanes and channels need; the sampler \
             takes at most 11",
            "send (8) r10:ud r20 0xC 0x02106C00" => "send (8) r10:ud r20 0xC 0x02206C00";
        MessageHeader "message-header", DESCRIPTORS,
            "block, scratch, fence and URB messages have a header",
            "(W) send (8) r10:ud r20 0x9 0x02100200" => "(W) send (8) r10:ud r20 0x9 0x02180200";
        EndRegisters "end-of-thread-registers", VALIDATOR,
            "the message that ends the thread comes from r112 to r127",
            "(W) send (8) null r20 0x27 0x02000010 {EOT}" => "(W) send (8) null r127 0x27 0x02000010 {EOT}";
        EndMessage "end-of-thread-message", reference!("send"),
            "the thread ends with a message to the URB, the render cache, the sampler or the thread spawner, and \
             nothing returns",
            "send (8) r10:ud r120 0x2C 0x02106E00 {EOT}" => "send (8) null r120 0x26 0x0A080017 {EOT}";
    }
    "Whole kernels" {
        JumpTarget "jump-target", ENCODING,
            "a jump lands on an instruction of the kernel; while jumps backward, and the other structured jumps \
             forward",
            "(W) jmpi 24\nnop\nnop" => "(W) jmpi 32\nnop\nnop";
        Nesting "jump-nesting", reference!("if, else, endif, while, break and cont"),
            "if, else and endif nest within each other and within loops, and name each other; break and cont \
             name the while of their loop",
            "(f0.0) if (8) done done\nnop\ndone:\nnop" => "(f0.0) if (8) done done\nnop\ndone:\nendif (8) 16\nnop";
        RunsOffEnd "runs-off-the-end", reference!("send"),
            "the last instruction of a kernel, padding aside, ends the thread or always jumps",
            "(W) send (8) null r127 0x27 0x02000010 {EOT}\nmov (8) r10.0<1>:d 0:d"
                => "mov (8) r10.0<1>:d 0:d\n(W) send (8) null r127 0x27 0x02000010 {EOT}";
        AfterPow "two-registers-after-pow", BROADWELL_REGIONS,
            "the instruction after math.pow or math.fdiv does not write two registers",
            "math.pow (8) r10.0<1>:f r20.0<8;8,1>:f r30.0<8;8,1>:f\nmov (16) r12.0<1>:f 0.0:f"
                => "math.pow (8) r10.0<1>:f r20.0<8;8,1>:f r30.0<8;8,1>:f\nnop\nmov (16) r12.0<1>:f 0.0:f";
    }
}
