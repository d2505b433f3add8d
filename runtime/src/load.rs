//! Loads a program on each device, and tells what became of it there.

mod attempt;
mod cached;
mod embedded;
mod routes;

pub use attempt::DeviceOutcome;

use crate::on_device::OnDevice;
use crate::request::Request;
use attempt::attempt;
use clbake_data::Digest;
use clbake_driver::Built;
use clbake_entry::Entry;

/// By whichever route serves.
pub fn on_each(requests: Vec<Request>) -> Vec<DeviceOutcome> {
    let mut outcomes: Vec<DeviceOutcome> = Vec::new();
    for request in requests {
        let mut earlier = outcomes
            .iter()
            .filter_map(|outcome| outcome.loaded.as_ref().ok());
        let twin = earlier.find(|other| other.request.key == request.key);
        let outcome = on_one(request, twin);
        outcomes.push(outcome);
    }
    outcomes
}

/// `twin` has the same program on a device of the same kind.
pub fn on_one(request: Request, twin: Option<&OnDevice>) -> DeviceOutcome {
    attempt(request, Box::new(|attempt| attempt.by_any_route(twin)))
}

/// Whether a load would need no compiler.
pub fn has_binary(request: &Request) -> bool {
    !embedded::candidates(request).ready.is_empty() || cached::find(request).is_ok()
}

/// Why the build found that a candidate of `tune` drops out on this device, if it did.
pub fn known_dropout(request: &Request) -> Option<&'static str> {
    let declaration = request.resolved.declaration?;
    let index = declaration.index_of(request.resolved.selected())?;
    let combination = &declaration.combinations[index];
    if combination.is_stopped {
        return Some("it reaches an `#error`");
    }
    let has_code = |request: &Request| {
        let found = embedded::candidates(request);
        !(found.ready.is_empty() && found.intermediate.is_empty())
    };
    if !combination.has_dropped_out || !request.resolved.is_declared() || has_code(request) {
        return None;
    }
    let count = declaration.candidates.len().max(1);
    let mut rival = request.clone();
    let mut rivals = declaration.digests[index / count * count..][..count].iter();
    let has_rival = rivals.any(|digest| {
        rival.resolved.digest = Digest::new(*digest);
        rival.key = rival.device.identity.key(rival.resolved.digest);
        has_code(&rival)
    });
    has_rival.then_some("the build made code for this device of other candidates only")
}

/// # Safety
/// `binary` must be whole, and made by the device's driver.
pub unsafe fn from_binary(request: Request, binary: &[u8]) -> DeviceOutcome {
    // SAFETY: as the caller vouches.
    attempt(
        request,
        Box::new(|attempt| unsafe { attempt.by_binary(binary) }),
    )
}

pub fn from_entry(request: Request, entry: &Entry) -> DeviceOutcome {
    attempt(request, Box::new(|attempt| attempt.by_entry(entry)))
}

pub fn from_built(request: Request, built: Built) -> DeviceOutcome {
    attempt(request, Box::new(|attempt| Ok(attempt.by_adopting(built))))
}
