//! Tells whether files still hold what they did.

use clbake_source::Stamp;
use std::collections::HashMap;
use std::path::PathBuf;

/// Reads each path once, however many programs share it. Keep one no longer than a single run.
#[derive(Default)]
pub struct StampChecker {
    current: HashMap<PathBuf, Stamp>,
}

impl StampChecker {
    pub fn is_fresh(&mut self, stamp: &Stamp) -> bool {
        let current = self.current.entry(stamp.path.clone());
        current.or_insert_with(|| Stamp::of(&stamp.path)) == stamp
    }
}
