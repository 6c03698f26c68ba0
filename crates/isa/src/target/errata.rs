//! Faults of the hardware that legal code can meet, and that a compiler must steer round. The names are Intel's, as Mesa
//! quotes them. Neither the validator nor the simulator looks for these, since older Mesas make code that meets them.

/// A fault that [some targets have](super::Target::has_erratum).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Erratum {
    /// An `else` that jumps to its `endif` may skip it, and the thread then runs on without lanes (`Wa_220160235`).
    ElseSkipsEndif,
    /// A flag that is written and not read stays busy after the thread ends (`WaClearArfDependenciesBeforeEot`).
    UnreadFlagAtEnd,
    /// A pixel thread whose payload is all header may hang (Skylake manual, volume 16, workaround 0877).
    HeaderOnlyPixels,
    /// A thread that has used the accumulator must leave zeros in it (`Wa_14010017096`).
    AccumulatorAtEnd,
    /// The message that ends a thread must wait for the instruction before it (`Wa_14013672992`).
    EndOvertakes,
    /// A kernel's first instruction must have a lane (`Wa_14015360517`).
    EmptyFirstInstruction,
    /// `resinfo` is to be trusted only at level 0 (`Wa_14012320009`).
    SizeOfLevel,
}
