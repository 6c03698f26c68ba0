//! What a translation is told besides the module.

use tepui_ir::Stage;

#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// The entry point's name. With `stage`, it must single out one of the module's.
    pub entry: Option<&'a str>,
    pub stage: Option<Stage>,
    /// Values for specialization constants, by `SpecId`. Ids that the module lacks are ignored, as in Vulkan.
    pub specializations: &'a [(u32, Specialization)],
    /// Simplifies and numbers values on the way.
    pub optimize: bool,
    /// Marks all arithmetic as exact.
    pub exact: bool,
    /// Computes `RelaxedPrecision` arithmetic in 16 bits.
    pub relaxed_precision: bool,
    /// Gives instructions the source lines that the module's debug information names.
    pub lines: bool,
    /// For a module in OpenGL's form: the program that it is a stage of.
    pub opengl: Option<&'a crate::opengl::Program>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            entry: None,
            stage: None,
            specializations: &[],
            optimize: true,
            exact: false,
            relaxed_precision: false,
            lines: false,
            opengl: None,
        }
    }
}

/// The value of a specialization constant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Specialization {
    /// The constant's bit pattern, as Vulkan passes it.
    Bits(u64),
    /// Converted to the constant's type. A boolean is true unless this is 0.
    Integer(i64),
    /// For a floating-point constant only.
    Float(f64),
}
