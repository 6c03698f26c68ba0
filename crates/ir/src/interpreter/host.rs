//! What the interpreter asks of its caller.

use super::{Bits, Problem};
use crate::{AluOp, Interpolation, ResourceId, Scalar, Slot, Space, SystemValue, Tex, Width};
use alloc::vec;
use alloc::vec::Vec;

/// One invocation's texture instruction.
#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    pub tex: Tex,
    /// In the order of [`crate::TexArgs`], whose lengths [`Tex::arg_counts`] gives.
    pub operands: &'a [u32],
    /// For the kinds that take derivatives, the first three coordinates in each invocation of the quad.
    pub quad: Option<[[u32; 3]; 4]>,
}

/// The world around a group of invocations. A host need only provide what its shaders use.
pub trait Host {
    /// Every arithmetic op comes here, so that a host can round, flush and approximate as some machine does.
    /// By default, denormals are kept and results are rounded to nearest.
    fn arithmetic(&mut self, op: AluOp, width: Width, operands: &[Scalar]) -> Scalar {
        op.eval(width, operands)
    }

    /// The memory behind a uniform buffer, a storage buffer or the push constants, and `offset` again; for a device
    /// address, the memory that holds it and the place there. Past the end, buffers read zero and drop stores.
    fn memory(&mut self, _space: Space, _index: u32, _offset: u64) -> Result<(&mut Bytes, u64), Problem> {
        Err(Problem::NotProvided("such buffer"))
    }

    /// Not asked for what the interpreter knows: places in the work group and subgroup, and who is a helper.
    fn system(&mut self, _invocation: u32, _which: SystemValue) -> Result<u32, Problem> {
        Err(Problem::NotProvided("such system value"))
    }

    fn is_helper(&self, _invocation: u32) -> bool {
        false
    }

    fn input(&mut self, _invocation: u32, _vertex: u32, _slot: Slot, _component: u8) -> Result<Bits, Problem> {
        Err(Problem::NotProvided("inputs"))
    }

    /// `at` is the sample or the offset, where `how` takes one.
    fn interpolate(
        &mut self,
        invocation: u32,
        slot: Slot,
        component: u8,
        _how: Interpolation,
        _at: &[u32],
    ) -> Result<Bits, Problem> {
        self.input(invocation, 0, slot, component)
    }

    fn texture(&mut self, _sample: Sample) -> Result<[Bits; 4], Problem> {
        Err(Problem::NotProvided("textures"))
    }

    /// `place` is the descriptor index, the coordinates, and the sample of a multisampled image.
    fn read_image(&mut self, _image: ResourceId, _place: &[u32]) -> Result<[Bits; 4], Problem> {
        Err(Problem::NotProvided("images"))
    }

    fn write_image(&mut self, _image: ResourceId, _place: &[u32], _texel: [Bits; 4]) -> Result<(), Problem> {
        Err(Problem::NotProvided("images"))
    }

    fn image_size(&mut self, _image: ResourceId, _index: u32) -> Result<[Bits; 4], Problem> {
        Err(Problem::NotProvided("images"))
    }
}

/// Memory, in which `None` is an undefined byte.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bytes(pub Vec<Option<u8>>);

impl From<&[u8]> for Bytes {
    fn from(bytes: &[u8]) -> Self {
        Self(bytes.iter().copied().map(Some).collect())
    }
}

impl Bytes {
    pub fn undefined(length: usize) -> Self {
        Self(vec![None; length])
    }

    pub(super) fn number(&mut self, offset: u64, width: Width) -> Option<&mut [Option<u8>]> {
        self.0.get_mut(usize::try_from(offset).ok()?..)?.get_mut(..width.bytes() as usize)
    }
}
