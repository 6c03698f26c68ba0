//! Rewrites, in one walk, what the hardware lacks into the forms that selection takes.

mod arithmetic;
mod geometry;
mod image;
mod levels;
mod memory;
mod samples;
mod stage;
mod texture;

pub use arithmetic::approximation;
pub use geometry::{CUT_BITS, VERTEX_COUNT, control_data_row_pairs};
pub use levels::mend_quad_levels;
pub use samples::spread_samples;
pub use texture::immediate_offsets;

use crate::bindings::Bindings;
use crate::interface::Interface;
use crate::{Error, Options};
use alloc::vec::Vec;
use smallvec::SmallVec;
use tepui_ir::{AluOp, Builder, Op, ResourceId, Rewriter, Shader, SubgroupOp, Type, Value, Width};

type Values = SmallVec<[Value; 4]>;

/// What an instruction becomes: a value for each of its components.
type Lowered = Result<Values, Error>;

struct Lowering<'a> {
    shader: &'a Shader,
    bindings: &'a Bindings,
    interface: &'a Interface,
    options: &'a Options,
    /// Where each private array starts among an invocation's private bytes.
    local_offsets: Vec<u32>,
    geometry: Option<geometry::Counters>,
}

/// The bytes of scratch space that each invocation needs, if `shader` keeps its private arrays.
pub fn private_bytes(shader: &Shader) -> u64 {
    shader.locals.iter().map(|&bytes| u64::from(bytes).next_multiple_of(4)).sum()
}

pub fn lower(shader: &mut Shader, bindings: &Bindings, interface: &Interface, options: &Options) -> Result<(), Error> {
    memory::forget_unused_locals(shader);
    walk(shader, bindings, interface, options)?;
    if !options.target.has_64bit_types() {
        // As the hardware does with singles.
        let mut floats = shader.modes.floats;
        floats.flush_denormals[1] = !floats.preserve_denormals[1];
        tepui_opt::narrow_to_32_bits(&mut shader.func, &floats, options.optimize);
    }
    arithmetic::replace_missing(&mut shader.func, options.target);
    Ok(())
}

fn walk(shader: &mut Shader, bindings: &Bindings, interface: &Interface, options: &Options) -> Result<(), Error> {
    let starts = shader
        .locals
        .iter()
        .scan(0u32, |end, &bytes| Some(core::mem::replace(end, end.saturating_add(bytes.saturating_add(3) & !3))));
    let mut lowering =
        Lowering { shader, bindings, interface, options, local_offsets: starts.collect(), geometry: None };
    let func = &shader.func;
    let is_geometry = shader.stage == tepui_ir::Stage::Geometry;
    if !is_geometry && !func.body.iter().any(|&value| lowering.is_needed(value)) {
        return Ok(());
    }
    let mut rewriter = Rewriter::new(func, options.optimize);
    lowering.geometry = is_geometry.then(|| geometry::Counters::new(&mut rewriter.b, shader, interface));
    let mut failure = None;
    rewriter.copy(0..func.body.len(), &mut |rewriter, value, args| {
        let lowered = lowering.is_needed(value).then(|| lowering.lower(&mut rewriter.b, value, args))?;
        match lowered.map_err(|error| failure = Some(error)).ok()?[..] {
            [] => Some(rewriter.b.undef(Width::W1)),
            [scalar] if func[value].ty.components <= 1 => Some(scalar),
            ref components => Some(rewriter.set_components(value, components)),
        }
    });
    lowering.geometry.inspect(|counters| counters.finish(&mut rewriter.b));
    shader.func = rewriter.b.finish();
    tepui_opt::remove_dead_code(&mut shader.func);
    failure.map_or(Ok(()), Err)
}

impl Lowering<'_> {
    fn is_needed(&self, value: Value) -> bool {
        let func = &self.shader.func;
        match func[value].op {
            Op::Alu(op) => arithmetic::is_needed(self.options.target, func, value, op),
            Op::Load(access) | Op::Store(access) | Op::Atomic(access, _) | Op::BufferSize(access) => {
                self.memory_is_needed(value, access)
            }
            Op::Texture(tex) => self.texture_is_needed(value, tex),
            Op::ImageLoad(image) | Op::ImageStore(image) | Op::ImageAtomic(image, _) | Op::ImageSize(image) => {
                self.image_is_needed(value, image)
            }
            op => self.stage_is_needed(op),
        }
    }

    fn lower(&mut self, b: &mut Builder, value: Value, args: &[Value]) -> Lowered {
        let inst = self.shader.func[value];
        match inst.op {
            Op::Alu(op) => Ok(one(arithmetic::lower(b, self.options.target, op, inst.ty.width, args))),
            Op::Load(access) | Op::Store(access) | Op::Atomic(access, _) | Op::BufferSize(access) => {
                self.lower_memory(b, inst, access, args)
            }
            Op::Texture(tex) => self.lower_texture(b, tex, args),
            Op::ImageLoad(image) | Op::ImageStore(image) | Op::ImageAtomic(image, _) | Op::ImageSize(image) => {
                self.lower_image(b, inst, image, args)
            }
            _ => Ok(self.lower_stage(b, inst, args)),
        }
    }

    /// Keeps an index within its descriptor array, as any other would spoil the rest of the message's descriptor.
    fn clamp_index(&self, b: &mut Builder, resource: ResourceId, index: Value) -> Value {
        match b.func().constant(index) {
            Some(_) => index,
            None => b.alu_imm(AluOp::UMin, index, self.bindings.last_element(resource).into()),
        }
    }
}

fn one(value: Value) -> Values {
    smallvec::smallvec![value]
}

/// Any instruction, as its components.
fn emit(b: &mut Builder, op: Op, ty: Type, args: &[Value]) -> Values {
    let result = b.emit(op, ty, args);
    (0..ty.components).map(|component| b.extract(result, component)).collect()
}

/// Runs `body` with `keys` that are the same in all lanes. If they may differ, it runs once for each distinct set.
fn for_each_distinct(
    b: &mut Builder,
    keys: &[Value],
    may_differ: bool,
    ty: Type,
    body: impl FnOnce(&mut Builder, &[Value]) -> Values,
) -> Values {
    if !may_differ || keys.iter().all(|&key| b.func().constant(key).is_some()) {
        return body(b, keys);
    }
    let results: SmallVec<[_; 4]> = (0..ty.components).map(|_| b.variable(ty.width)).collect();
    b.begin_loop();
    let (mut firsts, mut matches) = (Values::new(), None);
    for (index, &key) in keys.iter().enumerate() {
        let earlier = keys[..index].iter().position(|&other| other == key).map(|position| firsts[position]);
        let first = earlier.or(b.func().constant(key).map(|_| key)).unwrap_or_else(|| {
            let first = b.emit(Op::Subgroup(SubgroupOp::ReadFirst), Width::W32, &[key]);
            let same = b.alu(AluOp::IEq, [key, first]);
            matches = Some(matches.map_or(same, |others| b.alu(AluOp::And, [others, same])));
            first
        });
        firsts.push(first);
    }
    let always = b.bool(true);
    b.if_then(matches.unwrap_or(always), |b| {
        body(b, &firsts).into_iter().zip(&results).for_each(|(value, &result)| b.write(result, value));
        b.break_if(always);
    });
    b.end_loop();
    read_and_retire(b, &results)
}

fn read_and_retire(b: &mut Builder, variables: &[tepui_ir::Var]) -> Values {
    let values = variables.iter().map(|&variable| b.read(variable)).collect();
    variables.iter().for_each(|&variable| b.retire(variable));
    values
}
