//! Writes well-defined compute shaders that give every pass something to do.

use crate::common::edge_or_random;
use fastrand::Rng;
use tepui_ir::AluOp::{self, *};
use tepui_ir::Width::{self, W1, W8, W16, W32, W64};
use tepui_ir::{Access, AtomicOp, Builder, LocalId, Op, ResourceId, Shader, Space, SystemValue, Type, Value, Var};

pub const INVOCATIONS: u32 = 4;
/// Each invocation has this much of the storage buffer to itself.
pub const REGION: u32 = 256;

/// A uniform buffer, a storage buffer, and three arrays: small, large, and a table of constants.
const DECLARATIONS: &str = "shader compute\n workgroup_size [4 1 1]\n resource 0 \"\" uniform_buffer\n\
    resource 1 \"\" storage_buffer\n local 0 16\n local 1 128\n local 2 32";
const STORAGE: Space = Space::Storage(ResourceId(1));
const WIDTHS: [Width; 6] = [W8, W16, W32, W32, W32, W64];

struct Generator {
    b: Builder,
    rng: Rng,
    variables: Vec<(Width, Var)>,
    region: Value,
    loops: u32,
}

pub fn generate(seed: u64) -> Shader {
    let mut shader: Shader = DECLARATIONS.parse().unwrap();
    let mut b = Builder::new(false, 1000);
    let invocation = b.emit(Op::System(SystemValue::LocalInvocationIndex), W32, &[]);
    let region = b.alu_imm(IMul, invocation, REGION.into());
    let mut g = Generator { b, rng: Rng::with_seed(seed), variables: Vec::new(), region, loops: 0 };
    for width in WIDTHS {
        let (var, value) = (g.b.variable(width), g.load(width));
        g.b.write(var, value);
        g.variables.push((width, var));
    }
    for (local, &size) in (0..).zip(&shader.locals) {
        for offset in (0..size).step_by(4) {
            let (offset, value) = (g.b.u32(offset), if local == 2 { g.constant(W32) } else { g.leaf(W32) });
            g.access(Op::Store, Access::new(Space::Local(LocalId(local)), 4), Type::VOID, offset, &[value]);
        }
    }
    g.block(3);
    for (index, (_, var)) in (0..).zip(g.variables.clone()) {
        let (offset, value) = (g.b.alu_imm(IAdd, region, 192 + 8 * index), g.b.read(var));
        g.access(Op::Store, Access::new(STORAGE, 8), Type::VOID, offset, &[value]);
    }
    shader.func = g.b.finish();
    shader
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn constant(&mut self, width: Width) -> Value {
        self.b.scalar(edge_or_random(&mut self.rng, width))
    }

    fn access(&mut self, op: fn(Access) -> Op, access: Access, ty: Type, offset: Value, data: &[Value]) -> Value {
        let zero = self.b.u32(0);
        self.b.emit(op(access), ty, &[&[zero, offset], data].concat())
    }

    /// `base` plus `size` times a number below `count`, which is a power of two.
    fn indexed(&mut self, base: Value, size: u32, count: u32) -> Value {
        if self.variables.len() < WIDTHS.len() || self.rng.u8(..4) > 0 {
            return self.b.alu_imm(IAdd, base, (size * self.rng.u32(..count)).into());
        }
        let any = self.leaf(W32);
        let index = self.b.alu_imm(And, any, (count - 1).into());
        let offset = self.b.alu_imm(IMul, index, size.into());
        self.b.alu(IAdd, [base, offset])
    }

    fn load(&mut self, width: Width) -> Value {
        let (space, components) = (self.pick(&[STORAGE, STORAGE, Space::Uniform(ResourceId(0))]), self.rng.u8(1..=4));
        let offset = self.indexed(self.region, width.bytes(), 8);
        let access = Access::new(space, width.bytes() as u8);
        let vector = self.access(Op::Load, access, Type::vector(width, components), offset, &[]);
        self.b.extract(vector, self.rng.u8(..components))
    }

    fn element(&mut self, local: u16) -> (Access, Value) {
        let zero = self.b.u32(0);
        (Access::new(Space::Local(LocalId(local)), 4), self.indexed(zero, 4, [4, 32, 8][usize::from(local)]))
    }

    fn leaf(&mut self, width: Width) -> Value {
        let fitting: Vec<Var> = self.variables.iter().filter(|var| var.0 == width).map(|var| var.1).collect();
        if self.rng.u8(..3) == 0 {
            return self.constant(width);
        }
        let var = self.pick(&fitting);
        self.b.read(var)
    }

    fn condition(&mut self, depth: u32) -> Value {
        if depth > 0 && self.rng.u8(..4) == 0 {
            let (op, args) = (self.pick(&[And, Or, Xor, Not, IEq]), [(); 2].map(|()| self.condition(depth - 1)));
            return self.b.alu_at(op, W1, &args[..op.arity()]);
        }
        let width = self.pick(&WIDTHS);
        let op = self.pick(&[IEq, INe, ILt, IGe, ULt, UGe, FLt, FGe][..if width == W8 { 6 } else { 8 }]);
        let args = [(); 2].map(|()| self.expression(width, depth));
        self.b.exact = true;
        let compared = self.b.alu(op, args);
        self.b.exact = false;
        compared
    }

    fn expression(&mut self, width: Width, depth: u32) -> Value {
        const ARITHMETIC: [AluOp; 16] =
            [IAdd, IAdd, ISub, IMul, UMulHigh, IMulHigh, INeg, IAbs, IMin, IMax, UMin, UMax, And, And, Or, Xor];
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(width) };
        let x = self.expression(width, depth);
        let (op, args) = match self.rng.u8(..14) {
            0 | 1 => return self.load(width),
            2 if width == W32 => {
                let local = self.rng.u16(..3);
                let (access, offset) = self.element(local);
                return self.access(Op::Load, access, W32.into(), offset, &[]);
            }
            3 => {
                let from = self.pick(&WIDTHS);
                let source = if from == width { self.condition(depth) } else { self.expression(from, depth) };
                (self.pick(&[UConvert, IConvert]), vec![source])
            }
            4 => (Select, vec![self.condition(depth), x, self.leaf(width)]),
            5 | 6 => (self.pick(&[Shl, UShr, IShr]), vec![x, self.leaf(W32)]),
            7 => {
                let divisor = edge_or_random(&mut self.rng, width).bits.max(1);
                (self.pick(&[UDiv, UMod, IDiv, IRem]), vec![x, self.b.constant(width, divisor)])
            }
            8 if width == W32 => (self.pick(&[UBitExtract, IBitExtract]), vec![x, self.leaf(W32), self.leaf(W32)]),
            9 if width == W32 => return self.polynomial(),
            _ => (self.pick(&ARITHMETIC), vec![x, self.expression(width, depth)]),
        };
        self.b.alu_at(op, width, &args[..op.arity()])
    }

    /// Float arithmetic on small whole numbers, which no regrouping can round.
    fn polynomial(&mut self) -> Value {
        let mut terms = vec![self.b.float(W32, 1.0)];
        for _ in 0..self.rng.u8(2..6) {
            let any = self.leaf(W32);
            let small = self.b.alu_imm(And, any, 3);
            terms.push(self.b.convert(UToF, W32, small));
        }
        let shared = self.float_tree(&terms, 2);
        let parts = [3, 3, 2].map(|depth| self.float_tree(&terms, depth));
        let scaled = parts.map(|part| self.b.alu(FMul, [part, shared]));
        let sum = scaled.into_iter().fold(shared, |sum, term| self.b.alu(FAdd, [sum, term]));
        self.b.convert(FToI, W32, sum)
    }

    fn float_tree(&mut self, terms: &[Value], depth: u32) -> Value {
        let tree = if depth == 0 || self.rng.u8(..5) == 0 {
            self.pick(terms)
        } else {
            let (op, args) = (self.pick(&[FAdd, FMul]), [(); 2].map(|()| self.float_tree(terms, depth - 1)));
            self.b.alu(op, args)
        };
        if self.rng.u8(..4) == 0 { self.b.alu(FNeg, [tree]) } else { tree }
    }

    fn block(&mut self, depth: u32) {
        (0..self.rng.u32(..=depth + 3)).for_each(|_| self.statement(depth));
    }

    fn statement(&mut self, depth: u32) {
        match self.rng.u8(..16) {
            0..3 if depth > 0 => {
                let condition = self.condition(1);
                self.b.begin_if(condition);
                self.arm(depth - 1);
                self.b.begin_else();
                self.arm(depth - 1);
                self.b.end_if();
            }
            3..6 if depth > 0 => self.counted_loop(depth - 1),
            6 if self.loops > 0 => {
                let condition = self.condition(1);
                self.b.break_if(condition);
            }
            7 | 8 => {
                let width = self.pick(&WIDTHS);
                for _ in 0..self.rng.u8(1..4) {
                    let data: Vec<Value> = (0..self.rng.u8(1..=4)).map(|_| self.leaf(width)).collect();
                    let offset = self.indexed(self.region, width.bytes(), 8);
                    self.access(Op::Store, Access::new(STORAGE, width.bytes() as u8), Type::VOID, offset, &data);
                }
            }
            9 => {
                let local = self.rng.u16(..2);
                let ((access, offset), value) = (self.element(local), self.expression(W32, 1));
                self.access(Op::Store, access, Type::VOID, offset, &[value]);
            }
            10 => {
                let (offset, value) = (self.indexed(self.region, 4, 8), self.leaf(W32));
                self.access(
                    |access| Op::Atomic(access, AtomicOp::Add),
                    Access::new(STORAGE, 4),
                    W32.into(),
                    offset,
                    &[value],
                );
            }
            _ => {
                let (width, var) = self.variables[self.rng.usize(..WIDTHS.len())];
                let depth = self.rng.u32(..4);
                let value = self.expression(width, depth);
                self.b.write(var, value);
            }
        }
    }

    fn arm(&mut self, depth: u32) {
        if self.rng.u8(..4) > 0 {
            self.block(depth);
        }
        if self.loops > 0 && self.rng.u8(..4) == 0 {
            let always = self.b.bool(true);
            self.b.break_if(always);
        }
    }

    /// Tested at the top or the bottom, against a constant or not, or left after one round.
    fn counted_loop(&mut self, depth: u32) {
        let (counter, first, step) = (self.b.variable(W32), self.b.u32(self.rng.u32(..3)), self.rng.u64(1..5));
        let any = self.leaf(W32);
        let limit = if self.rng.bool() { self.b.alu_imm(And, any, 7) } else { self.b.u32(self.rng.u32(..9)) };
        let (compare, form) = (self.pick(&[ILt, ULt]), self.rng.u8(..4));
        let test = |b: &mut Builder| {
            let count = b.read(counter);
            let goes_on = b.alu(compare, [count, limit]);
            let ends = b.alu(Not, [goes_on]);
            b.break_if(ends);
        };
        self.b.write(counter, first);
        self.b.begin_loop();
        self.variables.push((W32, counter));
        self.loops += 1;
        if form < 2 {
            test(&mut self.b);
        }
        self.block(depth);
        let count = self.b.read(counter);
        let next = self.b.alu_imm(IAdd, count, step);
        self.b.write(counter, next);
        if form == 2 {
            test(&mut self.b);
        }
        let once = self.b.bool(form == 3);
        self.b.break_if(once);
        self.loops -= 1;
        self.variables.pop();
        self.b.end_loop();
    }
}
