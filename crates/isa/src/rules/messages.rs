//! Sends: their registers, their lengths, and the end of the thread.

use core::ops::Range;

use super::{Checked, Operand, Rule, require};
use crate::message::{Kind, Lengths, Message};
use crate::{AccessMode, Desc, GRF_COUNT, Inst, Reg, SendInfo, Sfid, Target};

/// The first register that the message that ends a thread may come from.
const FIRST_END_REGISTER: u32 = 112;
const MAX_SAMPLER_PAYLOAD: u8 = 11;

pub fn check(target: Target, inst: &Inst) -> Checked {
    let Some(info) = inst.send_info() else { return Ok(()) };
    require(target.has_split_send() || info.ex_desc == Desc::Imm(0), Rule::Unavailable, Operand::Whole)?;
    // What a descriptor in `a0` says is not known here: the least that it can say must fit.
    let second = u8::from(inst.src[1].reg != Reg::Null);
    let mut lengths = info.lengths().unwrap_or(Lengths { payload: 1, second, response: 0 });
    lengths.second = info.ex_desc.imm().map_or(second, |ex_desc| Lengths::decode(0, ex_desc).second);
    check_registers(inst, info, lengths)?;
    match (info.desc, info.ex_desc) {
        (Desc::Imm(desc), Desc::Imm(ex_desc)) => match Message::decode(info.sfid, desc, ex_desc) {
            Ok(message) if !target.machine().has_message(message.kind) => {
                require(false, Rule::Unavailable, Operand::Whole)
            }
            Ok(message) => check_message(&message, info.eot),
            Err(_) => require(false, Rule::KnownMessage, Operand::Whole),
        },
        _ => Ok(()),
    }
}

/// The `count` registers of an operand.
fn registers(reg: Reg, offset: u8, count: u8, operand: Operand) -> Result<Range<u32>, super::Violation> {
    let range = match reg {
        Reg::Grf(first) => first.into()..u32::from(first) + u32::from(count),
        _ => 0..0,
    };
    let absent = reg == Reg::Null && (count == 0 || operand == Operand::Dst);
    let present = matches!(reg, Reg::Grf(_)) && range.start < GRF_COUNT && range.end <= GRF_COUNT;
    require(offset == 0 && (absent || present), Rule::MessageRegisters, operand).map(|()| range)
}

fn overlap(one: &Range<u32>, other: &Range<u32>) -> bool {
    one.start.max(other.start) < one.end.min(other.end)
}

fn check_registers(inst: &Inst, info: SendInfo, lengths: Lengths) -> Checked {
    let [first, second, _] = &inst.src;
    let plain = inst.access == AccessMode::Align1;
    let split_if_needed = inst.op.is_split_send() || lengths.second == 0 && info.ex_desc.imm().is_some();
    require(plain && split_if_needed, Rule::MessageRegisters, Operand::Whole)?;
    require(lengths.payload > 0, Rule::MessageRegisters, Operand::Src(0))?;
    let payload = registers(first.reg, first.offset, lengths.payload, Operand::Src(0))?;
    let second = registers(second.reg, second.offset, lengths.second, Operand::Src(1))?;
    let response = registers(inst.dst.reg, inst.dst.offset, lengths.response, Operand::Dst)?;
    require(!overlap(&payload, &second), Rule::PayloadOverlap, Operand::Src(1))?;
    require(response.end < GRF_COUNT || !overlap(&response, &payload), Rule::ResponseOverlap, Operand::Dst)?;
    if info.eot {
        require(payload.start >= FIRST_END_REGISTER, Rule::EndRegisters, Operand::Src(0))?;
        require(second.is_empty() || second.start >= FIRST_END_REGISTER, Rule::EndRegisters, Operand::Src(1))?;
        let ends = matches!(info.sfid, Sfid::Urb | Sfid::RenderCache | Sfid::Sampler | Sfid::ThreadSpawner);
        require(lengths.response == 0 && (ends || info.ex_desc.imm().is_none()), Rule::EndMessage, Operand::Whole)?;
    }
    Ok(())
}

fn check_message(message: &Message, eot: bool) -> Checked {
    let Message { kind, header, lengths } = *message;
    require(header || !kind.needs_header(), Rule::MessageHeader, Operand::Whole)?;
    require(eot || kind != Kind::EndThread, Rule::EndMessage, Operand::Whole)?;
    let sent = lengths.payload + lengths.second;
    let (sends_enough, returns_enough) = match (kind, kind.shape()) {
        (_, Some(shape)) => (sent == u8::from(header) + shape.address + shape.data, lengths.response == shape.response),
        // A residency code takes a register more.
        (Kind::Sample { simd, .. }, _) => (sent <= MAX_SAMPLER_PAYLOAD, lengths.response <= simd / 2 + 1),
        (Kind::Urb { write, per_slot, channel_mask, .. }, _) => {
            let data = sent.checked_sub(1 + u8::from(per_slot) + u8::from(channel_mask));
            let (sends, returns) = if write { (u8::from(!eot)..=8, 0..=0) } else { (0..=0, 1..=8) };
            (data.is_some_and(|data| sends.contains(&data)), returns.contains(&lengths.response))
        }
        (Kind::Typed { write: false, channels, .. }, _) => (true, lengths.response == channels.count_ones() as u8),
        (Kind::TypedAtomic { returns, .. }, _) => (true, lengths.response == u8::from(returns)),
        (Kind::Fence { commit, .. }, _) => (sent == 1, lengths.response == u8::from(commit)),
        (Kind::Barrier | Kind::EndThread, _) => (sent == 1, lengths.response == 0),
        (Kind::Interpolate { simd, .. }, _) => (true, lengths.response == simd / 4),
        _ => (true, lengths.response == 0 || !kind.has_side_effects()),
    };
    require(sends_enough, Rule::MessageLength, Operand::Src(0))?;
    require(returns_enough, Rule::MessageLength, Operand::Dst)
}
