//! What stands for `confine.rs` on other systems than Linux: the work runs in this process, without limits.

use crate::Error;

pub fn set_up(work: impl FnOnce()) {
    work();
}

pub fn allow_tokens(_count: usize) {}

pub fn run<T>(_tool: &str, _file: &str, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    work()
}
