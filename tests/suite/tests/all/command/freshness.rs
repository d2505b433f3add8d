//! What is verified is what the files hold now, whatever their dates and whoever caches rustc's work.

use super::dependencies::library;
use super::{clbake, exits, with_compilers, without_amd};
use clbake_tests::Driver::Oclgrind;
use clbake_tests::{Consumer, Run, faulty_driver};
use std::fs;
use std::net::TcpListener;
use std::process::Command;

/// It reports the program of `library`, and has none of its own.
fn application_of(library: &Consumer, name: &str, more: &str) -> Consumer {
    let user = Consumer::new(name);
    let (package, path) = (&library.name, &library.root);
    user.manifest(&format!(
        "{more}\n[dependencies.library]\npackage = {package:?}\npath = {path:?}"
    ));
    user.main("", "report(library::p::PROGRAM);");
    fs::remove_file(user.root.join("build.rs")).unwrap();
    user
}

#[test]
fn an_offline_release_goes_by_content_and_compiles_no_kernel_twice() {
    let user = Consumer::new("backdated");
    user.manifest("metadata.clbake.targets = [\"amd:gfx1030\"]");
    let build = |code| {
        let mut command = with_compilers(clbake(&user, &[Oclgrind], "build -vv"));
        command.env("OPENCL_DYLIB_PATH", faulty_driver());
        command.env("FAULT_LOG", user.scratch().join("calls"));
        exits(code, command)
    };
    build(0).has("clbake: compiling");
    user.write_unnoticeably("kernels/deep/inner.h", "#define VALUE (43)\n");
    build(0).has("Verified");
    user.run(Oclgrind).succeeds().has("Embedded 43");

    let before = fs::read(user.executable()).unwrap();
    assert!(user.calls().contains("source"));
    build(0).lacks("clbake: compiling");
    assert_eq!(user.calls(), "");
    assert!(before == fs::read(user.executable()).unwrap());

    user.write_unnoticeably("kernels/deep/inner.h", "this is not OpenCL\n");
    build(1).has("`cargo build` failed").lacks("Verified");
}

#[test]
fn an_offline_release_goes_by_content_in_a_package_with_no_build_script() {
    let library = library("backdated-library");
    fs::remove_file(library.root.join("build.rs")).unwrap();
    let list = "metadata.clbake.targets = [\"amd:gfx1030\"]";
    library.manifest(list);
    let user = application_of(&library, "backdated-user", list);
    let lock = fs::read(user.root.join("Cargo.lock")).unwrap();
    library.write("Cargo.lock", lock);
    exits(0, with_compilers(clbake(&library, &[], "bake")));
    exits(0, clbake(&user, &[], "build")).has("Verified");

    library.write_unnoticeably("kernels/deep/inner.h", "#define VALUE (43)\n");
    exits(1, clbake(&user, &[], "build")).has("has no code for amd:gfx1030");
    user.run(Oclgrind).succeeds().has("Source 43");

    // The survey must not take a program that it cannot read for one that is switched off.
    exits(1, clbake(&library, &[], "bake --check")).has("stale: ");
    library.write_unnoticeably("kernels/deep/inner.h", "#include \"inner.h\"\n");
    exits(2, clbake(&library, &[], "bake --check")).has("inner.h");
}

#[test]
fn a_plain_build_notices_an_older_file_that_is_moved_or_unpacked_into_place() {
    let user = Consumer::new("moved-in");
    let make_old = |path: &str, value: u32| {
        user.write(path, format!("#define VALUE {value}\n"));
        let mut touch = user.with(&[], Command::new("touch"));
        touch.args(["-d", "2001-01-01", path]).succeeds();
    };
    let after = |script: &str, result: &str| {
        let mut shell = user.with(&[], Command::new("sh"));
        shell.args(["-c", script]).succeeds();
        user.build(&[Oclgrind]).succeeds();
        user.run(Oclgrind).succeeds().has(result);
    };
    make_old("spare/one.h", 1);
    make_old("spare/kernels/deep/inner.h", 2);
    make_old("spare/three.h", 3);
    make_old("linked/real.h", 4);
    after("true", "Embedded 42");
    after("mv spare/one.h kernels/deep/inner.h", "Embedded 1");
    after("tar cC spare kernels/deep/inner.h | tar x", "Embedded 2");
    after(
        "ln -sf ../../linked/real.h kernels/deep/inner.h",
        "Embedded 4",
    );
    after("mv spare/three.h linked/real.h", "Embedded 3");
    user.write("notes.txt", "");
    user.build(&[Oclgrind]).succeeds().lacks("Compiling");
}

/// A server of the test's own, which ends with it.
struct Sccache<'a> {
    user: &'a Consumer,
    port: u16,
}

impl<'a> Sccache<'a> {
    fn start(user: &'a Consumer) -> Self {
        let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr();
        let port = free.unwrap().port();
        let sccache = Self { user, port };
        assert!(
            sccache
                .command("--start-server")
                .status()
                .unwrap()
                .success()
        );
        sccache
    }

    fn wrap(&self, mut command: Command) -> Command {
        command
            .env("RUSTC_WRAPPER", "sccache")
            .env("SCCACHE_SERVER_PORT", self.port.to_string())
            .env("SCCACHE_DIR", self.user.scratch().join("sccache"))
            .env("SCCACHE_CONF", self.user.scratch().join("no-settings"));
        command
    }

    fn command(&self, argument: &str) -> Command {
        let mut command = self.wrap(Command::new("sccache"));
        command.arg(argument);
        command
    }

    fn hits(&self) -> u64 {
        let mut command = self.command("--show-stats");
        let stats = super::json(&command.arg("--stats-format=json").succeeds());
        let hits = &stats["stats"]["cache_hits"]["counts"]["Rust"];
        hits.as_u64().unwrap_or(0)
    }
}

impl Drop for Sccache<'_> {
    fn drop(&mut self) {
        let _ = self.command("--stop-server").output();
    }
}

#[test]
fn sccache_serves_no_outdated_account_of_offline_code() {
    let library = library("wrapped-library");
    // sccache keeps only libraries that are not compiled incrementally.
    let profile = "[profile.dev.package.wrapped-library]\nincremental = false";
    let user = application_of(&library, "wrapped-user", profile);
    // The dependencies are built without it, and stay fresh.
    user.build(&[]).succeeds();
    let sccache = Sccache::start(&user);
    let build_and_verify = |targets: &str, code| {
        let mut build = sccache.wrap(without_amd(&user, with_compilers(user.build(&[]))));
        build.env("CLBAKE_TARGETS", targets).succeeds();
        let elsewhere = user.scratch().join("elsewhere");
        fs::create_dir_all(&elsewhere).unwrap();
        fs::copy(user.executable(), elsewhere.join("shipped")).unwrap();
        let mut verify = clbake(&user, &[], "verify shipped");
        verify.current_dir(elsewhere);
        exits(code, verify)
    };
    build_and_verify("nvidia:sm_86", 0);
    build_and_verify("nvidia:sm_86,amd:gfx1030", 1).has("no compiler for gfx1030");
    let hits = sccache.hits();
    build_and_verify("nvidia:sm_86", 0);
    assert_eq!(sccache.hits(), hits + 1, "an equal build is still cached");

    library.write("clbake/coverage.txt", "target intel:skl\n");
    build_and_verify("nvidia:sm_86", 1).has("not baked for skl");
}
