//! Turns a geometry shader's vertices and cuts into stores to its URB entry: the count of vertices, a bit for each
//! that ends a primitive, then the vertices (Tiger Lake manual, volume 9, "GS URB Entry").

use crate::interface::Interface;
use alloc::vec::Vec;
use tepui_ir::AluOp::*;
use tepui_ir::Width::W32;
use tepui_ir::{Builder, Io, Op, OutputPrimitive, Shader, Slot, Value, Var};

/// A geometry shader has no per-patch slots, so two of them name the parts before the vertices.
pub const VERTEX_COUNT: Slot = Slot::Patch(0);
/// Its `slot` operand counts words.
pub const CUT_BITS: Slot = Slot::Patch(1);

pub fn control_data_row_pairs(shader: &Shader) -> u32 {
    let cuts = |&value: &Value| match shader.func[value].op {
        Op::StoreOutput(io) => io.slot == CUT_BITS,
        op => op == Op::EndPrimitive { stream: 0 },
    };
    let modes = &shader.modes.geometry;
    let is_needed = modes.output != OutputPrimitive::Points && shader.func.body.iter().any(cuts);
    if is_needed { modes.max_vertices.div_ceil(256) } else { 0 }
}

pub struct Counters {
    vertices: Var,
    /// The cut bits of the current 32 vertices.
    cuts: Option<Var>,
    most_vertices: u32,
    vertex_rows: u32,
    held: Vec<(Io, Value)>,
}

impl Counters {
    pub fn new(b: &mut Builder, shader: &Shader, interface: &Interface) -> Self {
        let mut counter = || {
            let (variable, zero) = (b.variable(W32), b.u32(0));
            b.write(variable, zero);
            variable
        };
        Self {
            vertices: counter(),
            cuts: (control_data_row_pairs(shader) > 0).then(counter),
            most_vertices: shader.modes.geometry.max_vertices,
            vertex_rows: interface.output.rows().next_multiple_of(2),
            held: Vec::new(),
        }
    }

    /// Keeps an output for the next vertex.
    pub fn hold(&mut self, io: Io, value: Value) {
        self.held.push((io, value));
    }

    /// Only stream 0 is drawn, and nothing else takes the others.
    pub fn lower(&mut self, b: &mut Builder, op: Op) {
        match (op, self.cuts) {
            (Op::EmitVertex { stream: 0 }, _) => self.emit_vertex(b),
            (Op::EndPrimitive { stream: 0 }, Some(cuts)) => {
                // Before the first vertex the bit would be that of the 32nd.
                let (count, known, one) = (b.read(self.vertices), b.read(cuts), b.u32(1));
                let (last, any) = (b.alu(ISub, [count, one]), b.alu(UMin, [count, one]));
                let bit = b.alu(Shl, [if self.most_vertices < 32 { one } else { any }, last]);
                let marked = b.alu(Or, [known, bit]);
                b.write(cuts, marked);
            }
            _ => {}
        }
        self.held.clear();
    }

    fn emit_vertex(&self, b: &mut Builder) {
        let (count, zero) = (b.read(self.vertices), b.u32(0));
        let has_room = b.alu_imm(ULt, count, self.most_vertices.into());
        b.if_then(has_room, |b| {
            if let Some(cuts) = self.cuts.filter(|_| self.most_vertices > 32) {
                let position = b.alu_imm(And, count, 31);
                let starts_word = b.alu(IEq, [position, zero]);
                b.if_then(starts_word, |b| {
                    self.store_cuts(b, cuts);
                    b.write(cuts, zero);
                });
            }
            let row = b.alu_imm(IMul, count, self.vertex_rows.into());
            self.held.iter().for_each(|&(io, value)| b.effect(Op::StoreOutput(io), &[zero, row, value]));
            let next = b.alu_imm(IAdd, count, 1);
            b.write(self.vertices, next);
        });
    }

    /// Stores the word that has the bit of the last vertex, or the first word.
    fn store_cuts(&self, b: &mut Builder, cuts: Var) {
        let (count, bits, zero) = (b.read(self.vertices), b.read(cuts), b.u32(0));
        let mut word = zero;
        if self.most_vertices > 32 {
            let at_least_one = b.alu_imm(UMax, count, 1);
            let last = b.alu_imm(ISub, at_least_one, 1);
            word = b.alu_imm(UShr, last, 5);
        }
        b.effect(Op::StoreOutput(Io { slot: CUT_BITS, component: 0, span: 1 }), &[zero, word, bits]);
    }

    pub fn finish(&self, b: &mut Builder) {
        self.cuts.inspect(|&cuts| self.store_cuts(b, cuts));
        let (count, zero) = (b.read(self.vertices), b.u32(0));
        b.effect(Op::StoreOutput(Io { slot: VERTEX_COUNT, component: 0, span: 1 }), &[zero, zero, count]);
    }
}
