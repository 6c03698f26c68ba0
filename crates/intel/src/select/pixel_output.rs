//! Render target writes, the last of which ends a fragment thread (Tiger Lake manual, volume 9, "Render Target Write").

use super::Selector;
use super::emit::Lanes;
use super::flags::LIVE_PIXELS;
use super::message::{Operands, Request, registers};
use super::val::{HALF, Val};
use crate::mir::Part;
use crate::{FragmentLaunch, Surface};
use smallvec::SmallVec;
use tepui_ir::{Io, Slot, Value};
use tepui_isa::message::{ColorLayout, Kind};
use tepui_isa::{GRF_BYTES, Opcode, Type};

const HAS_STENCIL: u32 = 1 << 14;

impl Selector<'_> {
    pub fn hold_pixel_output(&mut self, io: Io, value: Value) {
        let val = if matches!(io.slot, Slot::Location(_)) { self.parameter(value) } else { Some(self.raw(value)) };
        self.pixels.outputs.extend(val.map(|val| (io, val)));
    }

    fn pixel_output(&self, slot: Slot, component: u8) -> Option<Val> {
        self.pixels.outputs.iter().find(|(io, _)| io.slot == slot && io.component == component).map(|output| output.1)
    }

    pub fn write_pixels(&mut self) {
        let Some(launch) = self.fragment_launch() else { return };
        // Lanes that have halted wait for the others to halt too.
        if self.pixels.halts {
            self.jump(Opcode::Halt, None);
        }
        let written = launch.written_targets.max(1);
        for target in (0..8).filter(|target| written >> target & 1 != 0) {
            for lanes in self.all_lanes().slices(if launch.dual_source { 8 } else { HALF }) {
                self.write_target(launch, target, written >> target == 1, lanes);
            }
        }
    }

    fn write_target(&mut self, launch: &FragmentLaunch, target: u8, last: bool, lanes: Lanes) {
        let has_several = matches!(self.job.bindings.surfaces.get(1), Some(Surface::RenderTarget(_)));
        let is_headerless = self.target().machine().headerless_target_writes;
        let has_header = !is_headerless && (has_several || launch.dual_source || launch.writes_stencil);
        let mut leading = SmallVec::<[Part; 2]>::new();
        leading.extend(has_header.then(|| self.target_header(launch, target, lanes)));
        leading.extend(self.narrowed(Slot::SampleMask, lanes, Type::UW).map(|mask| registers(mask, 1)));

        let colors = [Some(Slot::Location(target)), launch.dual_source.then_some(Slot::SecondColor)];
        let channels = colors.into_iter().flatten().flat_map(|slot| [0, 1, 2, 3].map(|it| self.pixel_output(slot, it)));
        let mut parameters: Operands = channels.collect();
        parameters.extend(self.pixel_output(Slot::FragDepth, 0).map(Some));
        parameters
            .extend(self.narrowed(Slot::FragStencil, lanes, Type::UB).map(|it| Some(it.typed(Type::UD).spaced(4))));

        let layout = match (launch.dual_source, lanes.count, lanes.first % HALF) {
            (true, _, 0) => ColorLayout::Simd8DualLow,
            (true, ..) => ColorLayout::Simd8DualHigh,
            (false, 8, _) => ColorLayout::Simd8,
            (false, ..) => ColorLayout::Simd16,
        };
        let request = Request {
            leading: &leading,
            has_header,
            parameters: &parameters,
            split: if leading.is_empty() { 3 } else { 0 },
            only_live_pixels: launch.discards,
            ends_thread: last && lanes.first + lanes.count == self.simd,
            ..Request::new(lanes)
        };
        let high = lanes.first >= HALF;
        self.send(request, |_| Kind::RenderTargetWrite {
            surface: target,
            layout,
            high,
            last,
            per_sample: false,
            index: if is_headerless { target } else { 0 },
            first_alpha: false,
        });
    }

    /// The low word or byte of an output for each lane of a half, side by side in a register.
    fn narrowed(&mut self, slot: Slot, lanes: Lanes, ty: Type) -> Option<Val> {
        let (val, packed) = (self.pixel_output(slot, 0)?, self.block(GRF_BYTES, ty));
        let source = self.in_register(val).starting_at(lanes.first).typed(ty);
        self.emit_for(Lanes::unmasked(lanes.count), Opcode::Mov, packed.starting_at(lanes.first % HALF), &[source]);
        Some(packed)
    }

    /// Copies of `r0` and of the half's register after it, which name the blend state and the pixels that are left.
    fn target_header(&mut self, launch: &FragmentLaunch, target: u8, lanes: Lanes) -> Part {
        let (header, thread) = (self.block(2 * GRF_BYTES, Type::UD), self.payload(0, 1));
        let subspans = self.subspans().starting_at(lanes.first).spaced(4);
        self.emit_for(Lanes::REGISTER, Opcode::Mov, header, &[thread]);
        self.emit_for(Lanes::REGISTER, Opcode::Mov, header.starting_at(8), &[subspans]);
        self.emit(Opcode::Mov, header.of_lane(2), &[Val::dword(target.into())]);
        if launch.writes_stencil {
            self.emit(Opcode::Or, header.of_lane(0), &[thread.of_lane(0), Val::dword(HAS_STENCIL)]);
        }
        if launch.discards {
            let live = self.flag_bits(LIVE_PIXELS).field(u32::from(lanes.first / HALF * 2), Type::UW);
            self.emit(self.live_pixels_move(), header.of_lane(15).typed(Type::UW), &[live]);
        }
        registers(header, 2)
    }
}
