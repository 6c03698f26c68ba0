//! Grows a program from a seed. Each program uses its own few types and features, because a fault that needs one
//! pattern many times over hides in an even mix of everything (Groce et al., "Swarm testing").

use super::operations::{ATOMICS, OPERATIONS, Operation, Shape};
use super::tree::{Action, Array, Case, Expression, Form, Jump, Program, Statement, Storage, Type, WORD};
use crate::numbers;
use fastrand::Rng;
use spirv::Op;
use tepui_ir::Width::{W8, W16, W32, W64};

const NUMBER_TYPES: [Type; 6] =
    [Type::Int(W8), Type::Int(W16), Type::Int(W64), Type::Float(W16), Type::Float(W32), Type::Float(W64)];
const WORKGROUP_SIZES: [[u32; 3]; 8] =
    [[1, 1, 1], [5, 1, 1], [8, 1, 1], [16, 1, 1], [32, 1, 1], [4, 4, 2], [7, 3, 2], [8, 8, 1]];
const MAX_NESTING: u32 = 4;

struct Generator {
    random: Rng,
    program: Program,
    /// The types of numbers in use.
    types: Vec<Type>,
    operations: Vec<&'static Operation>,
    /// The variables before this one are only given values that all invocations share.
    uniform_variables: usize,
    /// Whether the expression being made is to be such a value.
    uniform: bool,
    /// Whether constants pass through a broadcast, so that only the back end sees them.
    hides_constants: bool,
    /// One statement in this many has blocks.
    flow_rarity: u32,
    statements_left: u32,
}

impl Program {
    pub fn generate(seed: u64) -> Self {
        let mut generator = Generator::new(Rng::with_seed(seed));
        generator.declare();
        let mut body: Vec<_> = (0..generator.program.variables.len()).map(|v| generator.initialize(v)).collect();
        while generator.statements_left > 0 {
            body.push(generator.statement(0));
        }
        body.extend(generator.results());
        Self { body, ..generator.program }
    }
}

fn simple(action: Action, operands: Vec<Expression>) -> Statement {
    Statement { action, operands, blocks: Vec::new() }
}

fn word(value: u32) -> Expression {
    Expression::leaf(WORD, Form::Constant(value.into()))
}

fn binary(op: Op, ty: Type, a: Expression, b: Expression) -> Expression {
    Expression { ty, form: Form::Operation(Operation::of(op)), operands: vec![a, b] }
}

impl Generator {
    fn new(mut random: Rng) -> Self {
        let type_rarity = random.u32(1..=6);
        let types = NUMBER_TYPES.into_iter().filter(|_| random.u32(..type_rarity) == 0).chain([WORD]).collect();
        let eighth = random.u32(..8);
        let (subgroups, hides_constants) = (eighth < 2, eighth == 0);
        let operations = OPERATIONS.iter().filter(|operation| subgroups || !operation.shape.uses_subgroup());
        let operations = operations.filter(|_| random.u32(..4) != 0);
        let operations = operations.flat_map(|operation| (0..operation.weight).map(move |_| operation)).collect();
        let program = Program {
            workgroup_size: WORKGROUP_SIZES[random.usize(..WORKGROUP_SIZES.len())],
            workgroups: random.u32(1..=2),
            variables: Vec::new(),
            arrays: Vec::new(),
            body: Vec::new(),
        };
        let (flow_rarity, statements_left) = (random.u32(2..=8), random.u32(4..=60));
        Self {
            random,
            program,
            types,
            operations,
            uniform_variables: 0,
            uniform: false,
            hides_constants,
            flow_rarity,
            statements_left,
        }
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    fn pick<T>(&mut self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        self.random.choice(choices.into_iter().collect::<Vec<_>>())
    }

    fn pick_type(&mut self, wanted: impl Fn(Type) -> bool) -> Option<Type> {
        self.pick(self.types.clone().into_iter().filter(|&ty| wanted(ty)))
    }

    fn pick_array(&mut self, wanted: impl Fn(&Array) -> bool) -> Option<usize> {
        let arrays = self.program.arrays.iter().enumerate();
        let found: Vec<_> = arrays.filter(|(_, array)| wanted(array)).map(|(index, _)| index).collect();
        self.pick(found)
    }

    fn pick_variable(&mut self, ty: Type) -> Option<usize> {
        let count = if self.uniform { self.uniform_variables } else { self.program.variables.len() };
        let found: Vec<_> = (0..count).filter(|&index| self.program.variables[index] == ty).collect();
        self.pick(found)
    }

    fn declare(&mut self) {
        // The larger counts do not fit in registers.
        let variables = if self.one_in(6) { self.random.usize(30..140) } else { self.random.usize(2..14) };
        self.uniform_variables = self.random.usize(..=variables / 2);
        for _ in 0..variables {
            let ty = if self.one_in(8) { Type::Bool } else { self.pick_type(|_| true).unwrap_or(WORD) };
            self.program.variables.push(ty);
        }
        for ty in self.types.clone() {
            self.declare_array(Storage::Input, ty, 64);
            let optional = [Storage::Uniform, Storage::Table, Storage::Private, Storage::Shared, Storage::Output];
            for storage in optional {
                if self.one_in(3) {
                    let length = 1 << self.random.u32(1..4);
                    self.declare_array(storage, ty, length);
                }
            }
            if self.program.push_offset(self.program.arrays.len()) <= 64 && self.one_in(2) {
                self.declare_array(Storage::Push, ty, 2);
            }
        }
        self.program.arrays.push(Array {
            storage: Storage::Sums,
            ty: WORD,
            components: 1,
            length: 4,
            contents: vec![],
        });
    }

    fn declare_array(&mut self, storage: Storage, ty: Type, length: u32) {
        let components = if storage != Storage::Shared && self.one_in(3) { self.random.u32(2..=4) } else { 1 };
        let values = if storage.is_writable() { 0 } else { length * components };
        let contents = (0..values).map(|_| self.bits(ty)).collect();
        self.program.arrays.push(Array { storage, ty, components, length, contents });
    }

    fn bits(&mut self, ty: Type) -> u64 {
        match ty {
            Type::Float(width) => numbers::float(&mut self.random, width).bits,
            _ => numbers::integer(&mut self.random, ty.width()).bits,
        }
    }

    fn initialize(&mut self, variable: usize) -> Statement {
        self.uniform = variable < self.uniform_variables;
        let ty = self.program.variables[variable];
        let value = self.load(ty, 1).unwrap_or_else(|| self.expression(ty, 2));
        simple(Action::Assign(variable), vec![value])
    }

    /// Stores every variable, which keeps them all alive to the end.
    fn results(&mut self) -> Vec<Statement> {
        let mut statements = Vec::new();
        for ty in self.types.clone().into_iter().chain([Type::Bool]) {
            let variables = self.program.variables.iter().enumerate().filter(|(_, other)| **other == ty);
            let (array, before) = (self.program.arrays.len(), statements.len());
            for (index, (variable, _)) in (0..).zip(variables) {
                let mut value = Expression::leaf(ty, Form::Variable(variable));
                if ty == Type::Bool {
                    value = Expression { ty: WORD, form: Form::Choice, operands: vec![value, word(1), word(2)] };
                }
                statements.push(simple(Action::Store { array }, vec![word(index), value]));
            }
            let length = ((statements.len() - before) as u32).next_power_of_two();
            let ty = if ty == Type::Bool { WORD } else { ty };
            self.program.arrays.push(Array { storage: Storage::Output, ty, components: 1, length, contents: vec![] });
        }
        statements
    }

    fn block(&mut self, nesting: u32) -> Vec<Statement> {
        (0..self.random.u32(..5)).map(|_| self.statement(nesting + 1)).collect()
    }

    fn block_with_jump(&mut self, nesting: u32) -> Vec<Statement> {
        let mut block = self.block(nesting);
        if nesting > 0 && self.one_in(3) {
            block.extend(self.jump());
        }
        block
    }

    fn jump(&mut self) -> Option<Statement> {
        let jumps = [Jump::Break, Jump::Break, Jump::LeaveLoop, Jump::Continue, Jump::Continue, Jump::Return];
        self.pick(jumps).map(|jump| simple(Action::Jump(jump), Vec::new()))
    }

    /// Left to chance, few loops would be left early, and fewer would show in their results when.
    fn loop_body(&mut self, nesting: u32) -> Vec<Statement> {
        let mut body = self.block(nesting);
        let mut additions: Vec<_> = (0..self.random.u32(..3)).map(|_| self.early_exit()).collect();
        self.uniform = self.one_in(2);
        additions.extend(self.pick_variable(WORD).map(|variable| {
            let step = Expression::leaf(WORD, Form::Constant(self.bits(WORD)));
            simple(
                Action::Assign(variable),
                vec![binary(Op::IAdd, WORD, Expression::leaf(WORD, Form::Variable(variable)), step)],
            )
        }));
        for statement in additions {
            body.insert(self.random.usize(..=body.len()), statement);
        }
        body
    }

    fn early_exit(&mut self) -> Statement {
        self.uniform = self.one_in(4);
        let condition = if self.one_in(3) {
            self.expression(Type::Bool, 2)
        } else {
            let own = if self.uniform { self.expression(WORD, 1) } else { self.own_index() };
            let round = binary(Op::BitwiseAnd, WORD, own, word(3));
            binary(Op::ULessThan, Type::Bool, round, Expression::leaf(WORD, Form::Counter))
        };
        let mut arms = [(); 2].map(|()| (0..self.random.u32(..2)).map(|_| self.assignment()).collect::<Vec<_>>());
        arms[self.random.usize(..2)].extend(self.jump());
        Statement { action: Action::If, operands: vec![condition], blocks: arms.into() }
    }

    fn statement(&mut self, nesting: u32) -> Statement {
        self.statements_left = self.statements_left.saturating_sub(1);
        self.uniform = self.one_in(3);
        if nesting < MAX_NESTING && self.statements_left > 0 && self.one_in(self.flow_rarity) {
            return self.flow(nesting);
        }
        let access = match self.random.u32(..12) {
            0 | 1 => self.store(),
            2 => self.atomic(),
            3 if nesting == 0 => self.exchange(),
            _ => None,
        };
        access.unwrap_or_else(|| self.assignment())
    }

    fn assignment(&mut self) -> Statement {
        let variable = self.random.usize(..self.program.variables.len());
        self.uniform = variable < self.uniform_variables;
        let depth = self.random.u32(..5);
        simple(Action::Assign(variable), vec![self.expression(self.program.variables[variable], depth)])
    }

    fn flow(&mut self, nesting: u32) -> Statement {
        let (action, operand, blocks) = match self.random.u32(..10) {
            0..5 => {
                let condition = self.expression(Type::Bool, 2);
                let otherwise = if self.one_in(2) { self.block_with_jump(nesting) } else { Vec::new() };
                (Action::If, Some(condition), vec![self.block_with_jump(nesting), otherwise])
            }
            5..8 => {
                let count = if self.one_in(3) { word(self.random.u32(..5)) } else { self.expression(WORD, 1) };
                let step = (0..self.random.u32(..2)).map(|_| self.assignment()).collect();
                (Action::Loop { tests_last: self.one_in(3) }, Some(count), vec![self.loop_body(nesting), step])
            }
            8 => {
                let (selector, cases) = (self.expression(WORD, 1), self.cases());
                let blocks = cases.iter().map(|_| self.block_with_jump(nesting)).collect();
                (Action::Switch(cases), Some(selector), blocks)
            }
            _ => (Action::Call, None, vec![self.block(nesting)]),
        };
        Statement { action, operands: operand.into_iter().collect(), blocks }
    }

    fn cases(&mut self) -> Vec<Case> {
        let mut labels: Vec<_> = (0..5).map(Some).chain([None]).collect();
        self.random.shuffle(&mut labels);
        labels.truncate(self.random.usize(1..=4));
        labels.into_iter().map(|label| Case { label, falls_through: self.one_in(3) }).collect()
    }

    fn store(&mut self) -> Option<Statement> {
        let array = self.pick_array(|array| array.storage.is_writable())?;
        let Array { ty, components, .. } = self.program.arrays[array];
        let mut operands = vec![self.index(1)];
        operands.extend((0..components).map(|_| self.expression(ty, 2)));
        Some(simple(Action::Store { array }, operands))
    }

    fn atomic(&mut self) -> Option<Statement> {
        let takes_atomics = |array: &Array| array.storage.is_sliced() || array.storage == Storage::Sums;
        let array = self.pick_array(|array| takes_atomics(array) && array.ty == WORD && array.components == 1)?;
        let (op, variable) = match self.program.arrays[array].storage {
            Storage::Sums => (Op::AtomicIAdd, None),
            _ => (*self.pick(ATOMICS)?, self.pick_variable(WORD)),
        };
        Some(simple(Action::Atomic { array, op, variable }, vec![self.index(1), self.expression(WORD, 1)]))
    }

    fn exchange(&mut self) -> Option<Statement> {
        let array = self.pick_array(|array| array.storage == Storage::Shared)?;
        let variable = self.pick_variable(self.program.arrays[array].ty)?;
        Some(simple(Action::Exchange { array, variable }, vec![self.expression(WORD, 1), self.index(1)]))
    }

    fn index(&mut self, depth: u32) -> Expression {
        if self.one_in(2) {
            let index = self.random.u32(..8);
            self.constant(WORD, index.into())
        } else {
            self.expression(WORD, depth)
        }
    }

    fn constant(&self, ty: Type, bits: u64) -> Expression {
        let constant = Expression::leaf(ty, Form::Constant(bits));
        if !self.hides_constants {
            return constant;
        }
        Expression {
            ty,
            form: Form::Operation(Operation::of(Op::GroupNonUniformBroadcastFirst)),
            operands: vec![constant],
        }
    }

    fn expression(&mut self, ty: Type, depth: u32) -> Expression {
        let Some(depth) = depth.checked_sub(1) else {
            return self.leaf(ty);
        };
        let compound = match self.random.u32(..24) {
            0 | 1 => None,
            2 | 3 => self.load(ty, depth),
            4 => Some(self.apply(ty, Form::Choice, &[Type::Bool, ty, ty], depth)),
            _ => (0..32).find_map(|_| self.operation(ty, depth)),
        };
        compound.unwrap_or_else(|| self.leaf(ty))
    }

    fn apply(&mut self, ty: Type, form: Form, types: &[Type], depth: u32) -> Expression {
        let mut operands: Vec<Expression> = Vec::new();
        for &ty in types {
            // Many rewrites look for a value that is used twice.
            let earlier = operands.iter().flat_map(|operand| &operand.operands).filter(|earlier| earlier.ty == ty);
            let again = if self.one_in(6) { self.pick(earlier).cloned() } else { None };
            let depth = if self.one_in(3) { 0 } else { depth };
            operands.push(again.unwrap_or_else(|| self.expression(ty, depth)));
        }
        Expression { ty, form, operands }
    }

    fn leaf(&mut self, ty: Type) -> Expression {
        let form = match self.random.u32(..12) {
            0..3 => None,
            3 | 4 if ty == WORD => {
                let axis = self.random.u32(..3);
                let forms = [Form::Counter, Form::WorkgroupId, Form::LocalIndex, Form::GlobalId { axis }];
                self.pick(forms.into_iter().take(if self.uniform { 2 } else { 4 }))
            }
            _ => self.pick_variable(ty).map(Form::Variable),
        };
        form.map(|form| Expression::leaf(ty, form)).unwrap_or_else(|| {
            let bits = self.bits(ty);
            self.constant(ty, bits)
        })
    }

    fn load(&mut self, ty: Type, depth: u32) -> Option<Expression> {
        let uniform = self.uniform;
        let is_readable = |storage: Storage| storage != Storage::Sums && !(uniform && storage.is_writable());
        let array = self.pick_array(|array| array.ty == ty && is_readable(array.storage))?;
        let Array { storage, components, .. } = self.program.arrays[array];
        let index = match storage {
            Storage::Push => word(self.random.u32(..2)),
            Storage::Input if !uniform && !self.one_in(4) => self.own_index(),
            _ => self.index(depth),
        };
        let form = Form::Load { array, component: self.random.u32(..components) };
        Some(Expression { ty, form, operands: vec![index] })
    }

    /// An index that differs in each invocation.
    fn own_index(&mut self) -> Expression {
        binary(Op::IAdd, WORD, Expression::leaf(WORD, Form::LocalIndex), word(self.random.u32(..64)))
    }

    /// Fails if the operation that is picked cannot give `ty`.
    fn operation(&mut self, ty: Type, depth: u32) -> Option<Expression> {
        let operation = self.operations[self.random.usize(..self.operations.len())];
        let operands = self.operand_types(operation.shape, ty)?;
        Some(self.apply(ty, Form::Operation(operation), &operands, depth))
    }

    fn operand_types(&mut self, shape: Shape, result: Type) -> Option<Vec<Type>> {
        let is_int = |ty| matches!(ty, Type::Int(_));
        let is_float = |ty| matches!(ty, Type::Float(_));
        let bits = result.width().bits();
        let (ty, count) = match (shape, result) {
            (Shape::Int(count), Type::Int(_))
            | (Shape::Word(count), WORD)
            | (Shape::Float(count), Type::Float(_))
            | (Shape::Logic(count), Type::Bool) => (result, count),
            (Shape::Approximate(count, widest), Type::Float(width)) if width <= widest => (result, count),
            (Shape::FloatGroup(_), Type::Float(_)) => (result, 1),
            (Shape::Division | Shape::Extended, Type::Int(_)) => (result, 2),
            (Shape::Field(count), WORD) => (WORD, count + 2),
            (Shape::Group(_), Type::Int(_)) | (Shape::Vote, Type::Bool) | (Shape::BroadcastFirst, _) => (result, 1),
            (Shape::Ballot, WORD) => (Type::Bool, 1),
            (Shape::IntCompare, Type::Bool) => (self.pick_type(is_int)?, 2),
            (Shape::FloatCompare, Type::Bool) => (self.pick_type(is_float)?, 2),
            (Shape::FloatTest, Type::Bool) | (Shape::FloatToInt, Type::Int(_)) => (self.pick_type(is_float)?, 1),
            (Shape::IntToFloat, Type::Float(_)) => (self.pick_type(is_int)?, 1),
            (Shape::IntToInt, Type::Int(_)) => (self.pick_type(|ty| is_int(ty) && ty != result)?, 1),
            (Shape::FloatToFloat, Type::Float(_)) => (self.pick_type(|ty| is_float(ty) && ty != result)?, 1),
            (Shape::BitsToFloat, Type::Float(width)) => (Type::Int(width), 1),
            (Shape::FloatToBits, Type::Int(width)) => (self.pick_type(|ty| ty == Type::Float(width))?, 1),
            (Shape::Join, Type::Int(_)) => (self.pick_type(|ty| is_int(ty) && ty.width().bits() * 2 == bits)?, 2),
            (Shape::Split, Type::Int(_)) => (self.pick_type(|ty| is_int(ty) && ty.width().bits() == bits * 2)?, 1),
            (Shape::PackHalves, WORD) => (self.pick_type(|ty| ty == Type::Float(W32))?, 2),
            (Shape::Shift, Type::Int(_)) | (Shape::Shuffle, _) => return Some(vec![result, WORD]),
            (Shape::Select, _) => return Some(vec![Type::Bool, result, result]),
            _ => return None,
        };
        Some(vec![ty; count])
    }
}
