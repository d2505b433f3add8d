//! Local sizes as they were declared, in which a macro's name can stand for a number.

use crate::{Assumptions, Constant, Item, Spliced, read_exports};
use clbake_data::{Diagnostic, LocalSize, LocalSizes, wire_enum, wire_struct};
use std::fmt;

/// More than any device offers.
const MAX_WORK_GROUP: usize = 1 << 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Side {
    Number(usize),
    Name(String),
}
wire_enum!(Side { 0 => Number(number), 1 => Name(name) });

/// The reverse of `Display`.
impl From<&str> for Side {
    fn from(text: &str) -> Self {
        match text.parse() {
            Ok(number) => Self::Number(number),
            Err(_) => Self::Name(text.into()),
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeclaredSize {
    /// `None` stands for every kernel.
    pub kernel: Option<String>,
    /// One to three.
    pub sides: Vec<Side>,
}
wire_struct!(DeclaredSize { kernel, sides });

impl DeclaredSize {
    /// The size with each name's value taken from `value_of`.
    pub fn with_values(
        &self,
        value_of: impl Fn(&str) -> Result<usize, Diagnostic>,
    ) -> Result<LocalSize, Diagnostic> {
        let mut size = [1; 3];
        for (number, side) in size.iter_mut().zip(&self.sides) {
            *number = match side {
                Side::Number(number) => *number,
                Side::Name(name) => value_of(name)?,
            };
        }
        if size.into_iter().fold(1, usize::saturating_mul) > MAX_WORK_GROUP {
            let message = format!("a work-group can have at most {MAX_WORK_GROUP} items");
            return Err(Diagnostic::error(message));
        }
        Ok(LocalSize {
            kernel: self.kernel.clone(),
            size,
        })
    }
}

/// The sizes, unless any of them holds a name.
pub fn plain_sizes(declared: &[DeclaredSize]) -> Option<LocalSizes> {
    let mut sizes = LocalSizes::default();
    for size in declared {
        let size = size.with_values(|name| Err(Diagnostic::error(name)));
        sizes.declared.push(size.ok()?);
    }
    Some(sizes)
}

/// Reads the names' values from the program. An error comes with the index of its size.
pub fn read_sizes(
    declared: &[DeclaredSize],
    program: &Spliced,
    assumptions: &Assumptions,
) -> Result<LocalSizes, (usize, Diagnostic)> {
    let (mut names, mut first_users) = (Vec::new(), Vec::new());
    for (index, size) in declared.iter().enumerate() {
        for side in &size.sides {
            if let Side::Name(name) = side {
                names.push(name.clone());
                first_users.push(index);
            }
        }
    }
    let items = match read_exports(program, assumptions, &names) {
        Ok(exports) => exports.items,
        Err(mut errors) => {
            let (name, diagnostic) = errors.swap_remove(0);
            return Err((first_users.get(name).copied().unwrap_or(0), diagnostic));
        }
    };
    let value_of = |name: &str| {
        let index = names.iter().position(|known| known == name);
        side_of(name, index.and_then(|index| items.get(index)))
    };
    let mut sizes = LocalSizes::default();
    for (index, size) in declared.iter().enumerate() {
        let size = size.with_values(value_of).map_err(|error| (index, error))?;
        sizes.declared.push(size);
    }
    Ok(sizes)
}

fn side_of(name: &str, item: Option<&Item>) -> Result<usize, Diagnostic> {
    let found = match item {
        Some(Item::Constant(value) | Item::EnumValue(value, _)) => match *value {
            Constant::Integer(_, number @ 1..) => {
                return Ok(number.try_into().unwrap_or(usize::MAX));
            }
            other => other.to_string(),
        },
        _ => "a type".into(),
    };
    Err(Diagnostic::error(format!(
        "a local size is made of whole numbers from 1, and `{name}` is {found}"
    )))
}
