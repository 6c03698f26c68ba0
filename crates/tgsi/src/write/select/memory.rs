//! Constants and private arrays, which are registers, and buffers and shared memory, which take instructions.

use super::{Selector, ZERO};
use crate::error::{Outcome, inexpressible};
use crate::opcode::{Meaning, Update};
use crate::write::code::{Address, Home, Node, Operand, Word};
use crate::{File, Mask, Memory, OPCODES, Opcode, Qualifier};
use tepui_ir::{Access, AluOp, AtomicOp, Func, Op, Space, Value};

/// An offset in bytes, as a sum.
#[derive(Clone, Copy)]
pub struct Offset {
    variable: Option<Value>,
    constant: i32,
    /// Whether `variable` is a multiple of a register's 16 bytes.
    pub knows_channel: bool,
}

impl Offset {
    pub fn new(func: &Func, offset: Value, align: u8) -> Self {
        let (mut variable, mut constant) = (offset, 0i32);
        while let Some((AluOp::IAdd, &[x, y])) = func.alu(variable)
            && let Some(addend) = func.constant(y)
        {
            (variable, constant) = (x, constant.wrapping_add(addend.bits as i32));
        }
        match func.constant(variable) {
            Some(known) => {
                Self { variable: None, constant: constant.wrapping_add(known.bits as i32), knows_channel: true }
            }
            None if align >= 16 && constant % 16 != 0 => {
                Self { variable: Some(offset), constant: 0, knows_channel: true }
            }
            None => Self {
                variable: Some(variable),
                constant,
                knows_channel: align >= 16 || low_zeros(func, variable, 6) >= 4,
            },
        }
    }
}

/// How many of a value's lowest bits are zero, as far as `depth` instructions show.
fn low_zeros(func: &Func, value: Value, depth: u32) -> u32 {
    let of = |operand| low_zeros(func, operand, depth - 1);
    match (func.constant(value), func.alu(value)) {
        (Some(constant), _) => (constant.bits as u32).trailing_zeros(),
        _ if depth == 0 => 0,
        (_, Some((AluOp::Shl, &[x, count]))) => of(x) + func.constant(count).map_or(0, |count| count.bits as u32 % 32),
        (_, Some((AluOp::IMul, &[x, y]))) => of(x) + of(y),
        (_, Some((AluOp::And, &[x, y]))) => of(x).max(of(y)),
        (_, Some((AluOp::IAdd | AluOp::ISub | AluOp::Or | AluOp::UMin, &[x, y]) | (AluOp::Select, &[_, x, y]))) => {
            of(x).min(of(y))
        }
        _ => 0,
    }
}

/// Registers that an offset picks from.
#[derive(Clone, Copy)]
struct Rows {
    first: Address,
    count: u32,
    row_bytes: u32,
}

pub fn atomic_opcode(op: AtomicOp) -> Outcome<Opcode> {
    let mut rows = OPCODES.iter().flat_map(|section| section.opcodes);
    let row = rows.find(|info| matches!(info.meaning, Meaning::Atomic(Update::Native(native)) if native == op));
    row.map(|info| info.opcode).ok_or_else(|| inexpressible!("an atomic float minimum or maximum on an image"))
}

impl Selector<'_> {
    pub(super) fn constants(buffer: u16, index: i16) -> Home {
        Home::Fixed { file: File::Constant, outer: Some(buffer as i16).filter(|&buffer| buffer != 0), index }
    }

    /// An index below `count`, as a constant or else as a word.
    pub(super) fn index(&mut self, value: Value, count: u16) -> (u16, Option<Word>) {
        match self.bits(value) {
            Word { home: Home::Immediate, lane, .. } => (lane.min(u32::from(count) - 1) as u16, None),
            word => (0, Some(word)),
        }
    }

    /// The register of the descriptor that an instruction names.
    pub(super) fn unit(&mut self, value: Value, element: Value) -> Outcome<Address> {
        let &crate::Binding { file, first, count, .. } = self.layout.resources.of(self.shader, self.func[value].op)?.0;
        let (step, index) = self.index(element, count);
        Ok(match file {
            File::Constant => Address { outer: index, ..Self::constants(first + step, 0).into() },
            _ => Address { index, ..Home::fixed(file, first + step).into() },
        })
    }

    /// `None` for memory that is not registers.
    fn rows(&mut self, value: Value, space: Space) -> Outcome<Option<Rows>> {
        Ok(match space {
            Space::Local(id) => {
                let array = self.layout.arrays[usize::from(id.0)];
                let first = Address { array: id.0 + 1, ..Home::fixed(File::Temporary, array.first as u16).into() };
                Some(Rows { first, count: array.rows, row_bytes: array.row_bytes })
            }
            Space::Uniform(_) | Space::Push => {
                Some(Rows { first: self.unit(value, self.func.args(value)[0])?, count: 1 << 15, row_bytes: 16 })
            }
            _ => None,
        })
    }

    /// A multiple of a power of two, divided by it.
    fn quotient(&mut self, value: Value, divisor: u32) -> Word {
        let func = self.func;
        let scaled = func.alu(value).and_then(|(op, args)| match (op, func.constant(*args.get(1)?)?.bits as u32) {
            (AluOp::Shl, count) => Some((args[0], 1 << (count % 32))),
            (AluOp::IMul, factor) => Some((args[0], factor)),
            _ => None,
        });
        let (opcode, x, y) = match scaled {
            Some((x, factor)) if factor == divisor => return self.bits(x),
            Some((x, factor)) if factor % divisor == 0 => (Opcode::UMUL, x, (factor as i32 / divisor as i32) as u32),
            _ => (Opcode::ISHR, value, divisor.ilog2()),
        };
        let x = self.bits(x);
        self.code.op(opcode, [x, Word::immediate(y)])
    }

    /// The register and the channel of a word.
    fn cell(&mut self, Rows { first, count, row_bytes }: Rows, offset: Offset, component: usize) -> (Address, u32) {
        let bytes = offset.constant.wrapping_add(4 * component as i32);
        let (mut row, channel) = (bytes.div_euclid(row_bytes as i32), bytes.rem_euclid(row_bytes as i32) as u32 / 4);
        let mut index = offset.variable.map(|variable| self.quotient(variable, row_bytes));
        // The base says which declaration is meant, so it stays inside.
        if !(0..count).contains(&(row as u32)) {
            index = index.map(|index| self.code.op(Opcode::UADD, [index, Word::immediate(row as u32)]));
            row = 0;
        }
        let mut address = Address { index, ..first };
        if let Home::Fixed { index, .. } = &mut address.home {
            *index = index.wrapping_add(row as i16);
        }
        (address, channel)
    }

    /// A constant whose channel is not known until the shader runs.
    fn any_constant(&mut self, rows: Rows, offset: Value, component: usize) -> Word {
        let mut bytes = self.bits(offset);
        if component > 0 {
            bytes = self.code.op(Opcode::UADD, [bytes, Word::immediate(4 * component as u32)]);
        }
        let address = Address { index: Some(self.code.op(Opcode::USHR, [bytes, Word::immediate(4)])), ..rows.first };
        let [x, y, z, w] = [0, 1, 2, 3].map(|channel| self.code.fetch(address, channel));
        let [is_odd, is_upper] = [4, 8].map(|bit| self.code.op(Opcode::AND, [bytes, Word::immediate(bit)]));
        let [lower, upper] = [[x, y], [z, w]].map(|[even, odd]| self.code.op(Opcode::UCMP, [is_odd, odd, even]));
        self.code.op(Opcode::UCMP, [is_upper, upper, lower])
    }

    pub(super) fn load(&mut self, value: Value, access: Access) -> Outcome<[Word; 4]> {
        let (mask, bytes) = (self.live.components(value), self.func.args(value)[1]);
        let Some(rows) = self.rows(value, access.space)? else {
            let sources = [self.buffer(value, access)?.whole(), self.bits(bytes).into()];
            return Ok(self.result(access_node(Opcode::LOAD, access, sources), mask));
        };
        let (offset, mut words) = (Offset::new(self.func, bytes, access.align), [ZERO; 4]);
        for component in mask.channels() {
            words[component] = if offset.knows_channel || rows.row_bytes == 4 {
                let (address, channel) = self.cell(rows, offset, component);
                let is_plain = address.is_direct() && !matches!(access.space, Space::Local(_));
                if is_plain { address.home.word(channel) } else { self.code.fetch(address, channel) }
            } else {
                self.any_constant(rows, bytes, component)
            };
        }
        Ok(words)
    }

    pub(super) fn store(&mut self, value: Value, access: Access) -> Outcome {
        let (bytes, data) = (self.func.args(value)[1], &self.func.args(value)[2..]);
        let Some(rows) = self.rows(value, access.space)? else {
            let (buffer, sources) = (self.buffer(value, access)?, [self.bits(bytes).into(), self.vector(data)]);
            self.code.push(access_node(Opcode::STORE, access, sources).writing(buffer, Mask((1 << data.len()) - 1)));
            return Ok(());
        };
        for (component, &word) in data.iter().enumerate() {
            let (address, channel) = self.cell(rows, Offset::new(self.func, bytes, access.align), component);
            self.code.store(address, channel as usize, self.float(word), true);
        }
        Ok(())
    }

    fn buffer(&mut self, value: Value, access: Access) -> Outcome<Address> {
        if access.space == Space::Shared {
            Ok(Home::fixed(File::Memory, 0).into())
        } else {
            self.unit(value, self.func.args(value)[0])
        }
    }

    /// An atomic, or a query of the size.
    pub(super) fn buffer_op(&mut self, value: Value) -> Outcome<[Word; 4]> {
        let args = self.func.args(value);
        let node = match self.func[value].op {
            Op::Atomic(access, op) => {
                let mut node = access_node(
                    atomic_opcode(op)?,
                    access,
                    [self.buffer(value, access)?.whole(), self.bits(args[1]).into()],
                );
                node.srcs.extend(args[2..].iter().rev().map(|&operand| Operand::from(self.bits(operand))));
                node
            }
            _ => Node::rigid(Opcode::RESQ, [self.unit(value, args[0])?.whole()]),
        };
        Ok(self.result(node, Mask(1)))
    }

    /// Up to four values as one operand.
    pub(super) fn vector(&mut self, values: &[Value]) -> Operand {
        self.code.gather([0, 1, 2, 3].map(|channel| values.get(channel).map(|&value| self.float(value))))
    }
}

fn access_node(opcode: Opcode, access: Access, sources: [Operand; 2]) -> Node {
    let is_coherent = access.volatile && access.space != Space::Shared;
    let memory = Memory { qualifiers: u8::from(is_coherent) << Qualifier::Coherent as u8, ..Memory::PLAIN };
    Node { memory: Some(memory), ..Node::rigid(opcode, sources) }
}
