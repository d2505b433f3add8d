//! The code of the field `constants`.

use crate::docs;
use crate::names::RustNames;
use crate::types::Rust;
use clbake_source::Scalar;
use std::fmt::Write;

pub const TYPE_NAME: &str = "Constants";

/// What `Kernels` gets. All of it is empty for a program that lists none.
#[derive(Default)]
pub struct Constants {
    pub items: String,
    pub field: String,
    /// The field's value, from `_checked`.
    pub value: String,
}

impl Constants {
    /// `field_names` are those of `Kernels`.
    pub fn new(names: &[String], scalars: &[Scalar], field_names: &mut RustNames) -> Self {
        if names.is_empty() {
            return Self::default();
        }
        let (mut fields, mut values, mut scope) =
            (String::new(), String::new(), RustNames::default());
        for (index, (name, scalar)) in names.iter().zip(scalars).enumerate() {
            let doc = docs::attribute(&docs::prose(&format!("The program's {name}.")));
            let (field, ty) = (scope.member(name, ""), Rust::scalar(*scalar).code);
            let getter = if scalar.is_floating() {
                "floating"
            } else {
                "integer"
            };
            let _ = write!(fields, "{doc} pub {field}: {ty},");
            let _ = write!(values, "{field}: _checked.{getter}({index}) as {ty},");
        }
        let own = field_names.member("__constants", "");
        let items = format!(
            "/// The values that the declared `constants` have in one loaded program.
            #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug, ::core::cmp::PartialEq)]
            pub struct {TYPE_NAME} {{ {fields} }}
            impl Kernels {{
                /// The values in the program that these kernels are of.
                #[inline] pub fn constants(&self) -> {TYPE_NAME} {{ self.{own} }}
            }}"
        );
        Self {
            items,
            field: format!("{own}: {TYPE_NAME},"),
            value: format!("{own}: {TYPE_NAME} {{ {values} }},"),
        }
    }
}
