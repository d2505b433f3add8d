//! Builds from source on the bare driver, in a process of its own.

use clbake_build::__private::Task;
use clbake_driver::{DeviceInContext, all_devices, describe_device, vendor};
use clbake_entry::Device;
use clbake_source::wire::Wire;
use clbake_source::wire_struct;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

pub struct SourceBuild {
    pub device: Device,
    /// The kernels' names and the binary, or else the log.
    pub built: Result<(Vec<String>, Box<[u8]>), String>,
}
wire_struct!(SourceBuild { device, built });

pub fn build(target: &str, task: &Task, variables: &[(&str, &str)]) -> SourceBuild {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("source"), task.source().unwrap().text()).unwrap();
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
        .args(&task.options)
        .current_dir(folder.path());
    let output = command.envs(variables.iter().copied()).output().unwrap();
    let Ok(answer) = fs::read(folder.path().join("answer")) else {
        panic!("the runtime gave no answer: {output:?}");
    };
    SourceBuild::from_bytes(&answer).unwrap()
}

/// The other side of [`build`].
pub fn serve(folder: &Path, options: &[String]) -> ExitCode {
    let described = all_devices()
        .into_iter()
        .map(|id| (id, describe_device(id).unwrap()));
    let (id, device) = described
        .into_iter()
        .find(|(_, device)| !device.architecture.is_empty())
        .expect("there is no device of NVIDIA, AMD or Intel");
    let source = fs::read_to_string(folder.join("source")).unwrap();
    let built = match DeviceInContext::alone(id)
        .unwrap()
        .build_source(&source, options)
    {
        Ok(built) => {
            let kernels = built.kernel_names(&vendor::of(&device.identity).quirks);
            Ok((kernels.unwrap(), built.into_binary().unwrap().into()))
        }
        Err(error) => Err(format!("{error} {}", error.log)),
    };
    fs::write(
        folder.join("answer"),
        SourceBuild { device, built }.to_bytes(),
    )
    .unwrap();
    ExitCode::SUCCESS
}
