//! Pipeline state that changes the code.

use crate::settings::{look_up, number, switch};
use crate::{Error, TessDomain};
use alloc::format;
use alloc::vec::Vec;
use core::ops::RangeInclusive;

/// Pipeline state that changes the code, and that shaders do not say.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Key {
    /// Vertices in an input patch, up to 32. By default, as many as the control shader puts out, or 3 without one.
    pub patch_vertices: Option<u32>,
    /// For a control shader that is compiled without its evaluation shader. Triangles by default.
    pub tess_domain: Option<TessDomain>,
    /// Samples in a pixel: 1, which is the default, 2, 4, 8 or 16.
    pub samples: u32,
    /// How many colour targets are bound, up to 8. By default, one for each location up to the last that is written.
    pub color_targets: Option<u32>,
    /// Whether reads past the end of a uniform buffer must give zero, which keeps them from being pushed.
    /// Storage buffers are always checked, by the hardware. Off by default.
    pub robust: bool,
    /// The length of a descriptor array that has none. 64 by default.
    pub unsized_array_length: u32,
    /// The size of a TGSI shader's shared memory. By default 32 KiB, which is all that OpenGL promises.
    pub tgsi_shared_bytes: u32,
    /// The size of a work group, for TGSI that leaves it open. 64 by 1 by 1 by default.
    pub tgsi_block_size: [u32; 3],
}

impl Default for Key {
    fn default() -> Self {
        let key = tepui_intel::Key::default();
        Self {
            patch_vertices: key.patch_vertices,
            tess_domain: key.tess_domain.map(Into::into),
            samples: key.samples,
            color_targets: key.color_targets,
            robust: key.robust,
            unsized_array_length: key.unsized_array_length,
            tgsi_shared_bytes: key.tgsi_shared_bytes,
            tgsi_block_size: key.tgsi_block_size,
        }
    }
}

type Setter = fn(&mut Key, &str) -> Result<(), Error>;

pub(crate) const FIELDS: &[(&str, Setter)] = &[
    ("patch_vertices", |key, value| number(value).map(|count| key.patch_vertices = Some(count))),
    ("tess_domain", |key, value| look_up(DOMAINS, value).map(|domain| key.tess_domain = Some(domain))),
    ("samples", |key, value| number(value).map(|count| key.samples = count)),
    ("color_targets", |key, value| number(value).map(|count| key.color_targets = Some(count))),
    ("robust", |key, value| switch(value).map(|robust| key.robust = robust)),
    ("unsized_array_length", |key, value| number(value).map(|count| key.unsized_array_length = count)),
    ("tgsi_shared_bytes", |key, value| number(value).map(|bytes| key.tgsi_shared_bytes = bytes)),
    ("tgsi_block_size", |key, value| three_numbers(value).map(|size| key.tgsi_block_size = size)),
];
const DOMAINS: &[(&str, TessDomain)] =
    &[("triangles", TessDomain::Triangles), ("quads", TessDomain::Quads), ("isolines", TessDomain::Isolines)];

impl Key {
    /// Sets a field by its name, as `--key NAME=VALUE` does. After an error the key is as it was.
    ///
    /// ```
    /// let mut key = tepui::Key::default();
    /// key.set("tgsi_block_size", "8,8,1")?;
    /// assert_eq!(key.tgsi_block_size, [8, 8, 1]);
    /// assert!(key.set("samples", "3").is_err());
    /// # Ok::<(), tepui::Error>(())
    /// ```
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), Error> {
        let mut changed = self.clone();
        look_up(FIELDS, &name.replace('-', "_"))?(&mut changed, value)?;
        changed.check().map(|()| *self = changed)
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        within("patch_vertices", self.patch_vertices, 1..=32)?;
        within("color_targets", self.color_targets, 0..=8)?;
        within("unsized_array_length", [self.unsized_array_length], 1..=u32::MAX)?;
        within("tgsi_shared_bytes", [self.tgsi_shared_bytes], 1..=1 << 16)?;
        within("tgsi_block_size", self.tgsi_block_size, 1..=1024)?;
        match self.samples {
            1 | 2 | 4 | 8 | 16 => Ok(()),
            other => Err(Error::invalid(format!("samples: {other} is not one of 1, 2, 4, 8, 16"))),
        }
    }

    pub(crate) fn for_back_end(&self) -> tepui_intel::Key {
        let mut key = tepui_intel::Key::default();
        key.patch_vertices = self.patch_vertices;
        key.tess_domain = self.tess_domain.map(Into::into);
        key.samples = self.samples;
        key.color_targets = self.color_targets;
        key.robust = self.robust;
        key.unsized_array_length = self.unsized_array_length;
        key.tgsi_shared_bytes = self.tgsi_shared_bytes;
        key.tgsi_block_size = self.tgsi_block_size;
        key
    }
}

fn within(name: &str, values: impl IntoIterator<Item = u32>, range: RangeInclusive<u32>) -> Result<(), Error> {
    match values.into_iter().find(|value| !range.contains(value)) {
        Some(value) => Err(Error::invalid(format!("{name}: {value} is not from {} to {}", range.start(), range.end()))),
        None => Ok(()),
    }
}

fn three_numbers(text: &str) -> Result<[u32; 3], Error> {
    let numbers = text.split(',').map(number).collect::<Result<Vec<_>, _>>()?;
    numbers.try_into().map_err(|_| Error::invalid(format!("`{text}` is not three numbers, as in 8,8,1")))
}
