//! Arithmetic, with the sums that are one `MAD` or one dot product.

use super::{Selector, ZERO};
use crate::error::{Outcome, inexpressible};
use crate::opcode::{Formula, Meaning, Type};
use crate::write::code::{Address, Form, Node, Operand, Word};
use crate::{Mask, OPCODES, Opcode, OutputMode, SemanticName};
use smallvec::SmallVec;
use tepui_ir::AluOp::{self, *};
use tepui_ir::Width::{self, W1, W32, W64};
use tepui_ir::{Derivative, Op, Shape, SubgroupOp, SystemValue, Value};

type Products = SmallVec<[[Word; 2]; 4]>;

/// The opcode whose meaning in the table is just this op.
fn opcode_of(op: AluOp, from: Width, to: Width) -> Option<Opcode> {
    let mut rows = OPCODES.iter().flat_map(|section| section.opcodes).filter(|info| info.opcode.number().is_some());
    let fits = |sources: &[Type], result: Type| (sources[0].width(), result.width()) == (from.max(W32), to.max(W32));
    let row = rows.find(|info| match info.meaning {
        Meaning::Scalar((sources, result), Formula::Alu(meant)) => meant == op && fits(sources, result),
        _ => false,
    });
    row.map(|info| info.opcode)
}

impl Selector<'_> {
    pub(super) fn arithmetic(&mut self, value: Value, op: AluOp, args: &[Value]) -> Outcome<[Word; 4]> {
        let (width, from, x) = (self.func.width(value), self.func.width(args[0]), self.halves(args[0]));
        let word = match op {
            Pack => return Ok([x[0], self.float(args[1]), ZERO, ZERO]),
            Select => return Ok(self.choose(args)),
            UnpackHigh => x[1],
            IConvert => x[0],
            UConvert if from == W1 || width < from.min(W32) => {
                let args = [self.bits(args[0]), Word::immediate(from.min(width).mask() as u32)];
                self.code.op(Opcode::AND, args)
            }
            UConvert => x[0],
            _ if width == W64 || from == W64 => return self.double(value, op, args),
            FNeg => Word { negate: !x[0].negate, ..x[0] },
            FAbs => Word { negate: false, absolute: true, ..x[0] },
            _ => {
                let node = self.node(value, op, args)?;
                self.code.lane(node)
            }
        };
        Ok([word; 4])
    }

    fn choose(&mut self, args: &[Value]) -> [Word; 4] {
        let (condition, x, y, mut words) = (self.float(args[0]), self.halves(args[1]), self.halves(args[2]), [ZERO; 4]);
        (0..self.half_count(args[1]))
            .for_each(|half| words[half] = self.code.op(Opcode::UCMP, [condition, x[half], y[half]]));
        words
    }

    /// One lane of 32-bit arithmetic.
    fn node(&mut self, value: Value, op: AluOp, args: &[Value]) -> Outcome<Node> {
        let lanewise =
            |opcode, words: &[Word]| Node::new(opcode, Form::Lanewise, words.iter().map(|&word| word.into()));
        let mut words: SmallVec<[Word; 4]> =
            args.iter().map(|&arg| if op.reads_floats() { self.float(arg) } else { self.bits(arg) }).collect();
        if op.commutes() && words[0].home > words[1].home {
            words.swap(0, 1);
        }
        if matches!(op, FAdd | FFma) && !self.func[value].exact {
            let mad = || self.factors(args).filter(|_| op == FAdd).map(|words| lanewise(Opcode::MAD, &words));
            if let Some(node) = self.dot_product(value).or_else(mad) {
                return Ok(node);
            }
        }
        let all_ones = Word::immediate(u32::MAX);
        let node = match (op, &words[..]) {
            (FSat, &[x]) => {
                return Ok(Node {
                    saturate: true,
                    ..self.saturable(args[0])?.unwrap_or_else(|| lanewise(Opcode::MOV, &[x]))
                });
            }

            // virglrenderer has no FMA.
            (FFma, _) => lanewise(Opcode::MAD, &words),
            (UDiv, _) => lanewise(Opcode::UDIV, &words),
            (UMod, _) => lanewise(Opcode::UMOD, &words),
            (FLerp, &[x, y, weight]) => lanewise(Opcode::LRP, &[weight, y, x]),
            (ISub, _) if self.is_instance_id(args) => {
                return Ok(lanewise(Opcode::MOV, &[self.copy_system_value(SemanticName::InstanceId, 1)[0]]));
            }
            // virglrenderer gets NOT and INEG wrong under a mask, and has no integer `-`.
            (Not, &[x]) => lanewise(Opcode::XOR, &[x, all_ones]),
            (INeg, &[x]) => lanewise(Opcode::UMUL, &[x, all_ones]),
            (ISub, &[x, y]) => lanewise(Opcode::UMAD, &[y, all_ones, x]),
            _ => {
                let opcode = opcode_of(op, W32, W32).ok_or_else(|| inexpressible!("`{}`", op.name()))?;
                // Bit operations too are right there only if all channels are the same.
                let is_single = opcode.info().mode == OutputMode::Replicated || op.shape() == Shape::Word;
                Node { form: if is_single { Form::Replicated } else { Form::Lanewise }, ..lanewise(opcode, &words) }
            }
        };
        Ok(Node { precise: self.func[value].exact && op.reads_floats(), ..node })
    }

    fn is_instance_id(&self, args: &[Value]) -> bool {
        [self.func[args[0]].op, self.func[args[1]].op]
            == [SystemValue::InstanceIndex, SystemValue::BaseInstance].map(Op::System)
    }

    /// The instruction for a value that is only saturated.
    fn saturable(&mut self, value: Value) -> Outcome<Option<Node>> {
        let func = self.func;
        let fits = |op: AluOp| op.reads_floats() && op.shape() == Shape::Same && !matches!(op, FNeg | FAbs | FSat);
        func.alu(value)
            .filter(|&(op, _)| fits(op) && self.live.is_read_once(value))
            .map(|(op, args)| self.node(value, op, args))
            .transpose()
    }

    /// The op and operands of a value that may become part of the one instruction that reads it.
    fn absorbable(&self, value: Value) -> Option<(AluOp, &[Value])> {
        self.func.alu(value).filter(|_| self.live.is_read_once(value) && !self.func[value].exact)
    }

    /// The factors of a product that is perhaps negated.
    fn product(&self, value: Value) -> Option<[Word; 2]> {
        let (value, negate) = match self.absorbable(value)? {
            (FNeg, &[inner]) => (inner, true),
            _ => (value, false),
        };
        let (FMul, &[x, y]) = self.absorbable(value)? else { return None };
        let mut factors = [self.float(x), self.float(y)];
        factors.sort_by_key(|word| word.home);
        factors[0].negate ^= negate;
        Some(factors)
    }

    /// The operands of a `MAD` that equals a sum.
    fn factors(&self, terms: &[Value]) -> Option<[Word; 3]> {
        [(1, 0), (0, 1)]
            .into_iter()
            .find_map(|(product, addend)| self.product(terms[product]).map(|[x, y]| [x, y, self.float(terms[addend])]))
    }

    /// Adds the terms of a sum to `products`, if it is made of at most four.
    fn products(&self, (op, args): (AluOp, &[Value]), depth: u32, products: &mut Products) -> Option<()> {
        let terms = match op {
            FAdd if depth < 3 => args,
            FFma if depth < 3 => {
                let mut factors = [self.float(args[0]), self.float(args[1])];
                factors.sort_by_key(|word| word.home);
                products.push(factors);
                &args[2..]
            }
            _ => return None,
        };
        for &term in terms {
            match self.product(term) {
                Some(factors) => products.push(factors),
                None => self.products(self.absorbable(term)?, depth + 1, products)?,
            }
        }
        Some(())
    }

    fn dot_product(&self, value: Value) -> Option<Node> {
        let mut products = Products::new();
        self.products(self.func.alu(value)?, 0, &mut products)?;
        let opcode = [Opcode::DP2, Opcode::DP3, Opcode::DP4].get(products.len() - 2).copied()?;
        products.sort_by_key(|factors| factors[0].lane);
        let side = |side: usize| {
            let lanes = [0, 1, 2, 3].map(|term| products[term.min(products.len() - 1)][side].lane);
            let is_one_register = products.iter().all(|factors| factors[side].family() == products[0][side].family());
            is_one_register.then_some(Operand { lanes, ..products[0][side].into() })
        };
        Some(Node::new(opcode, Form::Replicated, [side(0)?, side(1)?]))
    }

    /// virglrenderer takes one double at a time, from `xy` or `zw` of a register.
    fn double(&mut self, value: Value, op: AluOp, args: &[Value]) -> Outcome<[Word; 4]> {
        let (width, from) = (self.func.width(value), self.func.width(args[0]));
        let opcode = if op == FFma { Some(Opcode::DMAD) } else { opcode_of(op, from, width) };
        let opcode = opcode.ok_or_else(|| inexpressible!("a 64-bit `{}`", op.name()))?;
        let sources: SmallVec<[Operand; 3]> =
            args.iter().map(|&arg| if from == W64 { self.pair(arg) } else { self.bits(arg).into() }).collect();
        let node = Node { precise: self.func[value].exact, ..Node::rigid(opcode, sources) };
        Ok(self.result(node, Mask(if width == W64 { 0b11 } else { 0b1 })))
    }

    fn pair(&mut self, value: Value) -> Operand {
        let [mut low, high] = self.halves(value);
        let is_pair = self.code.is_pinned(low.home)
            && !low.is_modified()
            && low.lane % 2 == 0
            && high == low.home.word(low.lane + 1);
        if !is_pair {
            let home = self.code.register(true);
            self.code.copy(home, &[(0, low), (1, high)], false);
            low = home.word(0);
        }
        Operand { lanes: [0, 1, 0, 1].map(|half| low.lane + half), ..Address::from(low.home).whole() }
    }

    pub(super) fn derivative(&mut self, Derivative { vertical, fine }: Derivative, x: Value) -> Word {
        let opcode = [[Opcode::DDX, Opcode::DDX_FINE], [Opcode::DDY, Opcode::DDY_FINE]][usize::from(vertical)]
            [usize::from(fine)];
        self.code.op(opcode, [self.float(x)])
    }

    pub(super) fn subgroup(&mut self, op: SubgroupOp, args: &[Value]) -> Outcome<[Word; 4]> {
        let opcode = match op {
            SubgroupOp::Ballot => {
                return Ok(self.result(Node::rigid(Opcode::BALLOT, [self.float(args[0]).into()]), Mask(0b11)));
            }
            SubgroupOp::ReadFirst => Opcode::READ_FIRST,
            SubgroupOp::Shuffle => Opcode::READ_INVOC,
            SubgroupOp::Reduce { .. } => return Err(inexpressible!("subgroup reductions")),
            _ => return Err(inexpressible!("subgroup scans")),
        };
        let (halves, count) = (self.halves(args[0]), self.half_count(args[0]));
        let data = self.code.gather([0, 1, 2, 3].map(|half| halves[..count].get(half).copied()));
        let invocation = args.get(1).map(|&invocation| self.bits(invocation).into());
        Ok(self.result(Node::rigid(opcode, [data].into_iter().chain(invocation)), Mask((1 << count) - 1)))
    }
}
