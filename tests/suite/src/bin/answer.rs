//! Loads a small program, runs it, and prints its origin, its result and `builds()`.
//!
//! `VALUE` sets the result, `THREADS` how many threads do all that at once, and `ROUNDS` how often.
//! With `DECLARED`, the program is the embedded one. With `NAMED` it is known by name alone, and
//! `ADOPTING` stores a program under that name. `ENTRY` names an entry to load instead. `MORE` is more source.
//! With `SAVE`, the program is saved after it ran.

use clbake::opencl3::program::Program;
use clbake::{Builder, Error};
use clbake_tests::Gpu;
use std::env;
use std::process::ExitCode;

clbake::cl_program! {
    mod declared { sources: [inline("kernel void answer(global int *out) { out[get_global_id(0)] = 42; }")] }
}

fn main() -> ExitCode {
    let number =
        |name: &str, default: usize| env::var(name).map_or(default, |text| text.parse().unwrap());
    let is_set = |name: &str| env::var_os(name).is_some();
    let source = include_str!("../../kernels/answer.cl");
    let mut builder =
        Builder::new("answer").define("VALUE", env::var("VALUE").unwrap_or("42".into()));
    if is_set("DECLARED") {
        builder = declared::PROGRAM.builder();
    } else if !is_set("NAMED") {
        builder = builder.source(source);
    }
    if let Ok(more) = env::var("MORE") {
        builder = builder.source(more);
    }
    let gpu = Gpu::first();
    let run = || -> Result<(), Error> {
        for _ in 0..number("ROUNDS", 1) {
            let program = match env::var_os("ENTRY") {
                Some(path) => clbake::Entry::open(path)?.load(&gpu.context)?,
                None if is_set("ADOPTING") => {
                    let own =
                        Program::create_and_build_from_source(&gpu.context, source, "-DVALUE=42");
                    unsafe { builder.adopt(own.unwrap().get()) }?
                }
                None => builder.load(&gpu.context)?,
            };
            println!(
                "{} {}\n{}",
                program.origin(),
                gpu.answer(&program),
                program.builds()[0]
            );
            if is_set("SAVE") {
                assert!(program.save()?);
            }
        }
        Ok(())
    };
    let result = std::thread::scope(|scope| {
        let others: Vec<_> = (1..number("THREADS", 1))
            .map(|_| scope.spawn(run))
            .collect();
        others
            .into_iter()
            .fold(run(), |result, thread| result.and(thread.join().unwrap()))
    });
    result
        .map_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
