//! The packets and structures. A field reads `name: type = dword[high:low]`; an array repeats the field without gaps.
//!
//! Clauses after a field's place, or after a packet's length, say where targets differ: `but Tgl 2[4:0]`, `not Bdw`,
//! `only Tgl`. A target that lacks a field acts as if it were zero, or else what follows `=>`.

mod commands;
mod geometry;
mod pixels;
mod resources;

pub use commands::*;
pub use geometry::*;
pub use pixels::*;
pub use resources::*;

pub(super) const KINDS: &[&[super::describe::Kind]] = &[commands::OWN, geometry::OWN, pixels::OWN, resources::OWN];
