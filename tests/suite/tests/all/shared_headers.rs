//! `share_headers` and `dep`, by path, git and vendoring. offline_libraries.rs has the registry.

use crate::command::clbake;
use crate::offline::entries_in;
use clbake_tests::Driver::Oclgrind;
use clbake_tests::{Consumer, Run, checkout};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

const LIBRARIES: &str = "../my libräries";
const SHARING: &str =
    r#"fn main() { clbake_build::Build::new().share_headers("include").precompile(); }"#;
const GENERATING: &str = r##"fn main() {
    let made = std::path::Path::new(&std::env::var_os("OUT_DIR").unwrap()).join("made");
    std::fs::create_dir_all(&made).unwrap();
    std::fs::write(made.join("two.h"), "#define TWO 2").unwrap();
    clbake_build::Build::new().share_headers("./include/").share_headers(made).precompile();
}"##;
const BASE: &str = "#pragma once\n#warning mind this\n#define BASE 40\n";

/// `upper` shares a header that includes one of `lower`'s, and one that its build.rs writes. The user names only `upper`.
struct Layers(Consumer);

impl Layers {
    fn new(name: &str) -> Self {
        let layers = Self(Consumer::new(name));
        layers.library("lower", "links = \"Lower-CL\"", &[]);
        layers.write("lower/include/base.h", BASE);
        layers.library("upper", "links = \"upper\"", &["lower"]);
        layers.write(
            "upper/include/sum.h",
            "#include \"base.h\"\n#include <two.h>\n#define VALUE (BASE + TWO)\n",
        );
        layers.0.write("kernels/outer.h", "#include \"sum.h\"\n");
        layers.0.declare(r#"include_dirs: [dep("upper")]"#);
        layers.depend_by(&format!("path = \"{LIBRARIES}/upper\""));
        layers
    }

    fn write(&self, path: &str, text: &str) {
        self.0.write(&format!("{LIBRARIES}/{path}"), text);
    }

    fn package(&self, library: &str) -> String {
        format!("{}-{library}", self.0.name)
    }

    fn library(&self, name: &str, links: &str, below: &[&str]) {
        let (package, build) = (self.package(name), checkout().join("build-support"));
        let mut manifest = format!(
            "[package]\nname = {package:?}\nversion = \"0.1.0\"\nedition = \"2024\"\n{links}\n\
            [build-dependencies]\nclbake-build.path = {build:?}\n[dependencies]\n"
        );
        for other in below {
            manifest += &format!("{}.path = \"../{other}\"\n", self.package(other));
        }
        self.write(&format!("{name}/Cargo.toml"), &manifest);
        let script = if name == "upper" { GENERATING } else { SHARING };
        self.write(&format!("{name}/build.rs"), script);
        self.write(&format!("{name}/src/lib.rs"), "");
    }

    fn depend_by(&self, source: &str) {
        let upper = self.package("upper");
        self.0
            .manifest(&format!("[dependencies.{upper}]\n{source}"));
    }

    /// The key of the one entry, which holds no path of a library although its compiler warned of one.
    fn key(&self) -> clbake_entry::Key {
        let user = &self.0;
        // A clone from a `file:` URL counts as using the network. The lock file keeps the registry out of it.
        user.build(&[Oclgrind])
            .env_remove("CARGO_NET_OFFLINE")
            .succeeds();
        user.run(Oclgrind).succeeds().has("Embedded 42");
        let bytes = fs::read(user.executable()).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        assert!(!text.contains("lower/include") && !text.contains("out/made"));
        let [entry] = &entries_in(&user.executable())[..] else {
            panic!("not one entry");
        };
        assert!(
            entry
                .header
                .log
                .contains("<dep Lower-CL>/base.h:2:2: warning")
        );
        entry.key
    }
}

impl Drop for Layers {
    fn drop(&mut self) {
        let home = std::env::var_os("CARGO_HOME")
            .map_or(std::env::home_dir().unwrap().join(".cargo"), PathBuf::from);
        for folder in ["git/db", "git/checkouts"] {
            for clone in home.join(folder).read_dir().into_iter().flatten().flatten() {
                let name = clone.file_name();
                if name.to_string_lossy().starts_with(&self.package("git-")) {
                    let _ = fs::remove_dir_all(clone.path());
                }
            }
        }
    }
}

#[test]
fn shared_headers_give_one_key_wherever_they_lie_and_an_edit_rebuilds_their_user() {
    let layers = Layers::new("layered");
    let user = &layers.0;
    let key = layers.key();
    user.build(&[Oclgrind]).succeeds().lacks("Compiling");

    layers.write("lower/include/base.h", "#define BASE 41\n");
    user.build(&[Oclgrind]).succeeds();
    user.run(Oclgrind).succeeds().has("Embedded 43");
    layers.write(
        "lower/include/base.h",
        "#define BASE 1\nconstant int x = oops;\n",
    );
    let header = user.scratch().join("my libräries/lower/include/base.h");
    let place = format!("--> {}:2:18", header.display());
    user.build(&[Oclgrind]).fails().has(&place);
    clbake(user, &[Oclgrind], "check").fails().has(&place);
    layers.write("lower/include/base.h", BASE);

    // A library below that gives nothing to the program is no part of its key.
    layers.library("beside", "links = \"beside\"", &[]);
    layers.write("beside/include/unused.h", "");
    layers.library("upper", "links = \"upper\"", &["lower", "beside"]);
    assert_eq!(layers.key(), key);
    layers.write("beside/include/base.h", "#define BASE 0\n");
    user.write("kernels/outer.h", "#include \"sum.h\"\n\n");
    user.build(&[])
        .fails()
        .has("the include `base.h` is in both `<dep Lower-CL>` and `<dep beside>`");
    user.write("kernels/outer.h", "#include \"sum.h\"\n");
    fs::remove_file(user.root.join(LIBRARIES).join("beside/include/base.h")).unwrap();

    let repository = user.scratch().join(layers.package("git"));
    fs::rename(user.root.join(LIBRARIES), &repository).unwrap();
    let identity = "-c user.name=test -c user.email=test@localhost";
    for arguments in ["init", "add --all", "commit --no-gpg-sign -m all"] {
        let mut git = Command::new("git");
        git.current_dir(&repository).args(identity.split(' '));
        git.args(arguments.split(' ')).succeeds();
    }
    let (url, build) = (
        format!("file://{}", repository.display()),
        checkout().join("build-support"),
    );
    layers.depend_by(&format!(
        "git = {url:?}\n[patch.{url:?}]\nclbake-build.path = {build:?}"
    ));
    assert_eq!(layers.key(), key);

    fs::rename(&repository, user.root.join("vendor")).unwrap();
    for library in ["lower", "beside", "upper"] {
        user.write(
            &format!("vendor/{library}/.cargo-checksum.json"),
            r#"{"files":{}}"#,
        );
    }
    user.write(
        ".cargo/config.toml",
        format!("[source.original]\ngit = {url:?}\nreplace-with = \"vendored\"\n[source.vendored]\ndirectory = \"vendor\""),
    );
    assert_eq!(layers.key(), key);
    let vendored = user.root.join("vendor/lower/include/base.h");
    user.build(&[Oclgrind])
        .succeeds()
        .has(&format!("--> {}:2:2", vendored.display()));
}

#[test]
fn what_sharing_headers_lacks_is_an_error_with_the_line_to_add() {
    let layers = Layers::new("unshared");
    let user = &layers.0;
    let build = || user.build(&[]).env("CLBAKE_PRECOMPILE", "off").fails();
    layers.library("lower", "", &[]);
    build().has("add `links = \"unshared-lower\"` under `[package]`");
    layers.library("lower", "links = \"lower\"", &[]);
    layers.write("lower/build.rs", &SHARING.replace("include", "inclde"));
    build().has("lower/inclde`: there is no such folder");
    layers.write("lower/build.rs", SHARING);

    user.main(
        r#"clbake::cl_program! {
            mod p { sources: ["kernels/main.cl"], include_dirs: [dep("lower")] }
            mod q { sources: [dep("upper")], include_dirs: [dep(upper)] }
        }"#,
        "",
    );
    build()
        .has("no dependency shares headers as \"lower\"")
        .has("under `[dependencies]` in Cargo.toml, as with `cargo add lower`")
        .has("this package can use `dep(\"upper\")`")
        .has("`dep` is a folder, so it belongs in `include_dirs`")
        .has("expected a folder in a string, `dep(\"…\")`");
    user.declare(r#"include_dirs: [dep("upper")]"#);
    user.write("build.rs", "fn main() {}");
    build().has("write `fn main() { clbake_build::precompile(); }` in build.rs");

    user.write("build.rs", SHARING);
    user.write("include/forgotten.h", "");
    user.declare(r#"include_dirs: [dep("unshared"), dep("upper")]"#);
    layers.depend_by(&format!("path = \"{LIBRARIES}/upper\""));
    let manifest = fs::read_to_string(user.root.join("Cargo.toml")).unwrap();
    let keys = "[package]\nlinks = \"unshared\"\nexclude = [\"include\"]";
    user.write("Cargo.toml", manifest.replace("[package]", keys));
    user.write("compile_commands.json", "[]");
    clbake(user, &[Oclgrind], "check")
        .fails()
        .has("would put `compile_commands.json`")
        .has("would leave `include/forgotten.h` out")
        .has("`unshared` has 1 problem");
}
