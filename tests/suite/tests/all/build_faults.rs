use clbake_tests::Driver::{Clover, Oclgrind, Pocl};
use clbake_tests::{Consumer, Run, cargo, wait_until};
use std::fs;
use std::process::{Command, Stdio};

#[test]
fn a_driver_that_crashes_or_hangs_costs_a_warning_and_is_tried_again() {
    let user = Consumer::new("broken");
    let faults = [
        ("crash-discovery", "cannot list the devices of"),
        ("hang-discovery", "did not finish in time"),
        (
            "crash-source",
            "`p` was not precompiled for Oclgrind Simulator (Oclgrind Oclgrind 21.10): the driver crashed",
        ),
        ("hang-source", "did not finish in time"),
    ];
    for (fault, warning) in faults.into_iter().chain([("", "Finished")]) {
        user.declare(&format!("/* {fault} */"));
        let limit = if fault.starts_with("hang") {
            "2"
        } else {
            "600"
        };
        user.build_with_fault(&[Oclgrind], fault)
            .env("CLBAKE_TIMEOUT", limit)
            .succeeds()
            .has(warning);
        user.run(Oclgrind)
            .env("CLBAKE_CACHE", "off")
            .succeeds()
            .has(if fault.is_empty() {
                "Embedded 42"
            } else {
                "Source 42"
            });
    }
}

#[test]
fn a_driver_that_reads_standard_input_does_not_wait_for_the_workers_pipe() {
    let user = Consumer::new("reading");
    user.build_with_fault(&[Oclgrind], "read-input")
        .env("CLBAKE_TIMEOUT", "30")
        .succeeds()
        .lacks("warning");
    user.run(Oclgrind).succeeds().has("Embedded 42");
}

#[test]
fn an_empty_binary_is_not_embedded() {
    let user = Consumer::new("empty-handed");
    user.build_with_fault(&[Oclgrind], "empty-binary")
        .succeeds()
        .has("hands out no binary");
    user.run(Oclgrind).succeeds().has("Source 42");
}

#[test]
fn no_library_and_platforms_without_devices_break_nothing() {
    let user = Consumer::new("deviceless");
    user.write("broken/libOpenCL.so.1", "");
    user.build(&[Oclgrind])
        .env("LD_LIBRARY_PATH", user.root.join("broken"))
        .succeeds()
        .lacks("warning");
    user.run(Oclgrind).succeeds().has("Source 42");
    user.build_with_fault(&[Oclgrind], "platform-error")
        .succeeds()
        .lacks("warning");
    user.build(&[Clover, Oclgrind]).succeeds().lacks("warning");
    user.run(Oclgrind).succeeds().has("Embedded 42");
}

#[test]
fn damage_in_out_dir_is_mended_by_the_next_build() {
    let user = Consumer::new("dented");
    user.build(&[Oclgrind]).succeeds();
    let rewrite = |change: fn(&mut Vec<u8>)| {
        move |path: &std::path::Path| {
            let mut bytes = fs::read(path).unwrap();
            change(&mut bytes);
            fs::write(path, bytes).unwrap();
        }
    };
    let flip = rewrite(|bytes| *bytes.iter_mut().nth_back(3).unwrap() ^= 1);
    let foreign = |path: &std::path::Path| {
        fs::write(path, include_bytes!("../../fixtures/v1-oclgrind.clbake")).unwrap()
    };
    let folder = |path: &std::path::Path| {
        fs::remove_file(path)
            .and_then(|()| fs::create_dir_all(path.join("inside")))
            .unwrap()
    };
    let link = |path: &std::path::Path| {
        fs::remove_file(path)
            .and_then(|()| std::os::unix::fs::symlink("nowhere", path))
            .unwrap()
    };
    let (empty, cut, newer, huge) = (
        rewrite(Vec::clear),
        rewrite(|bytes| bytes.truncate(99)),
        rewrite(|bytes| bytes[8] = 3),
        rewrite(|bytes| bytes[28..36].fill(0xff)),
    );
    type Damage<'a> = &'a dyn Fn(&std::path::Path);
    let to_entries: [Damage; 8] = [&flip, &empty, &cut, &newer, &huge, &foreign, &folder, &link];
    let to_records = ["text", "program", "devices"].map(|extension| (extension, &flip as Damage));
    for (extension, damage) in to_entries
        .map(|damage| ("clbake", damage))
        .into_iter()
        .chain(to_records)
    {
        user.out_files(extension)
            .iter()
            .for_each(|path| damage(path));
        user.build(&[Oclgrind]).succeeds().has("Compiling dented");
        user.run(Oclgrind).succeeds().has("Embedded 42");
    }
    user.build(&[Oclgrind]).succeeds().lacks("Compiling");
}

#[test]
fn two_builds_at_once_share_a_cache() {
    let user = Consumer::new("twice");
    let builds = ["build", "check --all-targets"].map(|arguments| {
        let mut command = user.cargo(&[Pocl], arguments);
        command.env("CLBAKE_CACHE_DIR", user.scratch().join("kept"));
        std::thread::spawn(move || command.succeeds())
    });
    for build in builds {
        build.join().unwrap().lacks("warning");
    }
    user.run(Pocl).succeeds().has("Embedded 42");
}

#[test]
fn a_killed_build_leaves_no_worker_behind() {
    let user = Consumer::new("interrupted");
    let mut build = user
        .build_with_fault(&[Oclgrind], "hang-source")
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut worker = None;
    wait_until("a worker hangs", || {
        let calls = fs::read_to_string(user.scratch().join("calls")).unwrap_or_default();
        worker = calls
            .lines()
            .find_map(|line| line.strip_prefix("source "))
            .map(String::from);
        worker.is_some()
    });
    // The fields after the name: the state, then the parent.
    let status = || {
        Some(
            fs::read_to_string(format!("/proc/{}/stat", worker.as_ref()?))
                .ok()?
                .rsplit(") ")
                .next()?
                .to_string(),
        )
    };
    unsafe {
        libc::kill(
            status()
                .unwrap()
                .split(' ')
                .nth(1)
                .unwrap()
                .parse()
                .unwrap(),
            libc::SIGKILL,
        )
    };
    assert!(!build.wait().unwrap().success());
    wait_until("the worker is gone", || {
        status().is_none_or(|status| status.starts_with('Z'))
    });
    user.build(&[Oclgrind]).succeeds();
    user.run(Oclgrind).succeeds().has("Embedded 42");
}

#[test]
fn docs_rs_and_cross_builds_touch_no_driver_and_nothing_is_written_into_the_package() {
    let user = Consumer::new("untouched");
    user.build_with_fault(&[Oclgrind], "")
        .env("DOCS_RS", "1")
        .env("CLBAKE_PRECOMPILE", "require")
        .succeeds();
    assert_eq!(user.calls(), "");

    // No second target is sure to be installed, so the script is run as Cargo runs it for one.
    let scripts = user
        .executable()
        .with_file_name("build")
        .read_dir()
        .unwrap()
        .flatten();
    let script = scripts
        .map(|item| item.path().join("build-script-build"))
        .find(|path| path.exists() && path.to_string_lossy().contains("/untouched-"))
        .unwrap();
    let listing = || {
        Command::new("ls")
            .args(["-lR", "--full-time"])
            .arg(&user.root)
            .succeeds()
            .stdout
    };
    let before = listing();
    for (target, loads_driver) in [
        ("aarch64-unknown-linux-gnu", false),
        ("x86_64-unknown-linux-gnu", true),
    ] {
        let mut command = Command::new(&script);
        command.envs(
            user.build_with_fault(&[Oclgrind], "")
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        );
        command
            .env("CARGO_MANIFEST_DIR", &user.root)
            .env("OUT_DIR", user.scratch().join("out"))
            .env("HOST", "x86_64-unknown-linux-gnu")
            .env("TARGET", target)
            .succeeds();
        assert_eq!(user.calls().contains("source"), loads_driver);
    }
    assert_eq!(listing(), before);
}

#[test]
fn a_vendored_dependency_builds_whatever_its_driver_says() {
    let library = Consumer::new("vendored");
    library.write(
        "src/lib.rs",
        r#"clbake::cl_program! { pub mod p { sources: ["kernels/main.cl"] } }"#,
    );
    fs::remove_file(library.root.join("src/main.rs")).unwrap();
    library.write(".cargo-checksum.json", r#"{"files":{}}"#);
    library.write(
        "build.rs",
        "fn main() { clbake_build::Build::new().mode(clbake_build::Precompile::Require).precompile(); }",
    );
    // `cargo metadata` fails in a vendored crate, which lies inside a workspace that does not list it.
    let user = Consumer::new("vendoring");
    user.manifest(&format!(
        "[dependencies.vendored]\npath = {:?}",
        library.root
    ));
    fs::write(library.scratch().join("Cargo.toml"), "[workspace]").unwrap();
    cargo()
        .current_dir(&library.root)
        .args(["metadata", "--no-deps"])
        .fails();
    user.main("", "report(vendored::p::PROGRAM);");
    user.build(&[Oclgrind]).succeeds();
    user.run(Oclgrind).succeeds().has("Embedded 42");
    library.set_value("nonsense");
    user.build(&[Oclgrind])
        .succeeds()
        .has("undeclared identifier 'nonsense'");
    user.build_with_fault(&[Oclgrind], "crash-discovery")
        .succeeds();
}

#[test]
fn devices_are_listed_anew_whenever_there_is_a_new_kernel() {
    let user = Consumer::new("swapped");
    let build = |fault: &str| user.build_with_fault(&[Oclgrind], fault);
    build("platform-error").succeeds();
    user.set_value("mispelt");
    build("").fails().has("rejected by Oclgrind");
    user.set_value("43");
    build("platform-error").succeeds().lacks("warning");

    user.calls();
    user.declare("/* a Rust-only edit */");
    build("platform-error").succeeds().has("Compiling swapped");
    assert_eq!(user.calls(), "");
}

#[test]
fn no_run_dies_on_a_kernel_that_crashed_the_build() {
    let user = Consumer::new("forewarned");
    let never = format!("kernel void {}(void) {{}}", "x".repeat(300));
    user.write("kernels/outer.h", format!("#define VALUE 42\n{never}\n"));
    user.build(&[Pocl]).succeeds().has("the driver crashed");
    for mode in ["on", "always"] {
        user.run(Pocl)
            .env("CLBAKE_CACHE", mode)
            .succeeds()
            .has("Source 42")
            .has("not stored: the driver seems to crash");
    }
}
