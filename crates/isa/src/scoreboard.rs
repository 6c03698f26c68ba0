//! What an instruction waits for, on targets where software tracks dependencies.

/// What an annotation does with one of the 16 tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenUse {
    /// Stands for this instruction, which finishes out of order.
    Set,
    /// Waits until the token's instruction has written its destination.
    Dst,
    /// Waits until it has read its sources.
    Src,
}

/// The annotation, as encoded: a distance back to an instruction that runs in order, a token, or both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scoreboard(pub u8);

/// With both, the distance lies above the token.
const BOTH: u8 = 0x80;
const TOKEN_CODES: [(TokenUse, u8); 3] = [(TokenUse::Dst, 0x20), (TokenUse::Src, 0x30), (TokenUse::Set, 0x40)];

/// The only use that a token can have beside a distance.
const fn implied(out_of_order: bool) -> TokenUse {
    if out_of_order { TokenUse::Set } else { TokenUse::Dst }
}

impl Scoreboard {
    /// Waits for nothing.
    pub const NONE: Self = Self(0);

    /// The annotation of an instruction that finishes `out_of_order` or not, if there is one. Distance 0 is none.
    pub fn new(distance: u8, token: Option<(u8, TokenUse)>, out_of_order: bool) -> Option<Self> {
        match (distance, token) {
            (8.., _) | (_, Some((16.., _))) => None,
            (_, None) => Some(Self(distance)),
            (0, Some((token, usage))) => TOKEN_CODES.iter().find(|row| row.0 == usage).map(|row| Self(row.1 | token)),
            (_, Some((token, usage))) => (usage == implied(out_of_order)).then_some(Self(BOTH | distance << 4 | token)),
        }
    }

    /// How many instructions back it waits, or 0.
    pub const fn distance(self) -> u8 {
        match self.0 {
            BOTH.. => self.0 >> 4 & 7,
            0..8 => self.0,
            _ => 0,
        }
    }

    /// Its token, on an instruction that finishes `out_of_order` or not.
    pub fn token(self, out_of_order: bool) -> Option<(u8, TokenUse)> {
        let alone = TOKEN_CODES.iter().find(|row| row.1 == self.0 & 0xf0).map(|row| row.0);
        Some((self.0 & 0xf, if self.0 >= BOTH { implied(out_of_order) } else { alone? }))
    }

    /// Whether the code is not reserved.
    pub fn is_valid(self) -> bool {
        Self::new(self.distance(), self.token(false), false) == Some(self)
    }
}
