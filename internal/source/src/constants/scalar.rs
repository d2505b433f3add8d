//! OpenCL C's numeric types.

use clbake_data::wire_enum;

/// Frozen, with its names: the keys of stored types hold a hash of its encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Half,
    Float,
    Double,
}
wire_enum!(Scalar { 0 => Char, 1 => Uchar, 2 => Short, 3 => Ushort, 4 => Int, 5 => Uint, 6 => Long, 7 => Ulong, 8 => Half, 9 => Float, 10 => Double });

/// In the order of the enum: each scalar, its name and its size.
const SCALARS: [(Scalar, &str, u64); 11] = [
    (Scalar::Char, "char", 1),
    (Scalar::Uchar, "uchar", 1),
    (Scalar::Short, "short", 2),
    (Scalar::Ushort, "ushort", 2),
    (Scalar::Int, "int", 4),
    (Scalar::Uint, "uint", 4),
    (Scalar::Long, "long", 8),
    (Scalar::Ulong, "ulong", 8),
    (Scalar::Half, "half", 2),
    (Scalar::Float, "float", 4),
    (Scalar::Double, "double", 8),
];

impl Scalar {
    pub fn name(self) -> &'static str {
        SCALARS[self as usize].1
    }

    pub fn size(self) -> u64 {
        SCALARS[self as usize].2
    }

    pub fn is_floating(self) -> bool {
        matches!(self, Self::Half | Self::Float | Self::Double)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::Uchar | Self::Ushort | Self::Uint | Self::Ulong)
    }

    pub fn named(name: &str) -> Option<Self> {
        SCALARS
            .iter()
            .find(|(_, known, _)| *known == name)
            .map(|(scalar, ..)| *scalar)
    }
}
