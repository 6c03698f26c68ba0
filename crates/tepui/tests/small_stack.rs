//! Deep and long shaders compile on the stack that a kernel's thread may have.

use std::thread;
use tepui::{Code, Module, Options, tgsi};

const STACK_BYTES: usize = 256 << 10;

fn compiles(module: Module) {
    let work = move || {
        for optimize in [true, false] {
            let (modules, mut options) = ([module.clone()], Options::default());
            options.optimize = optimize;
            assert!(tepui::compile(&modules, &options).unwrap().to_json().contains("\"kernels\""));
            assert!(tepui::optimized_ir(&modules, &options).unwrap().contains("store"));
            let written = tgsi::write(&modules, &options, tgsi::Form::Text).unwrap();
            assert!(String::from_utf8_lossy(&written[0].bytes).contains("END"));
        }
    };
    thread::Builder::new().stack_size(STACK_BYTES).spawn(work).unwrap().join().unwrap();
}

/// `text` so many times, with `#` as its number and `@` as the next.
fn repeated(count: usize, text: &str) -> String {
    (0..count).map(|n| text.replace('#', &n.to_string()).replace('@', &(n + 1).to_string())).collect()
}

/// The body starts at instruction 1.
fn tgsi_shader(body: &str, subroutines: &str) -> Module {
    let start = "FRAG DCL IN[0], GENERIC[0], PERSPECTIVE DCL OUT[0], COLOR DCL TEMP[0] MOV TEMP[0], IN[0]";
    Module::new("deep", Code::Tgsi(format!("{start}\n{body}\nMOV OUT[0], TEMP[0] END\n{subroutines}")))
}

const STEP: &str = "MAD TEMP[0].x, TEMP[0], TEMP[0], IN[0]\n";

#[test]
fn nested_tgsi() {
    let ifs = repeated(256, &format!("{STEP} IF TEMP[0].xxxx\n")) + STEP + &repeated(256, "ENDIF\n");
    compiles(tgsi_shader(&ifs, ""));
    let leave = format!("{STEP} IF TEMP[0].xxxx BRK ENDIF ENDLOOP\n");
    compiles(tgsi_shader(&(repeated(255, "BGNLOOP\n") + &repeated(255, &leave)), ""));
}

#[test]
fn a_long_chain_of_tgsi_calls() {
    let calls: String = (1..=250).map(|n| format!("BGNSUB {STEP} CAL :{} ENDSUB\n", 4 + 4 * n)).collect();
    compiles(tgsi_shader("CAL :4", &format!("{calls} BGNSUB ENDSUB")));
}

#[cfg(feature = "glsl")]
mod spirv {
    use super::{compiles, repeated};
    use tepui::{Module, Stage, glsl};

    fn shader(declarations: &str, body: &str) -> Module {
        let text = format!(
            "#version 450
            layout(local_size_x = 8) in;
            layout(binding = 0) buffer Data {{ uint d[]; }};
            {declarations}
            void main() {{ uint i = gl_LocalInvocationIndex, x = d[i]; {body} d[i] = x; }}"
        );
        let source = glsl::Source::new("deep.comp", Stage::Compute, &text);
        glsl::compile(&[source], &glsl::Options::default()).unwrap().remove(0)
    }

    #[test]
    fn nested_control_flow() {
        compiles(shader("", &(repeated(1000, "if (x > #u) { x = x * x + i;") + &repeated(1000, "}"))));
        compiles(shader("", &(repeated(250, "while (x > #u) {") + &repeated(250, "x = x * x + i; }"))));
        compiles(shader("", &(repeated(250, "switch (x) { case #u: x *= i; default:") + &repeated(250, "x++; }"))));
    }

    #[test]
    fn long_chains_of_values() {
        for step in ["x = x * x + i;", "x += @u;", "x = (x & i) >> 1 | i << #u % 32u;", "if (x > #u) x *= i;"] {
            compiles(shader("", &repeated(2000, step)));
        }
        compiles(shader("", &format!("bool b = x > i; {} x = uint(b);", repeated(2000, "b = b != (x > #u);"))));
    }

    #[test]
    fn deep_calls_and_types() {
        let functions = repeated(1000, "uint f@(uint x) { return f#(x) * x; }");
        compiles(shader(&format!("uint f0(uint x) {{ return x; }} {functions}"), "x = f1000(x);"));
        let types = format!("struct S0 {{ uint m; }}; {}", repeated(60, "struct S@ { S# m; };"));
        let member = repeated(61, ".m");
        compiles(shader(&types, &format!("S60 a, b; a{member} = x * i; b = a; x = b{member};")));
    }
}
