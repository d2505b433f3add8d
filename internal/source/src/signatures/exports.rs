//! Reads constants and types by name, whether or not a kernel uses them.

use crate::macros::expand::Runaway;
use crate::preprocessing::preprocess::{Choice, Meaning, Preprocessor, refusal};
use crate::signatures::declarations::Declarations;
use crate::signatures::top_level::read_declarations;
use crate::tokens::lexer::{Kind, Token, join};
use crate::{Assumptions, Constant, Scalar, Signatures, Spliced, Type};
use clbake_data::{Diagnostic, wire_enum, wire_struct};
use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    /// An object-like macro, as it stands at the end of the program.
    Constant(Constant),
    /// An enum's value, and the key of that enum unless it has no name.
    EnumValue(Constant, Option<String>),
    /// A typedef, struct, union or enum, whose layout is known.
    Type(Type),
}
wire_enum!(Item { 0 => Constant(value), 1 => EnumValue(value, key), 2 => Type(ty) });

impl Item {
    pub fn constant(&self) -> Option<Constant> {
        match self {
            Self::Constant(value) | Self::EnumValue(value, _) => Some(*value),
            Self::Type(_) => None,
        }
    }

    /// Whether Rust code that was made from this one is right for `other` too.
    pub fn agrees_with(&self, other: &Self) -> bool {
        match (self.constant(), other.constant()) {
            (Some(own), Some(other)) => own.is_same_number(other),
            _ => self == other,
        }
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(value) | Self::EnumValue(value, _) => value.fmt(f),
            Self::Type(ty) => write!(f, "the type `{ty}`"),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Exports {
    /// One for each name, in order.
    pub items: Vec<Item>,
    /// The structs, unions and enums that the items need, under the keys that signatures use. It has no kernels.
    pub types: Signatures,
}
wire_struct!(Exports { items, types });

/// `None` if the program has no such name.
pub type FoundItem = Result<Option<Item>, Diagnostic>;

/// A name is looked for among macros, then enums' values, then typedefs, then tags.
pub fn read_items(
    program: &Spliced,
    assumptions: &Assumptions,
    names: &[String],
) -> Result<Vec<FoundItem>, Diagnostic> {
    Ok(find(program, assumptions, names)?.0)
}

fn find(
    program: &Spliced,
    assumptions: &Assumptions,
    names: &[String],
) -> Result<(Vec<FoundItem>, Declarations), Diagnostic> {
    let ran_away = |runaway: Runaway| refusal(program, &runaway);
    let mut preprocessor = Preprocessor::new(program.text(), assumptions, Choice::Typical(&[]));
    let mut declarations =
        read_declarations(program.text(), assumptions, &mut preprocessor).map_err(ran_away)?;
    let mut all = Vec::new();
    for name in names {
        let item = match preprocessor.meaning_of(name).map_err(ran_away)? {
            Meaning::Undefined => declared(&declarations, name),
            Meaning::UpToDevice => Err(depends_on_device(name)),
            Meaning::FunctionLike => Err(format!(
                "`{name}` is a macro with parameters, not a constant"
            )),
            Meaning::Tokens(tokens) => expanded(&mut declarations, name, &tokens),
        };
        all.push(item.map_err(|message| {
            let line = preprocessor.line_of_macro(name);
            Diagnostic::error(message).at(line.and_then(|line| program.place_of_line(line, 0)))
        }));
    }
    Ok((all, declarations))
}

pub fn no_such_name(name: &str) -> Diagnostic {
    Diagnostic::error(format!(
        "the program has no macro, enum value or type `{name}` outside its functions"
    ))
}

/// Like [`read_items`], for names that must all be there. Each error comes with the index of its name.
pub fn read_exports(
    program: &Spliced,
    assumptions: &Assumptions,
    names: &[String],
) -> Result<Exports, Vec<(usize, Diagnostic)>> {
    let (found, declarations) =
        find(program, assumptions, names).map_err(|error| vec![(0, error)])?;
    let (mut items, mut errors) = (Vec::new(), Vec::new());
    for (index, (name, item)) in names.iter().zip(found).enumerate() {
        match item {
            Ok(Some(item)) => items.push(item),
            Ok(None) => errors.push((index, no_such_name(name))),
            Err(error) => errors.push((index, error)),
        }
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    let mut roots = Vec::new();
    for item in &items {
        match item {
            Item::Type(ty) => roots.push(ty.clone()),
            Item::EnumValue(_, Some(key)) => roots.push(Type::Enumeration(key.clone())),
            _ => {}
        }
    }
    let mut types = declarations.into_types();
    types.keep_types_of(roots);
    Ok(Exports { items, types })
}

fn depends_on_device(name: &str) -> String {
    format!(
        "`{name}` depends on the device, so it has no one value in Rust; fix it with a define or `requires`"
    )
}

fn expanded(
    declarations: &mut Declarations,
    name: &str,
    tokens: &[Token<'_>],
) -> Result<Option<Item>, String> {
    if tokens.iter().any(|token| declarations.varies(&token.text)) {
        return Err(depends_on_device(name));
    }
    if let Some(value) = declarations.evaluate(tokens) {
        return Ok(Some(Item::Constant(value)));
    }
    match tokens {
        [] => Err(format!("`{name}` is defined as nothing, not as a constant")),
        // As in `#define real float`.
        [word] if word.kind == Kind::Name && declarations.type_named(&word.text).is_some() => {
            declared(declarations, &word.text)
        }
        _ => {
            let text: String = join(tokens).chars().take(100).collect();
            Err(format!(
                "`{name}` is `{text}`, which is no constant integer or floating expression"
            ))
        }
    }
}

fn declared(declarations: &Declarations, name: &str) -> Result<Option<Item>, String> {
    if declarations.varies(name) {
        return Err(depends_on_device(name));
    }
    if let Some((value, key)) = declarations.enumerator(name) {
        return Ok(Some(Item::EnumValue(Constant::enumerator(value), key)));
    }
    match declarations.type_named(name) {
        Some(ty) if declarations.has_layout(&ty) => Ok(Some(Item::Type(ty))),
        Some(_) => Err(format!(
            "`{name}` has no Rust type: its layout is unknown, or differs between devices"
        )),
        None => Ok(None),
    }
}

/// The value of `name` in the type that Rust code has for it. With none given, that is its own.
pub fn constant_as(
    name: &str,
    item: &Item,
    scalar: Option<Scalar>,
) -> Result<Constant, Diagnostic> {
    let Some(value) = item.constant() else {
        return Err(Diagnostic::error(format!(
            "`{name}` is {item}, not a constant"
        )));
    };
    let scalar = scalar.unwrap_or(value.scalar());
    value.exactly_as(scalar).ok_or_else(|| {
        Diagnostic::error(format!(
            "`{name}` is {value}, which does not fit `{}`, its type under the default defines",
            scalar.name()
        ))
    })
}
