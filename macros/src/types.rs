//! OpenCL C's types as Rust types with the same layout.

use crate::docs;
use crate::names::Scope;
use clbake_source::{Aggregate, Enumeration, Scalar, Signatures, Type};
use std::collections::BTreeMap;
use std::fmt::Write;

/// A Rust type for a C type.
#[derive(Clone)]
pub struct Rust {
    pub code: String,
    /// Its alignment in Rust, which for a vector is less than in OpenCL.
    align: u64,
    /// Whether it holds a `repr(align)` type, which a packed struct cannot.
    overaligned: bool,
    /// Whether it holds a union, which cannot be compared.
    has_union: bool,
}

pub struct Types {
    named: BTreeMap<String, Rust>,
    pub definitions: String,
}

impl Types {
    pub fn define(signatures: &Signatures, scope: &mut Scope) -> Self {
        let mut types = Self {
            named: BTreeMap::new(),
            definitions: String::new(),
        };
        for (key, enumeration) in &signatures.enumerations {
            let rust = types.enumeration(enumeration, scope.type_name(&enumeration.name, ""));
            types.named.insert(key.clone(), rust);
        }
        let mut records: Vec<(&String, &Aggregate)> = signatures.records.iter().collect();
        records.sort_by_key(|(_, record)| record.depth);
        for (key, record) in records {
            let rust = types.record(record, scope.type_name(&record.name, ""));
            types.named.insert(key.clone(), rust);
        }
        types
    }

    /// The type as it lies in memory, if its layout is known.
    pub fn in_memory(&self, ty: &Type) -> Option<Rust> {
        let array = |element: Rust, length: u64| Rust {
            code: format!("[{}; {length}]", element.code),
            ..element
        };
        match ty {
            Type::Bool => Some(scalar(Scalar::Uchar)),
            Type::Scalar(element) => Some(scalar(*element)),
            Type::Vector(element, lanes) => {
                Some(array(scalar(*element), lanes.next_power_of_two()))
            }
            Type::Array(element, length @ ..=0xffff_ffff) => {
                Some(array(self.in_memory(element)?, *length))
            }
            Type::Aggregate(key) | Type::Enumeration(key) => self.named.get(key).cloned(),
            _ => None,
        }
    }

    /// A wrapper with constants, since a kernel may store any number in an enum.
    fn enumeration(&mut self, enumeration: &Enumeration, name: String) -> Rust {
        let integer = if enumeration.values.iter().any(|(_, value)| *value < 0) {
            "i32"
        } else {
            "u32"
        };
        let mut scope = Scope::default();
        let constant = |(constant, value): &(String, i64)| {
            format!(
                "#[doc = \"{value}\"] pub const {}: Self = Self({value});",
                scope.member(constant, "")
            )
        };
        let _ = write!(
            self.definitions,
            "{} #[repr(transparent)] #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)] pub struct {name}(pub {integer});
            impl {name} {{ {} }}
            unsafe impl __clbake::Plain for {name} {{}}",
            docs::attribute(&docs::prose(&format!("The C enum {}.", enumeration.name))),
            enumeration.values.iter().map(constant).collect::<String>(),
        );
        Rust {
            code: name,
            align: 4,
            overaligned: false,
            has_union: false,
        }
    }

    fn record(&mut self, record: &Aggregate, name: String) -> Rust {
        let bytes = |size: u64| Rust {
            code: format!("[u8; {size}]"),
            ..scalar(Scalar::Uchar)
        };
        let mut members: Vec<Rust> = record
            .fields
            .iter()
            .map(|field| {
                self.in_memory(&field.ty)
                    .unwrap_or_else(|| bytes(field.size))
            })
            .collect();
        let packed = record
            .fields
            .iter()
            .zip(&members)
            .any(|(field, rust)| field.offset % rust.align != 0 || rust.align > record.align);
        for (field, rust) in record
            .fields
            .iter()
            .zip(&mut members)
            .filter(|(_, rust)| packed && rust.overaligned)
        {
            *rust = bytes(field.size);
        }
        let natural = if packed {
            1
        } else {
            members.iter().map(|rust| rust.align).max().unwrap_or(1)
        };
        let mut scope = Scope::default();
        let names: Vec<String> = record
            .fields
            .iter()
            .map(|field| scope.member(&field.name, "anonymous"))
            .collect();
        let mut padding = |size: u64| {
            format!(
                "#[doc = \"Padding.\"] pub {}: [u8; {size}],",
                scope.member("_padding", "")
            )
        };
        let (mut fields, mut checks, mut end) = (String::new(), String::new(), 0u64);
        for ((field, rust), member) in record.fields.iter().zip(&members).zip(&names) {
            if !record.is_union
                && field.offset > end.next_multiple_of(if packed { 1 } else { rust.align })
            {
                fields += &padding(field.offset - end);
            }
            end = end.max(field.offset + field.size);
            let _ = write!(
                fields,
                "#[doc = \"At byte {}.\"] pub {member}: {},",
                field.offset, rust.code
            );
            let _ = write!(
                checks,
                " && ::core::mem::offset_of!({name}, {member}) == {}",
                field.offset
            );
        }
        let align = if packed { 1 } else { record.align };
        if end.next_multiple_of(align) < record.size {
            fields += &padding(if record.is_union {
                record.size
            } else {
                record.size - end
            });
        }
        let has_union = record.is_union || members.iter().any(|rust| rust.has_union);
        let _ = write!(
            self.definitions,
            "{doc} #[repr(C{repr})] #[derive(Clone, Copy{derives})] pub {keyword} {name} {{ {fields} }}
            impl ::core::default::Default for {name} {{ fn default() -> Self {{ __clbake::zeroed() }} }}
            unsafe impl __clbake::Plain for {name} {{}}
            const _: () = ::core::assert!(::core::mem::size_of::<{name}>() == {size}{checks}, \"`{name}` is laid out otherwise on this target than in OpenCL\");",
            doc = docs::attribute(&docs::prose(&format!("The C type {}, with OpenCL's layout. Its default is all zeroes.", record.name))),
            repr = if packed { ", packed".into() } else if align > natural { format!(", align({align})") } else { String::new() },
            derives = if has_union { "" } else { ", Debug, PartialEq" },
            keyword = if record.is_union { "union" } else { "struct" },
            size = record.size,
        );
        Rust {
            code: name,
            align,
            overaligned: align > natural || members.iter().any(|rust| rust.overaligned),
            has_union,
        }
    }
}

pub fn scalar(scalar: Scalar) -> Rust {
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
    Rust {
        code: code.into(),
        align: scalar.size(),
        overaligned: false,
        has_union: false,
    }
}
