//! A loaded program on one device.

mod lending;

use crate::build_info::Origin;
use crate::confirmed_types::ConfirmedTypes;
use crate::error::{Error, ErrorKind};
use crate::reading::Reading;
use crate::request::Request;
use crate::storing::{Binary, Permit, is_worth_sharing, make_entry};
use clbake_driver::finishing::Made;
use clbake_driver::notes::{self, Note};
use clbake_driver::{Built, CodeFiles, Kernel, Questioned, Readiness};
use clbake_entry::{Entry, Miss, publish};
use clbake_source::wire::Wire;
use clbake_source::{GroupUse, Judgement, KernelSummary, Spliced, TypeVerdict, summarise};
use std::collections::HashMap;
use std::sync::{Mutex, OnceLock, PoisonError};

pub struct OnDevice {
    pub request: Request,
    pub built: Built,
    /// The entry that it was loaded from, or stored as.
    pub entry: Option<Entry>,
    pub kernel_names: Vec<String>,
    pub group_use: OnceLock<GroupUse>,
    origin: Origin,
    /// The kernels whose code the driver has been given, by the address of their program.
    delivered: Mutex<HashMap<(usize, String), CodeFiles>>,
    /// What raw kernels come from, where that is not `built`.
    for_raw_kernels: OnceLock<Built>,
    /// What `raw` lends instead of offline code that the driver crashes on.
    without_offline_code: OnceLock<Result<Built, Error>>,
    true_group_limits: OnceLock<Option<HashMap<String, usize>>>,
    summaries: OnceLock<Vec<KernelSummary>>,
    /// From the build, if that was from source.
    judgement: Option<Judgement>,
    /// Where the entry has no verdict.
    confirmed: OnceLock<Option<ConfirmedTypes>>,
}

impl OnDevice {
    pub fn new(
        request: Request,
        built: Built,
        entry: Option<Entry>,
        origin: Origin,
        judgement: Option<Judgement>,
    ) -> Result<Self, Error> {
        let kernel_names: Vec<String> = match &entry {
            Some(entry) => entry
                .header
                .kernels
                .iter()
                .map(|kernel| kernel.name.clone())
                .collect(),
            None => built
                .kernel_names(request.quirks())
                .map_err(Error::driver)?,
        };
        Ok(Self {
            request,
            built,
            entry,
            kernel_names,
            group_use: OnceLock::new(),
            origin,
            delivered: Mutex::default(),
            for_raw_kernels: OnceLock::new(),
            without_offline_code: OnceLock::new(),
            true_group_limits: OnceLock::new(),
            summaries: OnceLock::new(),
            judgement,
            confirmed: OnceLock::new(),
        })
    }

    /// For `cargo clbake test`: Oclgrind knows a line's number, and not its text.
    pub fn show_files_if_asked(&self) {
        let Some(folder) = notes::folder() else {
            return;
        };
        let program = &self.request.resolved;
        let mut files = program.files();
        if let Some(text) = &program.generated
            && let Ok(whole) = files.clone().with_generated(text)
        {
            files = whole;
        }
        let name = notes::file_name(program.digest);
        if publish(
            &folder.join(&name),
            &(self.kernel_names.clone(), files).to_bytes(),
        )
        .is_ok()
        {
            Note::Loaded(name).send(&folder);
        }
    }

    pub fn has_kernel(&self, name: &str) -> bool {
        self.kernel_names.iter().any(|known| known == name)
            || self.built.has_prefixed_kernel(name, self.request.quirks())
    }

    /// The entry, if the program was built from it.
    fn entry_in_use(&self) -> Option<&Entry> {
        let is_from_binary = self.built.readiness != Readiness::FromSource;
        self.entry.as_ref().filter(|_| is_from_binary)
    }

    /// Makes sure that the driver has the finished code of a kernel, also if it was deleted.
    pub fn deliver(&self, built: &Built, kernel: &str) -> Result<CodeFiles, Error> {
        let Some(entry) = self.entry_in_use() else {
            return Ok(CodeFiles::default());
        };
        let mut delivered = self
            .delivered
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let key = (built.raw() as usize, kernel.to_owned());
        if let Some(files) = delivered.get(&key)
            && files.are_in_place()
        {
            return Ok(files.clone());
        }
        let sizes = || {
            let (request, resolved) = (&self.request, &self.request.resolved);
            let declared = resolved.declaration.and_then(|declaration| {
                Reading {
                    request,
                    declaration,
                }
                .local_sizes(kernel)
                .ok()
            });
            let mut sizes = declared.unwrap_or_else(|| resolved.own_local_sizes.of(kernel));
            sizes.extend(
                entry
                    .header
                    .local_sizes
                    .iter()
                    .flat_map(|own| own.of(kernel)),
            );
            sizes
        };
        // SAFETY: the program was built from this entry.
        let files = unsafe { self.request.loading().deliver(entry, built, kernel, &sizes) };
        let files = files.map_err(cannot_deliver)?;
        delivered.insert(key, files.clone());
        Ok(files)
    }

    /// For callers that cannot report a failure.
    fn deliver_all(&self, built: &Built) {
        for name in &self.kernel_names {
            if let Err(error) = self.deliver(built, name) {
                log::warn!(
                    "`{name}` may be compiled at its launch on {}: {error}",
                    self.request.device
                );
            }
        }
    }

    /// For typed launches, which look after its files.
    pub fn kernel(&self, name: &str) -> Result<(Kernel, CodeFiles), Error> {
        self.kernel_of(|| Ok(&self.built), name)
    }

    fn kernel_of<'b>(
        &self,
        program: impl FnOnce() -> Result<&'b Built, Error>,
        name: &str,
    ) -> Result<(Kernel, CodeFiles), Error> {
        let Request {
            resolved, device, ..
        } = &self.request;
        if !self.has_kernel(name) {
            let message = format!(
                "`{}` has no kernel {name:?} on {device}; its kernels are: {}",
                resolved.name,
                self.kernel_names.join(", ")
            );
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        let failed = |error: Error| {
            error.reworded(|cause| format!("cannot create `{name}` on {device}: {cause}"))
        };
        let built = program().map_err(failed)?;
        let files = self.deliver(built, name).map_err(failed)?;
        let kernel = built.kernel(name, self.request.quirks());
        Ok((kernel.map_err(Error::driver).map_err(failed)?, files))
    }

    /// `None` where the driver's own answers are right. It may take as long as assembling the program.
    pub fn true_group_limits(&self) -> Option<&HashMap<String, usize>> {
        let Request {
            vendor,
            device,
            resolved,
            ..
        } = &self.request;
        let find = || {
            let entry = self.entry.as_ref();
            vendor.loading.true_group_limits(
                &self.built,
                entry,
                &device.identity,
                &resolved.options,
            )
        };
        self.true_group_limits.get_or_init(find).as_ref()
    }

    /// The kernels' arguments with the compiler's verdict on them. For a binary that came with none,
    /// the source is compiled once. `None` if there is no source, or no compiler that takes it.
    pub fn confirmed_types(&self) -> Option<(&[KernelSummary], &TypeVerdict)> {
        if let Some(entry) = &self.entry
            && let Some(verdict) = &entry.header.types
        {
            return Some((&entry.header.kernels, verdict));
        }
        let confirmed = self.confirmed.get_or_init(|| {
            if let Some(judgement) = &self.judgement {
                return Some(ConfirmedTypes::of(judgement));
            }
            ConfirmedTypes::from_cache(&self.request)
                .or_else(|| ConfirmedTypes::probe(&self.request, &self.source()?))
        });
        let confirmed = confirmed.as_ref()?;
        Some((&confirmed.kernels, &confirmed.verdict))
    }

    /// The kernels as clbake reads them for this device, which no compiler has confirmed.
    pub fn summaries(&self) -> &[KernelSummary] {
        if let Some(entry) = &self.entry {
            return &entry.header.kernels;
        }
        self.summaries.get_or_init(|| {
            let (quirks, options) = (self.request.quirks(), &self.request.resolved.options);
            summarise(
                &Questioned {
                    built: &self.built,
                    quirks,
                },
                self.source().as_ref(),
                options,
                None,
            )
            .unwrap_or_default()
        })
    }

    /// The source that the program was, or could have been, compiled from.
    fn source(&self) -> Option<Spliced> {
        if self.request.usable_il().is_some() {
            return None;
        }
        self.request.resolved.source_at_hand()
    }

    /// An entry for a twin device, unless making one would cost more than compiling again.
    pub fn entry_if_cheap(&self) -> Option<Entry> {
        if self.entry.is_none() && is_worth_sharing(&self.request, &self.built) {
            return self.own_entry(Binary::ReadIfSafe).ok();
        }
        self.entry.clone()
    }

    fn own_entry(&self, binary: Binary<'_>) -> Result<Entry, Miss> {
        self.read_entry(&self.built, self.judgement.as_ref(), binary)
    }

    fn read_entry(
        &self,
        built: &Built,
        judgement: Option<&Judgement>,
        binary: Binary<'_>,
    ) -> Result<Entry, Miss> {
        let log = self.entry.as_ref().map_or("", |entry| &entry.header.log);
        make_entry(
            &self.request,
            built,
            self.source().as_ref(),
            judgement,
            log,
            binary,
        )
    }

    /// From the very text that made this program, since the driver finds its launches' code by that.
    fn build_again(&self) -> Option<(Built, Option<Judgement>)> {
        let Request {
            handle, resolved, ..
        } = &self.request;
        if let Some(il) = self.request.usable_il() {
            return Some((handle.build_il(il, &resolved.options).ok()?, None));
        }
        let source = self.source()?;
        let has_verdict = self
            .entry
            .as_ref()
            .is_some_and(|entry| entry.header.types.is_some());
        if has_verdict || self.origin == Origin::Source {
            return self.request.build_source(&source).ok();
        }
        Some((
            handle.build_source(source.text(), &resolved.options).ok()?,
            None,
        ))
    }

    /// An entry with the code that the launches so far have made.
    pub fn latest_entry(&self, binary: Binary<'_>) -> Result<Entry, Miss> {
        let of_raw_kernels = self.for_raw_kernels.get().unwrap_or(&self.built);
        if let (Some(entry), Readiness::AtDeclaredSizes) = (&self.entry, of_raw_kernels.readiness) {
            let Request { vendor, device, .. } = &self.request;
            let Some(binary) = vendor
                .loading
                .binary_with_launched_code(entry, of_raw_kernels)
            else {
                return Ok(entry.clone());
            };
            return vendor.make_entry(
                entry.program,
                entry.header.clone(),
                &device.identity,
                binary,
            );
        }
        let has_more_code =
            self.request.quirks().launches_add_code && self.built.readiness != Readiness::Ready;
        // A program always hands out the first binary that was read from it, so a second is built.
        if has_more_code && self.origin != Origin::Binary {
            self.deliver_all(&self.built);
            if let Some((second, judgement)) = self.build_again() {
                return self.read_entry(&second, judgement.as_ref(), binary);
            }
        }
        match &self.entry {
            Some(entry) => Ok(entry.clone()),
            None => self.own_entry(binary),
        }
    }

    /// Returns whether the entry was stored.
    pub fn save(&self) -> Result<bool, Miss> {
        let Ok(permit) = Permit::acquire(&self.request) else {
            return Ok(false);
        };
        match self.latest_entry(Binary::ReadIfSafe) {
            Ok(entry) => Ok(permit.write(&entry, Made::Saved).is_ok()),
            Err(Miss::DiedStoring) => Ok(false),
            Err(miss) => Err(miss),
        }
    }
}

fn cannot_deliver(miss: Miss) -> Error {
    Error::entry(miss).reworded(|cause| format!("its code cannot be put in place: {cause}"))
}
