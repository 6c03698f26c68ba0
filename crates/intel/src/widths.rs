//! Which SIMD widths can run a shader.

use crate::{Error, Launch, Options, Simd, WhyNotWider};
use alloc::vec;
use alloc::vec::Vec;
use tepui_ir::{Op, Shader, Stage, SystemValue, rewrite};
use tepui_isa::Target;

fn invocations(shader: &Shader) -> u64 {
    shader.modes.workgroup_size.iter().fold(1, |all, &size| all.saturating_mul(size.into()))
}

/// The widths worth trying, best first. SIMD32 is seldom faster than SIMD16, so it runs only where it must.
pub fn widths(shader: &Shader, options: &Options) -> Result<Vec<Simd>, Error> {
    let (least, best) = match shader.stage {
        Stage::Compute => {
            let (invocations, threads) = (invocations(shader), u64::from(options.target.max_threads_per_group()));
            Error::check_limit("invocations in a work group", invocations, threads * 32)?;
            if invocations == 0 {
                return Err(Error::Invalid("the work group is empty".into()));
            }
            let least = Simd::ALL.into_iter().find(|simd| invocations <= threads * u64::from(simd.lanes()));
            (least.unwrap_or(Simd::Simd32), if invocations <= 8 { Simd::Simd8 } else { Simd::Simd16 })
        }
        Stage::Fragment => (Simd::Simd8, Simd::Simd16),
        _ => return Ok(vec![Simd::Simd8]),
    };
    Ok(match options.simd {
        Some(forced) => vec![forced.max(least)],
        None if best > least => vec![best, least],
        None => vec![least],
    })
}

/// A stencil value exists only in the message for a thread of eight lanes. Two colours from a wider thread hang some
/// targets (`Wa_14017468336`, and Mesa's findings for Gen8 and Gen11).
pub fn narrow_output(launch: &Launch, target: Target) -> Option<WhyNotWider> {
    match launch {
        Launch::Fragment(launch) if launch.writes_stencil => Some(WhyNotWider::Stencil),
        Launch::Fragment(launch) if launch.dual_source && !target.machine().wide_dual_source => {
            Some(WhyNotWider::DualSource)
        }
        _ => None,
    }
}

/// `wider_needs` is the registers of a wider kernel that was tried in vain.
pub fn why_not_wider(
    shader: &Shader,
    options: &Options,
    simd: Simd,
    narrow_output: Option<WhyNotWider>,
    wider_needs: Option<u32>,
) -> WhyNotWider {
    narrow_output.unwrap_or(match (shader.stage, wider_needs) {
        _ if simd == Simd::Simd32 => WhyNotWider::Widest,
        (stage, _) if stage < Stage::Fragment => WhyNotWider::Stage,
        _ if options.simd.is_some() => WhyNotWider::Forced,
        (_, Some(registers)) => WhyNotWider::Registers(registers),
        (Stage::Compute, _) if invocations(shader) <= simd.lanes().into() => WhyNotWider::SmallWorkGroup,
        _ => WhyNotWider::NoFaster,
    })
}

/// Where a work group has only one width, tells the optimizer the size and the number of its subgroups.
pub fn settle_subgroups(shader: &mut Shader, options: &Options) -> Result<(), Error> {
    let func = &shader.func;
    let depends = |op| matches!(op, Op::System(SystemValue::SubgroupSize | SystemValue::NumSubgroups));
    if shader.stage == Stage::Compute
        && options.optimize
        && func.body.iter().any(|&value| depends(func[value].op))
        && let [simd] = widths(shader, options)?[..]
    {
        let subgroups = invocations(shader).div_ceil(simd.lanes().into()) as u32;
        shader.func = rewrite(func, true, |rewriter, value, _| match func[value].op {
            Op::System(SystemValue::SubgroupSize) => Some(rewriter.b.u32(simd.lanes())),
            Op::System(SystemValue::NumSubgroups) => Some(rewriter.b.u32(subgroups)),
            _ => None,
        });
    }
    Ok(())
}
