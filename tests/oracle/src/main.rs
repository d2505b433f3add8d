//! Runs kernels from a plain source build on the bare driver, then by each of clbake's routes, and
//! compares all that they write and print, bit for bit. It needs only its tests and an OpenCL driver.

mod arguments;
mod find;
mod numbers;
mod piglit;
mod report;

use arguments::Arguments;
use clap::Parser;
use clbake_oracle::{
    Comparison, Judge, OpenDevice, Result, Route, Test, Worker, WorkerCommand, entry_in, serve,
};
use report::Report;
use std::fs;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::{Duration, Instant};

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

/// Returns whether all is well.
fn run(arguments: &Arguments) -> Result<bool> {
    if let Some(printed) = &arguments.worker {
        serve(OpenDevice::of_platform(&arguments.platform), printed)?;
        return Ok(true);
    }
    let tests = find::tests(&arguments.paths, &arguments.only)?;
    match &arguments.export {
        Some(folder) => export(&tests, folder).map(|()| true),
        None => judge_all(&tests, arguments),
    }
}

fn export(tests: &[Test], folder: &Path) -> Result<()> {
    create_folder(folder)?;
    for test in tests {
        let mut options = String::new();
        for option in &test.options {
            options += &format!("{option}\n");
        }
        fs::write(folder.join(format!("{}.cl", test.name)), &test.source)?;
        fs::write(folder.join(format!("{}.options", test.name)), options)?;
    }
    println!("Wrote {} tests to {}", tests.len(), folder.display());
    Ok(())
}

fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)
        .map_err(|error| format!("cannot create {}: {error}", folder.display()).into())
}

fn judge_all(tests: &[Test], arguments: &Arguments) -> Result<bool> {
    let started = Instant::now();
    if let Some(folder) = &arguments.collect {
        create_folder(folder)?;
    }
    let command = WorkerCommand {
        arguments: vec![
            format!("--platform={}", arguments.platform),
            "--worker".into(),
        ],
        variables: Vec::new(),
        timeout: Duration::from_secs(arguments.timeout.get()),
    };
    let device = Worker::start(&command)?.device.clone();
    println!("{} tests on {device}", tests.len());

    let waiting = Mutex::new(tests.iter());
    let report = Mutex::new(Report::new(arguments, tests.len()));
    let next = || match arguments.stop_after {
        Some(seconds) if started.elapsed().as_secs() >= seconds => None,
        _ => waiting.lock().unwrap().next(),
    };
    let work = || -> Result<()> {
        let mut judge = Judge::new(&command);
        while let Some(test) = next() {
            let verdict = judge_one(&mut judge, test, arguments)?;
            report.lock().unwrap().add(test, verdict);
        }
        Ok(())
    };
    let ended: Vec<Result<()>> = std::thread::scope(|scope| {
        let jobs: Vec<_> = (0..arguments.jobs.get())
            .map(|_| scope.spawn(work))
            .collect();
        jobs.into_iter().map(|job| job.join().unwrap()).collect()
    });
    let is_well = report.into_inner().unwrap().finish(started.elapsed());
    ended.into_iter().collect::<Result<()>>()?;
    Ok(is_well)
}

fn judge_one(judge: &mut Judge<'_>, test: &Test, arguments: &Arguments) -> Result<Comparison> {
    let scratch = tempfile::tempdir()?;
    let cache = scratch.path().join("cache");
    let file_name = format!("{}.clbake", test.name);
    let mut routes = Vec::new();
    if !arguments.entries_alone {
        routes.extend([Route::Storing(cache.clone()), Route::Stored(cache.clone())]);
    }
    if let Some(folder) = &arguments.entries {
        routes.push(Route::Entry(folder.join(&file_name)));
    }
    let verdict = judge.judge(test, &routes)?;
    if let Some(folder) = &arguments.collect
        && let Some(entry) = entry_in(&cache)
    {
        entry.write(folder.join(&file_name))?;
    }
    Ok(verdict)
}
