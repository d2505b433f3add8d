//! Reads constants and types by name, whether or not a kernel uses them.

use crate::macros::expand::Runaway;
use crate::preprocessing::preprocess::{Choice, Meaning, Preprocessor, refusal};
use crate::signatures::declarations::Declarations;
use crate::signatures::top_level::read_declarations;
use crate::tokens::lexer::{Kind, Token, join};
use crate::{Assumptions, Constant, Diagnostic, Signatures, Spliced, Type, wire_enum, wire_struct};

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

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Exports {
    /// One for each name, in order.
    pub items: Vec<Item>,
    /// The structs, unions and enums that the items need, under the keys that signatures use. It has no kernels.
    pub types: Signatures,
}
wire_struct!(Exports { items, types });

/// A name is looked for among macros, then enums' values, then typedefs, then tags. Each error
/// comes with the index of its name.
pub fn read_exports(
    program: &Spliced,
    assumptions: &Assumptions,
    names: &[String],
) -> Result<Exports, Vec<(usize, Diagnostic)>> {
    let ran_away = |runaway: Runaway| vec![(0, refusal(program, &runaway))];
    let mut preprocessor = Preprocessor::new(program.text(), assumptions, Choice::Typical(&[]));
    let mut declarations =
        read_declarations(program.text(), assumptions, &mut preprocessor).map_err(ran_away)?;
    let (mut items, mut errors) = (Vec::new(), Vec::new());
    for (index, name) in names.iter().enumerate() {
        let item = match preprocessor.meaning_of(name).map_err(ran_away)? {
            Meaning::Undefined => declared(&declarations, name),
            Meaning::UpToDevice => Err(depends_on_device(name)),
            Meaning::FunctionLike => Err(format!(
                "`{name}` is a macro with parameters, not a constant"
            )),
            Meaning::Tokens(tokens) => expanded(&mut declarations, name, &tokens),
        };
        match item {
            Ok(item) => items.push(item),
            Err(message) => {
                let line = preprocessor.line_of_macro(name);
                let place = line.and_then(|line| program.place_of_line(line, 0));
                errors.push((index, Diagnostic::error(message).at(place)));
            }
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
) -> Result<Item, String> {
    if tokens.iter().any(|token| declarations.varies(&token.text)) {
        return Err(depends_on_device(name));
    }
    if let Some(value) = declarations.evaluate(tokens) {
        return Ok(Item::Constant(value));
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

fn declared(declarations: &Declarations, name: &str) -> Result<Item, String> {
    if declarations.varies(name) {
        return Err(depends_on_device(name));
    }
    if let Some((value, key)) = declarations.enumerator(name) {
        return Ok(Item::EnumValue(Constant::enumerator(value), key));
    }
    match declarations.type_named(name) {
        Some(ty) if declarations.has_layout(&ty) => Ok(Item::Type(ty)),
        Some(_) => Err(format!(
            "`{name}` has no Rust type: its layout is unknown, or differs between devices"
        )),
        None => Err(format!(
            "the program has no macro, enum value or type `{name}` outside its functions"
        )),
    }
}
