use super::Meaning::{self, Special};
use super::Type::Int;
use super::{INTS, Vector, each};
use tepui_ir::Width::{W1, W32, W64};
use tepui_ir::derived::{ballot, unpack_bits, vote_all, vote_any, vote_equal};
use tepui_ir::{AluOp, Builder, Op, SubgroupOp, SystemValue, Value};

opcodes! {
    "Control flow, stages and subgroups",
    "Constructs are matched by their nesting. The labels that Mesa prints after them, such as `:7`, are kept and not \
     used.";

    /// Runs what follows, up to `ELSE` or `ENDIF`, if a float is not zero.
    IF 74 (0, 1) None "if a.x != 0.0:" = Special;
    /// As `IF`, if any bit is set.
    UIF 75 (0, 1) None "if a.x != 0:" = Special;
    /// Starts what runs when the condition is false.
    ELSE 77 (0, 0) None "else:" = Special;
    /// Closes an `IF` or a `UIF`.
    ENDIF 78 (0, 0) None "end if" = Special;
    /// Starts a loop, which only `BRK` or `RET` leaves.
    BGNLOOP 99 (0, 0) None "loop:" = Special;
    /// Closes a loop.
    ENDLOOP 101 (0, 0) None "go back to BGNLOOP" = Special;
    /// Leaves the innermost loop or switch.
    BRK 73 (0, 0) None "break" = Special;
    /// Starts the next round of the innermost loop.
    CONT 96 (0, 0) None "continue" = Special;
    /// Jumps to the `CASE` with the same bits, or else to `DEFAULT`. As in C, one case runs on into the next until a
    /// `BRK`.
    SWITCH 141 (0, 1) None "switch a.x:" = Special;
    /// A place to jump to in a switch. The source is an immediate.
    CASE 142 (0, 1) None "case a.x:" = Special;
    /// Where a switch goes if no case matches. It need not be last.
    DEFAULT 143 (0, 0) None "default:" = Special;
    /// Closes a switch.
    ENDSWITCH 144 (0, 0) None "end switch" = Special;
    /// Calls a subroutine, which shares all registers. In `CAL :9`, the label counts instructions from 0 to its
    /// `BGNSUB`. Recursion is refused.
    CAL 63 (0, 0) None "call label" = Special;
    /// Returns from a subroutine, or ends the main program.
    RET 64 (0, 0) None "return" = Special;
    /// Starts a subroutine, outside all other constructs.
    BGNSUB 100 (0, 0) None "subroutine:" = Special;
    /// Closes a subroutine, and returns.
    ENDSUB 102 (0, 0) None "return" = Special;
    /// Does nothing.
    NOP 107 (0, 0) None "pass" = Special;
    /// Ends the main program. Only subroutines may follow.
    END 117 (0, 0) None "write the outputs and stop" = Special;

    /// Discards the fragment.
    KILL 39 (0, 0) None "discard" = Special;
    /// Discards the fragment if any channel is a negative float.
    KILL_IF 116 (0, 1) None "if a.x < 0 or a.y < 0 or a.z < 0 or a.w < 0: discard" = Special;
    /// Discards the fragment, but keeps running so that its neighbours have derivatives. It stores nothing more.
    DEMOTE 31 (0, 0) None "helper = true" = Special;
    /// Whether the invocation runs only for its neighbours' derivatives. `DEMOTE` changes the answer.
    READ_HELPER 35 (1, 0) Componentwise "dst = helper ? ~0 : 0"
        = each(INTS, |b, _| b.emit(Op::System(SystemValue::IsHelper), W1, &[]));
    /// A fragment shader's input, at a point that the primitive covers.
    INTERP_CENTROID 192 (1, 1) Other "dst = a at the centroid" = Special;
    /// A fragment shader's input, at a numbered sample.
    INTERP_SAMPLE 193 (1, 2) Other "dst = a at sample b.x" = Special;
    /// A fragment shader's input, at an offset in pixels from the centre.
    INTERP_OFFSET 194 (1, 2) Other "dst = a at centre + b.xy" = Special;
    /// Makes a vertex of a geometry shader's outputs. The source is an immediate.
    EMIT 97 (0, 1) None "stream[a.x].add_vertex(OUT)" = Special;
    /// Ends a geometry shader's strip. The source is an immediate.
    ENDPRIM 98 (0, 1) None "stream[a.x].end_strip()" = Special;
    /// Waits until the whole work group or patch is here, and its shared memory or outputs are written.
    BARRIER 166 (0, 0) None "wait for all invocations" = Special;
    /// Finishes earlier accesses before later ones. The source is an immediate, with 1 for buffers, 2 for counters, 4
    /// for images, 8 for shared memory, and 16 if only the work group needs to see them.
    MEMBAR 112 (0, 1) None "fence(a.x)" = Special;
    /// A 64-bit time that never counts down, in no fixed unit.
    CLOCK 33 (1, 0) Other "dst.xy = now" = Meaning::Vector(Int, clock);

    /// Whether a condition holds in any active invocation of the subgroup.
    VOTE_ANY 223 (1, 1) Replicated "dst = any(a.x != 0) ? ~0 : 0" = each(INTS, |b, s| vote(b, vote_any, s[0]));
    /// Whether a condition holds in every active invocation.
    VOTE_ALL 224 (1, 1) Replicated "dst = all(a.x != 0) ? ~0 : 0" = each(INTS, |b, s| vote(b, vote_all, s[0]));
    /// Whether every active invocation has the same value.
    VOTE_EQ 225 (1, 1) Replicated "dst = all(a.x == first(a.x)) ? ~0 : 0" = each(INTS, |b, s| vote_equal(b, s, false));
    /// A 64-bit mask of the active invocations in which a condition holds.
    BALLOT 88 (1, 1) Other "dst.xy.bit[i] = active(i) and a.x(i) != 0" = Meaning::Vector(Int, |b, s| {
        let (low, high) = (vote(b, ballot, s[0][0]), b.u32(0));
        [low, high, low, high]
    });
    /// The value that the lowest active invocation has.
    READ_FIRST 106 (1, 1) Componentwise "dst = first(a)"
        = each(INTS, |b, s| b.emit(Op::Subgroup(SubgroupOp::ReadFirst), W32, s));
    /// The value that a numbered invocation has.
    READ_INVOC 76 (1, 2) Componentwise "dst = a(b.x)"
        = Meaning::Vector(Int, |b, s| s[0].map(|x| b.emit(Op::Subgroup(SubgroupOp::Shuffle), W32, &[x, s[1][0]])));
}

fn vote(b: &mut Builder, count: fn(&mut Builder, Value) -> Value, x: Value) -> Value {
    let condition = b.alu_imm(AluOp::INe, x, 0);
    count(b, condition)
}

fn clock(b: &mut Builder, _: &[Vector]) -> Vector {
    let now = b.emit(Op::System(SystemValue::Clock), W64, &[]);
    [0, 1, 0, 1].map(|half| unpack_bits(b, now, W32, half))
}
