//! The data port's messages on texels.

use tepui_isa::message::Kind;
use tepui_isa::state::{Format, SurfaceType, Usage};

use super::{Call, Resources, Surface, atomic};
use crate::fault::{Result, bail, ensure};
use crate::word::{Lanes, Word, ones};

/// u, v, r and the level.
const MAX_COORDINATES: usize = 4;

pub fn serve(call: &mut Call, resources: &Resources) -> Result {
    let (index, high, data, returned) = match call.kind() {
        Kind::Typed { surface, high, write: true, channels } => (surface, high, channels.count_ones(), 0),
        Kind::Typed { surface, high, write: false, channels } => (surface, high, 0, channels.count_ones()),
        Kind::TypedAtomic { surface, high, op, returns } => (surface, high, op.operands().into(), returns.into()),
        kind => bail!("{kind:?} is not a typed message"),
    };
    let expected = call.expected();
    ensure!(
        expected == returned as usize,
        "the message expects {expected} registers back, and its kind returns {returned}"
    );
    let (first, data) = (usize::from(call.has_header()), call.sent().saturating_sub(data as usize));
    ensure!((first + 1..=first + MAX_COORDINATES).contains(&data), "the message's length leaves no 1 to 4 coordinates");
    ensure!(call.has_header() || !resources.target.machine().typed_headers, "a typed message needs a header");
    let mut lanes = call.lanes;
    if call.has_header() {
        lanes &= call.header(7, 0xffff, "pixel mask")? >> if high { 8 } else { 0 };
    }
    if lanes == 0 {
        return Ok(());
    }
    let surface = resources.surface(index)?;
    let mut results = [Lanes::ZERO; 4];
    for lane in ones(lanes) {
        let mut coordinates = [Word::ZERO; MAX_COORDINATES];
        (first..data).for_each(|register| coordinates[register - first] = call.dword(register, lane));
        let address = locate(surface, coordinates, lane)?;
        let operand = |position: usize| call.dword(data + position, lane);
        let result = access(call.kind(), resources, surface, address, operand);
        let result = result.map_err(|fault| fault.within(format_args!("surface {index}")))?;
        results.iter_mut().zip(result).for_each(|(lanes, word)| lanes.set(lane, word));
    }
    results.iter().enumerate().for_each(|(register, values)| call.reply(register, values, lanes));
    Ok(())
}

fn locate(surface: &Surface, [u, v, r, lod]: [Word; MAX_COORDINATES], lane: usize) -> Result<Option<u64>> {
    let unknown = surface.position([u.unknown, v.unknown, r.unknown]) != [0; 3] || lod.unknown != 0;
    ensure!(!unknown, "a coordinate of lane {lane} is undefined");
    ensure!(surface.samples == 1, "typed messages on multisampled surfaces are not modelled");
    Ok(surface.address(&surface.view_level(lod.bits), surface.position([u.bits, v.bits, r.bits]), 0))
}

/// One lane's access. The result is in the order of the response's registers.
fn access(
    kind: Kind,
    resources: &Resources,
    surface: &Surface,
    address: Option<u64>,
    operand: impl Fn(usize) -> Word,
) -> Result<[Word; 4]> {
    let (memory, mut result) = (resources.memory, [Word::ZERO; 4]);
    match kind {
        Kind::Typed { write: false, channels, .. } => {
            surface.require(Usage::READ, "read by a typed message")?;
            let texel = surface.read(memory, address);
            ones(channels.into()).enumerate().for_each(|(position, channel)| result[position] = texel[channel]);
        }
        Kind::Typed { channels, .. } => {
            surface.require(Usage::WRITE, "written by a typed message")?;
            let mut texel = [Word::UNDEFINED; 4];
            ones(channels.into()).enumerate().for_each(|(position, channel)| texel[channel] = operand(position));
            address.map_or(Ok(()), |address| surface.codec.store(memory, address, &texel, 0xf))?;
        }
        Kind::TypedAtomic { op, .. } => {
            let format = surface.state.surface_format;
            let suits = matches!(format, Format::R32_UINT | Format::R32_SINT | Format::R32_FLOAT);
            ensure!(suits || surface.kind() == SurfaceType::Null, "the format {} has no atomics", format.name());
            if let Some(address) = address {
                let operands = [0, 1].map(|position| [operand(position), Word::ZERO]);
                let (new, returned) = atomic::apply(op, false, [memory.load(address, 4), Word::ZERO], operands);
                memory.store(address, 4, new[0])?;
                result[0] = returned[0];
            }
        }
        _ => {}
    }
    Ok(result)
}
