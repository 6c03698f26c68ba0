//! Applies a function to each component of an instruction's operands.

use crate::binary::Operation;
use crate::error::Result;
use crate::module::Number;
use crate::operands::Vector;
use crate::translator::Translator;
use smallvec::SmallVec;
use tepui_ir::AluOp::{self, IConvert};
use tepui_ir::{Builder, Value, Width};

/// What an instruction's operands hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Of {
    Bools,
    Integers,
    Floats,
    /// Of 16 or 32 bits.
    ShortFloats,
}

type Function<const N: usize> = fn(&mut Builder, [Value; N]) -> Value;

impl Translator<'_> {
    /// The first `N` operands, which are alike.
    #[inline]
    pub(super) fn alike<const N: usize>(&mut self, operation: Operation, of: Of) -> Result<[Vector; N]> {
        let ids = operation.args.first::<N>()?;
        let mut vectors = [self.vector(ids[0])?; N];
        for index in 1..N {
            vectors[index] = self.vector(ids[index])?;
            let (first, other) = (&vectors[0], &vectors[index]);
            require!(first.width == other.width && first.len() == other.len(), "the operands differ in type");
        }
        let (fits, needed) = match of {
            Of::Bools => (vectors[0].number == Number::Bool, "booleans"),
            Of::Integers => (vectors[0].number.is_integer(), "integers"),
            Of::Floats => (vectors[0].number == Number::Float, "floats"),
            Of::ShortFloats => {
                (vectors[0].number == Number::Float && vectors[0].width != Width::W64, "floats of 16 or 32 bits")
            }
        };
        require!(fits, "the operands must be {needed}");
        Ok(vectors)
    }

    pub(super) fn each<const N: usize>(&mut self, operation: Operation, of: Of, function: Function<N>) -> Result {
        let vectors = self.alike::<N>(operation, of)?;
        let results = vectors[0].map(|index| function(&mut self.b, core::array::from_fn(|arg| vectors[arg][index])));
        self.result(operation, &results)
    }

    pub(super) fn each_op<const N: usize>(&mut self, operation: Operation, of: Of, op: AluOp) -> Result {
        let vectors = self.alike::<N>(operation, of)?;
        self.apply(operation, op, vectors)
    }

    #[inline]
    pub(super) fn apply<const N: usize>(&mut self, operation: Operation, op: AluOp, vectors: [Vector; N]) -> Result {
        let results = vectors[0].map(|index| self.b.alu::<N>(op, core::array::from_fn(|arg| vectors[arg][index])));
        self.result(operation, &results)
    }

    /// For a result that is a structure of two vectors.
    pub(super) fn pairs<const N: usize>(
        &mut self,
        operation: Operation,
        of: Of,
        function: fn(&mut Builder, [Value; N]) -> (Value, Value),
    ) -> Result<SmallVec<[Value; 8]>> {
        let vectors = self.alike::<N>(operation, of)?;
        let mut seconds = SmallVec::<[Value; 4]>::new();
        let firsts = vectors[0].map(|index| {
            let (first, second) = function(&mut self.b, core::array::from_fn(|arg| vectors[arg][index]));
            seconds.push(second);
            first
        });
        Ok(firsts.iter().chain(&seconds).copied().collect())
    }

    /// Defines a result as signed integers, made as wide as its type is.
    pub fn integer_results(&mut self, operation: Operation, values: &[Value]) -> Result {
        let ty = self.module[self.module.type_id(operation.result_type)?];
        require!(ty.is_vector_or_scalar() && ty.number.is_integer(), "the result must be an integer");
        let resized: SmallVec<[Value; 4]> =
            values.iter().map(|&value| self.b.convert(IConvert, ty.width, value)).collect();
        self.result(operation, &resized)
    }

    pub(super) fn count_bits(&mut self, operation: Operation, function: fn(&mut Builder, Value) -> Value) -> Result {
        let [x] = self.alike(operation, Of::Integers)?;
        let counts = x.map(|index| function(&mut self.b, x[index]));
        self.integer_results(operation, &counts)
    }
}
