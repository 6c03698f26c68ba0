//! Threads that share a barrier: a work group, or the control threads of a patch.

use super::{Pause, Shader, Thread, trace};
use crate::Fault;
use crate::fault::{Result, ensure, fault};
use crate::shared::Host;

/// Runs up to 64 started `threads` in turns, until all have ended. `name` describes one by its index.
pub fn run_group(
    threads: &mut [Thread],
    shader: &Shader,
    host: &mut dyn Host,
    name: impl Fn(usize) -> String,
) -> Result {
    let everyone = u64::MAX >> (64 - threads.len());
    let (mut ended, mut waiting, mut steps) = (0u64, 0u64, 0);
    while ended != everyone {
        if ended | waiting == everyone {
            let index = waiting.trailing_zeros() as usize;
            return Err(threads[index].locate(shader, deadlock(threads)).within(name(index)));
        }
        for (index, thread) in threads.iter_mut().enumerate() {
            if (ended | waiting) >> index & 1 == 0 {
                let steps_before = thread.steps();
                let pause = match thread.watch {
                    Some(_) => trace::resume(thread, shader, host, &name(index)),
                    None => thread.resume(shader, host),
                };
                match pause.map_err(|fault| fault.within(name(index)))? {
                    Pause::Ended => ended |= 1 << index,
                    Pause::Waiting => waiting |= 1 << index,
                    Pause::Preempted => {}
                }
                steps += thread.steps() - steps_before;
                if steps > shader.group_limit && ended != everyone {
                    let who = if everyone == 1 { "the thread has" } else { "the threads of its group have" };
                    let runaway = fault!("runaway loop: {who} taken over {} steps", shader.group_limit);
                    return Err(thread.locate(shader, runaway).within(name(index)));
                }
            }
        }
        if threads.iter().all(|thread| thread.at_barrier) {
            threads.iter_mut().for_each(Thread::pass_barrier);
            waiting = 0;
        }
    }
    let stranded = threads.iter().position(|thread| thread.at_barrier);
    ensure!(stranded.is_none(), "{} ends at a barrier that the others never reach", name(stranded.unwrap_or(0)));
    Ok(())
}

fn deadlock(threads: &[Thread]) -> Fault {
    let missing = threads.iter().position(|thread| !thread.at_barrier).unwrap_or(0);
    fault!("barrier deadlock: thread {missing} of the group never arrives")
}
