//! On any device, `clang -E` of the spliced string equals `clang -E` of the files.
//!
//! `INCLUDES_SECONDS` runs it for that long, and `INCLUDES_SEED` gives the first seed.

use crate::generator::{DEVICE_MACROS, INCLUDE_DIRS, RandomTree};
use crate::{gather, preprocess, scratch};
use clbake_data::Diagnostic;
use clbake_source::{Define, Defines, Input, Inputs, Spliced};
use std::path::Path;
use std::time::{Duration, Instant};

const TREES_IN_A_BRIEF_RUN: u64 = 50;
const DEVICES_PER_TREE: usize = 2;

fn setting(name: &str) -> Option<u64> {
    Some(std::env::var(name).ok()?.parse().expect(name))
}

fn splice(random: &RandomTree, root: &Path) -> Result<Spliced, Diagnostic> {
    let mut defines = Defines::default();
    for (name, value) in &random.defines {
        defines.set(Define::new(name, value).unwrap());
    }
    let source = |index| Input::Path(format!("source{index}.cl").into());
    let inputs = Inputs {
        root: Some(root.into()),
        sources: (0..random.sources.len()).map(source).collect(),
        include_dirs: INCLUDE_DIRS.map(Into::into).into(),
        ..Inputs::default()
    };
    gather(&inputs, &defines)?.splice(&defines)
}

#[derive(Debug, Default)]
struct Tally {
    equal: usize,
    both_fail: usize,
    /// Past a limit that the manual states, with a message.
    past_a_limit: usize,
}

fn check(seed: u64, tally: &mut Tally) {
    let random = RandomTree::new(seed);
    let folder = scratch(&format!("tree-{seed}"));
    let (files, empty) = (folder.join("files"), folder.join("empty"));
    random.write(&files);
    std::fs::create_dir(&empty).unwrap();
    let spliced = splice(&random, &files);
    if let Ok(spliced) = &spliced {
        std::fs::write(folder.join("spliced.cl"), spliced.text()).unwrap();
    }
    let mut rng = fastrand::Rng::with_seed(seed);
    for _ in 0..DEVICES_PER_TREE {
        let chosen = DEVICE_MACROS.iter().filter(|_| rng.bool());
        let device: Vec<String> = chosen.map(|name| format!("-D{name}")).collect();
        let mut options = device.clone();
        options.extend(INCLUDE_DIRS.map(|folder| format!("-I{folder}")));
        options.extend(
            random
                .defines
                .iter()
                .map(|(name, value)| format!("-D{name}={value}")),
        );
        let expected = preprocess(&files, "joined.cl", &options);
        // From an empty folder, any include or `__has_include` that is left finds nothing.
        let actual = match &spliced {
            Ok(_) => preprocess(&empty, "../spliced.cl", &device),
            Err(refusal) => Err(refusal.to_string()),
        };
        let is_limit =
            |error: &str| error.contains("include cycle") || error.contains("too many paths");
        match (&expected, &actual) {
            (Ok(expected), Ok(actual)) if expected == actual => tally.equal += 1,
            (Err(_), Err(error)) if !error.contains("file not found") => tally.both_fail += 1,
            (Ok(_), Err(error)) if is_limit(error) => tally.past_a_limit += 1,
            _ => panic!(
                "seed {seed} with {options:?}, kept in {}:\nthe files give {expected:?}\nthe string gives {actual:?}",
                folder.display()
            ),
        }
    }
    std::fs::remove_dir_all(folder).unwrap();
}

#[test]
fn clang_makes_the_same_of_the_spliced_string_as_of_the_files() {
    let first = setting("INCLUDES_SEED").unwrap_or(0);
    let end =
        setting("INCLUDES_SECONDS").map(|seconds| Instant::now() + Duration::from_secs(seconds));
    let mut tally = Tally::default();
    for seed in first.. {
        check(seed, &mut tally);
        let is_done = match end {
            Some(end) => Instant::now() >= end,
            None => seed - first + 1 == TREES_IN_A_BRIEF_RUN,
        };
        if is_done {
            println!("seeds {first} to {seed}: {tally:?}");
            break;
        }
    }
    assert!(
        tally.equal > 4 * (tally.both_fail + tally.past_a_limit),
        "{tally:?}"
    );
}
