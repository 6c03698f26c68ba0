//! `--emit html`: one page that needs nothing else. All its content is markup; `page.js` only links and colours it.

mod charts;
mod panes;

use crate::failure::Failure;
use crate::stats::summary;
use std::fmt::{self, Display, Write};
use tepui::internal::programs;
use tepui::{Module, Pipeline};
use tepui_analysis::{Block, Statistics, Unit, blocks, live_registers};
use tepui_intel::{Annotations, Program};
use tepui_ir::{Line, Value};
use tepui_isa::{GRF_COUNT, Kernel};

/// A kernel, and all that the page shows of it.
struct View<'a> {
    program: &'a Program,
    annotations: &'a Annotations,
    kernel: Kernel,
    blocks: Vec<Block>,
    live: Vec<u8>,
}

/// `pipeline` was compiled with source lines.
pub fn page(modules: &[Module], pipeline: &Pipeline) -> Result<String, Failure> {
    let title = modules.iter().map(|module| &*module.name).collect::<Vec<_>>().join(", ");
    let views = programs(pipeline).iter().map(View::new).collect::<Result<Vec<_>, _>>()?;
    Ok(format!(
        include_str!("page.html"),
        title = Text(&title),
        target = views[0].program.target,
        version = env!("CARGO_PKG_VERSION"),
        tabs = views.iter().map(View::tab).collect::<String>(),
        kernels = views.iter().map(View::section).collect::<String>(),
        style = include_str!("page.css"),
        script = include_str!("page.js"),
    ))
}

impl<'a> View<'a> {
    fn new(program: &'a Program) -> Result<Self, Failure> {
        let annotations = program.annotations.as_ref().ok_or_else(|| Failure::bug("a program has no annotations"))?;
        let kernel = Kernel::decode(program.target, &program.code).map_err(Failure::bug)?;
        let blocks = blocks(&kernel);
        let live = live_registers(&kernel, &blocks, program.payload_registers);
        Ok(Self { program, annotations, kernel, blocks, live })
    }

    fn origin(&self, instruction: usize) -> Option<Value> {
        *self.annotations.origins.get(instruction)?
    }

    fn line_of_value(&self, value: Value) -> Option<Line> {
        let shader = &self.annotations.shader;
        shader.func[value].line.filter(|line| line.file() < shader.sources.len())
    }

    fn line(&self, instruction: usize) -> Option<Line> {
        self.line_of_value(self.origin(instruction)?)
    }

    fn tab(&self) -> String {
        let (stage, lanes) = (self.program.stage, self.program.simd.lanes());
        format!(r##"<a href="#{stage}">{stage} <small>SIMD{lanes}</small></a>"##)
    }

    fn section(&self) -> String {
        let statistics = Statistics::of(self.program.target, &self.kernel);
        format!(
            include_str!("kernel.html"),
            stage = self.program.stage,
            figures = self.figures(&statistics),
            why_not_wider = summary::why_not_wider(self.program),
            units = units(&statistics),
            registers = GRF_COUNT,
            half_registers = GRF_COUNT / 2,
            pressure = charts::pressure(self),
            source = panes::source(self),
            ir = panes::ir(self),
            assembly = panes::assembly(self),
            flow = charts::flow(self),
        )
    }

    fn figures(&self, statistics: &Statistics) -> String {
        let figures = [
            ("instructions", statistics.instructions.to_string()),
            ("messages", statistics.sends.to_string()),
            ("cycles, estimated", statistics.cycles.total.to_string()),
            ("live registers", self.live.iter().max().unwrap_or(&0).to_string()),
            ("spills : fills", format!("{} : {}", statistics.spills, statistics.fills)),
            ("16-bit arithmetic", summary::share_16(statistics)),
        ];
        figures.map(|(name, figure)| format!("<div><dt>{name}</dt><dd>{figure}</dd></div>")).concat()
    }
}

fn units(Statistics { cycles, .. }: &Statistics) -> String {
    let most = cycles.of_unit(cycles.bound()) as f64;
    let bar = |&unit: &Unit| {
        let (busy, class) = (cycles.of_unit(unit), if unit == cycles.bound() { "bound" } else { "" });
        let share = busy as f64 / most;
        (busy > 0)
            .then(|| format!(r#"<div class="{class}" style="--share:{share:.3}"><dt>{unit}</dt><dd>{busy}</dd></div>"#))
    };
    Unit::ALL.iter().filter_map(bar).collect()
}

/// Whatever comes from the input goes through this.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            _ if character.is_control() && character != '\t' => f.write_char(char::REPLACEMENT_CHARACTER),
            _ => f.write_char(character),
        })
    }
}
