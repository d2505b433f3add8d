//! C's grammar of specifiers, declarators and attributes.

use super::Declarations;
use crate::macros::arithmetic;
use crate::signatures::layout::{MAX_NESTING, Packing};
use crate::tokens::lexer::{Kind, Token, closing};
use crate::{Scalar, Space, Type};

/// A type with what was written around it.
#[derive(Clone)]
pub struct Qualified {
    pub ty: Type,
    pub space: Space,
    pub spelled: String,
    /// From an `aligned` attribute on a typedef.
    pub align: Option<u64>,
}

#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub packing: Packing,
    pub work_group: Option<[usize; 3]>,
    lanes: Option<u64>,
    /// Set by an attribute that changes a layout in a way that is not followed here.
    pub unknown_layout: bool,
}

pub struct Declarator {
    pub name: String,
    pub of: Qualified,
    pub parameters: Option<Vec<Declarator>>,
    pub attributes: Attributes,
}

pub struct Parser<'p, 'a> {
    pub(super) known: &'p mut Declarations,
    pub tokens: &'p [Token<'a>],
    /// Whether a device's own macros could change this declaration.
    varies: bool,
    pub in_typedef: bool,
    pub depth: usize,
}

impl<'p, 'a> Parser<'p, 'a> {
    pub fn new(known: &'p mut Declarations, tokens: &'p [Token<'a>], varies: bool) -> Self {
        Self {
            known,
            tokens,
            varies,
            in_typedef: false,
            depth: 0,
        }
    }

    /// Records the types that the declaration defines, and returns the first thing that it declares.
    pub fn top_level(&mut self) -> Option<Declarator> {
        let (base, attributes) = self.specifiers()?;
        loop {
            let declared = self.declarator(base.clone(), attributes)?;
            if !self.in_typedef {
                return self.tokens.is_empty().then_some(declared);
            }
            let Declarator {
                name,
                of,
                attributes,
                ..
            } = declared;
            self.note_name(&name);
            let align = attributes.packing.aligned.or(of.align);
            self.known.typedefs.insert(
                name.clone(),
                Qualified {
                    spelled: name,
                    align,
                    ..of
                },
            );
            self.expect(",")?;
        }
    }

    pub fn note_name(&mut self, name: &str) {
        if self.varies {
            self.known.varying.insert(name.into());
        }
    }

    pub fn peek(&self) -> &'p str {
        self.tokens.first().map_or("", |token| &token.text)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.peek() == text && self.tokens.split_off_first().is_some()
    }

    pub fn expect(&mut self, text: &str) -> Option<()> {
        self.eat(text).then_some(())
    }

    pub fn name(&mut self) -> Option<&'p str> {
        self.tokens
            .first()
            .filter(|token| token.kind == Kind::Name)?;
        self.tokens.split_off_first().map(|token| &*token.text)
    }

    /// Consumes the bracket that comes next up to its partner, and returns what is between them.
    pub fn bracketed(&mut self) -> Option<&'p [Token<'a>]> {
        let close = closing(self.tokens, 0)?;
        self.tokens.split_off(..=close)?.get(1..close)
    }

    /// Parses all of `tokens`, then goes on from where it was.
    pub fn within<T>(
        &mut self,
        tokens: &'p [Token<'a>],
        parse: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let outer = (self.tokens, self.in_typedef);
        (self.tokens, self.in_typedef) = (tokens, false);
        self.depth += 1;
        let parsed = if self.depth <= MAX_NESTING {
            parse(self).filter(|_| self.tokens.is_empty())
        } else {
            None
        };
        self.depth -= 1;
        (self.tokens, self.in_typedef) = outer;
        parsed
    }

    pub fn specifiers(&mut self) -> Option<(Qualified, Attributes)> {
        let plain = |ty: Type, spelled: &str| Qualified {
            ty,
            space: Space::Private,
            spelled: spelled.into(),
            align: None,
        };
        let (mut base, mut space, mut is_pipe) = (None, None, false);
        let mut attributes = Attributes::default();
        let mut integer_words: Vec<&str> = Vec::new();
        loop {
            self.attributes(&mut attributes)?;
            let word = self.peek();
            let unnamed = base.is_none() && integer_words.is_empty();
            match word {
                "typedef" => self.in_typedef = true,
                "pipe" if unnamed => is_pipe = true,
                "signed" | "unsigned" | "char" | "short" | "int" | "long" => {
                    integer_words.push(word)
                }
                "struct" | "union" | "enum" if unnamed => {
                    let (ty, spelled) = self.aggregate()?;
                    base = Some(plain(ty, &spelled));
                    continue;
                }
                _ if is_qualifier(word) => space = address_space(word).or(space),
                _ if unnamed
                    && self
                        .tokens
                        .first()
                        .is_some_and(|token| token.kind == Kind::Name) =>
                {
                    let unknown = || {
                        plain(
                            Type::built_in(word).unwrap_or_else(|| Type::Opaque(word.into())),
                            word,
                        )
                    };
                    base = Some(
                        self.known
                            .typedefs
                            .get(word)
                            .cloned()
                            .unwrap_or_else(unknown),
                    );
                }
                _ => break,
            }
            self.tokens.split_off_first();
        }
        let mut base = match (base, integer_words.is_empty()) {
            (Some(base), true) => base,
            (None, false) => {
                let ty = integer(&integer_words);
                plain(ty.clone(), &ty.to_string())
            }
            _ => return None,
        };
        self.known.complete(&mut base.ty);
        base.space = space.unwrap_or(base.space);
        if is_pipe {
            base.ty = Type::Opaque("pipe".into());
        }
        Some((base, attributes))
    }

    pub fn declarator(
        &mut self,
        mut of: Qualified,
        mut attributes: Attributes,
    ) -> Option<Declarator> {
        loop {
            self.attributes(&mut attributes)?;
            if self.eat("*") {
                of = Qualified {
                    ty: wrap(of.ty, |ty| Type::Pointer(of.space, ty))?,
                    space: Space::Private,
                    spelled: of.spelled + "*",
                    align: None,
                };
            } else if is_qualifier(self.peek()) {
                of.space = address_space(self.name()?).unwrap_or(of.space);
            } else {
                break;
            }
        }
        let inner = if self.peek() == "(" {
            Some(self.bracketed()?)
        } else {
            None
        };
        let name = if inner.is_none() {
            self.name().unwrap_or_default()
        } else {
            ""
        };
        let (mut lengths, mut parameters) = (Vec::new(), None);
        loop {
            self.attributes(&mut attributes)?;
            match self.peek() {
                "[" => lengths.push(self.bracketed().map(|length| self.integer(length))?),
                "(" if parameters.is_none() => {
                    parameters = Some(
                        self.bracketed()
                            .and_then(|list| self.within(list, Self::parameters))?,
                    )
                }
                _ => break,
            }
        }
        if let Some(lanes) = attributes.lanes.take() {
            of.ty = match of.ty {
                Type::Scalar(scalar) if (1..=16).contains(&lanes) => Type::Vector(scalar, lanes),
                _ => Type::Opaque("vector".into()),
            };
        }
        if attributes.unknown_layout {
            of.ty = Type::Opaque(format!("{} with attributes", of.spelled));
        }
        for length in lengths.into_iter().rev() {
            // No layout accepts this length, yet as a parameter the array still decays to a pointer.
            let length = length
                .and_then(|length| length.try_into().ok())
                .unwrap_or(u64::MAX);
            of.ty = wrap(of.ty, |ty| Type::Array(ty, length))?;
            of.spelled.insert_str(
                of.spelled.find('[').unwrap_or(of.spelled.len()),
                &format!("[{length}]"),
            );
        }
        match inner {
            Some(inner) => {
                let declared = self.within(inner, |parser| parser.declarator(of, attributes))?;
                Some(Declarator {
                    parameters: parameters.or(declared.parameters),
                    ..declared
                })
            }
            None => Some(Declarator {
                name: name.into(),
                of,
                parameters,
                attributes,
            }),
        }
    }

    fn parameters(&mut self) -> Option<Vec<Declarator>> {
        let mut parameters = Vec::new();
        while !self.tokens.is_empty() {
            let (base, attributes) = self.specifiers()?;
            parameters.push(self.declarator(base, attributes)?);
            (self.eat(",") || self.tokens.is_empty()).then_some(())?;
        }
        Some(parameters)
    }

    pub fn attributes(&mut self, found: &mut Attributes) -> Option<()> {
        while self.eat("__attribute__") || self.eat("__attribute") {
            let outer = self.bracketed()?;
            let list = outer.get(1..outer.len().checked_sub(1)?)?;
            self.within(list, |parser| {
                while !parser.tokens.is_empty() {
                    if !parser.eat(",") {
                        parser.attribute(found)?;
                    }
                }
                Some(())
            })?;
        }
        Some(())
    }

    fn attribute(&mut self, found: &mut Attributes) -> Option<()> {
        let name = self.name()?.trim_matches('_');
        let operands = if self.peek() == "(" {
            self.bracketed()?
        } else {
            &[]
        };
        let numbers = |parser: &mut Self| -> Option<Vec<u64>> {
            operands
                .split(|token| token.is(","))
                .map(|operand| parser.integer(operand)?.try_into().ok())
                .collect()
        };
        match name {
            "packed" => found.packing.packed = true,
            "aligned" | "ext_vector_type" | "reqd_work_group_size" => {
                match (name, numbers(self).as_deref()) {
                    ("aligned", Some([align])) if align.is_power_of_two() => {
                        found.packing.aligned = found.packing.aligned.max(Some(*align))
                    }
                    ("ext_vector_type", Some([lanes])) => found.lanes = Some(*lanes),
                    ("reqd_work_group_size", Some(size @ [_, _, _])) if !size.contains(&0) => {
                        found.work_group = Some([0, 1, 2].map(|axis| size[axis] as usize))
                    }
                    ("reqd_work_group_size", _) => {}
                    _ => found.unknown_layout = true,
                }
            }
            "vector_size" | "mode" | "address_space" => found.unknown_layout = true,
            _ => {}
        }
        Some(())
    }

    /// The value of an expression over literals, enumerators, `sizeof(type)` and casts to `int`, in 64 bits throughout.
    pub fn wide_integer(&mut self, mut tokens: &'p [Token<'a>]) -> Option<i64> {
        let mut plain = Vec::new();
        while let Some(token) = tokens.split_off_first() {
            match tokens {
                [word, close, rest @ ..] if token.is("(") && word.is("int") && close.is(")") => {
                    tokens = rest
                }
                _ if token.is("sizeof") => {
                    let close = closing(tokens, 0)?;
                    let operand = tokens.split_off(..=close)?.get(1..close)?;
                    let measured = self.within(operand, |parser| {
                        parser
                            .specifiers()
                            .and_then(|(base, attributes)| parser.declarator(base, attributes))
                    })?;
                    plain.push(token.with(
                        Kind::Number,
                        self.known.found.layout(&measured.of.ty)?.0.to_string(),
                    ));
                }
                _ => plain.push(token.clone()),
            }
        }
        arithmetic::evaluate(&plain, &|name| self.known.enumerators.get(name).copied())
    }
}

fn wrap(ty: Type, around: impl FnOnce(Box<Type>) -> Type) -> Option<Type> {
    (ty.innermost().1 < MAX_NESTING).then(|| around(Box::new(ty)))
}

fn address_space(word: &str) -> Option<Space> {
    let word = word.strip_prefix("__").unwrap_or(word);
    [Space::Private, Space::Global, Space::Constant, Space::Local]
        .into_iter()
        .find(|space| space.name() == word)
}

fn is_qualifier(word: &str) -> bool {
    let bare = word
        .strip_prefix("__")
        .map_or(word, |word| word.trim_end_matches("__"));
    address_space(word).is_some()
        || matches!(
            bare,
            "const"
                | "volatile"
                | "restrict"
                | "kernel"
                | "inline"
                | "read_only"
                | "write_only"
                | "read_write"
        )
        || matches!(word, "static" | "extern" | "register" | "__extension__")
}

fn integer(words: &[&str]) -> Type {
    if words.iter().filter(|word| **word == "long").count() > 1 {
        return Type::Opaque("long long".into());
    }
    let width = ["char", "short", "long"]
        .into_iter()
        .find(|width| words.contains(width))
        .unwrap_or("int");
    let sign = if words.contains(&"unsigned") { "u" } else { "" };
    Type::Scalar(Scalar::named(&format!("{sign}{width}")).unwrap_or(Scalar::Int))
}
