// Compiles a vertex and a fragment shader, and prints what a driver would load and bind.
//
//     cc describe.c $(pkg-config --cflags --libs tepui) -o describe

#include <stdio.h>
#include <string.h>
#include <tepui.h>

static const char vertex[] =
    "#version 450\n"
    "layout(location = 0) in vec2 corner;\n"
    "layout(location = 0) out vec2 place;\n"
    "void main() { gl_Position = vec4(corner, 0, 1); place = corner; }\n";

static const char fragment[] =
    "#version 450\n"
    "layout(set = 1, binding = 2) uniform sampler2D picture;\n"
    "layout(location = 0) in vec2 place;\n"
    "layout(location = 0) out vec4 color;\n"
    "void main() { color = BRIGHTNESS * texture(picture, place); }\n";

static void describe(const struct tepui_program *program) {
    for (uint32_t i = 0; i < program->kernels_count; i++) {
        const struct tepui_kernel *kernel = &program->kernels[i];
        printf("stage %d: SIMD%u kernel of %u bytes\n", (int)program->stage, kernel->simd, kernel->size_bytes);
    }
    for (uint32_t slot = 0; slot < program->surfaces_count; slot++) {
        const struct tepui_descriptor *bound = program->surfaces[slot].descriptor;
        if (bound) printf("slot %u: %s (set %u, binding %u)\n", slot, bound->name, bound->set, bound->binding);
    }
}

int main(void) {
    struct tepui_job *job = tepui_job_new();
    const struct tepui_pipeline *pipeline;
    if (tepui_set(job, "target", "skl") || tepui_set(job, "define", "BRIGHTNESS=0.5") ||
        tepui_add(job, TEPUI_LANGUAGE_GLSL, TEPUI_STAGE_VERTEX, "vertex", vertex, strlen(vertex)) ||
        tepui_add(job, TEPUI_LANGUAGE_GLSL, TEPUI_STAGE_FRAGMENT, "fragment", fragment, strlen(fragment)) ||
        tepui_compile(job, &pipeline)) {
        fprintf(stderr, "%s\n", tepui_message(job));
        tepui_job_free(job);
        return 1;
    }
    for (uint32_t i = 0; i < pipeline->programs_count; i++) describe(&pipeline->programs[i]);
    for (uint32_t i = 0; i < pipeline->state_count; i++) {
        printf("%s: %u dwords\n", pipeline->state[i].name, pipeline->state[i].words_count);
    }
    tepui_job_free(job);
    return 0;
}
