//! The choices that the languages leave open: whether a denormal is flushed, which NaN comes out, who wins a race.

use tepui_ir::{Motion, Op, Shader, Stage, SystemValue};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// Chooses as the simulator does.
    Machine,
    Contrary,
    /// Computes as the machine does, with groups in the random order of this seed.
    Shuffled(u64),
}

impl Reading {
    /// Two readings can agree on a race's result by chance. Ten more rarely do.
    pub fn further() -> impl Iterator<Item = Self> {
        (0..10).map(Self::Shuffled)
    }

    /// The size of a subgroup, where the machine has `lanes`. Invocations that keep out of step bring out races.
    pub fn lanes(self, shader: &Shader, lanes: u32) -> u32 {
        match self {
            Self::Machine => lanes,
            _ if looks_across_lanes(shader) => lanes,
            // Faster than one, for work groups of many invocations.
            Self::Contrary if shader.stage == Stage::Compute => 3,
            Self::Contrary => 1,
            Self::Shuffled(seed) => [lanes, 2][seed as usize % 2],
        }
    }

    /// The order in which independent groups run.
    pub fn order<T>(self, groups: impl Iterator<Item = T>) -> Vec<T> {
        let mut groups: Vec<_> = groups.collect();
        match self {
            Self::Machine => {}
            Self::Contrary => groups.reverse(),
            Self::Shuffled(seed) => fastrand::Rng::with_seed(seed).shuffle(&mut groups),
        }
        groups
    }
}

pub fn uses_subgroups(shader: &Shader) -> bool {
    use SystemValue::{NumSubgroups, SubgroupId, SubgroupInvocation, SubgroupSize};
    shader.func.body.iter().any(|&value| {
        matches!(
            shader.func[value].op,
            Op::Subgroup(_) | Op::System(SubgroupSize | SubgroupInvocation | SubgroupId | NumSubgroups)
        )
    })
}

fn looks_across_lanes(shader: &Shader) -> bool {
    uses_subgroups(shader) || shader.func.body.iter().any(|&value| shader.func[value].op.motion() == Motion::Convergent)
}
