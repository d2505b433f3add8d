//! Reads top-level declarations: typedefs, structs, enums and kernels.

mod aggregates;
mod attributes;
mod comment;
mod expression;
mod parser;

use crate::signatures::layout::AggregatePacking;
use crate::signatures::pack::{PragmaPack, is_pack};
use crate::signatures::wording::{Wording, WrittenKernel};
use crate::tokens::lexer::{Kind, Lexer, Token, join};
use crate::{Arg, Assumptions, Constant, Kernel, Scalar, Signatures, Space, Type};
use comment::Comments;
use parser::{Declarator, Parser, Qualified};
use std::collections::{BTreeSet, HashMap};

/// What stands around a function that has a body.
pub struct Body<'b> {
    /// The condition under which a device has the function, if the device has a say.
    pub device_condition: &'b dyn Fn() -> Option<String>,
}

#[derive(Default)]
pub struct Declarations {
    found: Signatures,
    wording: Wording,
    typedefs: HashMap<String, Qualified>,
    /// By `struct name`, `union name` or `enum name`.
    tags: HashMap<String, Type>,
    /// Those that were named outside any parameter list, with or without a body.
    declared_tags: BTreeSet<String>,
    /// From declarations of a tag that come before its body.
    early_attributes: HashMap<String, AggregatePacking>,
    /// Each type that a typedef gives another alignment.
    realigned: Vec<(Type, u64)>,
    enumerators: HashMap<String, i64>,
    /// Those that a layout may depend on.
    plain_enumerators: HashMap<String, i64>,
    /// The typedefs, tags and enumerators that a device's own macros could change.
    varying: BTreeSet<String>,
    /// `reqd_work_group_size` from prototypes.
    work_groups: HashMap<String, [usize; 3]>,
    pack: PragmaPack,
    /// How many of the pragmas inside the current declaration the parser has reached.
    pragmas_obeyed: usize,
    single_precision_constants: bool,
}

impl Declarations {
    pub fn new(assumptions: &Assumptions) -> Self {
        Self {
            single_precision_constants: assumptions.single_precision_constants,
            ..Self::default()
        }
    }

    /// The type of a literal such as `1.0`.
    fn unsuffixed_floating(&self) -> Scalar {
        if self.single_precision_constants {
            Scalar::Float
        } else {
            Scalar::Double
        }
    }

    /// Whether a device's own macros could change this typedef, tag or enumerator.
    pub fn varies(&self, name: &str) -> bool {
        self.varying.contains(name)
    }

    pub fn evaluate(&mut self, tokens: &[Token<'_>]) -> Option<Constant> {
        Parser::new(self, tokens, false).constant(tokens)
    }

    /// An enumerator's value, and the key of its enum if that has a name.
    pub fn enumerator(&self, name: &str) -> Option<(i64, Option<String>)> {
        let value = *self.enumerators.get(name)?;
        for (key, enumeration) in &self.found.enumerations {
            let is_member = enumeration.values.iter().any(|(member, _)| member == name);
            if is_member && enumeration.name != "anonymous" {
                return Some((value, Some(key.clone())));
            }
        }
        Some((value, None))
    }

    /// The typedef, or else the struct, union, enum or built-in type, with this name.
    pub fn type_named(&self, name: &str) -> Option<Type> {
        if let Some(typedef) = self.typedefs.get(name) {
            let mut ty = typedef.ty.clone();
            self.complete(&mut ty);
            return Some(ty);
        }
        for keyword in ["struct", "union", "enum"] {
            if let Some(ty) = self.tags.get(&format!("{keyword} {name}")) {
                return Some(ty.clone());
            }
        }
        Type::built_in(name)
    }

    pub fn has_layout(&self, ty: &Type) -> bool {
        self.found.layout(ty).is_some()
    }

    /// Every type that was defined, and no kernel.
    pub fn into_types(self) -> Signatures {
        Signatures {
            kernels: Vec::new(),
            depends_on_device: false,
            ..self.found
        }
    }

    pub fn pragma(&mut self, pragma: &Token<'_>) {
        if is_pack(&pragma.text) {
            self.pack.obey(pragma);
            return;
        }
        let tokens: Vec<Token<'_>> = Lexer::new(&pragma.text).take(5).collect();
        if let [_opencl, extension, name, _, behaviour] = &tokens[..]
            && extension.is("EXTENSION")
        {
            if behaviour.is("enable") {
                self.wording
                    .enabled_extensions
                    .insert(name.text.to_string());
            } else {
                self.wording.disables_extensions = true;
            }
        }
    }

    /// Reads one declaration of the program `text`.
    pub fn read(&mut self, text: &str, tokens: &[Token<'_>], body: Option<Body<'_>>) {
        let has = |words: &[&str]| tokens.iter().any(|token| words.contains(&&*token.text));
        if !has(&["typedef", "struct", "union", "enum", "kernel", "__kernel"]) {
            return;
        }
        let varies = self.could_vary(tokens);
        let comments = Comments { text, tokens };
        let mut parser = Parser::new(self, tokens, varies);
        parser.comments = comments;
        let declared = parser.top_level();
        let pragmas = tokens.iter().filter(|token| token.kind == Kind::Pragma);
        for pragma in pragmas.skip(std::mem::take(&mut self.pragmas_obeyed)) {
            self.pack.obey(pragma);
        }
        if !has(&["kernel", "__kernel"]) {
            return;
        }
        self.found.depends_on_device |= varies;
        let kernel = match declared {
            Some(declared) => kernel(declared),
            None => unreadable(tokens),
        };
        let Some((mut kernel, mut written)) = kernel else {
            return;
        };
        let Some(body) = body else {
            if let Some(size) = kernel.work_group {
                self.work_groups.insert(kernel.name, size);
            }
            return;
        };
        if self.wording.kernels.contains_key(&kernel.name) {
            return;
        }
        if kernel.work_group.is_none() {
            kernel.work_group = self.work_groups.get(&kernel.name).copied();
        }
        kernel.optional = tokens.iter().all(|token| token.dependence.conditional);
        kernel.comment = comments.on_declaration();
        kernel.declaration = join(tokens);
        let name = tokens.iter().find(|token| token.is(&kernel.name));
        written.line = name.map_or(0, |name| name.line);
        written.is_inline = has(&["inline", "__inline", "__inline__"]);
        if kernel.optional {
            written.conditions.extend((body.device_condition)());
        }
        self.wording.kernels.insert(kernel.name.clone(), written);
        self.found.kernels.push(kernel);
    }

    /// Whether a device's own macros could change this declaration.
    fn could_vary(&self, tokens: &[Token<'_>]) -> bool {
        for (index, token) in tokens.iter().enumerate() {
            let dependence = token.dependence;
            let has_gap_inside = index > 0 && dependence.after_gap;
            if dependence.varies
                || dependence.conditional
                || has_gap_inside
                || self.varies(&token.text)
            {
                return true;
            }
        }
        self.pack.varies
    }

    /// Gives a struct that was only named the definition that it has by now.
    fn complete(&self, ty: &mut Type) {
        match ty {
            Type::Pointer(_, inner) | Type::Array(inner, _) => self.complete(inner),
            Type::Opaque(tag) => *ty = self.tags.get(tag).unwrap_or(ty).clone(),
            _ => {}
        }
    }

    pub fn finish(mut self) -> (Signatures, Wording) {
        let mut kernels = std::mem::take(&mut self.found.kernels);
        let mut wording = std::mem::take(&mut self.wording);
        for kernel in &mut kernels {
            let written = wording.kernels.entry(kernel.name.clone()).or_default();
            for (arg, written) in kernel.args.iter_mut().zip(&mut written.args) {
                self.complete(&mut arg.ty);
                written.is_incomplete = self.is_incomplete(&arg.ty);
            }
            if let Some(arg) = kernel.args.iter().find(|arg| !self.can_pass(&arg.ty)) {
                kernel.unbound = Some(format!(
                    "clbake has no Rust type for its argument `{}` of type `{}`",
                    arg.name, arg.type_name
                ));
            }
        }
        for (mut ty, align) in std::mem::take(&mut self.realigned) {
            self.complete(&mut ty);
            if let Type::Aggregate(key) = ty {
                wording.realigned.entry(key).or_default().insert(align);
            }
        }
        self.found.kernels = kernels;
        self.found.drop_unused_types();
        (self.found, wording)
    }

    /// Whether `ty` points to a struct or union that has no body anywhere.
    fn is_incomplete(&self, ty: &Type) -> bool {
        let (Type::Opaque(name), 1) = ty.innermost() else {
            return false;
        };
        match name.split(' ').collect::<Vec<_>>()[..] {
            ["struct" | "union", tag] => tag != "(anonymous)" && !self.tags.contains_key(name),
            _ => false,
        }
    }

    fn can_pass(&self, ty: &Type) -> bool {
        match ty {
            Type::Pointer(space, _) => *space != Space::Private,
            Type::Image(_) | Type::Sampler => true,
            Type::Bool => false,
            _ => self.found.layout(ty).is_some(),
        }
    }
}

fn kernel(declared: Declarator) -> Option<(Kernel, WrittenKernel)> {
    let mut kernel = Kernel {
        name: declared.name,
        work_group: declared.attributes.work_group,
        ..Kernel::default()
    };
    let mut written = WrittenKernel::default();
    for (
        Declarator {
            name, of, comment, ..
        },
        written_arg,
    ) in declared.parameters?
    {
        // Drivers see through the typedef of a pointer, and through no other.
        let (type_name, ty) = match of.ty {
            Type::Void => continue,
            Type::Array(element, _) => (of.element + "*", Type::Pointer(of.space, element)),
            Type::Pointer(..) => (of.element + "*", of.ty),
            _ => (of.spelled, of.ty),
        };
        kernel.args.push(Arg {
            name,
            type_name,
            ty,
        });
        kernel.arg_comments.push(comment);
        written.args.push(written_arg);
    }
    Some((kernel, written))
}

/// A kernel of which only the name can be made out: the last one that opens a list at the top level.
fn unreadable(tokens: &[Token<'_>]) -> Option<(Kernel, WrittenKernel)> {
    let mut depth = 0usize;
    let mut name = None;
    for (before, token) in tokens.iter().zip(&tokens[1..]) {
        if token.is("(") {
            if depth == 0 && before.kind == Kind::Name && !before.text.starts_with("__attribute") {
                name = Some(before.text.to_string());
            }
            depth += 1;
        } else if token.is(")") {
            depth = depth.saturating_sub(1);
        }
    }
    let kernel = Kernel {
        name: name?,
        unbound: Some("clbake cannot read its signature".into()),
        ..Kernel::default()
    };
    Some((kernel, WrittenKernel::default()))
}
