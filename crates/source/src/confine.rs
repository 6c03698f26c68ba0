//! Runs a compiler that has no limits of its own in a forked process, whose time and memory have.
//!
//! A few lines of macros or nested types can keep glslang busy for hours, and no look at the text finds them all.

#![allow(unsafe_code)]

use crate::Error;
use crate::limits::{MEMORY_BYTES, TIME, TIME_FOR_A_TOKEN};
use serde::{Serialize, de::DeserializeOwned};
use std::ffi::c_int;
use std::io::{self, PipeWriter, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{mem, ptr};

/// How often a child looks at what it has used.
const TICK: Duration = Duration::from_millis(10);

const OUT_OF_TIME: c_int = 101;
const OUT_OF_MEMORY: c_int = 102;

/// [`TIME`], on this machine. Whoever forks holds this lock, so no child starts in the middle of [`set_up`].
static ALLOWANCE: Mutex<Duration> = Mutex::new(TIME);
/// Set only in a child.
static MOST_MICROSECONDS: AtomicU64 = AtomicU64::new(0);
static MOST_KIB: AtomicU64 = AtomicU64::new(0);
static MICROSECONDS_FOR_A_TOKEN: AtomicU64 = AtomicU64::new(0);

/// Does trusted work in this process, so that every child inherits its results.
///
/// Where that alone takes longer than [`TIME`], as in an unoptimized build, all else is slow too, and gets as long.
pub fn set_up(work: impl FnOnce()) {
    let mut allowance = ALLOWANCE.lock().unwrap_or_else(PoisonError::into_inner);
    let start = Usage::of(libc::RUSAGE_THREAD).time;
    work();
    *allowance = allowance.max(Usage::of(libc::RUSAGE_THREAD).time - start);
}

/// Gives the running work the time to read so many more tokens.
pub fn allow_tokens(count: usize) {
    MOST_MICROSECONDS.fetch_add(count as u64 * MICROSECONDS_FOR_A_TOKEN.load(Relaxed), Relaxed);
}

/// `tool` and `file` are for messages. Nothing but its result is left of what `work` does.
pub fn run<T: Serialize + DeserializeOwned>(
    tool: &str,
    file: &str,
    work: impl FnOnce() -> Result<T, Error>,
) -> Result<T, Error> {
    let (answer, status) =
        in_child(work).map_err(|error| Error::new(format!("{file}: cannot start a process for {tool}: {error}")))?;
    let problem = match (postcard::from_bytes::<Result<_, String>>(&answer), libc::WEXITSTATUS(status)) {
        (Ok(result), _) => return result.unwrap_or_else(|cause| panic!("{cause}")),
        (_, OUT_OF_TIME) => "is past the limit of processor time for a source of this size".into(),
        (_, OUT_OF_MEMORY) => format!("is past the limit of {} MiB of memory", MEMORY_BYTES >> 20),
        _ => format!("ran out of stack or memory, or crashed (signal {})", libc::WTERMSIG(status)),
    };
    Err(Error::limit(format!("{file}: {tool} {problem}; look for deep nesting, or a huge macro, type or constant")))
}

/// What the child wrote, and its status as `waitpid` gives it.
fn in_child<T: Serialize>(work: impl FnOnce() -> T) -> io::Result<(Vec<u8>, c_int)> {
    let allowance = ALLOWANCE.lock().unwrap_or_else(PoisonError::into_inner);
    let (mut reader, writer) = io::pipe()?;
    // SAFETY: the child never returns. Of what other threads may hold, it needs only the allocator, which `fork` readies.
    let child = match unsafe { libc::fork() } {
        -1 => return Err(io::Error::last_os_error()),
        0 => {
            drop(reader);
            watch_self(*allowance);
            answer(writer, work)
        }
        child => child,
    };
    // In this order, so that no other child inherits the pipe's end and keeps it open.
    drop(writer);
    drop(allowance);
    let (mut answer, mut status) = (Vec::new(), 0);
    let read = reader.read_to_end(&mut answer);
    drop(reader);
    // SAFETY: `status` outlives the call. If the host reaps children itself, the answer alone tells of success.
    while unsafe { libc::waitpid(child, &mut status, 0) } == -1
        && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
    {}
    read.map(|_| (answer, status))
}

fn answer<T: Serialize>(mut pipe: PipeWriter, work: impl FnOnce() -> T) -> ! {
    let result = panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let cause = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        cause.unwrap_or_default().to_owned()
    });
    let written = postcard::to_allocvec(&result).is_ok_and(|bytes| pipe.write_all(&bytes).is_ok());
    // SAFETY: it runs none of the parent's exit handlers.
    unsafe { libc::_exit((!written).into()) }
}

/// Makes this process end itself once it is past a limit, and crash quietly.
fn watch_self(allowance: Duration) {
    MOST_MICROSECONDS.store(allowance.as_micros() as u64, Relaxed);
    MICROSECONDS_FOR_A_TOKEN
        .store(TIME_FOR_A_TOKEN.mul_f64(allowance.div_duration_f64(TIME)).as_micros() as u64, Relaxed);
    MOST_KIB.store(Usage::of(libc::RUSAGE_SELF).peak_kib + (MEMORY_BYTES >> 10), Relaxed);
    let tick = libc::timeval { tv_sec: 0, tv_usec: TICK.as_micros() as _ };
    // SAFETY: each pointer is to a value that outlives its call, and `on_tick` makes only system calls.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        libc::close(libc::STDERR_FILENO);
        for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGABRT] {
            libc::signal(signal, libc::SIG_DFL);
        }
        libc::signal(libc::SIGPROF, on_tick as extern "C" fn(c_int) as libc::sighandler_t);
        libc::sigprocmask(libc::SIG_SETMASK, &mem::zeroed(), ptr::null_mut());
        libc::setitimer(libc::ITIMER_PROF, &libc::itimerval { it_interval: tick, it_value: tick }, ptr::null_mut());
    }
}

extern "C" fn on_tick(_: c_int) {
    let status = match Usage::of(libc::RUSAGE_SELF) {
        Usage { peak_kib, .. } if peak_kib > MOST_KIB.load(Relaxed) => OUT_OF_MEMORY,
        Usage { time, .. } if time > Duration::from_micros(MOST_MICROSECONDS.load(Relaxed)) => OUT_OF_TIME,
        _ => return,
    };
    // SAFETY: a signal handler may call it.
    unsafe { libc::_exit(status) }
}

struct Usage {
    time: Duration,
    peak_kib: u64,
}

impl Usage {
    fn of(who: c_int) -> Self {
        // SAFETY: the structure is all integers, and outlives the call.
        let usage = unsafe {
            let mut usage = mem::zeroed();
            libc::getrusage(who, &mut usage);
            usage
        };
        let duration = |time: libc::timeval| Duration::new(time.tv_sec as u64, 1000 * time.tv_usec as u32);
        Self { time: duration(usage.ru_utime) + duration(usage.ru_stime), peak_kib: usage.ru_maxrss as u64 }
    }
}
