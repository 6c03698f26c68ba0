use alloc::string::String;
use tepui_ir::{Stage, VerifyError};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("a {second} shader cannot follow a {first} shader in one pipeline")]
    StageOrder { first: Stage, second: Stage },
    /// The fields describe the two variables.
    #[error("the stages do not fit together: {input}, but {output}")]
    Mismatch { input: String, output: String },
    /// Our bug.
    #[error("the {stage} shader's IR is malformed after {pass}: {found}")]
    Internal { stage: Stage, pass: &'static str, found: VerifyError },
}
