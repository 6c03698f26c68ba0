//! Flags that several subcommands take. Add one to `Arguments` with `#[command(flatten)]`.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use tepui::Target;

#[derive(clap::Args)]
pub struct TargetFlag {
    /// The GPU
    #[arg(long, value_name = "NAME", default_value_t, value_parser = target_parser())]
    pub target: Target,
}

pub fn target_parser() -> impl TypedValueParser<Value = Target> {
    PossibleValuesParser::new(Target::ALL.iter().map(|target| target.name()))
        .try_map(|name| Target::from_name(&name).ok_or("no such target"))
}
