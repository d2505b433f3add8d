//! `targets`, and what `inspect` says of their entries.

use super::{clbake, exits, json, list_targets, with_compilers, without_amd};
use clbake_tests::Consumer;
use serde_json::{Value, json};

fn target<'a>(document: &'a Value, name: &str) -> &'a Value {
    let vendors = document["vendors"].as_array().unwrap();
    let mut all = vendors
        .iter()
        .flat_map(|vendor| vendor["targets"].as_array().unwrap());
    all.find(|target| target["name"] == name).unwrap()
}

#[test]
fn targets_names_each_compiler_or_how_to_get_it() {
    let user = Consumer::new("targeted");
    list_targets(&user, &["amd:gfx1030", "nvidia"]);
    let inside = json(&exits(
        0,
        with_compilers(clbake(&user, &[], "targets --json")),
    ));
    for (name, available, listed) in [
        ("amd:gfx1030", true, true),
        ("amd:gfx1100", true, false),
        ("intel:tgllp", true, false),
        ("nvidia:sm_86", true, true),
        ("nvidia:sm_61", true, false),
        ("nvidia:sm_120", false, true),
    ] {
        let target = target(&inside, name);
        assert_eq!(
            (&target["available"], &target["listed"]),
            (&json!(available), &json!(listed)),
            "{name}"
        );
    }

    let mut outside = without_amd(&user, clbake(&user, &[], "targets"));
    outside.current_dir(user.scratch());
    exits(0, outside)
        .has("amd: no compiler")
        .has("install ROCm")
        .has("ocloc")
        .lacks("listed");

    list_targets(&user, &["amd:gfx130"]);
    exits(2, clbake(&user, &[], "targets")).has("did you mean");
    exits(
        2,
        clbake(&user, &[], "targets --manifest-path nowhere/Cargo.toml"),
    )
    .has("nowhere");
}

#[test]
fn inspect_shows_an_offline_entrys_target_and_reach() {
    let user = Consumer::new("reaching");
    list_targets(&user, &["amd:gfx1030"]);
    user.write(
        "kernels/outer.h",
        "#ifdef cl_khr_fp64\n#define VALUE 1\n#else\n#define VALUE 2\n#endif\n",
    );
    exits(0, with_compilers(clbake(&user, &[], "bake")));
    exits(0, clbake(&user, &[], "inspect clbake"))
        .has("`p` for amd:gfx1030")
        .has("ROCm 5.6 or later")
        .has("macros   cl_khr_fp64=1");
    let entry = &json(&exits(0, clbake(&user, &[], "inspect clbake --json")))["entries"][0];
    assert_eq!(entry["target"], "amd:gfx1030");
    assert_eq!(entry["reach"]["macros"]["cl_khr_fp64"], "1");
}
