//! The passes, in order. Each runs once.

use crate::{Error, link, remove_dead_code};
use tepui_ir::{Op, Shader, Stage, rewrite, verify};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Without it, only dead code is removed and interfaces are checked.
    pub optimize: bool,
    /// Treats every instruction as exact.
    pub exact: bool,
    /// Verifies the IR before the first pass and after each.
    pub verify: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { optimize: true, exact: false, verify: false }
    }
}

/// Optimizes one stage, leaving its interface as it is.
pub fn optimize(shader: &mut Shader, options: &Options) -> Result<(), Error> {
    optimize_pipeline(core::slice::from_mut(shader), options)
}

/// Optimizes and links stages that are in pipeline order. The first's inputs and the last's outputs stay as they are.
pub fn optimize_pipeline(shaders: &mut [Shader], options: &Options) -> Result<(), Error> {
    for shader in shaders.iter_mut() {
        options.run("the front end", shader, |_| {})?;
        options.run("dead code removal", shader, |shader| remove_dead_code(&mut shader.func))?;
    }
    link::check_pipeline(shaders)?;
    if !options.optimize {
        return Ok(());
    }
    for index in 0..shaders.len() {
        if let Some([producer, consumer]) = link_into(shaders, index) {
            options.run("linking", consumer, |consumer| link::forward_known_outputs(producer, consumer))?;
        }
        options.improve(&mut shaders[index])?;
    }
    for index in (0..shaders.len()).rev() {
        if let Some([producer, consumer]) = link_into(shaders, index) {
            options.run("linking", producer, |producer| shrink_interface(producer, consumer))?;
        }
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
    fn run(&self, pass: &'static str, shader: &mut Shader, change: impl FnOnce(&mut Shader)) -> Result<(), Error> {
        change(shader);
        let checked = if self.verify { verify(shader) } else { Ok(()) };
        checked.map_err(|found| Error::Internal { stage: shader.stage, pass, found })
    }

    fn improve(&self, shader: &mut Shader) -> Result<(), Error> {
        if self.exact {
            mark_exact(shader);
        }
        self.run("folding", shader, |shader| shader.func = rewrite(&shader.func, true, |_, _, _| None))?;
        self.run("dead code removal", shader, |shader| remove_dead_code(&mut shader.func))
    }
}
