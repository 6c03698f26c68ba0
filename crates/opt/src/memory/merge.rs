//! Merges neighbouring loads, and neighbouring stores, into vectors of up to 16 bytes, and bytes and halves into whole
//! words. Drops the components of loads that nothing reads, and stores that are overwritten. Leaves dead code.

use super::group::{Group, Kind, Piece, find_groups};
use crate::known::known_bits;
use alloc::vec::Vec;
use smallvec::SmallVec;
use tepui_ir::derived::pack_bits;
use tepui_ir::{Access, AluOp, Func, Op, Rewriter, Shader, Space, Type, Value, ValueMap, Width, rewrite};

const MAX_BYTES: i64 = 16;

/// One access of the new function.
struct Run<'a> {
    kind: Kind,
    /// In order of offset.
    pieces: &'a [Piece],
    ty: Type,
    align: u8,
    loaded: Option<Value>,
}

/// Says whether the code changed.
pub(crate) fn merge_accesses(shader: &mut Shader) -> bool {
    let old = &shader.func;
    let mut groups = find_groups(old);
    let mut known = None;
    let mut runs = Vec::new();
    // For each component of each access that changes, its run.
    let mut targets: Option<ValueMap<Option<[Option<u32>; 4]>>> = None;
    for Group { kind, pieces, .. } in &mut groups {
        let accesses: SmallVec<[Value; 8]> =
            pieces.chunk_by(|a, b| a.access == b.access).map(|same| same[0].access).collect();
        pieces.sort_unstable_by_key(|piece| (piece.offset, u32::MAX - piece.position));
        if kind.stores {
            pieces.dedup_by_key(|piece| piece.offset);
        }
        let base_zeros = match kind.origin.base {
            Some(base) if kind.width < Width::W32 => {
                known.get_or_insert_with(|| known_bits(shader))[base].trailing_zeros()
            }
            Some(_) => 0,
            None => 4,
        };
        let first_run = runs.len();
        let mut rest = &pieces[..];
        while !rest.is_empty() {
            runs.push(longest_run(*kind, rest, alignment(pieces, rest[0].offset, base_zeros)));
            rest = &rest[runs[runs.len() - 1].pieces.len()..];
        }
        if runs.len() - first_run == accesses.len() && runs[first_run..].iter().all(|run| is_as_written(old, run)) {
            runs.truncate(first_run);
            continue;
        }
        let targets = targets.get_or_insert_with(|| ValueMap::new(old, None));
        accesses.iter().for_each(|&access| targets[access] = Some([None; 4]));
        for (index, run) in runs.iter().enumerate().skip(first_run) {
            // A store is made by the last of its pieces.
            let last = run.pieces.iter().map(|piece| piece.position).max();
            for piece in run.pieces.iter().filter(|piece| !kind.stores || Some(piece.position) == last) {
                targets[piece.access].get_or_insert_default()[usize::from(piece.component)] = Some(index as u32);
            }
        }
    }
    let Some(targets) = targets else { return false };
    shader.func = rewrite(old, true, |rewriter, value, args| {
        let targets = targets[value]?;
        if args.len() > 2 {
            let mut due: SmallVec<[u32; 4]> = targets.into_iter().flatten().collect();
            due.dedup();
            due.into_iter().for_each(|run| runs[run as usize].store(rewriter));
            return Some(args[0]);
        }
        let component = |index: usize| match targets[index] {
            Some(run) => runs[run as usize].load(rewriter, value, index as u8),
            None => rewriter.b.undef(old.width(value)),
        };
        let components: [Value; 4] = core::array::from_fn(component);
        Some(rewriter.set_components(value, &components))
    });
    true
}

/// The best that the base, or any nearby piece, says of the address at `offset`.
fn alignment(pieces: &[Piece], offset: i64, base_zeros: u32) -> u8 {
    let nearby = &pieces[pieces.partition_point(|piece| piece.offset < offset - MAX_BYTES)..];
    let promises = nearby.iter().take(32).map(|piece| (offset - piece.offset) | i64::from(piece.align));
    let zeros = promises.chain([offset | 1 << base_zeros.min(4)]).map(i64::trailing_zeros).max();
    1 << zeros.unwrap_or(0)
}

fn longest_run(kind: Kind, pieces: &[Piece], align: u8) -> Run<'_> {
    let (start, size) = (pieces[0].offset, i64::from(kind.width.bytes()));
    // A load may span a gap, as what lies between two valid addresses is valid.
    let joins = |(index, piece): &(usize, &Piece)| {
        let distance = piece.offset - start;
        distance + size <= MAX_BYTES
            && if kind.stores { distance == *index as i64 * size } else { distance % size == 0 }
    };
    let joined = &pieces[..pieces.iter().enumerate().take_while(joins).count()];
    let reach = joined[joined.len() - 1].offset + size - start;
    let (width, limit) = match (kind.width.bytes(), align) {
        (4.., _) => (kind.width, reach),
        // One message takes up to four bytes from anywhere.
        (_, ..4) => (kind.width, 4),
        _ if reach < 4 || (reach == 6 && size == 2) => (kind.width, reach),
        _ => (Width::W32, reach & !3),
    };
    let pieces = &joined[..joined.partition_point(|piece| piece.offset - start < limit)];
    let components = (pieces[pieces.len() - 1].offset - start) / i64::from(width.bytes()) + 1;
    Run { kind, pieces, ty: Type::vector(width, components as u8), align, loaded: None }
}

fn is_as_written(func: &Func, run: &Run) -> bool {
    let first = run.pieces[0];
    let components =
        if run.kind.stores { func.args(first.access).len() as u8 - 2 } else { func[first.access].ty.components };
    run.ty == Type::vector(run.kind.width, components) && run.pieces.iter().all(|piece| piece.access == first.access)
}

impl Run<'_> {
    fn address(&self, rewriter: &mut Rewriter) -> (Access, [Value; 2]) {
        let origin = self.kind.origin;
        let width = if origin.space == Space::Global { Width::W64 } else { Width::W32 };
        let mut offset = rewriter.b.constant(width, self.pieces[0].offset as u64);
        if let Some(base) = origin.base {
            let base = rewriter.get(base);
            offset = rewriter.b.alu(AluOp::IAdd, [base, offset]);
        }
        (Access { align: self.align, ..self.kind.access }, [rewriter.get(origin.index), offset])
    }

    fn load(&mut self, rewriter: &mut Rewriter, access: Value, component: u8) -> Value {
        let vector = self.loaded.unwrap_or_else(|| {
            let (access, args) = self.address(rewriter);
            rewriter.b.emit(Op::Load(access), self.ty, &args)
        });
        self.loaded = Some(vector);
        let piece = self.pieces.iter().find(|piece| (piece.access, piece.component) == (access, component));
        let distance = (piece.expect("the run holds the piece").offset - self.pieces[0].offset) as u32;
        let (b, size) = (&mut rewriter.b, self.ty.width.bytes());
        let word = b.extract(vector, (distance / size) as u8);
        let shifted = b.alu_imm(AluOp::UShr, word, (distance % size * 8).into());
        b.convert(AluOp::UConvert, self.kind.width, shifted)
    }

    fn store(&self, rewriter: &mut Rewriter) {
        let (access, address) = self.address(rewriter);
        let stored = |piece: &Piece| rewriter.get(rewriter.old.args(piece.access)[2 + usize::from(piece.component)]);
        let values: SmallVec<[Value; 16]> = self.pieces.iter().map(stored).collect();
        let words = values
            .chunks(values.len() / usize::from(self.ty.components))
            .map(|parts| pack_bits(&mut rewriter.b, parts));
        let args: SmallVec<[Value; 6]> = address.into_iter().chain(words).collect();
        rewriter.b.effect(Op::Store(access), &args);
    }
}
