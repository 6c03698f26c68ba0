//! One scalar SSA IR with structured control flow.
//!
//! A [`Func`] is a list of instructions in which `If`, `Else`, `EndIf`, `Loop` and `EndLoop` are brackets and
//! `Break` is the only jump. Dominance is lexical: a value is visible from its definition to the closing bracket
//! around it, and leaves only through a `Phi`. Functions are made by a [`Builder`], and changed by copying them
//! through one with a [`Rewriter`].

#![no_std]

extern crate alloc;

mod alu;
mod builder;
pub mod derived;
mod func;
pub mod interpreter;
mod line;
mod number;
mod op;
mod rewrite;
mod shader;
mod simplify;
mod text;
mod texture;
mod verify;

pub use alu::{AluOp, Shape};
pub use builder::{Builder, Var};
pub use func::{Brackets, Func, Inst, Type, Value, ValueMap};
pub use line::{Line, SourceFile};
pub use number::{Scalar, Width};
pub use op::*;
pub use rewrite::{Rewriter, rewrite};
pub use shader::*;
pub use text::ParseError;
pub use texture::{Tex, TexArgs, TexKind};
pub use verify::{VerifyError, verify};
