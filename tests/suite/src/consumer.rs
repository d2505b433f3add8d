//! A user's crate outside the checkout, built by real cargo.

use crate::lanes::{target_dir, workspace_target_dir};
use crate::{Driver, Run, faulty_driver};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use tempfile::TempDir;

/// `report(PROGRAM)` runs the kernel `answer`, and prints such as `Embedded 42`, then `builds()`.
pub const MAIN: &str = r#"
#[allow(dead_code)]
fn report(program: impl Into<clbake::Builder>) {
    use clbake::opencl3::{command_queue::*, context::*, device::*, kernel::*, memory::*};
    let context = Context::from_device(&Device::new(get_all_devices(CL_DEVICE_TYPE_ALL).unwrap()[0])).unwrap();
    let queue = CommandQueue::create_default(&context, 0).unwrap();
    let program = match program.into().load(&context) {
        Ok(program) => program,
        Err(error) => return println!("{:?} error: {error}", error.kind()),
    };
    let mut out = [0; 64];
    unsafe {
        let buffer = Buffer::<i32>::create(&context, CL_MEM_READ_WRITE, 64, std::ptr::null_mut()).unwrap();
        let kernel = program.kernel("answer").unwrap();
        ExecuteKernel::new(&kernel).set_arg(&buffer).set_global_work_size(64).set_local_work_size(8).enqueue_nd_range(&queue).unwrap();
        queue.enqueue_read_buffer(&buffer, 1, 0, &mut out, &[]).unwrap();
    }
    println!("{} {}\n{}", program.origin(), out[0], program.builds()[0]);
}
"#;

pub fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .unwrap()
        .into()
}

pub fn cargo() -> Command {
    cargo_into(&target_dir())
}

/// For the checkout's own packages.
pub fn workspace_cargo() -> Command {
    let mut command = cargo_into(&workspace_target_dir());
    command.current_dir(checkout());
    command
}

fn cargo_into(target: &Path) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command
        .env("CARGO_TARGET_DIR", target)
        .env("CARGO_NET_OFFLINE", "true")
        .env("CARGO_TERM_COLOR", "never");
    command
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .env_remove("OUT_DIR")
        .env_remove("CLBAKE_BUILD_SCRIPT_RAN");
    command
}

/// Builds one of the workspace's packages, and returns the path of one of its files.
pub fn built(package: &str, file: &str) -> PathBuf {
    workspace_cargo().args(["build", "-p", package]).succeeds();
    workspace_target_dir().join("debug").join(file)
}

pub struct Consumer {
    pub name: String,
    pub root: PathBuf,
    scratch: TempDir,
}

impl Consumer {
    /// A crate that reports one program, whose kernel writes `VALUE` from a nested header.
    pub fn new(name: &str) -> Self {
        Self::in_folder(name, name)
    }

    pub fn in_folder(name: &str, folder: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let consumer = Self {
            name: name.into(),
            root: scratch.path().join(folder),
            scratch,
        };
        consumer.clean();
        consumer.manifest("");
        fs::copy(
            checkout().join("Cargo.lock"),
            consumer.root.join("Cargo.lock"),
        )
        .unwrap();
        consumer.write("build.rs", "fn main() { clbake_build::precompile(); }");
        consumer.write(
            "kernels/main.cl",
            "#include \"outer.h\"\nkernel void answer(global int *out) {\n    out[get_global_id(0)] = VALUE;\n}\n",
        );
        consumer.write("kernels/outer.h", "#include \"deep/inner.h\"\n");
        consumer.set_value("42");
        consumer.declare("");
        consumer
    }

    /// `more` follows the keys of `[package]`.
    pub fn manifest(&self, more: &str) {
        let (name, checkout) = (&self.name, checkout());
        let (runtime, build) = (checkout.join("runtime"), checkout.join("build-support"));
        let dependencies = format!(
            "[dependencies.clbake]\npath = {runtime:?}\n[build-dependencies.clbake-build]\npath = {build:?}"
        );
        self.write(
            "Cargo.toml",
            format!("[package]\nname = {name:?}\nversion = \"0.1.0\"\nedition = \"2024\"\n{more}\n{dependencies}\n"),
        );
    }

    /// Depends on a crate, and turns on clbake's feature of its name.
    pub fn add_with_feature(&self, name: &str, version: &str) {
        let manifest = fs::read_to_string(self.root.join("Cargo.toml")).unwrap();
        let both = format!(
            "[dependencies.{name}]\nversion = {version:?}\n[dependencies.clbake]\nfeatures = [{name:?}]"
        );
        self.write(
            "Cargo.toml",
            manifest.replace("[dependencies.clbake]", &both),
        );
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Changes a file as `cp -p` can, so that neither its size nor its time tells.
    pub fn write_unnoticeably(&self, path: &str, content: &str) {
        let before = self.root.join(path).metadata().unwrap();
        assert_eq!(before.len(), content.len() as u64);
        self.write(path, content);
        let file = fs::File::open(self.root.join(path)).unwrap();
        file.set_modified(before.modified().unwrap()).unwrap();
    }

    pub fn set_value(&self, value: &str) {
        self.write("kernels/deep/inner.h", format!("#define VALUE ({value})\n"));
    }

    pub fn main(&self, items: &str, body: &str) {
        self.write(
            "src/main.rs",
            format!("{items}\nfn main() {{ {body} }}\n{MAIN}"),
        );
    }

    /// Declares the program `p` with more fields.
    pub fn declare(&self, fields: &str) {
        self.main(
            &format!(
                "clbake::cl_program! {{ mod p {{ sources: [\"kernels/main.cl\"], {fields} }} }}"
            ),
            "report(p::PROGRAM);",
        );
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub fn with(&self, drivers: &[Driver], mut command: Command) -> Command {
        Driver::show(drivers, self.scratch(), &mut command);
        command.current_dir(&self.root);
        command
    }

    pub fn cargo(&self, drivers: &[Driver], arguments: &str) -> Command {
        let mut command = self.with(drivers, cargo());
        command.args(arguments.split(' '));
        command
    }

    pub fn build(&self, drivers: &[Driver]) -> Command {
        self.cargo(drivers, "build")
    }

    /// A build through the faulty driver, whose calls `calls` then counts.
    pub fn build_with_fault(&self, drivers: &[Driver], fault: &str) -> Command {
        let mut command = self.build(drivers);
        command
            .env("OPENCL_DYLIB_PATH", faulty_driver())
            .env("FAULT", fault)
            .env("FAULT_LOG", self.scratch().join("calls"));
        command
    }

    /// The driver's calls since this was last asked, each with its process number.
    pub fn calls(&self) -> String {
        let calls = fs::read_to_string(self.scratch().join("calls")).unwrap_or_default();
        let _ = fs::remove_file(self.scratch().join("calls"));
        calls
    }

    pub fn executable(&self) -> PathBuf {
        target_dir().join("debug").join(&self.name)
    }

    pub fn run(&self, driver: Driver) -> Command {
        let mut command = self.with(&[driver], Command::new(self.executable()));
        command.current_dir(self.scratch());
        command
    }

    fn own_folders(&self, kind: &str) -> Vec<PathBuf> {
        let is_own = |name: &str| {
            name.rsplit_once('-')
                .is_some_and(|(stem, _)| stem.replace('_', "-") == self.name)
        };
        let listing = fs::read_dir(target_dir().join("debug").join(kind))
            .into_iter()
            .flatten()
            .flatten();
        listing
            .filter(|item| is_own(&item.file_name().to_string_lossy()))
            .map(|item| item.path())
            .collect()
    }

    /// The files with this extension that the build script left in `OUT_DIR`.
    pub fn out_files(&self, extension: &str) -> Vec<PathBuf> {
        let files = self
            .own_folders("build")
            .into_iter()
            .flat_map(|folder| fs::read_dir(folder.join("out/clbake")))
            .flatten()
            .flatten();
        files
            .map(|item| item.path())
            .filter(|path| path.extension().is_some_and(|found| found == extension))
            .collect()
    }

    /// The folders of the results that its builds share.
    pub fn result_folders(&self) -> Vec<PathBuf> {
        let is_own = |name: &str| {
            name.rsplit_once('-')
                .is_some_and(|(stem, _)| stem.replace('_', "-") == self.name)
        };
        let listing = fs::read_dir(target_dir().join("clbake-results"));
        let items = listing.into_iter().flatten().flatten();
        items
            .filter(|item| is_own(&item.file_name().to_string_lossy()))
            .map(|item| item.path())
            .collect()
    }

    /// As `cargo clean` would, for this crate alone.
    pub fn clean(&self) {
        for folder in self.result_folders() {
            let _ = fs::remove_dir_all(folder);
        }
        for path in ["build", ".fingerprint", "incremental", "deps"]
            .iter()
            .flat_map(|kind| self.own_folders(kind))
        {
            let _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_file(path));
        }
        let _ = fs::remove_file(self.executable());
    }
}

impl Drop for Consumer {
    fn drop(&mut self) {
        self.clean();
    }
}
