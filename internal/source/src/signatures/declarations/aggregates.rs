//! The bodies of structs, unions and enums.

use super::parser::{Attributes, Parser};
use crate::signatures::layout::{Member, lay_out};
use crate::tokens::lexer::{Kind, Token};
use crate::{Enumeration, Hasher, Type};

impl<'p, 'a> Parser<'p, 'a> {
    /// Reads from `struct`, `union` or `enum` on. Returns the type, and how C spells it.
    pub fn aggregate(&mut self) -> Option<(Type, String)> {
        let keyword = self.name()?;
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let tag = self.name();
        let spelled = format!("{keyword} {}", tag.unwrap_or("(anonymous)"));
        let opaque = Type::Opaque(spelled.clone());
        if self.peek() != "{" {
            return Some((opaque, spelled));
        }
        let body = self.bracketed()?;
        self.attributes(&mut attributes)?;
        // Signatures use a typedef's name rather than the tag; an anonymous member has only its own.
        let following = self
            .tokens
            .first()
            .filter(|token| token.kind == Kind::Name)
            .map(|token| &*token.text);
        let name = if self.in_typedef {
            following.or(tag)
        } else {
            tag.or(following)
        }
        .unwrap_or("anonymous");
        let defined = match keyword {
            "enum" => self
                .enumeration(name, body)
                .filter(|_| !attributes.packing.packed && attributes.packing.aligned.is_none()),
            _ => self.record(keyword, name, body, attributes),
        };
        let ty = defined
            .filter(|_| !attributes.unknown_layout)
            .unwrap_or(opaque);
        if let Some(tag) = tag {
            self.note_name(tag);
            self.known.tags.insert(spelled.clone(), ty.clone());
        }
        Some((ty, spelled))
    }

    fn record(
        &mut self,
        keyword: &str,
        name: &str,
        body: &'p [Token<'a>],
        attributes: Attributes,
    ) -> Option<Type> {
        let members = self.within(body, Self::members)?;
        let record = lay_out(
            &self.known.found,
            name,
            keyword == "union",
            members,
            attributes.packing,
            self.known.pack,
        )?;
        let layout = Hasher::new("clbake record").value(&record).finish().short();
        let key = format!(
            "{keyword} {name} ({} bytes, layout {})",
            record.size,
            &layout[..8]
        );
        self.known.found.records.insert(key.clone(), record);
        Some(Type::Aggregate(key))
    }

    fn members(&mut self) -> Option<Vec<Member>> {
        let mut members = Vec::new();
        while !self.tokens.is_empty() {
            if self.eat(";") {
                continue;
            }
            let is_untagged = matches!(self.peek(), "struct" | "union");
            let (base, attributes) = self.specifiers()?;
            // With no declarator, only an anonymous struct or union takes room.
            if self.peek() == ";" && !(is_untagged && base.spelled.ends_with("(anonymous)")) {
                continue;
            }
            loop {
                let member = self
                    .declarator(base.clone(), attributes)
                    .filter(|member| member.parameters.is_none())?;
                members.push(Member {
                    name: member.name,
                    ty: member.of.ty,
                    type_align: member.of.align,
                    packing: member.attributes.packing,
                });
                if !self.eat(",") {
                    break;
                }
            }
            (self.eat(";") || self.tokens.is_empty()).then_some(())?;
        }
        Some(members)
    }

    /// C's value, except that `1 << 31` is positive and `~0u` negative. The 32 bits are the same,
    /// and the sign is part of an enum's key and decides its Rust type, neither of which may change.
    fn enumerator_value(&mut self, expression: &'p [Token<'a>]) -> Option<i64> {
        let value = self.integer(expression);
        let Some(wide) = self.wide_integer(expression) else {
            return value;
        };
        let fits = |value: i64| i32::try_from(value).is_ok() || u32::try_from(value).is_ok();
        match value {
            Some(value) if !fits(value) || !fits(wide) || value as u32 != wide as u32 => {
                Some(value)
            }
            _ => Some(wide),
        }
    }

    fn enumeration(&mut self, name: &str, body: &'p [Token<'a>]) -> Option<Type> {
        let (mut values, mut next, mut complete) = (Vec::new(), Some(0i64), true);
        for item in body.split(|token| token.is(",")) {
            let value = match item {
                [] => continue,
                [_] => next,
                [_, equals, expression @ ..] if equals.is("=") => self.enumerator_value(expression),
                _ => None,
            };
            let constant = item[0].text.to_string();
            self.note_name(&constant);
            next = value.and_then(|value| value.checked_add(1));
            complete &= value.is_some();
            self.known
                .enumerators
                .extend(value.map(|value| (constant.clone(), value)));
            values.extend(value.map(|value| (constant, value)));
        }
        let all = |fits: fn(i64) -> bool| values.iter().all(|(_, value)| fits(*value));
        (complete
            && (all(|value| i32::try_from(value).is_ok())
                || all(|value| u32::try_from(value).is_ok())))
        .then_some(())?;
        let enumeration = Enumeration {
            name: name.into(),
            values,
        };
        let key = format!(
            "enum {name} (values {})",
            &Hasher::new("clbake enum")
                .value(&enumeration)
                .finish()
                .short()[..8]
        );
        self.known
            .found
            .enumerations
            .insert(key.clone(), enumeration);
        Some(Type::Enumeration(key))
    }
}
