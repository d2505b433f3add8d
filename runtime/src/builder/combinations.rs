//! A program in each of its declared combinations.

use super::Builder;
use crate::request::Request;
use crate::{AsContext, Error, ErrorKind, load};

/// One combination of one program, on the devices that it is for.
pub(crate) struct CombinationLoad {
    pub builder: Builder,
    /// For those of the devices that have what it requires.
    pub requests: Vec<Request>,
    /// Whether it may not be meant to compile.
    is_optional: bool,
}

impl CombinationLoad {
    fn new(builder: Builder, mut requests: Vec<Request>, is_optional: bool) -> Self {
        requests.retain(|request| {
            let has = |extension: &String| request.device.identity.has_extension(extension);
            request.resolved.requires().iter().all(has)
        });
        Self {
            builder,
            requests,
            is_optional,
        }
    }

    /// Whether the compiler refused the defines, or an export did.
    fn is_refusal(error: &Error) -> bool {
        matches!(error.kind(), ErrorKind::Build | ErrorKind::Input)
    }

    fn is_candidate(&self) -> bool {
        self.builder
            .declaration
            .is_some_and(|known| !known.candidates.is_empty())
    }

    /// Whether this error of its load says only that it is no program for the device.
    pub fn may_fail_with(&self, error: &Error) -> bool {
        self.is_optional && Self::is_refusal(error) || self.is_candidate() && error.is_dropout()
    }

    /// Only a load can tell whether an optional combination or a candidate is a program.
    fn is_refused(&self) -> bool {
        if self.is_candidate() {
            let loaded = self
                .builder
                .load_candidate(&Vec::new(), &|_| Ok(self.requests.clone()));
            return loaded.is_err_and(|error| self.may_fail_with(&error));
        }
        self.is_optional
            && load::on_each(self.requests.clone())
                .iter()
                .any(|outcome| outcome.loaded.as_ref().is_err_and(Self::is_refusal))
    }
}

impl Builder {
    /// Those that are for any device of `context`. A program that is not declared has one.
    pub(crate) fn combination_loads(
        &self,
        context: &impl AsContext,
    ) -> Result<Vec<CombinationLoad>, Error> {
        let Some(declaration) = self.declaration else {
            let requests = self.requests(context)?;
            return Ok(vec![CombinationLoad::new(self.clone(), requests, false)]);
        };
        let defaults = self.requests(context)?;
        let mut loads = Vec::new();
        for (index, combination) in declaration.combinations.iter().enumerate() {
            let is_for =
                |request: &Request| declaration.is_for(combination, request.resolved.selected());
            if !defaults.iter().any(is_for) {
                continue;
            }
            let mut builder = self.clone();
            builder.left_to_tuning.clear();
            for (name, value) in combination.defines {
                builder = builder.define(name, value);
            }
            let mut requests = match builder.requests(context) {
                Err(_) if declaration.is_inherited(index) => continue,
                requests => requests?,
            };
            requests.retain(is_for);
            let is_candidate = !declaration.candidates.is_empty();
            requests.retain(|request| {
                let has_dropped_out = is_candidate && load::known_dropout(request).is_some();
                if has_dropped_out {
                    builder.note_load(request);
                }
                !has_dropped_out
            });
            let is_optional = declaration.is_optional(index);
            loads.push(CombinationLoad::new(builder, requests, is_optional));
        }
        Ok(loads)
    }

    /// See [`Recipe::combinations`](crate::Recipe::combinations).
    pub(crate) fn combinations(&self, context: &impl AsContext) -> Result<Vec<Self>, Error> {
        let mut builders: Vec<Self> = Vec::new();
        for load in self.combination_loads(context)? {
            let Some(request) = load.requests.first() else {
                continue;
            };
            let defines = &request.resolved.defines;
            if builders.iter().any(|known| known.defines == *defines) {
                continue;
            }
            if load.is_refused() {
                // No test can do more with it.
                load.builder.note_load(request);
                continue;
            }
            // So that `defines` shows a vendor's values too.
            let mut builder = load.builder;
            for define in defines.iter() {
                builder.set_define(define.clone());
            }
            builders.push(builder);
        }
        Ok(builders)
    }
}
