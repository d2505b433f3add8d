//! The code of `Kernels`, and of each kernel's arguments.

use crate::docs;
use crate::names::Scope;
use crate::types::{Types, scalar};
use clbake_source::{Arg, Kernel, Signatures, Space, Type};
use std::fmt::Write;

pub fn code(signatures: &Signatures) -> String {
    let mut type_names = Scope::reserving(&["Kernels", "Self", "PROGRAM"]);
    let typed = signatures
        .kernels
        .iter()
        .enumerate()
        .filter(|(_, kernel)| kernel.unbound.is_none());
    // Kernels choose their names first: users type those.
    let typed: Vec<(usize, &Kernel, String)> = typed
        .map(|(index, kernel)| (index, kernel, type_names.type_name(&kernel.name, "Args")))
        .collect();
    let types = Types::define(signatures, &mut type_names);
    let (mut structs, mut fields, mut values) = (String::new(), String::new(), String::new());
    let mut field_names = Scope::default();
    for (index, kernel, name) in typed {
        let doc = docs::of_kernel(kernel);
        let args_type = arguments(kernel, &name, &doc, &types, &mut structs);
        let field = field_names.member(&kernel.name, "kernel");
        let launcher = format!("__clbake::Launcher<{args_type}>");
        let (ty, getter) = if kernel.optional {
            (format!("::core::option::Option<{launcher}>"), "optional")
        } else {
            (launcher, "required")
        };
        let _ = write!(fields, "{doc} pub {field}: {ty},");
        let _ = write!(values, "{field}: _checked.{getter}({index}),");
    }
    let mut doc = String::from(
        "A typed launcher for each kernel. One that some devices or defines lack is an `Option`.\n",
    );
    for kernel in &signatures.kernels {
        doc.extend(kernel.unbound.iter().map(|cause| {
            docs::prose(&format!(
                "\nThe kernel {} is reached by its name: {cause}.",
                kernel.name
            ))
        }));
    }
    format!(
        "{definitions} {structs}
        {doc} pub struct Kernels {{ {fields} }}
        impl Kernels {{
            /// Refuses a program in which defines or the device changed a kernel's signature.
            #[inline]
            pub fn new(program: &__clbake::Program) -> ::core::result::Result<Self, __clbake::Error> {{
                let _checked = __clbake::check(program, &__DECLARATION)?;
                ::core::result::Result::Ok(Self {{ {values} }})
            }}
        }}",
        definitions = types.definitions,
        doc = docs::attribute(&doc),
    )
}

/// Writes the struct of a kernel's arguments, and returns the type that stands for the kernel.
fn arguments(kernel: &Kernel, name: &str, doc: &str, types: &Types, out: &mut String) -> String {
    let (mut fields, mut binds, mut scope) = (String::new(), String::new(), Scope::default());
    let mut borrows = false;
    for (index, arg) in kernel.args.iter().enumerate() {
        let field = scope.member(&arg.name, &format!("arg{index}"));
        let (ty, method) = binding(arg, types);
        let is_reference = ty.starts_with('&');
        borrows |= is_reference;
        let space = if matches!(arg.ty, Type::Pointer(..)) {
            arg.space().name()
        } else {
            ""
        };
        let doc = docs::attribute(&format!(
            "`{}`",
            format!("{space} {}", arg.type_name).trim()
        ));
        let _ = write!(fields, "{doc} pub {field}: {ty},");
        let _ = write!(
            binds,
            "_to.{method}({}_args.{field});",
            if is_reference { "" } else { "&" }
        );
    }
    // `derive` would cost every rebuild a check of each field.
    let [generic, fixed] = if borrows {
        ["<'a>", "<'static>"]
    } else {
        ["", ""]
    };
    let _ = write!(
        out,
        "{doc} pub struct {name}{generic} {{ {fields} }}
        impl{generic} ::core::marker::Copy for {name}{generic} {{}}
        impl{generic} ::core::clone::Clone for {name}{generic} {{ #[inline] fn clone(&self) -> Self {{ *self }} }}
        impl __clbake::Arguments for {name}{fixed} {{
            type Of<'a> = {name}{generic};
            #[inline] fn bind(_args: &Self::Of<'_>, _to: &mut __clbake::Binder) {{ {binds} }}
        }}"
    );
    format!("{name}{fixed}")
}

/// The argument's Rust type, and the method of `Binder` that passes it.
fn binding(arg: &Arg, types: &Types) -> (String, &'static str) {
    let rust = |ty: &Type| types.in_memory(ty).map(|rust| rust.code);
    match &arg.ty {
        Type::Pointer(Space::Local, target) => (
            format!("__clbake::Local<{}>", rust(target).unwrap_or("u8".into())),
            "local",
        ),
        Type::Pointer(_, target) => (
            rust(target).map_or("&'a dyn __clbake::Memory".into(), |element| {
                format!("&'a dyn __clbake::Global<{element}>")
            }),
            "memory",
        ),
        Type::Image(_) => ("&'a dyn __clbake::AsImage".into(), "image"),
        Type::Sampler => ("&'a dyn __clbake::AsSampler".into(), "sampler"),
        Type::Vector(element, 3) => (format!("[{}; 3]", scalar(*element).code), "three"),
        ty => (rust(ty).unwrap_or_default(), "value"),
    }
}
