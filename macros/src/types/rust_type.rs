//! What is known of the Rust type that stands for a C type.

use clbake_source::Scalar;

#[derive(Clone)]
pub struct Rust {
    pub code: String,
    /// Its alignment in Rust, which for a vector is less than in OpenCL.
    pub align: u64,
    pub holds: Holds,
}

/// What a type is or has within it, at any depth.
#[derive(Clone, Copy, Default)]
pub struct Holds {
    /// A `repr(align)` type, which a packed struct cannot hold.
    pub overaligned: bool,
    pub union: bool,
    pub float: bool,
    pub f16: bool,
    /// Bytes that belong to no field, and so may be uninitialised.
    pub gap: bool,
}

impl Holds {
    pub fn add(&mut self, member: Self) {
        self.overaligned |= member.overaligned;
        self.union |= member.union;
        self.float |= member.float;
        self.f16 |= member.f16;
        self.gap |= member.gap;
    }
}

impl Rust {
    pub fn scalar(scalar: Scalar) -> Self {
        let code = match scalar {
            Scalar::Char => "i8",
            Scalar::Uchar => "u8",
            Scalar::Short => "i16",
            Scalar::Ushort | Scalar::Half => "u16",
            Scalar::Int => "i32",
            Scalar::Uint => "u32",
            Scalar::Long => "i64",
            Scalar::Ulong => "u64",
            Scalar::Float => "f32",
            Scalar::Double => "f64",
        };
        Self {
            code: code.into(),
            align: scalar.size(),
            holds: Holds {
                float: matches!(scalar, Scalar::Float | Scalar::Double),
                ..Holds::default()
            },
        }
    }

    pub fn f16() -> Self {
        Self {
            code: "__clbake::f16".into(),
            align: 2,
            holds: Holds {
                float: true,
                f16: true,
                ..Holds::default()
            },
        }
    }

    pub fn bytes(size: u64) -> Self {
        Self::scalar(Scalar::Uchar).array(size)
    }

    pub fn array(self, length: u64) -> Self {
        Self {
            code: format!("[{}; {length}]", self.code),
            ..self
        }
    }
}
