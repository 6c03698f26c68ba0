//! The operations that random programs use.

use spirv::{GlslStd450Op as Glsl, GroupOperation, Op};
use tepui_ir::Width;

#[derive(Debug)]
pub struct Operation {
    pub instruction: Instruction,
    pub shape: Shape,
    /// How often it is picked.
    pub weight: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Instruction {
    Op(Op),
    Glsl(Glsl),
}

/// The types of an operation, and the guard that it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// This many operands of the result's type, as in the next three.
    Int(usize),
    Word(usize),
    Float(usize),
    Logic(usize),
    /// Of this many floats, up to this width. The reference approximates them as the simulator does.
    Approximate(usize, Width),
    Division,
    Shift,
    /// This many words, then an offset and a count.
    Field(usize),
    /// The second member of the result: the carry, the borrow or the upper half.
    Extended,
    IntCompare,
    FloatCompare,
    FloatTest,
    Select,
    IntToInt,
    FloatToFloat,
    IntToFloat,
    FloatToInt,
    BitsToFloat,
    FloatToBits,
    /// From a vector of two integers of half the width.
    Join,
    /// To such a vector, and its second component.
    Split,
    PackHalves,
    Group(GroupOperation),
    FloatGroup(GroupOperation),
    Vote,
    Ballot,
    BroadcastFirst,
    Shuffle,
}

macro_rules! operations {
    ($($weight:literal $shape:expr => $($set:ident::$name:ident),+;)*) => {
        pub const OPERATIONS: &[Operation] =
            &[$($(Operation { instruction: Instruction::$set($set::$name), shape: $shape, weight: $weight },)+)*];
    };
}

operations! {
    24 Shape::Int(2) => Op::IAdd, Op::ISub, Op::IMul, Op::BitwiseXor;
    10 Shape::Int(2) => Op::BitwiseAnd, Op::BitwiseOr;
    3 Shape::Int(2) => Glsl::UMin, Glsl::UMax, Glsl::SMin, Glsl::SMax;
    5 Shape::Int(1) => Op::Not, Op::SNegate, Glsl::SAbs;
    1 Shape::Int(1) => Glsl::SSign;
    2 Shape::Word(1) => Op::BitCount, Op::BitReverse, Glsl::FindILsb, Glsl::FindUMsb, Glsl::FindSMsb;
    1 Shape::Division => Op::UDiv, Op::UMod, Op::SDiv, Op::SRem, Op::SMod;
    8 Shape::Shift => Op::ShiftLeftLogical, Op::ShiftRightLogical, Op::ShiftRightArithmetic;
    3 Shape::Field(1) => Op::BitFieldUExtract, Op::BitFieldSExtract;
    3 Shape::Field(2) => Op::BitFieldInsert;
    2 Shape::Extended => Op::IAddCarry, Op::ISubBorrow, Op::UMulExtended, Op::SMulExtended;
    12 Shape::IntToInt => Op::UConvert, Op::SConvert;
    4 Shape::Join => Op::Bitcast;
    4 Shape::Split => Op::Bitcast;

    24 Shape::Float(2) => Op::FAdd, Op::FSub, Op::FMul;
    12 Shape::Float(3) => Glsl::Fma;
    4 Shape::Float(2) => Glsl::NMin, Glsl::NMax;
    8 Shape::Float(1) => Op::FNegate, Glsl::FAbs;
    2 Shape::Float(2) => Glsl::Step;
    2 Shape::Float(1) => Glsl::Floor, Glsl::Ceil, Glsl::Trunc, Glsl::RoundEven, Glsl::Fract;
    1 Shape::Approximate(1, Width::W32) => Glsl::Exp2, Glsl::Log2, Glsl::Sin, Glsl::Cos;
    1 Shape::Approximate(2, Width::W32) => Glsl::Pow;
    1 Shape::Approximate(1, Width::W64) => Glsl::Sqrt, Glsl::InverseSqrt;
    2 Shape::Approximate(2, Width::W64) => Op::FDiv;
    2 Shape::Approximate(3, Width::W64) => Glsl::FMix;
    16 Shape::FloatToFloat => Op::FConvert;
    6 Shape::IntToFloat => Op::ConvertUToF, Op::ConvertSToF;
    4 Shape::FloatToInt => Op::ConvertFToU, Op::ConvertFToS;
    3 Shape::BitsToFloat => Op::Bitcast;
    8 Shape::FloatToBits => Op::Bitcast;
    2 Shape::PackHalves => Glsl::PackHalf2x16;

    3 Shape::IntCompare => Op::IEqual, Op::INotEqual;
    6 Shape::IntCompare => Op::ULessThan, Op::ULessThanEqual, Op::UGreaterThan, Op::UGreaterThanEqual,
        Op::SLessThan, Op::SLessThanEqual, Op::SGreaterThan, Op::SGreaterThanEqual;
    3 Shape::FloatCompare => Op::FOrdEqual, Op::FOrdNotEqual, Op::FOrdLessThan, Op::FOrdLessThanEqual,
        Op::FOrdGreaterThan, Op::FOrdGreaterThanEqual;
    1 Shape::FloatCompare => Op::FUnordEqual, Op::FUnordNotEqual, Op::FUnordLessThan, Op::FUnordLessThanEqual,
        Op::FUnordGreaterThan, Op::FUnordGreaterThanEqual;
    1 Shape::FloatTest => Op::IsNan, Op::IsInf;
    5 Shape::Logic(2) => Op::LogicalAnd, Op::LogicalOr, Op::LogicalEqual, Op::LogicalNotEqual;
    6 Shape::Logic(1) => Op::LogicalNot;
    14 Shape::Select => Op::Select;

    2 Shape::FloatGroup(GroupOperation::Reduce) => Op::GroupNonUniformFAdd;
    2 Shape::FloatGroup(GroupOperation::InclusiveScan) => Op::GroupNonUniformFMul;
    2 Shape::FloatGroup(GroupOperation::ExclusiveScan) => Op::GroupNonUniformFAdd;
    1 Shape::Group(GroupOperation::Reduce) => Op::GroupNonUniformIAdd, Op::GroupNonUniformUMin,
        Op::GroupNonUniformSMax, Op::GroupNonUniformBitwiseXor;
    1 Shape::Group(GroupOperation::InclusiveScan) => Op::GroupNonUniformIAdd, Op::GroupNonUniformBitwiseAnd,
        Op::GroupNonUniformSMin;
    1 Shape::Group(GroupOperation::ExclusiveScan) => Op::GroupNonUniformIMul, Op::GroupNonUniformUMax;
    1 Shape::Group(GroupOperation::ClusteredReduce) => Op::GroupNonUniformIAdd, Op::GroupNonUniformBitwiseOr;
    3 Shape::Vote => Op::GroupNonUniformAny, Op::GroupNonUniformAll;
    4 Shape::Ballot => Op::GroupNonUniformBallot;
    4 Shape::BroadcastFirst => Op::GroupNonUniformBroadcastFirst;
    4 Shape::Shuffle => Op::GroupNonUniformShuffle;
}

impl Shape {
    pub fn uses_subgroup(self) -> bool {
        matches!(
            self,
            Self::Group(_) | Self::FloatGroup(_) | Self::Vote | Self::Ballot | Self::BroadcastFirst | Self::Shuffle
        )
    }
}

/// Atomics whose order among invocations matters, so that they are only used on an invocation's own slice.
pub const ATOMICS: &[Op] = &[
    Op::AtomicIAdd,
    Op::AtomicISub,
    Op::AtomicAnd,
    Op::AtomicOr,
    Op::AtomicXor,
    Op::AtomicUMin,
    Op::AtomicSMax,
    Op::AtomicExchange,
];

impl Operation {
    /// # Panics
    /// If `op` is not in the table.
    pub fn of(op: Op) -> &'static Self {
        let is_it = |row: &&Self| matches!(row.instruction, Instruction::Op(other) if other == op);
        OPERATIONS.iter().find(is_it).expect("the op is in the table")
    }
}
