//! Keeps signals from leaving a file half written.

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};
use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError};

struct Flags {
    /// While it is set, a signal ends the process at once.
    idle: Arc<AtomicBool>,
    /// The signal that has come, or 0.
    pending: Arc<AtomicUsize>,
}

/// Makes a write past the limit on file size fail, as on a full disk, where it would kill the process.
pub fn survive_size_limit() {
    #[cfg(unix)]
    flag::register(signal_hook::consts::SIGXFSZ, Arc::default()).expect("this signal can be caught");
}

/// Runs `work`, one thread at a time. An interrupt that comes meanwhile ends the process afterwards.
pub fn uninterrupted<T>(work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    static FLAGS: Mutex<Option<Flags>> = Mutex::new(None);
    let mut flags = FLAGS.lock().unwrap_or_else(PoisonError::into_inner);
    let Flags { idle, pending } = match &*flags {
        Some(flags) => flags,
        None => flags.insert(install()?),
    };
    idle.store(false, SeqCst);
    // A handler that found the process idle may still be ending it.
    let result = if pending.load(SeqCst) == 0 { work() } else { Err(io::ErrorKind::Interrupted.into()) };
    idle.store(true, SeqCst);
    match pending.load(SeqCst) {
        0 => result,
        signal => low_level::emulate_default_handler(signal as i32).and(result),
    }
}

fn install() -> io::Result<Flags> {
    let flags = Flags { idle: Arc::default(), pending: Arc::default() };
    for signal in [SIGINT, SIGTERM] {
        flag::register_usize(signal, flags.pending.clone(), signal as usize)?;
        flag::register_conditional_default(signal, flags.idle.clone())?;
    }
    Ok(flags)
}
