//! The routes of a load: embedded, then the disk cache, then a compiler.

mod binaries;
mod request;
mod storing;

pub use request::Request;
pub use storing::{is_worth_sharing, make_entry, save};

use crate::on_device::OnDevice;
use crate::{BinaryType, BuildInfo, Builder, Error, ErrorKind, Key, Miss, Origin, Program, Status};
use clbake_driver::{self as binary, BuildLog, Built, DriverError, Entry};
use clbake_source::Spliced;
use std::time::Instant;

/// What became of one device.
pub struct Outcome {
    pub info: BuildInfo,
    pub loaded: Result<OnDevice, Error>,
}

/// A load on one device, under way.
struct Attempt<'r> {
    request: &'r Request,
    info: BuildInfo,
}

type Served = Result<(Built, Option<Entry>), Error>;

pub fn load(name: &str, requests: Vec<Request>) -> Result<Program, Error> {
    let mut outcomes: Vec<Outcome> = Vec::new();
    for request in requests {
        let twin = outcomes
            .iter()
            .filter_map(|outcome| outcome.loaded.as_ref().ok())
            .find(|other| other.request.key == request.key);
        outcomes.push(attempt(request, |attempt| attempt.by_any_route(twin)));
    }
    Program::new(name, outcomes)
}

/// # Safety
/// `binary` must be whole, and made by the device's driver.
pub unsafe fn from_binary(request: Request, binary: &[u8]) -> Outcome {
    attempt(request, |attempt| {
        let Request {
            target, resolved, ..
        } = attempt.request;
        attempt.info.origin = Origin::Binary;
        // SAFETY: the caller vouches for the binary.
        let built = attempt.judge(
            unsafe { target.build_binary(binary, &resolved.options) },
            None,
        )?;
        Ok(attempt.keep(built, Some(binary)))
    })
}

pub fn from_entry(request: Request, entry: &Entry) -> Outcome {
    attempt(request, |attempt| {
        attempt.info.origin = Origin::Binary;
        let built = attempt.request.build_entry(entry).map_err(Error::entry)?;
        Ok((built, Some(entry.clone())))
    })
}

pub fn adopt(builder: &Builder, built: Built) -> Result<Outcome, Error> {
    Ok(attempt(Request::for_built(builder, &built)?, |attempt| {
        (attempt.info.origin, attempt.info.log) = (Origin::Binary, built.log());
        Ok(attempt.keep(built, None))
    }))
}

fn attempt(request: Request, serve: impl FnOnce(&mut Attempt<'_>) -> Served) -> Outcome {
    let started = Instant::now();
    let info = BuildInfo {
        device: request.target.id() as usize,
        device_name: request.identity.to_string(),
        key: Key(request.key),
        status: Status::Failed,
        origin: Origin::Embedded,
        options: request.resolved.options.clone(),
        log: String::new(),
        binary_type: BinaryType::None,
        duration: started.elapsed(),
        misses: Vec::new(),
        stored: None,
    };
    let mut attempt = Attempt {
        request: &request,
        info,
    };
    let served = serve(&mut attempt);
    let Attempt { mut info, .. } = attempt;
    let loaded =
        served.and_then(|(built, entry)| OnDevice::new(request, built, entry, info.origin));
    if let Ok(loaded) = &loaded {
        (info.status, info.binary_type) = (
            Status::Success,
            BinaryType::from_driver(loaded.built.binary_type()),
        );
        if let Some(entry) = loaded.entry.as_ref().filter(|_| info.log.is_empty()) {
            info.log.clone_from(&entry.header.log);
        }
    }
    info.duration = started.elapsed();
    Outcome { info, loaded }
}

impl Attempt<'_> {
    /// Takes what a route gave, or notes why it gave nothing.
    fn try_route(
        &mut self,
        route: Origin,
        result: Result<(Built, Entry), binary::Miss>,
    ) -> Option<(Built, Option<Entry>)> {
        self.info.origin = route;
        let (built, entry) = result
            .map_err(|cause| self.info.misses.push(Miss { route, cause }))
            .ok()?;
        Some((built, Some(entry)))
    }

    fn by_any_route(&mut self, twin: Option<&OnDevice>) -> Served {
        let request = self.request;
        if let Some(declaration) = request.resolved.declaration {
            if let Some(extension) = request
                .resolved
                .requires()
                .into_iter()
                .find(|extension| !request.identity.has_extension(extension))
            {
                return Err(Error::new(
                    ErrorKind::Unsupported,
                    format!("the device lacks the required extension {extension}"),
                ));
            }
            if let Some(served) =
                self.try_route(Origin::Embedded, request.load_embedded(declaration))
            {
                return Ok(served);
            }
        }
        let has_suspect = self
            .info
            .misses
            .iter()
            .any(|miss| miss.cause == binary::Miss::DiedLoading);
        if let Some(served) = self.try_route(Origin::Cache, request.load_cached(has_suspect)) {
            return Ok(served);
        }
        if let Some(entry) = twin.and_then(OnDevice::entry_if_cheap) {
            let built = request.build_fixed(&entry);
            if let Some(served) = self.try_route(Origin::Binary, built.map(|built| (built, entry)))
            {
                return Ok(served);
            }
        }
        let claim = storing::claim(request);
        // A racer may have stored the entry since the first look.
        if let (Ok(_), Some(binary::Miss::Absent | binary::Miss::Damaged(_))) =
            (&claim, self.info.misses.last().map(|miss| &miss.cause))
            && let Ok((built, entry)) = request.load_cached(has_suspect)
        {
            self.info.misses.pop();
            self.info.origin = Origin::Cache;
            return Ok((built, Some(entry)));
        }
        let (built, source) = self.compile()?;
        let make = || make_entry(request, &built, source.as_ref(), &self.info.log, None);
        let (entry, stored) =
            storing::after_miss(request, claim, storing::is_slow(request, &built), make);
        self.info.stored = Some(stored);
        Ok((built, entry))
    }

    fn compile(&mut self) -> Result<(Built, Option<Spliced>), Error> {
        let Request {
            target, resolved, ..
        } = self.request;
        if let Some(il) = &resolved.il {
            self.info.origin = Origin::Il;
            if target.takes_il() {
                return Ok((
                    self.judge(target.build_il(il, &resolved.options), None)?,
                    None,
                ));
            }
            self.info.misses.push(Miss {
                route: Origin::Il,
                cause: binary::Miss::NoIlSupport,
            });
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
        Ok((
            self.judge(
                target.build_source(source.text(), &resolved.options),
                Some(&source),
            )?,
            Some(source),
        ))
    }

    /// Keeps the log of a build, and words its failure.
    fn judge(
        &mut self,
        result: Result<Built, DriverError>,
        source: Option<&Spliced>,
    ) -> Result<Built, Error> {
        let raw = result
            .as_ref()
            .map_or_else(|error| error.log.clone(), Built::log);
        let log = BuildLog::map(
            &raw,
            self.request.identity.vendor(),
            source.unwrap_or(&Spliced::default()),
        );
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
    fn keep(&mut self, built: Built, binary: Option<&[u8]>) -> (Built, Option<Entry>) {
        let request = self.request;
        let make = || {
            make_entry(
                request,
                &built,
                request.resolved.source_at_hand().as_ref(),
                &self.info.log,
                binary,
            )
        };
        let (entry, stored) = storing::after_miss(request, storing::claim(request), false, make);
        self.info.stored = Some(stored);
        (built, entry)
    }
}
