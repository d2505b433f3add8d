//! Counts, of the programs that a vendor's driver builds, those that it would get precompiled.

use crate::{compilers, exit_code, runtime};
use clbake_build::__private::{Compiler, Goal, Pool, Task};
use clbake_driver::finishing::Failure;
use clbake_entry::Entry;
use std::process::ExitCode;

/// With `RUNNER` empty there is no runtime, and the offline compiler alone has the word.
pub fn count(pool: &Pool, target: &str, tasks: &[Task]) -> ExitCode {
    let has_runtime = std::env::var_os("RUNNER").is_none_or(|runner| !runner.is_empty());
    let compiler = compilers(pool, target).remove(0);
    let fates = pool.map(tasks, |task| {
        let cause = match compiler.compile(pool, task, Goal::Entry) {
            Ok(_) if !has_runtime => return Some(true),
            Ok(output) => {
                let entry = Entry::verify(output.bytes.into()).unwrap();
                match runtime::try_load(target, &entry).and_then(|attempt| attempt.built) {
                    Ok(_) => return Some(true),
                    Err(cause) => cause,
                }
            }
            Err(Failure::Rejected(_)) if !has_runtime => return None,
            Err(Failure::LeftOut(cause)) if cause.ends_with("has no kernel") => return None,
            Err(failure) => format!("{failure:?}"),
        };
        if has_runtime && !driver_builds(target, task) {
            return None;
        }
        println!("{} is lost: {cause:.300}", task.name);
        Some(false)
    });
    let built = fates.iter().flatten().count();
    let reached = fates
        .iter()
        .flatten()
        .filter(|is_reached| **is_reached)
        .count();
    println!(
        "{target}: {reached} of {built} programs reach it; the driver builds none of the other {}",
        tasks.len() - built
    );
    exit_code(built > 0 && reached * 100 >= built * 95)
}

fn driver_builds(target: &str, task: &Task) -> bool {
    match runtime::try_build(target, task, &[]) {
        Ok(attempt) => attempt.built.is_ok_and(|(kernels, _)| !kernels.is_empty()),
        // Intel's dies of some of hashcat's programs.
        Err(death) => {
            println!("{} kills the bare driver: {death:.200}", task.name);
            false
        }
    }
}
