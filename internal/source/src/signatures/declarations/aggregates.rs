//! The bodies of structs, unions and enums.

use super::parser::{Attributes, Parser};
use crate::signatures::layout::{FieldLayout, lay_out};
use crate::tokens::lexer::{Kind, Token};
use crate::{Enumeration, Type};

impl<'p, 'a> Parser<'p, 'a> {
    /// Reads from `struct`, `union` or `enum` on. Returns the type, and how C spells it.
    pub fn aggregate(&mut self) -> Option<(Type, String)> {
        let keyword = self.name()?;
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let tag = self.name();
        let spelled = format!("{keyword} {}", tag.unwrap_or("(anonymous)"));
        if !self.in_parameters {
            self.known.declared_tags.insert(spelled.clone());
        }
        let opaque = Type::Opaque(spelled.clone());
        if self.peek() != "{" {
            if !self.in_parameters && !self.known.tags.contains_key(&spelled) {
                let earlier = self
                    .known
                    .early_attributes
                    .entry(spelled.clone())
                    .or_default();
                earlier.add(attributes.packing);
            }
            return Some((opaque, spelled));
        }
        let body = self.bracketed()?;
        self.attributes(&mut attributes)?;
        if let Some(earlier) = self.known.early_attributes.get(&spelled) {
            attributes.packing.add(*earlier);
        }
        // Signatures use a typedef's name rather than the tag; an anonymous member has only its own.
        let name = if self.in_typedef {
            self.peek_name().or(tag)
        } else {
            tag.or(self.peek_name())
        };
        let name = name.unwrap_or("anonymous");
        let defined = match keyword {
            "enum" => self.enumeration(name, body, attributes),
            _ => self.struct_or_union(keyword, name, body, attributes),
        };
        let ty = match defined {
            Some(ty) if !attributes.unknown_layout => ty,
            _ => opaque,
        };
        if let Some(tag) = tag {
            self.note_name(tag);
            self.known.tags.insert(spelled.clone(), ty.clone());
        }
        Some((ty, spelled))
    }

    fn struct_or_union(
        &mut self,
        keyword: &str,
        name: &str,
        body: &'p [Token<'a>],
        attributes: Attributes,
    ) -> Option<Type> {
        // What counts is the limit where the struct opens.
        let pragma_pack = self.known.pack.limit;
        let members = self.within(body, Self::members)?;
        let aggregate = lay_out(
            &self.known.found,
            name,
            keyword == "union",
            &members,
            attributes.packing,
            pragma_pack,
        )?;
        let key = aggregate.key();
        let mut comments = Vec::new();
        for member in members {
            comments.push(member.comment);
            if member.built_in.starts_with("atomic_") {
                let field = (key.clone(), member.name);
                self.known
                    .wording
                    .atomic_fields
                    .insert(field, member.built_in);
            }
        }
        let found = &mut self.known.found;
        found.aggregates.insert(key.clone(), aggregate);
        found.field_comments.insert(key.clone(), comments);
        Some(Type::Aggregate(key))
    }

    fn members(&mut self) -> Option<Vec<FieldLayout>> {
        let mut members = Vec::new();
        while let Some(first) = self.tokens.first() {
            if first.kind == Kind::Pragma {
                self.known.pack.obey(first);
                self.known.pragmas_obeyed += 1;
                self.tokens.split_off_first();
            } else if !self.eat(";") {
                self.member_declaration(&mut members)?;
            }
        }
        Some(members)
    }

    fn member_declaration(&mut self, members: &mut Vec<FieldLayout>) -> Option<()> {
        let start = self.tokens;
        let (base, attributes) = self.specifiers()?;
        // With no declarator, only an anonymous struct or union takes room.
        let is_anonymous = matches!(&*base.spelled, "struct (anonymous)" | "union (anonymous)");
        if self.peek() == ";" && !is_anonymous {
            return Some(());
        }
        let mut declared = Vec::new();
        let mut member_start = start;
        loop {
            let member = self.declarator(base.clone(), attributes)?;
            if member.parameters.is_some() {
                return None;
            }
            declared.push((member, self.read_since(member_start)));
            if !self.eat(",") {
                break;
            }
            member_start = self.tokens;
        }
        let declaration = self.read_since(start);
        for (member, tokens) in declared {
            members.push(FieldLayout {
                name: member.name,
                ty: member.of.ty,
                built_in: member.of.built_in,
                type_align: member.of.align,
                packing: member.attributes.packing,
                comment: self.comments.on_field(tokens, declaration),
            });
        }
        (self.tokens.is_empty() || self.eat(";")).then_some(())
    }

    fn enumeration(
        &mut self,
        name: &str,
        body: &'p [Token<'a>],
        attributes: Attributes,
    ) -> Option<Type> {
        let mut values = Vec::new();
        let mut is_complete = true;
        let mut previous = Some(-1i64);
        let mut previous_in_c = Some(-1i64);
        for item in body.split(|token| token.is(",")) {
            let successor = |value: Option<i64>| value?.checked_add(1);
            (previous, previous_in_c) = match item {
                [] => continue,
                [_] => (successor(previous), successor(previous_in_c)),
                [_, equals, expression @ ..] if equals.is("=") => {
                    (self.enumerator_value(expression), self.integer(expression))
                }
                _ => (None, None),
            };
            let constant = item[0].text.to_string();
            self.note_name(&constant);
            if let Some(value) = previous_in_c {
                self.known.enumerators.insert(constant.clone(), value);
            }
            if let Some(value) = previous {
                self.known.plain_enumerators.insert(constant.clone(), value);
                values.push((constant, value));
            } else {
                is_complete = false;
            }
        }
        let fits_int = values
            .iter()
            .all(|(_, value)| i32::try_from(*value).is_ok());
        let fits_uint = values
            .iter()
            .all(|(_, value)| u32::try_from(*value).is_ok());
        let is_resized = attributes.packing.packed || attributes.packing.aligned.is_some();
        if !is_complete || !(fits_int || fits_uint) || is_resized {
            return None;
        }
        let enumeration = Enumeration {
            name: name.into(),
            values,
        };
        let key = enumeration.key();
        self.known
            .found
            .enumerations
            .insert(key.clone(), enumeration);
        Some(Type::Enumeration(key))
    }

    /// C's value, except that `1 << 31` is positive and `~0u` negative. The 32 bits are the same,
    /// and the sign is part of an enum's key and decides its Rust type, neither of which may change.
    fn enumerator_value(&mut self, expression: &'p [Token<'a>]) -> Option<i64> {
        let plain = self.plain_integer(expression)?;
        let value = self.integer(expression).unwrap_or(plain);
        let fits = |value: i64| i32::try_from(value).is_ok() || u32::try_from(value).is_ok();
        if !fits(plain) || fits(value) && value as u32 == plain as u32 {
            Some(plain)
        } else {
            Some(value)
        }
    }
}
