//! Where the stages of a pipeline keep what they hand each other in the URB.

use crate::{Error, Key, VertexLayout};
use alloc::format;
use alloc::vec::Vec;
use tepui_ir::{Io, Op, Shader, Slot, Stage, TessDomain, TessModes};

/// The locations that a stage has when it is compiled without its partner.
const LOCATIONS: u8 = 32;
const PATCH_HEADER_ROWS: u32 = 2;

/// A row of four words, and a word in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    pub row: u32,
    pub word: u8,
}

/// What one stage knows of its neighbours.
#[derive(Default)]
pub struct Interface {
    /// The vertices that it reads and writes.
    pub input: VertexLayout,
    pub output: VertexLayout,
    pub patch: PatchLayout,
}

/// The header, the per-patch rows, then the rows of each vertex.
#[derive(Clone, Default)]
pub struct PatchLayout {
    per_patch: Vec<Slot>,
    per_vertex: Vec<Slot>,
    /// Those of both tessellation stages together.
    pub modes: TessModes,
    pub input_vertices: u32,
    pub output_vertices: u32,
}

impl PatchLayout {
    pub fn domain(&self) -> TessDomain {
        self.modes.domain.unwrap_or(TessDomain::Triangles)
    }

    pub fn vertex_rows(&self) -> u32 {
        self.per_vertex.len() as u32
    }

    pub fn rows(&self) -> u32 {
        PATCH_HEADER_ROWS + self.per_patch.len() as u32 + self.output_vertices * self.vertex_rows()
    }

    /// For a per-vertex slot, in the first vertex.
    pub fn cell(&self, io: Io) -> Option<Cell> {
        let find = |slots: &[Slot]| slots.binary_search(&io.slot).ok().map(|index| PATCH_HEADER_ROWS + index as u32);
        let row = match io.slot {
            Slot::TessLevelOuter | Slot::TessLevelInner => return self.level(io),
            Slot::Patch(_) => find(&self.per_patch)?,
            _ => find(&self.per_vertex)? + self.per_patch.len() as u32,
        };
        Some(Cell { row, word: io.component })
    }

    /// The tessellator's order (Tiger Lake manual, volume 9, "Patch URB Entry"). Levels that the domain has no use
    /// for get the spare words, so that shaders can read them back.
    fn level(&self, io: Io) -> Option<Cell> {
        let (outer, inner): (&[u8], &[u8]) = match self.domain() {
            TessDomain::Quads => (&[7, 6, 5, 4], &[3, 2]),
            TessDomain::Triangles => (&[7, 6, 5, 2], &[4, 3]),
            TessDomain::Isolines => (&[6, 7, 4, 5], &[2, 3]),
        };
        let word = *if io.slot == Slot::TessLevelOuter { outer } else { inner }.get(usize::from(io.component))?;
        Some(Cell { row: u32::from(word / 4), word: word % 4 })
    }
}

pub fn is_per_vertex(slot: Slot) -> bool {
    !matches!(slot, Slot::Patch(_) | Slot::TessLevelOuter | Slot::TessLevelInner)
}

impl VertexLayout {
    pub(crate) fn has_header(&self) -> bool {
        self.writes_point_size || self.writes_layer || self.writes_viewport_index
    }

    pub(crate) fn cell(&self, io: Io) -> Option<Cell> {
        let (row, word) = match io.slot {
            Slot::Layer => (0, 1),
            Slot::ViewportIndex => (0, 2),
            Slot::PointSize => (0, 3),
            Slot::Position => (1, io.component),
            slot => (2 + self.varyings.iter().position(|&held| held == Some(slot))? as u32, io.component),
        };
        Some(Cell { row, word })
    }
}

/// The slots that the ops picked by `pick` can reach, sorted.
pub fn slots(shader: &Shader, pick: impl Fn(Op) -> Option<Io>) -> Vec<Slot> {
    let mut slots = Vec::new();
    for io in shader.func.body.iter().filter_map(|&value| pick(shader.func[value].op)) {
        let reached = (0..io.span.max(1)).map(|step| match io.slot {
            Slot::Location(first) => Slot::Location(first.saturating_add(step)),
            Slot::Patch(first) => Slot::Patch(first.saturating_add(step)),
            Slot::Distance(first) => Slot::Distance(first.saturating_add(step)),
            slot => slot,
        });
        for slot in reached {
            if let Err(index) = slots.binary_search(&slot) {
                slots.insert(index, slot);
            }
        }
    }
    slots
}

pub fn input(op: Op) -> Option<Io> {
    if let Op::LoadInput(io) | Op::Interpolate(io, _) = op { Some(io) } else { None }
}

pub fn output(op: Op) -> Option<Io> {
    if let Op::LoadOutput(io) | Op::StoreOutput(io) = op { Some(io) } else { None }
}

/// The vertex between two stages, one of which may be compiled elsewhere.
fn vertex_layout(producer: Option<&Shader>, consumer: Option<&Shader>) -> VertexLayout {
    let written = producer.map(|shader| slots(shader, output)).unwrap_or_default();
    let read = consumer.map(|shader| slots(shader, input)).unwrap_or_default();
    let is_linked = producer.is_some() && consumer.is_some();
    let wanted = if consumer.is_some() { &read } else { &written };
    let mut layout = VertexLayout {
        writes_point_size: written.contains(&Slot::PointSize),
        writes_layer: written.contains(&Slot::Layer),
        writes_viewport_index: written.contains(&Slot::ViewportIndex),
        ..VertexLayout::default()
    };
    let is_distance = |slot: &Slot| matches!(slot, Slot::Distance(_));
    if let Some(producer) = producer.filter(|_| written.iter().any(is_distance)) {
        (layout.clip_distances, layout.cull_distances) = (producer.modes.clip_distances, producer.modes.cull_distances);
    }
    if !is_linked || written.iter().chain(&read).any(is_distance) {
        layout.varyings.extend([Some(Slot::Distance(0)), Some(Slot::Distance(1))]);
    }
    for &slot in wanted {
        if let Slot::Location(location) = slot {
            if !is_linked {
                layout.varyings.resize(2 + usize::from(location), None);
            }
            layout.varyings.push(Some(slot));
        }
    }
    if is_linked && written.contains(&Slot::PrimitiveId) && read.contains(&Slot::PrimitiveId) {
        layout.varyings.push(Some(Slot::PrimitiveId));
    }
    layout
}

fn patch_layout(control: Option<&Shader>, evaluation: Option<&Shader>, key: &Key) -> Result<PatchLayout, Error> {
    let mut used = match (control, evaluation) {
        (Some(control), Some(evaluation)) => [slots(control, output), slots(evaluation, input)].concat(),
        _ => {
            let built_in = [Slot::Position, Slot::PointSize, Slot::Distance(0), Slot::Distance(1)];
            (0..LOCATIONS).flat_map(|it| [Slot::Location(it), Slot::Patch(it)]).chain(built_in).collect()
        }
    };
    used.sort_unstable();
    used.dedup();
    let [first, second] =
        [control, evaluation].map(|it| it.map(|shader| shader.modes.tessellation).unwrap_or_default());
    let modes = TessModes {
        output_vertices: first.output_vertices.or(second.output_vertices),
        domain: second.domain.or(first.domain).or(key.tess_domain),
        spacing: second.spacing.or(first.spacing),
        clockwise: second.clockwise.or(first.clockwise),
        point_mode: first.point_mode || second.point_mode,
    };
    let output_vertices = modes.output_vertices.or(key.patch_vertices).unwrap_or(3);
    let input_vertices = key.patch_vertices.unwrap_or(output_vertices);
    Error::check_limit("vertices in a patch", input_vertices.max(output_vertices).into(), 32)?;
    if input_vertices.min(output_vertices) == 0 {
        return Err(Error::Invalid("a patch has no vertices".into()));
    }
    let per_patch = used.iter().copied().filter(|slot| matches!(slot, Slot::Patch(_))).collect();
    used.retain(|&slot| is_per_vertex(slot));
    let layout = PatchLayout { per_patch, per_vertex: used, modes, input_vertices, output_vertices };
    Error::check_limit("bytes in a patch", u64::from(layout.rows()) * 16, 32 * 1024)?;
    Ok(layout)
}

/// One for each of `shaders`, which are in pipeline order.
pub fn interfaces(shaders: &[Shader], key: &Key) -> Result<Vec<Interface>, Error> {
    for pair in shaders.windows(2) {
        if (pair[0].stage == Stage::TessControl) != (pair[1].stage == Stage::TessEval) {
            let [first, second] = [pair[0].stage, pair[1].stage];
            return Err(Error::Invalid(format!("a {second} shader cannot directly follow a {first} shader")));
        }
    }
    let find = |stage| shaders.iter().find(|shader| shader.stage == stage);
    let patch = match (find(Stage::TessControl), find(Stage::TessEval)) {
        (None, None) => PatchLayout::default(),
        (control, evaluation) => patch_layout(control, evaluation, key)?,
    };
    let mut interfaces = Vec::<Interface>::with_capacity(shaders.len());
    for (index, shader) in shaders.iter().enumerate() {
        let mut interface = Interface { patch: patch.clone(), ..Interface::default() };
        if matches!(shader.stage, Stage::TessControl | Stage::Geometry | Stage::Fragment) {
            interface.input =
                interfaces.last().map_or_else(|| vertex_layout(None, Some(shader)), |it| it.output.clone());
        }
        if matches!(shader.stage, Stage::Vertex | Stage::TessEval | Stage::Geometry) {
            interface.output = vertex_layout(Some(shader), shaders.get(index + 1));
        }
        interfaces.push(interface);
    }
    Ok(interfaces)
}
