//! Compares what the interpreter and the simulator leave in memory, word by word.

use crate::Error;
use crate::reference::Reading;
use crate::world::{Region, World};
use std::fmt;
use tepui_ir::interpreter::Bytes;

#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// The 32-bit words that either side changed, and that the shader defines.
    pub compared: u64,
    pub differing: u64,
    pub first: Option<Difference>,
}

#[derive(Clone, Debug)]
pub struct Difference {
    place: String,
    lanes: u32,
    expected: u32,
    /// `None` if undefined.
    found: Option<u32>,
}

/// Whether a shader's results can depend on a [`Reading`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Definition {
    Complete,
    /// Only the words on which the readings agree are expected.
    Unknown,
}

impl Comparison {
    /// `interpret` gives the contents of the world's regions.
    pub(crate) fn run(
        world: &mut World,
        definition: Definition,
        lanes: u32,
        interpret: impl Fn(&World, Reading) -> Result<Vec<Bytes>, Error>,
        simulate: impl FnOnce(&mut World) -> Result<tepui_sim::Memory, Error>,
    ) -> Result<Self, Error> {
        let mut expected = interpret(world, Reading::Machine)?;
        if definition == Definition::Unknown {
            drop_disputed(&mut expected, interpret(world, Reading::Contrary)?);
        }
        let found = simulate(world)?;
        let mut comparison = Self::of(world, &expected, &found, lanes);
        for reading in Reading::further() {
            if comparison.differing == 0 || definition == Definition::Complete {
                break;
            }
            drop_disputed(&mut expected, interpret(world, reading)?);
            comparison = Self::of(world, &expected, &found, lanes);
        }
        Ok(comparison)
    }

    fn of(world: &World, expected: &[Bytes], found: &tepui_sim::Memory, lanes: u32) -> Self {
        let mut comparison = Self::default();
        for (region, expected) in world.regions.iter().zip(expected) {
            let has_undefined = found.first_undefined(region.address, region.bytes.len()).is_some();
            let after = found.to_vec(region.address, region.bytes.len());
            let words = expected.0.chunks(4).zip(region.bytes.chunks(4).zip(after.chunks(4)));
            for (offset, (expected, (before, after))) in (0..).step_by(4).zip(words) {
                let defined = || (0..).zip(expected).filter_map(|(index, byte)| Some((index, (*byte)?)));
                let word = |bytes: &[u8]| defined().map(|(index, _)| u32::from(bytes[index]) << (8 * index)).sum();
                let is_lost = |(index, _)| found.first_undefined(region.address + (offset + index) as u64, 1).is_some();
                let expected = defined().map(|(index, byte)| u32::from(byte) << (8 * index)).sum();
                let found = Some(word(after)).filter(|_| !has_undefined || !defined().any(is_lost));
                let differs = found != Some(expected);
                comparison.compared += u64::from(differs || expected != word(before));
                comparison.differing += u64::from(differs);
                if differs && comparison.first.is_none() {
                    comparison.first = Some(Difference { place: place(region, offset), lanes, expected, found });
                }
            }
        }
        comparison
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.compared += other.compared;
        self.differing += other.differing;
        self.first = self.first.take().or(other.first);
    }
}

fn drop_disputed(expected: &mut [Bytes], other: Vec<Bytes>) {
    for (region, other) in expected.iter_mut().zip(other) {
        let disputed = region.0.chunks_mut(4).zip(other.0.chunks(4)).filter(|(word, other)| word != other);
        disputed.for_each(|(word, _)| word.fill(None));
    }
}

fn place(region: &Region, offset: usize) -> String {
    let mut texels = region.texels().into_iter().filter_map(|texel| Some((texel, region.texel(texel)?)));
    match texels.find(|(_, bytes)| bytes.contains(&offset)) {
        Some(([x, y, z, _], bytes)) => format!("{}, texel ({x}, {y}, {z}), byte {}", region.name, offset - bytes.start),
        None => format!("{}, byte {offset}", region.name),
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let spell = |word: u32| format!("{word:#010x} ({:?})", f32::from_bits(word));
        let (expected, found) = (spell(self.expected), self.found.map_or("an undefined value".into(), spell));
        write!(f, "{}: the interpreter gives {expected}, and the SIMD{} kernel {found}", self.place, self.lanes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrong_missing_and_stray_writes_differ_and_undefined_ones_do_not() {
        let mut world = World::new(Default::default());
        world.add_buffer("b".into(), vec![0; 24]).unwrap();
        let bytes = |words: [u32; 6]| words.map(u32::to_le_bytes).concat();
        let mut expected = Bytes::from(&bytes([0, 1, 2, 3, 0, 0])[..]);
        expected.0[20..].fill(None);
        let mut found = tepui_sim::Memory::new();
        found.write(world.regions[0].address, &bytes([0, 1, 9, 0, 9, 9]));

        let comparison = Comparison::of(&world, &[expected], &found, 8);
        assert_eq!((comparison.compared, comparison.differing), (4, 3));
        assert!(comparison.first.unwrap().to_string().starts_with("b, byte 8: the interpreter gives 0x00000002"));
    }
}
