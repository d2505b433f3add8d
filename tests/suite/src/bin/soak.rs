//! Damages cache entries, kills writers and races threads, many times over. Any crash or wrong result fails it.
//!
//! Usage: `soak [DAMAGED_ENTRIES [KILLS [RACES]]]`, by default 2100, 500 and 1000.

use clbake::{Builder, Origin};
use clbake_tests::{Driver, Gpu, Run, Runner, damaged};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::{env, fs, thread};

/// Set for a child that does the damage on one driver.
const DAMAGES: &str = "SOAK_DAMAGES";

fn main() {
    if let Ok(count) = env::var(DAMAGES) {
        return damage(count.parse().unwrap());
    }
    let argument = |index: usize, default: usize| {
        env::args()
            .nth(index)
            .map_or(default, |text| text.parse().expect("a count"))
    };
    let (each, kills) = (argument(1, 2100).div_ceil(3), argument(2, 500));
    let own = env::current_exe().unwrap();
    for driver in Driver::ALL_FROM_DEBIAN {
        let runner = Runner::new(&own, driver);
        runner.command().env(DAMAGES, each.to_string()).succeeds();
        println!("{driver:?}: {each} damaged entries, each passed over and replaced");
    }

    let runner = Runner::new(own.with_file_name("answer"), Driver::Oclgrind);
    let (mut killed, mut step) = (0, 1);
    while killed < kills {
        runner
            .files()
            .iter()
            .filter(|path| path.extension().is_some_and(|end| end == "clbake"))
            .for_each(|path| fs::remove_file(path).unwrap());
        let died = runner
            .with_fault(&format!("kill-at-{step}"))
            .said()
            .status
            .signal()
            == Some(libc::SIGKILL);
        assert!(died || step > 1, "the writer was not killed");
        (killed, step) = if died {
            (killed + 1, step + 1)
        } else {
            (killed, 1)
        };
        runner
            .command()
            .env("ROUNDS", "2")
            .succeeds()
            .has("Cache 42")
            .lacks("damaged");
    }
    println!("{killed} kills during writes, each followed by a right result and a cache hit");

    let races = argument(3, 1000);
    race(&own.with_file_name("race"), races);
    println!("{races} processes of twenty threads on an empty PoCL cache, each with right results");
}

/// Two processes at a time, which share the cache.
fn race(executable: &Path, count: usize) {
    for first in (0..count).step_by(2) {
        let runner = Runner::new(executable, Driver::Pocl);
        let commands: Vec<_> = (first..count).take(2).map(|_| runner.command()).collect();
        thread::scope(|scope| {
            for mut command in commands {
                scope.spawn(move || {
                    command.succeeds().has("20 right sums");
                });
            }
        });
    }
}

fn damage(count: usize) {
    let (gpu, mut rng) = (Gpu::first(), fastrand::Rng::with_seed(5));
    let builder = Builder::new("answer")
        .define("VALUE", 42)
        .source(include_str!("../../kernels/answer.cl"));
    builder.load(&gpu.context).unwrap();
    let entry = fs::read_dir(env::var("CLBAKE_CACHE_DIR").unwrap())
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    for _ in 0..count {
        fs::write(&entry, damaged(&fs::read(&entry).unwrap(), &mut rng)).unwrap();
        for origin in [Origin::Source, Origin::Cache] {
            let program = builder.load(&gpu.context).unwrap();
            assert_eq!((program.origin(), gpu.answer(&program)), (origin, 42));
        }
    }
}
