//! GLSL's numbers, vectors and matrices: their spelling, their place in a buffer, and how they compare.

use half::f16;
use std::cmp::Ordering;
use tepui_ir::NumberKind;
use tepui_isa::state::{Format, Numeric};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Scalar {
    pub kind: NumberKind,
    pub bytes: u32,
}

/// An integer as C spells it.
pub(crate) fn integer(word: &str) -> Option<i128> {
    let (sign, digits) = word.strip_prefix('-').map_or((1, word.trim_start_matches('+')), |digits| (-1, digits));
    let (radix, digits) =
        hex_digits(digits).map_or((if digits.starts_with('0') { 8 } else { 10 }, digits), |hex| (16, hex));
    u64::from_str_radix(digits, radix).ok().map(|magnitude| sign * i128::from(magnitude))
}

fn hex_digits(word: &str) -> Option<&str> {
    word.strip_prefix("0x").or(word.strip_prefix("0X"))
}

impl Scalar {
    pub const FLOAT: Self = Self { kind: NumberKind::Float, bytes: 4 };
    pub const UINT: Self = Self { kind: NumberKind::Uint, bytes: 4 };

    /// The bits of the number. In hexadecimal, a float is given as its bits.
    pub fn parse(self, word: &str) -> Option<u64> {
        let bits = 8 * self.bytes;
        if self.kind != NumberKind::Float || hex_digits(word).is_some() {
            let fitting = integer(word).filter(|number| (-(1 << (bits - 1))..1 << bits).contains(number));
            return fitting.map(|number| number as u64 & u64::MAX >> (64 - bits));
        }
        match self.bytes {
            2 => word.parse().ok().map(|number| f16::from_f32(number).to_bits().into()),
            4 => word.parse().ok().map(|number: f32| number.to_bits().into()),
            _ => word.parse().ok().map(f64::to_bits),
        }
    }

    fn as_integer(self, bits: u64) -> i128 {
        let unused = 64 - 8 * self.bytes;
        if self.kind == NumberKind::Sint { ((bits << unused) as i64 >> unused).into() } else { bits.into() }
    }

    pub fn as_float(self, bits: u64) -> f64 {
        match (self.kind, self.bytes) {
            (NumberKind::Float, 2) => f16::from_bits(bits as u16).to_f64(),
            (NumberKind::Float, 4) => f32::from_bits(bits as u32).into(),
            (NumberKind::Float, _) => f64::from_bits(bits),
            _ => self.as_integer(bits) as f64,
        }
    }

    pub fn show(self, bits: u64) -> String {
        match (self.kind, self.bytes) {
            (NumberKind::Float, 8) => format!("{:?}", self.as_float(bits)),
            (NumberKind::Float, _) => format!("{:?}", self.as_float(bits) as f32),
            _ => self.as_integer(bits).to_string(),
        }
    }

    fn order(self, a: u64, b: u64) -> Option<Ordering> {
        match self.kind {
            NumberKind::Float => self.as_float(a).partial_cmp(&self.as_float(b)),
            _ => Some(self.as_integer(a).cmp(&self.as_integer(b))),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Type {
    pub scalar: Scalar,
    pub rows: u32,
    pub columns: u32,
}

/// The name of each scalar, and what its vectors and matrices start with.
const SCALARS: [(&str, &str, NumberKind, u32); 11] = [
    ("float", "", NumberKind::Float, 4),
    ("double", "d", NumberKind::Float, 8),
    ("float16_t", "f16", NumberKind::Float, 2),
    ("int", "i", NumberKind::Sint, 4),
    ("uint", "u", NumberKind::Uint, 4),
    ("int8_t", "i8", NumberKind::Sint, 1),
    ("uint8_t", "u8", NumberKind::Uint, 1),
    ("int16_t", "i16", NumberKind::Sint, 2),
    ("uint16_t", "u16", NumberKind::Uint, 2),
    ("int64_t", "i64", NumberKind::Sint, 8),
    ("uint64_t", "u64", NumberKind::Uint, 8),
];

impl Type {
    pub fn named(name: &str) -> Option<Self> {
        let length = |digit: &u8| (b'2'..=b'4').contains(digit).then(|| u32::from(digit - b'0'));
        SCALARS.into_iter().find_map(|(own, prefix, kind, bytes)| {
            let (columns, rows) = match name.strip_prefix(prefix).map(str::as_bytes) {
                _ if name == own => (1, 1),
                Some([b'v', b'e', b'c', rows]) => (1, length(rows)?),
                Some([b'm', b'a', b't', side]) if kind == NumberKind::Float => (length(side)?, length(side)?),
                Some([b'm', b'a', b't', columns, b'x', rows]) if kind == NumberKind::Float => {
                    (length(columns)?, length(rows)?)
                }
                _ => return None,
            };
            Some(Self { scalar: Scalar { kind, bytes }, rows, columns })
        })
    }

    pub fn components(self) -> u32 {
        self.rows * self.columns
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Layout {
    pub std140: bool,
    pub row_major: bool,
}

/// In bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strides {
    pub array: u32,
    pub matrix: u32,
    pub row_major: bool,
}

impl Layout {
    pub fn strides(self, ty: Type) -> Strides {
        let row_major = self.row_major && ty.columns > 1;
        let (length, vectors) = if row_major { (ty.columns, ty.rows) } else { (ty.rows, ty.columns) };
        let matrix = (length.next_power_of_two() * ty.scalar.bytes).max(if self.std140 { 16 } else { 0 });
        Strides { array: matrix * vectors, matrix, row_major }
    }
}

/// An array of some type. Matrices are listed column by column.
#[derive(Clone, Debug)]
pub(crate) struct Values {
    pub ty: Type,
    pub bits: Vec<u64>,
}

impl Values {
    pub fn scalars(scalar: Scalar, bits: Vec<u64>) -> Self {
        Self { ty: Type { scalar, rows: 1, columns: 1 }, bits }
    }

    pub fn matrix(columns: [[f32; 4]; 4]) -> Self {
        let bits = columns.as_flattened().iter().map(|number| number.to_bits().into()).collect();
        Self { ty: Type { scalar: Scalar::FLOAT, rows: 4, columns: 4 }, bits }
    }

    /// The offset in bytes and the bits of each number.
    pub fn placed(&self, strides: Strides) -> impl Iterator<Item = (u64, u64)> {
        let Type { scalar, rows, columns } = self.ty;
        self.bits.iter().zip(0u32..).map(move |(&bits, index)| {
            let (element, column, row) = (index / (rows * columns), index / rows % columns, index % rows);
            let (vector, within) = if strides.row_major { (row, column) } else { (column, row) };
            let offset = u64::from(vector) * u64::from(strides.matrix) + u64::from(within * scalar.bytes);
            (u64::from(element) * u64::from(strides.array) + offset, bits)
        })
    }

    /// Where the last number ends.
    pub fn span_bytes(&self, strides: Strides) -> u64 {
        self.placed(strides).last().map_or(0, |(offset, _)| offset + u64::from(self.ty.scalar.bytes))
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tolerance {
    /// For each component.
    pub allowed: [f64; 4],
    pub percent: bool,
}

impl Tolerance {
    pub fn accepts(&self, component: usize, found: f64, expected: f64) -> bool {
        let scale = if self.percent { expected.abs() / 100.0 } else { 1.0 };
        found == expected || expected.is_finite() && (found - expected).abs() <= self.allowed[component] * scale
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Comparison {
    Equal,
    Near,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

impl Comparison {
    /// In order.
    pub const SIGNS: [(&str, Self); 7] = [
        ("==", Self::Equal),
        ("~=", Self::Near),
        ("!=", Self::NotEqual),
        ("<", Self::Less),
        ("<=", Self::LessEqual),
        (">", Self::Greater),
        (">=", Self::GreaterEqual),
    ];

    /// `near` decides `~=` for floats.
    pub fn holds(self, scalar: Scalar, found: u64, expected: u64, near: impl Fn(f64, f64) -> bool) -> bool {
        let order = scalar.order(found, expected);
        match self {
            Self::Near if scalar.kind == NumberKind::Float => near(scalar.as_float(found), scalar.as_float(expected)),
            Self::Equal | Self::Near => order == Some(Ordering::Equal),
            Self::NotEqual => order != Some(Ordering::Equal),
            Self::Less => order.is_some_and(Ordering::is_lt),
            Self::LessEqual => order.is_some_and(Ordering::is_le),
            Self::Greater => order.is_some_and(Ordering::is_gt),
            Self::GreaterEqual => order.is_some_and(Ordering::is_ge),
        }
    }
}

/// The type that a shader sees a channel as.
pub(crate) fn channel_scalar(format: Format) -> Scalar {
    match format.numeric() {
        Numeric::Uint => Scalar::UINT,
        Numeric::Sint => Scalar { kind: NumberKind::Sint, bytes: 4 },
        _ => Scalar::FLOAT,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offsets(name: &str, count: usize, std140: bool, row_major: bool) -> Vec<u64> {
        let values = Values { ty: Type::named(name).unwrap(), bits: vec![0; count] };
        values.placed(Layout { std140, row_major }.strides(values.ty)).map(|(offset, _)| offset).collect()
    }

    #[test]
    fn layouts_pad_as_glsl_does() {
        assert_eq!(offsets("float", 3, true, false), [0, 16, 32]);
        assert_eq!(offsets("f16vec3", 6, false, false), [0, 2, 4, 8, 10, 12]);
        assert_eq!(offsets("mat2x3", 6, false, false), [0, 4, 8, 16, 20, 24]);
        assert_eq!(offsets("mat2x3", 7, false, true), [0, 8, 16, 4, 12, 20, 24]);
        assert_eq!(offsets("dvec3", 4, true, true), [0, 8, 16, 32]);
    }

    #[test]
    fn numbers_are_spelled_as_in_c() {
        let byte = Scalar { kind: NumberKind::Sint, bytes: 1 };
        assert_eq!(
            ["-1", "0x80", "010", "256", "1.5"].map(|word| byte.parse(word)),
            [Some(255), Some(128), Some(8), None, None]
        );
        assert_eq!(["0x7fc00000", "-2"].map(|word| Scalar::FLOAT.parse(word)), [Some(0x7fc0_0000), Some(0xc000_0000)]);
    }
}
