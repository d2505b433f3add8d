//! Turns a PNG into a comic-book drawing, and shows how much sooner that starts with clbake.
//!
//! Usage: `comic [INPUT.png] [-o OUTPUT.png]`. With no input it draws a Julia set.
//!
//! Drivers keep caches of their own, which hide compile times on the second run and do nothing for
//! the first. So each figure comes from a fresh process whose driver cache is an empty folder.

mod picture;
mod pipeline;

use clbake::{CacheMode, Gpu};
use picture::Picture;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Instant;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Tells a child process which way to load the program.
const ROLE: &str = "COMIC_ROLE";
const DRIVER_CACHES: [&str; 4] = [
    "POCL_CACHE_DIR",
    "CUDA_CACHE_PATH",
    "MESA_SHADER_CACHE_DIR",
    "NEO_CACHE_DIR",
];

fn main() -> ExitCode {
    let result = arguments().and_then(|(input, output)| match env::var(ROLE) {
        Ok(role) => draw(input.as_deref(), &output, role == "source"),
        Err(_) => compare(input.as_deref(), &output),
    });
    result
        .map_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn arguments() -> Result<(Option<PathBuf>, PathBuf)> {
    let (mut input, mut output, mut arguments) =
        (None, PathBuf::from("comic.png"), env::args_os().skip(1));
    while let Some(argument) = arguments.next() {
        match argument.as_encoded_bytes() {
            b"-o" => output = arguments.next().ok_or("`-o` needs a path")?.into(),
            [first, ..] if *first != b'-' && input.is_none() => input = Some(argument.into()),
            _ => return Err("usage: comic [INPUT.png] [-o OUTPUT.png]".into()),
        }
    }
    Ok((input, output))
}

fn compare(input: Option<&Path>, output: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let run = |role: &str| -> Result<Vec<u8>> {
        let (cache, picture) = (
            scratch.path().join(role),
            scratch.path().join(format!("{role}.png")),
        );
        let mut child = Command::new(env::current_exe()?);
        child
            .args(input)
            .arg("-o")
            .arg(&picture)
            .env(ROLE, role)
            .envs(DRIVER_CACHES.map(|name| (name, &cache)));
        if child.status()?.success() {
            Ok(fs::read(picture)?)
        } else {
            Err("no picture was drawn".into())
        }
    };
    let (with_clbake, from_source) = (run("clbake")?, run("source")?);
    if with_clbake != from_source {
        return Err("the two pictures differ".into());
    }
    fs::write(output, with_clbake)
        .map_err(|error| format!("cannot write `{}`: {error}", output.display()))?;
    println!(
        "Each ran in a fresh process with an empty driver cache, and both drew the same picture."
    );
    println!("Wrote {}", output.display());
    Ok(())
}

fn draw(input: Option<&Path>, output: &Path, from_source: bool) -> Result<()> {
    let input = input.map(Picture::read).transpose()?;
    let gpu = Gpu::open()?;

    let started = Instant::now();
    let program = if from_source {
        // Under another key nothing is embedded.
        pipeline::comic::PROGRAM
            .builder()
            .key_part("for comparison")
            .cache(CacheMode::Off)
            .load(&gpu)?
    } else {
        pipeline::comic::PROGRAM.load(&gpu)?
    };
    let picture = pipeline::run(&gpu, &program, input.as_ref())?;
    let milliseconds = started.elapsed().as_secs_f64() * 1e3;

    if from_source {
        println!("From source  first result in {milliseconds:7.1} ms");
    } else {
        let build = &program.builds()[0];
        println!(
            "Device       {}\nOrigin       {}",
            build.device_name(),
            program.origin()
        );
        build
            .misses()
            .iter()
            .for_each(|miss| println!("             {miss}"));
        println!("With clbake  first result in {milliseconds:7.1} ms");
    }
    picture.write(output)
}
