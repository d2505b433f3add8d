//! A compiler's transient failure is not a verdict, and leaves nothing behind.

use super::{baked, clbake, exits, list_targets};
use clbake_tests::{Consumer, Run};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const RECORD: &str = "clbake/coverage.txt";
const CRASH: &str = "PLEASE submit a bug report and include the crash backtrace.";

/// Puts a script in front of Intel's compiler, which runs the file `mood` before each compile.
fn moody_compiler(name: &str) -> Consumer {
    let user = Consumer::new(name);
    list_targets(&user, &["intel:tgllp"]);
    let real = Command::new("which").arg("ocloc").succeeds().stdout;
    let script = format!(
        "#!/bin/sh\nhere={:?}\ncase \"$*\" in *-file*) . \"$here/mood\" ;; esac\nexec {} \"$@\"\n",
        user.root,
        real.trim()
    );
    user.write("tools/ocloc", script);
    let executable = fs::Permissions::from_mode(0o755);
    fs::set_permissions(user.root.join("tools/ocloc"), executable).unwrap();
    fs::create_dir(user.root.join("tmp")).unwrap();
    user
}

fn with_it(user: &Consumer, mut command: Command) -> Command {
    let path = std::env::var("PATH").unwrap();
    command
        .env("PATH", format!("{}/tools:{path}", user.root.display()))
        .env("TMPDIR", user.root.join("tmp"))
        .env("CLBAKE_TARGETS", "intel:tgllp");
    command
}

#[track_caller]
fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(
            started.elapsed() < Duration::from_secs(900),
            "never: {what}"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn an_offline_compilers_crash_is_not_recorded_and_an_old_record_of_one_is_healed() {
    let user = moody_compiler("moody");
    let run = |code, arguments| exits(code, with_it(&user, clbake(&user, &[], arguments)));
    let record = || fs::read_to_string(user.root.join(RECORD)).unwrap();
    user.write("mood", format!("echo '{CRASH}'; exit 1"));
    run(1, "bake").has(CRASH).has("could not bake all");
    assert!(!record().contains("left-out"));

    // A true `left-out` line gives the digest for one as an earlier version wrote it.
    user.write("mood", "");
    user.declare(r#"options: ["-cl-nv-verbose"]"#);
    run(0, "bake");
    let sound = record();
    let line = sound.lines().find(|line| line.starts_with("left-out"));
    let line = line.unwrap();
    let start = Vec::from_iter(line.split(' ').take(4)).join(" ");
    user.write(
        RECORD,
        sound.replace(line, &format!("{start} its compiler says: {CRASH}")),
    );
    run(1, "bake --check")
        .has("records a compiler's failure")
        .has("missing: `p` for intel:tgllp");
    run(0, "bake");
    assert_eq!(record(), sound);

    // The very question that crashed the compiler.
    user.declare("");
    run(0, "bake").has("Baked `p` for intel:tgllp");
    assert_eq!(baked(&user).len(), 1);
}

#[test]
fn an_offline_compiler_that_is_stopped_leaves_no_child_and_no_file() {
    let user = moody_compiler("stuck");
    user.write(
        "mood",
        "mktemp > \"$here/file\"; sleep 600 & echo $! > \"$here/child\"; wait",
    );
    let noted = |name: &str| fs::read_to_string(user.root.join(name)).unwrap_or_default();
    let assert_nothing_is_left = || {
        let status = format!(
            "/proc/{}/stat",
            noted("child").trim().parse::<u32>().unwrap()
        );
        wait_until("the child has ended", || {
            !fs::read_to_string(&status).is_ok_and(|status| !status.contains(") Z"))
        });
        assert!(!fs::exists(noted("file").trim()).unwrap());
        assert_eq!(user.root.join("tmp").read_dir().unwrap().count(), 0);
        fs::remove_file(user.root.join("child")).unwrap();
    };

    with_it(&user, user.build(&[]))
        .env("CLBAKE_TIMEOUT", "2")
        .succeeds()
        .has("did not finish in time");
    assert_nothing_is_left();
    // Nothing that Cargo watches changes, and the next build tries again all the same.
    let stuck = noted("mood");
    user.write("mood", "");
    with_it(&user, user.build(&[]))
        .env("CLBAKE_TIMEOUT", "2")
        .said()
        .has("Compiling stuck");
    user.write("mood", stuck);
    user.set_value("43");

    // As a terminal's Ctrl-C, which goes to Cargo and to the build script.
    let mut build = with_it(&user, user.build(&[]));
    let mut build = build
        .process_group(0)
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("the compiler hangs", || {
        assert_eq!(build.try_wait().unwrap(), None);
        noted("child").ends_with('\n')
    });
    // Not SIGINT, which a suite that runs in the background ignores.
    unsafe { libc::killpg(build.id() as i32, libc::SIGTERM) };
    build.wait().unwrap();
    assert_nothing_is_left();
}
