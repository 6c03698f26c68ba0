//! The flags that say when the simulated GPU counts as hung.

use tepui_sim::Limits;

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitFlags {
    /// The steps (instructions, vertices, pixels) after which a batch counts as hung
    #[arg(long, value_name = "STEPS", default_value_t = Limits::default().batch)]
    limit: u64,
    /// The steps after which a work group, a patch or any other thread counts as a runaway loop
    #[arg(long, value_name = "STEPS", default_value_t = Limits::default().group)]
    group_limit: u64,
}

impl LimitFlags {
    pub fn limits(&self) -> Limits {
        Limits { group: self.group_limit.min(self.limit), batch: self.limit }
    }
}
