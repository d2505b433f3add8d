//! What is known of the arguments of a loaded program's kernels.

use super::OnDevice;
use crate::confirmed_types::ConfirmedTypes;
use clbake_data::{KernelSummary, TypeVerdict};
use clbake_driver::Questioned;
use clbake_source::summarise;

impl OnDevice {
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
}
