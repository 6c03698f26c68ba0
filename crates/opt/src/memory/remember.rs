//! Reuses what was loaded from or stored to writable memory, until something may have changed it.

use super::{Origin, address, may_change, overlap};
use alloc::vec::Vec;
use smallvec::SmallVec;
use tepui_ir::{Access, Func, Motion, Op, Rewriter, Value, Width};

/// The oldest are forgotten, which bounds both the search and how long values are kept alive.
const CAPACITY: usize = 96;

struct Entry {
    origin: Origin,
    offset: i64,
    width: Width,
    value: Value,
    /// How many constructs were open when it was learnt.
    depth: u32,
}

/// Follows a [`Rewriter`] through a function. Its values are the new function's.
pub(crate) struct Remembered {
    entries: Vec<Entry>,
    depth: u32,
    has_loads: bool,
}

impl Remembered {
    pub(crate) fn new(func: &Func) -> Self {
        let has_loads =
            func.body.iter().any(|&value| matches!(func[value].op, Op::Load(access) if !access.is_read_only()));
        Self { entries: Vec::new(), depth: 0, has_loads }
    }

    /// To be called for each control flow instruction, by its position in the old body.
    pub(crate) fn pass_bracket(&mut self, rewriter: &Rewriter, position: usize) {
        let (old, depth) = (rewriter.old, self.depth);
        let op = old[old.body[position]].op;
        if matches!(op, Op::Else | Op::EndIf | Op::EndLoop) {
            self.entries.retain(|entry| entry.depth < depth);
        }
        if matches!(op, Op::Loop) {
            self.entries.clear();
        }
        self.depth += u32::from(matches!(op, Op::If | Op::Loop));
        self.depth -= u32::from(matches!(op, Op::EndIf | Op::EndLoop));
    }

    /// As the `replace` of [`Rewriter::copy`].
    pub(crate) fn visit(&mut self, rewriter: &mut Rewriter, value: Value, args: &[Value]) -> Option<Value> {
        if !self.has_loads {
            return None;
        }
        match rewriter.old[value].op {
            Op::Load(access) if !access.volatile && !access.is_read_only() => {
                return Some(self.load(rewriter, access, value, args));
            }
            Op::Store(access) if !access.volatile => {
                return self.store(rewriter.b.func(), access, args).then_some(args[0]);
            }
            op if op.motion() == Motion::Effect => self.entries.retain(|entry| !may_change(&op, entry.origin.space)),
            _ => {}
        }
        None
    }

    fn load(&mut self, rewriter: &mut Rewriter, access: Access, load: Value, args: &[Value]) -> Value {
        let (ty, b) = (rewriter.old[load].ty, &mut rewriter.b);
        let (origin, first) = address(b.func(), access.space, args);
        let mut loaded = None;
        let mut component = |index: u8| {
            let offset = first + i64::from(index) * i64::from(ty.width.bytes());
            self.find(origin, offset, ty.width).unwrap_or_else(|| {
                let vector = *loaded.get_or_insert_with(|| b.emit(Op::Load(access), ty, args));
                let value = b.extract(vector, index);
                self.learn(Entry { origin, offset, width: ty.width, value, depth: self.depth });
                value
            })
        };
        let components: SmallVec<[Value; 4]> = (0..ty.components).map(&mut component).collect();
        rewriter.set_components(load, &components)
    }

    /// Says whether memory holds these values already.
    fn store(&mut self, func: &Func, access: Access, args: &[Value]) -> bool {
        let (origin, first) = address(func, access.space, args);
        let (data, width) = (&args[2..], func.width(args[2]));
        let size = i64::from(width.bytes());
        let pieces = data.iter().copied().zip((first..).step_by(size as usize));
        if pieces.clone().all(|(value, offset)| self.find(origin, offset, width) == Some(value)) {
            return true;
        }
        let bytes = first..first + size * data.len() as i64;
        let misses = |entry: &Entry| !overlap(&(entry.offset..entry.offset + i64::from(entry.width.bytes())), &bytes);
        self.entries.retain(|entry| {
            if entry.origin == origin { misses(entry) } else { !may_change(&Op::Store(access), entry.origin.space) }
        });
        for (value, offset) in pieces {
            self.learn(Entry { origin, offset, width, value, depth: self.depth });
        }
        false
    }

    fn find(&self, origin: Origin, offset: i64, width: Width) -> Option<Value> {
        let same = |entry: &&Entry| entry.offset == offset && entry.width == width && entry.origin == origin;
        self.entries.iter().find(same).map(|entry| entry.value)
    }

    fn learn(&mut self, entry: Entry) {
        if self.entries.len() == CAPACITY {
            self.entries.drain(..CAPACITY / 4);
        }
        self.entries.push(entry);
    }
}
