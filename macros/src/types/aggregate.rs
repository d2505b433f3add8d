//! A C struct or union as a Rust one, with padding fields wherever Rust would lay it out otherwise.

use super::derives::Derives;
use super::rust_type::{Holds, Rust};
use crate::docs;
use crate::names::RustNames;
use clbake_source::Aggregate;
use std::fmt::Write;

pub struct RustLayout<'a> {
    aggregate: &'a Aggregate,
    packed: bool,
    /// The alignment that Rust gives it with no `repr(align)`.
    natural_align: u64,
    members: Vec<RustField<'a>>,
}

struct RustField<'a> {
    name: String,
    comment: &'a str,
    rust: Rust,
    size: u64,
    /// `None` for a padding field.
    offset: Option<u64>,
}

impl<'a> RustLayout<'a> {
    /// `types` has each field's Rust type, if there is one.
    pub fn new(aggregate: &'a Aggregate, types: Vec<Option<Rust>>, comments: &'a [String]) -> Self {
        let mut scope = RustNames::default();
        let mut members = Vec::new();
        let mut packed = false;
        for ((field, rust), comment) in aggregate.fields.iter().zip(types).zip(comments) {
            let rust = rust.unwrap_or_else(|| Rust::bytes(field.size));
            packed |= field.offset % rust.align != 0 || rust.align > aggregate.align;
            members.push(RustField {
                name: scope.member(&field.name, "anonymous"),
                comment,
                rust,
                size: field.size,
                offset: Some(field.offset),
            });
        }
        let mut natural_align = 1;
        for member in &mut members {
            if !packed {
                natural_align = natural_align.max(member.rust.align);
            } else if member.rust.holds.overaligned {
                member.rust = Rust::bytes(member.size);
            }
        }
        let mut layout = Self {
            aggregate,
            packed,
            natural_align,
            members: Vec::new(),
        };
        layout.place(members, &mut scope);
        layout
    }

    fn align(&self) -> u64 {
        if self.packed { 1 } else { self.aggregate.align }
    }

    fn place(&mut self, members: Vec<RustField<'a>>, scope: &mut RustNames) {
        let Aggregate { is_union, size, .. } = *self.aggregate;
        let mut padding = |size: u64| RustField {
            name: scope.member("_padding", ""),
            comment: "",
            rust: Rust::bytes(size),
            size,
            offset: None,
        };
        let mut end = 0u64;
        for member in members {
            let offset = member.offset.unwrap_or(end);
            let align = if self.packed { 1 } else { member.rust.align };
            if !is_union && offset > end.next_multiple_of(align) {
                self.members.push(padding(offset - end));
            }
            end = end.max(offset + member.size);
            self.members.push(member);
        }
        if end.next_multiple_of(self.align()) < size {
            self.members
                .push(padding(if is_union { size } else { size - end }));
        }
    }

    pub fn rust(&self, name: String) -> Rust {
        let Aggregate { is_union, size, .. } = *self.aggregate;
        let mut sizes = self.members.iter().map(|member| member.size);
        let gap = if is_union {
            sizes.any(|member| member < size)
        } else {
            sizes.sum::<u64>() < size
        };
        let mut holds = Holds {
            overaligned: self.align() > self.natural_align,
            union: is_union,
            gap,
            ..Holds::default()
        };
        for member in &self.members {
            holds.add(member.rust.holds);
        }
        Rust {
            code: name,
            align: self.align(),
            holds,
        }
    }

    pub fn code(&self, rust: &Rust, derives: &mut Derives) -> String {
        let name = &rust.code;
        let (mut fields, mut checks) = (String::new(), String::new());
        for member in &self.members {
            let (field, ty) = (&member.name, &member.rust.code);
            let Some(offset) = member.offset else {
                let _ = write!(fields, "#[doc = \"Padding.\"] pub {field}: {ty},");
                continue;
            };
            let doc = docs::of_member(member.comment, &format!("At byte {offset}."));
            let _ = write!(fields, "{doc} pub {field}: {ty},");
            let _ = write!(
                checks,
                " && ::core::mem::offset_of!({name}, {field}) == {offset}"
            );
        }
        let repr = if self.packed {
            "C, packed".into()
        } else if self.align() > self.natural_align {
            format!("C, align({})", self.align())
        } else {
            "C".into()
        };
        let traits = if rust.holds.union {
            derives.of(rust, &["Clone", "Copy"])
        } else {
            derives.of(rust, &["Clone", "Copy", "Debug", "PartialEq"])
        };
        let summary = format!(
            "The C type {}, with OpenCL's layout. Its default is all zeroes.{}",
            self.aggregate.name, traits.left_out
        );
        format!(
            "{doc} #[repr({repr})] {attribute} pub {keyword} {name} {{ {fields} }}
            impl ::core::default::Default for {name} {{ fn default() -> Self {{ __clbake::zeroed() }} }}
            const _: () = ::core::assert!(::core::mem::size_of::<{name}>() == {size}{checks}, \"`{name}` is laid out otherwise on this target than in OpenCL\");
            {impls}",
            doc = docs::attribute(&docs::prose(&summary)),
            attribute = traits.attribute,
            keyword = if self.aggregate.is_union { "union" } else { "struct" },
            size = self.aggregate.size,
            impls = traits.impls,
        )
    }
}
