//! A release cannot pass without the code that it promises.

use super::dependencies::{library, vendored_application};
use super::{clbake, exits, json, list_targets, with_compilers, without_amd};
use crate::offline::targets_in;
use clbake_tests::Driver::Oclgrind;
use clbake_tests::{Consumer, Run, Said, checkout};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

/// Only so that the tests are quick.
fn unoptimised(mut command: Command) -> Command {
    command.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
    command
}

fn append(user: &Consumer, path: &str, text: &str) {
    let old = fs::read_to_string(user.root.join(path)).unwrap();
    user.write(path, format!("{old}\n{text}\n"));
}

/// The cells of a program's line in the table.
#[track_caller]
fn cells(said: &Said, program: &str) -> String {
    let mut lines = said.text.lines().map(str::trim_start);
    let line = lines.find_map(|line| line.strip_prefix(&format!("{program}  ")));
    let line = line.unwrap_or_else(|| panic!("no line for {program} in:\n{}", said.text));
    let cells = line.split("  ").map(str::trim);
    Vec::from_iter(cells.filter(|cell| !cell.is_empty())).join(" | ")
}

/// The `cargo clbake` commands of one job of the manual's workflow.
fn commands_of_job(job: &str) -> Vec<String> {
    let page = fs::read_to_string(checkout().join("docs/shipping.md")).unwrap();
    let (_, rest) = page.split_once(&format!("\n  {job}:\n")).unwrap();
    let lines = rest.lines().take_while(|line| line.starts_with("    "));
    let commands = lines.filter_map(|line| line.split_once("run: cargo clbake "));
    let commands: Vec<String> = commands.map(|(_, arguments)| arguments.into()).collect();
    assert!(!commands.is_empty(), "{job} runs nothing");
    commands
}

/// An application that lists a target and has no kernel, with libraries by path, git and vendoring.
struct Project {
    user: Consumer,
    _libraries: [Consumer; 3],
}

const LIBRARIES: [&str; 3] = ["by-git", "by-path", "by-vendoring"];

impl Project {
    fn new() -> Self {
        let [git, path, vendored] = LIBRARIES.map(library);
        let identity = "-c user.name=test -c user.email=test@localhost";
        for arguments in ["init", "add --all", "commit --no-gpg-sign -m all"] {
            let mut command = Command::new("git");
            command.current_dir(&git.root).args(identity.split(' '));
            command.args(arguments.split(' ')).succeeds();
        }
        let url = format!("file://{}", git.root.display());
        let user = vendored_application(&vendored, "releasing");
        let (runtime, build) = (checkout().join("runtime"), checkout().join("build-support"));
        append(
            &user,
            "Cargo.toml",
            &format!(
                "[dependencies.by-path]\npath = {:?}\n[dependencies.by-git]\ngit = {url:?}\n\
                [patch.{url:?}]\nclbake.path = {runtime:?}\nclbake-build.path = {build:?}\n\
                [package.metadata.clbake]\ntargets = [\"amd:gfx1030\"]",
                path.root
            ),
        );
        user.write("build.rs", "fn main() { clbake_build::precompile(); }");
        user.main(
            "",
            "for p in [library::p::PROGRAM, by_path::p::PROGRAM, by_git::p::PROGRAM] { report(p); }",
        );
        // A clone from a `file:` URL counts as using the network. The lock file keeps the registry out of it.
        user.cargo(&[], "tree")
            .env_remove("CARGO_NET_OFFLINE")
            .succeeds();
        Self {
            user,
            _libraries: [git, path, vendored],
        }
    }

    fn executable(&self) -> PathBuf {
        let debug = self.user.executable();
        debug.parent().unwrap().with_file_name("release/releasing")
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        let home = std::env::var_os("CARGO_HOME")
            .map_or(std::env::home_dir().unwrap().join(".cargo"), Into::into);
        for folder in ["git/db", "git/checkouts"] {
            for clone in home.join(folder).read_dir().into_iter().flatten().flatten() {
                if clone.file_name().to_string_lossy().starts_with("by-git-") {
                    let _ = fs::remove_dir_all(clone.path());
                }
            }
        }
    }
}

#[test]
fn offline_code_for_libraries_is_shipped_or_missed_loudly_by_every_route() {
    let project = Project::new();
    let (user, executable) = (&project.user, project.executable());
    let cargo_build = || unoptimised(with_compilers(user.cargo(&[Oclgrind], "build --release")));
    let verify = |code| {
        let arguments = format!("verify {}", executable.display());
        exits(code, without_amd(user, clbake(user, &[], &arguments)))
    };
    let names_all = |said: &Said| {
        said.has("the targets that `releasing` lists do not reach the kernels of")
            .has("and so reach no program at all")
            .has("cargo clbake build --release");
        for name in LIBRARIES {
            said.has(&format!("`{name}` (amd:gfx1030)"));
        }
    };

    names_all(&cargo_build().env("CLBAKE_PRECOMPILE", "require").fails());
    names_all(&cargo_build().succeeds());
    let said = verify(1);
    said.has("its package was not built with that target listed");
    for name in LIBRARIES {
        let line = cells(&said, &format!("{name}::p"));
        assert_eq!(line, "0 of 1: not built for gfx1030 | 1");
    }
    names_all(&exits(0, clbake(user, &[Oclgrind], "check")));
    names_all(&exits(1, clbake(user, &[], "bake --check")));

    cargo_build()
        .env("CLBAKE_TARGETS", "amd:gfx1030")
        .env("CLBAKE_PRECOMPILE", "require")
        .succeeds()
        .lacks("warning");
    verify(0).has("Verified");

    let run_job = |job: &str, show: &dyn Fn(Command) -> Command| {
        fs::remove_file(&executable).unwrap();
        for arguments in commands_of_job(job) {
            exits(0, unoptimised(show(clbake(user, &[], &arguments)))).lacks("warning");
        }
        assert_eq!(targets_in(&executable), ["amd:gfx1030"; 3].join(" "));
    };
    run_job("linux", &with_compilers);
    // With no compiler, only what was baked can serve.
    run_job("windows", &|command| without_amd(user, command));
    fs::remove_dir_all(user.root.join("clbake")).unwrap();
    let unbaked = unoptimised(without_amd(user, clbake(user, &[], "build --release")));
    exits(1, unbaked).has("no compiler for gfx1030");
}

const DECLARATIONS: &str = r#"clbake::cl_program! {
    mod p { sources: ["kernels/main.cl"], defines: { N: [1, 2] } }
    mod on_cpu { sources: [inline("kernel void a() {}")], devices: [cpu] }
    mod unused { sources: [inline("kernel void b() { int i = 0; }")] }
}"#;

#[test]
fn verify_judges_each_linked_program_and_combination_of_an_offline_build() {
    let user = Consumer::new("judged");
    let list = r#"metadata.clbake.targets = ["nvidia:sm_86", "amd:gfx1030", "amd:gfx1100"]"#;
    user.manifest(list);
    // Its code's list is added to the application's, and does not replace it.
    user.write(
        "build.rs",
        r#"fn main() { clbake_build::Build::new().targets(["nvidia:sm_80"]).precompile(); }"#,
    );
    user.write(
        "kernels/outer.h",
        "#if N == 2 && defined(__AMDGCN__)\n#error not there\n#endif\n#define VALUE 1\n",
    );
    user.main(DECLARATIONS, "report(p::PROGRAM); report(on_cpu::PROGRAM);");
    let build = |code| exits(code, with_compilers(clbake(&user, &[], "build")));
    let said = build(1);
    assert_eq!(cells(&said, "judged::p with N=1"), "1/1 | 2/2");
    assert_eq!(
        cells(&said, "judged::p with N=2"),
        "1/1 | 0 of 2: rejected by gfx1030, gfx1100"
    );
    assert_eq!(
        cells(&said, "judged::on_cpu"),
        "0 of 1, 1 excused by `devices` | 0 of 2, 2 excused by `devices`"
    );
    said.has("the compiler rejected the program: not there at kernels/outer.h:2")
        .has(r#"accepted-gaps = ["judged::p on amd"]"#)
        .lacks("judged::unused");

    user.manifest(&format!(
        "{list}\nmetadata.clbake.accepted-gaps = [\"judged::p on amd\"]"
    ));
    let said = build(0);
    assert_eq!(
        cells(&said, "judged::p with N=2"),
        "1/1 | 0 of 2, 2 accepted"
    );

    // Away from the package, with neither drivers nor compilers.
    let shipped = user.scratch().join("shipped");
    fs::copy(user.executable(), &shipped).unwrap();
    let elsewhere = |code, arguments: &str| {
        let mut command = clbake(&user, &[], arguments);
        command.current_dir(user.scratch()).env("PATH", "");
        exits(code, command)
    };
    let said = elsewhere(0, "verify shipped");
    let table = said.stdout.trim_end();
    assert!(elsewhere(0, "inspect shipped").stdout.starts_with(table));
    let later = elsewhere(0, "verify shipped --expect nvidia:sm_89,nvidia:sm_120");
    assert_eq!(
        cells(&later, "judged::p with N=1"),
        "0 of 2, an earlier cubin, PTX | 2"
    );
    let older = json(&elsewhere(1, "verify shipped --expect nvidia:sm_75 --json"));
    assert_eq!(older["programs"][1]["gaps"][0]["kind"], "not-listed");
    elsewhere(2, "verify shipped --expect nvida").has("did you mean `nvidia`?");
    elsewhere(1, "verify judged/build.rs").has("holds no clbake program");

    let mut bytes = fs::read(&shipped).unwrap();
    let entry = crate::offline::entries_in(&shipped)
        .into_iter()
        .find(|entry| entry.header.target.to_string() == "amd:gfx1030")
        .unwrap();
    let mut places = bytes.windows(entry.bytes().len());
    let start = places.position(|place| place == entry.bytes()).unwrap();
    bytes[start + entry.bytes().len() - 1] ^= 1;
    fs::write(&shipped, bytes).unwrap();
    elsewhere(1, "verify shipped").has("amd:gfx1030: its entry is damaged");
}

#[test]
fn require_and_bake_check_fail_on_the_offline_gaps_that_verify_fails_on() {
    let user = Consumer::new("honest");
    let build = |targets: &str| {
        let mut command = with_compilers(user.build(&[]));
        command.env("CLBAKE_TARGETS", targets);
        command.env("CLBAKE_PRECOMPILE", "require");
        command
    };
    // Debian's ocloc is older than these chips.
    build("intel")
        .fails()
        .has("intel:ptl-u: no compiler knew that target");
    let said = build("intel").env("CLBAKE_PRECOMPILE", "try").succeeds();
    assert_eq!(said.text.matches("no compiler here knows").count(), 1);
    // PTX serves the card that this compiler does not know.
    build("nvidia:sm_86,nvidia:sm_120").succeeds();

    let command = |code, arguments: &str, gaps: &str| {
        let mut command = with_compilers(clbake(&user, &[], arguments));
        command.env("CLBAKE_TARGETS", "amd");
        command.env("CLBAKE_ACCEPTED_GAPS", gaps);
        exits(code, command)
    };
    command(0, "bake", "");
    command(1, "bake --check", "")
        .has("missing: `p` for amd:gfx1201")
        .has("name it in `accepted-gaps`");
    command(0, "bake --check", "amd:gfx942,amd:gfx1200,amd:gfx1201");
    fs::remove_dir_all(user.root.join("clbake")).unwrap();

    // Only NVIDIA's compiler is known to take this option.
    user.declare(r#"options: ["-cl-nv-verbose"]"#);
    build("nvidia:sm_86,amd:gfx1030")
        .fails()
        .has("required for each listed target, and `p` has none for amd:gfx1030: left out")
        .has("0 of 1: left out for gfx1030")
        .lacks("no OpenCL device");
    build("amd:gfx1030")
        .env("CLBAKE_ACCEPTED_GAPS", "honest on amd")
        .succeeds()
        .lacks("warning");
    build("amd:gfx1030")
        .env("CLBAKE_ACCEPTED_GAPS", "amd:gfx130")
        .fails()
        .has("CLBAKE_ACCEPTED_GAPS: unknown target");

    user.manifest("[package.metadata.CLBake]\ntargets = [\"amd\"]");
    user.build(&[])
        .succeeds()
        .has("`[package.metadata.CLBake]` of Cargo.toml is not read");
}

#[test]
fn build_verifies_a_shared_library_with_offline_code_and_passes_nothing_unverified() {
    let user = library("plugin");
    fs::copy(checkout().join("Cargo.lock"), user.root.join("Cargo.lock")).unwrap();
    append(
        &user,
        "src/lib.rs",
        "#[unsafe(no_mangle)] extern \"C\" fn start() -> bool { p::PROGRAM.load(&clbake::Gpu::open().unwrap()).is_ok() }",
    );
    list_targets(&user, &["amd:gfx1030"]);
    let build = |arguments: &str| with_compilers(clbake(&user, &[], arguments));
    exits(1, build("build")).has("nothing was verified");
    append(&user, "Cargo.toml", "[lib]\ncrate-type = [\"cdylib\"]");
    let report = json(&exits(0, build("build -p plugin --json")));
    let file = &report["files"][0];
    assert!(file["path"].as_str().unwrap().ends_with("libplugin.so"));
    assert_eq!(file["programs"][0]["entries"][0], "amd:gfx1030");
    exits(1, build("build --no-such-flag")).has("`cargo build` failed");
}
