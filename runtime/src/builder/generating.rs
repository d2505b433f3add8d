//! Gets the text of `source_on_miss`: from its closure, or by its version from where it was kept.

use super::Builder;
use crate::error::Error;
use crate::on_device::OnDevice;
use crate::request::Request;
use clbake_data::{Digest, Hasher};
use clbake_entry::{Entry, Packing, Part, Payload};
use std::cell::OnceCell;
use std::sync::Arc;

/// Frozen: the tag of the cache's entry, and the label of its one part.
const TEXT: &str = "text";

/// What the closure made. The devices of one load share it.
pub(super) type GeneratedText = OnceCell<Option<Arc<str>>>;

impl Builder {
    pub(super) fn generate(&self) -> Option<Arc<str>> {
        self.generator.as_ref().map(|generate| generate().into())
    }

    /// Puts the text into the request's program and key.
    pub(super) fn add_generated(
        &self,
        request: &mut Request,
        generated: &GeneratedText,
    ) -> Result<(), Error> {
        let run = || generated.get_or_init(|| self.generate()).clone();
        let Some(version) = &self.source_version else {
            request.set_generated(run());
            return Ok(());
        };
        let bundle_key = request.resolved.bundle_key;
        let digest = Hasher::new("clbake source version")
            .value(&bundle_key)
            .value(version)
            .finish();
        let mut bundles = request.resolved.bundles.iter();
        let recorded = bundles.find_map(|bundle| bundle.generated(bundle_key, version));
        let Some(kept) = recorded.or_else(|| cached_text(request, digest)) else {
            request.text_to_store = Some(digest);
            request.set_generated(run());
            return Ok(());
        };
        let checks =
            cfg!(debug_assertions) || request.requires_embedded || request.record_into.is_some();
        if checks && run().is_some_and(|text| *text != *kept) {
            return Err(Error::input(format!(
                "in the program `{}`: `source_on_miss` makes other text than it did under the `source_version` {version:?}; give it a new version",
                self.name
            )));
        }
        request.set_generated(Some(kept.into()));
        Ok(())
    }
}

fn cached_text(request: &Request, digest: Digest) -> Option<String> {
    let key = request.device.identity.key(digest);
    let entry = request.store.as_ref().ok()?.read(key, TEXT).ok()?;
    String::from_utf8(entry.part(TEXT).ok()?.into()).ok()
}

/// Call it once the text has compiled, so that mending a mistake in it needs no new version.
pub(super) fn store_text(loaded: &OnDevice) {
    let request = &loaded.request;
    let program = &request.resolved;
    let (Some(digest), Some(text), Ok(store)) =
        (request.text_to_store, &program.generated, &request.store)
    else {
        return;
    };
    if !store.is_writable() {
        return;
    }
    let mut header = request.header();
    header.kernels = loaded.summaries().into();
    let payload = Payload {
        kind: "no binary, only the text of a `source_version`".into(),
        parts: vec![Part::new(TEXT, text.as_bytes().into(), Packing::Fast)],
    };
    if let Err(miss) =
        Entry::new(digest, header, payload).and_then(|entry| store.write(&entry, TEXT))
    {
        log::warn!(
            "the text of `{}` is not stored in the cache: {miss}",
            program.name
        );
    }
}
