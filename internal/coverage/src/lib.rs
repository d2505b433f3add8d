//! What programs must have code for, what they have, and why not the rest.
//!
//! A [`RequestedTargets`] and the [`Coverage`] records say what is owed. An [`Inventory`] is one program's
//! account of itself, and an [`Audit`] sets the two side by side.
//!
//! Internal to [clbake](https://docs.rs/clbake). Nothing here is a stable interface.
#![allow(missing_docs)]
#![forbid(unsafe_code)]

mod audit;
pub mod baked;
mod candidates;
mod error;
pub mod group_limit;
mod inherited;
mod inventory;
mod judgement;
mod known_names;
mod limits;
mod names;
mod oldest_drivers;
mod outcome;
mod reason;
mod record;
mod requested;
mod stale;
mod subject;
mod table;
mod text;
mod transient_failure;
mod words;

pub use audit::{Audit, Gap, Row};
pub use error::Error;
pub use inventory::{Evidence, Holding, INVENTORY_MAGIC, Inventory, OtherVersion};
pub use judgement::{Complaints, judge, listed};
pub use limits::{EntryLimits, Limits};
pub use names::{VENDOR_NAMES, describe, goes_with, id_of, listed_as, vendor_of};
pub use oldest_drivers::{OldestDrivers, driver_name};
pub use outcome::{BuildRecord, CompilerOutcome, Verdict};
pub use reason::Reason;
pub use record::{Coverage, Omission, how_to_close};
pub use requested::{AcceptedGap, RequestedTargets};
pub use stale::{BakedBy, StaleEntries, file_digests, what_changed};
pub use subject::{Subject, kind_of_device};
pub use transient_failure::is_transient_failure;
