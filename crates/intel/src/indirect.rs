//! Messages whose descriptor is computed. All but the surface and the sampler is known, and rides along until encoding
//! in the send's unused third source.

use tepui_isa::message::Message;
use tepui_isa::{Access, Desc, Detail, Inst, SendInfo, Src};

/// The same send with its descriptor in `a0`.
pub fn through_address(mut send: Inst) -> Inst {
    if let Some(info @ SendInfo { desc: Desc::Imm(desc), .. }) = send.send_info() {
        send.detail = Detail::Send(SendInfo { desc: Desc::Address(0), ..info });
        send.src[2] = Src { imm: desc.into(), ..Src::NULL };
    }
    send
}

pub fn message(inst: &Inst) -> Option<Message> {
    let info = inst.send_info()?;
    Message::decode(info.sfid, info.desc.imm().unwrap_or(inst.src[2].imm as u32), info.ex_desc.imm()?).ok()
}

pub fn access(inst: &Inst) -> Access {
    let is_computed = matches!(inst.detail, Detail::Send(SendInfo { desc: Desc::Address(_), .. }));
    match is_computed.then(|| message(inst)).flatten() {
        Some(message) => Access::of_send(inst, message.lengths),
        None => Access::of(inst),
    }
}
