//! `--time-passes`: the CPU time of each step of the compiler, summed over all threads.

use cpu_time::ThreadTime;
use std::cell::Cell;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// In the order in which they first ended.
static TOTALS: Mutex<Vec<(&str, Duration)>> = Mutex::new(Vec::new());

thread_local! {
    static CURRENT: Cell<Option<(&'static str, ThreadTime)>> = const { Cell::new(None) };
}

/// Ends this thread's step, and starts the next.
pub fn begin(next: Option<&'static str>) {
    if let Some((step, time)) = CURRENT.take().map(|(step, start)| (step, start.elapsed())) {
        let mut totals = TOTALS.lock().unwrap_or_else(PoisonError::into_inner);
        match totals.iter_mut().find(|total| total.0 == step) {
            Some(total) => total.1 += time,
            None => totals.push((step, time)),
        }
    }
    CURRENT.set(next.map(|step| (step, ThreadTime::now())));
}

/// Prints nothing if no step was timed.
pub fn report() {
    let totals = TOTALS.lock().unwrap_or_else(PoisonError::into_inner);
    let all: Duration = totals.iter().map(|total| total.1).sum();
    for (step, time) in totals.iter() {
        let _ =
            writeln!(io::stderr(), "{step:<16}{:>10} us{:>6.1}%", time.as_micros(), 100.0 * time.div_duration_f64(all));
    }
}
