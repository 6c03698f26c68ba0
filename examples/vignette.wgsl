// A pipeline in one file: a triangle that fills the screen with a texture, darker toward the corners.
// --spec strength=0.8 darkens it more.

override strength: f32 = 0.4;

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var smooth_sampler: sampler;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn corner(@builtin(vertex_index) index: u32) -> Corner {
    let uv = vec2f(vec2u(index & 1, index >> 1)) * 2;
    return Corner(vec4f(uv * 2 - 1, 0, 1), uv);
}

@fragment
fn shade(pixel: Corner) -> @location(0) vec4f {
    let texel = textureSample(picture, smooth_sampler, pixel.uv);
    let off_centre = distance(pixel.uv, vec2f(0.5));
    return vec4f(texel.rgb * (1 - strength * off_centre), texel.a);
}
