//! `--trace`, and the flags that narrow it.

use crate::failure::Failure;
use std::io::{self, Write};
use std::sync::Arc;
use tepui_sim::{Focus, Trace};

#[derive(clap::Args)]
#[command(next_help_heading = "Tracing", group = clap::ArgGroup::new("focus").requires("trace"))]
pub struct TraceFlags {
    /// Prints the packets, threads and instructions that run, and the values that they write
    #[arg(long)]
    trace: bool,
    /// Traces only this compute invocation, counted through each work group in turn
    #[arg(long, value_name = "N", group = "focus")]
    invocation: Option<u64>,
    /// Traces only the vertex of this index
    #[arg(long, value_name = "N", group = "focus")]
    vertex: Option<u32>,
    /// Traces only the tessellation and geometry invocations of this primitive
    #[arg(long, value_name = "ID", group = "focus")]
    primitive: Option<u32>,
    /// Traces only this pixel
    #[arg(long, value_name = "X,Y", group = "focus", value_parser = pixel)]
    pixel: Option<[u32; 2]>,
}

impl TraceFlags {
    /// For a run of so many scripts or captures.
    pub fn for_inputs(&self, count: usize) -> Result<Option<Trace>, Failure> {
        if self.trace && count > 1 {
            return Err(Failure::usage("--trace takes one input"));
        }
        let focus = (self.invocation.map(Focus::Invocation))
            .or(self.vertex.map(Focus::Vertex))
            .or(self.primitive.map(Focus::Primitive))
            .or(self.pixel.map(Focus::Pixel));
        // The totals go the same way, and report a failure to write.
        let sink = Arc::new(|line: &str| _ = writeln!(io::stdout(), "{line}"));
        Ok(self.trace.then(|| Trace { focus: focus.unwrap_or(Focus::All), sink }))
    }
}

fn pixel(text: &str) -> Result<[u32; 2], &'static str> {
    let numbers = text.split_once(',').and_then(|(x, y)| Some([x.trim().parse().ok()?, y.trim().parse().ok()?]));
    numbers.ok_or("give a column and a row, as in 3,4")
}
