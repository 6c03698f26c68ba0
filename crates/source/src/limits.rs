//! What one shader's source may ask for. See `docs/limits.md`.

use std::time::Duration;

/// The text, with all that it includes.
pub const SOURCE_BYTES: usize = 1 << 20;
pub const INCLUDE_DEPTH: usize = 64;
/// Each `#include` that is carried out counts, however short its file.
pub const INCLUDES: usize = 4096;
/// Of WGSL, between two commas, semicolons or braces. naga's time grows with the square of an expression's depth.
pub const EXPRESSION_TOKENS: usize = 16_384;
/// The processor time that any source gets.
pub const TIME: Duration = Duration::from_millis(500);
/// What each token of the source adds to it. A macro counts as it is written, not as it expands.
pub const TIME_FOR_A_TOKEN: Duration = Duration::from_micros(25);
pub const MEMORY_BYTES: u64 = 384 << 20;
/// glslang recurses once for each operator of an expression. Only the pages that it touches cost memory.
pub const STACK_BYTES: usize = 64 << 20;
