// Blurs each row of an image, through shared memory. -D RADIUS=N sets the width.
#version 450

#ifndef RADIUS
#define RADIUS 2
#endif

layout(local_size_x = 64) in;
layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba8) writeonly uniform image2D blurred;

shared vec4 row[64 + 2 * RADIUS];

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    int lane = int(gl_LocalInvocationID.x);
    int last = textureSize(source, 0).x - 1;
    for (int i = lane; i < row.length(); i += 64)
        row[i] = texelFetch(source, ivec2(clamp(pixel.x - lane + i - RADIUS, 0, last), pixel.y), 0);
    barrier();

    vec4 sum = vec4(0);
    for (int i = 0; i <= 2 * RADIUS; i++)
        sum += row[lane + i];
    imageStore(blurred, pixel, sum / (2 * RADIUS + 1));
}
