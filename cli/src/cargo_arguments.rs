//! The arguments that `build` and `test` pass on to Cargo, as far as they have to understand them.

use crate::selection::Selection;
use std::ffi::OsString;

#[derive(Clone, Debug, Default)]
pub struct CargoArguments {
    pub words: Vec<OsString>,
}

impl CargoArguments {
    /// Takes out a flag that has no value. Returns whether it was there.
    pub fn take_flag(&mut self, names: &[&str]) -> bool {
        let before = self.words.len();
        self.words
            .retain(|word| !names.iter().any(|name| word == name));
        self.words.len() < before
    }

    /// Takes out an option, written as `--name value`, `--name=value`, `-n value` or `-nvalue`.
    pub fn take_values(&mut self, names: &[&str]) -> Vec<OsString> {
        let mut values = Vec::new();
        let mut words = std::mem::take(&mut self.words).into_iter().peekable();
        while let Some(word) = words.next() {
            if names.iter().any(|name| word == *name) && words.peek().is_some() {
                values.extend(words.next());
            } else if let Some(value) = names.iter().find_map(|name| joined_value(&word, name)) {
                values.push(value.into());
            } else {
                self.words.push(word);
            }
        }
        values
    }

    /// The workspace that Cargo will work in, with its default members or all of them.
    pub fn workspace(&self) -> Selection {
        let mut own = self.clone();
        Selection {
            manifest_path: own.take_values(&["--manifest-path"]).pop().map(Into::into),
            workspace: own.take_flag(&["--workspace", "--all"]) || !self.packages().is_empty(),
            ..Selection::default()
        }
    }

    /// Whether Cargo will build this one of the members that [`Self::workspace`] selects.
    pub fn selects(&self, member: &str) -> bool {
        let mut own = self.clone();
        let names_it = |specs: &[OsString]| {
            let mut specs = specs.iter().map(|spec| spec.to_string_lossy());
            specs.any(|spec| matches(name_in(&spec), member))
        };
        if own.take_flag(&["--workspace", "--all"]) {
            return !names_it(&own.take_values(&["--exclude"]));
        }
        self.packages().is_empty() || names_it(&self.packages())
    }

    fn packages(&self) -> Vec<OsString> {
        self.clone().take_values(&["--package", "-p"])
    }
}

fn joined_value<'w>(word: &'w OsString, name: &str) -> Option<&'w str> {
    let rest = word.to_str()?.strip_prefix(name)?;
    let is_short = !name.starts_with("--");
    let value = rest.strip_prefix('=').or(is_short.then_some(rest))?;
    (!value.is_empty()).then_some(value)
}

fn name_in(spec: &str) -> &str {
    if spec.contains("://") {
        return crate::survey::name_in(spec);
    }
    spec.split(['@', ':']).next().unwrap_or(spec)
}

/// With `*` and `?`, as Cargo allows.
fn matches(pattern: &str, name: &str) -> bool {
    let (mut pattern, mut rest) = (pattern.chars(), name.chars());
    match (pattern.next(), rest.next()) {
        (Some('*'), _) => (0..=name.len())
            .filter_map(|start| name.get(start..))
            .any(|end| matches(pattern.as_str(), end)),
        (Some(wanted), Some(found)) if wanted == found || wanted == '?' => {
            matches(pattern.as_str(), rest.as_str())
        }
        (wanted, found) => wanted.is_none() && found.is_none(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_are_selected_as_cargo_selects_them() {
        let selected = |line: &str| {
            let words = line.split(' ').map(OsString::from).collect();
            let arguments = CargoArguments { words };
            let members = ["app", "app-tool", "lib"].into_iter();
            Vec::from_iter(members.filter(|name| arguments.selects(name))).join(" ")
        };
        assert_eq!(selected("--release --profile=dist"), "app app-tool lib");
        assert_eq!(selected("-p app --package=lib@1.0.0"), "app lib");
        assert_eq!(selected("-papp*"), "app app-tool");
        assert_eq!(selected("--workspace --exclude *-too?"), "app lib");
    }
}
