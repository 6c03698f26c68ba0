//! Keeps an inner level of 1 from a tessellator that then adds points to the edges of an evenly spaced quad
//! (Broadwell manual, volume 7, "Patch URB Entry"). Unless all levels are 1, it means the same as 2.

use crate::Options;
use crate::interface::Interface;
use tepui_ir::AluOp::{FLt, FMax, Select};
use tepui_ir::Width::W32;
use tepui_ir::{Barrier, Io, Op, Rewriter, Shader, Slot, Stage, TessDomain, TessSpacing};

pub fn mend_quad_levels(shader: &mut Shader, interface: &Interface, options: &Options) {
    let patch = &interface.patch;
    let is_affected = patch.domain() == TessDomain::Quads && patch.modes.spacing == Some(TessSpacing::Equal);
    if shader.stage != Stage::TessControl || !is_affected || !options.target.machine().quad_level_erratum {
        return;
    }
    let mut rewriter = Rewriter::new(&shader.func, options.optimize);
    rewriter.copy(0..shader.func.body.len(), &mut |_, _, _| None);
    let b = &mut rewriter.b;
    b.effect(Op::Barrier(Barrier { execution: true, outputs: true, ..Barrier::default() }), &[]);
    let (zero, one, two) = (b.u32(0), b.float(W32, 1.0), b.float(W32, 2.0));
    let inner = [0, 1].map(|component| Io { slot: Slot::TessLevelInner, component, span: 1 });
    let outer = [0, 1, 2, 3].map(|component| Io { slot: Slot::TessLevelOuter, component, span: 1 });
    let inner_levels = inner.map(|io| b.emit(Op::LoadOutput(io), W32, &[zero, zero]));
    let outer_levels = outer.map(|io| b.emit(Op::LoadOutput(io), W32, &[zero, zero]));
    let highest = inner_levels.into_iter().chain(outer_levels).fold(one, |most, level| b.alu(FMax, [most, level]));
    let is_divided = b.alu(FLt, [one, highest]);
    let least = b.alu(Select, [is_divided, two, one]);
    for (io, level) in inner.into_iter().zip(inner_levels) {
        let raised = b.alu(FMax, [level, least]);
        b.effect(Op::StoreOutput(io), &[zero, zero, raised]);
    }
    shader.func = rewriter.b.finish();
}
