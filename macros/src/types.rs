//! OpenCL C's types as Rust types with the same layout.

mod aggregate;
mod derives;
mod rust_type;
mod sharing;

pub use derives::Derives;
pub use rust_type::Rust;

use crate::docs;
use crate::names::RustNames;
use aggregate::RustLayout;
use clbake_data::Hasher;
use clbake_source::{Aggregate, Enumeration, Scalar, Signatures, Type};
use proc_macro2::TokenStream;
use sharing::TypeDefinition;
use std::collections::BTreeMap;
use std::fmt::Write;

pub struct Types {
    half_is_f16: bool,
    /// By the keys of the signatures.
    named: BTreeMap<String, Rust>,
    definitions: Vec<TypeDefinition>,
}

impl Types {
    pub fn new(half_is_f16: bool) -> Self {
        Self {
            half_is_f16,
            named: BTreeMap::new(),
            definitions: Vec::new(),
        }
    }

    /// Adds the types of `signatures` that are not here yet.
    pub fn define(
        &mut self,
        signatures: &Signatures,
        scope: &mut RustNames,
        derives: &mut Derives,
    ) {
        for (key, enumeration) in &signatures.enumerations {
            if self.named.contains_key(key) {
                continue;
            }
            let name = scope.type_name(&enumeration.name, "");
            let (rust, code) = enumeration_code(enumeration, name, derives);
            self.add(key, rust, code);
        }
        // Inner types first.
        let mut aggregates: Vec<(&String, &Aggregate)> = signatures.aggregates.iter().collect();
        aggregates.retain(|(key, _)| !self.named.contains_key(*key));
        aggregates.sort_by_key(|(_, aggregate)| aggregate.depth);
        for (key, aggregate) in aggregates {
            let members = aggregate.fields.iter();
            let members = members.map(|field| self.in_memory(&field.ty)).collect();
            let layout = RustLayout::new(aggregate, members, &signatures.field_comments[key]);
            let rust = layout.rust(scope.type_name(&aggregate.name, ""));
            let code = layout.code(&rust, derives);
            self.add(key, rust, code);
        }
    }

    fn add(&mut self, key: &str, rust: Rust, mut code: String) {
        // A key covers the type's name, members and layout, and those of the types within it.
        let kind = if rust.holds.f16 {
            "clbake C type with f16"
        } else {
            "clbake C type"
        };
        let digest = Hasher::new(kind).bytes(key.as_bytes()).finish();
        let fingerprint = format!("0x{}", digest.short());
        let name = rust.code.clone();
        let _ = write!(
            code,
            "unsafe impl __clbake::Plain for {name} {{ const C_TYPE: u64 = {fingerprint}; }}"
        );
        self.definitions.push(TypeDefinition {
            name,
            fingerprint,
            code,
        });
        self.named.insert(key.into(), rust);
    }

    pub fn scalar(&self, scalar: Scalar) -> Rust {
        match scalar {
            Scalar::Half if self.half_is_f16 => Rust::f16(),
            _ => Rust::scalar(scalar),
        }
    }

    /// The type as it lies in memory, if its layout is known.
    pub fn in_memory(&self, ty: &Type) -> Option<Rust> {
        match ty {
            Type::Bool => Some(Rust::scalar(Scalar::Uchar)),
            Type::Scalar(element) => Some(self.scalar(*element)),
            Type::Vector(element, lanes) => {
                Some(self.scalar(*element).array(lanes.next_power_of_two()))
            }
            Type::Array(element, length @ ..=0xffff_ffff) => {
                Some(self.in_memory(element)?.array(*length))
            }
            Type::Aggregate(key) | Type::Enumeration(key) => self.named.get(key).cloned(),
            _ => None,
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.definitions.iter().map(|definition| &*definition.name)
    }

    /// The definitions, except those that the module `types_from` has already.
    pub fn items(&self, types_from: Option<&syn::Path>) -> syn::Result<TokenStream> {
        sharing::items(&self.definitions, types_from)
    }
}

/// A wrapper with constants, since a kernel may store any number in an enum.
fn enumeration_code(
    enumeration: &Enumeration,
    name: String,
    derives: &mut Derives,
) -> (Rust, String) {
    let is_signed = enumeration.values.iter().any(|(_, value)| *value < 0);
    let integer = Rust::scalar(if is_signed { Scalar::Int } else { Scalar::Uint });
    let rust = Rust {
        code: name.clone(),
        ..integer.clone()
    };
    let mut scope = RustNames::default();
    let mut constants = String::new();
    for (constant, value) in &enumeration.values {
        let constant = scope.member(constant, "");
        let _ = write!(
            constants,
            "#[doc = \"{value}\"] pub const {constant}: Self = Self({value});"
        );
    }
    let usual = [
        "Clone",
        "Copy",
        "Debug",
        "Default",
        "PartialEq",
        "Eq",
        "Hash",
    ];
    let traits = derives.of(&rust, &usual);
    let code = format!(
        "{doc} #[repr(transparent)] {attribute} pub struct {name}(pub {integer});
        impl {name} {{ {constants} }} {impls}",
        doc = docs::attribute(&docs::prose(&format!("The C enum {}.", enumeration.name))),
        attribute = traits.attribute,
        integer = integer.code,
        impls = traits.impls,
    );
    (rust, code)
}
