//! The captures that have GLSL and no script, with our kernels and state in place of Mesa's.
//!
//! Our driver adds a command buffer to the capture's memory, and `tepui replay` checks the capture's own results.
//! Skylake's captures serve every target: their surfaces are valid on all.

mod mesa;

use crate::context::{Context, output};
use crate::memory_image::MemoryImage;
use crate::tally::Tally;
use anyhow::{Context as _, Result};
use mesa::{Capture, Work};
use std::fs;
use std::path::{Path, PathBuf};
use tepui_driver::{Convention, Draw, Heap, Pipeline, RenderState};
use tepui_intel::{Options, Program, Simd};
use tepui_source::{Source, Stage};

const EXTENSIONS: [(&str, Stage); 6] = [
    ("vert", Stage::Vertex),
    ("tesc", Stage::TessControl),
    ("tese", Stage::TessEval),
    ("geom", Stage::Geometry),
    ("frag", Stage::Fragment),
    ("comp", Stage::Compute),
];

const MODES: [(&str, bool, Option<Simd>); 5] = [
    ("default", true, None),
    ("-O0", false, None),
    ("SIMD8", true, Some(Simd::Simd8)),
    ("SIMD16", true, Some(Simd::Simd16)),
    ("SIMD32", true, Some(Simd::Simd32)),
];

pub fn run(context: &Context) -> Result<Tally> {
    let mut tally = Tally::default();
    for group in ["captures/compute", "captures/graphics"] {
        for entry in fs::read_dir(context.shared.join(group))? {
            let folder = entry?.path();
            let shaders = shaders(&folder)?;
            for (mode, optimize, simd) in
                MODES.into_iter().step_by(context.every.min(2)).filter(|_| !shaders.is_empty())
            {
                let options = Options { target: context.target, optimize, simd, verify: true, ..Options::default() };
                tally = tally
                    + Tally::of_case(
                        format_args!("{} ({mode})", folder.display()),
                        check(context, &folder, &shaders, options),
                    );
            }
        }
    }
    Ok(tally)
}

fn shaders(folder: &Path) -> Result<Vec<(Stage, String)>> {
    let name = PathBuf::from(folder.file_name().context("a case has no name")?);
    let paths = EXTENSIONS.map(|(extension, stage)| (stage, folder.join(&name).with_extension(extension)));
    paths
        .into_iter()
        .filter(|(_, path)| path.exists())
        .map(|(stage, path)| Ok((stage, fs::read_to_string(path)?)))
        .collect()
}

fn compile(shaders: &[(Stage, String)], options: &Options) -> Result<Vec<Program>> {
    let sources: Vec<_> =
        shaders.iter().map(|(stage, text)| Source { stage: *stage, name: "shader", first_line: 1, text }).collect();
    let front_end = tepui_spirv::Options { optimize: options.optimize, ..Default::default() };
    let modules = tepui_source::compile(&sources, &Default::default())?;
    let shaders =
        modules.iter().map(|module| tepui_spirv::translate(&module.spirv, &front_end)).collect::<Result<_, _>>()?;
    Ok(tepui_intel::compile(shaders, options)?)
}

fn check(context: &Context, folder: &Path, shaders: &[(Stage, String)], mut options: Options) -> Result<()> {
    let description = fs::read(folder.join("capture.json"))?;
    let mut memory = MemoryImage::new(fs::read(folder.join("memory.bin"))?)?;
    let Capture { bindings, work } = Capture::decode(&description, &memory)?;
    if let Work::Draw(call) = &work {
        options.key.color_targets = Some(call.framebuffer.colors.len() as u32);
        options.key.patch_vertices = call.topology.patch_points().map(u32::from);
    }
    let pipeline = Pipeline::load(&mut memory, &mut Heap::new(options.target), compile(shaders, &options)?)?;
    let batch = match work {
        Work::Dispatch(groups) => pipeline.dispatch(&mut memory, &bindings, groups)?,
        Work::Draw(call) => {
            let draw = Draw {
                bindings: &bindings,
                framebuffer: &call.framebuffer,
                state: &RenderState { raster: call.raster, ..RenderState::new(Convention::Vulkan) },
                attributes: &call.attributes,
                indices: call.indices,
                topology: call.topology,
                base_vertex: call.base_vertex,
                vertices: call.primitive.vertex_count_per_instance,
                base_instance: call.primitive.start_instance_location,
                instances: call.primitive.instance_count,
                draw_index: 0,
                view: 0,
            };
            pipeline.draw(&mut memory, &draw)?
        }
    };
    let scratch = context.scratch.path();
    fs::write(scratch.join("memory.bin"), memory.starting_at(batch))?;
    let mut description: serde_json::Value = serde_json::from_slice(&description)?;
    description["platform"] = options.target.name().into();
    fs::write(scratch.join("capture.json"), description.to_string())?;
    output(context.tepui("replay").arg(scratch.join("capture.json"))).map(drop)
}
