//! Reads top-level declarations: typedefs, structs, enums and kernels.

mod aggregates;
mod comment;
mod expression;
mod parser;

use crate::tokens::lexer::{Kind, Token, join};
use crate::{Arg, Assumptions, Constant, Kernel, Scalar, Signatures, Space, Type};
use parser::{Declarator, Parser, Qualified};
use std::collections::{BTreeSet, HashMap};

#[derive(Default)]
pub struct Declarations {
    found: Signatures,
    typedefs: HashMap<String, Qualified>,
    /// By `struct name`, `union name` or `enum name`.
    tags: HashMap<String, Type>,
    enumerators: HashMap<String, i64>,
    /// The typedefs, tags and enumerators that a device's own macros could change.
    varying: BTreeSet<String>,
    /// `reqd_work_group_size` from prototypes.
    work_groups: HashMap<String, [usize; 3]>,
    kernel_names: BTreeSet<String>,
    pack: Option<u64>,
    pushed_packs: Vec<Option<u64>>,
    pack_varies: bool,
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

    pub fn pragma(&mut self, text: &str, on_device: bool) {
        let Some(operands) = text
            .strip_prefix("pack")
            .and_then(|rest| rest.trim().strip_prefix('('))
        else {
            return;
        };
        self.pack_varies |= on_device;
        for operand in operands.trim_end_matches(')').split(',').map(str::trim) {
            match (operand, operand.parse::<u64>()) {
                ("push", _) => self.pushed_packs.push(self.pack),
                ("pop", _) => self.pack = self.pushed_packs.pop().flatten(),
                ("", _) => self.pack = None,
                (_, Ok(limit)) => self.pack = Some(limit).filter(|limit| limit.is_power_of_two()),
                _ => {}
            }
        }
    }

    /// Reads one declaration. `text_before` is given if a body follows.
    pub fn read(&mut self, tokens: &[Token<'_>], text_before: Option<&str>) {
        let has = |words: &[&str]| tokens.iter().any(|token| words.contains(&&*token.text));
        if !has(&["typedef", "struct", "union", "enum", "kernel", "__kernel"]) {
            return;
        }
        let varies = self.pack_varies
            || tokens
                .iter()
                .skip(1)
                .any(|token| token.dependence.after_gap)
            || tokens.iter().any(|token| {
                token.dependence.varies
                    || token.dependence.conditional
                    || self.varying.contains(&*token.text)
            });
        let mut parser = Parser::new(self, tokens, varies);
        let declared = parser.top_level();
        if !has(&["kernel", "__kernel"]) {
            return;
        }
        self.found.depends_on_device |= varies;
        let kernel = match declared {
            Some(declared) => self.kernel(declared),
            None => unreadable(tokens),
        };
        let Some(mut kernel) = kernel else { return };
        let Some(text_before) = text_before else {
            self.work_groups
                .extend(kernel.work_group.map(|size| (kernel.name, size)));
            return;
        };
        kernel.work_group = kernel
            .work_group
            .or(self.work_groups.get(&kernel.name).copied());
        kernel.optional = tokens.iter().all(|token| token.dependence.conditional);
        kernel.comment = comment::above(text_before);
        kernel.declaration = join(tokens);
        if self.kernel_names.insert(kernel.name.clone()) {
            self.found.kernels.push(kernel);
        }
    }

    fn kernel(&self, declared: Declarator) -> Option<Kernel> {
        let parameters = declared
            .parameters?
            .into_iter()
            .filter(|parameter| parameter.of.ty != Type::Void);
        let args = parameters.map(|Declarator { name, of, .. }| match of.ty {
            Type::Array(element, length) => {
                let outermost = format!("[{length}]");
                let target = if of.spelled.contains(&outermost) {
                    of.spelled.replacen(&outermost, "", 1)
                } else {
                    element.to_string()
                };
                Arg {
                    name,
                    type_name: target + "*",
                    ty: Type::Pointer(of.space, element),
                }
            }
            ty => Arg {
                name,
                type_name: of.spelled,
                ty,
            },
        });
        Some(Kernel {
            name: declared.name,
            args: args.collect(),
            work_group: declared.attributes.work_group,
            ..Kernel::default()
        })
    }

    /// Gives a struct that was only named the definition that it has by now.
    fn complete(&self, ty: &mut Type) {
        match ty {
            Type::Pointer(_, inner) | Type::Array(inner, _) => self.complete(inner),
            Type::Opaque(tag) => *ty = self.tags.get(tag).unwrap_or(ty).clone(),
            _ => {}
        }
    }

    pub fn finish(mut self) -> Signatures {
        let mut kernels = std::mem::take(&mut self.found.kernels);
        for kernel in &mut kernels {
            kernel
                .args
                .iter_mut()
                .for_each(|arg| self.complete(&mut arg.ty));
            if let Some(arg) = kernel.args.iter().find(|arg| !self.can_pass(&arg.ty)) {
                kernel.unbound = Some(format!(
                    "clbake has no Rust type for its argument `{}` of type `{}`",
                    arg.name, arg.type_name
                ));
            }
        }
        self.found.kernels = kernels;
        self.found.drop_unused_types();
        self.found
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

/// A kernel of which only the name can be made out: the last one that opens a list at the top level.
fn unreadable(tokens: &[Token<'_>]) -> Option<Kernel> {
    let (mut depth, mut name) = (0usize, None);
    for pair in tokens.windows(2) {
        if pair[1].is("(")
            && depth == 0
            && pair[0].kind == Kind::Name
            && !pair[0].text.starts_with("__attribute")
        {
            name = Some(pair[0].text.to_string());
        }
        depth = (depth + usize::from(pair[1].is("("))).saturating_sub(usize::from(pair[1].is(")")));
    }
    Some(Kernel {
        name: name?,
        unbound: Some("clbake cannot read its signature".into()),
        ..Kernel::default()
    })
}
