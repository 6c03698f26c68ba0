//! Sampling ops and the order of their operands.

use crate::func::Value;
use crate::shader::{Dim, ImageType, ResourceId};
use smallvec::SmallVec;

/// The result has four 32-bit components, whatever the kind. A comparison that does not gather is in the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TexKind {
    Sample,
    /// `level` is a bias.
    Bias,
    /// `level` is the level of detail.
    Lod,
    Grad,
    /// Integer coordinates. `level` is an integer level, or the sample of a multisampled image.
    Fetch,
    /// Gathers the given component.
    Gather(u8),
    /// The level that would be read, then the unclamped level of detail. Takes no array layer.
    QueryLod,
    /// The extents at integer `level`, then the layers (whole cubes). The fourth component is the number of levels.
    Size,
    /// The number of samples.
    Samples,
}

impl TexKind {
    pub fn takes_derivatives(self) -> bool {
        matches!(self, Self::Sample | Self::Bias | Self::QueryLod)
    }

    pub fn uses_sampler(self) -> bool {
        !matches!(self, Self::Fetch | Self::Size | Self::Samples)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tex {
    pub kind: TexKind,
    pub texture: ResourceId,
    /// The same as `texture` for a combined sampler, and for kinds that use none.
    pub sampler: ResourceId,
    pub dim: Dim,
    pub arrayed: bool,
    pub compare: bool,
    pub offset: bool,
    pub min_lod: bool,
    /// A descriptor index may differ between invocations.
    pub non_uniform: bool,
}

/// The operands of a [`Tex`], in order. Those that it does not take are empty. All have 32 bits.
#[derive(Clone, Copy, Debug, Default)]
pub struct TexArgs<'a> {
    /// The texture's and the sampler's index in their descriptor arrays.
    pub indices: &'a [Value],
    /// The array layer comes last.
    pub coords: &'a [Value],
    pub reference: &'a [Value],
    pub level: &'a [Value],
    pub ddx: &'a [Value],
    pub ddy: &'a [Value],
    pub offset: &'a [Value],
    pub min_lod: &'a [Value],
}

impl Tex {
    /// Without a sampler of its own, and without any of the options.
    pub fn plain(kind: TexKind, texture: ResourceId, ImageType { dim, arrayed, .. }: ImageType) -> Self {
        let [compare, offset, min_lod, non_uniform] = [false; 4];
        Self { kind, texture, sampler: texture, dim, arrayed, compare, offset, min_lod, non_uniform }
    }

    /// The length of each field of [`TexArgs`].
    pub fn arg_counts(&self) -> [usize; 8] {
        let axes = self.dim.axes();
        let coords = match self.kind {
            TexKind::Size | TexKind::Samples => 0,
            TexKind::QueryLod => axes,
            _ => axes + usize::from(self.arrayed),
        };
        let level = matches!(self.kind, TexKind::Bias | TexKind::Lod | TexKind::Fetch | TexKind::Size);
        let gradient = if self.kind == TexKind::Grad { axes } else { 0 };
        let offset = if self.offset { axes } else { 0 };
        [2, coords, self.compare.into(), level.into(), gradient, gradient, offset, self.min_lod.into()]
    }

    pub fn split<'a>(&self, mut args: &'a [Value]) -> TexArgs<'a> {
        let [indices, coords, reference, level, ddx, ddy, offset, min_lod] = self.arg_counts().map(|count| {
            let (field, rest) = args.split_at(count);
            args = rest;
            field
        });
        TexArgs { indices, coords, reference, level, ddx, ddy, offset, min_lod }
    }
}

impl TexArgs<'_> {
    pub fn join(&self) -> SmallVec<[Value; 16]> {
        let Self { indices, coords, reference, level, ddx, ddy, offset, min_lod } = *self;
        [indices, coords, reference, level, ddx, ddy, offset, min_lod].into_iter().flatten().copied().collect()
    }
}
