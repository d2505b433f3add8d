//! Loads a program on each device, and tells what became of it there.

mod attempt;
mod cached;
mod embedded;
mod routes;

pub use attempt::DeviceOutcome;

use crate::on_device::OnDevice;
use crate::request::Request;
use attempt::{Attempt, attempt};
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
    attempt(request, |attempt: &mut Attempt<'_>| {
        attempt.by_any_route(twin)
    })
}

/// Whether a load would need no compiler.
pub fn has_binary(request: &Request) -> bool {
    !embedded::candidates(request).ready.is_empty() || cached::find(request).is_ok()
}

/// # Safety
/// `binary` must be whole, and made by the device's driver.
pub unsafe fn from_binary(request: Request, binary: &[u8]) -> DeviceOutcome {
    // SAFETY: as the caller vouches.
    attempt(request, |attempt| unsafe { attempt.by_binary(binary) })
}

pub fn from_entry(request: Request, entry: &Entry) -> DeviceOutcome {
    attempt(request, |attempt| attempt.by_entry(entry))
}

pub fn from_built(request: Request, built: Built) -> DeviceOutcome {
    attempt(request, |attempt| Ok(attempt.by_adopting(built)))
}
