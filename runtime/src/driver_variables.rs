//! What a driver's own variables, such as `POCL_EXTRA_BUILD_FLAGS`, add to every program.

use clbake_driver::{Quirks, set_variables};
use clbake_entry::Miss;
use clbake_source::ExtraOptions;

#[derive(Clone, Default)]
pub struct DriverVariables(Vec<(String, ExtraOptions)>);

impl DriverVariables {
    pub fn read(quirks: &Quirks) -> Self {
        let mut all = Vec::new();
        for (name, value) in set_variables(quirks.code_variables) {
            let mut extra = ExtraOptions::parse(&value);
            extra.names_files |= quirks.file_variables.contains(&&*name) && !value.is_empty();
            all.push((name, extra));
        }
        Self(all)
    }

    /// A key covers the variables' values, and not the files that those name.
    pub fn allow_stored_code(&self) -> Result<(), Miss> {
        match self.0.iter().find(|(_, extra)| extra.names_files) {
            Some((name, _)) => Err(Miss::FileInVariable(name.clone())),
            None => Ok(()),
        }
    }
}
