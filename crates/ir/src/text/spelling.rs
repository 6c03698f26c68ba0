//! How ops and declarations are written. One row serves the printer and the parser.

use super::tokens::{Parsed, Tokens};
use crate::*;
use alloc::string::String;
use core::fmt::{self, Formatter, Write};

pub(super) trait Spelling: Sized {
    fn print(&self, f: &mut Formatter) -> fmt::Result;

    fn parse(tokens: &mut Tokens) -> Parsed<Self>;

    /// What follows the name of a field that has this value.
    fn print_assigned(&self, f: &mut Formatter) -> fmt::Result {
        f.write_char('=')?;
        self.print(f)
    }

    fn parse_assigned(tokens: &mut Tokens) -> Parsed<Self> {
        tokens.expect("=")?;
        Self::parse(tokens)
    }
}

/// Writes a space before all but the first item.
fn separate(f: &mut Formatter, started: &mut bool) -> fmt::Result {
    if core::mem::replace(started, true) { f.write_char(' ') } else { Ok(()) }
}

fn snake_case(name: &str) -> impl Iterator<Item = char> {
    let before = core::iter::once(' ').chain(name.chars());
    name.chars().zip(before).flat_map(|(c, before)| {
        (c.is_uppercase() && before.is_lowercase()).then_some('_').into_iter().chain(c.to_lowercase())
    })
}

macro_rules! spell_numbers {
    ($($ty:ty),*) => {$(
        impl Spelling for $ty {
            fn print(&self, f: &mut Formatter) -> fmt::Result {
                write!(f, "{self}")
            }

            fn parse(tokens: &mut Tokens) -> Parsed<Self> {
                tokens.take("a number", |token| token.parse().ok())
            }
        }
    )*};
}
spell_numbers!(u8, u16, u32, u64);

macro_rules! spell_ids {
    ($($ty:ty),*) => {$(
        impl Spelling for $ty {
            fn print(&self, f: &mut Formatter) -> fmt::Result {
                self.0.print(f)
            }

            fn parse(tokens: &mut Tokens) -> Parsed<Self> {
                Spelling::parse(tokens).map(Self)
            }
        }
    )*};
}
spell_ids!(ResourceId, LocalId);

impl Spelling for bool {
    fn print(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{self}")
    }

    fn parse(tokens: &mut Tokens) -> Parsed<Self> {
        tokens.take("`true` or `false`", |token| token.parse().ok())
    }

    // A flag is set by naming it.
    fn print_assigned(&self, _: &mut Formatter) -> fmt::Result {
        Ok(())
    }

    fn parse_assigned(_: &mut Tokens) -> Parsed<Self> {
        Ok(true)
    }
}

/// Quoted, with `\HEX;` for the characters that would end the name or the line.
impl Spelling for String {
    fn print(&self, f: &mut Formatter) -> fmt::Result {
        f.write_char('"')?;
        for c in self.chars() {
            if c.is_control() || "\"\\".contains(c) { write!(f, "\\{:x};", u32::from(c)) } else { f.write_char(c) }?;
        }
        f.write_char('"')
    }

    fn parse(tokens: &mut Tokens) -> Parsed<Self> {
        tokens.take("a quoted name", |token| {
            let mut pieces = token.strip_prefix('"')?.strip_suffix('"')?.split('\\');
            let mut name = String::from(pieces.next()?);
            for piece in pieces {
                let (code, rest) = piece.split_once(';')?;
                name.push(char::from_u32(u32::from_str_radix(code, 16).ok()?)?);
                name.push_str(rest);
            }
            Some(name)
        })
    }
}

impl<T: Spelling> Spelling for Option<T> {
    fn print(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Some(value) => value.print(f),
            None => f.write_str("none"),
        }
    }

    fn parse(tokens: &mut Tokens) -> Parsed<Self> {
        if tokens.eat("none") { Ok(None) } else { T::parse(tokens).map(Some) }
    }
}

impl<T: Spelling + Copy + Default, const N: usize> Spelling for [T; N] {
    fn print(&self, f: &mut Formatter) -> fmt::Result {
        let mut started = false;
        f.write_char('[')?;
        self.iter().try_for_each(|item| separate(f, &mut started).and_then(|()| item.print(f)))?;
        f.write_char(']')
    }

    fn parse(tokens: &mut Tokens) -> Parsed<Self> {
        let mut items = [T::default(); N];
        tokens.expect("[")?;
        for item in &mut items {
            *item = T::parse(tokens)?;
        }
        tokens.expect("]").map(|()| items)
    }
}

impl Spelling for Width {
    fn print(&self, f: &mut Formatter) -> fmt::Result {
        self.bits().print(f)
    }

    fn parse(tokens: &mut Tokens) -> Parsed<Self> {
        tokens.take("a width", |token| Self::from_bits(token.parse().ok()?))
    }
}

impl Spelling for AluOp {
    fn print(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(self.name())
    }

    fn parse(tokens: &mut Tokens) -> Parsed<Self> {
        tokens.take("an arithmetic op", |token| Self::ALL.iter().copied().find(|op| op.name() == token))
    }
}

/// A variant is its name in snake case, then its fields in square brackets.
macro_rules! spell_enums {
    ($($ty:ident $what:literal: $($variant:ident $(($($item:ident),*))? $({$($named:ident),*})?),*;)*) => {$(
        impl Spelling for $ty {
            fn print(&self, f: &mut Formatter) -> fmt::Result {
                match self {$(
                    Self::$variant $(($($item),*))? $({$($named),*})? => {
                        snake_case(stringify!($variant)).try_for_each(|c| f.write_char(c))?;
                        spell_enums!(@print f $($($item)*)? $($($named)*)?);
                    }
                )*}
                Ok(())
            }

            fn parse(tokens: &mut Tokens) -> Parsed<Self> {
                let token = tokens.peek();
                $(if snake_case(stringify!($variant)).eq(token.chars()) {
                    tokens.eat(token);
                    spell_enums!(@parse tokens $($($item)*)? $($($named)*)?);
                    return Ok(Self::$variant $(($($item),*))? $({$($named),*})?);
                })*
                Err(tokens.expected($what))
            }
        }
    )*};
    (@print $f:ident) => {};
    (@print $f:ident $($field:ident)+) => {
        let mut started = false;
        $f.write_char('[')?;
        $(separate($f, &mut started)?; $field.print($f)?;)+
        $f.write_char(']')?;
    };
    (@parse $tokens:ident) => {};
    (@parse $tokens:ident $($field:ident)+) => {
        $tokens.expect("[")?;
        $(let $field = Spelling::parse($tokens)?;)+
        $tokens.expect("]")?;
    };
}

/// The fields in parentheses are always written. The rest are written with their names, unless they have the value given.
macro_rules! spell_structs {
    ($($ty:ident($($always:ident),*) $($field:ident = $usual:expr),*;)*) => {$(
        impl Spelling for $ty {
            fn print(&self, f: &mut Formatter) -> fmt::Result {
                let Self { $($always,)* $($field),* } = self;
                let mut started = false;
                $(separate(f, &mut started)?; $always.print(f)?;)*
                $(if $field.ne(&$usual) {
                    separate(f, &mut started)?;
                    f.write_str(stringify!($field))?;
                    $field.print_assigned(f)?;
                })*
                Ok(())
            }

            fn parse(tokens: &mut Tokens) -> Parsed<Self> {
                $(let $always = Spelling::parse(tokens)?;)*
                $(let $field = if tokens.eat(stringify!($field)) { Spelling::parse_assigned(tokens)? } else { $usual };)*
                Ok(Self { $($always,)* $($field),* })
            }
        }
    )*};
}

spell_enums! {
    Op "an op": Const(bits), Undef, Alu(op), Extract(component), If, Else, EndIf, Loop, Break, EndLoop, Phi,
        Load(access), Store(access), Atomic(access, op), BufferSize(access), Barrier(barrier),
        Texture(tex), ImageLoad(image), ImageStore(image), ImageAtomic(image, op), ImageSize(image),
        System(value), Subgroup(op), LoadInput(io), Interpolate(io, how), LoadOutput(io), StoreOutput(io),
        EmitVertex { stream }, EndPrimitive { stream }, Derivative(kind), Demote, Terminate;
    Space "a kind of memory": Uniform(id), Storage(id), Global, Shared, Push, Local(id), Constant;
    AtomicOp "an atomic op": Add, IMin, UMin, IMax, UMax, And, Or, Xor, Exchange, CompareExchange, FAdd, FMin, FMax;
    SystemValue "a system value": LocalInvocationId(axis), LocalInvocationIndex, WorkgroupId(axis), NumWorkgroups(axis),
        SubgroupSize, SubgroupInvocation, SubgroupId, NumSubgroups, VertexIndex, InstanceIndex, BaseVertex,
        BaseInstance, DrawIndex, ViewIndex, InvocationId, PrimitiveId, PatchVertices, TessCoord(axis), FragCoord(axis),
        FrontFacing, IsHelper, SampleId, SamplePosition(axis), SampleMask, Clock;
    SubgroupOp "a subgroup op": Ballot, ReadFirst, Shuffle, Reduce { op, cluster }, InclusiveScan(op), ExclusiveScan(op);
    Slot "a slot": Position, PointSize, Layer, ViewportIndex, Distance(index), PrimitiveId, PointCoord, Location(index),
        Patch(index), TessLevelOuter, TessLevelInner, SecondColor, FragDepth, FragStencil, SampleMask;
    SamplePoint "a sample point": Center, Centroid, Sample, AtSample, AtOffset;
    TexKind "a kind of sampling": Sample, Bias, Lod, Grad, Fetch, Gather(component), QueryLod, Size, Samples;
    Stage "a stage": Vertex, TessControl, TessEval, Geometry, Fragment, Compute;
    ResourceKind "a kind of resource": UniformBuffer, StorageBuffer, Sampler, Texture(image), CombinedSampler(image),
        StorageImage(image, format);
    Dim "a dimension": D1, D2, D3, Cube, Buffer, Multisampled;
    NumberKind "a kind of number": Float, Sint, Uint;
    Encoding "an encoding": Float, Unorm, Snorm, Uint, Sint;
    TessDomain "a domain": Triangles, Quads, Isolines;
    TessSpacing "a spacing": Equal, FractionalEven, FractionalOdd;
    OutputPrimitive "a primitive": Points, LineStrip, TriangleStrip;
    DepthPromise "a depth promise": Any, Greater, Less, Unchanged;
}

spell_structs! {
    Access(space) align = 4, read_only = false, volatile = false, non_uniform = false;
    Image(resource) non_uniform = false;
    Barrier() execution = false, buffers = false, images = false, shared = false, outputs = false;
    Io(slot, component) span = 1;
    Interpolation(at) perspective = false;
    Derivative() vertical = false, fine = false;
    Tex(kind, dim, texture, sampler) arrayed = false, compare = false, offset = false, min_lod = false,
        non_uniform = false;
    Resource(name, kind) set = 0, binding = 0, count = Some(1);
    ImageType(dim, texel) arrayed = false;
    ImageFormat(encoding) bits = [32; 4];
    IoVariable(name, slot, kind) span = 1, component = 0, components = 4, width = Width::W32;
    FloatControls() preserve_denormals = [false; 3], flush_denormals = [false; 3], round_toward_zero = [false; 3];
    TessModes() output_vertices = None, domain = None, spacing = None, clockwise = None, point_mode = false;
    GeometryModes(output) input_vertices = 0, max_vertices = 0, invocations = 0;
    FragmentModes() early_tests = false, post_depth_coverage = false, per_sample = false, depth = DepthPromise::Any;
}

/// Calls `$each!` with the keyword and the place of each declaration that a shader has once.
macro_rules! for_settings {
    ($each:ident) => {
        $each!("shared_bytes", shared_bytes);
        $each!("push_bytes", push_bytes);
        $each!("workgroup_size", modes.workgroup_size);
        $each!("floats", modes.floats);
        $each!("clip_distances", modes.clip_distances);
        $each!("cull_distances", modes.cull_distances);
        $each!("input_clip_distances", modes.input_clip_distances);
        $each!("input_cull_distances", modes.input_cull_distances);
        $each!("tessellation", modes.tessellation);
        $each!("geometry", modes.geometry);
        $each!("fragment", modes.fragment);
    };
}
pub(super) use for_settings;
