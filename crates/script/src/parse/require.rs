//! The `[require]` section, and what the target offers.

use super::words::{Words, lines};
use super::{Section, formats};
use crate::error::{Result, bail};
use crate::script::Setup;
use tepui_driver::Convention;
use tepui_intel::Simd;
use tepui_isa::Target;
use tepui_isa::state::{Format, Usage};

/// Vulkan's features and extensions, and OpenGL's extensions, between white space.
const OFFERED: &str = include_str!("offered.txt");

/// OpenGL's limits, by how their names end.
const LIMITS: [(&str, u32); 9] = [
    ("_ATTRIBS", 32),
    ("_UNIFORM_COMPONENTS", 16384),
    ("_COMPONENTS", 128),
    ("_ATOMIC_COUNTERS", 4096),
    ("_BUFFERS", 16),
    ("_BLOCKS", 16),
    ("_UNITS", 32),
    ("_UNIFORMS", 32),
    ("_DISTANCES", 8),
];

/// `Err` inside is the line that the target does not meet.
pub(super) fn parse(sections: &[&Section], target: Target) -> Result<Result<Setup, String>> {
    let all = || sections.iter().flat_map(|section| lines(section.body, section.first_line));
    let opengl = all().any(|(_, line)| line.trim_start().starts_with("GL"));
    let mut setup = Setup {
        target,
        convention: if opengl { Convention::OpenGl } else { Convention::Vulkan },
        size: [250, 250],
        colors: vec![if opengl { Format::R8G8B8A8_UNORM } else { Format::B8G8R8A8_UNORM }],
        depth: None,
        stencil: false,
        layers: 1,
        samples: 1,
        robust: false,
        subgroup_size: None,
    };
    for (number, line) in all() {
        let mut words = Words::new(&line);
        let met = if opengl { piglit(&mut words, &mut setup) } else { vkrunner(&mut words, &mut setup) };
        if !met.map_err(|error| error.at(number))? {
            return Ok(Err(line.trim().into()));
        }
    }
    Ok(Ok(setup))
}

fn offers(target: Target, name: &str) -> bool {
    let machine = target.machine();
    match name {
        "shaderBufferInt64Atomics" | "VK_KHR_shader_atomic_int64" => machine.wide_a64,
        "VK_EXT_post_depth_coverage" | "VK_EXT_shader_stencil_export" => machine.stencil_export,
        _ => OFFERED.split_whitespace().any(|offered| offered == name),
    }
}

fn version(words: &mut Words) -> Result<Vec<u32>> {
    words.parse("a version", |word| word.split('.').map(|part| part.parse().ok()).collect())
}

fn vkrunner(words: &mut Words, setup: &mut Setup) -> Result<bool> {
    match words.word("a requirement")? {
        "vulkan" => return Ok(version(words)? < vec![1, 5]),
        "cooperative_matrix" => return Ok(false),
        "fbsize" => setup.size = words.array(|words| words.within(1..=16384))?,
        "layers" => setup.layers = words.within(1..=2048)?,
        "samples" => {
            setup.samples = words.one_of(&[("1", 1), ("2", 2), ("4", 4), ("8", 8), ("16", 16)])?;
            return words.end().map(|()| setup.samples <= setup.target.machine().most_samples);
        }
        "robustBufferAccess" | "robustBufferAccess2" => setup.robust = true,
        "framebuffer" => {
            let named = words.list(|words| words.parse("a format", formats::Named::parse))?;
            setup.colors = named
                .iter()
                .filter_map(|named| named.format)
                .filter(|format| format.allows(setup.target, Usage::RENDER))
                .collect();
            return Ok(setup.colors.len() == named.len() && named.len() <= 8);
        }
        "depthstencil" => {
            let Some(parts) = words.maybe(&formats::DEPTH_STENCIL) else {
                return words
                    .parse("a format of depth or stencil", |word| (word == "D16_UNORM_S8_UINT").then_some(false));
            };
            (setup.depth, setup.stencil) = parts;
        }
        "subgroup_size" => {
            let lanes: u32 = words.integer()?;
            setup.subgroup_size = Simd::ALL.into_iter().find(|simd| simd.lanes() == lanes);
            return Ok(setup.subgroup_size.is_some());
        }
        name if words.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') => {
            return Ok(offers(setup.target, name));
        }
        name => bail!("unknown requirement `{name}`"),
    }
    words.end().map(|()| true)
}

/// As in piglit, a line of no known form is prose.
fn piglit(words: &mut Words, setup: &mut Setup) -> Result<bool> {
    words.eat("INT");
    match words.word("a requirement").unwrap_or_default() {
        "SIZE" => setup.size = words.array(|words| words.within(1..=16384))?,
        "GL" | "GLSL" => {
            let newest = if words.eat("ES") { 3.2 } else { 4.6 };
            words.maybe(&[("CORE", ()), ("COMPAT", ())]);
            // Any older version can be had too, so only a lower bound can fail.
            if words.maybe(&[(">=", ()), ("==", ())]).is_some() {
                return Ok(words.double()? <= newest);
            }
        }
        name if name.starts_with("GL_MAX_") && words.eat(">=") => {
            let wanted: u32 = words.integer()?;
            return Ok(LIMITS.iter().find(|(end, _)| name.ends_with(end)).is_some_and(|&(_, limit)| wanted <= limit));
        }
        name if name.starts_with("GL_") => return Ok(offers(setup.target, name)),
        name if name.starts_with("!GL_") => return Ok(!offers(setup.target, &name[1..])),
        _ => {}
    }
    Ok(true)
}
