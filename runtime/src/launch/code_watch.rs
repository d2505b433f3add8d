//! Decides before which launches a kernel's files are looked for.
//!
//! PoCL opens a kernel's file at the first launch of each kind, and again once 128 other kinds have
//! pushed that out. Looking before every launch would add a large part of what a launch costs.

use super::grid::Shape;
use super::sizing::Sizes;
use std::time::{Duration, Instant};

/// Less than PoCL takes to open 128 libraries.
const TRUSTED_FOR: Duration = Duration::from_millis(2);

/// What PoCL tells launches apart by.
#[derive(Clone, Copy)]
struct LaunchKind {
    /// The local size, or else the grid that the driver chooses one for.
    local: Result<[usize; 3], [usize; 3]>,
    has_offset: bool,
    /// The code for one grid also serves narrower ones.
    width: usize,
}

pub(super) struct CodeWatch {
    /// The kinds that were launched lately, each after a look.
    kinds: Vec<LaunchKind>,
    trusted_until: Instant,
}

impl CodeWatch {
    pub fn new() -> Self {
        Self {
            kinds: Vec::new(),
            trusted_until: Instant::now(),
        }
    }

    /// Calls `look` if the driver may go to the files for this launch.
    pub fn before_launch<E>(
        &mut self,
        grid: &Shape,
        sizes: &Sizes,
        look: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        let now = Instant::now();
        if now > self.trusted_until {
            self.kinds.clear();
            self.trusted_until = now + TRUSTED_FOR;
        }
        let [x, y, z] = sizes.global;
        let kind = LaunchKind {
            local: sizes.local.ok_or(sizes.global),
            has_offset: grid.offset.is_some_and(|offset| offset != [0; 3]),
            width: x.max(y).max(z),
        };
        let serves = |known: &LaunchKind| {
            known.local == kind.local
                && known.has_offset == kind.has_offset
                && known.width >= kind.width
        };
        if !self.kinds.iter().any(serves) {
            look()?;
            self.kinds.push(kind);
        }
        Ok(())
    }
}
