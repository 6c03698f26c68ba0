//! Commands that draw.

use super::commands::Parser;
use super::words::Words;
use crate::error::{Result, bail};
use crate::script::{DrawCall, Op, Variant, Vertices};
use tepui_driver::Viewport;
use tepui_isa::state::Topology;

/// Vulkan's name and OpenGL's.
const TOPOLOGIES: [(&str, &str, Topology); 10] = [
    ("POINT_LIST", "GL_POINTS", Topology::POINT_LIST),
    ("LINE_LIST", "GL_LINES", Topology::LINE_LIST),
    ("LINE_STRIP", "GL_LINE_STRIP", Topology::LINE_STRIP),
    ("TRIANGLE_LIST", "GL_TRIANGLES", Topology::TRI_LIST),
    ("TRIANGLE_STRIP", "GL_TRIANGLE_STRIP", Topology::TRI_STRIP),
    ("TRIANGLE_FAN", "GL_TRIANGLE_FAN", Topology::TRI_FAN),
    ("LINE_LIST_WITH_ADJACENCY", "GL_LINES_ADJACENCY", Topology::LINE_LIST_ADJ),
    ("LINE_STRIP_WITH_ADJACENCY", "GL_LINE_STRIP_ADJACENCY", Topology::LINE_STRIP_ADJ),
    ("TRIANGLE_LIST_WITH_ADJACENCY", "GL_TRIANGLES_ADJACENCY", Topology::TRI_LIST_ADJ),
    ("TRIANGLE_STRIP_WITH_ADJACENCY", "GL_TRIANGLE_STRIP_ADJACENCY", Topology::TRI_STRIP_ADJ),
];

/// Takes any of `names`, in any order, and tells which came.
fn flags<const N: usize>(words: &mut Words, names: [&str; N]) -> [bool; N] {
    let mut found = [false; N];
    while let Some(index) = names.iter().position(|name| words.eat(name)) {
        found[index] = true;
    }
    found
}

impl Parser<'_> {
    pub(super) fn draw(&mut self, words: &mut Words) -> Result<()> {
        let instanced = words.eat("instanced");
        let is_rectangle = words.one_of(&[("rect", true), ("arrays", false)])?;
        let (topology, vertices, instances) =
            if is_rectangle { self.rectangle(words, instanced)? } else { self.arrays(words)? };
        let variant = Variant { patch_vertices: topology.patch_points().map(u32::from), ..self.variant.clone() };
        let (state, base_instance, views) = (self.state.clone(), self.base_instance, self.views);
        self.push(Op::Draw(Box::new(DrawCall { variant, state, topology, vertices, base_instance, instances, views })));
        Ok(())
    }

    fn rectangle(&self, words: &mut Words, instanced: bool) -> Result<(Topology, Vertices, u32)> {
        let [ortho, patch, textured] = flags(words, ["ortho", "patch", "tex"]);
        let instances = if instanced { words.integer()? } else { 1 };
        let mut position = words.array(Words::float)?;
        if ortho {
            let [x, y, width, height] = position;
            let [across, down] = self.script.setup.size.map(|length| length as f32);
            position =
                [2.0 * (x / across) - 1.0, 2.0 * (y / down) - 1.0, 2.0 * (width / across), 2.0 * (height / down)];
        }
        let texture = textured.then(|| words.array(Words::float)).transpose()?;
        let topology = if patch { Topology::patch_list(4) } else { Topology::TRI_STRIP };
        Ok((topology, Vertices::Rectangle { position, texture }, instances))
    }

    fn arrays(&self, words: &mut Words) -> Result<(Topology, Vertices, u32)> {
        let [indexed, instanced, multi] = flags(words, ["indexed", "instanced", "multi"]);
        let topology = words.parse("a topology", |word| match word {
            "PATCH_LIST" | "GL_PATCHES" => Some(Topology::patch_list(self.patch_vertices.max(1) as u8)),
            _ => TOPOLOGIES.iter().find(|(vulkan, opengl, _)| [*vulkan, *opengl].contains(&word)).map(|row| row.2),
        })?;
        let mut ranges = Vec::new();
        while ranges.is_empty() || multi && words.remaining() > 1 {
            let (first, count): (i32, u32) = (words.integer()?, words.integer()?);
            if indexed && count as usize > self.script.indices.len() {
                bail!("the draw takes {count} indices, and [indices] has {}", self.script.indices.len());
            }
            ranges.push((first, count));
        }
        let instances = if instanced { words.integer()? } else { 1 };
        Ok((topology, Vertices::Arrays { ranges, indexed, divisors: self.divisors.clone() }, instances))
    }

    pub(super) fn patch_parameter(&mut self, words: &mut Words) -> Result<()> {
        words.expect("parameter")?;
        if words.one_of(&[("vertices", true), ("default", false)])? {
            return words.within(1..=32).map(|count| self.patch_vertices = count);
        }
        words.expect("level")?;
        let (start, end) = words.one_of(&[("outer", (0, 4)), ("inner", (4, 6))])?;
        self.variant.default_levels[start..end].iter_mut().try_for_each(|level| words.float().map(|read| *level = read))
    }

    /// `viewport INDEX X Y WIDTH HEIGHT [NEAR FAR]`
    pub(super) fn viewport(&mut self, words: &mut Words) -> Result<()> {
        let index = words.within(0..=15)? as usize;
        let (origin, size) = (words.array(Words::float)?, words.array(Words::float)?);
        let depth_range = if words.is_empty() { [0.0, 1.0] } else { words.array(Words::float)? };
        self.state.viewports[index] = Some(Viewport { origin, size, depth_range });
        Ok(())
    }
}
