//! Subdivides a patch's domain (Vulkan specification, "Tessellation").
//!
//! Which points the triangles between two rings join, and where the short segments of fractional spacing lie, are left
//! open there, and may differ from the hardware's.

use std::collections::HashMap;

use tepui_isa::state::{Partitioning, Te, TessDomain, TessTopology};

use crate::fault::{Result, ensure, fault};
use crate::word::Word;

/// Coordinates have 16 fractional bits, so that `1 - u` is exact and the two sides of an edge agree.
const ONE: i32 = 1 << 16;
/// What an inner level of 1 becomes beside an outer level that is greater.
const JUST_OVER_ONE: f32 = 1.0 + 1.0 / 4096.0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Point([i32; 2]);

impl Point {
    pub fn coordinates(self) -> [f32; 3] {
        let [u, v] = self.0;
        [u, v, ONE - u - v].map(|fixed| fixed as f32 / ONE as f32)
    }
}

#[derive(Default)]
pub struct Mesh {
    pub points: Vec<Point>,
    /// Into `points`, `corners` for each primitive.
    pub indices: Vec<usize>,
    pub corners: usize,
    known: HashMap<Point, usize>,
}

/// The points along one side of a ring, each with how far along the domain's edge it lies.
type Side = Vec<(i32, Point)>;

/// The patch header has its levels from dword 7 down.
pub fn tessellate(te: &Te, patch: &[Word]) -> Result<Mesh> {
    let read = |dwords: &[usize]| -> Result<Vec<f32>> {
        let level = |&dword: &usize| {
            patch[dword]
                .defined()
                .map(f32::from_bits)
                .ok_or_else(|| fault!("the tessellation level in dword {dword} of the patch header is undefined"))
        };
        dwords.iter().map(level).collect()
    };
    let (outer, inner, corners): (&[usize], &[usize], _) = match te.domain {
        TessDomain::Quad => (&[7, 6, 5, 4], &[3, 2], 3),
        TessDomain::Triangle => (&[7, 6, 5], &[4], 3),
        TessDomain::Isoline => (&[6, 7], &[], 2),
    };
    let suits =
        te.output_topology == TessTopology::Point || (te.output_topology == TessTopology::Line) == (corners == 2);
    ensure!(suits, "{}: the domain {:?} cannot give {:?}", Te::NAME, te.domain, te.output_topology);
    let (outer, mut mesh) = (read(outer)?, Mesh { corners, ..Mesh::default() });
    if !outer.iter().all(|&level| level > 0.0) {
        return Ok(mesh);
    }
    let edges: Vec<_> = outer.iter().map(|&level| subdivide(te, te.partitioning, level)).collect();
    let inner = read(inner)?;
    let single = edges.iter().all(|edge| edge.len() == 2)
        && inner.iter().all(|&level| subdivide(te, te.partitioning, level).len() == 2);
    let inner: Vec<_> = inner.iter().map(|level| subdivide(te, te.partitioning, level.max(JUST_OVER_ONE))).collect();
    match te.domain {
        TessDomain::Isoline => mesh.isolines(&subdivide(te, Partitioning::Integer, outer[0]), &edges[1]),
        TessDomain::Triangle if single => mesh.add([[ONE, 0], [0, ONE], [0, 0]].map(Point)),
        TessDomain::Triangle => mesh.triangles(&edges, &inner[0]),
        TessDomain::Quad if single => mesh.grid(&[0, ONE], &[0, ONE]),
        TessDomain::Quad => mesh.quads(&edges, &inner[0], &inner[1]),
    }
    match te.output_topology {
        TessTopology::Point => (mesh.corners, mesh.indices) = (1, (0..mesh.points.len()).collect()),
        // The hardware's v points down, so what is built here, with a positive area, is clockwise to it.
        TessTopology::TriangleCcw => mesh.indices.chunks_mut(3).for_each(|triangle| triangle.swap(1, 2)),
        TessTopology::TriangleCw | TessTopology::Line => {}
    }
    Ok(mesh)
}

/// The ends of the segments of an edge, from 0 to `ONE` and symmetric.
fn subdivide(te: &Te, partitioning: Partitioning, level: f32) -> Vec<i32> {
    let even_limit = te.maximum_tessellation_factor_not_odd.min(64.0);
    let (level, segments) = match partitioning {
        Partitioning::Integer => {
            let level = level.min(even_limit).max(1.0).ceil();
            (level, level)
        }
        Partitioning::EvenFractional => {
            let level = level.min(even_limit).max(2.0);
            (level, (level / 2.0).ceil() * 2.0)
        }
        Partitioning::OddFractional => {
            let level = level.min(te.maximum_tessellation_factor_odd.min(63.0)).max(1.0);
            (level, ((level - 1.0) / 2.0).ceil() * 2.0 + 1.0)
        }
    };
    // The two short segments lie on either side of the middle.
    let (count, shortfall) = (segments as usize, (segments - level) / 2.0);
    let first_half = |index: usize| {
        let length = index as f32 - if index > 0 && index == count / 2 { shortfall } else { 0.0 };
        (length / level * ONE as f32).round() as i32
    };
    (0..=count)
        .map(|index| if 2 * index <= count { first_half(index) } else { ONE - first_half(count - index) })
        .collect()
}

impl Mesh {
    fn add<const N: usize>(&mut self, corners: [Point; N]) {
        for point in corners {
            let index = *self.known.entry(point).or_insert_with(|| {
                self.points.push(point);
                self.points.len() - 1
            });
            self.indices.push(index);
        }
    }

    fn isolines(&mut self, lines: &[i32], ends: &[i32]) {
        for &v in &lines[..lines.len() - 1] {
            ends.windows(2).for_each(|pair| self.add([Point([pair[0], v]), Point([pair[1], v])]));
        }
    }

    /// Fills the band between a side and the one to its left.
    fn stitch(&mut self, mut outer: &[(i32, Point)], mut inner: &[(i32, Point)]) {
        while outer.len() > 1 || inner.len() > 1 {
            let middle = |side: &[(i32, Point)]| side.get(1).map_or(i32::MAX, |next| side[0].0 + next.0);
            if middle(outer) <= middle(inner) {
                self.add([outer[0].1, outer[1].1, inner[0].1]);
                outer = &outer[1..];
            } else {
                self.add([outer[0].1, inner[1].1, inner[0].1]);
                inner = &inner[1..];
            }
        }
    }

    fn grid(&mut self, us: &[i32], vs: &[i32]) {
        for (u, v) in vs.windows(2).flat_map(|v| us.windows(2).map(move |u| (u, v))) {
            let [a, b, c, d] = [[u[0], v[0]], [u[1], v[0]], [u[1], v[1]], [u[0], v[1]]].map(Point);
            self.add([a, b, c]);
            self.add([a, c, d]);
        }
    }

    fn quads(&mut self, edges: &[Vec<i32>], us: &[i32], vs: &[i32]) {
        let (us, vs) = (&us[1..us.len() - 1], &vs[1..vs.len() - 1]);
        for (index, edge) in edges.iter().enumerate() {
            let side = |ends: &[i32], inset: i32| -> Side {
                let point = |t| [[inset, ONE - t], [t, inset], [ONE - inset, t], [ONE - t, ONE - inset]][index];
                ends.iter().map(|&t| (t, Point(point(t)))).collect()
            };
            let (along, across) = if index % 2 == 0 { (vs, us) } else { (us, vs) };
            self.stitch(&side(edge, 0), &side(along, across[0]));
        }
        self.grid(us, vs);
    }

    /// Each ring's corners lie where the perpendiculars from two edges' subdivisions meet.
    fn triangles(&mut self, edges: &[Vec<i32>], ends: &[i32]) {
        let segments = ends.len() - 1;
        let ring = |index: usize, ends: &[i32]| -> Side {
            let (first, last) = (ends[0], ends[ends.len() - 1]);
            let inset = (2 * first + 1) / 3;
            let point = |t: i32| {
                let rising = match t {
                    _ if first == last => return Point([ONE / 3; 2]),
                    _ if t == first => inset,
                    _ if t == last => ONE - 2 * inset,
                    _ => t - inset / 2,
                };
                let falling = ONE - inset - rising;
                Point([[inset, falling], [rising, inset], [falling, rising]][index])
            };
            ends.iter().map(|&t| (t, point(t))).collect()
        };
        let mut sides = [0, 1, 2].map(|index| ring(index, &edges[index]));
        for depth in 1..=segments / 2 {
            let inner = [0, 1, 2].map(|index| ring(index, &ends[depth..=segments - depth]));
            sides.iter().zip(&inner).for_each(|(outer, inner)| self.stitch(outer, inner));
            sides = inner;
        }
        if segments % 2 == 1 {
            self.add(sides.map(|side| side[0].1));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mesh(domain: TessDomain, partitioning: Partitioning, output_topology: TessTopology, header: [f32; 8]) -> Mesh {
        let (maximum_tessellation_factor_odd, maximum_tessellation_factor_not_odd) = (63.0, 64.0);
        let te = Te {
            enable: true,
            domain,
            output_topology,
            partitioning,
            maximum_tessellation_factor_odd,
            maximum_tessellation_factor_not_odd,
        };
        tessellate(&te, &header.map(Word::float)).unwrap()
    }

    #[test]
    fn triangles_cover_the_domain_once_and_wind_alike() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let header =
                [(); 8].map(|()| if random.bool() { random.u8(1..5).into() } else { 0.5 + 9.0 * random.f32() });
            let spacings = [Partitioning::Integer, Partitioning::OddFractional, Partitioning::EvenFractional];
            for (domain, whole) in [(TessDomain::Triangle, 1 << 32), (TessDomain::Quad, 2 << 32)] {
                let mesh = mesh(domain, spacings[random.usize(..3)], TessTopology::TriangleCw, header);
                let areas = mesh.indices.chunks(3).map(|triangle| {
                    let [a, b, c] = [0, 1, 2].map(|corner| mesh.points[triangle[corner]].0.map(i64::from));
                    ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])).abs()
                });
                assert_eq!(areas.sum::<i64>(), whole, "{domain:?} {header:?}");
            }
        }
    }

    #[test]
    fn point_mode_gives_each_point_once() {
        let count =
            |domain, partitioning, header| mesh(domain, partitioning, TessTopology::Point, header).indices.len();
        assert_eq!(count(TessDomain::Triangle, Partitioning::Integer, [4.0; 8]), 12 + 6 + 1);
        assert_eq!(count(TessDomain::Triangle, Partitioning::OddFractional, [1.5; 8]), 9 + 3);
        assert_eq!(count(TessDomain::Quad, Partitioning::EvenFractional, [2.5; 8]), 25);
        assert_eq!(count(TessDomain::Isoline, Partitioning::Integer, [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 2.0, 5.0]), 12);
        assert_eq!(count(TessDomain::Quad, Partitioning::Integer, [1.0, 1.0, 1.0, 1.0, 1.0, f32::NAN, 1.0, 1.0]), 0);
    }
}
