//! A launch's event, held for as long as a `Gpu` needs to ask how the launch ended.

use crate::launch::status_of;
use cl3::event::{CL_COMPLETE, retain_event, set_event_callback};
use opencl3::event::Event;
use opencl3::types::cl_event;
use std::ffi::c_void;
use std::sync::{Arc, Mutex, PoisonError, Weak};

/// Empty once the launch has ended well. It is never locked during a call to the driver, which
/// holds locks of its own while it calls back.
type EventSlot = Mutex<Option<Arc<Event>>>;

pub enum FollowedEvent {
    Kept(Event),
    /// For a driver whose events keep the launch's buffers alive.
    UntilItEnds(Arc<EventSlot>),
}

impl FollowedEvent {
    pub fn new(event: &Event, only_until_it_ends: bool) -> Result<Self, i32> {
        let own = retained(event)?;
        if !only_until_it_ends {
            return Ok(Self::Kept(own));
        }
        let slot: Arc<EventSlot> = Arc::new(Mutex::new(Some(Arc::new(own))));
        let data = Weak::into_raw(Arc::downgrade(&slot));
        if set_event_callback(event.get(), CL_COMPLETE, release, data.cast_mut().cast()).is_err() {
            // SAFETY: the driver has not taken it.
            drop(unsafe { Weak::from_raw(data) });
        }
        Ok(Self::UntilItEnds(slot))
    }

    pub fn kept(&self) -> Option<&Event> {
        match self {
            Self::Kept(event) => Some(event),
            Self::UntilItEnds(_) => None,
        }
    }

    /// Another reference to it, unless it is known to have ended well.
    pub fn share(&self) -> Option<Arc<Event>> {
        match self {
            Self::Kept(event) => retained(event).ok().map(Arc::new),
            Self::UntilItEnds(slot) => slot.lock().unwrap_or_else(PoisonError::into_inner).clone(),
        }
    }

    /// Above `CL_COMPLETE` while the launch is under way, and below it if it failed.
    pub fn status(&self) -> i32 {
        // A driver that cannot answer has lost the device.
        let ask = |event: &Event| status_of(event.get()).unwrap_or_else(|code| code);
        match self {
            Self::Kept(event) => ask(event),
            Self::UntilItEnds(_) => self.share().map_or(CL_COMPLETE, |event| ask(&event)),
        }
    }
}

fn retained(event: &Event) -> Result<Event, i32> {
    // SAFETY: the event is live, and the new `Event` releases this reference.
    unsafe { retain_event(event.get()) }?;
    Ok(Event::new(event.get()))
}

/// A failed launch's event stays, since not every driver calls back for one.
extern "C" fn release(_: cl_event, status: i32, data: *mut c_void) {
    // SAFETY: `new` made the pointer, and a driver calls back once.
    let slot: Weak<EventSlot> = unsafe { Weak::from_raw(data.cast_const().cast()) };
    if let (CL_COMPLETE, Some(slot)) = (status, slot.upgrade()) {
        let event = slot.lock().unwrap_or_else(PoisonError::into_inner).take();
        drop(event);
    }
}
