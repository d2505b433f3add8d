//! Builds with no device, for three vendors' own compilers.

use crate::command::clbake;
use clbake_driver::{Rank, vendor};
use clbake_entry::{Device, Entry, Identity, MAGIC, PACK_MAGIC, entries_at_start_of};
use clbake_tests::Driver::{Intel, Oclgrind};
use clbake_tests::{Consumer, Run, Said, built, checkout};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

/// Loads `p`, makes its typed launches and every kernel, and launches none.
pub const LOAD: &str = r#"
    use clbake::opencl3::{context::*, device::*};
    let context = Context::from_device(&Device::new(get_all_devices(CL_DEVICE_TYPE_ALL).unwrap()[0])).unwrap();
    let mut builder = p::PROGRAM.builder();
    if std::env::var_os("NOT_EMBEDDED").is_some() { builder = builder.embedded(false); }
    let program = builder.load(&context).unwrap();
    p::Kernels::new(&program).unwrap();
    println!("{} {:?}\n{}", program.origin(), program.kernels().unwrap().keys(), program.builds()[0]);
"#;

const KERNELS: &str = r#"
typedef struct { float3 position; int count; } particle;
kernel void speak(global particle *all) { printf("%d\n", all->count); }
__attribute__((reqd_work_group_size(8, 2, 1)))
kernel void copy(read_only image2d_t in, write_only image2d_t out, sampler_t sampler, local float *room) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, sin(read_imagef(in, sampler, at)));
}"#;

pub fn with_compilers(mut command: Command) -> Command {
    let folder = |name: &str| checkout().join("target").join(name);
    assert!(
        folder("nvidia").exists() && folder("rocm").exists(),
        "the offline compilers are not installed; scripts/test installs them"
    );
    command
        .env("LD_LIBRARY_PATH", folder("nvidia"))
        .env("ROCM_PATH", folder("rocm"));
    command
}

pub fn build_for(user: &Consumer, targets: &str) -> Command {
    let mut command = with_compilers(user.build(&[]));
    command.env("CLBAKE_TARGETS", targets);
    command
}

pub fn declare(user: &Consumer, fields: &str) {
    user.main(
        &format!("clbake::cl_program! {{ mod p {{ sources: [\"kernels/main.cl\"], {fields} }} }}"),
        LOAD,
    );
}

pub fn entries_in(executable: &Path) -> Vec<Entry> {
    let bytes = fs::read(executable).unwrap();
    let starts =
        (0..bytes.len()).filter(|start| [MAGIC[0], PACK_MAGIC[0]].contains(&bytes[*start]));
    starts
        .flat_map(|start| entries_at_start_of(&bytes[start..]))
        .collect()
}

pub fn targets_in(executable: &Path) -> String {
    let mut names: Vec<String> = entries_in(executable)
        .iter()
        .map(|entry| entry.header.target.to_string())
        .collect();
    names.sort();
    names.join(" ")
}

pub fn device(platform: &str, version: &str, architecture: &str) -> Device {
    let parts = [
        ("platform", platform),
        ("driver version", version),
        ("address bits", "64"),
        ("extensions", "cl_khr_fp64"),
    ];
    let identity = Identity {
        parts: parts
            .map(|(name, value)| (name.into(), value.into()))
            .into(),
    };
    Device {
        architecture: architecture.into(),
        ..Device::known_by(identity)
    }
}

/// Those that fit, the best first.
pub fn ranked<'e>(entries: &'e [Entry], device: &Device) -> Vec<(Rank, &'e Entry)> {
    let rank = |entry: &Entry| {
        vendor::of(&device.identity).rank(&entry.header.target, &entry.header.reach, device)
    };
    let mut ranked: Vec<_> = entries
        .iter()
        .filter_map(|entry| Some((rank(entry).ok()?, entry)))
        .collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked
}

/// Starts an executable on AMD's real OpenCL runtime, which builds and loads, and runs nothing.
pub fn on_amd(user: &Consumer, chip: &str, executable: &Path) -> Command {
    static STAND_IN: OnceLock<PathBuf> = OnceLock::new();
    let stand_in = STAND_IN.get_or_init(|| built("amd-stand-in", "libamd_stand_in.so"));
    let mut command = user.with(&[], Command::new(checkout().join("scripts/on-amd")));
    command
        .arg(chip)
        .arg(executable)
        .env("AMD_STAND_IN", stand_in);
    command.current_dir(user.scratch());
    command
}

/// The environment of `compilers/environment.yml`, with clang 21 and NVIDIA's 575.
pub fn newer_compilers() -> PathBuf {
    checkout().join("target/compilers")
}

/// Declares each of these files of `kernels/` as a program of its name, with its fields. The
/// executable loads each, and prints its name, its origin and its kernels.
pub fn declare_cases(user: &Consumer, cases: &[(&str, &str)]) {
    let (mut items, mut body) = (
        String::new(),
        String::from("let gpu = clbake::Gpu::open().unwrap();"),
    );
    for (case, fields) in cases {
        let name = case.rsplit('/').next().unwrap();
        let text = fs::read(checkout().join(format!("tests/suite/kernels/{case}.cl"))).unwrap();
        user.write(&format!("kernels/{name}.cl"), text);
        items += &format!(
            "clbake::cl_program! {{ mod {name} {{ sources: [\"kernels/{name}.cl\"], {fields} }} }}"
        );
        body += &format!(
            "match {name}::PROGRAM.load(&gpu) {{
                Ok(p) => println!(\"{name} {{}} {{:?}}\", p.origin(), p.kernels().unwrap().keys()),
                Err(error) => println!(\"{name} {{error}}\"),
            }}"
        );
    }
    user.main(&items, &body);
}

/// Runs the commands of the manual's recipe as they stand.
fn follow_the_recipe(user: &Consumer) -> Said {
    let page = fs::read_to_string(checkout().join("docs/shipping.md")).unwrap();
    let recipe = page
        .split("```sh\n# On every release")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let tools = user.scratch().join("tools");
    fs::create_dir(&tools).unwrap();
    std::os::unix::fs::symlink(
        built("cargo-clbake", "cargo-clbake"),
        tools.join("cargo-clbake"),
    )
    .unwrap();
    std::os::unix::fs::symlink(
        user.executable().ancestors().nth(2).unwrap(),
        user.root.join("target"),
    )
    .unwrap();
    let mut shell = Command::new("sh");
    shell.envs(
        clbake_tests::cargo()
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    shell
        .env(
            "PATH",
            format!("{}:{}", tools.display(), std::env::var("PATH").unwrap()),
        )
        .env_remove("OUT_DIR");
    // Only so that the test is quick.
    shell
        .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0")
        .args(["-ec", &format!("#{recipe}")]);
    with_compilers(user.with(&[], shell)).succeeds()
}

#[test]
fn one_release_build_with_no_device_serves_three_vendors() {
    let user = Consumer::new("viewer");
    user.manifest(r#"metadata.clbake.targets = ["nvidia:sm_80", "nvidia:sm_86", "amd:gfx90a", "amd:gfx1030", "amd:gfx1100", "intel:tgllp"]"#);
    user.write("kernels/main.cl", KERNELS);
    declare(&user, "");
    with_compilers(user.build(&[])).succeeds();
    assert_eq!(
        targets_in(&user.executable()),
        "",
        "a dev build compiled the list"
    );

    user.cargo(&[], "clean --release -p viewer").succeeds();
    follow_the_recipe(&user)
        .has("`p` for amd:gfx1030")
        .has("`p` for intel:tgllp")
        .lacks("warning");
    let executable = user.root.join("target/release/viewer");
    assert_eq!(
        targets_in(&executable),
        "amd:gfx1030 amd:gfx1100 amd:gfx90a intel:tgllp nvidia:compute_80 nvidia:sm_80 nvidia:sm_86"
    );
    let entries = entries_in(&executable);
    for entry in &entries {
        let kernels = entry.header.kernels.iter().map(|kernel| {
            (
                &*kernel.name,
                kernel.args.as_ref().unwrap().list().len(),
                kernel.work_group,
            )
        });
        assert_eq!(
            Vec::from_iter(kernels),
            [("speak", 1, None), ("copy", 4, Some([8, 2, 1]))],
            "{}",
            entry.header.target
        );
    }

    let on_intel = |name: &str, value: &str| {
        let mut command = user.with(&[Intel], Command::new(&executable));
        command
            .current_dir(user.scratch())
            .env("CLBAKE_CACHE", "off")
            .env(name, value)
            .succeeds()
    };
    on_intel("ProductFamilyOverride", "tgllp")
        .has(r#"Embedded ["copy", "speak"]"#)
        .lacks("ecompil");
    on_intel("ProductFamilyOverride", "adlp")
        .has(r#"Source ["copy", "speak"]"#)
        .has("is for architecture `tgllp`, this device has `adl-p`");
    on_intel("IGC_DisableLoopUnroll", "1")
        .has("Source")
        .has("is for IGC_DisableLoopUnroll (none)");
    for (name, value) in [("CLBAKE_EMBEDDED", "off"), ("NOT_EMBEDDED", "1")] {
        on_intel(name, value)
            .has("Source")
            .has("embedded binaries are switched off");
    }

    for chip in ["gfx90a", "gfx1030", "gfx1100"] {
        on_amd(&user, chip, &executable)
            .succeeds()
            .has(r#"Embedded ["copy", "speak"]"#);
    }
    on_amd(&user, "gfx1031", &executable)
        .succeeds()
        .has(r#"Source ["copy", "speak"]"#)
        .has("this device has `gfx1031`");

    let order = |version, architecture| {
        let ranked = ranked(&entries, &device("NVIDIA CUDA", version, architecture));
        Vec::from_iter(ranked.iter().map(|(_, entry)| &*entry.header.kind)).join(", ")
    };
    assert_eq!(
        order("580.1", "sm_89"),
        "cubin for sm_86, cubin for sm_80, PTX for sm_80 and later"
    );
    assert_eq!(order("580.1", "sm_120"), "PTX for sm_80 and later");
    assert_eq!(
        (&*order("580.1", "sm_75"), &*order("470.1", "sm_86")),
        ("", "")
    );
}

#[test]
fn each_compiler_shows_a_typo_at_its_line() {
    let user = Consumer::new("offline-typo");
    user.write(
        "kernels/outer.h",
        "#include \"deep/inner.h\"\nint twice(int x) {\n    return x + mispelt;\n}\n",
    );
    for target in ["nvidia:sm_86", "amd:gfx1100", "intel:tgllp"] {
        let said = build_for(&user, target).fails();
        said.has("error: use of undeclared identifier 'mispelt'")
            .has("--> kernels/outer.h:3:16")
            .has(&format!("rejected by {target}"));
    }
}

#[test]
fn a_missing_compiler_says_what_to_install_and_an_unknown_target_what_was_meant() {
    let user = Consumer::new("offline-missing");
    let without_rocm = |mut command: Command| {
        command
            .env("ROCM_PATH", user.scratch())
            .env("CLBAKE_TARGETS", "amd");
        command
    };
    without_rocm(user.build(&[Oclgrind]))
        .succeeds()
        .has("there is no compiler for amd: ROCm's device libraries were not found; install");
    user.run(Oclgrind).succeeds().has("Embedded 42");
    without_rocm(user.build(&[Oclgrind]))
        .env("CLBAKE_PRECOMPILE", "require")
        .fails()
        .has("has none for amd:gfx900")
        .has("there was no compiler");
    without_rocm(clbake(&user, &[Oclgrind], "bake"))
        .fails()
        .has("there is no compiler for amd");
    build_for(&user, "nvidia:sm_120")
        .succeeds()
        .has("no compiler for nvidia:sm_120: the compiler of NVIDIA's driver 5");
    build_for(&user, "nvidia:sm86")
        .fails()
        .has("CLBAKE_TARGETS: unknown target \"nvidia:sm86\"; did you mean `nvidia:sm_86`?");
    user.manifest(r#"metadata.clbake.targets = ["amd:gfx110"]"#);
    user.build(&[])
        .fails()
        .has("in `targets` of Cargo.toml: unknown target");
    user.manifest(r#"metadata.clbake.target = ["amd"]"#);
    user.build(&[]).fails().has("did you mean `targets`?");

    // A missing compiler hides no typo.
    user.manifest("");
    user.set_value("mispelt");
    without_rocm(user.build(&[Oclgrind]))
        .fails()
        .has("undeclared identifier 'mispelt'");
}

#[test]
fn the_variable_covers_dependencies_and_code_replaces_it() {
    let library = Consumer::new("offline-library");
    library.write(
        "src/lib.rs",
        r#"clbake::cl_program! { pub mod p { sources: ["kernels/main.cl"] } }"#,
    );
    fs::remove_file(library.root.join("src/main.rs")).unwrap();
    let user = Consumer::new("offline-application");
    user.manifest(&format!(
        "[dependencies.offline-library]\npath = {:?}",
        library.root
    ));
    user.main("use offline_library::p;", LOAD);
    build_for(&user, "intel:tgllp").succeeds().lacks("warning");
    user.run(Intel).succeeds().has(r#"Embedded ["answer"]"#);

    library.write(
        "build.rs",
        r#"fn main() { clbake_build::Build::new().targets(["amd:gfx1100"]).precompile(); }"#,
    );
    build_for(&user, "intel:tgllp").succeeds();
    assert_eq!(targets_in(&user.executable()), "amd:gfx1100");
}

#[test]
fn a_cross_build_takes_the_workspaces_list_and_loads_no_driver() {
    let user = Consumer::new("offline-cross");
    user.manifest("[workspace.metadata.clbake]\ntargets = [\"amd:gfx1100\"]");
    user.build(&[]).succeeds();
    let scripts = user
        .executable()
        .with_file_name("build")
        .read_dir()
        .unwrap()
        .flatten();
    let mut scripts = scripts.map(|item| item.path().join("build-script-build"));
    let script = scripts
        .find(|path| path.exists() && path.to_string_lossy().contains("/offline-cross-"))
        .unwrap();
    // No second target is sure to be installed, so the script is run as Cargo runs it for one.
    let mut command = Command::new(script);
    command.envs(
        user.build_with_fault(&[Oclgrind], "")
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    command
        .env("CARGO_MANIFEST_DIR", &user.root)
        .env("OUT_DIR", user.scratch().join("out"))
        .env("PROFILE", "release");
    with_compilers(command)
        .env("HOST", "x86_64-unknown-linux-gnu")
        .env("TARGET", "x86_64-pc-windows-gnu")
        .succeeds();
    let files = user
        .scratch()
        .join("out/clbake")
        .read_dir()
        .unwrap()
        .flatten();
    let targets: Vec<String> = files
        .filter_map(|item| Some(Entry::open(&item.path()).ok()?.header.target.to_string()))
        .collect();
    assert_eq!(
        (targets, user.calls()),
        (vec!["amd:gfx1100".into()], String::new())
    );
}

#[test]
fn amds_runtime_takes_the_main_example_and_makes_its_kernels() {
    let user = Consumer::new("offline-comic");
    user.manifest("[dependencies]\npng = \"0.18\"\ntempfile = \"3\"");
    for folder in ["src", "kernels"] {
        for item in checkout()
            .join("examples/comic")
            .join(folder)
            .read_dir()
            .unwrap()
            .flatten()
        {
            let name = format!("{folder}/{}", item.file_name().display());
            user.write(&name, fs::read(item.path()).unwrap());
        }
    }
    build_for(&user, "amd:gfx1100").succeeds().lacks("warning");
    on_amd(&user, "gfx1100", &user.executable())
        .env("COMIC_ROLE", "clbake")
        .succeeds()
        .has("gfx1100 (AMD Accelerated Parallel Processing 3590")
        .has("Origin       Embedded");
}
