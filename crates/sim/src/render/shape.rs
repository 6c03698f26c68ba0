//! Points, lines and triangles as the rasteriser takes them: a convex outline, and planes of values over it.

use std::ops::Range;

use super::clip::{ScreenVertex, VALUES};

/// The steps in a pixel that vertices snap to.
pub const SUBPIXELS: i64 = 256;
/// In pixels. It keeps edge functions within 64 bits, and is far outside any guard band.
const COORDINATE_LIMIT: f64 = (1 << 20) as f64;

type Fixed = [i64; 2];

fn snap(position: [f64; 2]) -> Fixed {
    position.map(|value| (value.clamp(-COORDINATE_LIMIT, COORDINATE_LIMIT) * SUBPIXELS as f64).round_ties_even() as i64)
}

fn pixels(position: Fixed) -> [f64; 2] {
    position.map(|value| value as f64 / SUBPIXELS as f64)
}

/// Twice the area of a polygon, which is positive if it runs clockwise on the screen.
pub fn signed_area(vertices: &[ScreenVertex]) -> i64 {
    area(&vertices.iter().map(|vertex| snap(vertex.position)).collect::<Vec<_>>())
}

fn area(outline: &[Fixed]) -> i64 {
    let [x, y] = outline[0];
    outline
        .windows(2)
        .map(|pair| (pair[0][0] - x) * (pair[1][1] - y) - (pair[0][1] - y) * (pair[1][0] - x))
        .fold(0, i64::saturating_add)
}

/// Inside is where `a * x + b * y + c >= 0`.
struct Edge {
    a: i64,
    b: i64,
    c: i64,
}

/// A value at (x, y) in pixels.
#[derive(Clone, Copy)]
pub struct Plane {
    pub dx: f64,
    pub dy: f64,
    pub at_origin: f64,
}

impl Plane {
    #[inline(always)]
    pub fn at(&self, x: f64, y: f64) -> f64 {
        self.dx * x + self.dy * y + self.at_origin
    }

    fn through(value: f64, [x, y]: [f64; 2], dx: f64, dy: f64) -> Self {
        Self { dx, dy, at_origin: value - dx * x - dy * y }
    }
}

pub struct Shape {
    edges: Vec<Edge>,
    /// The pixels that it may cover, in x and in y.
    pub bounds: [Range<i64>; 2],
    pub planes: [Plane; VALUES],
}

impl Shape {
    /// A sample on a top or a left edge is inside.
    fn new(outline: &[[f64; 2]], planes: [Plane; VALUES]) -> Option<Self> {
        let outline: Vec<_> = outline.iter().map(|&position| snap(position)).collect();
        let sign = Some(area(&outline).signum()).filter(|&sign| sign != 0)?;
        let edges =
            outline.iter().zip(outline.iter().cycle().skip(1)).filter(|(from, to)| from != to).map(|(from, to)| {
                let (a, b) = ((from[1] - to[1]) * sign, (to[0] - from[0]) * sign);
                let owns_ties = a > 0 || a == 0 && b > 0;
                Edge { a, b, c: -a * from[0] - b * from[1] - i64::from(!owns_ties) }
            });
        let bounds = [0, 1].map(|axis| {
            let pixels = outline.iter().map(|point| point[axis].div_euclid(SUBPIXELS));
            pixels.clone().fold(i64::MAX, i64::min)..pixels.fold(i64::MIN, i64::max) + 1
        });
        Some(Self { edges: edges.collect(), bounds, planes })
    }

    pub fn triangle(vertices: [&ScreenVertex; 3]) -> Option<Self> {
        let [a, b, c] = vertices.map(|vertex| pixels(snap(vertex.position)));
        let [first, second] = [b, c].map(|point| [point[0] - a[0], point[1] - a[1]]);
        let area = first[0] * second[1] - first[1] * second[0];
        let planes = std::array::from_fn(|index| {
            let [value, b, c] = vertices.map(|vertex| vertex.values[index]);
            let (b, c) = (b - value, c - value);
            Plane::through(value, a, (b * second[1] - c * first[1]) / area, (c * first[0] - b * second[0]) / area)
        });
        Self::new(&[a, b, c], planes)
    }

    /// A rectangle if `exact`, and otherwise a parallelogram whose ends lie across the major axis.
    pub fn line(from: &ScreenVertex, to: &ScreenVertex, width: f64, exact: bool) -> Option<Self> {
        let [a, b] = [from, to].map(|vertex| pixels(snap(vertex.position)));
        let [x, y] = [b[0] - a[0], b[1] - a[1]];
        let length = Some(x.hypot(y)).filter(|&length| length > 0.0)?;
        let across = match () {
            () if exact => [-y / length, x / length],
            () if x.abs() >= y.abs() => [0.0, 1.0],
            () => [1.0, 0.0],
        };
        let side = |point: [f64; 2], sign: f64| [0, 1].map(|axis| point[axis] + sign * across[axis] * width / 2.0);
        let planes = std::array::from_fn(|index| {
            let slope = (to.values[index] - from.values[index]) / (length * length);
            Plane::through(from.values[index], a, slope * x, slope * y)
        });
        Self::new(&[side(a, -1.0), side(b, -1.0), side(b, 1.0), side(a, 1.0)], planes)
    }

    /// A square. `corner_weights` are the indices of values that run from 0 to 1 across it, in pairs for x and y.
    pub fn point(centre: &ScreenVertex, size: f64, corner_weights: &[(usize, f64)]) -> Option<Self> {
        let [x, y] = pixels(snap(centre.position));
        let corner = |right: f64, down: f64| [x + right * size / 2.0, y + down * size / 2.0];
        let mut planes = centre.values.map(|value| Plane { dx: 0.0, dy: 0.0, at_origin: value });
        for &(index, scale) in corner_weights {
            planes[index] = Plane::through(0.0, corner(-1.0, -1.0), scale / size, 0.0);
            planes[index + 1] = Plane::through(0.0, corner(-1.0, -1.0), 0.0, scale / size);
        }
        Self::new(&[corner(-1.0, -1.0), corner(1.0, -1.0), corner(1.0, 1.0), corner(-1.0, 1.0)], planes)
    }

    /// The pixels of row `y` whose sample at `offset`, in sixteenths, is inside.
    pub fn span(&self, y: i64, offset: [u32; 2]) -> Range<i64> {
        let [x_offset, y_offset] = offset.map(|sixteenths| i64::from(sixteenths) * SUBPIXELS / 16);
        let mut span = if self.bounds[1].contains(&y) { self.bounds[0].clone() } else { return 0..0 };
        for edge in &self.edges {
            let (step, at_zero) =
                (edge.a * SUBPIXELS, edge.a * x_offset + edge.b * (y * SUBPIXELS + y_offset) + edge.c);
            match step.signum() {
                1 => span.start = span.start.max(-at_zero.div_euclid(step)),
                -1 => span.end = span.end.min(at_zero.div_euclid(-step) + 1),
                _ if at_zero < 0 => return 0..0,
                _ => {}
            }
        }
        span
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vertex(x: f64, y: f64) -> ScreenVertex {
        ScreenVertex { position: [x, y], values: [x; VALUES] }
    }

    fn rows(shape: &Shape) -> Vec<Vec<i64>> {
        (0..4).map(|y| shape.span(y, [8, 8]).collect()).collect()
    }

    #[test]
    fn triangles_that_share_an_edge_cover_each_pixel_once() {
        let [a, b, c, d] = [vertex(0.5, 0.5), vertex(3.5, 0.5), vertex(3.5, 3.5), vertex(0.5, 3.5)];
        assert_eq!(rows(&Shape::triangle([&a, &b, &c]).unwrap()), [vec![0, 1, 2], vec![1, 2], vec![2], vec![]]);
        assert_eq!(rows(&Shape::triangle([&a, &d, &c]).unwrap()), [vec![], vec![0], vec![0, 1], vec![]]);
    }

    #[test]
    fn a_thin_line_has_one_pixel_in_each_column() {
        let line = Shape::line(&vertex(0.0, 0.0), &vertex(6.0, 3.0), 1.0, false).unwrap();
        assert_eq!(rows(&line), [vec![0, 1], vec![2, 3], vec![4, 5], vec![]]);
        assert!((line.planes[0].at(4.0, 2.0) - 4.0).abs() < 1e-9);
    }
}
