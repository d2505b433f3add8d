//! Whose settings the tests run with.

use crate::Result;
use crate::cargo_arguments::CargoArguments;
use clbake_entry::GPU_VENDORS;

const COMMON: &str = "common";

/// The vendor whose defines and local sizes one run of the tests has. `None` stands for the common ones.
pub type ActedVendor = Option<&'static str>;

/// In the order of the runs.
pub fn all() -> impl Iterator<Item = ActedVendor> {
    let vendors = GPU_VENDORS.into_iter().map(|(name, _)| Some(name));
    [None].into_iter().chain(vendors)
}

/// As `--as` takes it.
pub fn name(run: ActedVendor) -> &'static str {
    run.unwrap_or(COMMON)
}

/// Takes `--as` out of Cargo's arguments. Returns the runs that it names, or none if it is not there.
pub fn take_chosen(arguments: &mut CargoArguments) -> Result<Vec<ActedVendor>> {
    let end = arguments.words.iter().position(|word| word == "--");
    let of_the_harness = arguments
        .words
        .split_off(end.unwrap_or(arguments.words.len()));
    let mut values = arguments.take_values(&["--as"]);
    if arguments.take_flag(&["--as", "--as="]) {
        values.push("".into());
    }
    arguments.words.extend(of_the_harness);
    let mut chosen = Vec::new();
    for value in values {
        for name in value.to_string_lossy().split(',') {
            let run = all().find(|run| self::name(*run) == name);
            chosen.push(run.ok_or_else(|| {
                format!("`--as` takes `nvidia`, `amd`, `intel` or `{COMMON}`, not {name:?}")
            })?);
        }
    }
    Ok(all().filter(|run| chosen.contains(run)).collect())
}

/// Such as `the common, nvidia's and amd's settings`.
pub fn describe(runs: &[ActedVendor]) -> String {
    let name = |run: &ActedVendor| run.map_or(format!("the {COMMON}"), |name| format!("{name}'s"));
    let names = Vec::from_iter(runs.iter().map(name));
    format!("{} settings", clbake_coverage::listed(&names))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn take(line: &str) -> (Result<Vec<ActedVendor>>, usize) {
        let words = line.split(' ').map(Into::into).collect();
        let mut arguments = CargoArguments { words };
        (take_chosen(&mut arguments), arguments.words.len())
    }

    #[test]
    fn the_flag_is_taken_from_cargos_arguments_and_left_among_the_tests() {
        let (chosen, left) = take("--as amd,common --lib --as=amd -- --as intel");
        assert_eq!((chosen.unwrap(), left), (vec![None, Some("amd")], 4));
        for wrong in ["--as", "--as=", "--as apple", "--as -- amd"] {
            assert!(take(wrong).0.is_err(), "{wrong}");
        }
    }
}
