//! OpenCL C's types, as far as a host can pass them.
//!
//! Frozen: stored entries hold each argument's type as `Display` spells it, and the key of a struct
//! or an enum in that text holds a hash of its encoding. So the spelling, the keys, and the encodings
//! of `Aggregate`, `Field`, `Enumeration`, `Type` and `Space` must never change.

use crate::Scalar;
use clbake_data::{Hasher, wire_enum, wire_struct};
use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Space {
    #[default]
    Private,
    Global,
    Constant,
    Local,
}
wire_enum!(Space { 0 => Private, 1 => Global, 2 => Constant, 3 => Local });

impl Space {
    pub fn name(self) -> &'static str {
        ["private", "global", "constant", "local"][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Void,
    /// Has no fixed size as an argument, and takes one byte in a struct.
    Bool,
    Scalar(Scalar),
    Vector(Scalar, u64),
    Array(Box<Type>, u64),
    Pointer(Space, Box<Type>),
    /// A struct or union, by its key in [`crate::Signatures::aggregates`].
    Aggregate(String),
    Enumeration(String),
    Image(String),
    Sampler,
    /// A type whose layout is unknown, or differs between devices, by its C name.
    Opaque(String),
}
wire_enum!(Type {
    0 => Void, 1 => Bool, 2 => Scalar(scalar), 3 => Vector(scalar, lanes), 4 => Array(element, length),
    5 => Pointer(space, target), 6 => Aggregate(key), 7 => Enumeration(key), 8 => Image(name), 9 => Sampler, 10 => Opaque(name),
});

impl Type {
    /// The type that OpenCL C itself gives this name.
    pub(crate) fn built_in(name: &str) -> Option<Self> {
        let element = name.trim_end_matches(|c: char| c.is_ascii_digit());
        if let Some(scalar) = Scalar::named(element) {
            return match &name[element.len()..] {
                "" => Some(Self::Scalar(scalar)),
                lanes @ ("2" | "3" | "4" | "8" | "16") => {
                    Some(Self::Vector(scalar, lanes.parse().ok()?))
                }
                _ => None,
            };
        }
        let is_image = matches!(name.get(..8), Some("image1d_" | "image2d_" | "image3d_"));
        match name {
            "void" => Some(Self::Void),
            "bool" | "_Bool" => Some(Self::Bool),
            "sampler_t" => Some(Self::Sampler),
            "atomic_flag" => Some(Self::Scalar(Scalar::Int)),
            _ if is_image && name.ends_with("_t") => Some(Self::Image(name.into())),
            _ => Scalar::named(name.strip_prefix("atomic_")?).map(Self::Scalar),
        }
    }

    /// The type under any pointers and arrays, and how many of those there are.
    pub fn innermost(&self) -> (&Self, usize) {
        let (mut inner, mut depth) = (self, 0);
        while let Self::Array(next, _) | Self::Pointer(_, next) = inner {
            (inner, depth) = (next, depth + 1);
        }
        (inner, depth)
    }
}

/// Spells the type without typedefs. Two types that a host must treat differently never read the same.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Bool => f.write_str("bool"),
            Self::Scalar(scalar) => f.write_str(scalar.name()),
            Self::Vector(scalar, lanes) => write!(f, "{}{lanes}", scalar.name()),
            Self::Array(element, length) => write!(f, "{element}[{length}]"),
            Self::Pointer(space, target) => write!(f, "{} {target}*", space.name()),
            Self::Sampler => f.write_str("sampler_t"),
            Self::Aggregate(name)
            | Self::Enumeration(name)
            | Self::Image(name)
            | Self::Opaque(name) => f.write_str(name),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Empty for an anonymous struct or union.
    pub name: String,
    pub ty: Type,
    pub offset: u64,
    pub size: u64,
}
wire_struct!(Field {
    name,
    ty,
    offset,
    size
});

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Aggregate {
    pub name: String,
    pub is_union: bool,
    pub fields: Vec<Field>,
    pub size: u64,
    pub align: u64,
    /// How many aggregates are nested here, this one included.
    pub depth: usize,
}
// Frozen: `key` hashes it.
wire_struct!(Aggregate {
    name,
    is_union,
    fields,
    size,
    align,
    depth
});

impl Aggregate {
    pub(crate) fn keyword(&self) -> &'static str {
        if self.is_union { "union" } else { "struct" }
    }

    /// Frozen: stored entries hold it.
    pub(crate) fn key(&self) -> String {
        let hash = Hasher::new("clbake record").value(self).finish().short();
        let Self { name, size, .. } = self;
        format!(
            "{} {name} ({size} bytes, layout {})",
            self.keyword(),
            &hash[..8]
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Enumeration {
    pub name: String,
    pub values: Vec<(String, i64)>,
}
// Frozen: `key` hashes it.
wire_struct!(Enumeration { name, values });

impl Enumeration {
    /// Frozen: stored entries hold it.
    pub(crate) fn key(&self) -> String {
        let hash = Hasher::new("clbake enum").value(self).finish().short();
        format!("enum {} (values {})", self.name, &hash[..8])
    }
}
