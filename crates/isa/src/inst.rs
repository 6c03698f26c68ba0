//! One instruction, as plain data.

use crate::table::coded_enum;
use crate::{Class, Dst, NATIVE_BYTES, Opcode, Reg, Scoreboard, Src, Type};

coded_enum! {
    /// The comparison that sets a flag: of the sources in `cmp` and `sel`, otherwise of the result with zero.
    CondMod {
        Eq "eq" = 1,
        Ne "ne" = 2,
        Gt "gt" = 3,
        Ge "ge" = 4,
        Lt "lt" = 5,
        Le "le" = 6,
        Overflow "ov" = 8,
        Unordered "un" = 9,
    }
}

coded_enum! {
    /// Which flag bits decide for a lane: its own, or any or all of a group.
    PredMode {
        Normal "" = 1,
        AnyV "anyv" = 2,
        AllV "allv" = 3,
        Any2H "any2h" = 4,
        All2H "all2h" = 5,
        Any4H "any4h" = 6,
        All4H "all4h" = 7,
        Any8H "any8h" = 8,
        All8H "all8h" = 9,
        Any16H "any16h" = 10,
        All16H "all16h" = 11,
        Any32H "any32h" = 12,
        All32H "all32h" = 13,
    }
}

coded_enum! {
    /// A function of the extended math unit.
    MathFn {
        Inv "inv" = 1,
        /// Base 2.
        Log "log" = 2,
        /// Base 2.
        Exp "exp" = 3,
        Sqrt "sqt" = 4,
        Rsqrt "rsqt" = 5,
        Sin "sin" = 6,
        Cos "cos" = 7,
        Fdiv "fdiv" = 9,
        Pow "pow" = 10,
        /// The quotient, and the remainder in the next register.
        IntDivRem "idiv" = 11,
        IntQuot "iqot" = 12,
        IntRem "irem" = 13,
    }
}

impl MathFn {
    /// One or two.
    pub const fn source_count(self) -> usize {
        if self.code() >= Self::Fdiv.code() { 2 } else { 1 }
    }

    /// Whether it divides integers.
    pub const fn is_integer(self) -> bool {
        self.code() >= Self::IntDivRem.code()
    }
}

coded_enum! {
    /// What `sync` waits for.
    SyncFn {
        /// Only what its annotation says.
        Nop "nop" = 0,
        /// Until the tokens of the mask in source 0, or all, have read their sources.
        AllRead "allrd" = 2,
        /// Until they have written their destinations.
        AllWritten "allwr" = 3,
        Barrier "bar" = 14,
        Host "host" = 15,
    }
}

coded_enum! {
    /// The shared function that receives a message.
    Sfid {
        Null "null" = 0,
        Sampler "sampler" = 2,
        Gateway "gateway" = 3,
        /// Data port 2 on Gen9; the sampler cache on Gen8.
        DataCache2 "data port 2" = 4,
        RenderCache "render cache" = 5,
        Urb "URB" = 6,
        ThreadSpawner "thread spawner" = 7,
        MotionEstimation "motion estimation" = 8,
        ConstantCache "constant cache" = 9,
        DataCache0 "data port 0" = 10,
        PixelInterpolator "pixel interpolator" = 11,
        DataCache1 "data port 1" = 12,
        CheckAndRefine "check and refine" = 13,
    }
}

coded_enum! {
    /// What the thread arbiter does after the instruction.
    #[derive(Default)]
    ThreadControl {
        #[default]
        Normal "" = 0,
        Atomic "Atomic" = 1,
        Switch "Switch" = 2,
    }
}

/// How operands are addressed. Three-source instructions say `Align1` here, and the encoder derives the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum AccessMode {
    /// By regions.
    #[default]
    Align1,
    /// In rows of four (`<vstride;4,1>`), with swizzles and a write mask.
    Align16,
}

/// A 16-bit flag subregister: 0 to 3 are `f0.0`, `f0.1`, `f1.0` and `f1.1`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flag(pub u8);

impl Flag {
    /// The subregister as a source: 16 bits as `uw`, or a whole register as `ud`.
    pub const fn as_src(self, ty: Type) -> Src {
        self.as_dst(ty).as_src(1)
    }

    /// The subregister as a destination.
    pub const fn as_dst(self, ty: Type) -> Dst {
        Dst::new(Reg::Flag(self.0 / 2), self.0 % 2 * 2, ty, 1)
    }
}

/// The condition on [`Inst::flag`] under which a lane runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Predicate {
    pub mode: PredMode,
    /// Applied after `mode`.
    pub invert: bool,
}

impl Predicate {
    /// Lanes whose flag bit is set.
    pub const SET: Self = Self { mode: PredMode::Normal, invert: false };
    /// Lanes whose flag bit is clear.
    pub const CLEAR: Self = Self { mode: PredMode::Normal, invert: true };
}

/// A message descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Desc {
    /// In the instruction.
    Imm(u32),
    /// In this dword of `a0`. The first descriptor is always in dword 0.
    Address(u8),
}

/// What a send instruction says besides its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SendInfo {
    pub sfid: Sfid,
    pub desc: Desc,
    /// Bits 0 to 5 of an immediate are zero here: they are `sfid` and `eot`.
    pub ex_desc: Desc,
    /// The thread ends.
    pub eot: bool,
}

/// The fields that only some opcodes have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Detail {
    #[default]
    None,
    Math(MathFn),
    Sync(SyncFn),
    Send(SendInfo),
    /// Bytes from the start of this instruction, for `jmpi` too. `uip` is zero where the opcode has none.
    Jump {
        jip: i32,
        uip: i32,
    },
}

/// One instruction of an execution unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Opcode,
    /// Lanes: a power of two up to 32.
    pub exec_size: u8,
    /// The channel of lane 0 in the execution mask and the flag: a multiple of 4.
    pub group: u8,
    /// Ignores the execution mask: `(W)`.
    pub no_mask: bool,
    pub predicate: Option<Predicate>,
    /// Read by the predicate, and written by the condition.
    pub flag: Flag,
    pub cond: Option<CondMod>,
    pub saturate: bool,
    /// Also writes the accumulator. On a jump, this bit is the branch control; on a Gen12 send, `Serialize`.
    pub acc_write: bool,
    pub no_dep_clear: bool,
    pub no_dep_check: bool,
    pub thread_control: ThreadControl,
    pub breakpoint: bool,
    pub access: AccessMode,
    pub scoreboard: Scoreboard,
    pub dst: Dst,
    /// Those that the opcode does not take are [`Src::NULL`].
    pub src: [Src; 3],
    pub detail: Detail,
    /// Whatever its maker wants to know it by. Its parts have the same, and it is not encoded.
    pub tag: u32,
}

impl Inst {
    /// `nop`.
    pub const NOP: Self = Self::new(Opcode::Nop, 1, Dst::NULL, &[]);

    /// An instruction with no predicate, condition or option. It takes up to three `sources`.
    pub const fn new(op: Opcode, exec_size: u8, dst: Dst, sources: &[Src]) -> Self {
        let src = match *sources {
            [] => [Src::NULL; 3],
            [a] => [a, Src::NULL, Src::NULL],
            [a, b] => [a, b, Src::NULL],
            [a, b, c, ..] => [a, b, c],
        };
        Self {
            op,
            exec_size,
            group: 0,
            no_mask: false,
            predicate: None,
            flag: Flag(0),
            cond: None,
            saturate: false,
            acc_write: false,
            no_dep_clear: false,
            no_dep_check: false,
            thread_control: ThreadControl::Normal,
            breakpoint: false,
            access: AccessMode::Align1,
            scoreboard: Scoreboard::NONE,
            dst,
            src,
            detail: Detail::None,
            tag: 0,
        }
    }

    /// `math.function`.
    pub const fn math(function: MathFn, exec_size: u8, dst: Dst, sources: &[Src]) -> Self {
        Self { detail: Detail::Math(function), ..Self::new(Opcode::Math, exec_size, dst, sources) }
    }

    /// `send` from the registers at `payload`, or `sends` if there is a `second` run of them.
    pub const fn send(exec_size: u8, dst: Dst, payload: u8, second: Option<u8>, info: SendInfo) -> Self {
        let (op, second) = match second {
            Some(second) => (Opcode::Sends, Src::payload(second)),
            None => (Opcode::Send, Src::NULL),
        };
        Self { detail: Detail::Send(info), ..Self::new(op, exec_size, dst, &[Src::payload(payload), second]) }
    }

    /// A jump over `jip` and `uip` *instructions* from this one, in a list that is not yet compacted.
    pub const fn jump(op: Opcode, exec_size: u8, jip: i32, uip: i32) -> Self {
        let detail = Detail::Jump { jip: jip * NATIVE_BYTES as i32, uip: uip * NATIVE_BYTES as i32 };
        Self { detail, ..Self::new(op, exec_size, Dst::NULL, &[]) }
    }

    /// The same, ignoring the execution mask.
    pub const fn unmasked(self) -> Self {
        Self { no_mask: true, ..self }
    }

    /// The same, under a predicate.
    pub const fn predicated(self, predicate: Predicate, flag: Flag) -> Self {
        Self { predicate: Some(predicate), flag, ..self }
    }

    /// The same, with a condition.
    pub const fn with_cond(self, cond: CondMod, flag: Flag) -> Self {
        Self { cond: Some(cond), flag, ..self }
    }

    /// The sources that it reads.
    pub fn sources(&self) -> &[Src] {
        match self.detail {
            Detail::Math(function) => &self.src[..function.source_count()],
            _ => &self.src[..self.op.source_count()],
        }
    }

    /// The details of a send.
    pub const fn send_info(&self) -> Option<SendInfo> {
        if let Detail::Send(info) = self.detail { Some(info) } else { None }
    }

    /// Whether the thread ends here.
    pub const fn is_eot(&self) -> bool {
        matches!(self.detail, Detail::Send(SendInfo { eot: true, .. }))
    }

    /// Whether `detail` is of the kind that the opcode needs.
    pub(crate) fn has_fitting_detail(&self) -> bool {
        match self.detail {
            Detail::None => !matches!(self.op, Opcode::Math | Opcode::Sync) && !self.op.is_send() && !self.op.is_jump(),
            Detail::Math(_) => self.op == Opcode::Math,
            Detail::Sync(_) => self.op == Opcode::Sync,
            Detail::Send(_) => self.op.is_send(),
            Detail::Jump { .. } => self.op.is_jump(),
        }
    }

    /// Whether it finishes out of order, so that a software scoreboard tracks it by a token.
    pub const fn is_out_of_order(&self) -> bool {
        matches!(self.detail, Detail::Send(_) | Detail::Math(_))
    }

    /// The type that it computes in: that of its widest source, and at least a word.
    pub fn exec_type(&self) -> Type {
        let wider = |one: Type, other: Type| if other.size() > one.size() { other } else { one };
        match self.sources().iter().fold(self.src[0].ty, |widest, src| wider(widest, src.ty)).element() {
            Type::B => Type::W,
            Type::UB => Type::UW,
            Type::HF if self.dst.ty == Type::F => Type::F,
            ty => ty,
        }
    }

    /// Whether it has both `f` and `hf` operands. A half immediate among three sources is only a short float.
    pub fn is_mixed_float(&self) -> bool {
        let counts = |src: &Src| !src.is_imm() || self.op.class() != Class::Ternary;
        let has = |ty| self.dst.ty == ty || self.sources().iter().any(|src| src.ty == ty && counts(src));
        has(Type::HF) && has(Type::F)
    }

    /// Whether it is a `mov` that leaves the bits as they are.
    pub fn is_raw_move(&self) -> bool {
        let (from, to) = (self.src[0].ty, self.dst.ty);
        let alike = from.size() == to.size() && from.is_float() == to.is_float() && !from.is_vector();
        self.op == Opcode::Mov && alike && !self.saturate && !self.src[0].negate && !self.src[0].abs
    }

    /// Whether its condition sets the flag. That of `sel` and `csel` only chooses a source.
    pub const fn writes_flag(&self) -> bool {
        self.cond.is_some() && !matches!(self.op, Opcode::Sel | Opcode::Csel)
    }

    /// Whether its predicate combines the flag bits of several lanes.
    pub(crate) fn has_grouped_predicate(&self) -> bool {
        self.predicate.is_some_and(|predicate| predicate.mode != PredMode::Normal)
    }

    /// Whether an operand is `cr0`.
    pub(crate) fn names_control(&self) -> bool {
        self.dst.reg == Reg::Control || self.sources().iter().any(|src| src.reg == Reg::Control)
    }

    /// Whether it reads the accumulator, named or not.
    pub fn reads_accumulator(&self) -> bool {
        matches!(self.op, Opcode::Mac | Opcode::Mach) || self.sources().iter().any(|src| matches!(src.reg, Reg::Acc(_)))
    }

    /// Whether it reads or writes the accumulator, named or not.
    pub fn uses_accumulator(&self) -> bool {
        self.acc_write && self.op.is_alu() || matches!(self.dst.reg, Reg::Acc(_)) || self.reads_accumulator()
    }
}
