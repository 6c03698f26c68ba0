//! Built-in variables: the slots of those that stages pass on, and the values of the rest.

use super::{Leaf, Place};
use crate::error::Result;
use crate::module::{Class, Flags, TypeId};
use crate::translator::Translator;
use spirv::BuiltIn;
use tepui_ir::derived::{self, Invocations};
use tepui_ir::{AluOp, Op, Slot, Stage, SystemValue, Value, Width};

const MOST_DISTANCES: u32 = 8;

/// The most components that a built-in has, if a shader of this stage has it as an input or an output.
fn component_count(built_in: BuiltIn, stage: Stage, is_output: bool) -> Result<Option<u32>> {
    use {BuiltIn::*, Stage::*};
    let only = |wanted: Stage| stage == wanted && !is_output;
    let is_passed_on = if is_output { stage < Fragment } else { Vertex < stage && stage < Fragment };
    let (exists, count) = match built_in {
        Position => (is_passed_on, 4),
        PointSize => (is_passed_on, 1),
        ClipDistance | CullDistance => (is_passed_on || only(Fragment), MOST_DISTANCES),
        Layer | ViewportIndex => (is_passed_on || only(Fragment), 1),
        PrimitiveId => (if is_output { stage == Geometry } else { Vertex < stage && stage < Compute }, 1),
        TessLevelOuter | TessLevelInner => (only(TessEval) || stage == TessControl && is_output, 4),
        InvocationId => (only(TessControl) || only(Geometry), 1),
        PatchVertices => (only(TessControl) || only(TessEval), 1),
        TessCoord => (only(TessEval), 3),
        VertexId | InstanceId | VertexIndex | InstanceIndex | BaseVertex | BaseInstance | DrawIndex => {
            (only(Vertex), 1)
        }
        FragCoord => (only(Fragment), 4),
        PointCoord | SamplePosition => (only(Fragment), 2),
        FrontFacing | HelperInvocation | SampleId => (only(Fragment), 1),
        SampleMask => (stage == Fragment, 4),
        FragDepth | FragStencilRefEXT => (stage == Fragment && is_output, 1),
        NumWorkgroups | WorkgroupSize | WorkgroupId | LocalInvocationId | GlobalInvocationId => (only(Compute), 3),
        LocalInvocationIndex | NumSubgroups | SubgroupId => (only(Compute), 1),
        ViewIndex => (!is_output && stage != Compute, 1),
        SubgroupSize | SubgroupLocalInvocationId | DeviceIndex => (!is_output, 1),
        SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => (!is_output, 4),
        _ => return Err(unsupported!("the built-in {built_in:?}")),
    };
    Ok(exists.then_some(count))
}

impl Translator<'_> {
    pub(super) fn flatten_built_in(
        &mut self,
        built_in: BuiltIn,
        ty: TypeId,
        mut flags: Flags,
        is_output: bool,
    ) -> Result {
        let (stage, whole, scalar) = (self.shader.stage, self.module[ty], self.module[self.module.without_arrays(ty)]);
        let direction = if is_output { "output" } else { "input" };
        let most = component_count(built_in, stage, is_output)?;
        let most = most.ok_or_else(|| invalid!("a {stage:?} shader has no {direction} {built_in:?}"))?;
        let is_bool = matches!(built_in, BuiltIn::FrontFacing | BuiltIn::HelperInvocation);
        let is_number = matches!(scalar.class, Class::Scalar | Class::Vector) && is_bool == (scalar.width == Width::W1);
        require!(is_number && whole.scalars <= most, "{built_in:?} does not have this type");
        if built_in == BuiltIn::PointCoord {
            flags |= Flags::NO_PERSPECTIVE;
        }
        for index in 0..whole.scalars as u8 {
            let place = self.built_in_place(built_in, index, is_output)?;
            require!(scalar.width == Width::W32 || matches!(place, Place::System(..)), "{built_in:?} has 32 bits");
            self.interface.leaves.push(Leaf { place, width: scalar.width, number: scalar.number, flags });
        }
        Ok(())
    }

    fn built_in_place(&self, built_in: BuiltIn, index: u8, is_output: bool) -> Result<Place> {
        let slot = match built_in {
            BuiltIn::ClipDistance if !self.module.has_clip_distances => return Ok(Place::Absent),
            BuiltIn::CullDistance if !self.module.has_cull_distances => return Ok(Place::Absent),
            BuiltIn::ClipDistance | BuiltIn::CullDistance => {
                let clips = self.interface.clip_distances[usize::from(is_output)];
                let number = index + if built_in == BuiltIn::CullDistance { clips } else { 0 };
                if u32::from(number) >= MOST_DISTANCES {
                    return Err(unsupported!("more than {MOST_DISTANCES} clip and cull distances"));
                }
                return Ok(Place::Slot(Slot::Distance(number / 4), number % 4));
            }
            BuiltIn::SampleMask if index > 0 => return Ok(Place::Absent),
            BuiltIn::SampleMask if is_output => Slot::SampleMask,
            BuiltIn::PrimitiveId if is_output || self.shader.stage == Stage::Fragment => Slot::PrimitiveId,
            BuiltIn::Position => Slot::Position,
            BuiltIn::PointSize => Slot::PointSize,
            BuiltIn::Layer => Slot::Layer,
            BuiltIn::ViewportIndex => Slot::ViewportIndex,
            BuiltIn::TessLevelOuter => Slot::TessLevelOuter,
            BuiltIn::TessLevelInner => Slot::TessLevelInner,
            BuiltIn::PointCoord => Slot::PointCoord,
            BuiltIn::FragDepth => Slot::FragDepth,
            BuiltIn::FragStencilRefEXT => Slot::FragStencil,
            _ => return Ok(Place::System(built_in, index)),
        };
        Ok(Place::Slot(slot, index))
    }

    pub fn system(&mut self, value: SystemValue) -> Value {
        let width =
            if matches!(value, SystemValue::FrontFacing | SystemValue::IsHelper) { Width::W1 } else { Width::W32 };
        self.b.emit(Op::System(value), width, &[])
    }

    /// A component of a built-in that has no slot. It has 32 bits, or 1.
    pub(super) fn built_in_value(&mut self, built_in: BuiltIn, index: u8) -> Value {
        let extent = self.shader.modes.workgroup_size[usize::from(index) % 3];
        let mut mask = |which| if index == 0 { derived::subgroup_mask(&mut self.b, which) } else { self.b.u32(0) };
        let value = match built_in {
            BuiltIn::SubgroupEqMask => return mask(Invocations::Equal),
            BuiltIn::SubgroupGeMask => return mask(Invocations::AtOrAbove),
            BuiltIn::SubgroupGtMask => return mask(Invocations::Above),
            BuiltIn::SubgroupLeMask => return mask(Invocations::AtOrBelow),
            BuiltIn::SubgroupLtMask => return mask(Invocations::Below),
            BuiltIn::WorkgroupSize => return self.b.u32(extent),
            BuiltIn::LocalInvocationId if extent == 1 => return self.b.u32(0),
            BuiltIn::GlobalInvocationId => {
                let (group, local) = (
                    self.system(SystemValue::WorkgroupId(index)),
                    self.built_in_value(BuiltIn::LocalInvocationId, index),
                );
                return self.multiply_add(group, extent.into(), local);
            }
            BuiltIn::InstanceId => {
                let terms = [SystemValue::InstanceIndex, SystemValue::BaseInstance].map(|value| self.system(value));
                return self.b.alu(AluOp::ISub, terms);
            }
            BuiltIn::FragCoord if index < 2 && self.entry.has_integer_centers => {
                let center = self.system(SystemValue::FragCoord(index));
                return derived::with_float(&mut self.b, AluOp::FAdd, center, -0.5);
            }
            BuiltIn::LocalInvocationId => SystemValue::LocalInvocationId(index),
            BuiltIn::LocalInvocationIndex => SystemValue::LocalInvocationIndex,
            BuiltIn::WorkgroupId => SystemValue::WorkgroupId(index),
            BuiltIn::NumWorkgroups => SystemValue::NumWorkgroups(index),
            BuiltIn::SubgroupSize => SystemValue::SubgroupSize,
            BuiltIn::SubgroupLocalInvocationId => SystemValue::SubgroupInvocation,
            BuiltIn::SubgroupId => SystemValue::SubgroupId,
            BuiltIn::NumSubgroups => SystemValue::NumSubgroups,
            BuiltIn::VertexId | BuiltIn::VertexIndex => SystemValue::VertexIndex,
            BuiltIn::InstanceIndex => SystemValue::InstanceIndex,
            BuiltIn::BaseVertex => SystemValue::BaseVertex,
            BuiltIn::BaseInstance => SystemValue::BaseInstance,
            BuiltIn::DrawIndex => SystemValue::DrawIndex,
            BuiltIn::ViewIndex => SystemValue::ViewIndex,
            BuiltIn::InvocationId => SystemValue::InvocationId,
            BuiltIn::PrimitiveId => SystemValue::PrimitiveId,
            BuiltIn::PatchVertices => SystemValue::PatchVertices,
            BuiltIn::TessCoord => SystemValue::TessCoord(index),
            BuiltIn::FragCoord => SystemValue::FragCoord(index),
            BuiltIn::FrontFacing => SystemValue::FrontFacing,
            BuiltIn::HelperInvocation => SystemValue::IsHelper,
            BuiltIn::SampleId => SystemValue::SampleId,
            BuiltIn::SamplePosition => SystemValue::SamplePosition(index),
            BuiltIn::SampleMask => SystemValue::SampleMask,
            // The index of the only device.
            _ => return self.b.u32(0),
        };
        self.system(value)
    }
}
