//! The routes of a load on one device, in their order.

use super::cached;
use super::embedded::{self, Embedded};
use crate::build_info::{self, BinaryType, BuildInfo, Origin, Status};
use crate::error::{Error, ErrorKind};
use crate::key::Key;
use crate::on_device::OnDevice;
use crate::reading::Reading;
use crate::request::Request;
use crate::storing::{Binary, Permit, make_entry};
use clbake_driver::finishing::Made;
use clbake_driver::{Built, DriverError, Readiness};
use clbake_entry::{Entry, Miss};
use clbake_source::{Judgement, Spliced};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// What became of one device.
pub struct Outcome {
    pub info: BuildInfo,
    pub loaded: Result<OnDevice, Error>,
}

/// A load on one device, under way.
pub struct Attempt<'r> {
    request: &'r Request,
    info: BuildInfo,
    /// From the build, if that was from source.
    judgement: Option<Judgement>,
}

/// A program, and the entry that it was loaded from or stored as.
type Served = (Built, Option<Entry>);

pub fn attempt(
    request: Request,
    serve: impl FnOnce(&mut Attempt<'_>) -> Result<Served, Error>,
) -> Outcome {
    let started = Instant::now();
    let info = BuildInfo {
        device: request.handle.id() as usize,
        device_name: request.device.to_string(),
        key: Key(request.key),
        status: Status::Failed,
        origin: Origin::Embedded,
        options: request.resolved.options.clone(),
        log: String::new(),
        binary_type: BinaryType::None,
        readiness: None,
        duration: Duration::ZERO,
        misses: Vec::new(),
        stored: None,
    };
    let mut attempt = Attempt {
        request: &request,
        info,
        judgement: None,
    };
    let served = serve(&mut attempt);
    let Attempt {
        mut info,
        judgement,
        ..
    } = attempt;
    let loaded = served
        .and_then(|(built, entry)| OnDevice::new(request, built, entry, info.origin, judgement));
    if let Ok(loaded) = &loaded {
        info.status = Status::Success;
        info.readiness = Some(loaded.built.readiness);
        info.binary_type = BinaryType::from_driver(loaded.built.binary_type());
        if let Some(entry) = &loaded.entry
            && info.log.is_empty()
        {
            info.log.clone_from(&entry.header.log);
        }
    }
    info.duration = started.elapsed();
    Outcome { info, loaded }
}

impl<'r> Attempt<'r> {
    pub fn by_any_route(&mut self, twin: Option<&OnDevice>) -> Result<Served, Error> {
        let request = self.request;
        self.check_requirements()?;
        if let Some(declaration) = request.resolved.declaration {
            let reading = Reading {
                request,
                declaration,
            };
            reading.check_exports().map_err(Error::input)?;
        }
        let candidates = embedded::candidates(request);
        if let Some(cause) = candidates.miss {
            self.pass_over(Origin::Embedded, cause);
        }
        for candidate in candidates.ready {
            if let Some(served) = self.take(Origin::Embedded, embedded::load(request, candidate)) {
                return Ok(served);
            }
        }
        if request.requires_embedded {
            return self
                .by_assembling(&candidates.intermediate)
                .ok_or_else(|| self.refusal());
        }
        let has_suspect = self.has_missed(&Miss::DiedLoading);
        if let Some(served) = self.take(Origin::Cache, cached::load(request, has_suspect)) {
            return Ok(served);
        }
        if let Some(entry) = twin.and_then(OnDevice::entry_if_cheap) {
            let loaded = request.build_fixed(&entry).map(|built| (built, entry));
            if let Some(served) = self.take(Origin::Binary, loaded) {
                return Ok(served);
            }
        }
        let permit = self.permit_after_miss();
        if permit.is_ok()
            && let Some(served) = self.by_a_racers_entry(has_suspect)
        {
            return Ok(served);
        }
        if let Some((built, Some(entry))) = self.by_assembling(&candidates.intermediate) {
            self.info.stored =
                Some(permit.and_then(|permit| permit.write(&entry, Made::AfterMiss)));
            return Ok((built, Some(entry)));
        }
        let (built, source) = self.compile()?;
        let permit = permit.and_then(|permit| permit.unless_slow(&built));
        let compiled = self.store(permit, built, source.as_ref(), Binary::ReadIfSafe);
        Ok(self.by_what_was_stored().unwrap_or(compiled))
    }

    fn has_missed(&self, cause: &Miss) -> bool {
        self.info.misses.iter().any(|miss| miss.cause == *cause)
    }

    fn by_assembling(&mut self, intermediate: &[Embedded]) -> Option<Served> {
        intermediate.iter().find_map(|candidate| {
            let loaded = embedded::assemble_and_load(self.request, *candidate);
            self.take(Origin::Embedded, loaded)
        })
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

    /// # Safety
    /// `binary` must be whole, and made by the device's driver.
    pub unsafe fn by_binary(&mut self, binary: &[u8]) -> Result<Served, Error> {
        let Request {
            handle, resolved, ..
        } = self.request;
        self.info.origin = Origin::Binary;
        // SAFETY: the caller vouches for the binary.
        let built = unsafe { handle.build_binary(binary, &resolved.options) };
        let built = self.keep_log(built, &Spliced::default())?;
        Ok(self.store_given(built, Binary::Given(binary)))
    }

    pub fn by_entry(&mut self, entry: &Entry) -> Result<Served, Error> {
        self.info.origin = Origin::Binary;
        let built = self.request.build_entry(entry).map_err(Error::entry)?;
        Ok((built, Some(entry.clone())))
    }

    pub fn by_adopting(&mut self, built: Built) -> Served {
        self.info.origin = Origin::Binary;
        self.info.log = built.log();
        self.store_given(built, Binary::ReadIfSafe)
    }

    fn check_requirements(&self) -> Result<(), Error> {
        for extension in self.request.resolved.requires() {
            if !self.request.device.identity.has_extension(&extension) {
                let message = format!("the device lacks the required extension {extension}");
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
        }
        Ok(())
    }

    fn pass_over(&mut self, route: Origin, cause: Miss) {
        let mut miss = build_info::Miss::new(route, cause);
        if miss.cause == Miss::NotBundled {
            miss.sought = Some(Arc::new(self.request.resolved.sought()));
        }
        self.info.misses.push(miss);
    }

    /// Takes what a route gave, or notes why it gave nothing.
    fn take(&mut self, route: Origin, loaded: Result<(Built, Entry), Miss>) -> Option<Served> {
        self.info.origin = route;
        match loaded {
            Ok((built, entry)) => Some((built, Some(entry))),
            Err(cause) => {
                self.pass_over(route, cause);
                None
            }
        }
    }

    fn permit_after_miss(&self) -> Result<Permit<'r>, String> {
        let failed_to_load = |miss: &build_info::Miss| {
            miss.route == Origin::Cache
                && matches!(miss.cause, Miss::DiedLoading | Miss::Refused(_))
        };
        if self.info.misses.iter().any(failed_to_load) && cached::has_finished_entry(self.request) {
            return Err("the cached binary has more finished code, and gets another chance".into());
        }
        Permit::acquire(self.request)
    }

    /// A racer may have stored the entry since the first look.
    fn by_a_racers_entry(&mut self, has_suspect: bool) -> Option<Served> {
        if !matches!(
            self.info.misses.last()?.cause,
            Miss::Absent | Miss::Damaged(_)
        ) {
            return None;
        }
        let (built, entry) = cached::load(self.request, has_suspect).ok()?;
        self.info.misses.pop();
        self.info.origin = Origin::Cache;
        Some((built, Some(entry)))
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

    /// Keeps the log of a build, and words its failure.
    fn keep_log(
        &mut self,
        result: Result<Built, DriverError>,
        source: &Spliced,
    ) -> Result<Built, Error> {
        let raw = match &result {
            Ok(built) => built.log(),
            Err(error) => error.log.clone(),
        };
        let log = source.map_log(&raw, self.request.quirks().log_style);
        self.info.log.clone_from(&log.text);
        result.map_err(|error| {
            let details = if error.rejects_source() {
                format!("error: {}", log.errors().join("\nerror: "))
            } else {
                log.text
            };
            Error::new(ErrorKind::Build, format!("{error}\n{details}").trim_end())
                .with_code(error.code)
        })
    }

    /// Stores a program that the caller gave, who asks for that however long it takes.
    fn store_given(&mut self, built: Built, binary: Binary<'_>) -> Served {
        let source = self.request.resolved.source_at_hand();
        self.store(
            Permit::acquire(self.request),
            built,
            source.as_ref(),
            binary,
        )
    }

    fn store(
        &mut self,
        permit: Result<Permit<'_>, String>,
        built: Built,
        source: Option<&Spliced>,
        binary: Binary<'_>,
    ) -> Served {
        let mut entry = None;
        self.info.stored = Some(permit.and_then(|permit| {
            let judgement = self.judgement.as_ref();
            match make_entry(
                self.request,
                &built,
                source,
                judgement,
                &self.info.log,
                binary,
            ) {
                Ok(made) => permit.write(entry.insert(made), Made::AfterMiss),
                Err(miss) => Err(permit.note_failure(&miss)),
            }
        }));
        (built, entry)
    }
}
