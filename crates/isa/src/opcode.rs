//! Every opcode, once.

use crate::table::coded_enum;

/// The family of an opcode, which decides its layout and its syntax.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// One or two sources, on which `negate` is arithmetic.
    Arithmetic,
    /// One or two sources, on which `negate` is a bitwise not.
    Logic,
    /// Three sources.
    Ternary,
    /// The extended math unit: see [`Detail::Math`](crate::Detail::Math).
    Math,
    /// A message: see [`Detail::Send`](crate::Detail::Send).
    Send,
    /// A jump with a JIP only.
    Jump,
    /// A jump with a JIP and a UIP.
    JumpWithUip,
    /// No destination and no jump.
    Control,
}

macro_rules! opcodes {
    ($($(#[$meta:meta])* $variant:ident $text:literal = $code:literal, $class:ident, $sources:literal;)*) => {
        coded_enum! {
            /// What an instruction does. The codes are those of Gen8 to Gen11, where the opcode existed.
            Opcode { $($(#[$meta])* $variant $text = $code,)* }
        }

        impl Opcode {
            /// Its family.
            pub const fn class(self) -> Class {
                match self { $(Self::$variant => Class::$class,)* }
            }

            /// The most sources it takes. [`Inst::sources`](crate::Inst::sources) also knows the math functions.
            pub const fn source_count(self) -> usize {
                match self { $(Self::$variant => $sources,)* }
            }
        }
    };
}

opcodes! {
    /// Stops the thread with an exception.
    Illegal "illegal" = 0x00, Control, 0;
    /// Copies and converts.
    Mov "mov" = 0x01, Arithmetic, 1;
    /// Source 0 where the predicate holds, else source 1. With a condition, the minimum or maximum.
    Sel "sel" = 0x02, Arithmetic, 2;
    /// Gathers within one register.
    Movi "movi" = 0x03, Arithmetic, 1;
    /// Bitwise not.
    Not "not" = 0x04, Logic, 1;
    /// Bitwise and.
    And "and" = 0x05, Logic, 2;
    /// Bitwise or.
    Or "or" = 0x06, Logic, 2;
    /// Bitwise exclusive or.
    Xor "xor" = 0x07, Logic, 2;
    /// Shifts right, filling with zeros.
    Shr "shr" = 0x08, Arithmetic, 2;
    /// Shifts left.
    Shl "shl" = 0x09, Arithmetic, 2;
    /// Shifts right, keeping the sign.
    Asr "asr" = 0x0c, Arithmetic, 2;
    /// Rotates right.
    Ror "ror" = 0x0e, Arithmetic, 2;
    /// Rotates left.
    Rol "rol" = 0x0f, Arithmetic, 2;
    /// Compares into a flag, and writes all ones or zero.
    Cmp "cmp" = 0x10, Arithmetic, 2;
    /// Compares, treating NaN as minimum and maximum need.
    Cmpn "cmpn" = 0x11, Arithmetic, 2;
    /// Source 0 where source 2 meets the condition, else source 1.
    Csel "csel" = 0x12, Ternary, 3;
    /// Reverses the bits.
    Bfrev "bfrev" = 0x17, Arithmetic, 1;
    /// Extracts a bit field: width, offset, value.
    Bfe "bfe" = 0x18, Ternary, 3;
    /// Makes the mask of a bit field: width, offset.
    Bfi1 "bfi1" = 0x19, Arithmetic, 2;
    /// Inserts a bit field: mask, field, base.
    Bfi2 "bfi2" = 0x1a, Ternary, 3;
    /// Moves the whole thread.
    Jmpi "jmpi" = 0x20, Jump, 0;
    /// Disables the lanes whose predicate fails.
    If "if" = 0x22, JumpWithUip, 0;
    /// Swaps the lanes of an `if`.
    Else "else" = 0x24, JumpWithUip, 0;
    /// Joins the lanes of an `if`.
    Endif "endif" = 0x25, Jump, 0;
    /// Repeats a loop while a lane is left.
    While "while" = 0x27, Jump, 0;
    /// Takes lanes out of the innermost loop.
    Break "break" = 0x28, JumpWithUip, 0;
    /// Disables lanes until the loop's `while`.
    Cont "cont" = 0x29, JumpWithUip, 0;
    /// Disables lanes until the UIP.
    Halt "halt" = 0x2a, JumpWithUip, 0;
    /// Unstructured branch.
    Goto "goto" = 0x2e, JumpWithUip, 0;
    /// Where the lanes of a `goto` meet.
    Join "join" = 0x2f, Jump, 0;
    /// Waits on a notification register.
    Wait "wait" = 0x30, Control, 1;
    /// Sends a message.
    Send "send" = 0x31, Send, 1;
    /// Sends a message once earlier pixel threads have.
    Sendc "sendc" = 0x32, Send, 1;
    /// Sends a message from two runs of registers.
    Sends "sends" = 0x33, Send, 2;
    /// `sendc` from two runs of registers.
    Sendsc "sendsc" = 0x34, Send, 2;
    /// An extended math function.
    Math "math" = 0x38, Math, 2;
    /// Adds.
    Add "add" = 0x40, Arithmetic, 2;
    /// Multiplies.
    Mul "mul" = 0x41, Arithmetic, 2;
    /// Integer average, rounded up.
    Avg "avg" = 0x42, Arithmetic, 2;
    /// Fractional part.
    Frc "frc" = 0x43, Arithmetic, 1;
    /// Rounds up.
    Rndu "rndu" = 0x44, Arithmetic, 1;
    /// Rounds down.
    Rndd "rndd" = 0x45, Arithmetic, 1;
    /// Rounds to nearest even.
    Rnde "rnde" = 0x46, Arithmetic, 1;
    /// Rounds toward zero.
    Rndz "rndz" = 0x47, Arithmetic, 1;
    /// Multiplies and adds the accumulator.
    Mac "mac" = 0x48, Arithmetic, 2;
    /// High half of a 32-bit product that a `mul` began in the accumulator.
    Mach "mach" = 0x49, Arithmetic, 2;
    /// Counts leading zeros.
    Lzd "lzd" = 0x4a, Arithmetic, 1;
    /// First significant bit, counted from the top.
    Fbh "fbh" = 0x4b, Arithmetic, 1;
    /// First set bit, counted from the bottom.
    Fbl "fbl" = 0x4c, Arithmetic, 1;
    /// Counts set bits.
    Cbit "cbit" = 0x4d, Arithmetic, 1;
    /// Adds, leaving the carry in the accumulator.
    Addc "addc" = 0x4e, Arithmetic, 2;
    /// Subtracts, leaving the borrow in the accumulator.
    Subb "subb" = 0x4f, Arithmetic, 2;
    /// Dot product of four.
    Dp4 "dp4" = 0x54, Arithmetic, 2;
    /// Homogeneous dot product.
    Dph "dph" = 0x55, Arithmetic, 2;
    /// Dot product of three.
    Dp3 "dp3" = 0x56, Arithmetic, 2;
    /// Dot product of two.
    Dp2 "dp2" = 0x57, Arithmetic, 2;
    /// Source 0 plus the dot product of the four bytes of the other two.
    Dp4a "dp4a" = 0x58, Ternary, 3;
    /// Evaluates a line equation.
    Line "line" = 0x59, Arithmetic, 2;
    /// Evaluates a plane equation.
    Pln "pln" = 0x5a, Arithmetic, 2;
    /// `src0 + src1 * src2`, fused.
    Mad "mad" = 0x5b, Ternary, 3;
    /// `src0 * src1 + (1 - src0) * src2`.
    Lrp "lrp" = 0x5c, Ternary, 3;
    /// Waits: see [`Detail::Sync`](crate::Detail::Sync).
    Sync "sync" = 0x7d, Control, 1;
    /// Does nothing.
    Nop "nop" = 0x7e, Control, 0;
}

impl Opcode {
    /// Whether it has a JIP.
    pub const fn is_jump(self) -> bool {
        matches!(self.class(), Class::Jump | Class::JumpWithUip)
    }

    /// Whether it sends a message.
    pub const fn is_send(self) -> bool {
        matches!(self.class(), Class::Send)
    }

    /// Whether it sends a message from two runs of registers.
    pub const fn is_split_send(self) -> bool {
        matches!(self, Self::Sends | Self::Sendsc)
    }

    /// The form of a send that takes two runs of registers.
    pub(crate) const fn split(self) -> Self {
        match self {
            Self::Send => Self::Sends,
            Self::Sendc => Self::Sendsc,
            other => other,
        }
    }

    /// Whether it has a destination.
    pub const fn has_dst(self) -> bool {
        !matches!(self.class(), Class::Jump | Class::JumpWithUip | Class::Control)
    }

    /// Whether it computes each lane of a destination: all but messages, jumps and control.
    pub const fn is_alu(self) -> bool {
        self.has_dst() && !self.is_send()
    }
}
