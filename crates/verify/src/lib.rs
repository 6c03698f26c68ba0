//! Finds miscompiles: runs a shader's unoptimized IR on the interpreter and its kernels on the simulator, and compares
//! the memory that they leave, bit for bit. See `docs/verification.md`.

mod compare;
mod draw;
mod inputs;
mod numbers;
pub mod random;
mod reference;
mod world;

pub use compare::{Comparison, Difference};

use compare::Definition;
use draw::Scene;
use inputs::{Magnitude, Values};
use tepui_driver::Pipeline;
use tepui_intel::{Options, Program};
use tepui_ir::{Shader, Stage};
use world::World;

const WORKGROUPS: [u32; 3] = [2, 1, 1];
/// How many sets of inputs are enough, of those that give something to compare.
const USEFUL_RUNS: usize = 3;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Compile(#[from] tepui_intel::Error),
    /// No fault of the compiler's.
    #[error("the pipeline cannot be compared: {0}")]
    Incomparable(String),
    /// Where the interpreter found nothing wrong.
    #[error("the simulator stopped: {0}")]
    Fault(#[from] tepui_sim::Fault),
}

impl From<tepui_driver::Error> for Error {
    fn from(error: tepui_driver::Error) -> Self {
        Self::Incomparable(error.to_string())
    }
}

/// Runs a pipeline on several sets of made-up inputs. Both lists are its stages in order, translated with all
/// arithmetic exact: `plain` without optimization, and `tested` as `options` would have it.
pub fn verify(
    mut plain: Vec<Shader>,
    mut tested: Vec<Shader>,
    options: &Options,
    seed: u64,
) -> Result<Comparison, Error> {
    // Which triangles a tessellator makes is not defined, so a geometry shader after it gets others.
    let Some(last) =
        plain.windows(2).position(|pair| (pair[0].stage, pair[1].stage) == (Stage::TessEval, Stage::Geometry))
    else {
        return verify_together(plain, tested, options, seed);
    };
    let mut comparison =
        verify_together(plain.drain(..=last).collect(), tested.drain(..=last).collect(), options, seed)?;
    comparison.add(verify_together(plain, tested, options, seed)?);
    Ok(comparison)
}

fn verify_together(
    mut plain: Vec<Shader>,
    mut tested: Vec<Shader>,
    options: &Options,
    seed: u64,
) -> Result<Comparison, Error> {
    let draws = plain.iter().all(|shader| shader.stage != Stage::Compute);
    let scene = draws.then(|| Scene::new(&mut plain, &mut tested, &options.key, options.optimize)).transpose()?;
    let programs = tepui_intel::compile(tested, &Options { exact: true, ..options.clone() })?;
    let prepare = |(shader, program): (_, &Program)| reference::prepare(shader, program.target, program.simd.lanes());
    let plain: Vec<_> = plain.iter().zip(&programs).map(prepare).collect::<Result<_, _>>()?;
    let mut random = fastrand::Rng::with_seed(seed);
    let (mut comparison, mut obstacle, mut useful) = (Comparison::default(), None, 0);
    for magnitude in Magnitude::ALL {
        let mut values = Values { magnitude, random: &mut random };
        let mut world = inputs::make_up(&plain, options.target, &options.key, &mut values)?;
        let compared = match &scene {
            Some(scene) => scene.compare(&plain, &programs, &mut world, options.target, &mut values),
            None => compare_dispatch(&plain[0], &programs, &mut world, options, WORKGROUPS, Definition::Unknown),
        };
        match compared {
            Ok(compared) => {
                useful += usize::from(compared.compared > 0);
                comparison.add(compared);
            }
            Err(Error::Incomparable(why)) => obstacle = Some(why),
            Err(error) => return Err(error),
        }
        if useful == USEFUL_RUNS {
            break;
        }
    }
    if comparison.compared > 0 {
        return Ok(comparison);
    }
    Err(Error::Incomparable(obstacle.unwrap_or("it writes nothing that is defined and free of races".into())))
}

fn compare_dispatch(
    plain: &Shader,
    programs: &[Program],
    world: &mut World,
    options: &Options,
    groups: [u32; 3],
    definition: Definition,
) -> Result<Comparison, Error> {
    let lanes = programs[0].simd.lanes();
    let interpret = |world: &World, reading| reference::dispatch(plain, world, groups, lanes, reading);
    Comparison::run(world, definition, lanes, interpret, |world| {
        world.simulate(options.target, programs, |pipeline: &Pipeline, memory, bindings| {
            pipeline.dispatch(memory, bindings, groups)
        })
    })
}
