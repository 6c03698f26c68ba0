//! A random program as a tree. Every tree is well defined: the guards against division by zero, indices out of range
//! and races are added when it is written out, so shrinking cannot lose them.

use super::operations::Operation;
use tepui_ir::Width;

#[derive(Clone, Debug)]
pub struct Program {
    pub workgroup_size: [u32; 3],
    pub workgroups: u32,
    /// All start as zero.
    pub variables: Vec<Type>,
    pub arrays: Vec<Array>,
    pub body: Vec<Statement>,
}

impl Program {
    pub fn group_invocations(&self) -> u32 {
        self.workgroup_size.iter().product()
    }

    /// The length of a whole array, with all its slices.
    pub fn elements(&self, array: &Array) -> u32 {
        match array.storage {
            Storage::Shared => array.length * self.group_invocations(),
            Storage::Output => array.length * self.group_invocations() * self.workgroups,
            _ => array.length,
        }
    }

    /// Where an array of [`Storage::Push`] lies among the push constants.
    pub fn push_offset(&self, array: usize) -> u32 {
        let before = self.arrays[..array].iter().filter(|array| array.storage == Storage::Push);
        before.map(|array| (array.length * array.stride()).next_multiple_of(32)).sum()
    }
}

/// Integers have no sign: the operations have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    Int(Width),
    Float(Width),
}

pub const WORD: Type = Type::Int(Width::W32);

impl Type {
    pub fn width(self) -> Width {
        match self {
            Self::Bool => Width::W1,
            Self::Int(width) | Self::Float(width) => width,
        }
    }
}

/// An array of scalars or vectors. A buffer's binding is its index in [`Program::arrays`].
#[derive(Clone, Debug)]
pub struct Array {
    pub storage: Storage,
    pub ty: Type,
    pub components: u32,
    /// A power of two. With [`Storage::is_sliced`], the length of each invocation's slice.
    pub length: u32,
    /// The bits of each component of each element, or nothing for zeros.
    pub contents: Vec<u64>,
}

impl Array {
    pub fn component_bytes(&self) -> u32 {
        self.ty.width().bits() / 8
    }

    pub fn stride(&self) -> u32 {
        self.component_bytes() * self.components.next_power_of_two()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Input,
    Uniform,
    Push,
    /// A private array with an initializer, which is never written.
    Table,
    Private,
    Shared,
    Output,
    /// Words that all invocations add to atomically, and none reads.
    Sums,
}

impl Storage {
    /// Whether each invocation has a slice of its own.
    pub fn is_sliced(self) -> bool {
        matches!(self, Self::Shared | Self::Output)
    }

    pub fn is_writable(self) -> bool {
        self.is_sliced() || self == Self::Private
    }
}

#[derive(Clone, Debug)]
pub struct Expression {
    pub ty: Type,
    pub form: Form,
    pub operands: Vec<Expression>,
}

impl Expression {
    pub fn leaf(ty: Type, form: Form) -> Self {
        Self { ty, form, operands: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Form {
    Constant(u64),
    Variable(usize),
    /// Of the innermost loop; zero outside loops.
    Counter,
    LocalIndex,
    GlobalId {
        axis: u32,
    },
    WorkgroupId,
    /// Takes the index.
    Load {
        array: usize,
        component: u32,
    },
    /// Takes a condition and two values, of which only one is computed.
    Choice,
    Operation(&'static Operation),
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub action: Action,
    pub operands: Vec<Expression>,
    pub blocks: Vec<Vec<Statement>>,
}

#[derive(Clone, Debug)]
pub enum Action {
    Assign(usize),
    /// Takes the index, then each component.
    Store {
        array: usize,
    },
    /// Takes an index and a word. On a sliced array, the old value goes to the variable.
    Atomic {
        array: usize,
        op: spirv::Op,
        variable: Option<usize>,
    },
    /// Between barriers, reads from another invocation's slice of shared memory. Takes that invocation and the index.
    /// Only in the program's outermost block.
    Exchange {
        array: usize,
        variable: usize,
    },
    /// Takes the condition; has two blocks.
    If,
    /// Takes the count, modulo 8; has the body and the continue construct.
    Loop {
        tests_last: bool,
    },
    /// Takes the selector, modulo 8; has a block for each case.
    Switch(Vec<Case>),
    /// Runs its block as a function.
    Call,
    /// Does nothing where it has no place to go.
    Jump(Jump),
}

#[derive(Clone, Debug)]
pub struct Case {
    /// `None` is the default.
    pub label: Option<u32>,
    pub falls_through: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Jump {
    /// Leaves the innermost loop or switch.
    Break,
    /// Leaves the innermost loop, even from a switch in it.
    LeaveLoop,
    Continue,
    Return,
}
