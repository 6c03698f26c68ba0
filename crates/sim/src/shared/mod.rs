//! The shared functions: what answers a thread's messages.

mod atomic;
mod call;
mod data_port;
mod local;
mod resources;
mod sampler;
mod surface;
mod typed;

pub use call::{Call, Route};
pub use local::LocalMemory;
pub use resources::Resources;
pub use surface::Surface;

use tepui_isa::message::Kind;

use crate::fault::{Result, bail};
use crate::word::Word;

/// The unit that launched a thread. It answers the messages that only its stage may send.
pub trait Host {
    fn shared_memory(&mut self) -> Result<&mut LocalMemory> {
        bail!("only compute threads have shared memory")
    }

    /// The thread arrives at the barrier that `id`, dword 2 of the message, names.
    fn barrier(&mut self, _id: Word) -> Result {
        bail!("this stage has no barrier")
    }

    fn end_compute_thread(&mut self) -> Result {
        bail!("only compute threads end at the thread spawner")
    }

    fn urb(&mut self, _call: &mut Call) -> Result {
        bail!("this stage cannot use the URB")
    }

    /// A message to a render target or to the pixel interpolator.
    fn pixels(&mut self, _call: &mut Call) -> Result {
        bail!("only pixel threads can send this message")
    }
}

pub fn serve(call: &mut Call, resources: &Resources, scratch: &mut LocalMemory, host: &mut dyn Host) -> Result {
    let _alone = call.route.is_global_atomic().then(|| resources.atomics.lock());
    match call.kind() {
        Kind::Sample { .. } => sampler::serve(call, resources),
        Kind::Typed { .. } | Kind::TypedAtomic { .. } => typed::serve(call, resources),
        Kind::Urb { .. } => host.urb(call),
        Kind::RenderTargetWrite { .. } | Kind::RenderTargetRead { .. } | Kind::Interpolate { .. } => host.pixels(call),
        Kind::Barrier if call.lanes == 0 => Ok(()),
        Kind::Barrier => host.barrier(call.dword(0, 2)),
        Kind::EndThread => host.end_compute_thread(),
        Kind::Fence { .. } => {
            // Every access has taken effect already. What comes back only marks the time.
            call.forget_response();
            Ok(())
        }
        _ => data_port::serve(call, resources, scratch, host),
    }
}
