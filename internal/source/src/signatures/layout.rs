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
            Type::Aggregate(key) => {
                let aggregate = self.aggregates.get(key)?;
                Some((aggregate.size, aggregate.align))
            }
            Type::Array(element, length) => {
                let (element_size, align) = self.layout(element)?;
                let size = element_size.checked_mul(*length)?;
                (size <= MAX_SIZE && *length <= MAX_SIZE).then_some((size, align))
            }
            _ => None,
        }
    }
}

pub struct FieldLayout {
    pub name: String,
    pub ty: Type,
    /// The built-in type under all typedefs.
    pub built_in: String,
    /// From an `aligned` attribute on the member's typedef, which replaces the type's own.
    pub type_align: Option<u64>,
    pub packing: AggregatePacking,
    pub comment: String,
}

/// The attributes of a struct or of one member.
#[derive(Clone, Copy, Default)]
pub struct AggregatePacking {
    pub packed: bool,
    pub aligned: Option<u64>,
}

impl AggregatePacking {
    pub fn add(&mut self, other: Self) {
        self.packed |= other.packed;
        self.aligned = self.aligned.max(other.aligned);
    }
}

/// `pragma_pack` is the limit on alignment set by `#pragma pack`.
pub fn lay_out(
    known: &Signatures,
    name: &str,
    is_union: bool,
    members: &[FieldLayout],
    packing: AggregatePacking,
    pragma_pack: Option<u64>,
) -> Option<Aggregate> {
    let mut aggregate = Aggregate {
        name: name.into(),
        is_union,
        fields: Vec::new(),
        size: 0,
        align: packing.aligned.unwrap_or(1),
        depth: 1,
    };
    for member in members {
        let (size, natural) = known.layout(&member.ty)?;
        let mut align = if packing.packed || member.packing.packed {
            1
        } else {
            member.type_align.unwrap_or(natural)
        };
        align = align.max(member.packing.aligned.unwrap_or(1));
        align = align.min(pragma_pack.unwrap_or(u64::MAX));
        let offset = if is_union {
            0
        } else {
            aggregate.size.checked_next_multiple_of(align)?
        };
        if let (Type::Aggregate(key), _) = member.ty.innermost() {
            aggregate.depth = aggregate.depth.max(known.aggregates.get(key)?.depth + 1);
        }
        aggregate.size = aggregate.size.max(offset.checked_add(size)?);
        aggregate.align = aggregate.align.max(align);
        aggregate.fields.push(Field {
            name: member.name.clone(),
            ty: member.ty.clone(),
            offset,
            size,
        });
    }
    aggregate.size = aggregate.size.checked_next_multiple_of(aggregate.align)?;
    let is_within_limits = aggregate.align.is_power_of_two()
        && aggregate.align <= MAX_ALIGN
        && aggregate.depth <= MAX_NESTING
        && (1..=MAX_SIZE).contains(&aggregate.size);
    is_within_limits.then_some(aggregate)
}
