//! Products, determinants and inverses.

use crate::binary::Operation;
use crate::error::Result;
use crate::module::{Class, Number};
use crate::translator::Translator;
use smallvec::SmallVec;
use spirv::Op;
use tepui_ir::{AluOp, Builder, Value, Width, derived};

type Elements = SmallVec<[Value; 16]>;

/// Column by column. A vector is one column.
struct Matrix {
    elements: Elements,
    rows: usize,
    width: Width,
}

/// The elements of a matrix whose columns have `rows` elements, row by row.
pub fn transposed(elements: &[Value], rows: usize) -> Elements {
    (0..rows).flat_map(|row| elements[row..].iter().step_by(rows).copied()).collect()
}

impl Matrix {
    fn columns(&self) -> usize {
        self.elements.len() / self.rows
    }

    fn transpose(self) -> Self {
        Self { elements: transposed(&self.elements, self.rows), rows: self.columns(), ..self }
    }

    /// The determinant of what the rows and columns in two masks leave. Numbering shares the smaller ones.
    fn minor(&self, b: &mut Builder, rows: u32, columns: u32) -> Value {
        let (column, rest) = (columns.trailing_zeros() as usize, columns & (columns - 1));
        let mut terms = (0..self.rows)
            .filter(|row| rows & 1 << row != 0)
            .enumerate()
            .map(|(number, row)| (number, self.elements[column * self.rows + row], rows & !(1 << row)));
        let (_, element, other_rows) = terms.next().expect("a minor has a row");
        if rest == 0 {
            return element;
        }
        let minor = self.minor(b, other_rows, rest);
        let first = b.alu(AluOp::FMul, [element, minor]);
        terms.fold(first, |sum, (number, element, other_rows)| {
            let minor = self.minor(b, other_rows, rest);
            let signed = if number % 2 == 1 { b.alu(AluOp::FNeg, [element]) } else { element };
            derived::mul_add(b, signed, minor, sum)
        })
    }
}

impl Translator<'_> {
    fn matrix(&mut self, id: u32) -> Result<Matrix> {
        let operand = self.operand(id)?;
        let ty = self.module[operand.ty];
        require!(ty.number == Number::Float && !ty.is_aggregate(), "%{id} is not a matrix or a vector of floats");
        let rows = if ty.class == Class::Matrix { ty.scalars / ty.length } else { ty.scalars } as usize;
        let width = if self.is_relaxed && ty.width == Width::W32 { Width::W16 } else { ty.width };
        let mut elements = Elements::from_slice(&self.scalars[operand.range()]);
        if width != ty.width {
            elements.iter_mut().for_each(|element| *element = self.resize_float(*element, width));
        }
        Ok(Matrix { elements, rows, width })
    }

    pub(super) fn matrix_operation(&mut self, operation: Operation) -> Result {
        let left = self.matrix(operation.args.get(0)?)?;
        if operation.op == Op::Transpose {
            return self.result(operation, &left.transpose().elements);
        }
        let right = self.matrix(operation.args.get(1)?)?;
        let (left, right) = match operation.op {
            Op::VectorTimesScalar | Op::MatrixTimesScalar => (Matrix { rows: left.elements.len(), ..left }, right),
            Op::VectorTimesMatrix | Op::Dot => (Matrix { rows: 1, ..left }, right),
            Op::OuterProduct => (left, Matrix { rows: 1, ..right }),
            _ => (left, right),
        };
        require!(left.columns() == right.rows && left.width == right.width, "the operands cannot be multiplied");
        let mut product = Elements::new();
        for column in right.elements.chunks(right.rows) {
            for row in 0..left.rows {
                let row: SmallVec<[Value; 4]> = left.elements[row..].iter().step_by(left.rows).copied().collect();
                product.push(derived::dot(&mut self.b, &row, column));
            }
        }
        self.result(operation, &product)
    }

    pub(super) fn invert(&mut self, operation: Operation, is_determinant_only: bool) -> Result {
        let matrix = self.matrix(operation.args.get(0)?)?;
        require!(matrix.rows > 1 && matrix.rows == matrix.columns(), "the matrix is not square");
        let all = (1 << matrix.rows) - 1;
        let determinant = matrix.minor(&mut self.b, all, all);
        if is_determinant_only {
            return self.result(operation, &[determinant]);
        }
        let reciprocal = self.b.alu(AluOp::FRcp, [determinant]);
        let scales = [reciprocal, self.b.alu(AluOp::FNeg, [reciprocal])];
        let mut inverse = Elements::new();
        for column in 0..matrix.rows {
            for row in 0..matrix.rows {
                let cofactor = matrix.minor(&mut self.b, all & !(1 << column), all & !(1 << row));
                inverse.push(self.b.alu(AluOp::FMul, [cofactor, scales[(row + column) % 2]]));
            }
        }
        self.result(operation, &inverse)
    }
}
