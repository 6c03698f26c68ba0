//! The `[vertex data]` section: a row of headers, then a row for each vertex.

use super::Section;
use super::formats::Named;
use super::words::Words;
use crate::error::{Result, bail};
use crate::script::{Column, VertexData};
use crate::values::Type;
use tepui_ir::NumberKind;
use tepui_isa::Target;
use tepui_isa::state::Usage;

const MOST_STRIDE_BYTES: u32 = 2048;

/// The width and the kind of each of OpenGL's types.
const GL_TYPES: [(&str, u32, &str); 9] = [
    ("byte", 8, "SINT"),
    ("ubyte", 8, "UINT"),
    ("short", 16, "SINT"),
    ("ushort", 16, "UINT"),
    ("int", 32, "SINT"),
    ("uint", 32, "UINT"),
    ("half", 16, "SFLOAT"),
    ("float", 32, "SFLOAT"),
    ("double", 64, "SFLOAT"),
];

pub(super) fn parse(section: &Section, target: Target) -> Result<VertexData> {
    let mut data = VertexData::default();
    let mut formats = Vec::new();
    section.each_line(|words, _| {
        if formats.is_empty() {
            formats = words.list(|words| add_column(words, &mut data, target))?;
            let align = formats.iter().map(|named| named.scalar.bytes).fold(1, u32::max);
            data.stride_bytes = data.stride_bytes.next_multiple_of(align);
            return Ok(());
        }
        let row = data.bytes.len();
        for (column, named) in data.columns.iter().zip(&formats) {
            data.bytes.resize(row + column.offset_bytes as usize, 0);
            for _ in 0..named.count {
                data.bytes.extend(&words.number(named.scalar)?.to_le_bytes()[..named.scalar.bytes as usize]);
            }
        }
        data.bytes.resize(row + data.stride_bytes as usize, 0);
        Ok(())
    })?;
    Ok(data)
}

fn add_column(words: &mut Words, data: &mut VertexData, target: Target) -> Result<Named> {
    let (attribute, locations_in, named) = words.parse("LOCATION/FORMAT or NAME/TYPE/SHAPE", header)?;
    let Some(format) = named.format.filter(|format| format.allows(target, Usage::VERTEX)) else {
        bail!("the target cannot fetch vertices in the format of attribute {attribute}");
    };
    let offset_bytes = data.stride_bytes.next_multiple_of(named.scalar.bytes);
    data.stride_bytes = offset_bytes + format.bytes();
    if data.stride_bytes > MOST_STRIDE_BYTES {
        bail!("a vertex takes more than {MOST_STRIDE_BYTES} bytes");
    }
    data.columns.push(Column { attribute: attribute.into(), locations_in, format, offset_bytes });
    Ok(named)
}

/// `LOCATION/FORMAT`, or `NAME[INDEX]/TYPE/SHAPE/COLUMN` where the index and the column are optional.
fn header(word: &str) -> Option<(&str, u32, Named)> {
    let (name, gl_type, shape, column) = match word.split('/').collect::<Vec<_>>()[..] {
        [location, format] => return Some((location, 0, Named::parse(format)?)),
        [name, gl_type, shape] => (name, gl_type, shape, 0),
        [name, gl_type, shape, column] => (name, gl_type, shape, column.parse::<u8>().ok()?),
        _ => return None,
    };
    let (name, index) = match name.strip_suffix(']').and_then(|rest| rest.split_once('[')) {
        Some((name, index)) => (name, index.parse::<u8>().ok()?),
        None => (name, 0),
    };
    let (_, bits, numeric) = GL_TYPES.into_iter().find(|(own, ..)| *own == gl_type)?;
    let ty = Type::named(shape);
    let rows = ty.map(|ty| ty.rows).or(shape.parse().ok())?;
    let numeric = match (numeric, ty.map(|ty| ty.scalar.kind)) {
        ("SINT", Some(NumberKind::Float)) => "SSCALED",
        ("UINT", Some(NumberKind::Float)) => "USCALED",
        _ => numeric,
    };
    let named = Named::plain(rows as usize, bits, numeric)?;
    let vectors = u32::from(index) * ty.map_or(1, |ty| ty.columns) + u32::from(column);
    Some((name, vectors * (rows * bits).div_ceil(128), named))
}
