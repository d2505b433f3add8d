//! What keeps an entry from serving all of its target.

use crate::group_limit::GroupLimit;
use clbake_data::wire_struct;
use clbake_entry::Header;
use clbake_syntax::SourceAnalysis;
use std::collections::BTreeMap;

/// More kernels than this are counted, not named.
const MAX_NAMED: usize = 3;

/// The entries of one combination, by the ids of their devices and targets.
pub type EntryLimits = BTreeMap<String, Limits>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    /// The oldest driver that takes it. Empty if it is for one device.
    pub least_driver: String,
    /// Why some of its kernels cannot be launched on the target.
    pub unlaunchable: Option<String>,
}
wire_struct!(Limits {
    least_driver,
    unlaunchable
});

impl Limits {
    pub fn new(
        least_driver: &str,
        groups: &[GroupLimit],
        analysis: &SourceAnalysis,
        combination: usize,
    ) -> Self {
        let obstacles = groups
            .iter()
            .filter_map(|limit| limit.obstacle(analysis, combination));
        Self {
            least_driver: least_driver.into(),
            unlaunchable: first_few(obstacles.collect()),
        }
    }

    pub fn of(header: &Header, analysis: &SourceAnalysis, combination: usize) -> Self {
        Self::new(
            header.reach.least_driver(),
            &GroupLimit::all_of(header),
            analysis,
            combination,
        )
    }

    /// For an entry whose program is not at hand.
    pub fn of_loose(header: &Header) -> Self {
        let groups = GroupLimit::all_of(header);
        let obstacles = groups.iter().filter_map(GroupLimit::obstacle_to_required);
        Self {
            least_driver: header.reach.least_driver().into(),
            unlaunchable: first_few(obstacles.collect()),
        }
    }
}

fn first_few(mut obstacles: Vec<String>) -> Option<String> {
    let others = obstacles.len().saturating_sub(MAX_NAMED);
    if others > 0 {
        obstacles.truncate(MAX_NAMED);
        obstacles.push(format!("{others} more cannot be launched"));
    }
    (!obstacles.is_empty()).then(|| obstacles.join("; "))
}
