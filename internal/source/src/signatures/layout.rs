//! Sizes, alignments and offsets by OpenCL's rules: a vector is aligned to its size, and one of
//! three elements takes the room of four.

use crate::{Aggregate, Field, Signatures, Type};

/// Larger types cannot be laid out by every Rust target.
const MAX_SIZE: u64 = i32::MAX as u64;
const MAX_ALIGN: u64 = 1 << 16;
pub const MAX_NESTING: usize = 32;

impl Signatures {
    /// The size and alignment of `ty`, if they are the same on every device.
    pub fn layout(&self, ty: &Type) -> Option<(u64, u64)> {
        let natural = |size: u64| Some((size, size));
        match ty {
            Type::Bool => natural(1),
            Type::Scalar(scalar) => natural(scalar.size()),
            Type::Vector(scalar, lanes) => natural(scalar.size() * lanes.next_power_of_two()),
            Type::Enumeration(_) => natural(4),
            Type::Aggregate(key) => self
                .records
                .get(key)
                .map(|record| (record.size, record.align)),
            Type::Array(element, length) => {
                let (size, align) = self.layout(element)?;
                Some((
                    size.checked_mul(*length)
                        .filter(|size| *size <= MAX_SIZE && *length <= MAX_SIZE)?,
                    align,
                ))
            }
            _ => None,
        }
    }
}

pub struct Member {
    pub name: String,
    pub ty: Type,
    /// From an `aligned` attribute on the member's typedef, which replaces the type's own.
    pub type_align: Option<u64>,
    pub packing: Packing,
}

/// The attributes of a struct or of one member.
#[derive(Clone, Copy, Default)]
pub struct Packing {
    pub packed: bool,
    pub aligned: Option<u64>,
}

/// `pragma_pack` is the limit on alignment set by `#pragma pack`.
pub fn lay_out(
    known: &Signatures,
    name: &str,
    is_union: bool,
    members: Vec<Member>,
    packing: Packing,
    pragma_pack: Option<u64>,
) -> Option<Aggregate> {
    let mut record = Aggregate {
        name: name.into(),
        is_union,
        fields: Vec::new(),
        size: 0,
        align: packing.aligned.unwrap_or(1),
        depth: 1,
    };
    for Member {
        name,
        ty,
        type_align,
        packing: own,
    } in members
    {
        let (size, natural) = known.layout(&ty)?;
        let align = if packing.packed || own.packed {
            1
        } else {
            type_align.unwrap_or(natural)
        };
        let align = align
            .max(own.aligned.unwrap_or(1))
            .min(pragma_pack.unwrap_or(u64::MAX));
        let offset = if is_union {
            0
        } else {
            record.size.checked_next_multiple_of(align)?
        };
        if let (Type::Aggregate(key), _) = ty.innermost() {
            record.depth = record.depth.max(known.records.get(key)?.depth + 1);
        }
        record.size = record.size.max(offset.checked_add(size)?);
        record.align = record.align.max(align);
        record.fields.push(Field {
            name,
            ty,
            offset,
            size,
        });
    }
    record.size = record.size.checked_next_multiple_of(record.align)?;
    let sane =
        record.align.is_power_of_two() && record.align <= MAX_ALIGN && record.depth <= MAX_NESTING;
    (sane && (1..=MAX_SIZE).contains(&record.size)).then_some(record)
}
