//! Gives virtual registers their places, in one walk along the path that the thread takes.
//!
//! Phis are coalesced first, and scalars packed into shared registers. See `docs/architecture.md` for why the walk
//! needs no repair code at joins.

mod check;
mod coalesce;
mod file;
mod hints;
mod lives;
mod messages;
mod pack;
mod scan;
mod scratch;
mod spill;

use crate::mir::Code;
use crate::{Error, Options};
use alloc::vec::Vec;
use tepui_isa::Inst;

pub struct Allocated {
    pub insts: Vec<Inst>,
    /// The end of the spilled registers in the thread's scratch space.
    pub scratch_bytes: u32,
}

/// Code that is ready for allocation, and whose pressure is known.
pub struct Prepared {
    code: Code,
    lives: lives::Lives,
    /// The most registers that are live at once.
    pub pressure: u32,
}

impl Prepared {
    pub fn new(mut code: Code) -> Self {
        coalesce::coalesce(&mut code);
        let mut lives = lives::Lives::new(&code);
        let mut pressure = lives.peak_registers(&code);
        if pack::pack_scalars(&mut code, &mut lives, pressure) {
            pressure = lives.peak_registers(&code);
        }
        Self { code, lives, pressure }
    }

    /// Spills go from byte `scratch_start` on.
    pub fn allocate(&self, scratch_start: u32, options: &Options) -> Result<Allocated, Error> {
        let mut scan = scan::Scan::new(&self.code, &self.lives, self.pressure, scratch_start, options);
        scan.run()?;
        let (allocated, events) = scan.finish();
        if options.verify {
            let checked = check::check(&self.code, &allocated.insts, &events);
            checked.map_err(|found| Error::Internal { pass: "allocation", found })?;
        }
        Ok(allocated)
    }
}
