//! Sets primitives up, and finds the subspans (two by two pixels) that they cover.

use std::ops::Range;
use std::sync::Arc;

use tepui_isa::state::*;

use super::State;
use super::assembly::{Order, Primitive};
use super::attributes::Attributes;
use super::clip::{Clipper, DEPTH, INVERSE_W, LINEAR, PERSPECTIVE, ScreenVertex};
use super::pixel::{PixelStage, Subspan, Worker};
use super::shape::{Shape, signed_area};
use super::urb::{Entry, word_of};
use crate::fault::{Result, ensure, fault};
use crate::gpu::Gpu;
use crate::word::{Word, low_bits};

/// The rows of pixels that one core takes at a time. No two bands share a pixel, so each keeps the order of primitives.
const BAND: i64 = 16;
const PENDING_LIMIT: usize = 4096;
/// Fewer pixels are not worth waking another core for.
const PARALLEL_PIXELS: i64 = 4096;
/// The fields of a vertex's header, in dwords.
const LAYER: usize = 1;
const VIEWPORT: usize = 2;
const POINT_SIZE: usize = 3;
const WIREFRAME: u32 = 1;
const POINTS: u32 = 2;

/// What all pixels of a primitive share.
pub struct Setup {
    pub attributes: Vec<Word>,
    pub topology: Topology,
    pub back_facing: bool,
    pub layer: u32,
    pub viewport: u32,
    pub depth_range: CcViewport,
}

struct Viewport {
    transform: SfClipViewport,
    depth_range: CcViewport,
    /// The pixels that may be drawn.
    bounds: [Range<i64>; 2],
}

pub struct Rasterizer<'a> {
    gpu: &'a Gpu<'a>,
    clip: Clip,
    sf: Sf,
    raster: Raster,
    clipper: Clipper,
    attributes: Attributes,
    viewports: Vec<Viewport>,
    /// Whether each sample has its own coverage, and not that of the pixel's centre.
    multisampled: bool,
    sample_mask: u32,
    pixels: PixelStage<'a>,
    pending: Vec<(Shape, Arc<Setup>)>,
}

fn overlap(a: &Range<i64>, b: &Range<i64>) -> Range<i64> {
    a.start.max(b.start)..a.end.min(b.end)
}

impl Viewport {
    fn new(gpu: &Gpu, state: &State, index: u64) -> Result<Self> {
        let at = |pointer: u64, dwords: usize| gpu.bases.dynamic + pointer + index * 4 * dwords as u64;
        let transform = gpu.memory.state::<{ SfClipViewport::LENGTH }>(at(
            state.viewports()?.sf_clip_viewport_pointer,
            SfClipViewport::LENGTH,
        ));
        let depth_range = gpu
            .memory
            .state::<{ CcViewport::LENGTH }>(at(state.depth_ranges()?.cc_viewport_pointer, CcViewport::LENGTH));
        let transform = SfClipViewport::unpack(gpu.target(), &transform)?;
        let edges =
            [transform.x_min_viewport, transform.x_max_viewport, transform.y_min_viewport, transform.y_max_viewport];
        let mut limits = vec![edges.map(|edge| edge.ceil() as u32)];
        if let Some(rectangle) = state.rectangle {
            ensure!(
                (rectangle.origin_x, rectangle.origin_y) == (0, 0),
                "{}: an origin is not modelled",
                DrawingRectangle::NAME
            );
            limits.push([rectangle.x_min, rectangle.x_max, rectangle.y_min, rectangle.y_max]);
        }
        if state.raster()?.scissor_rectangle_enable {
            let scissor = gpu
                .memory
                .state::<{ ScissorRect::LENGTH }>(at(state.scissors()?.scissor_rect_pointer, ScissorRect::LENGTH));
            let scissor = ScissorRect::unpack(gpu.target(), &scissor)?;
            limits.push([scissor.x_min, scissor.x_max, scissor.y_min, scissor.y_max]);
        }
        let bounds = [0, 2].map(|axis| {
            limits
                .iter()
                .fold(0..1 << 16, |all, limit| overlap(&all, &(limit[axis].into()..i64::from(limit[axis + 1]) + 1)))
        });
        Ok(Self { transform, depth_range: CcViewport::unpack(gpu.target(), &depth_range)?, bounds })
    }
}

impl<'a> Rasterizer<'a> {
    pub fn new(gpu: &'a Gpu<'a>, state: &State) -> Result<Self> {
        let (clip, raster, pixels) = (*state.clip()?, *state.raster()?, PixelStage::new(gpu, state)?);
        let samples = pixels.samples.len() as u32;
        Ok(Self {
            gpu,
            clip,
            sf: *state.sf()?,
            raster,
            clipper: Clipper::new(state)?,
            attributes: Attributes::new(state)?,
            viewports: (0..=clip.maximum_vp_index)
                .map(|index| Viewport::new(gpu, state, index.into()))
                .collect::<Result<_>>()?,
            multisampled: samples > 1 && raster.dx_multisample_rasterization_enable,
            sample_mask: if samples > 1 { state.sample_mask()?.sample_mask & low_bits(samples) } else { 1 },
            pixels,
            pending: Vec::new(),
        })
    }

    pub fn add(&mut self, primitive: &Primitive) -> Result {
        self.gpu.spend(1)?;
        self.set_up(primitive)
            .map_err(|fault| fault.within(format_args!("the setup of primitive {}", primitive.id)))?;
        if self.pending.len() >= PENDING_LIMIT { self.flush() } else { Ok(()) }
    }

    fn set_up(&mut self, primitive: &Primitive) -> Result {
        let corners = primitive.corners();
        let (topology, provoking) = match corners.len() {
            1 => (Topology::POINT_LIST, 0),
            2 => (Topology::LINE_LIST, self.sf.line_provoking_vertex_select),
            _ if primitive.order == Order::Fan => (Topology::TRI_FAN, self.sf.triangle_fan_provoking_vertex_select),
            _ => (Topology::TRI_LIST, self.sf.triangle_provoking_vertex_select),
        };
        let provoking = (provoking as usize).min(corners.len() - 1);
        let field = |dword, used: bool, what| if used { header(corners[provoking], dword, what) } else { Ok(0) };
        let layer = field(LAYER, !self.clip.force_zero_rta_index_enable, "layer")? & 0x7ff;
        let index = field(VIEWPORT, self.viewports.len() > 1, "viewport index")?;
        let index = if index > self.clip.maximum_vp_index { 0 } else { index };
        let viewport = &self.viewports[index as usize];
        let polygon = self.clipper.run(&corners, &viewport.transform)?;
        if polygon.is_empty() {
            return Ok(());
        }
        let counterclockwise = (signed_area(&polygon) < 0) != (primitive.order == Order::Reversed);
        let back_facing = corners.len() == 3 && counterclockwise != self.raster.front_winding;
        let shapes = match polygon[..] {
            [centre] => Vec::from_iter(self.point(&centre, corners[0], true)?),
            [from, to] => Vec::from_iter(self.line(&from, &to)),
            _ => self.face(polygon, corners[0], back_facing)?,
        };
        let attributes = self.attributes.planes(&corners, provoking, primitive.id);
        let setup = Arc::new(Setup {
            attributes,
            topology,
            back_facing,
            layer,
            viewport: index,
            depth_range: viewport.depth_range,
        });
        for mut shape in shapes {
            shape.bounds = [0, 1].map(|axis| overlap(&shape.bounds[axis], &viewport.bounds[axis]));
            if !shape.bounds.iter().any(Range::is_empty) {
                self.pending.push((shape, setup.clone()));
            }
        }
        Ok(())
    }

    fn point(&self, centre: &ScreenVertex, vertex: &Entry, sprite: bool) -> Result<Option<Shape>> {
        let eighths = |value: u32| f64::from(value) / 8.0;
        let size = if self.sf.point_width_source {
            eighths(self.sf.point_width)
        } else {
            let size = f64::from(f32::from_bits(header(vertex, POINT_SIZE, "point size")?));
            size.max(eighths(self.clip.minimum_point_width)).min(eighths(self.clip.maximum_point_width))
        };
        let weights = [(PERSPECTIVE, centre.values[INVERSE_W]), (LINEAR, 1.0)];
        Ok(Shape::point(centre, size, if sprite { &weights } else { &[] }))
    }

    fn line(&self, from: &ScreenVertex, to: &ScreenVertex) -> Option<Shape> {
        let width = f64::from(self.sf.line_width) / 128.0;
        Shape::line(from, to, if self.multisampled { width } else { width.round().max(1.0) }, self.multisampled)
    }

    /// The shapes of a clipped triangle, unless it is culled.
    fn face(&self, mut polygon: Vec<ScreenVertex>, vertex: &Entry, back_facing: bool) -> Result<Vec<Shape>> {
        let raster = &self.raster;
        let (culled, mode) = if back_facing {
            (CullMode::Back, raster.back_face_fill_mode)
        } else {
            (CullMode::Front, raster.front_face_fill_mode)
        };
        if [culled, CullMode::Both].contains(&raster.cull_mode) {
            return Ok(Vec::new());
        }
        let fan = |polygon: &[ScreenVertex]| {
            polygon[1..]
                .windows(2)
                .filter_map(|pair| Shape::triangle([&polygon[0], &pair[0], &pair[1]]))
                .collect::<Vec<_>>()
        };
        let offsets = [
            raster.global_depth_offset_enable_solid,
            raster.global_depth_offset_enable_wireframe,
            raster.global_depth_offset_enable_point,
        ];
        if offsets.get(mode as usize) == Some(&true) {
            let slope = fan(&polygon)
                .first()
                .map_or(0.0, |shape| shape.planes[DEPTH].dx.abs().max(shape.planes[DEPTH].dy.abs()));
            let offset = self.depth_offset(
                slope,
                polygon.iter().fold(0.0, |deepest, vertex| vertex.values[DEPTH].abs().max(deepest)),
            );
            polygon.iter_mut().for_each(|vertex| vertex.values[DEPTH] += offset);
        }
        match mode {
            WIREFRAME => Ok(polygon
                .iter()
                .zip(polygon.iter().cycle().skip(1))
                .filter_map(|(from, to)| self.line(from, to))
                .collect()),
            POINTS => polygon.iter().filter_map(|centre| self.point(centre, vertex, false).transpose()).collect(),
            _ => Ok(fan(&polygon)),
        }
    }

    fn depth_offset(&self, slope: f64, deepest: f64) -> f64 {
        let raster = &self.raster;
        let [constant, scale, limit] =
            [raster.global_depth_offset_constant, raster.global_depth_offset_scale, raster.global_depth_offset_clamp]
                .map(f64::from);
        let offset = constant * self.pixels.tests.resolution(deepest) + scale * slope;
        if limit != 0.0 && offset / limit > 1.0 { limit } else { offset }
    }

    /// Draws what has been added.
    pub fn flush(&mut self) -> Result {
        let pending = std::mem::take(&mut self.pending);
        let rows = pending.iter().map(|(shape, _)| shape.bounds[1].clone());
        let Some(rows) = rows.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)) else { return Ok(()) };
        let area: i64 = pending
            .iter()
            .map(|(shape, _)| shape.bounds.iter().map(|side| side.end - side.start).product::<i64>())
            .sum();
        self.gpu.spend(area as u64 / 4)?;
        let (first, independent) = (rows.start / BAND, area >= PARALLEL_PIXELS && self.pixels.is_order_free());
        let bands = ((rows.end - 1) / BAND - first + 1) as usize;
        let this = &*self;
        this.gpu.spread(bands, independent, Worker::new, |worker, band| {
            let top = (first + band as i64) * BAND;
            for (shape, setup) in &pending {
                let rows = overlap(&shape.bounds[1], &(top..top + BAND));
                (rows.start & !1..rows.end).step_by(2).try_for_each(|y| this.cover(shape, setup, y, worker))?;
                this.pixels.launch(worker, shape, setup)?;
            }
            this.gpu.record(worker.take_stats())
        })
    }

    /// Hands on the subspans of rows `y` and `y + 1`.
    fn cover(&self, shape: &Shape, setup: &Setup, y: i64, worker: &mut Worker) -> Result {
        let offsets = if self.multisampled { &self.pixels.samples[..] } else { &[[8, 8]] };
        let spans: Vec<_> = offsets.iter().map(|&offset| [y, y + 1].map(|row| shape.span(row, offset))).collect();
        let all = spans.iter().flatten().filter(|span| !span.is_empty()).cloned();
        let Some(all) = all.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)) else { return Ok(()) };
        let inner = spans.iter().flatten().fold(all.clone(), |inner, span| overlap(&inner, span));
        for x in (all.start & !1..all.end).step_by(2) {
            if inner.start <= x && x + 1 < inner.end {
                self.pixels.add(worker, shape, setup, Subspan::new(x as u32, y as u32, [self.sample_mask; 4]))?;
                continue;
            }
            let mut coverage = [0; 4];
            for (sample, rows) in spans.iter().enumerate() {
                let samples = self.sample_mask & if self.multisampled { 1 << sample } else { u32::MAX };
                for (pixel, covered) in coverage.iter_mut().enumerate() {
                    *covered |= if rows[pixel / 2].contains(&(x + pixel as i64 % 2)) { samples } else { 0 };
                }
            }
            if coverage != [0; 4] {
                self.pixels.add(worker, shape, setup, Subspan::new(x as u32, y as u32, coverage))?;
            }
        }
        Ok(())
    }
}

fn header(vertex: &[Word], dword: usize, what: &str) -> Result<u32> {
    word_of(vertex, dword).defined().ok_or_else(|| fault!("the {what} in the vertex's header is undefined"))
}
