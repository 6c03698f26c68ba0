//! Writes a program as SPIR-V. Only what it uses is declared, so a small tree gives a small module.

mod expressions;
mod memory;
mod statements;

use super::module::{Id, Instruction, Module, Operand, operands};
use super::tree::{Action, Program, Type, WORD};
use spirv::{AddressingModel, BuiltIn, Capability, ExecutionMode, ExecutionModel, MemoryModel, Op};
use std::collections::{BTreeMap, BTreeSet};
use tepui_ir::Width;

/// A program's module, and which of its arrays are in it.
pub struct Written {
    pub module: Module,
    pub arrays: Vec<usize>,
}

struct Writer<'a> {
    program: &'a Program,
    module: Module,
    glsl: Id,
    capabilities: BTreeSet<Capability>,
    float_widths: BTreeSet<u32>,
    globals: BTreeMap<Global, Id>,
    function: Function,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Global {
    BuiltIn(BuiltIn),
    Variable(usize),
    Array(usize),
    PushConstants,
}

#[derive(Default)]
struct Function {
    code: Vec<Instruction>,
    /// The block being written, until it has its terminator.
    block: Option<Id>,
    may_return: bool,
    targets: Targets,
}

/// What the innermost constructs offer.
#[derive(Clone, Copy, Default)]
struct Targets {
    exit: Option<Id>,
    loop_exit: Option<Id>,
    next_round: Option<Id>,
    counter: Option<Id>,
}

impl Program {
    pub fn write(&self) -> Written {
        let mut module = Module::default();
        let glsl = module.id();
        let (capabilities, float_widths, globals, function) = Default::default();
        let mut writer = Writer { program: self, module, glsl, capabilities, float_widths, globals, function };
        let has_barriers = self.body.iter().any(|statement| matches!(statement.action, Action::Exchange { .. }));
        let main = writer.function(!has_barriers, |writer| {
            writer.statements(&self.body);
            // Which arrays there are is known only now.
            let rest = writer.function.code.split_off(2);
            writer.clear_shared_memory();
            writer.function.code.extend(rest);
        });
        writer.finish(main)
    }
}

impl Writer<'_> {
    fn finish(mut self, main: Id) -> Written {
        let mut preamble = Vec::new();
        let mut add = |op, result, operands| preamble.push(Instruction { op, ty: None, result, operands });
        for &capability in [Capability::Shader].iter().chain(&self.capabilities) {
            add(Op::Capability, None, operands![capability]);
        }
        add(Op::ExtInstImport, Some(self.glsl), operands!["GLSL.std.450"]);
        add(Op::MemoryModel, None, operands![AddressingModel::Logical, MemoryModel::GLSL450]);
        let interface = self.globals.values().map(|&id| id.into()).collect();
        add(Op::EntryPoint, None, [operands![ExecutionModel::GLCompute, main, "main"], interface].concat());
        let [x, y, z] = self.program.workgroup_size;
        add(Op::ExecutionMode, None, operands![main, ExecutionMode::LocalSize, x, y, z]);
        for &bits in &self.float_widths {
            add(Op::ExecutionMode, None, operands![main, ExecutionMode::DenormPreserve, bits]);
            add(Op::ExecutionMode, None, operands![main, ExecutionMode::SignedZeroInfNanPreserve, bits]);
        }
        self.module.preamble = preamble;
        Written { arrays: self.used_arrays(), module: self.module }
    }

    fn function(&mut self, may_return: bool, body: impl FnOnce(&mut Self)) -> Id {
        let void = self.void();
        let signature = self.module.intern(Op::TypeFunction, None, operands![void]);
        let caller = std::mem::replace(&mut self.function, Function { may_return, ..Function::default() });
        let id = self.typed(Op::Function, void, operands![Operand::none(), signature]);
        let entry = self.module.id();
        self.label(entry);
        body(self);
        self.terminate(Op::Return, Vec::new());
        self.plain(Op::FunctionEnd, Vec::new());
        self.module.functions.extend(std::mem::replace(&mut self.function, caller).code);
        id
    }

    fn plain(&mut self, op: Op, operands: Vec<Operand>) {
        self.function.code.push(Instruction::plain(op, operands));
    }

    fn typed(&mut self, op: Op, ty: Id, operands: Vec<Operand>) -> Id {
        let id = self.module.id();
        self.function.code.push(Instruction { op, ty: Some(ty), result: Some(id), operands });
        id
    }

    fn value(&mut self, op: Op, ty: Type, operands: Vec<Operand>) -> Id {
        let ty = self.scalar(ty);
        self.typed(op, ty, operands)
    }

    fn label(&mut self, id: Id) {
        self.function.block = Some(id);
        self.function.code.push(Instruction { op: Op::Label, ty: None, result: Some(id), operands: Vec::new() });
    }

    /// Ends the block, unless a jump has.
    fn terminate(&mut self, op: Op, operands: Vec<Operand>) {
        if self.function.block.take().is_some() {
            self.plain(op, operands);
        }
    }

    fn branch(&mut self, target: Id) {
        self.terminate(Op::Branch, operands![target]);
    }

    fn ids<const N: usize>(&mut self) -> [Id; N] {
        [(); N].map(|()| self.module.id())
    }

    fn void(&mut self) -> Id {
        self.module.intern(Op::TypeVoid, None, Vec::new())
    }

    fn scalar(&mut self, ty: Type) -> Id {
        self.capabilities.extend(match ty {
            Type::Int(Width::W8) => Some(Capability::Int8),
            Type::Int(Width::W16) => Some(Capability::Int16),
            Type::Int(Width::W64) => Some(Capability::Int64),
            Type::Float(Width::W16) => Some(Capability::Float16),
            Type::Float(Width::W64) => Some(Capability::Float64),
            _ => None,
        });
        match ty {
            Type::Bool => self.module.intern(Op::TypeBool, None, Vec::new()),
            Type::Int(width) => self.module.intern(Op::TypeInt, None, operands![width.bits(), 0]),
            Type::Float(width) => {
                self.honour_floats(width);
                self.module.intern(Op::TypeFloat, None, operands![width.bits()])
            }
        }
    }

    fn honour_floats(&mut self, width: Width) {
        self.float_widths.insert(width.bits());
        self.capabilities.extend([Capability::DenormPreserve, Capability::SignedZeroInfNanPreserve]);
    }

    /// With one component, the scalar.
    fn vector(&mut self, ty: Type, components: u32) -> Id {
        let scalar = self.scalar(ty);
        if components == 1 { scalar } else { self.module.intern(Op::TypeVector, None, operands![scalar, components]) }
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Id {
        let bits = bits & ty.width().mask();
        let (op, operands) = match (ty, ty.width()) {
            (Type::Bool, _) => (if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, Vec::new()),
            (Type::Int(_), Width::W64) => (Op::Constant, vec![Operand::Long(bits)]),
            (Type::Int(_), _) => (Op::Constant, operands![bits as u32]),
            (_, Width::W64) => (Op::Constant, vec![Operand::raw(bits as u32), Operand::raw((bits >> 32) as u32)]),
            _ => (Op::Constant, vec![Operand::raw(bits as u32)]),
        };
        let ty = self.scalar(ty);
        self.module.intern(op, Some(ty), operands)
    }

    fn word(&mut self, value: u32) -> Id {
        self.constant(WORD, value.into())
    }

    /// `op` of a word and a constant.
    fn with_word(&mut self, op: Op, value: Id, constant: u32) -> Id {
        let constant = self.word(constant);
        self.value(op, WORD, operands![value, constant])
    }
}
