//! A load on one device: what it has tried, and how it takes a binary that the caller gives.

use crate::build_info::{self, BinaryType, BuildInfo, Origin, Status, UnreadDefines};
use crate::error::{Error, ErrorKind};
use crate::key::Key;
use crate::on_device::OnDevice;
use crate::request::Request;
use crate::storing::{Binary, NotStored, Permit, make_entry};
use clbake_driver::finishing::Made;
use clbake_driver::{Built, DriverError};
use clbake_entry::{Entry, Miss};
use clbake_source::{Judgement, Spliced};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// What became of one device.
pub struct DeviceOutcome {
    pub info: BuildInfo,
    pub loaded: Result<OnDevice, Error>,
}

/// A load on one device, under way.
pub struct Attempt<'r> {
    pub(super) request: &'r Request,
    pub(super) info: BuildInfo,
    /// Set once the cache has missed.
    pub(super) permit: Option<Result<Permit<'r>, NotStored>>,
    /// From the build, if that was from source.
    pub(super) judgement: Option<Judgement>,
}

/// A program, and the entry that it was loaded from or stored as.
pub type Served = (Built, Option<Entry>);

type Route<'a> = Box<dyn FnOnce(&mut Attempt<'_>) -> Result<Served, Error> + 'a>;

pub fn attempt(request: Request, serve: Route<'_>) -> DeviceOutcome {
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
        unread_defines: UnreadDefines::of(&request.resolved),
        is_stored: false,
        why_not_stored: None,
    };
    let mut attempt = Attempt {
        request: &request,
        info,
        permit: None,
        judgement: None,
    };
    let served = serve(&mut attempt);
    let Attempt {
        mut info,
        judgement,
        permit,
        ..
    } = attempt;
    drop(permit);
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
    DeviceOutcome { info, loaded }
}

impl Attempt<'_> {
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

    pub(super) fn pass_over(&mut self, route: Origin, cause: Miss) {
        let mut miss = build_info::Miss::new(route, cause);
        if miss.cause == Miss::NotBundled {
            miss.sought = Some(Arc::new(self.request.resolved.sought()));
        }
        self.info.misses.push(miss);
    }

    /// Takes what a route gave, or notes why it gave nothing.
    pub(super) fn take(
        &mut self,
        route: Origin,
        loaded: Result<(Built, Entry), Miss>,
    ) -> Option<Served> {
        self.info.origin = route;
        match loaded {
            Ok((built, entry)) => Some((built, Some(entry))),
            Err(cause) => {
                self.pass_over(route, cause);
                None
            }
        }
    }

    /// Keeps the log of a build, and words its failure.
    pub(super) fn keep_log(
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
            let is_dropout = log.is_dropout();
            let details = if error.rejects_source() {
                format!("error: {}", log.errors().join("\nerror: "))
            } else {
                log.text
            };
            let error = Error::new(ErrorKind::Build, format!("{error}\n{details}").trim_end())
                .with_code(error.code);
            if is_dropout { error.dropout() } else { error }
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

    pub(super) fn store(
        &mut self,
        permit: Result<Permit<'_>, NotStored>,
        built: Built,
        source: Option<&Spliced>,
        binary: Binary<'_>,
    ) -> Served {
        let mut entry = None;
        let stored = permit.and_then(|permit| {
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
        });
        self.info.set_stored(stored);
        (built, entry)
    }
}
