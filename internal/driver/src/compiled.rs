//! Turns a built program into an entry.

use crate::{Entry, Header, Identity, KernelSummary, Miss};
use clbake_source::{Digest, LocalSizes};

/// What an entry says about a program, apart from its binary.
pub struct Compiled<'a> {
    pub name: &'a str,
    pub program: Digest,
    pub identity: &'a Identity,
    pub options: &'a [String],
    pub local_sizes: Option<LocalSizes>,
    pub kernels: Vec<KernelSummary>,
    pub log: String,
}

impl Compiled<'_> {
    /// Finishes `binary` as far as can be done within this process.
    pub fn into_entry(self, binary: Vec<u8>) -> Result<Entry, Miss> {
        if binary.is_empty() {
            return Err(Miss::CannotReload);
        }
        // A driver may abort on such a binary of its own.
        if self.kernels.is_empty() {
            return Err(Miss::NoBinary("the program has no kernel".into()));
        }
        let Self {
            name,
            program,
            identity,
            options,
            local_sizes,
            kernels,
            log,
        } = self;
        let payload = identity.vendor().pack(binary, identity, options);
        let header = Header {
            name: name.into(),
            identity: identity.clone(),
            options: options.into(),
            kind: payload.kind,
            local_sizes,
            portable: None,
            kernels,
            log,
        };
        Entry::new(program, header, payload.parts)
    }
}
