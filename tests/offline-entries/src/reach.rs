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
                match runtime::load(target, &Entry::verify(output.bytes.into()).unwrap()).built {
                    Ok(_) => return Some(true),
                    Err(cause) => cause,
                }
            }
            Err(Failure::Rejected(_)) if !has_runtime => return None,
            Err(Failure::LeftOut(cause)) if cause.ends_with("has no kernel") => return None,
            Err(failure) => format!("{failure:?}"),
        };
        if has_runtime
            && runtime::build(target, task, &[])
                .built
                .unwrap_or_default()
                .0
                .is_empty()
        {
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
