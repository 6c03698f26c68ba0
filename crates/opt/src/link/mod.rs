//! Joins neighbouring stages: checks that they fit, and thins out what passes between them.

mod check;
mod distances;
mod pack;
mod table;
mod thin;

pub(crate) use check::check_pipeline;
pub(crate) use distances::align_cull_distances;
pub(crate) use pack::pack_varyings;
pub(crate) use thin::{drop_unread_outputs, forget_unused_variables, forward_known_outputs};

use tepui_ir::Stage::{self, *};

/// Whether `consumer` reads what `producer` writes. In a partial pipeline, a stage between them may be missing.
pub(crate) fn feeds(producer: Stage, consumer: Stage) -> bool {
    matches!(
        (producer, consumer),
        (Vertex, TessControl)
            | (TessControl, TessEval)
            | (Vertex | TessEval, Geometry | Fragment)
            | (Geometry, Fragment)
    )
}
