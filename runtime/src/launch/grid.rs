//! The work-items of one launch.

use super::events::WaitList;
use crate::AsEvent;
use std::marker::PhantomData;

/// The work-items of one launch, in `D` dimensions: one, two or three.
///
/// With no local size given, a launch takes the kernel's `reqd_work_group_size`, or else the first
/// of the declared `local_sizes` that fits the grid and the device.
///
/// If there is none, the driver chooses, but only for a kernel that cannot tell: one that uses no
/// `local` memory, no barrier, and no built-in about its work-group or sub-group. For any other, the
/// launch is an error unless the grid has [`any_local`](Self::any_local).
///
/// ```
/// use clbake::Grid;
/// let image = Grid::new([1920, 1080]);
/// let any_size = Grid::covering([1001]);
/// let tiles = Grid::groups([120, 68]).local([16, 16]).offset([0, 8]);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Grid<'a, const D: usize> {
    pub(super) shape: Shape,
    events: PhantomData<&'a ()>,
}

/// A grid with its sizes padded to three dimensions.
#[derive(Clone, Debug)]
pub(super) struct Shape {
    pub dimensions: usize,
    pub size: [usize; 3],
    pub measure: Measure,
    pub local: Option<[usize; 3]>,
    pub takes_any_local: bool,
    pub offset: Option<[usize; 3]>,
    pub events: WaitList,
}

/// What a grid's size counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Measure {
    Items,
    AtLeastItems,
    Groups,
}

#[inline]
fn padded<const D: usize>(numbers: [usize; D], padding: usize) -> [usize; 3] {
    const { assert!(D >= 1 && D <= 3, "a grid has one, two or three dimensions") };
    let mut all = [padding; 3];
    all[..D].copy_from_slice(&numbers);
    all
}

impl<'a, const D: usize> Grid<'a, D> {
    /// Exactly this many work-items; it is never rounded. An empty grid runs nothing.
    #[inline]
    pub fn new(items: [usize; D]) -> Self {
        let shape = Shape {
            dimensions: D,
            size: padded(items, 1),
            measure: Measure::Items,
            local: None,
            takes_any_local: false,
            offset: None,
            events: WaitList::default(),
        };
        Self {
            shape,
            events: PhantomData,
        }
    }

    /// At least this many work-items: each side is rounded up to a multiple of the given, required
    /// or first declared local size. The kernel must let the extra items touch nothing.
    ///
    /// With no local size to round to, it is the same as [`new`](Self::new).
    #[inline]
    pub fn covering(items: [usize; D]) -> Self {
        let mut grid = Self::new(items);
        grid.shape.measure = Measure::AtLeastItems;
        grid
    }

    /// This many work-groups, of the given, required or first declared local size.
    #[inline]
    pub fn groups(groups: [usize; D]) -> Self {
        let mut grid = Self::new(groups);
        grid.shape.measure = Measure::Groups;
        grid
    }

    /// Sets the size of a work-group.
    #[inline]
    pub fn local(mut self, size: [usize; D]) -> Self {
        self.shape.local = Some(padded(size, 1));
        self.shape.takes_any_local = false;
        self
    }

    /// Leaves the size of a work-group to the driver, for a kernel that is right at any. Declared
    /// sizes are not used, and a `reqd_work_group_size` still is.
    #[inline]
    pub fn any_local(mut self) -> Self {
        self.shape.local = None;
        self.shape.takes_any_local = true;
        self
    }

    /// Sets the first global ID.
    #[inline]
    pub fn offset(mut self, offset: [usize; D]) -> Self {
        self.shape.offset = Some(padded(offset, 0));
        self
    }

    /// Makes the launch wait for these events or transfers too. The launch flushes any other queue that they are on.
    pub fn after<E: AsEvent + 'a>(mut self, events: impl IntoIterator<Item = &'a E>) -> Self {
        for event in events {
            self.shape.events.push(event.as_raw_event());
        }
        self
    }
}

impl Shape {
    /// Whether work-groups of this size can make up the grid.
    #[inline]
    pub fn takes(&self, local: [usize; 3]) -> bool {
        (0..3).all(|axis| match self.measure {
            Measure::Items => self.size[axis].is_multiple_of(local[axis]),
            Measure::AtLeastItems | Measure::Groups => axis < self.dimensions || local[axis] == 1,
        })
    }

    /// The number of work-items in groups of `local`, which holds no zero. `None` if there are too many.
    #[inline]
    pub fn global(&self, local: [usize; 3]) -> Option<[usize; 3]> {
        let mut global = self.size;
        for (side, local) in global.iter_mut().zip(local) {
            *side = match self.measure {
                Measure::Items => *side,
                Measure::AtLeastItems => side.checked_next_multiple_of(local)?,
                Measure::Groups => side.checked_mul(local)?,
            };
        }
        Some(global)
    }
}
