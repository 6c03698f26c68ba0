//! The passes, in order. Each runs once.

use crate::{Error, factor, flatten, fold, fuse, hoist, link, memory, remove_dead_code, share, unroll};
use tepui_ir::{Op, Shader, Stage, verify};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Without it, only dead code is removed and interfaces are checked.
    pub optimize: bool,
    /// Treats every instruction as exact.
    pub exact: bool,
    /// Verifies the IR before the first pass and after each.
    pub verify: bool,
    /// Is told the name of each step as it begins.
    pub on_step: fn(Option<&'static str>),
}

impl Default for Options {
    fn default() -> Self {
        Self { optimize: true, exact: false, verify: false, on_step: |_| {} }
    }
}

pub struct Pass {
    pub name: &'static str,
    /// Takes a shader without dead code, and says whether it may have left some.
    pub run: fn(&mut Shader) -> bool,
}

pub const PASSES: [Pass; 10] = [
    Pass { name: "unroll", run: |shader| has_loops(shader) && unroll::unroll_loops(&mut shader.func) },
    Pass { name: "locals", run: |shader| !shader.locals.is_empty() && memory::promote_locals(shader) },
    Pass { name: "flatten", run: |shader| has_ifs(shader) && tidily(|| flatten::flatten_branches(&mut shader.func)) },
    Pass { name: "fold", run: fold::fold },
    Pass { name: "stores", run: |shader| memory::drop_overwritten_stores(&mut shader.func) },
    Pass { name: "merge", run: memory::merge_accesses },
    Pass { name: "share", run: |shader| has_ifs(shader) && tidily(|| share::share_across_branches(&mut shader.func)) },
    Pass { name: "factor", run: |shader| tidily(|| factor::factor_products(&mut shader.func)) },
    Pass { name: "hoist", run: |shader| has_loops(shader) && tidily(|| hoist::hoist_invariants(&mut shader.func)) },
    Pass { name: "fuse", run: |shader| tidily(|| fuse::fuse_multiply_adds(&mut shader.func)) },
];

/// The passes from this one on wait until linking has taken away what it can.
const FIRST_LATE_PASS: usize = 4;

/// Runs a pass that leaves no dead code.
fn tidily(pass: impl FnOnce()) -> bool {
    pass();
    false
}

fn has(shader: &Shader, is_wanted: impl Fn(&Op) -> bool) -> bool {
    shader.func.body.iter().any(|&value| is_wanted(&shader.func[value].op))
}

fn has_ifs(shader: &Shader) -> bool {
    has(shader, |op| matches!(op, Op::If))
}

fn has_loops(shader: &Shader) -> bool {
    has(shader, |op| matches!(op, Op::Loop))
}

/// Optimizes one stage, leaving its interface as it is.
pub fn optimize(shader: &mut Shader, options: &Options) -> Result<(), Error> {
    optimize_pipeline(core::slice::from_mut(shader), options)
}

/// Optimizes and links stages that are in pipeline order. The first's inputs and the last's outputs stay as they are.
pub fn optimize_pipeline(shaders: &mut [Shader], options: &Options) -> Result<(), Error> {
    (options.on_step)(Some("link"));
    shaders.iter().try_for_each(|shader| options.check("the front end", shader))?;
    for index in (0..shaders.len()).rev() {
        remove_dead_code(&mut shaders[index].func);
        options.check("dead code removal", &shaders[index])?;
        if let Some([producer, consumer]) = link_into(shaders, index) {
            link::align_cull_distances(producer, consumer)?;
            if options.optimize {
                link::drop_unread_outputs(producer, consumer);
            }
        }
    }
    link::check_pipeline(shaders)?;
    if !options.optimize {
        return Ok(());
    }
    let (early, late) = PASSES.split_at(FIRST_LATE_PASS);
    for index in 0..shaders.len() {
        if let Some([producer, consumer]) = link_into(shaders, index) {
            link::forward_known_outputs(producer, consumer);
        }
        options.run(early, &mut shaders[index])?;
    }
    for index in (0..shaders.len()).rev() {
        if let Some([producer, consumer]) = link_into(shaders, index) {
            shrink_interface(producer, consumer);
        }
        options.check("linking", &shaders[index])?;
        options.run(late, &mut shaders[index])?;
    }
    Ok(())
}

/// The stage at `index`, after the one that feeds it.
fn link_into(shaders: &mut [Shader], index: usize) -> Option<&mut [Shader; 2]> {
    shaders[..=index].last_chunk_mut().filter(|[producer, consumer]| link::feeds(producer.stage, consumer.stage))
}

fn shrink_interface(producer: &mut Shader, consumer: &mut Shader) {
    if link::drop_unread_outputs(producer, consumer) {
        remove_dead_code(&mut producer.func);
    }
    link::forget_unused_variables(producer, consumer);
    if consumer.stage == Stage::Fragment {
        link::pack_varyings(producer, consumer);
    }
}

fn mark_exact(shader: &mut Shader) {
    for position in 0..shader.func.body.len() {
        let value = shader.func.body[position];
        shader.func[value].exact = matches!(shader.func[value].op, Op::Alu(_));
    }
}

impl Options {
    fn check(&self, pass: &'static str, shader: &Shader) -> Result<(), Error> {
        let checked = if self.verify { verify(shader) } else { Ok(()) };
        checked.map_err(|found| Error::Internal { stage: shader.stage, pass, found })
    }

    fn run(&self, passes: &[Pass], shader: &mut Shader) -> Result<(), Error> {
        if self.exact {
            mark_exact(shader);
        }
        for pass in passes {
            (self.on_step)(Some(pass.name));
            let left_dead_code = (pass.run)(shader);
            self.check(pass.name, shader)?;
            if left_dead_code {
                (self.on_step)(Some("dead code"));
                remove_dead_code(&mut shader.func);
            }
        }
        (self.on_step)(Some("link"));
        Ok(())
    }
}
