use crate::runner;
use clbake_driver::{CacheSettings, Store};
use clbake_entry::{Entry, Header, Target, publish};
use clbake_tests::Driver::{self, NewPocl, Oclgrind, Pocl, Rusticl};
use clbake_tests::{Run, Runner, Said, wait_until};
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, SystemTime};

fn age(path: &Path, seconds: u64) {
    fs::File::open(path)
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_secs(seconds))
        .unwrap();
}

fn start(command: &mut Command) -> Child {
    command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

fn finish(child: Child) -> Said {
    let said = Said::from(child.wait_with_output().unwrap());
    assert!(said.status.success(), "{}", said.text);
    said
}

fn signal(mut child: Child, signal: i32) {
    unsafe { libc::kill(child.id() as i32, signal) };
    assert_eq!(child.wait().unwrap().signal(), Some(signal));
}

#[test]
fn damage_is_a_miss_with_a_reason_and_the_next_run_is_healthy() {
    let runner = runner(Oclgrind);
    runner.command().env("VALUE", "7").succeeds();
    let other = fs::read(runner.only_entry()).unwrap();
    fs::remove_file(runner.only_entry()).unwrap();
    runner.expect("Source");
    let (path, good) = (runner.only_entry(), fs::read(runner.only_entry()).unwrap());
    let patched =
        |at: usize, bytes: &[u8]| [&good[..at], bytes, &good[at + bytes.len()..]].concat();
    let heals = |reason: &str| {
        runner.expect("Source").has(reason);
        runner.expect("Cache");
    };
    let last = good.len() - 1;
    let contents = [
        (Vec::new(), "it is empty"),
        (good[..last].into(), "its length is not"),
        (patched(last, &[!good[last]]), "its checksum is wrong"),
        (other, "it belongs to another key"),
        (patched(8, &[3]), "format 3, from a newer clbake"),
        (
            patched(28, &[0xff; 8]),
            "claims to be larger than the limit",
        ),
    ];
    for (content, reason) in contents {
        fs::write(&path, content).unwrap();
        heals(reason);
    }
    fs::remove_file(&path)
        .and_then(|()| symlink("nowhere", &path))
        .unwrap();
    heals("dangling link");
    fs::remove_file(&path).unwrap();
    Command::new("mkfifo").arg(&path).succeeds();
    heals("not a file");
    fs::remove_file(&path)
        .and_then(|()| fs::create_dir_all(path.join("precious")))
        .unwrap();
    heals("not a file");
    assert!(
        runner
            .files()
            .iter()
            .any(|moved| moved.join("precious").exists())
    );
}

#[test]
fn a_short_soak_passes_on_every_driver() {
    Command::new(env!("CARGO_BIN_EXE_soak"))
        .args(["18", "8", "4"])
        .succeeds()
        .has("Rusticl: 6 damaged entries")
        .has("8 kills")
        .has("4 processes");
}

#[test]
fn an_upgrade_to_new_pocl_shares_the_cache_and_uses_nothing_old() {
    let mut runner = runner(Pocl);
    for (driver, origin) in [
        (Pocl, "Source"),
        (NewPocl, "Source"),
        (NewPocl, "Cache"),
        (Pocl, "Cache"),
    ] {
        runner.driver = driver;
        runner.expect(origin);
    }
    runner.driver = NewPocl;
    runner
        .command()
        .env("DECLARED", "1")
        .succeeds()
        .has("Source 42")
        .has("is for driver version `3.")
        .has("this device has `7.1");
}

#[test]
fn an_entry_from_another_processor_or_another_clbake_is_left_alone() {
    let runner = runner(Pocl);
    runner.expect("Source");
    let (path, own) = (
        runner.only_entry(),
        Entry::open(&runner.only_entry()).unwrap(),
    );
    let device = own.header.target.identity().unwrap();
    let mut identity = device.clone();
    identity
        .parts
        .iter_mut()
        .find(|(name, _)| name == "processor features")
        .unwrap()
        .1 += " amx";
    let foreign = own
        .with_header(Header {
            target: Target::Device(identity),
            ..own.header.clone()
        })
        .unwrap();
    assert_eq!(
        crate::fits(&foreign, device).unwrap_err().to_string(),
        "the binary is for processor features `amx`, this device has (none)"
    );
    let (theirs, newer) = (
        runner.cache.join(format!("{}.plain.clbake", foreign.key)),
        runner
            .cache
            .join(format!("{}.plain.clbake", "f".repeat(64))),
    );
    publish(&theirs, foreign.bytes())
        .and_then(|()| publish(&newer, b"\x89clbake\n\x03\0\0\0"))
        .and_then(|()| fs::remove_file(path))
        .unwrap();
    runner.expect("Source");
    runner.expect("Cache");
    assert!(theirs.exists() && newer.exists());
}

#[test]
fn a_variable_that_changes_the_drivers_code_changes_the_key() {
    let runner = runner(Pocl);
    let relaxed = || {
        let mut command = runner.command();
        command.env("POCL_EXTRA_BUILD_FLAGS", "-cl-fast-relaxed-math");
        command
    };
    relaxed().succeeds().has("Source -42");
    runner.expect("Source");
    relaxed().succeeds().has("Cache -42");
    relaxed()
        .env("DECLARED", "1")
        .succeeds()
        .has("is for POCL_EXTRA_BUILD_FLAGS (none), this device has `-cl-fast-relaxed-math`");
}

#[test]
fn storing_creates_every_kernel_except_where_that_only_compiles_it() {
    for (driver, created) in [(Oclgrind, 2), (Rusticl, 1)] {
        let runner = runner(driver);
        runner.with_fault("").succeeds().has("Source 42");
        assert_eq!(
            runner.calls("kernel"),
            created,
            "one is for the launch, on {driver:?}"
        );
        runner.expect("Cache");
    }
}

#[test]
fn a_driver_that_cannot_reload_its_binaries_soon_costs_nothing() {
    for fault in ["refuse-binary", "empty-binary"] {
        let runner = runner(Oclgrind);
        let run = || runner.with_fault(fault).succeeds();
        for _ in 0..3 {
            run().has("Source 42");
        }
        let spent = (runner.calls("read"), runner.calls("binary"));
        run().has("Source 42").has(
            "not stored: the driver hands out no binary of this program that it can load again",
        );
        assert_eq!(
            (runner.calls("read"), runner.calls("binary")),
            spent,
            "{fault}"
        );
    }
}

#[test]
fn one_refusal_is_forgiven() {
    let runner = runner(Oclgrind);
    runner.expect("Source");
    runner
        .with_fault("refuse-binary")
        .succeeds()
        .has("Source 42")
        .has("CL_INVALID_BINARY")
        .has("stored in the cache");
    runner.expect("Cache");
    runner.only_entry();
}

#[test]
fn a_binary_that_crashes_the_driver_is_passed_over_afterwards() {
    for (driver, declared, fault, signal) in [
        (Oclgrind, None, "crash-binary", libc::SIGSEGV),
        (Pocl, Some(("DECLARED", "1")), "abort-binary", libc::SIGABRT),
    ] {
        let runner = runner(driver);
        runner.command().envs(declared).succeeds();
        let run = || runner.with_fault(fault).envs(declared).said();
        assert_eq!(run().status.signal(), Some(signal));
        run().has("Source 42").has("crashed the driver");
        // What that run stored is another binary, which may get one chance of its own.
        assert!((0..2).filter(|_| !run().status.success()).count() <= 1);
        for _ in 0..2 {
            run().has("Source 42");
        }
        runner
            .files()
            .iter()
            .for_each(|file| age(file, 8 * 24 * 60 * 60));
        runner.command().envs(declared).succeeds();
        runner
            .command()
            .envs(declared)
            .succeeds()
            .has(if declared.is_some() {
                "Embedded 42"
            } else {
                "Cache 42"
            });
    }
}

#[test]
fn a_driver_that_keeps_exiting_is_passed_over_too() {
    let runner = runner(Oclgrind);
    runner.expect("Source");
    let survived: Vec<bool> = (0..5)
        .map(|_| runner.with_fault("exit-binary").said().status.success())
        .collect();
    assert_eq!(survived, [false, true, false, true, true]);
}

#[test]
fn another_processs_load_is_no_fault_and_an_interrupt_costs_one_compile() {
    let runner = runner(Oclgrind);
    runner.expect("Source");
    for interrupt in [libc::SIGTERM, libc::SIGKILL, libc::SIGTERM, libc::SIGKILL] {
        let loads = runner.calls("binary");
        let stuck = start(&mut runner.with_fault("hang-binary"));
        wait_until("it is inside the driver", || runner.calls("binary") > loads);
        runner.expect("Cache");
        signal(stuck, interrupt);
        runner.expect("Source").has("stored in the cache");
        runner.expect("Cache");
    }
    runner.only_entry();
}

#[test]
fn an_interrupt_while_pocl_makes_a_binary_costs_one_run() {
    let runner = runner(Pocl);
    let stuck = start(&mut runner.with_fault("hang-read"));
    wait_until("it is inside the driver", || runner.calls("read") > 0);
    signal(stuck, libc::SIGKILL);
    runner.expect("Source").has("stored in the cache");
    runner.expect("Cache");
    runner.only_entry();
}

#[test]
fn one_interrupt_or_refusal_keeps_an_entry_that_is_too_slow_to_store_again() {
    let runner = runner(Pocl);
    let more: String = (0..8)
        .map(|index| format!("kernel void k{index}(void) {{}}"))
        .collect();
    let with = |fault: &str| {
        let mut command = runner.with_fault(fault);
        command.env("MORE", &more);
        command
    };
    with("")
        .env("CLBAKE_CACHE", "always")
        .succeeds()
        .has("stored in the cache");
    let loads = runner.calls("binary");
    let stuck = start(&mut with("hang-binary"));
    wait_until("it is inside the driver", || runner.calls("binary") > loads);
    signal(stuck, libc::SIGKILL);
    with("").succeeds().has("Source 42");
    with("").succeeds().has("Cache 42");
    with("refuse-binary").succeeds().has("Source 42");
    with("").succeeds().has("Cache 42");
    let entry = runner.only_entry();

    // The second failure in a row removes it.
    for _ in 0..2 {
        with("refuse-binary").succeeds().has("Source 42");
    }
    assert!(!entry.exists());
}

#[test]
fn one_death_does_not_replace_a_saved_entry_with_a_plain_one() {
    let runner = runner(Pocl);
    runner.command().env("SAVE", "1").succeeds();
    let saved = runner.only_entry();
    runner.with_fault("exit-binary").fails();
    runner.expect("Source");
    runner.expect("Cache");
    assert_eq!(runner.only_entry(), saved);
}

#[test]
fn the_pauses_after_deaths_grow() {
    let runner = runner(Pocl);
    let run = || {
        runner
            .with_fault("exit-binary")
            .env("DECLARED", "1")
            .env("CLBAKE_CACHE_SIZE", "1")
            .said()
    };
    for (still_paused, over) in [(9, 11), (55, 65), (5 * 60, 7 * 60)] {
        assert!(!run().status.success());
        run().has("Source 42");
        runner
            .files()
            .iter()
            .for_each(|file| age(file, still_paused * 60));
        run().has("Source 42").has("may have crashed the driver");
        runner.files().iter().for_each(|file| age(file, over * 60));
    }
    runner
        .command()
        .env("DECLARED", "1")
        .succeeds()
        .has("Embedded 42");
    assert!(runner.files().is_empty());
}

#[test]
fn a_death_passes_over_no_binary_that_is_the_only_route() {
    let runner = runner(Oclgrind);
    let (path, named) = (runner.scratch().join("given.clbake"), ("NAMED", "1"));
    runner
        .command()
        .envs([named])
        .env("ADOPTING", "1")
        .succeeds()
        .has("Binary 42");
    fs::copy(runner.only_entry(), &path).unwrap();
    for (variable, origin) in [
        (named, "Cache 42"),
        (("ENTRY", path.to_str().unwrap()), "Binary 42"),
    ] {
        for _ in 0..3 {
            runner.with_fault("exit-binary").envs([variable]).fails();
        }
        runner.command().envs([variable]).succeeds().has(origin);
    }
}

#[test]
fn a_host_that_resumes_from_page_faults_keeps_its_handler() {
    // Oclgrind installs no handlers of its own.
    let runner = runner(Oclgrind);
    runner.expect("Source");
    runner
        .with_fault("host-faults")
        .env("ROUNDS", "3")
        .succeeds()
        .has("Cache 42")
        .lacks("Source");
    assert_eq!(runner.calls("resumed"), 9);
}

#[test]
fn racing_processes_and_threads_compile_once() {
    let processes = runner(Oclgrind);
    let racers: Vec<Child> = (0..32)
        .map(|_| start(&mut processes.with_fault("")))
        .collect();
    assert!(
        racers
            .into_iter()
            .all(|racer| finish(racer).stdout.contains(" 42\n"))
    );
    let threads = runner(Pocl);
    assert_eq!(
        threads
            .with_fault("")
            .env("THREADS", "32")
            .succeeds()
            .stdout
            .matches(" 42\n")
            .count(),
        32
    );
    for runner in [processes, threads] {
        assert_eq!(runner.calls("source"), 1);
        runner.expect("Cache");
        runner.only_entry();
    }
}

#[test]
fn racers_are_right_on_a_file_system_without_locks() {
    let runner = runner(Oclgrind);
    let racers: Vec<Child> = (0..6)
        .map(|_| start(&mut runner.with_fault("no-locks")))
        .collect();
    assert!(
        racers
            .into_iter()
            .all(|racer| finish(racer).stdout.contains(" 42\n"))
    );
    runner.with_fault("no-locks").succeeds().has("Cache 42");
}

#[test]
fn a_stuck_or_dead_lock_holder_blocks_nobody() {
    let runner = runner(Oclgrind);
    let mut stuck = start(&mut runner.with_fault("hang-source"));
    wait_until("it holds the lock", || runner.calls("source") == 1);
    age(&runner.only_entry(), 9);
    runner.expect("Source").has("stored in the cache");
    assert!(
        stuck.try_wait().unwrap().is_none(),
        "it waited for the holder to end"
    );
    signal(stuck, libc::SIGKILL);
    runner
        .files()
        .iter()
        .filter(|file| file.extension().unwrap() == "clbake")
        .for_each(|entry| fs::remove_file(entry).unwrap());
    runner.expect("Source");
    runner.only_entry();
}

#[test]
fn readers_are_right_while_the_cache_is_pruned() {
    let runner = runner(Oclgrind);
    runner.expect("Source");
    let store = Store::open(&CacheSettings {
        dir: Some(runner.cache.clone()),
        ..CacheSettings::default()
    })
    .unwrap();
    let (entry, output) = (
        Entry::open(&runner.only_entry()).unwrap(),
        runner.scratch().join("output"),
    );
    let mut reader = runner
        .command()
        .env("ROUNDS", "40")
        .stdout(fs::File::create(&output).unwrap())
        .spawn()
        .unwrap();
    while reader.try_wait().unwrap().is_none() {
        store.prune(0);
        store.write(&entry, "plain").unwrap();
    }
    let said = fs::read_to_string(output).unwrap();
    assert!(
        said.matches(" 42\n").count() == 40 && !said.contains("damaged"),
        "{said}"
    );
}

#[test]
fn leftovers_of_a_killed_writer_are_removed() {
    let runner = runner(Oclgrind);
    let is_temporary = |file: &std::path::PathBuf| file.extension().unwrap() == "clbake-tmp";
    (1..10)
        .find(|step| {
            !runner
                .with_fault(&format!("kill-at-{step}"))
                .said()
                .status
                .success()
                && runner.files().iter().any(is_temporary)
        })
        .unwrap();
    runner.files().iter().for_each(|file| age(file, 60 * 60));
    runner.expect("Source");
    runner.only_entry();
}

#[test]
fn a_full_disk_costs_only_the_cache() {
    let runner = runner(Oclgrind);
    runner
        .with_fault("full-disk")
        .succeeds()
        .has("Source 42")
        .has("No space left");
    assert_eq!((runner.calls("read"), runner.files().len()), (0, 0));
    runner.expect("Source");
    runner.with_fault("full-disk").succeeds().has("Cache 42");
}

#[test]
fn a_read_only_cache_is_read_and_an_unreadable_entry_is_replaced() {
    let runner = runner(Oclgrind).as_ordinary_user();
    runner.expect("Source");
    Runner::set_mode(&runner.only_entry(), 0);
    runner
        .expect("Source")
        .has("Permission denied")
        .has("stored in the cache");
    Runner::set_mode(&runner.cache, 0o500);
    runner.expect("Cache");
    runner
        .command()
        .env("VALUE", "7")
        .succeeds()
        .has("Source 7")
        .has("not stored")
        .has("Permission denied");
    Runner::set_mode(&runner.cache, 0o700);
}

#[test]
fn odd_places_cost_at_most_the_cache() {
    let mut runner = runner(Oclgrind).as_ordinary_user();
    let mut homeless = runner.command();
    homeless
        .env_remove("HOME")
        .env_remove("XDG_CACHE_HOME")
        .env_remove("CLBAKE_CACHE_DIR");
    // The user's entry in the password file may still name a home, so this run must store nothing.
    homeless
        .env("CLBAKE_CACHE", "read-only")
        .succeeds()
        .has(" 42");
    homeless
        .env_remove("CLBAKE_CACHE")
        .env("HOME", "/nonexistent")
        .succeeds()
        .has("Source 42")
        .has("/nonexistent/.cache/clbake");

    fs::write(&runner.cache, "mine").unwrap();
    runner.expect("Source").has("it is not a folder");
    assert_eq!(fs::read_to_string(&runner.cache).unwrap(), "mine");

    runner.cache = runner.scratch().join("spä ces/and \"more\"");
    runner.expect("Source");
    let copy = runner.scratch().join("copy");
    Command::new("cp")
        .arg("-a")
        .arg(&runner.cache)
        .arg(&copy)
        .succeeds();
    runner.cache = copy;
    runner.expect("Cache");
}

#[test]
fn a_slash_in_a_devices_identity_stays_out_of_file_names() {
    let runner = runner(Driver::Rusticl);
    runner.expect("Source");
    assert!(
        Entry::open(&runner.only_entry())
            .unwrap()
            .header
            .target
            .identity()
            .unwrap()
            .get("vendor")
            .contains('/')
    );
    runner.expect("Cache");
}

#[test]
fn the_cache_is_private_and_one_that_others_can_write_needs_consent() {
    let runner = runner(Oclgrind).as_ordinary_user();
    runner.expect("Source");
    assert_eq!(
        [runner.cache.clone(), runner.only_entry()].map(|path| path
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777),
        [0o700, 0o600]
    );
    for (path, open, private) in [
        (runner.cache.clone(), 0o770, 0o700),
        (runner.cache.clone(), 0o1777, 0o700),
        (runner.only_entry(), 0o666, 0o600),
    ] {
        Runner::set_mode(&path, open);
        runner
            .command()
            .env("CLBAKE_CACHE_SHARED", "yes")
            .succeeds()
            .has("Cache 42");
        runner.expect("Source").has("another user can write to");
        Runner::set_mode(&path, private);
    }
    // Only root can hand a folder to another user.
    if std::os::unix::fs::chown(&runner.cache, Some(12345), None).is_ok() {
        Runner::set_mode(&runner.cache, 0o755);
        runner.expect("Source").has("another user can write to");
    }
}

#[test]
fn pruning_takes_the_least_recently_used_and_only_clbakes_own_files() {
    let runner = runner(Oclgrind);
    runner.expect("Source");
    let limit = (runner.only_entry().metadata().unwrap().len() * 5 / 2).to_string();
    let strangers = ["notes.txt", "mine.clbake", "a.b.clbake", "x.clbake-tmp"]
        .map(|name| runner.cache.join(name));
    for stranger in &strangers {
        fs::write(stranger, [0; 100_000]).unwrap();
        age(stranger, 1_000_000);
    }
    for (value, origin) in [
        (1, "Source"),
        (42, "Cache"),
        (2, "Source"),
        (42, "Cache"),
        (2, "Cache"),
        (1, "Source"),
    ] {
        runner
            .command()
            .env("CLBAKE_CACHE_SIZE", &limit)
            .env("VALUE", value.to_string())
            .succeeds()
            .has(&format!("{origin} {value}"));
    }
    assert_eq!(runner.files().len(), 2 + strangers.len());
    assert!(strangers.iter().all(|stranger| stranger.exists()));
}

#[test]
fn stores_list_a_large_cache_seldom_and_still_keep_it_within_its_limit() {
    let runner = runner(Oclgrind);
    runner.expect("Source");
    let entry = Entry::open(&runner.only_entry()).unwrap();
    let size = entry.bytes().len() as u64;
    let store = Store::open(&CacheSettings {
        dir: Some(runner.cache.clone()),
        limit: Some(1000 * size),
        ..CacheSettings::default()
    })
    .unwrap();
    // A listing shows by removing this.
    let leftover = runner.cache.join(format!("{}.a.b.clbake-tmp", entry.key));
    let listings = |tags: std::ops::Range<usize>| {
        let lists = |tag: &usize| {
            fs::write(&leftover, "").unwrap();
            age(&leftover, 60 * 60);
            store.write(&entry, &tag.to_string()).unwrap();
            !leftover.exists()
        };
        tags.filter(lists).count()
    };
    listings(0..500);
    assert_eq!(listings(500..900), 0);
    assert!((1..=6).contains(&listings(900..1400)));
    assert!((900..=1000).contains(&store.entries().len()));

    let is_tally = |file: &std::path::PathBuf| file.extension().unwrap() == "clbake-tally";
    let tally = runner.files().into_iter().find(is_tally).unwrap();
    for damage in [&[][..], &[0; 16], &[0xff; 24], &[1; 5]] {
        fs::write(&tally, damage).unwrap();
        assert_eq!(listings(0..1), 1);
    }
    store.clear();
    assert!(runner.files().is_empty());
}

#[test]
fn a_hit_never_lists_the_folder() {
    let runner = runner(Oclgrind).as_ordinary_user();
    runner.expect("Source");
    Runner::set_mode(&runner.cache, 0o300);
    runner.expect("Cache");
    Runner::set_mode(&runner.cache, 0o700);
}

#[test]
fn each_cache_mode_does_what_it_says_and_wrong_values_are_named() {
    let runner = runner(Oclgrind);
    let with = |name: &str, value: &str| runner.command().env(name, value).said();
    with("CLBAKE_CACHE", "off")
        .has("Source 42")
        .has("the cache is off");
    with("CLBAKE_CACHE", "read-only")
        .has("Source 42")
        .has("read-only");
    assert!(!runner.cache.exists());
    runner.expect("Source");
    with("CLBAKE_CACHE", "read-only").has("Cache 42");
    with("CLBAKE_CACHE", "off").has("Source 42");
    with("CLBAKE_CACHE", "of")
        .has(r#"CLBAKE_CACHE: "of" is not one of `on`, `always`, `read-only`, `off`"#);
    with("CLBAKE_CACHE_SIZE", "lots").has(r#"CLBAKE_CACHE_SIZE: "lots" is not a size"#);
}

/// Kernels that PoCL builds, and dies on when it makes their machine code.
fn uncompilable_kernels() -> [String; 2] {
    let recursive = "int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); } kernel void never(global int *o) { *o = f(*o); }";
    [
        recursive.into(),
        format!("kernel void {}(void) {{}}", "x".repeat(300)),
    ]
}

fn an_unlaunched_kernel_kills_two_runs_at_most(driver: Driver, kernels: &[String]) {
    for more in kernels {
        let runner = runner(driver);
        let run = |mode: &str| {
            runner
                .command()
                .env("MORE", more)
                .env("CLBAKE_CACHE", mode)
                .said()
        };
        run("on");
        run("on");
        for mode in ["on", "always", "on"] {
            let said = run(mode);
            assert!(
                said.status.success() && said.stdout.contains(" 42\n"),
                "{}",
                said.text
            );
            runner
                .files()
                .iter()
                .for_each(|file| age(file, 8 * 24 * 60 * 60));
        }
    }
}

#[test]
fn a_kernel_that_pocl_cannot_compile_kills_two_runs_at_most() {
    an_unlaunched_kernel_kills_two_runs_at_most(Pocl, &uncompilable_kernels());
}

#[test]
fn a_kernel_that_new_pocl_cannot_compile_kills_two_runs_at_most() {
    // This one rejects recursion when it builds.
    an_unlaunched_kernel_kills_two_runs_at_most(NewPocl, &uncompilable_kernels()[1..]);
}

#[test]
fn a_file_that_a_drivers_variable_names_bypasses_stored_code() {
    let runner = runner(Oclgrind);
    let header = runner.scratch().join("extra.h");
    for value in [5, 6] {
        fs::write(&header, format!("#define EXTRA {value}\n")).unwrap();
        let mut command = runner.command();
        command
            .env(
                "OCLGRIND_BUILD_OPTIONS",
                format!("-include {}", header.display()),
            )
            .env("VALUE", "EXTRA")
            .succeeds()
            .has(&format!("Source {value}"))
            .has("OCLGRIND_BUILD_OPTIONS names a file");
    }
    assert!(runner.files().is_empty());

    let on_pocl = crate::runner(Pocl);
    for (flags, second_origin) in [("-I/usr/include", "Source"), ("-DEXTRA", "Cache")] {
        let run = || {
            on_pocl
                .command()
                .env("POCL_EXTRA_BUILD_FLAGS", flags)
                .succeeds()
        };
        run().has("Source 42");
        run().has(&format!("{second_origin} 42"));
    }
}
