//! What a vendor is owed of a common value that its own defines replace.

use crate::inventory::{Evidence, Holding};
use crate::reason::Reason;
use clbake_data::Failure;
use std::collections::BTreeSet;

const NOT_BAKED: &str = "no entry is baked, and none was compiled; `cargo clbake bake` makes one if the target accepts it";

impl Evidence<'_> {
    /// Only a compiler that broke, or a target that the whole program lacks, stays a failure.
    pub(crate) fn excuse_if_inherited(&self, combination: usize, holding: &mut Holding) {
        if !self.spec.is_inherited(combination) {
            return;
        }
        for (reason, _) in &mut holding.reasons {
            if let Reason::Compiler(Failure::Rejected(_) | Failure::LeftOut(_)) = reason {
                *reason = Reason::Inherited(reason.to_string());
            }
        }
        let mut excuses = Vec::new();
        holding.made.retain(|(id, limits)| {
            if let Some(cause) = &limits.unlaunchable {
                excuses.push((Reason::Inherited(cause.clone()), vec![id.clone()]));
            }
            limits.unlaunchable.is_none()
        });
        // A folder of baked entries does not record rejections, so it cannot tell one from a gap.
        let mut unasked = self.targets_of_stated(combination);
        for (reason, ids) in &holding.reasons {
            if !matches!(reason, Reason::Compiler(Failure::NoCompiler(_))) {
                unasked.retain(|id| !ids.contains(id));
            }
        }
        excuses.push((Reason::Inherited(NOT_BAKED.into()), Vec::from_iter(unasked)));
        holding.reasons.splice(..0, excuses);
    }

    /// Those that have an entry of one of the same vendor's own combinations.
    fn targets_of_stated(&self, combination: usize) -> BTreeSet<String> {
        let vendors = &self.spec.vendor_indices;
        let mut targets = BTreeSet::new();
        for index in self.spec.stated() {
            if vendors[index] == vendors[combination] {
                targets.extend(self.made[index].keys().cloned());
            }
        }
        targets
    }
}
