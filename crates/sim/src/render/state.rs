//! The packets that a draw uses, as they were last set.

use std::collections::HashMap;

use tepui_isa::Target;
use tepui_isa::state::*;

use crate::fault::{Result, ensure, fault};
use crate::word::ones;

/// `3DSTATE_AA_LINE_PARAMETERS`, `3DSTATE_WM_CHROMAKEY` and `3DSTATE_WM_HZ_OP`, which do nothing while they are zero.
const INERT: [u16; 3] = [0x790a, 0x784c, 0x7852];

/// Vulkan's standard sample locations, which the driver's first batch sets.
const STANDARD_PATTERN: SamplePattern = SamplePattern {
    sixteen: [0x99, 0x75, 0x5a, 0xc7, 0x36, 0xad, 0xdb, 0xb3, 0x6e, 0x81, 0x42, 0x2c, 0x08, 0xf4, 0xef, 0x10],
    eight_high: [0x3d, 0x17, 0xbf, 0xf1],
    eight_low: [0x95, 0x7b, 0xd9, 0x53],
    four: [0x62, 0xe6, 0x2a, 0xae],
    two: [0xcc, 0x44],
    one: 0x88,
};

macro_rules! state {
    (
        required { $($required:ident: $required_type:ty,)* }
        optional { $($optional:ident: $optional_type:ty,)* }
        staged { $($staged:ident: $staged_type:ty,)* }
        unused { $($unused_type:ty,)* }
    ) => {
        #[derive(Default)]
        pub struct State {
            $($required: Option<$required_type>,)*
            $(pub(super) $optional: Option<$optional_type>,)*
            $(pub(super) $staged: [$staged_type; Stage::ALL.len()],)*
            pub(super) vertex_buffers: HashMap<u32, VertexBuffer>,
            pub(super) elements: Vec<VertexElement>,
            pub(super) instancing: HashMap<u32, VfInstancing>,
        }

        impl State {
            $(pub(super) fn $required(&self) -> Result<&$required_type> {
                self.$required.as_ref().ok_or_else(|| fault!("no {} came before", <$required_type>::NAME))
            })*

            /// Takes a packet, if it is one of this pipeline's.
            pub fn set(&mut self, target: Target, words: &[u32]) -> Result<bool> {
                let opcode = packet_opcode(words[0]);
                $(if let Some(stage) = <$staged_type>::stage(opcode) {
                    self.$staged[stage as usize] = <$staged_type>::unpack(target, words)?;
                    return Ok(true);
                })*
                match opcode {
                    $(<$required_type>::OPCODE => self.$required = Some(<$required_type>::unpack(target, words)?),)*
                    $(<$optional_type>::OPCODE => self.$optional = Some(<$optional_type>::unpack(target, words)?),)*
                    $(<$unused_type>::OPCODE => _ = <$unused_type>::unpack(target, words)?,)*
                    _ => return self.set_list(target, opcode, words),
                }
                Ok(true)
            }
        }
    };
}

state! {
    required {
        topology: VfTopology, index_buffer: IndexBuffer, vs: Vs, clip: Clip, sf: Sf, raster: Raster, sbe: Sbe,
        swizzles: SbeSwiz, wm: Wm, ps: Ps, ps_extra: PsExtra, ps_blend: PsBlend, sample_mask: SampleMask,
        viewports: ViewportStatePointersSfClip, depth_ranges: ViewportStatePointersCc, scissors: ScissorStatePointers,
        blend: BlendStatePointers, color_calc: CcStatePointers,
    }
    optional {
        vf: Vf, generated: VfSgvs, hs: Hs, te: Te, ds: Ds, gs: Gs, streamout: Streamout, multisample: Multisample,
        pattern: SamplePattern, rectangle: DrawingRectangle, depth_stencil: WmDepthStencil, depth_buffer: DepthBuffer,
        stencil_buffer: StencilBuffer,
    }
    staged {
        urb: Urb, push_space: PushConstantAlloc, constants: Constant, binding_tables: BindingTablePointers,
        samplers: SamplerStatePointers,
    }
    unused { VfStatistics, LineStipple, HierDepthBuffer, ClearParams, PrimitiveReplication, }
}

impl State {
    fn set_list(&mut self, target: Target, opcode: u16, words: &[u32]) -> Result<bool> {
        match opcode {
            VertexBuffer::OPCODE => {
                for entry in words[1..].chunks(VertexBuffer::LENGTH) {
                    let mut buffer = VertexBuffer::unpack(target, entry)?;
                    let slot = self.vertex_buffers.entry(buffer.vertex_buffer_index).or_default();
                    if !buffer.address_modify_enable {
                        (buffer.buffer_starting_address, buffer.buffer_size) =
                            (slot.buffer_starting_address, slot.buffer_size);
                    }
                    *slot = buffer;
                }
            }
            VertexElement::OPCODE => {
                let entries =
                    words[1..].chunks(VertexElement::LENGTH).map(|entry| VertexElement::unpack(target, entry));
                self.elements = entries.collect::<std::result::Result<_, _>>()?;
            }
            ConstantAll::OPCODE => self.set_all_constants(target, words)?,
            VfInstancing::OPCODE => {
                let instancing = VfInstancing::unpack(target, words)?;
                self.instancing.insert(instancing.vertex_element_index, instancing);
            }
            _ => return Ok(INERT.contains(&opcode) && words[1..].iter().all(|&word| word == 0)),
        }
        Ok(true)
    }

    fn set_all_constants(&mut self, target: Target, words: &[u32]) -> Result {
        let (&[header, mask], entries) = words.split_first_chunk().unwrap_or((&[0; 2], &[]));
        let all = ConstantAll::unpack(target, &[header - entries.len() as u32, mask])?;
        let (slots, entries) = (ones(all.pointer_buffer_mask), entries.chunks(ConstantAllData::LENGTH));
        let (named, given) = (all.pointer_buffer_mask.count_ones(), entries.len());
        ensure!(named as usize == given, "{} names {named} buffers, and has {given}", ConstantAll::NAME);
        let mut pushed = Constant::default();
        for (slot, entry) in slots.zip(entries) {
            let range = ConstantAllData::unpack(target, entry)?;
            (pushed.buffers[slot], pushed.read_lengths[slot]) = (range.buffer, range.read_length);
        }
        ones(all.shader_update_enable).for_each(|stage| self.constants[stage] = pushed);
        Ok(())
    }

    /// Whether a stage before the clipper runs. The three tessellation units run together or not at all.
    pub(super) fn runs(&self, stage: Stage) -> bool {
        match stage {
            Stage::Vs => true,
            Stage::Hs | Stage::Ds => self.tessellation_units().contains(&true),
            Stage::Gs => self.gs.is_some_and(|gs| gs.enable),
            Stage::Ps => false,
        }
    }

    pub(super) fn tessellation_units(&self) -> [bool; 3] {
        [self.hs.is_some_and(|hs| hs.enable), self.te.is_some_and(|te| te.enable), self.ds.is_some_and(|ds| ds.enable)]
    }

    /// Each stage that runs needs entries, in a part of the URB of its own.
    pub(super) fn check_urb(&self) -> Result {
        let mut taken = Vec::new();
        for stage in Stage::ALL.into_iter().filter(|&stage| self.runs(stage)) {
            let urb = &self.urb[stage as usize];
            let start = urb.urb_starting_address * 8192;
            let end = start + urb.number_of_urb_entries * (urb.urb_entry_allocation_size + 1) * 64;
            ensure!(end > start, "{} gives {stage:?} no entries", Urb::NAME);
            for &(other, other_start, other_end) in &taken {
                ensure!(
                    end <= other_start || start >= other_end,
                    "{}: the entries of {other:?} and {stage:?} overlap",
                    Urb::NAME
                );
            }
            taken.push((stage, start, end));
        }
        Ok(())
    }

    /// The masks of the clip and the cull distances, which the last stage before the clipper gives.
    pub(super) fn distance_masks(&self) -> Result<(u32, u32)> {
        let vs = self.vs()?;
        let gs = self.gs.filter(|gs| gs.enable).map(|gs| (gs.clip_test_mask, gs.cull_test_mask));
        let ds = self.ds.filter(|ds| ds.enable).map(|ds| (ds.clip_test_mask, ds.cull_test_mask));
        Ok(gs.or(ds).unwrap_or((vs.clip_test_mask, vs.cull_test_mask)))
    }

    /// Where each sample lies in its pixel, in sixteenths.
    pub(super) fn sample_positions(&self, target: Target) -> Result<Vec<[u32; 2]>> {
        let pattern = self.pattern.unwrap_or(STANDARD_PATTERN);
        let multisample = self.multisample.unwrap_or_default();
        ensure!(!multisample.pixel_location, "{}: pixels at the upper left corner are not modelled", Multisample::NAME);
        let most = target.machine().most_samples;
        ensure!(
            multisample.number_of_multisamples <= most.ilog2(),
            "{}: there are over {most} samples",
            Multisample::NAME
        );
        let bytes = match multisample.number_of_multisamples {
            0 => vec![pattern.one],
            1 => pattern.two.to_vec(),
            2 => pattern.four.to_vec(),
            3 => [pattern.eight_low, pattern.eight_high].concat(),
            _ => pattern.sixteen.to_vec(),
        };
        Ok(bytes.into_iter().map(|byte| [byte >> 4, byte & 0xf]).collect())
    }
}
