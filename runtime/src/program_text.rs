//! What a loaded program's text says, as far as typed launches depend on it.
//!
//! For a declared combination the build has read that, so no start waits for it. Any other program is read here.

use crate::declaration::{Combination, EmbeddedProgram};
use crate::error::Error;
use crate::request::Request;
use clbake_data::wire::Wire;
use clbake_data::{Diagnostic, Digest, LocalSizes};
use clbake_source::{
    Assumptions, Constant, GroupUse, Item, Scalar, Spliced, constant_as, no_such_name, plain_sizes,
    program_digest, read_items, read_sizes,
};
use std::sync::OnceLock;

/// One program, seen through a declaration that need not be its own.
#[derive(Clone, Copy)]
pub struct ProgramText<'r> {
    pub request: &'r Request,
    pub declaration: &'static EmbeddedProgram,
}

impl ProgramText<'_> {
    pub fn combination(self) -> Option<&'static Combination> {
        let found = self
            .declaration
            .combination(self.request.resolved.selected());
        found.filter(|_| !self.request.variables.add_text())
    }

    /// The text that the driver compiled, or why that is not known.
    pub fn text(self) -> Result<(Spliced, Assumptions), Error> {
        let Request {
            resolved,
            variables,
            ..
        } = self.request;
        let tree_digest = Digest::new(self.declaration.tree_digest);
        let (source, requires) = if self.request.usable_il().is_some() {
            return Err(Error::input("the program was loaded from SPIR-V"));
        } else if let Some(source) = resolved.source()? {
            (source, resolved.requires())
        } else if resolved.digest
            == program_digest(tree_digest, &resolved.defines, &resolved.options)
        {
            // An entry that was made from the declaration's files.
            let source = self.declaration.tree().splice(&resolved.defines);
            let requires =
                crate::declaration::owned(&self.declaration.requires(resolved.selected()));
            (source.map_err(Error::in_source)?, requires)
        } else {
            return Err(Error::input("the program was loaded without its source"));
        };
        let assumptions = Assumptions::new(&resolved.options, &requires);
        Ok((source.after(&variables.prelude()?), assumptions))
    }

    /// A kernel's declared sizes, the builder's first. A define can change a macro that they name.
    pub fn local_sizes(self, kernel: &str) -> Result<Vec<[usize; 3]>, Error> {
        let resolved = &self.request.resolved;
        let declared = self.declaration.declared_sizes(resolved.gpu_vendor);
        let known: Option<LocalSizes> =
            plain_sizes(&declared).or_else(|| self.combination()?.sizes());
        let sizes = match known {
            Some(sizes) => sizes,
            None => {
                let (source, assumptions) = self.text()?;
                read_sizes(&declared, &source, &assumptions)
                    .map_err(|(_, mistake)| Error::in_source(mistake))?
            }
        };
        Ok([resolved.own_local_sizes.of(kernel), sizes.of(kernel)].concat())
    }

    /// Rust code has the exports as they were declared, so the program must have them so too, or not at all.
    pub fn check_exports(self) -> Result<(), Error> {
        let exports = self.declaration.exports;
        if exports.is_empty() || self.combination().is_some_and(|known| known.has_exports) {
            return Ok(());
        }
        let names = Vec::from_iter(exports.iter().map(|(name, _)| name.to_string()));
        let found = self.items(&names).map_err(|error| {
            error.reworded(|cause| {
                format!(
                    "the exported `{}` cannot be checked: {cause}",
                    names.join("`, `")
                )
            })
        })?;
        for (&(name, declared), found) in exports.iter().zip(found) {
            let (Some(declared), Some(found)) = (Item::from_bytes(declared), found) else {
                continue;
            };
            if !declared.agrees_with(&found) {
                let remedy = match declared.constant() {
                    Some(_) => "for a value that varies, list it in `constants` instead",
                    None => "for a type that varies, declare `variants`",
                };
                return Err(Error::input(format!(
                    "`{name}` is exported as {declared}, and is {found} in this program; {remedy}"
                )));
            }
        }
        Ok(())
    }

    /// The value of each of the declaration's `constants`.
    pub fn constants(self) -> Result<Vec<Constant>, Error> {
        let declared = self.declaration.constants;
        if declared.is_empty() {
            return Ok(Vec::new());
        }
        let encoded = self.combination().map_or(&[][..], |known| known.constants);
        let mut values = Vec::from_iter(
            encoded
                .iter()
                .filter_map(|bytes| Constant::from_bytes(bytes)),
        );
        if values.len() == declared.len() {
            return Ok(values);
        }
        let names = Vec::from_iter(declared.iter().map(|(name, _)| name.to_string()));
        let found = self.items(&names).map_err(|error| {
            error.reworded(|cause| {
                format!(
                    "the value of `{}` is not known: {cause}",
                    names.join("`, `")
                )
            })
        })?;
        for (&(name, c_type), item) in declared.iter().zip(found) {
            let item = item.ok_or_else(|| no_such_name(name));
            let value = item.and_then(|item| constant_as(name, &item, Scalar::named(c_type)));
            values.push(value.map_err(|mistake| Error::input(mistake.message))?);
        }
        Ok(values)
    }

    fn items(self, names: &[String]) -> Result<Vec<Option<Item>>, Error> {
        let (source, assumptions) = self.text()?;
        let found = read_items(&source, &assumptions, names);
        let all: Result<Vec<Option<Item>>, Diagnostic> =
            found.and_then(|found| found.into_iter().collect());
        all.map_err(|mistake| Error::input(mistake.message))
    }

    /// Whether a kernel does the same at any local size; or why that is not known. `memo` serves all
    /// the kernels of one program.
    pub fn ignores_group(self, kernel: &str, memo: &OnceLock<GroupUse>) -> Result<bool, Error> {
        for declaration in [Some(self.declaration), self.request.resolved.declaration]
            .into_iter()
            .flatten()
        {
            if let Some(combination) = (Self {
                declaration,
                ..self
            })
            .combination()
                && let Some(index) = declaration
                    .kernels
                    .iter()
                    .position(|known| known.name == kernel)
            {
                return Ok(combination.ignores_group.as_bytes().get(index) == Some(&b'y'));
            }
        }
        let group_use = match memo.get() {
            Some(known) => known,
            None => {
                let (source, assumptions) = self.text()?;
                memo.get_or_init(|| GroupUse::read(source.text(), &assumptions))
            }
        };
        Ok(group_use.is_ignored_by(kernel))
    }
}
