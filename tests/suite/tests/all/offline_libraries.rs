//! Two libraries and an application, made and published as docs/publishing.md says.

use crate::command::clbake;
use crate::offline::{on_amd, with_compilers};
use clbake_tests::Driver::{Intel, Oclgrind};
use clbake_tests::{Consumer, Run, Said, checkout, target_dir};
use serde_json::json;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const ALL_TARGETS: &str = r#"["nvidia", "amd", "intel"]"#;
const ONE_CHIP_EACH: &str = r#"["nvidia:sm_86", "amd:gfx1100", "intel:tgllp"]"#;
const HEADER: &str = "include/shapes/circle.h";
const STALE: &str =
    "its baked code is stale, since the header `shapes/circle.h` of `shapes` has changed";

/// The page's blocks in this language, or in any.
fn blocks(language: &str) -> Vec<String> {
    let page = fs::read_to_string(checkout().join("docs/publishing.md")).unwrap();
    let all = page.split("```").skip(1).step_by(2);
    let chosen = all.filter(|block| block.starts_with(language));
    chosen
        .map(|block| block.split_once('\n').unwrap().1.into())
        .collect()
}

fn read(package: &Consumer, path: &str) -> String {
    fs::read_to_string(package.root.join(path)).unwrap()
}

fn replace(package: &Consumer, path: &str, old: &str, new: &str) {
    let text = read(package, path);
    assert!(text.contains(old), "{old} in {text}");
    package.write(path, text.replace(old, new));
}

/// Cargo's own kind of local registry: a folder of `.crate` files with an index.
struct Registry(tempfile::TempDir);

impl Registry {
    fn url(&self) -> String {
        format!("file://{}/index", self.0.path().display())
    }

    /// The page's package of this name, which takes its dependencies from here.
    fn package(&self, name: &str) -> Consumer {
        let package = Consumer::new(name);
        for folder in ["src", "kernels"] {
            fs::remove_dir_all(package.root.join(folder)).unwrap();
        }
        for block in blocks("") {
            let first_line = block.lines().next().unwrap();
            let path = first_line.trim_start_matches(['/', '#', ' ']);
            if let Some(path) = path.strip_prefix(&format!("{name}/")) {
                package.write(path, &block);
            }
        }
        replace(&package, "Cargo.toml", ALL_TARGETS, ONE_CHIP_EACH);
        for (dependency, version) in dependencies(&package) {
            let line = format!("\n{dependency} = {version:?}");
            let local =
                format!("\n{dependency} = {{ version = {version:?}, registry = \"local\" }}");
            replace(&package, "Cargo.toml", &line, &local);
        }
        let (url, folder) = (self.url(), self.0.path());
        let (runtime, build) = (checkout().join("runtime"), checkout().join("build-support"));
        fs::create_dir_all(folder.join("index")).unwrap();
        package.write(
            ".cargo/config.toml",
            format!(
                "[registries.local]\nindex = {url:?}\n\
                [source.named]\nregistry = {url:?}\nreplace-with = \"folder\"\n\
                [source.folder]\nlocal-registry = {folder:?}\n\
                [patch.local]\nclbake.path = {runtime:?}\nclbake-build.path = {build:?}"
            ),
        );
        package
    }

    /// What `cargo publish` and a registry's server do between them.
    fn publish(&self, package: &Consumer, version: &str) {
        package.cargo(&[], "package --no-verify").succeeds();
        let name = &package.name;
        let file = format!("{name}-{version}.crate");
        let published = self.0.path().join(&file);
        fs::copy(target_dir().join("package").join(&file), &published).unwrap();
        let sum = Command::new("sha256sum").arg(published).succeeds().stdout;
        let mut needs = Vec::new();
        for (name, version) in dependencies(package) {
            let kind = if name == "clbake-build" {
                "build"
            } else {
                "normal"
            };
            needs.push(json!({
                "name": name, "req": version, "kind": kind, "features": [], "optional": false, "default_features": true,
            }));
        }
        let line = json!({
            "name": name, "vers": version, "deps": needs, "cksum": sum[..64], "features": {}, "links": name,
        });
        let folder = format!("index/{}/{}", &name[..2], &name[2..4]);
        let index = self.0.path().join(folder).join(name);
        fs::create_dir_all(index.parent().unwrap()).unwrap();
        let earlier = fs::read_to_string(&index).unwrap_or_default();
        fs::write(index, format!("{earlier}{line}\n")).unwrap();
    }
}

/// Removes what Cargo has unpacked from it.
impl Drop for Registry {
    fn drop(&mut self) {
        let home = std::env::var_os("CARGO_HOME")
            .map_or(std::env::home_dir().unwrap().join(".cargo"), PathBuf::from);
        for source in home
            .join("registry/src")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
        {
            let manifest = fs::read_to_string(source.path().join("shapes-0.1.0/Cargo.toml"));
            if manifest.is_ok_and(|text| text.contains(&self.url())) {
                let _ = fs::remove_dir_all(source.path());
            }
        }
    }
}

/// Each one's name and version.
fn dependencies(package: &Consumer) -> Vec<(String, String)> {
    let manifest = read(package, "Cargo.toml");
    let (_, tables) = manifest.split_once("[dependencies]").unwrap();
    let lines = tables.lines().filter_map(|line| line.split_once(" = "));
    lines
        .map(|(name, rest)| (name.into(), rest.split('"').nth(1).unwrap().into()))
        .collect()
}

/// With neither AMD's compiler nor NVIDIA's. Intel's is on `PATH`.
fn bare(package: &Consumer, mut command: Command) -> Command {
    command
        .env("ROCM_PATH", package.scratch().join("no-rocm"))
        .env_remove("LD_LIBRARY_PATH");
    command
}

fn is_embedded_twice(said: Said) {
    let lines = said.stdout.lines();
    let embedded = lines.filter(|line| line.starts_with("Embedded: "));
    assert_eq!(embedded.count(), 2, "{}", said.text);
}

fn holds(executable: &Path, text: &str) -> bool {
    String::from_utf8_lossy(&fs::read(executable).unwrap()).contains(text)
}

/// An author who has baked for a device is told how to undo that.
fn forget_the_flag_once(library: &Consumer) {
    let bake = |arguments| with_compilers(clbake(library, &[Oclgrind], arguments));
    bake("bake --no-devices")
        .env("CLBAKE_TARGETS", "none")
        .fails()
        .has("there is nothing to bake for");
    bake("bake").succeeds().has("for Oclgrind");
    let said = bake("bake --no-devices").succeeds();
    said.has("still covers Oclgrind").has("0 entries written");
    let (_, rest) = said.text.split_once("run `cargo clbake ").unwrap();
    let drop = rest.split('`').next().unwrap();
    clbake(library, &[], drop).succeeds().has("1 entry removed");
}

#[test]
fn published_libraries_serve_three_vendors_and_say_when_they_are_stale() {
    let registry = Registry(tempfile::tempdir().unwrap());
    let [shapes, solids, viewer] =
        ["shapes", "solids", "viewer"].map(|name| registry.package(name));
    let [publishing, releasing] = &blocks("sh")[..] else {
        panic!("the page has other commands");
    };
    forget_the_flag_once(&shapes);
    for library in [&shapes, &solids] {
        for line in publishing.lines() {
            match line.strip_prefix("cargo clbake ") {
                Some(arguments) => {
                    let mut command = with_compilers(clbake(library, &[Oclgrind], arguments));
                    command.succeeds().lacks("warning");
                }
                None => {
                    assert_eq!(line, "cargo publish");
                    registry.publish(library, "0.1.0");
                }
            }
        }
        assert!(!read(library, "clbake/coverage.txt").contains("\ndevice"));
    }

    let executable = target_dir().join("release/viewer");
    let release = || {
        let arguments = releasing.trim().strip_prefix("cargo clbake ").unwrap();
        let mut command = bare(&viewer, clbake(&viewer, &[], arguments));
        // Only so that the test is quick.
        command.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
        command
    };
    let said = release().succeeds();
    said.has("Verified").lacks("warning");
    for program in ["shapes::areas", "solids::volumes"] {
        let row = said.text.lines().find(|line| line.starts_with(program));
        assert_eq!(row.unwrap().matches("1/1").count(), 3, "{}", said.text);
    }
    assert!(holds(&executable, "<dep shapes>/shapes/circle.h"));
    assert!(!holds(&executable, "shapes-0.1.0/include"));
    is_embedded_twice(on_amd(&viewer, "gfx1100", &executable).succeeds());
    let mut on_intel = viewer.with(&[Intel], Command::new(&executable));
    is_embedded_twice(on_intel.current_dir(viewer.scratch()).succeeds());

    replace(
        &shapes,
        HEADER,
        "#pragma once",
        "#pragma once\n// A comment.",
    );
    replace(&shapes, "Cargo.toml", "0.1.0", "0.1.1");
    bare(&shapes, shapes.build(&[]))
        .succeeds()
        .has("like 3 more, is stale and is not used; run `cargo clbake bake --no-devices` in the package `shapes`")
        .has(&format!("note: `{HEADER}` has changed"));
    with_compilers(clbake(&shapes, &[], "bake --no-devices")).succeeds();
    registry.publish(&shapes, "0.1.1");
    viewer.cargo(&[], "update shapes").succeeds();

    let said = release().fails();
    said.has(blocks("text")[0].trim())
        .has("stale for gfx1100")
        .has("cargo clbake bake --dependencies")
        .lacks("no compiler");
    let verify = format!("verify {}", executable.display());
    clbake(&viewer, &[], &verify).fails().has(STALE);
    with_compilers(release()).succeeds().has("Verified");

    let build = || bare(&viewer, viewer.build(&[]));
    build()
        .env("CLBAKE_PRECOMPILE", "require")
        .fails()
        .has(&format!("`volumes` has none: {STALE}"));
    build().succeeds().has(&format!(
        "`solids::volumes` has lost its code for GPUs: {STALE}"
    ));
    viewer.run(Oclgrind).succeeds().has(STALE);
    let verify = format!("verify {}", viewer.executable().display());
    clbake(&viewer, &[], &verify)
        .current_dir(viewer.scratch())
        .fails()
        .has(STALE);
}
