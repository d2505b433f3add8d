//! The commands delete only what is known to be stale, or what they are told to.

use super::{baked, clbake, exits, json, suggested_drop};
use crate::runner;
use clbake_entry::{Entry, Header};
use clbake_tests::Driver::{Oclgrind, Pocl, Rusticl};
use clbake_tests::{Consumer, Run, checkout};
use std::fs;
use std::path::Path;

fn of_a_newer_format(entry: &Path) -> Vec<u8> {
    let mut bytes = fs::read(entry).unwrap();
    bytes[8] = 99;
    bytes
}

fn name_of(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

#[test]
fn bake_and_drop_keep_files_that_are_not_clbakes_own() {
    let user = Consumer::new("keeper");
    exits(0, clbake(&user, &[Oclgrind], "bake"));
    let own = baked(&user).remove(0).0;
    let folder = user.root.join("clbake");
    let tuned = folder.join("tuned.v1.2.clbake");
    let copy = folder.join(name_of(&own).replacen("p.", "best.", 1));
    let junk = folder.join("p.0123456789abcdef.0123456789abcdef.clbake");
    fs::copy(&own, &tuned).unwrap();
    fs::copy(&own, &copy).unwrap();
    fs::write(&junk, "no entry").unwrap();

    user.set_value("43");
    let said = exits(0, clbake(&user, &[Oclgrind], "bake --json"));
    let report = &json(&said)["packages"][0];
    let count = |key: &str| report[key].as_array().map(Vec::len);
    assert_eq!((count("removed"), count("kept")), (Some(1), Some(3)));
    assert!(!own.exists() && tuned.exists() && copy.exists() && junk.exists());
    said.has(" clbake/tuned.v1.2.clbake`");
    exits(0, clbake(&user, &[], "bake --check")).has("clbake did not give it this name");
    user.build(&[]).succeeds().lacks("tuned").lacks("is stale");

    let record = fs::read_to_string(folder.join("coverage.txt")).unwrap();
    let (_, rest) = record.split_once("\ndevice ").unwrap();
    let device = rest.split(' ').next().unwrap();
    exits(0, clbake(&user, &[], &format!("drop {device}"))).has("1 entry removed");
    assert!(tuned.exists() && copy.exists() && junk.exists());
    exits(2, clbake(&user, &[], "drop ../tuned.v1.2.clbake")).has("nothing was dropped");
    let all = format!(
        "drop clbake/tuned.v1.2.clbake {} {}",
        name_of(&copy),
        name_of(&junk)
    );
    exits(0, clbake(&user, &[], &all));
    assert_eq!(baked(&user), []);
}

#[test]
fn bake_and_import_keep_an_entry_of_a_newer_format() {
    let user = Consumer::new("outrun");
    exits(0, clbake(&user, &[Oclgrind], "bake"));
    let own = baked(&user).remove(0).0;
    user.write("collected/one.clbake", fs::read(&own).unwrap());
    let newer = of_a_newer_format(&own);
    fs::write(&own, &newer).unwrap();
    for arguments in ["bake", "import collected"] {
        let said = clbake(&user, &[Oclgrind], arguments).said();
        assert!(fs::read(&own).unwrap() == newer, "{arguments} replaced it");
        said.has("from a newer clbake").has("is kept");
    }
    user.set_value("43");
    exits(0, clbake(&user, &[Oclgrind], "bake")).has("0 removed");
    assert!(own.exists());
}

#[test]
fn import_keeps_an_entry_that_holds_more_code() {
    let user = Consumer::new("saver");
    fs::remove_file(user.root.join("build.rs")).unwrap();
    exits(0, clbake(&user, &[Pocl], "bake"));
    let path = baked(&user).remove(0).0;
    // As `save()` leaves it.
    let finished = Entry::open(&path).unwrap();
    let header = Header {
        local_sizes: None,
        ..finished.header.clone()
    };
    let saved = finished.with_header(header).unwrap();
    fs::remove_file(&path).unwrap();
    user.build(&[]).succeeds();
    user.run(Pocl).succeeds();
    fs::write(&path, saved.bytes()).unwrap();
    exits(0, clbake(&user, &[], "import ../clbake")).has("1 there already");
    assert!(fs::read(&path).unwrap() == saved.bytes());
}

#[test]
fn bake_keeps_what_the_build_script_records_only_under_a_feature() {
    let user = Consumer::new("featured");
    let runtime = checkout().join("runtime");
    user.manifest(&format!(
        "[features]\nextra = []\n[build-dependencies.clbake]\npath = {runtime:?}"
    ));
    let script = |value: u32| {
        let main = format!(
            r#"fn main() {{
                let folder = std::path::Path::new(&std::env::var("OUT_DIR").unwrap()).join("recorded");
                let source = |value: u32| format!("kernel void answer(global int *o) {{{{ *o = {{value}}; }}}}");
                clbake::Builder::new("common").source(source({value})).record(&folder).unwrap();
                if cfg!(feature = "extra") {{
                    clbake::Builder::new("common").source(source(0)).record(&folder).unwrap();
                    clbake::Builder::new("rare").source(source(7)).record(&folder).unwrap();
                }}
                clbake_build::precompile();
            }}"#
        );
        user.write("build.rs", main);
    };
    user.main(
        r#"static ALL: clbake::Bundle = clbake::cl_bundle!(out_dir("recorded"));"#,
        r#"println!("{ALL:?}");"#,
    );
    script(1);
    exits(0, clbake(&user, &[Rusticl], "bake -F extra")).has("3 entries written");
    exits(0, clbake(&user, &[Oclgrind], "bake"))
        .has("1 entry written, 0 fresh, 0 removed")
        .has("with the features [extra], and may still do so");
    assert_eq!(baked(&user).len(), 4);
    user.build(&[]).succeeds().lacks("is stale");

    // Under the features that an entry was baked with, the script shows that it is stale.
    script(2);
    exits(0, clbake(&user, &[Oclgrind], "bake")).has("1 entry written, 0 fresh, 1 removed");
    exits(0, clbake(&user, &[Oclgrind], "bake -F extra"))
        .has("2 entries written, 1 fresh, 1 removed");

    // As clbake 0.1 left them.
    for (path, _) in baked(&user) {
        let entry = Entry::open(&path).unwrap();
        let header = Header {
            configuration: None,
            ..entry.header.clone()
        };
        fs::write(path, entry.with_header(header).unwrap().bytes()).unwrap();
    }
    let said = exits(0, clbake(&user, &[Oclgrind], "bake"));
    said.has("0 removed");
    exits(0, clbake(&user, &[], &suggested_drop(&said))).has("4 entries removed");
}

#[test]
fn cache_prune_keeps_sound_entries_that_it_cannot_place() {
    let (user, runner) = (Consumer::new("pruner"), runner(Oclgrind));
    runner.command().succeeds();
    let own = runner.only_entry();
    let [misnamed, newer] = ["a", "b"].map(|digit| {
        let name = format!("{}.plain.clbake", digit.repeat(64));
        runner.cache.join(name)
    });
    fs::copy(&own, &misnamed).unwrap();
    fs::write(&newer, of_a_newer_format(&own)).unwrap();
    let mut prune = clbake(&user, &[], "cache prune");
    prune.env("CLBAKE_CACHE_DIR", &runner.cache);
    let said = exits(0, prune);
    assert!(own.exists() && misnamed.exists() && newer.exists());
    said.has("is kept").has("Removed 0 files");
}

#[test]
fn bake_keeps_an_earlier_releases_entry_of_a_source_that_the_build_script_writes() {
    let user = Consumer::new("keeping-written");
    user.main(
        r#"clbake::cl_program! { mod p { sources: [out_dir("made.cl")] } }"#,
        "",
    );
    let bake_with = |name: &str| {
        let write = format!(
            r#"std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.cl", "kernel void {name}(void) {{}}").unwrap();"#
        );
        user.write(
            "build.rs",
            format!("fn main() {{ {write} clbake_build::precompile(); }}"),
        );
        clbake(&user, &[Oclgrind], "bake").succeeds()
    };
    bake_with("first");
    let mut files = user
        .root
        .join("clbake")
        .read_dir()
        .unwrap()
        .map(|item| item.unwrap().path());
    let path = files
        .find(|path| path.extension().unwrap() == "clbake")
        .unwrap();
    let entry = clbake_entry::Entry::open(&path).unwrap();
    let mut header = entry.header.clone();
    assert!(header.configuration.take().is_some());
    fs::write(&path, entry.with_header(header).unwrap().bytes()).unwrap();
    bake_with("second").has("under other features");
    assert!(path.exists());
}
