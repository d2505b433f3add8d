//! What a driver's own variables, such as `POCL_EXTRA_BUILD_FLAGS`, add to every program.

use crate::error::Error;
use clbake_driver::{Quirks, set_variables};
use clbake_entry::Miss;
use clbake_source::ExtraOptions;
use std::fs;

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

    pub fn add_text(&self) -> bool {
        let adds =
            |extra: &ExtraOptions| !extra.directives.is_empty() || !extra.included.is_empty();
        self.0.iter().any(|(_, extra)| adds(extra))
    }

    /// The lines that the driver reads before a program.
    pub fn prelude(&self) -> Result<String, Error> {
        let mut prelude = String::new();
        for (name, extra) in &self.0 {
            prelude += &extra.directives;
            for path in &extra.included {
                let unread = |cause: &str| {
                    Error::input(format!(
                        "{name} includes `{path}`, which clbake cannot follow: {cause}"
                    ))
                };
                let bytes =
                    fs::read(path).map_err(|error| unread(&error.to_string()).with_io(error))?;
                let text = String::from_utf8_lossy(&bytes);
                if text.contains("include") {
                    return Err(unread("it may include more"));
                }
                prelude.extend([&text, "\n\n"]);
            }
        }
        Ok(prelude)
    }

    /// A key covers the variables' values, and not the files that those name.
    pub fn allow_stored_code(&self) -> Result<(), Miss> {
        match self.0.iter().find(|(_, extra)| extra.names_files) {
            Some((name, _)) => Err(Miss::FileInVariable(name.clone())),
            None => Ok(()),
        }
    }
}
