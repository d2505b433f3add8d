//! A table of programs for one context.

use crate::handles::RawContext;
use crate::request::Request;
use crate::{AsContext, Builder, Bundle, Error, Program};
use clbake_data::wire::Wire;
use clbake_driver::Store;
use clbake_entry::Key;
use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

type ProgramSlot = Arc<OnceLock<Result<Program, Error>>>;

/// A key, with the settings that decide what its load gives and where `save` puts it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct TableKey {
    key: Key,
    uses_embedded: bool,
    specialises: bool,
    /// Their addresses.
    bundles: Vec<usize>,
    requires: Vec<String>,
    local_sizes: Vec<u8>,
    store: Option<Store>,
}

impl TableKey {
    fn by(request: &Request) -> Self {
        Self {
            key: request.key,
            uses_embedded: request.uses_embedded,
            specialises: request.specialises,
            bundles: request
                .resolved
                .bundles
                .iter()
                .map(Bundle::address)
                .collect(),
            requires: request.resolved.own_requires.clone(),
            local_sizes: request.resolved.own_local_sizes.to_bytes(),
            store: request.store.as_ref().ok().cloned(),
        }
    }
}

/// Builds each key once, even when threads ask at the same time. Dropping it releases its programs
/// and its hold on the context.
///
/// Loads whose settings differ, such as [`specialise`](Builder::specialise),
/// [`embedded`](Builder::embedded) or the cache's, get programs of their own.
///
/// ```no_run
/// # fn run(context: &clbake::opencl3::context::Context) -> Result<(), clbake::Error> {
/// let programs = clbake::Programs::new(context)?;
/// let builder = clbake::Builder::new("zero").source("kernel void zero(global int *x) { x[0] = 0; }");
/// programs.load(&builder)?;
/// programs.load(&builder)?;
/// assert_eq!(programs.len(), 1);
/// # Ok(()) }
/// ```
pub struct Programs {
    slots: Mutex<HashMap<Vec<TableKey>, ProgramSlot>>,
    context: RawContext,
}

impl Programs {
    /// An empty table.
    pub fn new(context: &impl AsContext) -> Result<Self, Error> {
        Ok(Self {
            slots: Mutex::default(),
            context: RawContext::sharing(context)?,
        })
    }

    fn slots(&self) -> MutexGuard<'_, HashMap<Vec<TableKey>, ProgramSlot>> {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The program of a [`Builder`] or [`Recipe`](crate::Recipe), loaded now unless it was before.
    /// A failure is not remembered.
    pub fn load(&self, program: impl Into<Builder>) -> Result<Program, Error> {
        let builder = program.into();
        let requests = builder.requests(&self.context)?;
        let wanted: Vec<TableKey> = requests.iter().map(TableKey::by).collect();
        let slot = self.slots().entry(wanted.clone()).or_default().clone();
        let load = || {
            builder
                .load_requests(requests)
                .inspect_err(|_| drop(self.slots().remove(&wanted)))
        };
        slot.get_or_init(load).clone()
    }

    /// How many programs are loaded.
    pub fn len(&self) -> usize {
        self.slots()
            .values()
            .filter(|slot| slot.get().is_some())
            .count()
    }

    /// Whether no program is loaded.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl fmt::Debug for Programs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Programs")
            .field("len", &self.len())
            .finish_non_exhaustive()
    }
}
