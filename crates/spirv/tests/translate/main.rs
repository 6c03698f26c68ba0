//! Translates modules, verifies what comes out, and runs it on the IR's interpreter.

mod arithmetic;
mod assemble;
mod flow;
mod harness;
mod images;
mod limits;
mod lines;
mod memory;
mod mutation;
mod opengl;
mod random_flow;
mod refusals;
mod stages;
