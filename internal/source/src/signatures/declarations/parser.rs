//! C's grammar of specifiers and declarators.

use super::Declarations;
use super::comment::Comments;
use crate::signatures::layout::{AggregatePacking, MAX_NESTING};
use crate::signatures::wording::WrittenArg;
use crate::tokens::lexer::{Kind, Token, closing, join};
use crate::{Scalar, Space, Type};
use std::collections::HashMap;

/// A type with what was written around it.
#[derive(Clone)]
pub struct Qualified {
    pub ty: Type,
    pub space: Space,
    pub spelled: String,
    /// Of a pointer or an array: how its element is spelled.
    pub element: String,
    /// The built-in type under all typedefs, with an image's access qualifier.
    pub built_in: String,
    /// From an `aligned` attribute on a typedef.
    pub align: Option<u64>,
}

impl Qualified {
    fn plain(ty: Type, spelled: &str) -> Self {
        Self {
            ty,
            space: Space::Private,
            spelled: spelled.into(),
            element: String::new(),
            built_in: spelled.into(),
            align: None,
        }
    }

    fn pointer(self) -> Option<Self> {
        Some(Self {
            ty: Type::Pointer(self.space, nested(self.ty)?),
            space: Space::Private,
            spelled: format!("{}*", self.spelled),
            element: self.spelled,
            built_in: self.built_in,
            align: None,
        })
    }

    fn array(self, length: u64) -> Option<Self> {
        let mut spelled = self.spelled.clone();
        let before_lengths = spelled.find('[').unwrap_or(spelled.len());
        spelled.insert_str(before_lengths, &format!("[{length}]"));
        Some(Self {
            ty: Type::Array(nested(self.ty)?, length),
            spelled,
            element: self.spelled,
            ..self
        })
    }
}

#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub packing: AggregatePacking,
    pub work_group: Option<[usize; 3]>,
    pub lanes: Option<u64>,
    /// Set by an attribute that changes a layout in a way that is not followed here.
    pub unknown_layout: bool,
}

pub struct Declarator {
    pub name: String,
    pub of: Qualified,
    pub parameters: Option<Vec<(Declarator, WrittenArg)>>,
    pub attributes: Attributes,
    /// Only a parameter has one.
    pub comment: String,
}

pub struct Parser<'p, 'a> {
    pub(super) known: &'p mut Declarations,
    pub tokens: &'p [Token<'a>],
    pub comments: Comments<'p, 'a>,
    /// Whether a device's own macros could change this declaration.
    varies: bool,
    pub in_typedef: bool,
    pub in_parameters: bool,
    /// The value of each `sizeof`, by its operand's first token.
    pub sizes: HashMap<*const Token<'a>, Option<u64>>,
    depth: usize,
}

impl<'p, 'a> Parser<'p, 'a> {
    pub fn new(known: &'p mut Declarations, tokens: &'p [Token<'a>], varies: bool) -> Self {
        Self {
            known,
            tokens,
            comments: Comments::default(),
            varies,
            in_typedef: false,
            in_parameters: false,
            sizes: HashMap::new(),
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
            self.define_type(declared);
            self.expect(",")?;
        }
    }

    fn define_type(&mut self, declared: Declarator) {
        self.note_name(&declared.name);
        let aligned = declared.attributes.packing.aligned;
        if let Some(align) = aligned {
            self.known.realigned.push((declared.of.ty.clone(), align));
        }
        let typedef = Qualified {
            spelled: declared.name.clone(),
            align: aligned.or(declared.of.align),
            ..declared.of
        };
        self.known.typedefs.insert(declared.name, typedef);
    }

    pub fn note_name(&mut self, name: &str) {
        if self.varies {
            self.known.varying.insert(name.into());
        }
    }

    pub fn peek(&self) -> &'p str {
        self.tokens.first().map_or("", |token| &token.text)
    }

    pub fn peek_name(&self) -> Option<&'p str> {
        match self.tokens.first() {
            Some(token) if token.kind == Kind::Name => Some(&token.text),
            _ => None,
        }
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.peek() == text && self.tokens.split_off_first().is_some()
    }

    pub fn expect(&mut self, text: &str) -> Option<()> {
        if self.eat(text) { Some(()) } else { None }
    }

    pub fn name(&mut self) -> Option<&'p str> {
        let name = self.peek_name()?;
        self.tokens.split_off_first();
        Some(name)
    }

    /// The tokens that were consumed since `start` was left to read.
    pub fn read_since(&self, start: &'p [Token<'a>]) -> &'p [Token<'a>] {
        &start[..start.len() - self.tokens.len()]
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
        if self.depth == MAX_NESTING {
            return None;
        }
        let outer_tokens = std::mem::replace(&mut self.tokens, tokens);
        let was_in_typedef = std::mem::take(&mut self.in_typedef);
        let was_in_parameters = self.in_parameters;
        self.depth += 1;
        let parsed = parse(self);
        let is_whole = self.tokens.is_empty();
        self.depth -= 1;
        self.tokens = outer_tokens;
        self.in_typedef = was_in_typedef;
        self.in_parameters = was_in_parameters;
        if is_whole { parsed } else { None }
    }

    pub fn specifiers(&mut self) -> Option<(Qualified, Attributes)> {
        let mut base = None;
        let mut space = None;
        let mut access = None;
        let mut is_pipe = false;
        let mut attributes = Attributes::default();
        let mut integer_words: Vec<&str> = Vec::new();
        loop {
            self.attributes(&mut attributes)?;
            let Some(word) = self.peek_name() else { break };
            let unnamed = base.is_none() && integer_words.is_empty();
            match word {
                "typedef" => self.in_typedef = true,
                "pipe" if unnamed => is_pipe = true,
                "signed" | "unsigned" | "char" | "short" | "int" | "long" => {
                    integer_words.push(word)
                }
                "struct" | "union" | "enum" if unnamed => {
                    let (ty, spelled) = self.aggregate()?;
                    base = Some(Qualified::plain(ty, &spelled));
                    continue;
                }
                _ if is_access(word) => access = Some(word),
                _ if is_qualifier(word) => space = address_space(word).or(space),
                _ if unnamed => base = Some(self.named_type(word)),
                _ => break,
            }
            self.tokens.split_off_first();
        }
        let mut base = match (base, integer_words.is_empty()) {
            (Some(base), true) => base,
            (None, false) => {
                let ty = integer(&integer_words);
                Qualified::plain(ty.clone(), &ty.to_string())
            }
            _ => return None,
        };
        self.known.complete(&mut base.ty);
        base.space = space.unwrap_or(base.space);
        if let (Some(access), Type::Image(name)) = (access, &base.ty) {
            base.built_in = format!("{access} {name}");
        }
        if is_pipe {
            base.ty = Type::Opaque("pipe".into());
        }
        Some((base, attributes))
    }

    fn named_type(&self, name: &str) -> Qualified {
        if let Some(typedef) = self.known.typedefs.get(name) {
            return typedef.clone();
        }
        let ty = Type::built_in(name).unwrap_or_else(|| Type::Opaque(name.into()));
        Qualified::plain(ty, name)
    }

    pub fn declarator(
        &mut self,
        mut of: Qualified,
        mut attributes: Attributes,
    ) -> Option<Declarator> {
        loop {
            self.attributes(&mut attributes)?;
            if self.eat("*") {
                of = of.pointer()?;
            } else if is_qualifier(self.peek()) {
                of.space = address_space(self.name()?).unwrap_or(of.space);
            } else {
                break;
            }
        }
        let (inner, name) = if self.peek() == "(" {
            (Some(self.bracketed()?), "")
        } else {
            (None, self.name().unwrap_or_default())
        };
        let mut lengths = Vec::new();
        let mut parameters = None;
        loop {
            self.attributes(&mut attributes)?;
            match self.peek() {
                "[" => lengths.push(self.array_length()?),
                "(" if parameters.is_none() => {
                    let list = self.bracketed()?;
                    parameters = Some(self.within(list, Self::parameters)?);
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
            of = of.array(length)?;
        }
        let Some(inner) = inner else {
            return Some(Declarator {
                name: name.into(),
                of,
                parameters,
                attributes,
                comment: String::new(),
            });
        };
        let declared = self.within(inner, |parser| parser.declarator(of, attributes))?;
        Some(Declarator {
            parameters: parameters.or(declared.parameters),
            ..declared
        })
    }

    /// An unknown length is one that no layout accepts. As a parameter, the array still decays to a pointer.
    fn array_length(&mut self) -> Option<u64> {
        let expression = self.bracketed()?;
        let length = self.layout_number(expression).unwrap_or(-1);
        Some(length.try_into().unwrap_or(u64::MAX))
    }

    fn parameters(&mut self) -> Option<Vec<(Declarator, WrittenArg)>> {
        self.in_parameters = true;
        let mut parameters = Vec::new();
        while !self.tokens.is_empty() {
            let start = self.tokens;
            let (base, attributes) = self.specifiers()?;
            let mut declared = self.declarator(base.clone(), attributes)?;
            let tokens = self.read_since(start);
            declared.comment = self.comments.on(tokens);
            let is_tag = base.spelled.starts_with("struct ") || base.spelled.starts_with("union ");
            let written = WrittenArg {
                text: join(tokens),
                has_own_tag: is_tag && !self.known.declared_tags.contains(&base.spelled),
                is_incomplete: false,
                base_depth: base.ty.innermost().1,
                base: base.spelled,
                built_in: base.built_in,
            };
            parameters.push((declared, written));
            if !self.tokens.is_empty() {
                self.expect(",")?;
            }
        }
        Some(parameters)
    }
}

/// `ty` as the inside of a pointer or an array, unless that would nest too deep.
fn nested(ty: Type) -> Option<Box<Type>> {
    (ty.innermost().1 < MAX_NESTING).then(|| Box::new(ty))
}

fn address_space(word: &str) -> Option<Space> {
    let word = word.strip_prefix("__").unwrap_or(word);
    [Space::Private, Space::Global, Space::Constant, Space::Local]
        .into_iter()
        .find(|space| space.name() == word)
}

/// `const` for `__const` and `__const__`.
fn bare(word: &str) -> &str {
    match word.strip_prefix("__") {
        Some(word) => word.trim_end_matches("__"),
        None => word,
    }
}

fn is_access(word: &str) -> bool {
    matches!(bare(word), "read_only" | "write_only" | "read_write")
}

fn is_qualifier(word: &str) -> bool {
    address_space(word).is_some()
        || is_access(word)
        || matches!(
            bare(word),
            "const" | "volatile" | "restrict" | "kernel" | "inline"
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
