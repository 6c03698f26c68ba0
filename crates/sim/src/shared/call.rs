//! One message in flight: the registers that it sends, and those that it gets back.

use tepui_isa::message::{Kind, Message, SURFACE_SHARED};

use crate::eu::Registers;
use crate::fault::{Result, ensure, fault};
use crate::word::{Lanes, Word, low_bits};

/// A message, and the numbers of its registers.
#[derive(Clone, Copy)]
pub struct Route {
    pub message: Message,
    pub first: usize,
    pub second: usize,
    pub response: Option<usize>,
    pub ends_thread: bool,
}

impl Route {
    /// The registers sent, with the header.
    fn sent(&self) -> usize {
        usize::from(self.message.lengths.payload + self.message.lengths.second)
    }

    /// Whether it is an atomic on memory that other work groups see.
    pub fn is_global_atomic(&self) -> bool {
        match self.message.kind {
            Kind::UntypedAtomic { surface, .. } => surface != SURFACE_SHARED,
            kind => matches!(kind, Kind::TypedAtomic { .. } | Kind::A64Atomic { .. }),
        }
    }

    /// What can be checked without a thread, for a send of `exec_size` lanes.
    pub fn check(&self, exec_size: u32) -> Result {
        let Message { kind, header, lengths } = self.message;
        ensure!(lengths.payload > 0, "the message is empty");
        ensure!(header || !kind.needs_header(), "the message needs a header");
        if let Some(shape) = kind.shape() {
            let (needed, sent) = (usize::from(u8::from(header) + shape.address + shape.data), self.sent());
            ensure!(sent == needed, "the message sends {sent} registers, and its kind takes {needed}");
            let (asked, returned) = (lengths.response, shape.response);
            ensure!(asked == returned, "the message expects {asked} registers back, and its kind returns {returned}");
        }
        let width = width(kind);
        ensure!(exec_size <= width, "the send has {exec_size} lanes, and its message has {width}");
        let can_end = matches!(kind, Kind::EndThread | Kind::Urb { write: true, .. } | Kind::RenderTargetWrite { .. });
        ensure!(can_end || !self.ends_thread, "this message cannot end a thread");
        ensure!(kind != Kind::EndThread || self.ends_thread, "the message to the thread spawner lacks EOT");
        Ok(())
    }
}

fn width(kind: Kind) -> u32 {
    match kind {
        Kind::Untyped { simd, .. }
        | Kind::UntypedAtomic { simd, .. }
        | Kind::ByteScattered { simd, .. }
        | Kind::DwordScattered { simd, .. }
        | Kind::A64Untyped { simd, .. }
        | Kind::A64Scattered { simd, .. }
        | Kind::Sample { simd, .. }
        | Kind::RenderTargetRead { simd, .. }
        | Kind::Interpolate { simd, .. } => simd.into(),
        Kind::Typed { .. } | Kind::TypedAtomic { .. } | Kind::A64Atomic { .. } | Kind::Urb { .. } => 8,
        Kind::EndThread | Kind::Barrier | Kind::Fence { .. } => 32,
        _ => 16,
    }
}

/// The response may overlap the payload, so a function reads all that it needs before it replies.
pub struct Call<'a> {
    pub route: &'a Route,
    pub registers: &'a mut Registers,
    /// The lanes that are enabled, from the instruction's lane 0.
    pub lanes: u32,
    pub unmasked: bool,
}

impl Call<'_> {
    pub fn kind(&self) -> Kind {
        self.route.message.kind
    }

    pub fn has_header(&self) -> bool {
        self.route.message.header
    }

    /// The registers sent, with the header.
    pub fn sent(&self) -> usize {
        self.route.sent()
    }

    /// The registers that the thread expects back.
    pub fn expected(&self) -> usize {
        self.route.message.lengths.response.into()
    }

    /// The first dword of register `index` of the message.
    #[inline]
    fn locate(&self, index: usize) -> Option<usize> {
        let (route, split) = (self.route, usize::from(self.route.message.lengths.payload));
        (index < self.sent())
            .then(|| 8 * if index < split { route.first + index } else { route.second + index - split })
    }

    /// A dword counted from the start of `register`. What was not sent is undefined.
    #[inline]
    pub fn dword(&self, register: usize, dword: usize) -> Word {
        self.locate(register + dword / 8).map_or(Word::UNDEFINED, |start| self.registers.get(start + dword % 8))
    }

    /// The bits in `mask` of a dword of the header, which must be defined.
    pub fn header(&self, dword: usize, mask: u32, what: &str) -> Result<u32> {
        let word = self.dword(0, dword).map(|bits| bits & mask);
        word.defined().ok_or_else(|| fault!("the {what} in dword {dword} of the header is undefined"))
    }

    /// A dword for each lane, from `register` and, for lanes 8 to 15, the next.
    #[inline(always)]
    pub fn vector(&self, register: usize) -> Lanes {
        let Some(low) = self.locate(register) else { return Lanes::UNDEFINED };
        self.registers.halves(low, self.locate(register + 1).unwrap_or(low))
    }

    /// Returns the dwords in `mask`, from the start of `register` of the response on.
    #[inline]
    pub fn reply(&mut self, register: usize, values: &Lanes, mask: u32) {
        let room = self.expected().saturating_sub(register).min(2) as u32;
        if let Some(start) = self.route.response.filter(|_| room > 0) {
            self.registers.set_lanes(8 * (start + register), values, mask & low_bits(8 * room));
        }
    }

    /// Returns `size` bytes, at `byte` of the response.
    pub fn reply_bytes(&mut self, byte: usize, size: u32, value: Word) {
        if let Some(start) = self.route.response.filter(|_| byte < 32 * self.expected()) {
            self.registers.set_narrow(32 * start + byte, size, value);
        }
    }

    pub fn forget_response(&mut self) {
        (0..self.expected()).for_each(|register| self.reply(register, &Lanes::UNDEFINED, 0xff));
    }
}
