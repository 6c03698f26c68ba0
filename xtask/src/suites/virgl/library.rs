//! The C interface of virglrenderer. It is loaded when needed, so that nothing else depends on it.

#![allow(unsafe_code, reason = "this is the boundary to C")]

use anyhow::{Context as _, Result, ensure};
use libloading::Library;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{from_mut, from_ref, null_mut};
use std::sync::Mutex;

const USE_EGL: c_int = 1;
const USE_SURFACELESS: c_int = 8;

/// Version 1 of `virgl_renderer_callbacks`. With EGL it needs none of them.
#[repr(C)]
struct Callbacks(c_int, [usize; 4]);

/// `virgl_renderer_resource_create_args`, without its handle and what is the same for every resource here.
#[derive(Clone, Copy)]
pub struct Resource {
    pub target: u32,
    pub format: u32,
    pub bind: u32,
    pub size: [u32; 2],
}

#[repr(C)]
struct IoVec(*mut u8, usize);

static LOG: Mutex<String> = Mutex::new(String::new());

unsafe extern "C" {
    fn vsnprintf(buffer: *mut c_char, size: usize, format: *const c_char, arguments: *mut c_void) -> c_int;
}

/// A `va_list` is passed by address on x86-64 and on AArch64.
unsafe extern "C" fn log(format: *const c_char, arguments: *mut c_void) {
    let mut buffer = [0; 1024];
    // SAFETY: the caller's arguments fit its format, and the result ends in a NUL within the buffer.
    let text = unsafe {
        vsnprintf(buffer.as_mut_ptr(), buffer.len(), format, arguments);
        CStr::from_ptr(buffer.as_ptr())
    };
    if let Ok(mut log) = LOG.lock() {
        log.push_str(&text.to_string_lossy());
    }
}

fn take_log() -> String {
    LOG.lock().map(|mut log| std::mem::take(&mut *log)).unwrap_or_default()
}

/// Calls a function of the library, with the types that `virglrenderer.h` gives it.
macro_rules! call {
    ($self:ident.$name:ident($($argument:expr => $ty:ty),*) $(-> $result:ty)?) => {{
        // SAFETY: the signature is the header's, and every pointer outlives the library's use of it.
        unsafe {
            let name = stringify!($name).as_bytes();
            $self.library.get::<unsafe extern "C" fn($($ty),*) $(-> $result)?>(name)?($($argument),*)
        }
    }};
}

/// The library has global state, and is for one thread.
pub struct Renderer {
    library: &'static Library,
    resources: u32,
}

const CONTEXT: u32 = 1;

impl Renderer {
    pub fn start() -> Result<Self> {
        // SAFETY: the library's initializers do nothing unusual. It stays loaded, as its drivers leave threads behind.
        let library = unsafe { Library::new("libvirglrenderer.so.1") }.context("install libvirglrenderer-dev")?;
        let this = Self { library: Box::leak(Box::new(library)), resources: 0 };
        static CALLBACKS: Callbacks = Callbacks(1, [0; 4]);
        let callbacks = from_ref(&CALLBACKS);
        call!(this.virgl_set_debug_callback(log => unsafe extern "C" fn(*const c_char, *mut c_void)) -> usize);
        let flags = USE_EGL | USE_SURFACELESS;
        let status = call!(this.virgl_renderer_init(
            callbacks => *const Callbacks, flags => c_int, callbacks => *const Callbacks
        ) -> c_int);
        ensure!(status == 0, "virglrenderer does not start; install libegl1 and libgl1-mesa-dri: {}", take_log());
        Ok(this)
    }

    /// Forgets every object and resource, and any error.
    pub fn reset(&mut self) -> Result<()> {
        call!(self.virgl_renderer_context_destroy(CONTEXT => u32));
        for handle in 1..=std::mem::take(&mut self.resources) {
            call!(self.virgl_renderer_resource_unref(handle => u32));
        }
        let status = call!(self.virgl_renderer_context_create(
            CONTEXT => u32, 5 => u32, c"tepui".as_ptr() => *const c_char
        ) -> c_int);
        let log = take_log();
        ensure!(status == 0, "no context: {log}");
        Ok(())
    }

    pub fn create(&mut self, Resource { target, format, bind, size: [width, height] }: Resource) -> Result<u32> {
        self.resources += 1;
        let arguments = [self.resources, target, format, bind, width, height, 1, 1, 0, 0, 0];
        let status = call!(self.virgl_renderer_resource_create(
            arguments.as_ptr() => *const u32, null_mut() => *mut IoVec, 0 => u32
        ) -> c_int);
        ensure!(status == 0, "no resource: {}", take_log());
        call!(self.virgl_renderer_ctx_attach_resource(CONTEXT => u32, self.resources => u32));
        Ok(self.resources)
    }

    /// Any message is a failure: some refusals are only logged.
    pub fn submit(&self, words: &[u32]) -> Result<()> {
        let status = call!(self.virgl_renderer_submit_cmd(
            words.as_ptr() => *const u32, CONTEXT => u32, words.len() as c_int => c_int
        ) -> c_int);
        let log = take_log();
        ensure!(
            status == 0 && log.is_empty(),
            "virglrenderer says: {}",
            log.lines().take(4).collect::<Vec<_>>().join(" / ")
        );
        Ok(())
    }

    /// Fills `bytes`, which is as large as the resource.
    pub fn read(&self, handle: u32, [width, height]: [u32; 2], bytes: &mut [u8]) -> Result<()> {
        let (region, mut memory) = ([0, 0, 0, width, height, 1], IoVec(bytes.as_mut_ptr(), bytes.len()));
        let status = call!(self.virgl_renderer_transfer_read_iov(
            handle => u32, CONTEXT => u32, 0 => u32, 0 => u32, 0 => u32, region.as_ptr() => *const u32, 0 => u64,
            from_mut(&mut memory) => *mut IoVec, 1 => c_int
        ) -> c_int);
        ensure!(status == 0, "cannot read back: {}", take_log());
        Ok(())
    }
}
