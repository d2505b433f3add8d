//! The self-check kernels, built into the command.

use crate::Result;
use clbake_oracle::{Test, self_check};

macro_rules! files {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../kernels/", $name, ".cl")))),*]
    };
}

const FILES: &[(&str, &str)] = files! {
    "atomics" "atomics-ordered" "doubles" "generic-pointers" "images" "local-addresses"
    "local-and-barriers" "math" "not-inlined" "nvidia-options" "printf-doubles" "printf-forms"
    "printf-many" "printf-plain" "private-memory" "program-constant-pointers"
    "program-constants" "program-pointers" "program-variables" "samplers" "static-variables"
    "sub-groups" "values" "warps" "work-group-functions" "work-sizes"
};

/// Those whose names have one of the parts in `only`, or all.
pub fn tests(only: &[String]) -> Result<Vec<Test>> {
    let mut tests = Vec::new();
    for (name, text) in FILES {
        tests.extend(self_check::read(name, text).map_err(|error| format!("{name}: {error}"))?);
    }
    for part in only {
        if !tests.iter().any(|test| test.name.contains(part)) {
            let names: Vec<&str> = FILES.iter().map(|(name, _)| *name).collect();
            let names = names.join(", ");
            return Err(format!("no check has {part:?} in its name; there are: {names}").into());
        }
    }
    tests.retain(|test| only.is_empty() || only.iter().any(|part| test.name.contains(part)));
    Ok(tests)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_of_the_folder_is_built_in() {
        let mut names = Vec::new();
        for item in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels")).unwrap() {
            let name = item.unwrap().file_name().into_string().unwrap();
            names.extend(name.strip_suffix(".cl").map(String::from));
        }
        names.sort();
        let built_in: Vec<&str> = FILES.iter().map(|(name, _)| *name).collect();
        assert_eq!(built_in, names);
    }
}
