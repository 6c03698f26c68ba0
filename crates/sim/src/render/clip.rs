//! Clips a primitive to the view volume and its clip distances, and maps it to the screen.
//!
//! No attribute is interpolated here. A new vertex only records how much of each original it has.

use tepui_isa::state::{Clip, ClipMode, Raster, SfClipViewport};

use super::State;
use super::urb::{Entry, word_of};
use crate::fault::{Result, fault};
use crate::word::ones;

/// Where a vertex has its position and its distances, in dwords.
const POSITION: usize = 4;
const DISTANCES: usize = 8;
/// Keeps vertices in front of the eye where no depth plane does.
const SMALLEST_W: f64 = 1e-30;

/// A vertex on the screen, and the values that vary linearly there.
#[derive(Clone, Copy)]
pub struct ScreenVertex {
    pub position: [f64; 2],
    /// Indexed by the constants below.
    pub values: [f64; VALUES],
}

pub const DEPTH: usize = 0;
pub const INVERSE_W: usize = 1;
/// The weights of vertices 1 and 2, divided by w.
pub const PERSPECTIVE: usize = 2;
/// The same weights on the screen.
pub const LINEAR: usize = 4;
pub const VALUES: usize = 6;

/// The weight of each original vertex.
type Weights = [f64; 3];

fn dot(a: &[f64; 3], b: &[f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub struct Clipper {
    clip: Clip,
    raster: Raster,
    transforms: bool,
    clip_mask: u32,
    cull_mask: u32,
}

impl Clipper {
    pub fn new(state: &State) -> Result<Self> {
        let (clip_mask, cull_mask) = state.distance_masks()?;
        Ok(Self {
            clip: *state.clip()?,
            raster: *state.raster()?,
            transforms: state.sf()?.viewport_transform_enable,
            clip_mask,
            cull_mask,
        })
    }

    /// What is left of a point, a line or a triangle: nothing, or the same kind, or a convex polygon.
    pub fn run(&self, corners: &[&Entry], viewport: &SfClipViewport) -> Result<Vec<ScreenVertex>> {
        // A dword of each vertex. Repeating the last changes no test.
        let read = |dword: usize, what: &str| -> Result<[f64; 3]> {
            let [a, b, c] = [0, 1, 2].map(|index| word_of(corners[index.min(corners.len() - 1)], dword));
            let defined = a.unknown | b.unknown | c.unknown == 0;
            defined
                .then(|| [a, b, c].map(|word| word.as_float().into()))
                .ok_or_else(|| fault!("a vertex's {what} is undefined"))
        };
        let position =
            [read(POSITION, "x")?, read(POSITION + 1, "y")?, read(POSITION + 2, "z")?, read(POSITION + 3, "w")?];
        let mut polygon = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]][..corners.len()].to_vec();
        let mode = if self.clip.clip_enable { self.clip.clip_mode } else { ClipMode::AcceptAll };
        if mode == ClipMode::RejectAll || position.as_flattened().iter().any(|value| !value.is_finite()) {
            return Ok(Vec::new());
        }
        if mode == ClipMode::Normal {
            let distances = |mask| {
                ones(mask).map(|index| read(DISTANCES + index, "clip or cull distance")).collect::<Result<Vec<_>>>()
            };
            let (mut cutting, mut culling) = (distances(self.clip_mask)?, distances(self.cull_mask)?);
            self.add_volume(&position, viewport, &mut cutting, &mut culling);
            if culling.iter().any(|plane| plane.iter().all(|&distance| distance < 0.0)) {
                return Ok(Vec::new());
            }
            for plane in cutting.iter().filter(|plane| !plane.iter().all(|&distance| distance >= 0.0)) {
                polygon = cut(&polygon, plane, corners.len() == 3);
            }
        }
        let screen: Vec<_> = polygon.iter().map(|weights| self.project(weights, &position, viewport)).collect();
        let finite = screen.iter().all(|vertex| vertex.position.iter().all(|value| value.is_finite()));
        Ok(if finite && screen.len() >= corners.len() { screen } else { Vec::new() })
    }

    /// Adds the sides of the view volume, each as the distances of the three vertices from it.
    fn add_volume(
        &self,
        &[x, y, z, w]: &[[f64; 3]; 4],
        viewport: &SfClipViewport,
        cutting: &mut Vec<[f64; 3]>,
        culling: &mut Vec<[f64; 3]>,
    ) {
        let above = |axis: [f64; 3], bound: f32| [0, 1, 2].map(|index| axis[index] - f64::from(bound) * w[index]);
        let below = |axis, bound| above(axis, bound).map(|distance| -distance);
        let sides =
            |[left, right, top, bottom]: [f32; 4]| [above(x, left), below(x, right), above(y, top), below(y, bottom)];
        let exact = sides([-1.0, 1.0, -1.0, 1.0]);
        if self.raster.viewport_z_near_clip_test_enable {
            cutting.push(above(z, if self.clip.api_mode { 0.0 } else { -1.0 }));
        }
        if self.raster.viewport_z_far_clip_test_enable {
            cutting.push(below(z, 1.0));
        }
        if self.clip.guardband_clip_test_enable {
            let view = viewport;
            cutting.extend(sides([
                view.x_min_clip_guardband,
                view.x_max_clip_guardband,
                view.y_min_clip_guardband,
                view.y_max_clip_guardband,
            ]));
        }
        if self.clip.viewport_xy_clip_test_enable {
            if self.clip.guardband_clip_test_enable { culling.extend(exact) } else { cutting.extend(exact) }
        }
        cutting.push(w.map(|w| w - SMALLEST_W));
    }

    fn project(&self, weights: &Weights, position: &[[f64; 3]; 4], view: &SfClipViewport) -> ScreenVertex {
        let [x, y, z, w] = position.map(|axis| dot(weights, &axis));
        let map = |value: f64, scale: f32, offset: f32| {
            if self.transforms { value / w * f64::from(scale) + f64::from(offset) } else { value / w }
        };
        let [_, first, second] = weights.map(|weight| weight / w);
        ScreenVertex {
            position: [map(x, view.m00, view.m30), map(y, view.m11, view.m31)],
            values: [
                map(z, view.m22, view.m32),
                1.0 / w,
                first,
                second,
                first * position[3][1],
                second * position[3][2],
            ],
        }
    }
}

/// One step of Sutherland and Hodgman's algorithm, on a polygon if it is `closed`.
fn cut(vertices: &[Weights], plane: &[f64; 3], closed: bool) -> Vec<Weights> {
    let mut kept = Vec::with_capacity(vertices.len() + 1);
    for (index, from) in vertices.iter().enumerate() {
        let here = dot(from, plane);
        if here >= 0.0 {
            kept.push(*from);
        }
        let Some(to) = vertices.get(index + 1).or(vertices.first().filter(|_| closed)) else { break };
        let there = dot(to, plane);
        if here * there < 0.0 {
            kept.push([0, 1, 2].map(|index| (to[index] * here - from[index] * there) / (here - there)));
        }
    }
    kept
}
