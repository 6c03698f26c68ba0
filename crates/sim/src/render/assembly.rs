//! Groups a run of vertices into primitives.

use tepui_isa::state::Topology;

use super::urb::Entry;
use crate::fault::{Result, bail};

/// What decides a triangle's winding and provoking vertex, besides the order of its vertices.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Plain,
    /// An odd triangle of a strip, which winds the other way.
    Reversed,
    Fan,
}

pub struct Primitive<V = Entry> {
    /// With adjacency, a line has four and a triangle six.
    pub vertices: Vec<V>,
    pub order: Order,
    pub id: u32,
}

impl<V> Primitive<V> {
    pub fn map<W>(&self, convert: impl FnMut(&V) -> W) -> Primitive<W> {
        Primitive { vertices: self.vertices.iter().map(convert).collect(), order: self.order, id: self.id }
    }

    /// The vertices of a point, line or triangle, without the adjacent ones.
    pub fn corners(&self) -> Vec<&V> {
        match &self.vertices[..] {
            [_, a, b, _] => vec![a, b],
            [a, _, b, _, c, _] => vec![a, b, c],
            all => all.iter().collect(),
        }
    }

    /// The vertices as a geometry shader sees them. A reversed triangle keeps its last vertex in place if `trailing`,
    /// and otherwise its first.
    pub fn inputs(&self, trailing: bool) -> Vec<&V> {
        let positions: &[usize] = match (self.order, self.vertices.len(), trailing) {
            (Order::Reversed, 3, true) => &[1, 0, 2],
            (Order::Reversed, 3, false) => &[0, 2, 1],
            (Order::Reversed, _, true) => &[2, 1, 0, 5, 4, 3],
            (Order::Reversed, _, false) => &[0, 5, 4, 3, 2, 1],
            _ => return self.vertices.iter().collect(),
        };
        positions.iter().map(|&position| &self.vertices[position]).collect()
    }
}

/// Vertices that complete no primitive are dropped.
pub fn assemble<V: Clone>(topology: Topology, run: &[V], mut emit: impl FnMut(Primitive<V>) -> Result) -> Result {
    let (size, step) = match topology {
        Topology::POINT_LIST => (1, 1),
        Topology::LINE_LIST => (2, 2),
        Topology::LINE_STRIP | Topology::LINE_LOOP => (2, 1),
        Topology::TRI_LIST => (3, 3),
        Topology::TRI_STRIP | Topology::TRI_FAN => (3, 1),
        Topology::LINE_LIST_ADJ => (4, 4),
        Topology::LINE_STRIP_ADJ => (4, 1),
        Topology::TRI_LIST_ADJ => (6, 6),
        Topology::TRI_STRIP_ADJ => (6, 2),
        _ => match topology.patch_points() {
            Some(points) => (points.into(), points.into()),
            None => bail!("topology {} is not modelled", topology.0),
        },
    };
    for (index, window) in run.windows(size).step_by(step).enumerate() {
        let in_strip = if index % 2 == 1 { Order::Reversed } else { Order::Plain };
        let (vertices, order) = match topology {
            Topology::TRI_STRIP => (window.to_vec(), in_strip),
            Topology::TRI_FAN => ([&run[..1], &window[1..]].concat(), Order::Fan),
            Topology::TRI_STRIP_ADJ => {
                // Past the first two edges lie the triangles before and after, except at the ends of the strip.
                let at = 2 * index;
                let (before, after) =
                    (at.checked_sub(2).unwrap_or(1), if at + 8 <= run.len() { at + 6 } else { at + 5 });
                ([at, before, at + 2, after, at + 4, at + 3].map(|position| run[position].clone()).to_vec(), in_strip)
            }
            _ => (window.to_vec(), Order::Plain),
        };
        emit(Primitive { vertices, order, id: 0 })?;
    }
    match (topology, run) {
        (Topology::LINE_LOOP, [first, .., last]) => {
            emit(Primitive { vertices: vec![last.clone(), first.clone()], order: Order::Plain, id: 0 })
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn inputs(topology: Topology, count: u32) -> Vec<Vec<u32>> {
        let mut found = Vec::new();
        let collect = |primitive: Primitive<u32>| {
            found.push(primitive.inputs(true).into_iter().copied().collect());
            Ok(())
        };
        assemble(topology, &Vec::from_iter(1..=count), collect).unwrap();
        found
    }

    #[test]
    fn strips_and_fans_keep_their_winding() {
        assert_eq!(inputs(Topology::TRI_STRIP, 5), [[1, 2, 3], [3, 2, 4], [3, 4, 5]]);
        assert_eq!(inputs(Topology::TRI_FAN, 4), [[1, 2, 3], [1, 3, 4]]);
        assert_eq!(inputs(Topology::LINE_LIST, 5), [[1, 2], [3, 4]]);
    }

    /// The rows of the OpenGL specification's table of strips with adjacency.
    #[test]
    fn a_strip_with_adjacency_finds_its_neighbours() {
        assert_eq!(inputs(Topology::TRI_STRIP_ADJ, 7), [[1, 2, 3, 6, 5, 4]]);
        assert_eq!(inputs(Topology::TRI_STRIP_ADJ, 10), [[1, 2, 3, 7, 5, 4], [5, 1, 3, 6, 7, 9], [5, 3, 7, 10, 9, 8]]);
    }
}
