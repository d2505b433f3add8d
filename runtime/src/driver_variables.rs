//! What a driver's own variables, such as `POCL_EXTRA_BUILD_FLAGS`, add to every program.

use crate::error::Error;
use clbake_driver::{Quirks, set_variables};
use clbake_entry::Miss;
use clbake_source::ExtraOptions;
use std::fs;
use std::path::{Path, PathBuf};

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
            let mut seen = Vec::new();
            for file in &extra.included {
                let added = add_file(file, Path::new("."), extra, &mut seen, &mut prelude);
                added.map_err(|error| error.reworded(|cause| format!("in {name}: {cause}")))?;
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

/// Appends a file with all that it includes. One that was `seen` is taken to be guarded.
fn add_file(
    name: &str,
    beside: &Path,
    extra: &ExtraOptions,
    seen: &mut Vec<PathBuf>,
    text: &mut String,
) -> Result<(), Error> {
    let folders = [beside]
        .into_iter()
        .chain(extra.include_dirs.iter().map(Path::new));
    let mut found = folders.filter_map(|folder| folder.join(name).canonicalize().ok());
    let Some(path) = found.next() else {
        return Err(Error::input(format!(
            "clbake cannot find the header `{name}`"
        )));
    };
    if seen.contains(&path) {
        return Ok(());
    }
    seen.push(path.clone());
    let bytes = fs::read(&path).map_err(|error| {
        Error::input(format!("cannot read `{}`: {error}", path.display())).with_io(error)
    })?;
    for line in String::from_utf8_lossy(&bytes).lines() {
        let directive = line.trim_start().strip_prefix('#').map(str::trim_start);
        match directive.and_then(|words| words.strip_prefix("include")) {
            Some(rest) => {
                let header = rest.split(['"', '<', '>']).nth(1).unwrap_or(rest.trim());
                add_file(header, path.parent().unwrap_or(beside), extra, seen, text)?;
            }
            None => text.extend([line, "\n"]),
        }
    }
    Ok(())
}
