//! Splits a script into its sections, and has each parsed.

mod buffers;
mod commands;
mod draws;
mod formats;
mod images;
mod piglit;
mod probes;
mod properties;
mod require;
mod vertex_data;
mod words;

use crate::error::{Error, Result, bail};
use crate::script::{Code, Script, Setup, ShaderSection};
use tepui_ir::Stage;
use tepui_spirv::Specialization;
use words::{Words, lines};

pub(crate) enum Parsed {
    Script(Box<Script>),
    /// The script requires this, which the target lacks.
    Lacking(String),
}

struct Section<'a> {
    header: &'a str,
    first_line: usize,
    body: &'a str,
}

impl Section<'_> {
    fn each_line(&self, mut parse: impl FnMut(&mut Words, usize) -> Result<()>) -> Result<()> {
        lines(self.body, self.first_line).try_for_each(|(number, line)| {
            let mut words = Words::new(&line);
            parse(&mut words, number).and_then(|()| words.end()).map_err(|error| error.at(number))
        })
    }

    fn list<T>(&self, read: impl Fn(&mut Words) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.each_line(|words, _| words.list(&read).map(|line| items.extend(line)))?;
        Ok(items)
    }
}

/// What comes before the first header is a comment. `[[` starts a GLSL attribute, not a header.
fn sections(text: &str) -> Vec<Section<'_>> {
    let mut sections = Vec::new();
    let mut end = text.len();
    let mut start = text.len();
    let all: Vec<&str> = text.split_inclusive('\n').collect();
    for (index, line) in all.into_iter().enumerate().rev() {
        let body = start..end;
        start -= line.len();
        let header = line.strip_prefix('[').filter(|rest| !rest.starts_with('[')).and_then(|rest| rest.split_once(']'));
        if let Some((header, _)) = header {
            sections.push(Section { header: header.trim(), first_line: index + 2, body: &text[body] });
            end = start;
        }
    }
    sections.reverse();
    sections
}

pub(crate) fn parse(text: &str, target: tepui_isa::Target) -> Result<Parsed> {
    let sections = sections(text.trim_start_matches('\u{feff}'));
    let named = |header| sections.iter().filter(move |section| section.header == header);
    let setup = match require::parse(&named("require").collect::<Vec<_>>(), target)? {
        Ok(setup) => setup,
        Err(requirement) => return Ok(Parsed::Lacking(requirement)),
    };
    let mut script = Script {
        setup,
        sections: Vec::new(),
        specializations: Default::default(),
        vertex_data: Default::default(),
        indices: Vec::new(),
        buffers: Default::default(),
        commands: Vec::new(),
    };
    for section in &sections {
        let parsed = match section.header {
            "require" | "test" | "comment" => Ok(()),
            "vertex data" if !script.vertex_data.columns.is_empty() => Err(Error::new("a second [vertex data]")),
            "vertex data" => vertex_data::parse(section, target).map(|data| script.vertex_data = data),
            "indices" => section.list(|words| words.integer::<u16>()).map(|indices| script.indices.extend(indices)),
            _ => shader_section(section, &mut script),
        };
        parsed.map_err(|error| error.at(section.first_line - 1))?;
    }
    commands::parse(named("test"), &mut script)?;
    Ok(Parsed::Script(Box::new(script)))
}

/// Takes the name of a stage, if that is what `first` starts.
fn stage(first: &str, words: &mut Words) -> Option<Stage> {
    match first {
        "vertex" => Some(Stage::Vertex),
        "tessellation" => words.maybe(&[("control", Stage::TessControl), ("evaluation", Stage::TessEval)]),
        "geometry" => Some(Stage::Geometry),
        "fragment" => Some(Stage::Fragment),
        "compute" => Some(Stage::Compute),
        _ => None,
    }
}

fn shader_section(section: &Section, script: &mut Script) -> Result<()> {
    let mut header = Words::new(section.header);
    let stage =
        stage(header.word("a section")?, &mut header).filter(|_| header.eat("shader") && header.remaining() < 2);
    let code = match (stage, header.word("a form").unwrap_or_default()) {
        (Some(_), "") => Code::Glsl(section.body.into()),
        (Some(_), "wgsl") => Code::Wgsl(section.body.into()),
        (Some(_), "spirv") => Code::Assembly(section.body.into()),
        (Some(_), "tgsi") => Code::Tgsi(section.body.into()),
        (Some(_), "binary") => {
            let words = section
                .list(|words| words.parse("a word in hexadecimal", |word| u32::from_str_radix(word, 16).ok()))?;
            Code::Binary(words.into_iter().flat_map(u32::to_le_bytes).collect())
        }
        (Some(Stage::Vertex), "passthrough") => Code::Glsl(passthrough(&script.setup)),
        (Some(stage), "specializations") => {
            let values = section.list(specialization)?;
            script.specializations.entry(stage).or_default().extend(values);
            return Ok(());
        }
        _ => bail!("unknown section [{}]", section.header),
    };
    script.sections.extend(stage.map(|stage| ShaderSection { stage, first_line: section.first_line, code }));
    Ok(())
}

fn passthrough(setup: &Setup) -> String {
    let layout = if setup.is_opengl() { "" } else { "layout(location = 0)" };
    format!("#version 450\n{layout} in vec4 piglit_vertex;\nvoid main() {{ gl_Position = piglit_vertex; }}\n")
}

/// `TYPE ID VALUE`
fn specialization(words: &mut Words) -> Result<(u32, Specialization)> {
    let scalar = words.ty()?.scalar;
    Ok((words.integer()?, Specialization::Bits(words.number(scalar)?)))
}
