//! Finds out whether NVIDIA's driver can write its own cache. If not, it compiles anew for every context.

use clbake_entry::Device;
use std::path::PathBuf;
use std::{env, fs, io};

const PATH_VARIABLE: &str = "CUDA_CACHE_PATH";
const OFF_VARIABLE: &str = "CUDA_CACHE_DISABLE";

/// What slows the start of every program on `device`, and the remedy. It names no path.
pub fn problem(device: &Device) -> Option<String> {
    if device.identity.gpu_vendor() != Some("nvidia") {
        return None;
    }
    let (cause, remedy) = if env::var_os(OFF_VARIABLE).is_some_and(|value| value == "1") {
        ("is switched off".into(), format!("unset {OFF_VARIABLE}"))
    } else {
        (
            format!("cannot be written ({})", try_writing().err()?),
            format!("set {PATH_VARIABLE} to a writable folder that is kept between runs"),
        )
    };
    Some(format!(
        "NVIDIA's own cache {cause}, which can add 2 s to every start; {remedy}"
    ))
}

fn folder() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    if let Some(named) = variable(PATH_VARIABLE) {
        return Some(named.into());
    }
    let (home, inside) = if cfg!(windows) {
        ("APPDATA", "NVIDIA/ComputeCache")
    } else {
        ("HOME", ".nv/ComputeCache")
    };
    Some(PathBuf::from(variable(home)?).join(inside))
}

/// Leaves nothing behind. Only a write tells of a read-only or full file system.
fn try_writing() -> Result<(), io::ErrorKind> {
    let folder = folder().and_then(|folder| std::path::absolute(folder).ok());
    let folder = folder.ok_or(io::ErrorKind::NotFound)?;
    // The driver makes the folders that are missing.
    let mut above = folder.ancestors();
    let nearest = above.find(|path| path.symlink_metadata().is_ok());
    let write = || {
        let trial = tempfile::tempdir_in(nearest.unwrap_or(&folder))?;
        fs::write(trial.path().join("trial"), "trial")?;
        // A run as another user can leave this behind, and the driver needs it for each entry.
        match fs::File::options().append(true).open(folder.join("index")) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => Ok(()),
        }
    };
    write().map_err(|error: io::Error| error.kind())
}
