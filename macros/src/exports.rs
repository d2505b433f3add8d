//! The code of the field `export`.

use crate::docs;
use crate::names::{RustNames, camel_case};
use crate::types::{Rust, Types};
use clbake_source::{Constant, Item};
use std::fmt::Write;

pub fn code(names: &[String], items: &[Item], types: &Types, type_names: &mut RustNames) -> String {
    // A constant would hide the parameter `program`, and an enum's wrapper is a function too.
    let mut taken = vec!["PROGRAM", "program"];
    taken.extend(types.names());
    let mut constant_names = RustNames::reserving(&taken);

    let mut code = String::new();
    for (name, item) in names.iter().zip(items) {
        let doc = docs::attribute(&docs::prose(&format!("The program's {name}.")));
        match item {
            Item::Constant(constant) | Item::EnumValue(constant, _) => {
                let name = constant_names.member(name, "");
                let ty = Rust::scalar(constant.scalar()).code;
                let value = literal(*constant, &ty);
                let _ = write!(code, "{doc} pub const {name}: {ty} = {value};");
            }
            Item::Type(ty) => {
                // A struct or enum that is exported by its own name is defined already.
                if let Some(rust) = types.in_memory(ty)
                    && rust.code != camel_case(name)
                {
                    let name = type_names.type_name(name, "");
                    let _ = write!(code, "{doc} pub type {name} = {};", rust.code);
                }
            }
        }
    }
    code
}

fn literal(constant: Constant, ty: &str) -> String {
    match constant {
        Constant::Integer(_, value) => value.to_string(),
        Constant::Floating(_, f64::INFINITY) => format!("{ty}::INFINITY"),
        Constant::Floating(_, f64::NEG_INFINITY) => format!("{ty}::NEG_INFINITY"),
        Constant::Floating(_, value) if value.is_nan() => format!("{ty}::NAN"),
        Constant::Floating(_, value) if ty == "f32" => format!("{:?}", value as f32),
        Constant::Floating(_, value) => format!("{value:?}"),
    }
}
