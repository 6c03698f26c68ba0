//! The variables of the compatibility profile (GLSL 4.60 specification, sections 7.1.7 to 7.4), as plain variables.

use super::PREFIX;
use crate::{Stage, tokens};
use std::collections::HashSet;

pub struct BuiltIn {
    pub name: &'static str,
    stages: &'static [Stage],
    /// What comes before and after the name in its declaration.
    before: &'static str,
    after: &'static str,
}

const VERTEX: &[Stage] = &[Stage::Vertex];
const FRAGMENT: &[Stage] = &[Stage::Fragment];
const GEOMETRIC: &[Stage] = &[Stage::Vertex, Stage::TessEval, Stage::Geometry];
const GRAPHICS: &[Stage] = &[Stage::Vertex, Stage::TessControl, Stage::TessEval, Stage::Geometry, Stage::Fragment];

macro_rules! built_ins {
    ($($stages:ident $before:literal $($name:ident),+ $after:literal;)*) => {
        const BUILT_INS: &[BuiltIn] =
            &[$($(BuiltIn { name: stringify!($name), stages: $stages, before: $before, after: $after },)+)*];
    };
}

built_ins! {
    VERTEX "in vec4" gl_Vertex, gl_Color, gl_SecondaryColor, gl_MultiTexCoord0, gl_MultiTexCoord1, gl_MultiTexCoord2,
        gl_MultiTexCoord3, gl_MultiTexCoord4, gl_MultiTexCoord5, gl_MultiTexCoord6, gl_MultiTexCoord7 "";
    VERTEX "in vec3" gl_Normal "";
    VERTEX "in float" gl_FogCoord "";
    GEOMETRIC "out vec4" gl_FrontColor, gl_FrontSecondaryColor, gl_BackColor, gl_BackSecondaryColor "";
    GEOMETRIC "out vec4" gl_TexCoord "[8]";
    GEOMETRIC "out float" gl_FogFragCoord "";
    FRAGMENT "in vec4" gl_FrontColor, gl_FrontSecondaryColor "";
    FRAGMENT "in vec4" gl_TexCoord "[8]";
    FRAGMENT "in float" gl_FogFragCoord "";
    FRAGMENT "out vec4" gl_FragColor "";
    FRAGMENT "out vec4" gl_FragData "[8]";
    GRAPHICS "const int" gl_MaxLights, gl_MaxClipPlanes, gl_MaxTextureUnits, gl_MaxTextureCoords " = 8";
    GRAPHICS "uniform mat4" gl_ModelViewMatrix, gl_ModelViewMatrixInverse, gl_ModelViewMatrixTranspose,
        gl_ModelViewMatrixInverseTranspose, gl_ProjectionMatrix, gl_ProjectionMatrixInverse,
        gl_ProjectionMatrixTranspose, gl_ProjectionMatrixInverseTranspose, gl_ModelViewProjectionMatrix,
        gl_ModelViewProjectionMatrixInverse, gl_ModelViewProjectionMatrixTranspose,
        gl_ModelViewProjectionMatrixInverseTranspose "";
    GRAPHICS "uniform mat4" gl_TextureMatrix, gl_TextureMatrixInverse, gl_TextureMatrixTranspose,
        gl_TextureMatrixInverseTranspose "[8]";
    GRAPHICS "uniform mat3" gl_NormalMatrix "";
    GRAPHICS "uniform float" gl_NormalScale "";
    GRAPHICS "uniform vec4" gl_ClipPlane, gl_TextureEnvColor, gl_EyePlaneS, gl_EyePlaneT, gl_EyePlaneR, gl_EyePlaneQ,
        gl_ObjectPlaneS, gl_ObjectPlaneT, gl_ObjectPlaneR, gl_ObjectPlaneQ "[8]";
    GRAPHICS "uniform struct NAME_t { float near, far, diff; }" gl_DepthRange "";
    GRAPHICS "uniform struct NAME_t { vec4 color; float density, start, end, scale; }" gl_Fog "";
    GRAPHICS "uniform struct NAME_t { vec4 ambient; }" gl_LightModel "";
    GRAPHICS "uniform struct NAME_t { vec4 sceneColor; }" gl_FrontLightModelProduct, gl_BackLightModelProduct "";
    GRAPHICS "uniform struct NAME_t { vec4 ambient, diffuse, specular; }"
        gl_FrontLightProduct, gl_BackLightProduct "[8]";
    GRAPHICS "uniform struct NAME_t { vec4 emission, ambient, diffuse, specular; float shininess; }"
        gl_FrontMaterial, gl_BackMaterial "";
    GRAPHICS "uniform struct NAME_t { vec4 ambient, diffuse, specular, position, halfVector; vec3 spotDirection; \
        float spotExponent, spotCutoff, spotCosCutoff, constantAttenuation, linearAttenuation, quadraticAttenuation; }"
        gl_LightSource "[8]";
    GRAPHICS "uniform struct NAME_t { float size, sizeMin, sizeMax, fadeThresholdSize, distanceConstantAttenuation, \
        distanceLinearAttenuation, distanceQuadraticAttenuation; }" gl_Point "";
}

/// The built-in that a word names in `stage`. The fragment shader's colours take the names of those that feed them.
pub fn find(stage: Stage, word: &str) -> Option<&'static BuiltIn> {
    let name = match (stage, word) {
        (Stage::Fragment, "gl_Color") => "gl_FrontColor",
        (Stage::Fragment, "gl_SecondaryColor") => "gl_FrontSecondaryColor",
        _ if word.starts_with("gl_") => word,
        _ => return None,
    };
    BUILT_INS.iter().find(|built_in| built_in.name == name && built_in.stages.contains(&stage))
}

/// Those that the words name, each once.
pub fn mentioned<'a>(stage: Stage, words: impl Iterator<Item = &'a str>) -> Vec<&'static BuiltIn> {
    let words = words.flat_map(|word| match word {
        "ftransform" => ["gl_Vertex", "gl_ModelViewProjectionMatrix"],
        _ => [word, ""],
    });
    let mut seen = HashSet::new();
    words.filter_map(|word| find(stage, word)).filter(|built_in| seen.insert(built_in.name)).collect()
}

impl BuiltIn {
    pub fn is_color_output(&self) -> bool {
        self.stages == GEOMETRIC && self.name.ends_with("Color")
    }

    fn is(&self, word: &str) -> bool {
        word.strip_prefix(PREFIX) == Some(self.name)
    }

    /// A line that declares it, unless the reworded text does so itself.
    pub fn declaration(&self, text: &str) -> Option<String> {
        let mut pairs = tokens::significant(text).zip(tokens::significant(text).skip(1));
        let redeclared = pairs.any(|(before, word)| matches!(before, "vec4" | "float" | "]") && self.is(word));
        let name = format!("{PREFIX}{}", self.name);
        (!redeclared).then(|| format!("{} {name}{};\n", self.before.replace("NAME", &name), self.after))
    }

    /// Whether the reworded and preprocessed text has more of it than the declaration.
    pub fn is_used_in(&self, text: &str) -> bool {
        tokens::significant(text).filter(|word| self.is(word)).count() > 1
    }
}
