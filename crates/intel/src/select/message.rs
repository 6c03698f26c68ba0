//! Puts messages together from operands, for as many lanes as each can take.

use super::Selector;
use super::emit::Lanes;
use super::flags::LIVE_PIXELS;
use super::flow::{Guard, guarded};
use super::val::{HALF, Home, Val};
use crate::mir::{Form, Mir, Part, Send};
use smallvec::SmallVec;
use tepui_ir::{Op, Value};
use tepui_isa::message::Kind;
use tepui_isa::{Dst, GRF_BYTES, Inst, Opcode, Type};

/// `None` stands for a dword in each lane whose contents do not matter.
pub type Operands = SmallVec<[Option<Val>; 12]>;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub lanes: Lanes,
    /// More lanes than this take several messages.
    pub most_lanes: u8,
    /// Registers that go first, as they are. With `has_header` the first of them are the header.
    pub leading: &'a [Part],
    pub has_header: bool,
    /// Each takes a dword for each lane, or two if it has 64 bits.
    pub parameters: &'a [Option<Val>],
    /// How many parameters belong with the leading registers rather than with the rest.
    pub split: usize,
    pub results: &'a [Option<Val>],
    /// A scalar that is added to the descriptor.
    pub index: Option<Val>,
    /// Whether helper and discarded pixels must be left out.
    pub only_live_pixels: bool,
    pub guard: Guard,
    pub ends_thread: bool,
}

impl Request<'_> {
    pub const fn new(lanes: Lanes) -> Self {
        Self {
            lanes,
            most_lanes: HALF,
            leading: &[],
            has_header: false,
            parameters: &[],
            split: 0,
            results: &[],
            index: None,
            only_live_pixels: false,
            guard: None,
            ends_thread: false,
        }
    }
}

/// The whole registers from `val` on.
pub fn registers(val: Val, registers: u8) -> Part {
    Part { vreg: val.vreg(), skip: (u32::from(val.offset) / GRF_BYTES) as u8, registers }
}

fn registers_for(lanes: Lanes, pitch: u8) -> u8 {
    (u32::from(lanes.count) * u32::from(pitch)).div_ceil(GRF_BYTES) as u8
}

impl Selector<'_> {
    /// The lanes that ask for `value`: a uniform one is asked for once, by a register's worth.
    pub fn asking_lanes(&self, value: Value) -> Lanes {
        if self.is_uniform(value) { Lanes::REGISTER } else { self.all_lanes() }
    }

    /// `value` as a parameter. Nothing is sent for an undefined one.
    pub fn parameter(&mut self, value: Value) -> Option<Val> {
        (self.func[value].op != Op::Undef).then(|| self.raw(value))
    }

    /// Places for the components of `value`, up to the last that is used, and the value itself.
    pub fn response(&mut self, value: Value, pitch: u8) -> (Operands, Val) {
        let (ty, used) = (self.func[value].ty, self.uses[value].components.max(1));
        let lanes = self.asking_lanes(value);
        let first = self.components.len() as u32;
        let mut results = Operands::new();
        for component in 0..=used.ilog2() {
            let element = Type::int(ty.width.bytes(), false);
            let place = (used >> component & 1 != 0).then(|| match lanes.masked {
                true => self.per_lane(element, pitch),
                false => self.block(GRF_BYTES, element).spaced(pitch),
            });
            self.components
                .push(place.map_or(Val::DEFERRED, |place| if lanes.masked { place } else { place.spaced(0) }));
            results.push(place);
        }
        (
            results,
            if ty.components > 1 {
                Val::new(Home::Components(first), Type::UD, 0)
            } else {
                self.components[first as usize]
            },
        )
    }

    pub fn send(&mut self, request: Request, kind: impl Fn(Lanes) -> Kind) {
        for lanes in request.lanes.slices(request.most_lanes) {
            let mut payload = SmallVec::<[Part; 16]>::from_slice(request.leading);
            let split = if self.target().has_split_send() { request.split } else { request.parameters.len() };
            let (first_run, second_run) = request.parameters.split_at(split);
            for (run, is_alone) in [(first_run, request.leading.is_empty()), (second_run, true)] {
                let is_alone = is_alone && run.len() == 1;
                payload.extend((0..).zip(run).map(|(place, &it)| self.payload_part(it, lanes, place, is_alone)));
            }
            let is_direct = request.results.len() == 1 || lanes.count == request.lanes.count.min(HALF);
            let mut arrivals = Operands::new();
            for &result in request.results {
                let place = result
                    .map(|val| if is_direct { val.starting_at(lanes.first) } else { self.block(GRF_BYTES, val.ty) });

                arrivals.push(place);
            }
            let part = |place: &Option<Val>| {
                place.map_or(Part::gap(registers_for(lanes, 4)), |val| registers(val, registers_for(lanes, val.pitch)))
            };
            let response: SmallVec<[Part; 4]> = arrivals.iter().map(part).collect();
            self.send_parts(Request { lanes, ..request }, kind(lanes), &payload, &response);
            for (&result, &arrival) in request.results.iter().zip(&arrivals).filter(|_| !is_direct) {
                if let (Some(result), Some(arrival)) = (result, arrival) {
                    self.move_slice(lanes, result.starting_at(lanes.first), arrival);
                }
            }
        }
    }

    /// A move for `lanes`, between operands that start at the first of them.
    fn move_slice(&mut self, lanes: Lanes, dst: Val, source: Val) {
        self.copy_for(Lanes { first: 0, ..lanes }, dst, source).with(|inst| Inst { group: lanes.first, ..inst });
    }

    /// Half of a value can be sent from where it lies only if it `is_alone` in its run.
    fn payload_part(&mut self, parameter: Option<Val>, lanes: Lanes, place: u8, is_alone: bool) -> Part {
        let Some(val) = parameter.map(|val| val.starting_at(lanes.first)) else {
            return Part::gap(registers_for(lanes, 4));
        };
        let ty = if val.ty.size() < 4 { Type::UD } else { val.ty };
        let length = registers_for(lanes, ty.size() as u8);
        let is_whole = val.vreg().is_some_and(|vreg| self.code.vregs[vreg].registers() == length);
        let is_laid_out = u32::from(val.pitch) == ty.size() && u32::from(val.offset) % GRF_BYTES == 0;
        if val.ty == ty && is_laid_out && !val.is_modified() && (is_whole || is_alone) {
            return registers(val, length);
        }
        let key = (val, length, place);
        let copy = self.payload_copies.find(&key, &self.scopes).unwrap_or_else(|| {
            // Without the mask, it serves later messages too, and a sample finds the coordinates of its neighbours.
            let copy = self.block(u32::from(lanes.count) * ty.size(), ty);
            self.copy_for(Lanes::unmasked(lanes.count), copy, val);
            self.payload_copies.remember(key, copy, self.scopes.current())
        });
        registers(copy, length)
    }

    /// One message, whose payload has replaced the request's leading registers and parameters.
    pub fn send_parts(&mut self, request: Request, kind: Kind, payload: &[Part], response: &[Part]) {
        let start = self.code.parts.len();
        self.code.parts.extend(payload.iter().chain(response));
        let middle = start + payload.len();
        self.code.sends.push(Send {
            kind,
            header: request.has_header || kind.needs_header(),
            ends_thread: request.ends_thread,
            payload: start..middle,
            response: middle..self.code.parts.len(),
            split: payload.len().min(if self.target().has_split_send() {
                request.leading.len() + request.split
            } else {
                usize::MAX
            }),
        });
        let Lanes { first, count, masked } = request.lanes;
        let inst = Inst { group: first, no_mask: !masked, ..Inst::new(Opcode::Send, count, Dst::NULL, &[]) };
        let guard = match request.index {
            _ if request.only_live_pixels && self.flags.keeps_live_pixels => Some((LIVE_PIXELS, self.flags.live())),
            // An index that no lane has computed could make any message of it.
            Some(_) if !masked => self.any_lane_runs(),
            _ => request.guard,
        };
        let mut mir = Mir { form: Form::Send(self.code.sends.len() as u32 - 1), ..Mir::bare(guarded(inst, guard)) };
        if let Some(index) = request.index {
            (mir.inst.src[0], mir.src[0]) = (index.as_src(1), index.vreg());
        }
        self.code.insts.push(mir);
    }

    /// A descriptor index: a constant element, or a scalar to add to the first.
    pub fn element(&mut self, index: Value) -> (u32, Option<Val>) {
        if let Some(element) = self.func.constant(index) {
            return (element.bits as u32, None);
        }
        let scalar = self.elements.find(&index, &self.scopes).unwrap_or_else(|| {
            let val = self.raw(index);
            let scalar = self.first_live_lane_of(val);
            let scalar = self.in_register(scalar);
            self.elements.remember(index, scalar, self.scopes.current())
        });
        (0, Some(scalar))
    }
}
