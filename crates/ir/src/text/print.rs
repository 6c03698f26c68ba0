//! Prints shaders and functions. Results are numbered in order; `{:#}` shows each [`Value`]'s own number instead.

use super::spelling::{Spelling, for_settings};
use crate::{Func, Op, Scalar, Shader, Slot, Stage, Value, ValueMap, Width};
use alloc::string::{String, ToString};
use core::fmt::{self, Display, Formatter};

struct Spelled<'a, T>(&'a T);

impl<T: Spelling> Display for Spelled<'_, T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.0.print(f)
    }
}

impl Display for Stage {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.print(f)
    }
}

impl Display for Slot {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.print(f)
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Alu(op) => op.print(f),
            _ => self.print(f),
        }
    }
}

impl Display for Shader {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "shader {}", self.stage)?;
        let blank = Shader::new(self.stage);
        macro_rules! setting {
            ($keyword:literal, $($place:ident).+) => {
                if self.$($place).+ != blank.$($place).+ {
                    writeln!(f, "{} {}", $keyword, Spelled(&self.$($place).+))?;
                }
            };
        }
        for_settings!(setting);
        for (index, resource) in self.resources.iter().enumerate() {
            writeln!(f, "resource {index} {}", Spelled(resource))?;
        }
        for (index, bytes) in self.locals.iter().enumerate() {
            writeln!(f, "local {index} {bytes}")?;
        }
        for row in self.constant_data.chunks(16) {
            f.write_str("data")?;
            row.iter().try_for_each(|byte| write!(f, " {byte:02x}"))?;
            writeln!(f)?;
        }
        self.inputs.iter().try_for_each(|input| writeln!(f, "input {}", Spelled(input)))?;
        self.outputs.iter().try_for_each(|output| writeln!(f, "output {}", Spelled(output)))?;
        self.func.fmt(f)
    }
}

impl Display for Func {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let numbers = if f.alternate() { ValueMap::new(self, None) } else { number_results(self) };
        let mut depth = 0usize;
        for &value in &self.body {
            let op = self[value].op;
            depth = depth.saturating_sub(matches!(op, Op::Else | Op::EndIf | Op::EndLoop).into());
            let indent = 2 * depth.min(40);
            writeln!(f, "{:indent$}{}", "", Line { func: self, numbers: &numbers, value })?;
            depth += usize::from(matches!(op, Op::If | Op::Else | Op::Loop));
        }
        Ok(())
    }
}

/// One instruction, as the whole function's text has it.
pub(crate) fn instruction_text(func: &Func, value: Value) -> String {
    Line { func, numbers: &number_results(func), value }.to_string()
}

/// A value that is not in the body, as in a broken function, gets a number past all that are.
fn number_results(func: &Func) -> ValueMap<Option<u32>> {
    let mut numbers = ValueMap::new(func, None);
    let results = func.body.iter().filter(|&&value| func[value].ty.components > 0);
    let mut count = 0;
    for &value in results.chain(func.body.iter().flat_map(|&value| func.args(value))) {
        if numbers[value].is_none() {
            numbers[value] = Some(count);
            count += 1;
        }
    }
    numbers
}

struct Line<'a> {
    func: &'a Func,
    numbers: &'a ValueMap<Option<u32>>,
    value: Value,
}

impl Line<'_> {
    fn name(&self, f: &mut Formatter, value: Value) -> fmt::Result {
        write!(f, "%{}", self.numbers[value].unwrap_or(value.as_u32()))
    }

    fn operand(&self, f: &mut Formatter, value: Value, as_float: bool) -> fmt::Result {
        let width = self.func.width(value);
        match self.func[value].op {
            Op::Const(bits) if width == Width::W1 => return write!(f, "{}", bits != 0),
            Op::Const(bits) => literal(f, Scalar { width, bits }, as_float)?,
            Op::Undef => f.write_str("undef")?,
            _ => return self.name(f, value),
        }
        if width == Width::W32 { Ok(()) } else { write!(f, ":{}", width.bits()) }
    }
}

fn literal(f: &mut Formatter, scalar: Scalar, as_float: bool) -> fmt::Result {
    let (float, signed) = (scalar.float(), scalar.signed());
    let short_single = as_float && scalar.width != Width::W64;
    if short_single && float.is_finite() && Scalar::from_float(scalar.width, float) == scalar {
        write!(f, "{:?}", float as f32)
    } else if as_float && scalar.width == Width::W64 && float.is_finite() {
        write!(f, "{float:?}")
    } else if (-4096..=4096).contains(&signed) {
        write!(f, "{signed}")
    } else {
        write!(f, "{:#x}", scalar.bits)
    }
}

impl Display for Line<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let inst = &self.func[self.value];
        if inst.ty.components > 0 {
            self.name(f, self.value)?;
            write!(f, ":{}", inst.ty.width.bits())?;
            if inst.ty.components > 1 {
                write!(f, "x{}", inst.ty.components)?;
            }
            f.write_str(" = ")?;
        }
        f.write_str(inst.unroll.map_or("", |unroll| if unroll { "unrolled " } else { "rolled " }))?;
        write!(f, "{}{}", if inst.exact { "exact " } else { "" }, inst.op)?;
        let as_float = matches!(inst.op, Op::Alu(op) if op.reads_floats());
        for (index, &arg) in self.func.args(self.value).iter().enumerate() {
            f.write_str(if index == 0 { " " } else { ", " })?;
            self.operand(f, arg, as_float)?;
        }
        Ok(())
    }
}
