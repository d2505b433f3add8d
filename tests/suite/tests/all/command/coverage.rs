//! Coverage cannot shrink unnoticed.

use super::{baked, clbake, exits, list_targets, suggested_drop, with_compilers, without_amd};
use clbake_tests::Driver::{self, Oclgrind, Rusticl};
use clbake_tests::{Consumer, Run, Said};
use std::fs;
use std::process::Command;

const RECORD: &str = "clbake/coverage.txt";

fn record(user: &Consumer) -> String {
    fs::read_to_string(user.root.join(RECORD)).unwrap()
}

#[track_caller]
fn check(code: i32, user: &Consumer) -> Said {
    exits(code, without_amd(user, clbake(user, &[], "bake --check")))
}

#[track_caller]
fn bake(user: &Consumer) -> Said {
    exits(0, with_compilers(clbake(user, &[], "bake")))
}

fn require(user: &Consumer, drivers: &[Driver]) -> Command {
    let mut command = without_amd(user, user.build(drivers));
    command.env("CLBAKE_PRECOMPILE", "require");
    command
}

#[test]
fn a_device_is_owed_until_it_is_baked_compiled_or_dropped() {
    let user = Consumer::new("owing");
    exits(0, clbake(&user, &[Oclgrind, Rusticl], "bake"));
    let both = record(&user);

    // As the first release left it: the entries are the coverage, even stale ones.
    fs::remove_file(user.root.join(RECORD)).unwrap();
    user.set_value("43");
    require(&user, &[Oclgrind])
        .fails()
        .has("has none for llvmpipe");
    exits(0, clbake(&user, &[Oclgrind], "bake")).has("still lacks entries for llvmpipe");
    assert_eq!((record(&user), baked(&user).len()), (both, 1));
    check(1, &user)
        .has("missing: `p` for llvmpipe")
        .lacks("Fresh");
    require(&user, &[Rusticl]).succeeds();
    let said = require(&user, &[]).fails();

    exits(2, clbake(&user, &[], "drop llvm"))
        .has("nothing was dropped")
        .has("Oclgrind");
    exits(0, clbake(&user, &[], &suggested_drop(&said))).has("Dropped llvmpipe");
    require(&user, &[]).succeeds();

    fs::remove_file(&baked(&user)[0].0).unwrap();
    check(1, &user).has("missing: `p` for Oclgrind");
}

#[test]
fn the_record_survives_editors_and_merges_and_tells_of_an_upgraded_driver() {
    let user = Consumer::new("merged");
    exits(0, clbake(&user, &[Oclgrind], "bake"));
    let ours = record(&user);
    let saved = format!("\u{feff}{}", ours.replace('\n', "\r\n"));
    user.write(RECORD, &saved);
    check(0, &user);
    exits(0, clbake(&user, &[Oclgrind], "bake"));
    assert_eq!(record(&user), saved);

    let earlier = "device 0123456789abcdef Oclgrind Simulator | Oclgrind | 1.0 | gpu | Someone |";
    user.write(
        RECORD,
        format!("<<<<<<< HEAD\n{ours}=======\n{earlier}\n>>>>>>> other\n"),
    );
    check(1, &user).has("coverage.txt:1 has a merge conflict");
    exits(0, clbake(&user, &[Oclgrind], "bake")).has("if that replaces 0123456789abcdef");
    assert!(record(&user).contains(earlier) && !record(&user).contains("<<<"));
    exits(0, clbake(&user, &[], "drop 0123456789abcdef"));
    assert_eq!(record(&user), ours);

    user.write(RECORD, format!("{ours}devise\n"));
    user.set_value("43");
    let files = baked(&user);
    exits(2, clbake(&user, &[Oclgrind], "bake")).has("coverage.txt:4 is not a line");
    assert_eq!(baked(&user), files);
    require(&user, &[Oclgrind])
        .fails()
        .has("coverage.txt:4 is not a line");
}

#[test]
fn listed_targets_are_owed_and_a_missing_compiler_loses_nothing() {
    let user = Consumer::new("listing");
    list_targets(&user, &["amd:gfx1030"]);
    bake(&user).has("Baked `p` for amd:gfx1030");
    list_targets(&user, &["amd:gfx1030", "amd:gfx1100"]);
    check(1, &user)
        .has("missing: `p` for amd:gfx1100")
        .lacks("gfx1030");
    bake(&user).has("1 entry written, 1 fresh");
    exits(2, clbake(&user, &[], "drop amd:gfx1100")).has("first take it out of `targets`");

    let before = (record(&user), baked(&user));
    user.set_value("43");
    exits(1, without_amd(&user, clbake(&user, &[], "bake")))
        .has("error: there is no compiler for amd:gfx1030");
    assert_eq!((record(&user), baked(&user)), before);

    list_targets(&user, &["amd:gfx1030"]);
    bake(&user).has("CLBAKE_TARGETS=amd:gfx1100 cargo clbake bake");
    let said = check(1, &user);
    require(&user, &[]).fails().has("has none for amd:gfx1100");
    with_compilers(require(&user, &[]))
        .env("CLBAKE_TARGETS", "amd:gfx1100")
        .succeeds();
    exits(0, clbake(&user, &[], &suggested_drop(&said)));
    check(0, &user);
}

#[test]
fn a_vendors_name_keeps_the_targets_that_this_compiler_does_not_know() {
    let user = Consumer::new("whole-vendor");
    list_targets(&user, &["nvidia:sm_86"]);
    bake(&user);
    list_targets(&user, &["nvidia"]);
    check(1, &user).has("missing: `p` for nvidia\n");

    // As a machine with a newer compiler would leave it, and with the PTX of the earlier list gone.
    user.write(RECORD, record(&user) + "target nvidia:sm_120\n");
    user.set_value("43");
    bake(&user);
    assert!(record(&user).contains("sm_120"));
    check(0, &user).has("8 of 10, PTX");
    exits(0, clbake(&user, &[], "drop nvidia:sm_120"));
    // Another machine adds its device, and needs no compiler for what is fresh.
    exits(0, clbake(&user, &[Oclgrind], "bake")).has("1 entry written");
}

#[test]
fn what_is_left_out_is_settled_until_its_program_changes() {
    let user = Consumer::new("omitting");
    user.manifest("[features]\ndefault = [\"odd\"]\nodd = []\n[package.metadata.clbake]\ntargets = [\"amd:gfx1030\"]");
    let declare = |value: &str| {
        let declarations = format!(
            r#"mod p {{ sources: ["kernels/main.cl"] }}
            mod on_cpu {{ sources: [inline("kernel void a() {{}}")], devices: ["oclgrind"] }}
            #[cfg(feature = "odd")] mod odd {{ sources: [inline("kernel void b(global int *o) {{ *o = {value}; }}")] }}"#
        );
        user.main(&format!("clbake::cl_program! {{ {declarations} }}"), "");
    };
    declare(r"\n#ifdef __amdgcn_feature_xnack__\n2 *\n#endif\n1");
    exits(0, with_compilers(clbake(&user, &[Oclgrind], "bake")))
        .has("`odd` was not precompiled for amd:gfx1030");
    check(0, &user).has("`odd` is left out for amd:gfx1030");
    let settled = record(&user);
    // With no compiler, asking again would be an error.
    for arguments in ["bake --no-default-features", "bake"] {
        exits(0, without_amd(&user, clbake(&user, &[], arguments))).has("0 removed");
        assert_eq!(record(&user), settled);
    }
    require(&user, &[])
        .env("CLBAKE_TARGETS", "amd:gfx1030")
        .succeeds();

    declare("1");
    check(1, &user)
        .has("missing: `odd` for amd:gfx1030")
        .lacks("on_cpu");
    bake(&user).has("Baked `odd` for amd:gfx1030");
    assert!(!record(&user).contains("left-out"));
}

#[test]
fn a_target_that_lacks_a_required_extension_is_settled_until_that_is_not_required() {
    let user = Consumer::new("unwanted");
    list_targets(&user, &["amd:gfx1030"]);
    user.write(
        "kernels/outer.h",
        "#ifdef cl_intel_subgroups\n#define VALUE 1\n#endif\n",
    );
    user.declare(r#"requires: ["cl_intel_subgroups"]"#);
    bake(&user)
        .has("0 entries written")
        .has("`p` gets no entry for amd:gfx1030")
        .lacks("warning");
    check(0, &user);
    user.declare("");
    check(1, &user).has("missing: `p` for amd:gfx1030");
}
