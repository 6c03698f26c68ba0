//! Compiles GLSL, and runs shaders on a host that has a little of everything.

use tepui_ir::interpreter::{self, Bits, Bytes, Group, Host, Invocation, Problem, Sample};
use tepui_ir::{Op, Shader, Slot, Space, SystemValue, Tex};
use tepui_source::{Dialect, Source, Stage};
use tepui_spirv::{Options, translate};

pub const EXTENSIONS: &str = "#version 460
    #extension GL_EXT_shader_explicit_arithmetic_types : enable
    #extension GL_EXT_scalar_block_layout : enable
    #extension GL_EXT_buffer_reference2 : enable
    #extension GL_EXT_nonuniform_qualifier : enable
    #extension GL_EXT_null_initializer : enable
    #extension GL_EXT_demote_to_helper_invocation : enable
    #extension GL_KHR_memory_scope_semantics : enable
    #extension GL_KHR_shader_subgroup_arithmetic : enable
    #extension GL_KHR_shader_subgroup_ballot : enable
    #extension GL_KHR_shader_subgroup_clustered : enable
    #extension GL_KHR_shader_subgroup_quad : enable
    #extension GL_KHR_shader_subgroup_rotate : enable
    #extension GL_KHR_shader_subgroup_shuffle : enable
    #extension GL_KHR_shader_subgroup_shuffle_relative : enable
    #extension GL_KHR_shader_subgroup_vote : enable
";

pub fn compile(dialect: Dialect, sources: &[(Stage, &str)]) -> Vec<Vec<u8>> {
    let sources: Vec<_> =
        sources.iter().map(|&(stage, text)| Source { stage, name: "test", first_line: 1, text }).collect();
    let modules = tepui_source::compile(&sources, &tepui_source::Options { dialect, ..Default::default() });
    modules.unwrap_or_else(|error| panic!("{error}")).into_iter().map(|module| module.spirv).collect()
}

pub fn glsl(stage: Stage, text: &str) -> Vec<u8> {
    compile(Dialect::Vulkan, &[(stage, &format!("{EXTENSIONS}{text}"))]).remove(0)
}

/// A compute shader of eight invocations, each of which stores what `body` returns for its number `i`.
pub fn kernel(declarations: &str, body: &str) -> Vec<u8> {
    let start = "layout(local_size_x = 8) in; layout(binding = 0) buffer Out { uint results[]; };";
    let main = "void main() { results[gl_LocalInvocationIndex] = compute(gl_LocalInvocationIndex); }";
    glsl(Stage::Compute, &format!("{start} {declarations} uint compute(uint i) {{ {body} }} {main}"))
}

pub fn translated(module: &[u8], options: &Options) -> Shader {
    let shader = translate(module, options).unwrap_or_else(|error| panic!("{error}"));
    tepui_ir::verify(&shader).unwrap_or_else(|error| panic!("{error}\n{shader}"));
    shader
}

pub fn shader(module: &[u8]) -> Shader {
    translated(module, &Options::default())
}

pub fn count(shader: &Shader, is_counted: impl Fn(Op) -> bool) -> usize {
    shader.func.body.iter().filter(|&&value| is_counted(shader.func[value].op)).count()
}

/// Binding 0 starts undefined. All other memory is one array of words, each of which holds its own index.
/// An input is the float `100 * vertex + 10 * location + component`, and a system value the invocation's number.
pub struct World<'a> {
    shader: &'a Shader,
    pub results: Bytes,
    pub counting: Bytes,
    pub samples: Vec<(Tex, Vec<u32>)>,
}

impl Host for World<'_> {
    fn memory(&mut self, space: Space, _: u32, offset: u64) -> Result<(&mut Bytes, u64), Problem> {
        let is_results = matches!(space, Space::Storage(id) if self.shader.resource(id).binding == 0);
        Ok((if is_results { &mut self.results } else { &mut self.counting }, offset))
    }

    fn system(&mut self, invocation: u32, _: SystemValue) -> Result<u32, Problem> {
        Ok(invocation)
    }

    fn input(&mut self, _: u32, vertex: u32, slot: Slot, component: u8) -> Result<Bits, Problem> {
        let location = if let Slot::Location(location) | Slot::Patch(location) = slot { location } else { 0 };
        Ok(Some(((100 * vertex + 10 * u32::from(location) + u32::from(component)) as f32).to_bits().into()))
    }

    /// Every texel and size is (2, 4, 6, 8).
    fn texture(&mut self, sample: Sample) -> Result<[Bits; 4], Problem> {
        self.samples.push((sample.tex, sample.operands.to_vec()));
        Ok([2, 4, 6, 8].map(Some))
    }
}

pub fn run(shader: &Shader, invocations: u32) -> (World<'_>, Vec<Invocation>) {
    let counting: Vec<u8> = (0..256u32).flat_map(u32::to_le_bytes).collect();
    let mut world = World { shader, results: Bytes::undefined(32), counting: counting[..].into(), samples: Vec::new() };
    let ran = interpreter::run(shader, Group { invocations, subgroup_size: 8, step_limit: 1 << 22 }, &mut world);
    (world, ran.unwrap_or_else(|fault| panic!("{fault}\n{shader}")))
}

pub fn words(bytes: &Bytes) -> Vec<u32> {
    bytes.0.as_chunks().0.iter().map(|word| u32::from_le_bytes(word.map(|byte| byte.expect("defined")))).collect()
}

/// What the eight invocations of a kernel store, which must be the same with and without simplifying.
pub fn results(module: &[u8]) -> Vec<u32> {
    let [plain, simplified] = [false, true].map(|optimize| {
        let shader = translated(module, &Options { optimize, ..Options::default() });
        words(&run(&shader, 8).0.results)
    });
    assert_eq!(plain, simplified);
    plain
}

#[track_caller]
pub fn expect(module: &[u8], expected: impl Fn(u32) -> u32) {
    assert_eq!(results(module), (0..8).map(expected).collect::<Vec<_>>());
}
