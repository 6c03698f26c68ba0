//! The tables of Gen9. A field reads `name: type = dword[high:low]`; an array repeats the field without gaps.

mod commands;
mod geometry;
mod pixels;
mod resources;

pub use commands::*;
pub use geometry::*;
pub use pixels::*;
pub use resources::*;
