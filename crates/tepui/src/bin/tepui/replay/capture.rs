//! The files of a capture: images of GPU memory, and what memory must hold afterwards.

use serde::Deserialize;
use serde::de::Error;
use serde_json::Number;
use std::path::Path;
use tepui_sim::Memory;

/// Starts a memory image, and gives its version.
pub const MAGIC: &[u8] = b"GPUMEM01";
/// Of the JSON, and of one that states none.
pub const VERSION: u32 = 1;
/// Of an image's file, and of the pages and page tables that the records touch.
pub const MOST_MEMORY_BYTES: usize = 384 << 20;

pub struct Capture {
    pub platform: String,
    pub steps: Vec<Step>,
}

/// One batch. Its image is written over what the steps before it left.
#[derive(Deserialize)]
pub struct Step {
    /// The file with the memory image, in the same folder.
    #[serde(deserialize_with = "file_name")]
    pub memory: String,
    expect: Vec<Expectation>,
}

#[derive(Deserialize)]
struct Expectation {
    #[serde(default)]
    name: String,
    #[serde(deserialize_with = "hexadecimal")]
    address: u64,
    #[serde(rename = "type")]
    element: Element,
    values: Vec<Number>,
    #[serde(default)]
    tolerance: f64,
    #[serde(default)]
    relative: f64,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Element {
    U8,
    U16,
    U32,
    U64,
    F16,
    F32,
    F64,
}

fn hexadecimal<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    let text = String::deserialize(deserializer)?;
    let address = text.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
    address.ok_or_else(|| D::Error::custom(format_args!("`{text}` is not an address such as 0x1000")))
}

fn file_name<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let name = String::deserialize(deserializer)?;
    let is_plain = Path::new(&name).file_name() == Some(name.as_ref());
    if is_plain {
        Ok(name)
    } else {
        Err(D::Error::custom(format_args!("`{name}` is not a file in the capture's folder")))
    }
}

impl Element {
    fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 | Self::F16 => 2,
            Self::U32 | Self::F32 => 4,
            Self::U64 | Self::F64 => 8,
        }
    }

    fn as_float(self, bits: u64) -> Option<f64> {
        match self {
            Self::F16 => Some(half::f16::from_bits(bits as u16).to_f64()),
            Self::F32 => Some(f32::from_bits(bits as u32).into()),
            Self::F64 => Some(f64::from_bits(bits)),
            _ => None,
        }
    }
}

impl Capture {
    /// The first step's fields stand beside the capture's own.
    pub fn parse(text: &str) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<u32>,
        }
        #[derive(Deserialize)]
        struct Stored {
            platform: String,
            #[serde(deserialize_with = "file_name")]
            memory: String,
            expect: Vec<Expectation>,
            #[serde(default)]
            then: Vec<Step>,
        }
        if let Some(other) = serde_json::from_str::<Versioned>(text)?.version.filter(|&version| version != VERSION) {
            return Err(Error::custom(format_args!("the capture is of version {other}, and tepui reads {VERSION}")));
        }
        let Stored { platform, memory, expect, then } = serde_json::from_str(text)?;
        Ok(Self { platform, steps: [Step { memory, expect }].into_iter().chain(then).collect() })
    }
}

impl Step {
    pub fn expects_nothing(&self) -> bool {
        self.expect.iter().all(|expected| expected.values.is_empty())
    }

    /// Describes the first value that is not as expected.
    pub fn check(&self, memory: &Memory) -> Result<(), String> {
        let values =
            || self.expect.iter().flat_map(|expected| (0..expected.values.len()).map(move |index| (expected, index)));
        let mut wrong = values().filter_map(|(expected, index)| expected.check(memory, index).err());
        let Some(first) = wrong.next() else { return Ok(()) };
        Err(format!("{first} ({} of {} values differ)", 1 + wrong.count(), values().count()))
    }
}

impl Expectation {
    fn check(&self, memory: &Memory, index: usize) -> Result<(), String> {
        let (size, expected) = (self.element.bytes(), &self.values[index]);
        let address = self.address.wrapping_add((index * size) as u64);
        let mut bytes = [0; 8];
        memory.read(address, &mut bytes[..size]);
        let bits = u64::from_le_bytes(bytes);
        let close = |found: f64, want: f64| (found - want).abs() <= self.tolerance.max(self.relative * want.abs());
        let found = match self.element.as_float(bits) {
            _ if memory.first_undefined(address, size).is_some() => "an undefined value".into(),
            Some(found) if expected.as_f64().is_some_and(|want| close(found, want)) => return Ok(()),
            Some(found) => found.to_string(),
            None if expected.as_u64() == Some(bits) => return Ok(()),
            None => bits.to_string(),
        };
        Err(format!("{}[{index}] at {address:#x}: expected {expected}, found {found}", self.name))
    }
}

/// Writes an image into `memory`, and returns the address of its batch.
pub fn load(image: &[u8], memory: &mut Memory) -> Result<u64, &'static str> {
    const TRUNCATED: &str = "the file ends in the middle of a record";
    fn number(rest: &mut &[u8]) -> Result<u64, &'static str> {
        rest.split_off(..8).and_then(|bytes| bytes.try_into().ok()).map(u64::from_le_bytes).ok_or(TRUNCATED)
    }
    let mut rest = image.strip_prefix(MAGIC).ok_or("the file does not start with GPUMEM01")?;
    let batch = number(&mut rest)?;
    while !rest.is_empty() {
        let (address, length) = (number(&mut rest)?, number(&mut rest)?);
        memory
            .write(address, usize::try_from(length).ok().and_then(|length| rest.split_off(..length)).ok_or(TRUNCATED)?);
        if memory.given_bytes() > MOST_MEMORY_BYTES {
            return Err("the records touch pages past the limit of 384 MiB");
        }
    }
    Ok(batch)
}
