//! A loaded program on one device.

mod kernels;
mod lending;
mod saving;
mod signatures;

use crate::build_info::Origin;
use crate::confirmed_types::ConfirmedTypes;
use crate::error::Error;
use crate::request::Request;
use clbake_data::KernelSummary;
use clbake_driver::{Built, CodeFiles, Readiness};
use clbake_entry::Entry;
use clbake_source::{GroupUse, Judgement, Spliced};
use std::collections::HashMap;
use std::sync::{Mutex, OnceLock};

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

    pub fn has_kernel(&self, name: &str) -> bool {
        self.kernel_names.iter().any(|known| known == name)
            || self.built.has_prefixed_kernel(name, self.request.quirks())
    }

    /// The entry, if the program was built from it.
    fn entry_in_use(&self) -> Option<&Entry> {
        let is_from_binary = self.built.readiness != Readiness::FromSource;
        self.entry.as_ref().filter(|_| is_from_binary)
    }

    /// The source that the program was, or could have been, compiled from.
    fn source(&self) -> Option<Spliced> {
        if self.request.usable_il().is_some() {
            return None;
        }
        self.request.resolved.source_at_hand()
    }
}
