// With lit.vert, a textured mesh under one light. --spec 0=0.3 brightens the shadows.
#version 450

layout(constant_id = 0) const float AMBIENT = 0.1;

layout(binding = 0) uniform Light { vec3 direction; vec3 color; } light;
layout(binding = 1) uniform sampler2D albedo;

layout(location = 0) in vec3 normal;
layout(location = 1) in vec2 uv;

layout(location = 0) out vec4 color;

void main() {
    float facing = max(dot(normalize(normal), light.direction), 0);
    vec4 texel = texture(albedo, uv);
    color = vec4(texel.rgb * (AMBIENT + facing * light.color), texel.a);
}
