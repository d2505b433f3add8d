//! The code of `Kernels`, and of each kernel's arguments.

use crate::constants::Constants;
use crate::docs;
use crate::names::RustNames;
use crate::types::Types;
use clbake_source::{Arg, Kernel, Scalar, Space, Type};
use std::fmt::Write;

pub struct Launches<'a> {
    kernels: &'a [Kernel],
    /// The name of each kernel's arguments, unless it has no typed launch.
    names: Vec<Option<String>>,
}

impl<'a> Launches<'a> {
    pub fn new(kernels: &'a [Kernel], type_names: &mut RustNames) -> Self {
        let mut names = Vec::new();
        for kernel in kernels {
            names.push(match kernel.unbound {
                Some(_) => None,
                None => Some(type_names.type_name(&kernel.name, "Args")),
            });
        }
        Self { kernels, names }
    }

    pub fn code(&self, types: &Types, constants: &[String], scalars: &[Scalar]) -> String {
        let (mut structs, mut fields, mut values) = (String::new(), String::new(), String::new());
        let mut field_names = RustNames::default();
        for (index, kernel) in self.kernels.iter().enumerate() {
            let Some(name) = &self.names[index] else {
                continue;
            };
            let doc = docs::of_kernel(kernel);
            let args_type = arguments(kernel, name, &doc, types, &mut structs);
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
        let constants = Constants::new(constants, scalars, &mut field_names);
        structs += &constants.items;
        fields += &constants.field;
        values += &constants.value;
        format!(
            "{structs}
            {doc} pub struct Kernels {{ {fields} }}
            impl Kernels {{
                /// Refuses a program in which defines or the device changed a kernel's signature or an export.
                #[inline]
                pub fn new(program: &__clbake::Program) -> ::core::result::Result<Self, __clbake::Error> {{
                    let _checked = __clbake::check(program, &__DECLARATION)?;
                    ::core::result::Result::Ok(Self {{ {values} }})
                }}
            }}",
            doc = docs::attribute(&self.doc()),
        )
    }

    fn doc(&self) -> String {
        let mut doc = String::from(
            "A typed launcher for each kernel. One that some devices or defines lack is an `Option`.\n",
        );
        for kernel in self.kernels {
            if let Some(cause) = &kernel.unbound {
                let name = &kernel.name;
                doc += &docs::prose(&format!(
                    "\nThe kernel {name} is reached by its name: {cause}."
                ));
            }
        }
        doc
    }
}

/// Writes the struct of a kernel's arguments, and returns the type that stands for the kernel.
fn arguments(kernel: &Kernel, name: &str, doc: &str, types: &Types, out: &mut String) -> String {
    let (mut fields, mut binds, mut scope) = (String::new(), String::new(), RustNames::default());
    let mut borrows = false;
    for (index, arg) in kernel.args.iter().enumerate() {
        let field = scope.member(&arg.name, &format!("arg{index}"));
        let (ty, method) = binding(arg, types);
        let in_c = match arg.ty {
            Type::Pointer(space, _) => format!("{} {}", space.name(), arg.type_name),
            _ => arg.type_name.clone(),
        };
        let doc = docs::of_member(&kernel.arg_comments[index], &docs::code(&in_c));
        let _ = write!(fields, "{doc} pub {field}: {ty},");
        if ty.starts_with('&') {
            borrows = true;
            let _ = write!(binds, "_to.{method}(_args.{field});");
        } else {
            let _ = write!(binds, "_to.{method}(&_args.{field});");
        }
    }
    let (generic, fixed) = if borrows {
        ("<'a>", "<'static>")
    } else {
        ("", "")
    };
    // `derive` would cost every rebuild a check of each field.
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
        Type::Pointer(Space::Local, target) => {
            let element = rust(target).unwrap_or("u8".into());
            (format!("__clbake::Local<{element}>"), "local")
        }
        Type::Pointer(_, target) => match rust(target) {
            Some(element) => (format!("&'a dyn __clbake::Global<{element}>"), "memory"),
            None => ("&'a dyn __clbake::Memory".into(), "memory"),
        },
        Type::Image(_) => ("&'a dyn __clbake::AsImage".into(), "image"),
        Type::Sampler => ("&'a dyn __clbake::AsSampler".into(), "sampler"),
        Type::Vector(element, 3) => (types.scalar(*element).array(3).code, "three"),
        ty => (rust(ty).unwrap_or_default(), "value"),
    }
}
