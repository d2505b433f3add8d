//! Chooses a launch's local size, and says why there is none.

use super::grid::{Measure, Shape};
use crate::error::Error;

type Size = [usize; 3];

/// What one kernel on one device allows.
pub(super) struct Sizing {
    /// From `reqd_work_group_size`.
    pub required: Option<Size>,
    /// In order of preference; or why they cannot be read.
    pub declared: Result<Vec<Size>, Error>,
    /// A group of this many work-items is sure to launch.
    pub sure_items: usize,
    /// One of more is sure not to. The two differ only where the driver's answer is no guide.
    pub most_items: usize,
    pub most_per_axis: Vec<usize>,
}

#[derive(Debug, PartialEq)]
pub(super) struct Sizes {
    pub global: Size,
    /// `None` leaves it to the driver.
    pub local: Option<Size>,
}

pub(super) fn items_in(size: Size) -> usize {
    size[0].saturating_mul(size[1]).saturating_mul(size[2])
}

impl Sizes {
    pub fn is_empty(&self) -> bool {
        self.global.contains(&0)
    }

    pub fn items_in_group(&self) -> Option<usize> {
        self.local.map(items_in)
    }
}

impl Sizing {
    pub fn choose(&self, grid: &Shape) -> Result<Sizes, Error> {
        let Some(local) = self.local(grid)? else {
            return Ok(Sizes {
                global: grid.size,
                local: None,
            });
        };
        if local.contains(&0) {
            return Err(Error::input("a local size cannot be zero"));
        }
        match grid.global(local) {
            Some(global) => Ok(Sizes {
                global,
                local: Some(local),
            }),
            None => Err(Error::input(
                "the grid has more work-items than can be counted",
            )),
        }
    }

    fn local(&self, grid: &Shape) -> Result<Option<Size>, Error> {
        if let Some(size) = grid.local.or(self.required) {
            return Ok(Some(size));
        }
        let declared: &[Size] = match &self.declared {
            _ if grid.takes_any_local => &[],
            Ok(declared) => declared,
            Err(error) => {
                return Err(error
                    .clone()
                    .reworded(|cause| format!("its `local_sizes` cannot be read: {cause}")));
            }
        };
        let mut taken = declared.iter().copied().filter(|size| grid.takes(*size));
        let mut allowed = taken.clone().filter(|size| self.allows(*size));
        let sure = allowed
            .clone()
            .find(|size| items_in(*size) <= self.sure_items);
        if let Some(size) = sure.or_else(|| allowed.next()) {
            return Ok(Some(size));
        }
        let is_one_too_large = taken.next().is_some();
        let call = match grid.measure {
            Measure::Groups => "groups",
            // The caller counts on the declared size, perhaps for the length of a buffer.
            Measure::AtLeastItems if is_one_too_large => "covering",
            Measure::AtLeastItems | Measure::Items => return Ok(None),
        };
        Err(Error::input(format!(
            "`Grid::{call}` needs a local size: {}",
            self.why_none(grid)
        )))
    }

    fn allows(&self, size: Size) -> bool {
        let mut sides = size.iter().zip(&self.most_per_axis);
        items_in(size) <= self.most_items && sides.all(|(side, most)| side <= most)
    }

    fn limit(&self, size: Size) -> String {
        if items_in(size) > self.most_items {
            format!(
                "this kernel's limit of {} work-items on this device",
                self.most_items
            )
        } else {
            format!("this device's limit of {:?}", self.most_per_axis)
        }
    }

    /// If the device allows none of the sizes that the kernel is meant for: why not the first.
    pub fn excess(&self) -> Option<String> {
        let sizes = match &self.required {
            Some(required) => std::slice::from_ref(required),
            None => self.declared.as_deref().unwrap_or_default(),
        };
        let first = sizes
            .first()
            .filter(|_| !sizes.iter().any(|size| self.allows(*size)))?;
        Some(format!(
            "the local size {first:?} exceeds {}",
            self.limit(*first)
        ))
    }

    /// Why no declared size serves the grid, and what to do about it.
    #[cold]
    pub fn why_none(&self, grid: &Shape) -> String {
        if grid.takes_any_local {
            return "`any_local` leaves it to the driver".into();
        }
        let declared = self.declared.as_deref().unwrap_or_default();
        let has_rank = |size: &&Size| size[grid.dimensions..].iter().all(|side| *side == 1);
        let of_rank: Vec<&Size> = declared.iter().filter(has_rank).collect();
        let shown = |size: &Size| format!("{:?}", &size[..grid.dimensions]);
        if let Some(size) = of_rank.iter().find(|size| self.allows(***size)) {
            return format!(
                "the grid {} is not a multiple of the declared local size {}; use `Grid::covering`",
                shown(&grid.size),
                shown(size)
            );
        }
        match (of_rank.first(), declared) {
            (Some(size), _) => format!(
                "the declared local size {} exceeds {}; list a smaller one after it",
                shown(size),
                self.limit(**size)
            ),
            (None, []) => "call `local`, or declare one in `local_sizes`".into(),
            (None, _) => "each declared local size has more dimensions than the grid".into(),
        }
    }

    /// What a driver may have refused `local` for.
    #[cold]
    pub fn fault_of(&self, local: Size, grid: &Shape) -> Option<String> {
        if let Some(required) = self.required
            && required != local
        {
            return Some(format!("the kernel requires the local size {required:?}"));
        }
        if !self.allows(local) {
            return Some(format!(
                "the local size {local:?} exceeds {}",
                self.limit(local)
            ));
        }
        if !grid.takes(local) {
            return Some(format!(
                "the grid {:?} is not a multiple of the local size {local:?}",
                &grid.size[..grid.dimensions]
            ));
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Grid;

    fn choose<const D: usize>(
        declared: &[Size],
        grid: Grid<'_, D>,
    ) -> Result<(Size, Option<Size>), String> {
        let sizing = Sizing {
            required: None,
            declared: Ok(declared.into()),
            sure_items: 256,
            most_items: 256,
            most_per_axis: vec![256, 256, 64],
        };
        let Sizes { global, local } = sizing
            .choose(&grid.shape)
            .map_err(|error| error.to_string())?;
        Ok((global, local))
    }

    #[test]
    fn covering_rounds_each_side_up_to_the_first_size_that_the_device_allows() {
        let declared = [[32, 32, 1], [16, 8, 1], [64, 1, 1]];
        assert_eq!(
            choose(&declared, Grid::covering([17, 8])),
            Ok(([32, 8, 1], Some([16, 8, 1])))
        );
        assert_eq!(
            choose(&declared, Grid::covering([1000])),
            Ok(([1024, 1, 1], Some([64, 1, 1])))
        );
        assert_eq!(
            choose(&declared, Grid::covering([0]).local([3])),
            Ok(([0, 1, 1], Some([3, 1, 1])))
        );
        assert_eq!(choose(&[], Grid::covering([7])), Ok(([7, 1, 1], None)));
        assert!(choose(&declared, Grid::covering([usize::MAX])).is_err());
    }

    #[test]
    fn each_reason_for_having_no_size_is_named() {
        let reason = |declared: &[Size]| choose(declared, Grid::groups([1, 1])).unwrap_err();
        assert!(reason(&[]).contains("declare one"));
        assert!(reason(&[[2, 2, 2]]).contains("more dimensions"));
        assert!(reason(&[[32, 32, 1]]).contains("[32, 32] exceeds this kernel's limit of 256"));
        let deep = choose(&[[1, 1, 128]], Grid::covering([1, 1, 1])).unwrap_err();
        assert!(deep.contains("limit of [256, 256, 64]"), "{deep}");
    }
}
