use std::fs;
use tepui_source::{Dialect, Error, Module, Options, Source, Stage, compile, compile_any_dialect};

const OPENGL: Options = Options { dialect: Dialect::OpenGl, defines: &[], include_folders: None, lines: false };

fn source(stage: Stage, text: &str) -> Source<'_> {
    Source { stage, name: "test.glsl", first_line: 1, text }
}

fn compute(text: &str, options: &Options) -> Result<Vec<Module>, Error> {
    compile(&[source(Stage::Compute, text)], options)
}

fn has_name(module: &Module, name: &str) -> bool {
    let name = [name.as_bytes(), &[0]].concat();
    (0..module.spirv.len()).step_by(4).any(|at| module.spirv[at..].starts_with(&name))
}

fn line_of(error: &Error) -> (usize, &str) {
    let place = error.place.as_ref().unwrap_or_else(|| panic!("no place in: {error}"));
    (place.line, &place.text)
}

#[test]
fn an_error_shows_its_line_in_every_version() {
    for (version, dialect) in [("450", Dialect::Vulkan), ("150", Dialect::Vulkan), ("310 es", Dialect::Vulkan)]
        .into_iter()
        .chain([("110", Dialect::OpenGl), ("300 es", Dialect::OpenGl)])
    {
        let text = format!("/* a\n */ #version {version} // b\nvoid main() {{\n  missing = 1;\n}}");
        let source = Source { first_line: 11, ..source(Stage::Vertex, &text) };
        let error = compile(&[source], &Options { dialect, ..Options::default() }).unwrap_err();
        assert_eq!(line_of(&error), (14, "  missing = 1;"), "{version}");
        assert_eq!(error.message, "'missing': undeclared identifier");
    }
}

#[test]
fn text_as_people_save_it_gives_the_same_module() {
    let clean = "#version 450\n// cafe\nshared int x;\nvoid main() { x = __LINE__; }\n";
    let saved = "\u{feff}#version 450\r\n// café\rshared\tint x;\r\nvoid main() { x = __LINE__; }";
    for options in [Options::default(), OPENGL] {
        assert_eq!(compute(saved, &options).unwrap(), compute(clean, &options).unwrap());
    }
}

#[test]
fn foreign_characters_and_versions_are_refused() {
    for text in ["#version 450\nint é;", "#version 450\nvoid main() {}\0 junk", "\n#version 45é", "\n#version 451"] {
        assert_eq!(line_of(&compute(text, &Options::default()).unwrap_err()).0, 2, "{text}");
    }
}

#[test]
fn a_long_expression_does_not_overflow_the_stack() {
    let text = format!("#version 450\nshared int x;\nvoid main() {{ x = x{}; }}", "+x".repeat(50_000));
    assert!(compute(&text, &Options::default()).is_ok());
}

#[test]
fn macros_and_includes() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("é")).unwrap();
    fs::write(folder.path().join("é/outer.glsl"), "#include \"inner.glsl\"").unwrap();
    fs::write(folder.path().join("é/inner.glsl"), "// one\nshared int x[SIZE];").unwrap();
    fs::write(folder.path().join("self.glsl"), "#include \"self.glsl\"\n").unwrap();
    let folders = [folder.path().to_owned()];
    let options = Options { include_folders: Some(&folders), ..Options::default() };
    let defines = [("SIZE".into(), "4".into())];
    let defined = Options { defines: &defines, ..options };

    let text = "#version 450\n#include \"é/outer.glsl\"\nvoid main() { x[3] = 1; }";
    assert!(has_name(&compute(text, &defined).unwrap()[0], "x"));
    assert_eq!(line_of(&compute(&text.replace("[3]", "[4]"), &defined).unwrap_err()).0, 3);
    let error = compute(text, &options).unwrap_err();
    assert_eq!(line_of(&error), (2, "shared int x[SIZE];"));
    assert!(error.place.unwrap().file.ends_with("inner.glsl"));

    let message = |text: &str, options| compute(text, options).unwrap_err().message;
    assert_eq!(message(&text.replace("outer", "none"), &defined), "cannot find `é/none.glsl` to include");
    assert!(message("#version 450\n#include <self.glsl>\n", &options).contains("nested past the limit"));
    assert_eq!(message(text, &OPENGL), "#include is not allowed here");
}

#[test]
fn old_words_become_plain_variables_of_the_same_name() {
    let vertex = "attribute float sample; varying float shade;
        void main() { gl_Position = ftransform(); gl_FrontColor = gl_Color * 2.0; shade = sample; }";
    let fragment = "#version 120\n#extension GL_EXT_gpu_shader4 : require
        uniform sampler2D texture; uniform sampler2DShadow depth; varying vec4 gl_TexCoord[2];
        void main() {
        #if __VERSION__ > 120 || defined(GL_ES) || !defined(GL_EXT_gpu_shader4)
            gl_FragData[0] = wrong;
        #endif
            gl_FragColor = gl_Color * texture2D(texture, gl_TexCoord[1].xy) * shadow2D(depth, vec3(0.5)).g;
        }";
    let modules = compile(&[source(Stage::Fragment, fragment), source(Stage::Vertex, vertex)], &OPENGL).unwrap();
    for name in ["gl_Vertex", "gl_ModelViewProjectionMatrix", "gl_Color", "gl_FrontColor", "sample"] {
        assert!(has_name(&modules[0], name), "{name}");
    }
    for name in ["gl_FrontColor", "gl_TexCoord", "gl_FragColor", "texture"] {
        assert!(has_name(&modules[1], name), "{name}");
    }
    assert!(!has_name(&modules[1], "gl_FragData"));
}

#[test]
fn sources_of_one_stage_are_linked() {
    let caller = source(Stage::Vertex, "void paint(); void main() { paint(); }");
    let callee = source(Stage::Vertex, "void paint() { gl_FrontColor = vec4(2.0); }");
    assert_eq!(compile(&[caller, callee], &OPENGL).unwrap().len(), 1);
    assert!(compile(&[caller], &OPENGL).unwrap_err().message.contains("paint"));
}

#[test]
fn the_dialect_is_inferred() {
    let infer = |text: &str| compile_any_dialect(&[source(Stage::Vertex, text)], &Options::default());
    let vulkan = "#version 450\nlayout(push_constant) uniform P { vec4 p; };\nvoid main() { gl_Position = p; }";
    let opengl = "#version 450\nuniform vec4 p;\nvoid main() { gl_Position = p; }";
    for (text, dialect) in [(vulkan, Dialect::Vulkan), (opengl, Dialect::OpenGl)] {
        assert_eq!(infer(text).unwrap().1, dialect);
        assert_eq!(infer(&text.replace("= p", "= q")).unwrap_err().message, "'q': undeclared identifier");
    }
    let unbound = "#version 450\n#extension GL_KHR_shader_subgroup_vote : require\nuniform U { bool b; };
        void main() { gl_Position = vec4(subgroupAll(b)); }";
    assert!(infer(unbound).unwrap_err().message.contains("require layout(binding=X)"));
}
