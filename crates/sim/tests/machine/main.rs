//! Kernels written in assembly and command buffers written by hand, run through the simulator's door.

mod alu;
mod damage;
mod dispatch;
mod draw;
mod drawing;
mod flow;
mod image;
mod memory;
mod sampling;
mod scoreboard;
mod targets;
