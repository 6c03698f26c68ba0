//! Writes IR as TGSI, in the forms that virglrenderer 0.10 translates correctly.
//!
//! 1. `prepare` rewrites the IR until it has only what TGSI has.
//! 2. `layout` gives descriptors, inputs and outputs their registers.
//! 3. `select` makes vector instructions over virtual registers, merging channels as they arrive.
//! 4. `tidy` drops dead channels, and moves results to where they would be copied.
//! 5. `allocate` packs the virtual registers into temporaries.
//! 6. `emit` spells out the program.

mod allocate;
mod code;
mod emit;
mod layout;
mod origin;
mod prepare;
mod properties;
mod select;
mod tidy;

pub use origin::Origin;

use crate::error::Outcome;
use crate::{Error, Placement, Program};
use alloc::vec::Vec;
use tepui_ir::{AluOp, Builder, Shader, Value, Width};

/// Builds an op, whose result has the given width, from simpler ones. `tepui_opt::expand` is one.
pub type Expand = fn(&mut Builder, AluOp, Width, &[Value]) -> Option<Value>;

#[derive(Clone, Copy)]
pub struct WriteOptions<'a> {
    /// For 64-bit multiplication, division and roots, and for the rarer conversions.
    pub expand: Expand,
    /// The length of a descriptor array that has none.
    pub unsized_array_length: u32,
    /// Whether the window and the tessellation domain start at the lower left, as in OpenGL, and not as in Vulkan.
    pub lower_left_origin: bool,
    pub origin: Option<Origin<'a>>,
}

#[derive(Clone, Debug)]
pub struct Written {
    pub program: Program,
    pub placement: Placement,
}

/// `pipeline` has the shader's other stages, as either tessellation stage may declare the modes of both.
pub fn from_ir(shader: &Shader, pipeline: &[Shader], options: &WriteOptions) -> Result<Written, Error> {
    write(shader, pipeline, options).map_err(|problem| problem.at(None))
}

fn write(shader: &Shader, pipeline: &[Shader], options: &WriteOptions) -> Outcome<Written> {
    let mut shader = prepare::prepare(shader, options.expand)?;
    pipeline.iter().for_each(|other| properties::inherit(&mut shader.modes.tessellation, &other.modes.tessellation));
    let live = select::Liveness::new(&shader.func);
    let mut layout = layout::Layout::new(&shader, &live, options)?;
    let mut code = select::select(&shader, &live, &mut layout)?;
    tidy::tidy(&mut code);
    let allocation = allocate::allocate(&code, layout.first_free_temporary())?;
    let body = emit::instructions(&code, &allocation);

    let mut items: Vec<_> = properties::properties(&shader, options)?;
    let placement = layout.declare(&body.instructions, &mut items);
    if let Some(origin) = options.origin {
        origin.restore(&mut items);
    }
    body.finish(&allocation, &mut items);
    Ok(Written { program: Program { stage: shader.stage, items, places: Vec::new() }, placement })
}
