//! Builds from source on the bare driver, or loads an entry, in a process of its own.

use clbake_build::__private::Task;
use clbake_data::wire::Wire;
use clbake_data::wire_struct;
use clbake_driver::{DeviceInContext, all_devices, describe_device, vendor};
use clbake_entry::{Device, Entry};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

const SIGSEGV: i32 = 11;

pub struct Attempt {
    pub device: Device,
    /// The kernels' names and a source build's binary, or else the cause.
    pub built: Result<(Vec<String>, Box<[u8]>), String>,
}
wire_struct!(Attempt { device, built });

pub fn build(target: &str, task: &Task, variables: &[(&str, &str)]) -> Attempt {
    try_build(target, task, variables).unwrap()
}

/// The error is a crash of the driver.
pub fn try_build(target: &str, task: &Task, variables: &[(&str, &str)]) -> Result<Attempt, String> {
    let source = task.source().unwrap();
    ask(target, source.text().as_bytes(), &task.options, variables)
}

pub fn try_load(target: &str, entry: &Entry) -> Result<Attempt, String> {
    ask(target, entry.bytes(), &[], &[])
}

fn ask(
    target: &str,
    input: &[u8],
    options: &[String],
    variables: &[(&str, &str)],
) -> Result<Attempt, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("input"), input).unwrap();
    let mut words = Vec::new();
    if let Some(runner) = env::var_os("RUNNER") {
        words.extend([runner, target.split(':').nth(1).unwrap().into()]);
    }
    words.extend([
        env::current_exe().unwrap().into(),
        "on-runtime".into(),
        folder.path().into(),
    ]);
    let mut command = Command::new(&words[0]);
    command
        .args(&words[1..])
        .args(options)
        .current_dir(folder.path());
    let output = command.envs(variables.iter().copied()).output().unwrap();
    let Ok(answer) = fs::read(folder.path().join("answer")) else {
        let silence = format!("the runtime gave no answer: {output:?}");
        // A lack of memory, or a fault of this tool, is no verdict on the program.
        assert_eq!(output.status.signal(), Some(SIGSEGV), "{silence}");
        return Err(silence);
    };
    Ok(Attempt::from_bytes(&answer).unwrap())
}

/// The other side of [`ask`].
pub fn serve(folder: &Path, options: &[String]) -> ExitCode {
    let described = all_devices()
        .into_iter()
        .map(|id| (id, describe_device(id).unwrap()));
    let (id, device) = described
        .into_iter()
        .find(|(_, device)| !device.architecture.is_empty())
        .expect("there is no device of NVIDIA, AMD or Intel");
    let (input, handle) = (
        fs::read(folder.join("input")).unwrap(),
        DeviceInContext::alone(id).unwrap(),
    );
    let built = match Entry::verify(input.clone()) {
        Ok(entry) => take(&entry, &device, &handle).map(|kernels| (kernels, Box::default())),
        Err(_) => match handle.build_source(str::from_utf8(&input).unwrap(), options) {
            Ok(built) => {
                let kernels = built.kernel_names(&vendor::of(&device.identity).quirks);
                Ok((kernels.unwrap(), built.into_binary().unwrap().into()))
            }
            Err(error) => Err(format!("{error} {}", error.log)),
        },
    };
    fs::write(folder.join("answer"), Attempt { device, built }.to_bytes()).unwrap();
    ExitCode::SUCCESS
}

fn take(entry: &Entry, device: &Device, handle: &DeviceInContext) -> Result<Vec<String>, String> {
    let vendor = vendor::of(&device.identity);
    let rank = vendor.rank(&entry.header.target, &entry.header.reach, device);
    // SAFETY: the entry fits.
    let built = rank.and_then(|_| unsafe { vendor.loading.load(entry, handle) });
    Ok(built
        .map_err(|miss| miss.to_string())?
        .kernel_names(&vendor.quirks)
        .unwrap())
}
