//! The routes of a load on one device. `docs/concepts.md` has the same table.

use super::attempt::{Attempt, Served};
use super::cached;
use super::embedded::{self, Embedded};
use crate::build_info::{self, Origin};
use crate::error::{Error, ErrorKind};
use crate::on_device::OnDevice;
use crate::program_text::ProgramText;
use crate::request::Request;
use crate::storing::{Binary, NotStored, Permit};
use clbake_driver::finishing::Made;
use clbake_driver::{Built, Readiness};
use clbake_entry::Miss;
use clbake_source::Spliced;

impl<'r> Attempt<'r> {
    /// `twin` has the same program on an identical device.
    pub fn by_any_route(&mut self, twin: Option<&OnDevice>) -> Result<Served, Error> {
        self.check_program()?;
        let embedded = self.embedded_entries();
        self.by_embedded_entry(&embedded.ready)
            .or_else(|| self.by_cache())
            .or_else(|| self.by_twin(twin))
            .or_else(|| self.by_embedded_ptx(&embedded.intermediate))
            .map_or_else(|| self.by_compiling(), Ok)
    }

    fn by_embedded_entry(&mut self, entries: &[Embedded]) -> Option<Served> {
        let request = self.request;
        entries
            .iter()
            .find_map(|entry| self.take(Origin::Embedded, embedded::load(request, *entry)))
    }

    /// After a miss, this process holds the permit to store, and others wait for it.
    fn by_cache(&mut self) -> Option<Served> {
        if self.request.requires_embedded {
            return None;
        }
        let has_suspect = self
            .info
            .misses
            .iter()
            .any(|miss| miss.cause == Miss::DiedLoading);
        if let Some(served) = self.take(Origin::Cache, cached::load(self.request, has_suspect)) {
            return Some(served);
        }
        let permit = self.permit_after_miss();
        let cause = &self.info.misses.last()?.cause;
        // The process that had the permit before may have stored the entry meanwhile.
        if permit.is_ok()
            && matches!(cause, Miss::Absent | Miss::Damaged(_))
            && let Ok(loaded) = cached::load(self.request, has_suspect)
        {
            self.info.misses.pop();
            return self.take(Origin::Cache, Ok(loaded));
        }
        self.permit = Some(permit);
        None
    }

    fn by_twin(&mut self, twin: Option<&OnDevice>) -> Option<Served> {
        let entry = twin
            .filter(|_| !self.request.requires_embedded)?
            .entry_if_cheap()?;
        let loaded = self.request.build_fixed(&entry).map(|built| (built, entry));
        self.take(Origin::Binary, loaded)
    }

    fn by_embedded_ptx(&mut self, entries: &[Embedded]) -> Option<Served> {
        let request = self.request;
        let (built, entry) = entries.iter().find_map(|entry| {
            self.take(
                Origin::Embedded,
                embedded::assemble_and_load(request, *entry),
            )
        })?;
        if let (Some(permit), Some(entry)) = (self.permit.take(), &entry) {
            let stored = permit.and_then(|permit| permit.write(entry, Made::AfterMiss));
            self.info.set_stored(stored);
        }
        Some((built, entry))
    }

    fn by_compiling(&mut self) -> Result<Served, Error> {
        // The cache's route is passed over, and leaves no permit, only where embedded code is required.
        let Some(permit) = self.permit.take() else {
            return Err(self.refusal());
        };
        let (built, source) = self.compile()?;
        let permit = permit.and_then(|permit| permit.unless_slow(&built));
        let compiled = self.store(permit, built, source.as_ref(), Binary::ReadIfSafe);
        Ok(self.by_what_was_stored().unwrap_or(compiled))
    }

    fn embedded_entries(&mut self) -> embedded::Candidates {
        let mut candidates = embedded::candidates(self.request);
        if let Some(cause) = candidates.miss.take() {
            self.pass_over(Origin::Embedded, cause);
        }
        candidates
    }

    fn check_program(&self) -> Result<(), Error> {
        for extension in self.request.resolved.requires() {
            if !self.request.device.identity.has_extension(&extension) {
                let message = format!("the device lacks the required extension {extension}");
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
        }
        let request = self.request;
        match request.resolved.declaration {
            Some(declaration) => ProgramText {
                request,
                declaration,
            }
            .check_exports(),
            None => Ok(()),
        }
    }

    /// The cache is refused too: a warm one would hide what the executable lacks.
    fn refusal(&self) -> Error {
        let mut message =
            String::from("CLBAKE_EMBEDDED is `require`, and no embedded binary serves");
        for miss in &self.info.misses {
            message += &format!("\n  {miss}");
        }
        Error::new(ErrorKind::NotFound, message)
    }

    /// Storing made generic code for every kernel, and launches of the source's program would
    /// compile each again. That is of use only to `save`, which is how a program made at run time
    /// gets specialised code. A declared one goes on as if it had been embedded.
    fn by_what_was_stored(&self) -> Option<Served> {
        let request = self.request;
        let is_declared = request.resolved.is_declared();
        let would_compile_again = request.quirks().launches_add_code && !request.specialises;
        if !(is_declared && would_compile_again && self.info.stored()) {
            return None;
        }
        let is_a_drivers_fault =
            |miss: &build_info::Miss| matches!(miss.cause, Miss::DiedLoading | Miss::Refused(_));
        if self.info.misses.iter().any(is_a_drivers_fault) {
            return None;
        }
        let (built, entry) = cached::load(request, false).ok()?;
        let is_finished = matches!(
            built.readiness,
            Readiness::Ready | Readiness::AtDeclaredSizes
        );
        is_finished.then_some((built, Some(entry)))
    }

    fn permit_after_miss(&self) -> Result<Permit<'r>, NotStored> {
        let failed_to_load = |miss: &build_info::Miss| {
            miss.route == Origin::Cache
                && matches!(miss.cause, Miss::DiedLoading | Miss::Refused(_))
        };
        if self.info.misses.iter().any(failed_to_load) && cached::has_finished_entry(self.request) {
            return Err(NotStored::CachedIsBetter);
        }
        Permit::acquire(self.request)
    }

    fn compile(&mut self) -> Result<(Built, Option<Spliced>), Error> {
        let Request {
            handle, resolved, ..
        } = self.request;
        if resolved.il.is_some() {
            self.info.origin = Origin::Il;
            if let Some(il) = self.request.usable_il() {
                let built = handle.compile(self.request.quirks(), &resolved.options, |device| {
                    device.build_il(il, &resolved.options)
                });
                return Ok((self.keep_log(built, &Spliced::default())?, None));
            }
            self.pass_over(Origin::Il, Miss::NoIlSupport);
        }
        let Some(source) = resolved.source()? else {
            let kind = if resolved.il.is_some() {
                ErrorKind::Unsupported
            } else {
                ErrorKind::NotFound
            };
            let cause = self
                .info
                .misses
                .last()
                .map(|miss| miss.cause.to_string())
                .unwrap_or_default();
            return Err(Error::new(
                kind,
                format!("{cause}, and the program has no source"),
            ));
        };
        self.info.origin = Origin::Source;
        let built = self
            .request
            .build_source(&source)
            .map(|(built, judgement)| {
                self.judgement = judgement;
                built
            });
        Ok((self.keep_log(built, &source)?, Some(source)))
    }
}
