//! Inside a worker: loads each test by the route that is asked for, and launches it.

use crate::Result;
use crate::device::OpenDevice;
use crate::protocol::{self, Greeting, MARK, Reply, Results, Route, RouteTest};
use crate::test::Test;
use clbake::opencl3::kernel::Kernel;
use clbake::opencl3::program::Program as BareProgram;
use clbake::{Builder, CacheMode, Entry, Origin, Program};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// Replies go to standard error: standard output is the file `printed`, and belongs to the kernels.
pub fn serve(device: Result<OpenDevice>, printed: &Path) -> Result<()> {
    let mut printed = File::open(printed)?;
    let device = match device {
        Ok(device) => device,
        Err(error) => {
            return Ok(protocol::send(
                io::stderr(),
                &Greeting::Err(error.to_string()),
            )?);
        }
    };
    protocol::send(io::stderr(), &Greeting::Ok(device.name.clone()))?;
    for line in io::stdin().lines() {
        let (route, test): RouteTest = serde_json::from_str(line?.trim_start_matches(MARK))?;
        let reply: Reply =
            run(&device, &route, &test, &mut printed).map_err(|error| error.to_string());
        protocol::send(io::stderr(), &reply)?;
    }
    Ok(())
}

enum LoadedProgram {
    Bare(BareProgram),
    Clbake(Program),
}

impl LoadedProgram {
    fn kernel(&self, name: &str) -> Result<Kernel> {
        match self {
            Self::Bare(program) => Ok(Kernel::create(program, name)?),
            Self::Clbake(program) => Ok(program.kernel(name)?),
        }
    }

    fn kernel_names(&self) -> Vec<String> {
        let mut names = match self {
            Self::Bare(program) => program.kernel_names().split(';').map(Into::into).collect(),
            Self::Clbake(program) => program.kernel_names(),
        };
        names.sort();
        names
    }
}

fn run(device: &OpenDevice, route: &Route, test: &Test, printed: &mut File) -> Result<Results> {
    let loaded = match route {
        Route::Source => LoadedProgram::Bare(build_bare(device, test)?),
        Route::Storing(cache) => LoadedProgram::Clbake(load(device, test, cache, Origin::Source)?),
        Route::Stored(cache) => LoadedProgram::Clbake(load(device, test, cache, Origin::Cache)?),
        Route::Entry(path) | Route::Precompiled(path) | Route::Offline(path) => {
            LoadedProgram::Clbake(Entry::open(path)?.load(&device.context)?)
        }
    };
    let mut launches = Vec::new();
    for launch in &test.launches {
        // What a compiler printed is not the kernel's.
        new_lines(printed)?;
        let kernel = loaded.kernel(&launch.kernel);
        launches.push(
            match kernel.and_then(|kernel| device.launch(&kernel, launch)) {
                Ok(mut effects) => {
                    effects.printed = new_lines(printed)?;
                    Ok(effects)
                }
                Err(error) => Err(error.to_string()),
            },
        );
    }
    Ok(Results {
        kernel_names: loaded.kernel_names(),
        launches,
    })
}

fn build_bare(device: &OpenDevice, test: &Test) -> Result<BareProgram> {
    let extensions = device.device.extensions()?;
    for needed in &test.extensions {
        if !extensions.split_whitespace().any(|name| name == needed) {
            return Err(format!("the device lacks {needed}").into());
        }
    }
    let options = test.options.join(" ");
    BareProgram::create_and_build_from_source(&device.context, &test.source, &options).map_err(
        |log| {
            let log = log.split_once("build log:").map_or(&*log, |(_, log)| log);
            let line = log.lines().find(|line| line.contains("error"));
            format!("it does not build: {}", line.unwrap_or(log).trim()).into()
        },
    )
}

fn load(device: &OpenDevice, test: &Test, cache: &Path, expected: Origin) -> Result<Program> {
    let mut builder = Builder::new(&test.name)
        .source(&test.source)
        .cache(CacheMode::Always)
        .cache_dir(cache);
    for option in &test.options {
        builder = builder.option(option);
    }
    let program = builder.load(&device.context)?;
    let build = &program.builds()[0];
    if build.origin() != expected {
        return Err(format!("it did not come from {expected}: {build}").into());
    }
    if expected == Origin::Source && !build.stored() {
        return Err(format!("it was not stored: {build}").into());
    }
    Ok(program)
}

/// What the process has printed since the last call, sorted, with its line ends.
fn new_lines(printed: &mut File) -> Result<Vec<String>> {
    // SAFETY: a null pointer stands for all of C's streams, through which some drivers print.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    let mut bytes = Vec::new();
    printed.read_to_end(&mut bytes)?;
    let mut lines = Vec::new();
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        lines.push(line.escape_ascii().to_string());
    }
    lines.sort();
    Ok(lines)
}
