mod cargo_messages;
mod clangd;
mod coverage;
mod dependencies;
mod editor;
mod freshness;
mod keeping;
mod layouts;
mod mistakes;
mod offline_stats;
mod privacy;
mod release;
mod targets;
mod testing;
mod transient_failures;

use crate::runner;
use clbake_tests::Driver::{self, Oclgrind, Pocl, Rusticl};
use clbake_tests::{Consumer, Run, Said, built, cargo, checkout, faulty_driver};
use serde_json::Value;
use std::fs;
use std::os::unix::fs::FileExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

pub fn clbake(user: &Consumer, drivers: &[Driver], arguments: &str) -> Command {
    static EXECUTABLE: OnceLock<PathBuf> = OnceLock::new();
    let mut command =
        Command::new(EXECUTABLE.get_or_init(|| built("cargo-clbake", "cargo-clbake")));
    command
        .envs(
            cargo()
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        )
        .env_remove("OUT_DIR");
    command.arg("clbake").args(arguments.split(' '));
    user.with(drivers, command)
}

/// Shows the command AMD's and NVIDIA's compilers. Intel's is on `PATH`.
fn with_compilers(mut command: Command) -> Command {
    command.env("ROCM_PATH", checkout().join("target/rocm"));
    command.env("LD_LIBRARY_PATH", checkout().join("target/nvidia"));
    command
}

/// Hides AMD's compiler, wherever it is installed.
fn without_amd(user: &Consumer, mut command: Command) -> Command {
    command.env("ROCM_PATH", user.scratch().join("no-rocm"));
    command
}

fn list_targets(user: &Consumer, targets: &[&str]) {
    user.manifest(&format!("[package.metadata.clbake]\ntargets = {targets:?}"));
}

/// The arguments of the `drop` command that a message names.
fn suggested_drop(said: &Said) -> String {
    let (_, rest) = said.text.split_once("`cargo clbake drop").unwrap();
    format!("drop{}", rest.split('`').next().unwrap())
}

#[track_caller]
fn exits(code: i32, mut command: Command) -> Said {
    let said = command.said();
    assert_eq!(said.status.code(), Some(code), "{}", said.text);
    said
}

fn json(said: &Said) -> Value {
    serde_json::from_str(&said.stdout).unwrap()
}

fn baked(user: &Consumer) -> Vec<(PathBuf, std::time::SystemTime)> {
    let mut files: Vec<_> = user
        .root
        .join("clbake")
        .read_dir()
        .unwrap()
        .flatten()
        .filter(|item| item.path().extension() == Some("clbake".as_ref()))
        .map(|item| (item.path(), item.metadata().unwrap().modified().unwrap()))
        .collect();
    files.sort();
    files
}

#[test]
fn baked_entries_serve_a_build_with_no_driver_until_they_are_stale() {
    let user = Consumer::new("shipped");
    user.build(&[]).succeeds();
    exits(1, clbake(&user, &[], "bake --check"))
        .has("missing: `p` has no entry")
        .has("run `cargo clbake bake -p shipped`");
    exits(0, clbake(&user, &[Pocl], "bake")).has("Baked `p` for");
    assert_eq!(
        json(&exits(0, clbake(&user, &[Oclgrind], "bake --json")))["packages"][0]["written"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    let files = baked(&user);
    exits(0, clbake(&user, &[Pocl, Oclgrind], "bake")).has("0 entries written, 2 fresh, 0 removed");
    assert_eq!((baked(&user), files.len()), (files, 2));
    exits(0, clbake(&user, &[], "bake --check")).has("Fresh shipped");

    user.build(&[]).succeeds().lacks("warning");
    user.run(Pocl).succeeds().has("Embedded 42");
    user.run(Oclgrind).succeeds().has("Embedded 42");
    user.run(Rusticl).succeeds().has("Source 42");
    user.build(&[])
        .env("CLBAKE_PRECOMPILE", "require")
        .succeeds();
    user.build(&[]).env("CLBAKE_PRECOMPILE", "off").succeeds();
    user.run(Pocl).succeeds().has("Embedded 42");
    user.build_with_fault(&[Pocl], "").succeeds();
    assert!(
        !user.calls().contains("source"),
        "a device that is covered was compiled for"
    );

    let inspect = format!("inspect {}", user.executable().display());
    exits(0, clbake(&user, &[Pocl], &inspect))
        .has("kernels  answer")
        .has("here     used on")
        .has("not used: the binary is for platform `Oclgrind`");

    user.declare("local_sizes: [[8]]");
    exits(1, clbake(&user, &[], "bake --check")).has("finished for other local sizes");
    user.set_value("43");
    exits(1, clbake(&user, &[], "bake --check"))
        .has("stale: clbake/p.")
        .has("missing: `p` for Oclgrind");
    user.build(&[])
        .succeeds()
        .has("is stale and is not used; run `cargo clbake bake`");
    user.run(Pocl).succeeds().has("Source 43");
    exits(0, clbake(&user, &[Oclgrind], "bake")).has("1 entry written, 0 fresh, 2 removed");

    fs::write(&baked(&user)[0].0, "damaged").unwrap();
    assert_eq!(
        json(&exits(1, clbake(&user, &[], "bake --check --json")))["problems"][0]["kind"],
        "damaged"
    );
    exits(1, clbake(&user, &[], "inspect clbake")).has("the entry is damaged");
    user.build(&[])
        .succeeds()
        .has("is not used: the entry is damaged");
    exits(0, clbake(&user, &[Oclgrind], "bake"));
    // PoCL's entry went with the edit, and is owed until it is given up.
    let said = exits(1, clbake(&user, &[], "bake --check"));
    said.has("(Portable Computing Language").lacks("Oclgrind");
    exits(0, clbake(&user, &[], &suggested_drop(&said)));
    exits(0, clbake(&user, &[], "bake --check"));
}

#[test]
fn bake_handles_generated_sources_and_features_and_keeps_entries_through_a_typo() {
    let user = Consumer::new("generated");
    user.manifest("[features]\nextra = []");
    let made = r##"std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.h", "#define MADE 5").unwrap();"##;
    user.write(
        "build.rs",
        format!("fn main() {{ {made} clbake_build::precompile(); }}"),
    );
    user.set_value("MADE");
    let declarations = r#"mod p { sources: [out_dir("made.h"), "kernels/main.cl"] } #[cfg(feature = "extra")] mod q { sources: [inline("kernel void k() {}")] }"#;
    user.main(
        &format!("clbake::cl_program! {{ {declarations} }}"),
        "report(p::PROGRAM);",
    );
    exits(2, clbake(&user, &[], "bake")).has("no OpenCL device");
    exits(2, clbake(&user, &[Oclgrind], "bake -p other")).has("no package named `other`");
    exits(
        0,
        clbake(&user, &[Oclgrind], "bake --workspace --features extra"),
    )
    .has("2 entries written");
    exits(
        0,
        clbake(
            &user,
            &[Oclgrind],
            "bake --manifest-path Cargo.toml -p generated",
        ),
    )
    .has("1 fresh, 0 removed");
    user.build(&[]).succeeds().lacks("warning");
    user.run(Oclgrind).succeeds().has("Embedded 5");
    user.set_value("mispelt");
    exits(1, clbake(&user, &[Oclgrind], "bake"))
        .has("undeclared identifier 'mispelt'")
        .has("kernels/main.cl:3");
    assert_eq!(baked(&user).len(), 2);
    fs::remove_file(user.root.join("kernels/main.cl")).unwrap();
    exits(2, clbake(&user, &[Oclgrind], "bake")).has("does not exist");
}

#[test]
fn import_adopts_what_a_shipped_executable_cached() {
    let user = Consumer::new("imported");
    fs::remove_file(user.root.join("build.rs")).unwrap();
    user.build(&[]).succeeds();
    exits(2, clbake(&user, &[], "import ../clbake")).has("cannot read `../clbake`");
    user.run(Rusticl)
        .env("CLBAKE_CACHE", "always")
        .succeeds()
        .has("Source 42");
    fs::write(user.scratch().join("clbake/junk.clbake"), "").unwrap();
    exits(0, clbake(&user, &[], "import ../clbake"))
        .has("Imported `p` for llvmpipe")
        .has("junk.clbake` is skipped");
    exits(0, clbake(&user, &[], "import ../clbake")).has("0 entries imported, 1 there already");
    user.build(&[]).succeeds();
    user.run(Rusticl).succeeds().has("Embedded 42");
    user.set_value("43");
    exits(1, clbake(&user, &[], "import ../clbake")).has("is of a declared program as it is now");
    user.build(&[]).succeeds().has("is stale");
}

#[test]
fn check_finds_typos_a_missing_call_and_files_left_out_of_the_package() {
    let user = Consumer::new("checked");
    exits(0, clbake(&user, &[Oclgrind], "check")).has("Checked checked: 1 program");
    exits(0, clbake(&user, &[], "check"));
    user.set_value("mispelt");
    exits(1, clbake(&user, &[Oclgrind], "check"))
        .has("'mispelt'")
        .has("rejected by Oclgrind");
    exits(1, clbake(&user, &[], "check"))
        .has("'mispelt'")
        .has("rejected by clang");
    user.set_value("42");
    exits(0, clbake(&user, &[Oclgrind], "bake"));
    user.manifest(r#"exclude = ["*.h", "clbake", "build.rs"]"#);
    user.write("build.rs", "fn main() {}");
    let said = exits(1, clbake(&user, &[Oclgrind], "check"));
    said.has("no build.rs of it calls `clbake_build::precompile()`")
        .has("leave `kernels/deep/inner.h` out")
        .has("leave `build.rs` out")
        .has("leave `clbake/coverage.txt` out")
        .has("leave `clbake/p.");
    said.lacks("main.cl");
}

#[test]
fn devices_and_inspect_describe_what_there_is() {
    let user = Consumer::new("described");
    exits(0, clbake(&user, &[Pocl, Oclgrind], "devices"))
        .has("processor features")
        .has("work-group code for each")
        .has("the driver's plain binary");
    assert_eq!(
        json(&exits(0, clbake(&user, &[Oclgrind], "devices --json")))["devices"][0]["identity"]["platform"],
        "Oclgrind"
    );
    exits(1, clbake(&user, &[], "devices --color always"))
        .has("no OpenCL device")
        .has("\x1b[");
    user.write("one.bin", include_bytes!("../../fixtures/v1-nvidia.clbake"));
    let entry = &json(&exits(
        0,
        clbake(&user, &[Oclgrind], "inspect one.bin --json"),
    ))["entries"][0];
    assert_eq!(
        (&entry["usable"], &entry["kernels"][1]),
        (&Value::from(false), &Value::from("second"))
    );
    exits(1, clbake(&user, &[], "inspect build.rs")).has("holds no clbake entry");
    assert_eq!(
        json(&exits(2, clbake(&user, &[], "inspect nowhere --json")))["ok"],
        false
    );
    exits(2, clbake(&user, &[], "bakke")).has("bake");
}

#[test]
fn cache_lists_verifies_prunes_and_clears() {
    let (user, runner) = (Consumer::new("cached"), runner(Oclgrind));
    let cache = |code: i32, action: &str| {
        let mut command = clbake(&user, &[], &format!("cache {action}"));
        command.env("CLBAKE_CACHE_DIR", &runner.cache);
        exits(code, command)
    };
    assert_eq!(
        cache(0, "dir").stdout.trim(),
        runner.cache.to_str().unwrap()
    );
    cache(0, "list").has("0 entries");
    for value in ["1", "2", "3"] {
        runner.command().env("VALUE", value).succeeds();
    }
    cache(0, "list")
        .has("`answer` for Oclgrind")
        .has("3 entries");
    cache(0, "verify").has("Verified 3 entries");
    fs::write(&runner.files()[0], "").unwrap();
    cache(1, "verify").has("it is empty");
    assert_eq!(json(&cache(0, "prune --json"))["removed"], 1);
    cache(
        0,
        &format!(
            "prune --max-size {}",
            runner.files()[0].metadata().unwrap().len() + 100
        ),
    )
    .has("Removed 1 file");
    cache(2, "prune --max-size much").has("is not a size");
    fs::write(runner.cache.join("mine.txt"), "").unwrap();
    cache(0, "clear").has("Removed 1 file");
    assert_eq!(runner.only_entry(), runner.cache.join("mine.txt"));
    clbake_tests::Runner::set_mode(&runner.cache, 0o777);
    cache(2, "list").has("another user can write");
}

#[test]
fn a_baked_folder_that_arrives_from_elsewhere_is_noticed() {
    let user = Consumer::new("pulled");
    let (folder, remote) = (user.root.join("clbake"), user.scratch().join("remote"));
    exits(0, clbake(&user, &[Oclgrind], "bake"));
    fs::rename(&folder, &remote).unwrap();
    user.build(&[]).succeeds();
    user.build(&[]).succeeds().lacks("Compiling");
    fs::rename(&remote, &folder).unwrap();
    user.build(&[]).succeeds();
    user.run(Oclgrind).succeeds().has("Embedded 42");
    user.build(&[]).succeeds().lacks("Compiling");
}

#[test]
fn the_command_sees_a_change_that_cargo_does_not() {
    let user = Consumer::new("unnoticed");
    exits(0, clbake(&user, &[Oclgrind], "bake"));
    exits(0, clbake(&user, &[], "bake --check"));
    user.write_unnoticeably("kernels/deep/inner.h", "#define VALUE (43)\n");
    exits(1, clbake(&user, &[], "bake --check"))
        .has("stale: clbake/p.")
        .lacks("Fresh");
}

#[test]
fn check_finds_a_clang_that_is_named_with_its_version() {
    let user = Consumer::new("versioned");
    let tools = user.scratch().join("tools");
    fs::create_dir(&tools).unwrap();
    for folder in std::env::split_paths(&std::env::var_os("PATH").unwrap()) {
        for tool in folder.read_dir().into_iter().flatten().flatten() {
            let name = match tool.file_name().to_string_lossy().into_owned() {
                name if name == "clang" => "clang-15".into(),
                name if name.starts_with("clang") => continue,
                name => name,
            };
            // The first on the path wins.
            let _ = std::os::unix::fs::symlink(tool.path(), tools.join(name));
        }
    }
    for decoy in ["clang-9", "clang-format-99"] {
        std::os::unix::fs::symlink("/bin/true", tools.join(decoy)).unwrap();
    }
    user.set_value("mispelt");
    let mut command = clbake(&user, &[], "check");
    command.env("PATH", tools);
    exits(1, command).has("rejected by clang");
}

#[test]
fn check_does_not_say_checked_when_it_fails() {
    let user = Consumer::new("unchecked");
    user.set_value("mispelt");
    exits(1, clbake(&user, &[Oclgrind], "check"))
        .has("`unchecked` has 1 problem")
        .lacks("Checked");
}

#[test]
fn inspect_takes_any_kind_and_size_of_file() {
    let user = Consumer::new("odd-files");
    let entry = include_bytes!("../../fixtures/v1-nvidia.clbake");
    let inspect = |code: i32, path: &str| {
        let command = clbake(&user, &[], &format!("inspect {path}"));
        let mut limited = user.with(&[], Command::new("timeout"));
        limited.args(["20", "prlimit", "--data=200000000"]);
        limited.arg(command.get_program()).args(command.get_args());
        exits(code, limited)
    };
    user.write("odd/a.clbake/inside", "");
    user.write("odd/z.clbake", entry);
    let fifo = user.root.join("odd/b.clbake");
    Command::new("mkfifo").arg(fifo).succeeds();
    inspect(1, "odd")
        .has("a.clbake`: the entry is damaged")
        .has("b.clbake`: the entry is damaged")
        .has("kernels  ");
    inspect(2, "odd/b.clbake").has("is neither a file nor a folder");
    inspect(2, "/dev/zero").has("is neither a file nor a folder");

    // Holes take no room on the disk.
    let large = fs::File::create(user.root.join("large")).unwrap();
    large.write_all_at(entry, 256 << 20).unwrap();
    inspect(0, "large").has("kernels  ");
    large.set_len(20 << 30).unwrap();
    inspect(2, "large").has("larger than the limit of 4 GiB");
    fs::rename(user.root.join("large"), user.root.join("large.clbake")).unwrap();
    inspect(1, "large.clbake").has("the entry is damaged");
}

#[test]
fn an_interrupted_bake_leaves_nothing_behind() {
    let user = Consumer::new("stopped");
    let (temporary, calls) = (user.scratch().join("tmp"), user.scratch().join("calls"));
    fs::create_dir(&temporary).unwrap();
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        let mut command = clbake(&user, &[Oclgrind], "bake --quiet");
        command
            .env("TMPDIR", &temporary)
            .env("OPENCL_DYLIB_PATH", faulty_driver())
            .env("FAULT", "hang-source")
            .env("FAULT_LOG", &calls);
        // A suite that runs in the background inherits ignored signals.
        let heed = move || {
            unsafe { libc::signal(signal, libc::SIG_DFL) };
            Ok(())
        };
        let mut bake = unsafe { command.pre_exec(heed) }.spawn().unwrap();
        while !fs::read_to_string(&calls).is_ok_and(|calls| calls.contains("source")) {
            assert_eq!(bake.try_wait().unwrap(), None);
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        unsafe { libc::kill(bake.id() as i32, signal) };
        assert_eq!(bake.wait().unwrap().signal(), Some(signal));
        assert_eq!(temporary.read_dir().unwrap().count(), 0);
        assert!(!user.root.join("clbake").exists());
        user.calls();
    }
}

#[test]
fn portable_marks_the_entries_of_a_vendor_that_allows_it_and_inspect_shows_defines() {
    use clbake_entry::{Entry, Header, Reach};
    let user = Consumer::new("portable");
    user.write(
        "kernels/outer.h",
        "#ifdef cl_khr_fp16\n#endif\n#define VALUE N\n",
    );
    user.declare("defines: { N: 42 }");
    exits(0, clbake(&user, &[Oclgrind], "bake --portable"));
    let own = Entry::open(&baked(&user)[0].0).unwrap();
    assert_eq!(own.header.reach, Reach::Exact);
    exits(0, clbake(&user, &[], "inspect clbake"))
        .has("defines  N=42")
        .lacks(", portable");

    // As a cache from such a machine would hold it.
    let nvidia = Entry::verify(include_bytes!("../../fixtures/v1-nvidia.clbake").into()).unwrap();
    let collected = own
        .with_header(Header {
            target: nvidia.header.target,
            ..own.header.clone()
        })
        .unwrap();
    user.write("collected/entry.clbake", collected.bytes());
    let reach_after = |arguments: &str| {
        exits(0, clbake(&user, &[], arguments));
        let mut entries = baked(&user)
            .into_iter()
            .filter_map(|(path, _)| Entry::open(&path).ok());
        entries
            .find(|entry| entry.key == collected.key)
            .unwrap()
            .header
            .reach
    };
    assert_eq!(reach_after("import collected"), Reach::Exact);
    for arguments in ["import collected --portable", "import collected"] {
        assert_eq!(
            reach_after(arguments),
            Reach::Portable(vec!["cl_khr_fp16".into()])
        );
    }
    exits(0, clbake(&user, &[], "inspect clbake")).has(", portable");

    // An entry that is made anew reaches as far as the lost one did.
    for (path, _) in baked(&user) {
        fs::remove_file(path).unwrap();
    }
    assert_ne!(reach_after("import collected"), Reach::Exact);
}
