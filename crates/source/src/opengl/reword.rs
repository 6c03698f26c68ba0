//! Replaces the words of older GLSL by those of 4.50. Every token stays on its line.

use super::{PREFIX, built_ins};
use crate::version::{Profile, Version, Versioned};
use crate::{Stage, tokens};
use std::borrow::Cow;

/// Extensions that are part of 4.50, and whose names glslang does not know.
const ABSORBED_EXTENSIONS: &[&str] = &[
    "GL_AMD_conservative_depth",
    "GL_ARB_arrays_of_arrays",
    "GL_ARB_conservative_depth",
    "GL_ARB_cull_distance",
    "GL_ARB_draw_buffers",
    "GL_ARB_shader_precision",
    "GL_ARB_texture_query_levels",
    "GL_EXT_draw_buffers",
    "GL_EXT_gpu_shader4",
    "GL_MESA_shader_integer_functions",
    "GL_OES_standard_derivatives",
];

/// Words that older shaders may declare as names, and that 4.50 reserves.
const LATER_KEYWORDS: &str = "active buffer coherent common filter flat layout noperspective partition patch precise \
    readonly resource restrict sample shared smooth subroutine uint writeonly";

/// Functions that the old sampling functions become, and that a variable must therefore not hide.
const SAMPLING_FUNCTIONS: &str = "texture textureProj textureLod textureGrad textureOffset textureSize";

pub struct Rewording<'a> {
    stage: Stage,
    version: Version,
    /// Words that get the prefix.
    prefixed: Vec<&'a str>,
    /// Words that get it unless they are called.
    prefixed_variables: Vec<&'a str>,
}

impl<'a> Rewording<'a> {
    /// The function `wrapped` also gets the prefix.
    pub fn new(versioned: &'a Versioned, wrapped: Option<&'a str>) -> Self {
        let words: Vec<_> = tokens::significant(&versioned.body).collect();
        let declared = |list: &'a str| {
            let is_declared = |name: &&str| words.windows(2).any(|pair| pair[1] == *name && is_type(pair[0]));
            list.split_whitespace().filter(is_declared)
        };
        Self {
            stage: versioned.source.stage,
            version: versioned.version,
            prefixed: declared(LATER_KEYWORDS).chain(wrapped).collect(),
            prefixed_variables: declared(SAMPLING_FUNCTIONS).collect(),
        }
    }

    fn predefined(&self) -> impl Iterator<Item = &'static str> {
        let profile: &[_] = match self.version.profile {
            Profile::Core => &[],
            Profile::Compatibility => &["GL_compatibility_profile"],
            Profile::Es => &["GL_ES", "GL_FRAGMENT_PRECISION_HIGH"],
        };
        ABSORBED_EXTENSIONS.iter().chain(profile).copied()
    }

    /// Lines that define the macros which reworded text relies on.
    pub fn macros(&self) -> String {
        let transform = format!("#define ftransform() ({PREFIX}gl_ModelViewProjectionMatrix * {PREFIX}gl_Vertex)\n");
        self.predefined().map(|name| format!("#define {PREFIX}{name} 1\n")).chain([transform]).collect()
    }

    pub fn apply(&self, text: &str) -> String {
        let tokens: Vec<_> = tokens::split(text).collect();
        let mut reworded = String::with_capacity(text.len());
        // The depth of parentheses, and the depths at which a `vec4(` of ours is open.
        let (mut depth, mut widened) = (0isize, Vec::new());
        let mut skips_line = false;
        for (index, &token) in tokens.iter().enumerate() {
            let mut following = tokens[index + 1..].iter().copied().filter(|token| !tokens::is_blank(token));
            match token {
                "\n" => skips_line = false,
                "#" if following.next() == Some("extension") => {
                    skips_line = following.next().is_some_and(|name| ABSORBED_EXTENSIONS.contains(&name));
                }
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
            if skips_line && !tokens::is_blank(token) {
                continue;
            }
            if !tokens::is_word(token) {
                reworded += token;
                if token == ")" && widened.pop_if(|opened| *opened == depth).is_some() {
                    reworded += ")";
                }
                continue;
            }
            let next = following.next().unwrap_or_default();
            if token.starts_with("shadow") && next == "(" && sampling_function(token).is_some() {
                reworded += "vec4(";
                widened.push(depth);
            }
            reworded += &self.word(token, next);
        }
        reworded
    }

    fn word<'t>(&self, word: &'t str, next: &str) -> Cow<'t, str> {
        let is_prefixed = self.prefixed.contains(&word)
            || self.prefixed_variables.contains(&word) && next != "("
            || word.starts_with("GL_") && self.predefined().any(|name| name == word);
        match word {
            "attribute" => "in".into(),
            "varying" if matches!(next, "in" | "out") => "".into(),
            "varying" if self.stage == Stage::Vertex => "out".into(),
            "varying" => "in".into(),
            // Older versions have it on both ends of a varying.
            "invariant" if self.stage == Stage::Fragment && matches!(next, "varying" | "centroid") => "".into(),
            "gl_InstanceIDARB" => "gl_InstanceID".into(),
            "gl_FragDepthEXT" => "gl_FragDepth".into(),
            "__VERSION__" => self.version.number.to_string().into(),
            _ if is_prefixed => format!("{PREFIX}{word}").into(),
            _ => built_ins::find(self.stage, word)
                .map(|built_in| format!("{PREFIX}{}", built_in.name))
                .or_else(|| sampling_function(word).filter(|_| next == "(" || word.starts_with("texture")))
                .map_or(word.into(), Cow::Owned),
        }
    }
}

fn is_type(word: &str) -> bool {
    let family = word.trim_end_matches(|c: char| c.is_ascii_digit() || c == 'x');
    matches!(family, "void" | "bool" | "int" | "uint" | "float" | "vec" | "bvec" | "ivec" | "uvec" | "mat")
        || word.trim_start_matches(['i', 'u']).starts_with("sampler")
}

/// The overloaded function that replaces one with the sampler's shape in its name, as `texture2DProjLod` has.
fn sampling_function(word: &str) -> Option<String> {
    const STEMS: [(&str, &str); 4] =
        [("textureSize", "textureSize"), ("texture", "texture"), ("shadow", "texture"), ("texelFetch", "texelFetch")];
    const SHAPES: [&str; 8] = ["1DArray", "2DArray", "2DRect", "1D", "2D", "3D", "Cube", "Buffer"];
    let (rest, stem) = STEMS.iter().find_map(|&(old, new)| Some((word.strip_prefix(old)?, new)))?;
    let variant = SHAPES.iter().find_map(|shape| rest.strip_prefix(shape))?;
    let variant = variant.trim_end_matches("ARB").trim_end_matches("EXT");
    let level = variant.trim_start_matches("Proj").trim_end_matches("Offset");
    matches!(level, "" | "Lod" | "Grad").then(|| format!("{stem}{variant}"))
}
