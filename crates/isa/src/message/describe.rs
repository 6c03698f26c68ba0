//! A message in words.

use core::fmt::{self, Display, Formatter};

use super::{Kind, Message, SURFACE_BINDLESS, SURFACE_SHARED, SURFACE_STATELESS, SURFACE_STATELESS_COHERENT};

struct Surface(u8);

impl Display for Surface {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            SURFACE_SHARED => f.write_str("shared memory"),
            SURFACE_STATELESS | SURFACE_STATELESS_COHERENT => f.write_str("stateless memory"),
            SURFACE_BINDLESS => f.write_str("a bindless surface"),
            index => write!(f, "surface {index}"),
        }
    }
}

struct Channels(u8);

impl Display for Channels {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        "xyzw"
            .chars()
            .enumerate()
            .filter(|(bit, _)| self.0 >> bit & 1 != 0)
            .try_for_each(|(_, name)| write!(f, "{name}"))
    }
}

fn verb(write: bool) -> &'static str {
    if write { "write" } else { "read" }
}

/// Writes the words whose condition holds, each after a comma.
fn notes(f: &mut Formatter<'_>, notes: &[(bool, &str)]) -> fmt::Result {
    notes.iter().filter(|(holds, _)| *holds).try_for_each(|(_, note)| write!(f, ", {note}"))
}

impl Display for Kind {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Untyped { surface, write, simd, channels } => {
                write!(f, "untyped {} {} of {}, SIMD{simd}", verb(write), Channels(channels), Surface(surface))
            }
            Self::UntypedAtomic { surface, simd, op, .. } => {
                write!(f, "atomic {op} on {}, SIMD{simd}", Surface(surface))
            }
            Self::Typed { surface, write, high, channels } => {
                write!(f, "typed {} {} of {}", verb(write), Channels(channels), Surface(surface))?;
                notes(f, &[(high, "high slots")])
            }
            Self::TypedAtomic { surface, high, op, .. } => {
                write!(f, "typed atomic {op} on {}", Surface(surface))?;
                notes(f, &[(high, "high slots")])
            }
            Self::ByteScattered { surface, write, simd, bytes } => {
                write!(f, "{bytes}-byte scattered {} of {}, SIMD{simd}", verb(write), Surface(surface))
            }
            Self::DwordScattered { surface, write, simd, constant } => {
                write!(f, "dword scattered {} of {}, SIMD{simd}", verb(write), Surface(surface))?;
                notes(f, &[(constant, "constant cache")])
            }
            Self::OwordBlock { surface, write, size, unaligned, constant } => {
                write!(f, "block {} of {}, {size}", verb(write), Surface(surface))?;
                notes(f, &[(unaligned, "unaligned"), (constant, "constant cache")])
            }
            Self::Scratch { write, registers, offset, .. } => {
                write!(
                    f,
                    "scratch {} of {} bytes at {}",
                    verb(write),
                    32 * u32::from(registers),
                    32 * u32::from(offset)
                )
            }
            Self::A64Untyped { write, simd, channels, .. } => {
                write!(f, "A64 untyped {} {}, SIMD{simd}", verb(write), Channels(channels))
            }
            Self::A64Scattered { write, simd, element, count, .. } => {
                write!(f, "A64 {count}-{element} scattered {}, SIMD{simd}", verb(write))
            }
            Self::A64Block { write, size, unaligned, .. } => {
                write!(f, "A64 block {}, {size}", verb(write))?;
                notes(f, &[(unaligned, "unaligned")])
            }
            Self::A64Atomic { op, wide, .. } => write!(f, "A64 {}-bit atomic {op}", if wide { 64 } else { 32 }),
            Self::Fence { commit, .. } => write!(f, "memory fence{}", if commit { " with commit" } else { "" }),
            Self::Barrier => f.write_str("barrier"),
            Self::EndThread => f.write_str("end of thread"),
            Self::Sample { op, surface, sampler, simd, half } => {
                write!(f, "{op} of {} with sampler {sampler}, SIMD{simd}", Surface(surface))?;
                notes(f, &[(half, "16-bit result")])
            }
            Self::Urb { write, offset, per_slot, channel_mask } => {
                write!(f, "URB {} at row {offset}", verb(write))?;
                notes(f, &[(per_slot, "per-slot offsets"), (channel_mask, "channel masks")])
            }
            Self::RenderTargetWrite { surface, layout, high, last, per_sample, index, first_alpha } => {
                write!(f, "render target write of {}, {layout}", Surface(surface))?;
                if index != 0 {
                    write!(f, ", blend state {index}")?;
                }
                notes(
                    f,
                    &[
                        (first_alpha, "first alpha"),
                        (high, "high slots"),
                        (last, "last target"),
                        (per_sample, "per sample"),
                    ],
                )
            }
            Self::RenderTargetRead { surface, simd, high, per_sample } => {
                write!(f, "render target read of {}, SIMD{simd}", Surface(surface))?;
                notes(f, &[(high, "high slots"), (per_sample, "per sample")])
            }
            Self::Interpolate { at, simd, high, linear, data } => {
                write!(f, "interpolate at {at} ({data:#04x}), SIMD{simd}")?;
                notes(f, &[(high, "high slots"), (linear, "no perspective")])
            }
        }
    }
}

impl Display for Message {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}; sends {}", self.kind, self.lengths.payload)?;
        if self.lengths.second > 0 {
            write!(f, "+{}", self.lengths.second)?;
        }
        write!(f, "{}, returns {}", if self.header { " with header" } else { "" }, self.lengths.response)
    }
}
