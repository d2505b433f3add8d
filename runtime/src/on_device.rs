//! A loaded program on one device.

use crate::load::{Request, is_worth_sharing, make_entry};
use crate::{Error, ErrorKind, Origin};
use clbake_driver::{Built, Entry, Kernel, KernelSummary, Miss, summarise};
use std::collections::BTreeSet;
use std::sync::{Mutex, OnceLock, PoisonError};

pub struct OnDevice {
    pub request: Request,
    pub built: Built,
    /// The entry that it was loaded from, or stored as.
    pub entry: Option<Entry>,
    pub kernel_names: Vec<String>,
    origin: Origin,
    /// The kernels whose code the driver may not have been given yet.
    held_back: Mutex<BTreeSet<String>>,
    summaries: OnceLock<Vec<KernelSummary>>,
}

impl OnDevice {
    pub fn new(
        request: Request,
        built: Built,
        entry: Option<Entry>,
        origin: Origin,
    ) -> Result<Self, Error> {
        let kernel_names: Vec<String> = match &entry {
            Some(entry) => entry
                .header
                .kernels
                .iter()
                .map(|kernel| kernel.name.clone())
                .collect(),
            None => built.kernel_names().map_err(Error::driver)?,
        };
        let is_loaded_from_entry =
            entry.is_some() && !matches!(origin, Origin::Source | Origin::Il);
        let held_back = kernel_names
            .iter()
            .filter(|_| is_loaded_from_entry)
            .cloned()
            .collect();
        Ok(Self {
            request,
            built,
            entry,
            kernel_names,
            origin,
            held_back: Mutex::new(held_back),
            summaries: OnceLock::new(),
        })
    }

    pub fn has_kernel(&self, name: &str) -> bool {
        self.kernel_names.iter().any(|known| known == name)
    }

    /// Makes sure that the driver has the finished code of these kernels.
    pub fn deliver<'n>(&self, kernels: impl IntoIterator<Item = &'n str>) {
        let mut held_back = self
            .held_back
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let kernels: Vec<&str> = kernels
            .into_iter()
            .filter(|name| held_back.remove(*name))
            .collect();
        if let (Some(entry), false) = (&self.entry, kernels.is_empty()) {
            // SAFETY: the program was built from this entry's binary, on this target.
            unsafe {
                self.request
                    .identity
                    .vendor()
                    .load_kernels(entry, &self.request.target, &kernels)
            };
        }
    }

    pub fn deliver_all(&self) {
        self.deliver(self.kernel_names.iter().map(String::as_str));
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel, Error> {
        let Request {
            resolved, identity, ..
        } = &self.request;
        if !self.has_kernel(name) {
            let message = format!(
                "`{}` has no kernel {name:?} on {identity}; its kernels are: {}",
                resolved.name,
                self.kernel_names.join(", ")
            );
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        self.deliver([name]);
        self.built.kernel(name).map_err(|error| {
            Error::driver(error)
                .reworded(|cause| format!("cannot create `{name}` on {identity}: {cause}"))
        })
    }

    /// The kernels as this device compiled them.
    pub fn summaries(&self) -> &[KernelSummary] {
        match &self.entry {
            Some(entry) => &entry.header.kernels,
            None => self.summaries.get_or_init(|| {
                summarise(
                    &self.built,
                    self.source().as_ref(),
                    &self.request.resolved.options,
                )
                .unwrap_or_default()
            }),
        }
    }

    /// The source that the program was, or could have been, compiled from.
    fn source(&self) -> Option<clbake_source::Spliced> {
        let Request {
            resolved, target, ..
        } = &self.request;
        (resolved.il.is_none() || !target.takes_il()).then(|| resolved.source_at_hand())?
    }

    /// An entry for a twin device, unless making one would take longer than compiling again.
    pub fn entry_if_cheap(&self) -> Option<Entry> {
        self.entry.clone().or_else(|| {
            is_worth_sharing(&self.request, &self.built)
                .then(|| self.read_entry(&self.built).ok())?
        })
    }

    fn read_entry(&self, built: &Built) -> Result<Entry, Miss> {
        let log = self.entry.as_ref().map_or("", |entry| &entry.header.log);
        make_entry(&self.request, built, self.source().as_ref(), log, None)
    }

    /// An entry with the code that the launches so far have made.
    pub fn latest_entry(&self) -> Result<Entry, Miss> {
        let Request {
            resolved,
            target,
            identity,
            ..
        } = &self.request;
        // A program always hands out the first binary that was read from it, so a second is built.
        if identity.vendor().finishes_local_sizes() && self.origin != Origin::Binary {
            self.deliver_all();
            let from_il = resolved
                .il
                .as_ref()
                .filter(|_| target.takes_il())
                .map(|il| target.build_il(il, &resolved.options));
            if let Some(Ok(second)) = from_il
                .or_else(|| Some(target.build_source(self.source()?.text(), &resolved.options)))
            {
                return self.read_entry(&second);
            }
        }
        self.entry
            .clone()
            .map_or_else(|| self.read_entry(&self.built), Ok)
    }
}
