//! Flags that several subcommands take. Add one to `Arguments` with `#[command(flatten)]`.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use tepui::Target;

#[derive(clap::Args)]
pub struct TargetFlag {
    /// The GPU
    #[arg(long, value_name = "NAME", default_value_t, value_parser = target_parser())]
    pub target: Target,
}

/// The same for what works on instructions alone, which more targets support.
#[derive(clap::Args)]
pub struct AnyTargetFlag {
    /// The GPU
    #[arg(long, value_name = "NAME", default_value_t, value_parser = any_target_parser())]
    pub target: Target,
}

pub fn target_parser() -> impl TypedValueParser<Value = Target> {
    let hidden = |target: &Target| PossibleValue::new(target.name()).hide(target.require_complete().is_err());
    named(Target::ALL.iter().map(hidden)).try_map(Target::require_complete)
}

fn any_target_parser() -> impl TypedValueParser<Value = Target> {
    named(Target::ALL.iter().map(|target| target.name().into()))
}

fn named(names: impl Iterator<Item = PossibleValue>) -> impl TypedValueParser<Value = Target> {
    PossibleValuesParser::new(names).try_map(|name| Target::from_name(&name).ok_or("no such target"))
}
