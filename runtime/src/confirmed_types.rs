//! Kernels' signatures that a compiler has confirmed, for a program whose entry does not hold them.

use crate::request::Request;
use clbake_data::{Digest, Hasher, KernelSummary, ReportedKernel, TypeVerdict};
use clbake_entry::{Entry, Header, Payload};
use clbake_source::{Judgement, Spliced, summary_of};

const TAG: &str = "types";

pub struct ConfirmedTypes {
    pub kernels: Vec<KernelSummary>,
    pub verdict: TypeVerdict,
}

impl ConfirmedTypes {
    pub fn of(judgement: &Judgement) -> Self {
        let mut kernels = Vec::new();
        for read in &judgement.signatures.kernels {
            let is_unreadable = read.unbound.is_some() && read.args.is_empty();
            let reported = ReportedKernel {
                name: read.name.clone(),
                arg_count: (!is_unreadable).then_some(read.args.len()),
                work_group: None,
            };
            kernels.push(summary_of(reported, Some(read)));
        }
        Self {
            kernels,
            verdict: judgement.verdict.clone(),
        }
    }

    /// What an earlier [`Self::probe`] has found.
    pub fn from_cache(request: &Request) -> Option<Self> {
        let key = request.device.identity.key(digest(request));
        let entry = request.store.as_ref().ok()?.read(key, TAG).ok()?;
        Some(Self {
            verdict: entry.header.types?,
            kernels: entry.header.kernels,
        })
    }

    /// Compiles the source only for the verdict, and keeps that in the cache. `None` if it does not compile.
    pub fn probe(request: &Request, source: &Spliced) -> Option<Self> {
        let resolved = &request.resolved;
        log::info!(
            "`{}` is compiled to confirm its kernels' types, since its binary came with no verdict",
            resolved.name
        );
        let (_, judgement) = request.build_source(source).ok()?;
        let confirmed = Self::of(&judgement?);
        confirmed.store(request);
        Some(confirmed)
    }

    /// As an entry with no binary.
    fn store(&self, request: &Request) {
        let resolved = &request.resolved;
        let Ok(store) = &request.store else { return };
        if !store.is_writable() {
            return;
        }
        let header = Header {
            kernels: self.kernels.clone(),
            types: Some(self.verdict.clone()),
            ..request.header()
        };
        let payload = Payload {
            kind: "no binary, only the verdict on its types".into(),
            parts: Vec::new(),
        };
        let entry = Entry::new(digest(request), header, payload);
        if let Err(miss) = entry.and_then(|entry| store.write(&entry, TAG)) {
            log::warn!(
                "the types of `{}` are not stored in the cache: {miss}",
                resolved.name
            );
        }
    }
}

/// It is no program's digest, so that nothing takes the verdict's entry for a binary.
fn digest(request: &Request) -> Digest {
    let program = &request.resolved.digest;
    Hasher::new("clbake verdict").value(program).finish()
}
