//! The `[test]` section. A line either changes a setting of the parser, or becomes a command.

use super::words::Words;
use super::{Section, properties};
use crate::error::{Result, bail};
use crate::script::{BlockChoice, Clear, Code, Command, Op, Place, Sampling, Script, Variant};
use crate::values::{Layout, Tolerance};
use std::collections::BTreeMap;
use std::rc::Rc;
use tepui_driver::{RenderState, Shape};
use tepui_intel::Descriptor;
use tepui_ir::Stage;

pub(super) struct Parser<'a> {
    pub script: &'a mut Script,
    line: usize,
    /// VkRunner submits its work at a probe, but writes buffers at once. These commands wait for the next probe.
    unsubmitted: Option<Vec<Command>>,
    pub tolerance: Tolerance,
    pub push_layout: Layout,
    pub uniform_layout: Layout,
    pub storage_layout: Layout,
    pub clear: Clear,
    pub state: RenderState,
    pub variant: Variant,
    pub patch_vertices: u32,
    pub base_instance: u32,
    pub views: u32,
    pub divisors: Rc<BTreeMap<u32, u32>>,
    pub shapes: BTreeMap<Descriptor, Shape>,
    pub samplings: BTreeMap<Descriptor, Sampling>,
    /// The texture that `texparameter` changes.
    pub active_texture: Option<Descriptor>,
    pub block: BlockChoice,
}

pub(super) fn parse<'a>(sections: impl Iterator<Item = &'a Section<'a>>, script: &mut Script) -> Result<()> {
    let mut parser = Parser::new(script);
    for section in sections {
        section.each_line(|words, line| {
            parser.line = line;
            parser.command(words)
        })?;
    }
    parser.submit();
    Ok(())
}

impl<'a> Parser<'a> {
    fn new(script: &'a mut Script) -> Self {
        let in_order =
            script.setup.is_opengl() || script.sections.iter().any(|section| matches!(section.code, Code::Tgsi(_)));
        Self {
            line: 0,
            unsubmitted: (!in_order).then(Vec::new),
            tolerance: Tolerance { allowed: [0.01; 4], percent: false },
            push_layout: Layout::default(),
            uniform_layout: Layout { std140: true, row_major: false },
            storage_layout: Layout::default(),
            clear: Clear { color: [0.0; 4], depth: 1.0, stencil: 0 },
            state: properties::defaults(script.setup.convention),
            variant: Variant { default_levels: [1.0; 6], ..Default::default() },
            patch_vertices: 3,
            base_instance: 0,
            views: 0,
            divisors: Rc::default(),
            shapes: BTreeMap::new(),
            samplings: BTreeMap::new(),
            active_texture: None,
            block: BlockChoice::default(),
            script,
        }
    }

    fn submit(&mut self) {
        if let Some(unsubmitted) = &mut self.unsubmitted {
            self.script.commands.append(unsubmitted);
        }
    }

    pub fn push(&mut self, op: Op) {
        if op.is_probe() {
            self.submit();
        }
        let immediate = op.is_probe() || matches!(op, Op::Write { place: Place::Buffer(_), .. });
        let queue = self.unsubmitted.as_mut().filter(|_| !immediate).unwrap_or(&mut self.script.commands);
        queue.push(Command { line: self.line, op });
    }

    fn command(&mut self, words: &mut Words) -> Result<()> {
        let first = words.word("a command")?;
        if self.script.setup.is_opengl() && self.piglit_command(first, words)? {
            return Ok(());
        }
        match first {
            "clear" => self.clear(words),
            "draw" => self.draw(words),
            "patch" => self.patch_parameter(words),
            "viewport" => self.viewport(words),
            "probe" => self.probe(words, false),
            "relative" => words.expect("probe").and_then(|()| self.probe(words, true)),
            "tolerance" => self.tolerance(words),
            "push" | "uniform" | "ubo" | "ssbo" => self.buffer_command(first, words),
            "image" => self.image(words),
            "sampler" => words.descriptor().and_then(|slot| self.sampler(slot, words)),
            "firstInstance" => words.integer().map(|first| self.base_instance = first),
            "viewMask" => words.integer().map(|mask| self.views = mask),
            "divisor" => {
                let location = words.within(0..=31)?;
                Rc::make_mut(&mut self.divisors).insert(location, words.integer()?);
                Ok(())
            }
            "patchControlPoints" => words.within(0..=32).map(|count| self.patch_vertices = count),
            _ => match super::stage(first, words) {
                Some(stage) if words.eat("entrypoint") => {
                    words.word("a name").map(|name| self.variant.entries[stage as usize] = Some(name.into()))
                }
                Some(Stage::Compute) => {
                    let groups = words.array(|words| words.within(0..=65535))?;
                    self.push(Op::Dispatch(Variant { compute: true, ..self.variant.clone() }, groups));
                    Ok(())
                }
                None if properties::set(first, words, &mut self.state)? => Ok(()),
                _ => bail!("unknown command `{first}`"),
            },
        }
    }

    fn clear(&mut self, words: &mut Words) -> Result<()> {
        if words.eat("color") {
            self.clear.color = words.array(Words::float)?;
        } else if words.eat("depth") {
            self.clear.depth = words.float()?;
        } else if words.eat("stencil") {
            self.clear.stencil = words.integer()?;
        } else {
            self.push(Op::Clear(self.clear));
        }
        Ok(())
    }
}
