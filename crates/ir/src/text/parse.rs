//! Reads the text form. Nothing is simplified or verified: the shader is as written.

use super::spelling::{Spelling, for_settings};
use super::tokens::{ParseError, Parsed, Tokens};
use crate::{AluOp, Op, Scalar, Shader, Type, Value, Width};
use alloc::format;
use alloc::vec::Vec;
use core::str::FromStr;
use hashbrown::HashMap;

impl FromStr for Shader {
    type Err = ParseError;

    fn from_str(text: &str) -> Parsed<Self> {
        let mut shaders = Self::parse_all(text)?;
        match shaders.len() {
            1 => Ok(shaders.remove(0)),
            count => Err(ParseError { line: 1, problem: format!("expected one shader, found {count}") }),
        }
    }
}

impl Shader {
    /// The shaders of a text in which each begins with its `shader` line.
    pub fn parse_all(text: &str) -> Result<Vec<Self>, ParseError> {
        let mut parsers: Vec<Parser> = Vec::new();
        let lines = text.trim_start_matches('\u{feff}').lines().enumerate();
        for mut tokens in lines.map(|(index, line)| Tokens::new(index + 1, line)).filter(|tokens| !tokens.at_end()) {
            if tokens.eat("shader") {
                parsers.push(Parser::new(Shader::new(Spelling::parse(&mut tokens)?)));
            } else {
                parsers.last_mut().ok_or_else(|| tokens.expected("`shader`"))?.line(&mut tokens)?;
            }
            if !tokens.at_end() {
                return Err(tokens.expected("the end of the line"));
            }
        }
        parsers.into_iter().map(Parser::finish).collect()
    }
}

/// A named operand. It is looked up last, as a phi may read what comes after it.
struct Use<'a> {
    name: &'a str,
    line: usize,
    user: Value,
    operand: usize,
}

struct Parser<'a> {
    shader: Shader,
    names: HashMap<&'a str, Value>,
    literals: HashMap<(Op, Width), Value>,
    uses: Vec<Use<'a>>,
}

impl<'a> Parser<'a> {
    fn new(shader: Shader) -> Self {
        Self { shader, names: HashMap::new(), literals: HashMap::new(), uses: Vec::new() }
    }

    fn finish(mut self) -> Parsed<Shader> {
        for Use { name, line, user, operand } in self.uses {
            let undefined = || ParseError { line, problem: format!("`{name}` is not defined") };
            self.shader.func.args_mut(user)[operand] = *self.names.get(name).ok_or_else(undefined)?;
        }
        Ok(self.shader)
    }

    fn line(&mut self, tokens: &mut Tokens<'a>) -> Parsed<()> {
        let shader = &mut self.shader;
        macro_rules! setting {
            ($keyword:literal, $($place:ident).+) => {
                if tokens.eat($keyword) {
                    return Spelling::parse(tokens).map(|value| shader.$($place).+ = value);
                }
            };
        }
        for_settings!(setting);
        if tokens.eat("resource") {
            push_numbered(&mut shader.resources, tokens)
        } else if tokens.eat("local") {
            push_numbered(&mut shader.locals, tokens)
        } else if tokens.eat("input") {
            Spelling::parse(tokens).map(|variable| shader.inputs.push(variable))
        } else if tokens.eat("output") {
            Spelling::parse(tokens).map(|variable| shader.outputs.push(variable))
        } else if tokens.eat("data") {
            while !tokens.at_end() {
                shader.constant_data.push(tokens.take("a byte", |token| u8::from_str_radix(token, 16).ok())?);
            }
            Ok(())
        } else {
            self.instruction(tokens)
        }
    }

    fn instruction(&mut self, tokens: &mut Tokens<'a>) -> Parsed<()> {
        let name = Some(tokens.peek()).filter(|token| token.starts_with('%'));
        let ty = match name {
            Some(name) if self.names.contains_key(name) => return Err(tokens.expected("a new name")),
            Some(name) => result_type(name, tokens)?,
            None => Type::VOID,
        };
        let unroll = tokens.eat("unrolled").then_some(true).or_else(|| tokens.eat("rolled").then_some(false));
        let exact = tokens.eat("exact");
        let op = AluOp::parse(tokens).map(Op::Alu).or_else(|_| Op::parse(tokens))?;
        let (mut args, mut named) = (Vec::new(), Vec::new());
        while !tokens.at_end() {
            if !args.is_empty() {
                tokens.expect(",")?;
            }
            let token = tokens.peek();
            if token.starts_with('%') && tokens.eat(token) {
                named.push((token, args.len()));
                args.push(Value::from_u32(0));
            } else {
                args.push(self.literal(tokens)?);
            }
        }
        let user = self.shader.func.make(op, ty, exact, &args);
        self.shader.func[user].unroll = unroll;
        self.shader.func.body.push(user);
        self.names.extend(name.map(|name| (name, user)));
        self.uses.extend(named.into_iter().map(|(name, operand)| Use { name, line: tokens.line, user, operand }));
        Ok(())
    }

    fn literal(&mut self, tokens: &mut Tokens) -> Parsed<Value> {
        let token = tokens.take("an operand", |token| (!token.is_empty()).then_some(token))?;
        let (op, width) = match token.parse::<bool>() {
            Ok(truth) => (Op::Const(truth.into()), Width::W1),
            Err(_) => {
                let width = if tokens.eat(":") { Width::parse(tokens)? } else { Width::W32 };
                let op = if token == "undef" { Some(Op::Undef) } else { number(token, width).map(Op::Const) };
                let problem = || format!("`{token}` is no operand of {} bits", width.bits());
                (op.ok_or_else(|| ParseError { line: tokens.line, problem: problem() })?, width)
            }
        };
        Ok(*self.literals.entry((op, width)).or_insert_with(|| self.shader.func.make(op, width.into(), false, &[])))
    }
}

fn push_numbered<T: Spelling>(list: &mut Vec<T>, tokens: &mut Tokens) -> Parsed<()> {
    tokens.expect(&format!("{}", list.len()))?;
    T::parse(tokens).map(|item| list.push(item))
}

fn result_type(name: &str, tokens: &mut Tokens) -> Parsed<Type> {
    tokens.expect(name)?;
    tokens.expect(":")?;
    let ty = tokens.take("a type such as `32` or `32x4`", |token| {
        let (bits, components) = token.split_once('x').unwrap_or((token, "1"));
        let components = components.parse().ok().filter(|&count| count > 0)?;
        Some(Type::vector(Width::from_bits(bits.parse().ok()?)?, components))
    })?;
    tokens.expect("=").map(|()| ty)
}

fn number(token: &str, width: Width) -> Option<u64> {
    let integer = match token.strip_prefix("0x") {
        Some(digits) => i128::from_str_radix(digits, 16),
        None => token.parse(),
    };
    let mask = i128::from(width.mask());
    match (integer, width) {
        (Ok(integer), _) => (!(mask >> 1)..=mask).contains(&integer).then_some((integer & mask) as u64),
        (_, Width::W64) => token.parse().ok().map(f64::to_bits),
        (_, Width::W16 | Width::W32) => token.parse::<f32>().ok().map(|x| Scalar::from_float(width, x.into()).bits),
        _ => None,
    }
}
