//! From directions to the faces of a cube map (Vulkan specification, "Cube Map Face Selection").

/// For each face, the axis and sign of its s, its t and its normal.
const FACES: [[(usize, f32); 3]; 6] = [
    [(2, -1.0), (1, -1.0), (0, 1.0)],
    [(2, 1.0), (1, -1.0), (0, -1.0)],
    [(0, 1.0), (2, 1.0), (1, 1.0)],
    [(0, 1.0), (2, -1.0), (1, -1.0)],
    [(0, 1.0), (1, -1.0), (2, 1.0)],
    [(0, -1.0), (1, -1.0), (2, -1.0)],
];

fn face_of(direction: [f32; 3]) -> usize {
    let [x, y, z] = direction.map(f32::abs);
    let axis = if z >= x && z >= y { 2 } else { usize::from(y >= x) };
    2 * axis + usize::from(direction[axis] < 0.0)
}

fn on_face(face: usize, vector: [f32; 3]) -> [f32; 3] {
    FACES[face].map(|(axis, sign)| vector[axis] * sign)
}

/// The face that `direction` meets, and where on it, from 0 to 1.
pub fn project(direction: [f32; 3]) -> (u32, [f32; 2]) {
    let face = face_of(direction);
    let [s, t, major] = on_face(face, direction);
    (face as u32, [0.5 * s / major + 0.5, 0.5 * t / major + 0.5])
}

/// How far a small `step` from `direction` moves on its face.
pub fn project_step(direction: [f32; 3], step: [f32; 3]) -> [f32; 3] {
    let face = face_of(direction);
    let ([s, t, major], [ds, dt, dmajor]) = (on_face(face, direction), on_face(face, step));
    [ds * major - s * dmajor, dt * major - t * dmajor, 0.0].map(|change| 0.5 * change / (major * major))
}

/// The texel of the next face that continues layer `slice` at (`x`, `y`), past one of its edges.
/// Past a corner, where only three texels meet, it is one of the three.
pub fn across_edge(slice: u32, x: i32, y: i32, size: u32) -> [u32; 3] {
    let centre = |index: i32| (2 * index + 1) as f32 / size as f32 - 1.0;
    let mut direction = [0.0; 3];
    for ((axis, sign), value) in FACES[slice as usize % 6].into_iter().zip([centre(x), centre(y), 1.0]) {
        direction[axis] = value * sign;
    }
    let (face, [s, t]) = project(direction);
    let index = |coordinate: f32| ((coordinate * size as f32) as u32).min(size.saturating_sub(1));
    [index(s), index(t), slice - slice % 6 + face]
}

/// The sampler does not divide: Mesa does so in the kernel on every generation. A zero or NaN has no direction anyway.
pub fn is_normalized(direction: [f32; 3]) -> bool {
    let major = direction[face_of(direction) / 2].abs();
    !major.is_normal() || direction.iter().any(|value| value.is_nan()) || (major - 1.0).abs() < 0.01
}
