//! Mistakes that leave a vendor with no code, and drivers that the code does not reach.

use super::{clbake, exits, json, with_compilers};
use crate::offline::newer_compilers;
use clbake_tests::Driver::{Intel, Oclgrind, Pocl};
use clbake_tests::{Consumer, Run, Said};
use std::process::Command;

const LIST: &str = r#"metadata.clbake.targets = ["nvidia:sm_86", "amd:gfx1030"]"#;

fn accept(user: &Consumer, gaps: &[&str]) {
    user.manifest(&format!("{LIST}\nmetadata.clbake.accepted-gaps = {gaps:?}"));
}

#[test]
fn an_unknown_name_that_leaves_no_offline_target_is_a_gap() {
    let user = Consumer::new("misnamed");
    user.manifest(LIST);
    let programs = [
        ("vendor", r#"devices: ["nvdia"]"#),
        ("extension", r#"requires: ["cl_khr_fp46"]"#),
        ("rare", r#"devices: ["acme"]"#),
        ("partly", r#"devices: ["nvdia", "amd"]"#),
        ("mobile", r#"devices: ["qualcomm", cpu]"#),
        ("intels", r#"requires: ["cl_intel_subgroups"]"#),
    ];
    let (mut modules, mut body) = (String::new(), String::new());
    for (name, field) in programs {
        modules += &format!("mod {name} {{ sources: [\"kernels/main.cl\"], {field} }}");
        body += &format!("report({name}::PROGRAM);");
    }
    user.main(&format!("clbake::cl_program! {{ {modules} }}"), &body);
    let build = |code| exits(code, with_compilers(clbake(&user, &[], "build --json")));

    let said = build(1);
    let mut failing = Vec::new();
    for row in json(&said)["files"][0]["programs"].as_array().unwrap() {
        let gap = &row["gaps"][0];
        if gap["is_failure"] == true {
            assert_eq!(gap["kind"], "unknown-name");
            failing.push(row["program"].as_str().unwrap().replace("misnamed::", ""));
        }
    }
    assert_eq!(failing, ["extension", "rare", "vendor"]);
    said.has(r#"`devices` names "nvdia", which clbake does not know; did you mean "nvidia"?"#)
        .has(r#""cl_khr_fp46", which clbake does not know; did you mean "cl_khr_fp64"?"#)
        .has(r#"in `partly`, `devices` names "nvdia""#)
        .has(r#""misnamed::rare on amd:gfx1030""#);

    accept(&user, &["misnamed on amd", "misnamed on nvidia"]);
    build(0).has("Verified").lacks("does not know");
}

#[test]
fn a_work_group_that_an_offline_target_cannot_launch_is_a_gap() {
    let user = Consumer::new("too-wide");
    let list = r#"metadata.clbake.targets = ["nvidia:sm_86", "amd:gfx1030", "intel:tgllp"]"#;
    user.manifest(list);
    user.write(
        "kernels/main.cl",
        "#define REQUIRES(x, y, z) kernel __attribute__((reqd_work_group_size(x, y, z))) void
        kernel void answer(global int *out) { out[get_global_id(0)] = 42; }
        REQUIRES(1024, 1, 1) wide(global int *out) { *out = 1; }
        REQUIRES(1, 1, 128) deep(global int *out) { *out = 1; }
        int lane(void) { return get_local_id(0); }
        kernel void sum(global int *out) { *out = lane(); }
        kernel void flexible(global int *out) { *out = lane(); }",
    );
    user.declare("local_sizes: [[512], flexible: [16, 16]]");
    let expect_gaps = |said: Said, is_failure: bool| {
        let mut gaps = Vec::new();
        for gap in json(&said)["files"][0]["programs"][0]["gaps"]
            .as_array()
            .unwrap()
        {
            assert_eq!(gap["is_failure"], is_failure);
            let kernels = gap["cause"].as_str().unwrap().split('`').skip(1).step_by(2);
            gaps.push(format!(
                "{} {}",
                gap["target"],
                Vec::from_iter(kernels).join(" ")
            ));
        }
        if is_failure {
            let expected = [
                r#""nvidia:sm_86" deep"#,
                r#""amd:gfx1030" sum"#,
                r#""intel:tgllp" wide"#,
            ];
            assert_eq!(gaps[..3], expected);
        }
        said
    };
    let build = |code| exits(code, with_compilers(clbake(&user, &[], "build --json")));
    expect_gaps(build(1), true)
        .has("size [1024] has 1024 work-items, and the code of `wide` for intel:tgllp allows 512")
        .has("has a third side of 128, and the code of `deep` for nvidia:sm_86")
        .has("--> kernels/main.cl:3");
    user.run(Intel).succeeds().has("Embedded ");

    let mut stats = clbake(&user, &[], "stats --json --target intel:tgllp wide");
    stats.arg(user.executable());
    let said = exits(0, stats);
    let kernels = json(&said)["kernels"].as_array().unwrap().clone();
    assert_eq!(kernels[0]["largest_group"], 512);
    said.has("on intel:tgllp, `wide` requires the work-group [1024]");

    // Baked entries are held to the same.
    exits(0, with_compilers(clbake(&user, &[], "bake")));
    expect_gaps(build(1), true).has("the code of `wide` for intel:tgllp allows 512");
    exits(1, clbake(&user, &[], "bake --check")).has("`wide` requires");

    let accepted = r#"metadata.clbake.accepted-gaps = ["nvidia", "amd", "intel"]"#;
    user.manifest(&format!("{list}\n{accepted}"));
    expect_gaps(build(0), false).lacks("allows");
}

#[test]
fn a_typo_under_one_offline_vendors_defines_is_an_error() {
    let user = Consumer::new("one-vendor");
    user.manifest(LIST);
    user.write(
        "kernels/outer.h",
        "#if WAVE == 64\n#define VALUE mispelt\n#else\n#define VALUE 1\n#endif\n",
    );
    user.declare("defines: { WAVE: 32 }, vendors: { amd: { defines: { WAVE: 64 } } }");
    let build = || {
        let mut command = with_compilers(user.build(&[]));
        command.env("CLBAKE_TARGETS", "nvidia:sm_86,amd:gfx1030");
        command
    };
    let check = |code| exits(code, with_compilers(clbake(&user, &[], "check")));
    build()
        .fails()
        .has("undeclared identifier 'mispelt'")
        .has("amd's settings was rejected by amd:gfx1030")
        .lacks("devices: [gpu]");
    check(1).has("'mispelt'");

    accept(&user, &["one-vendor::p on amd"]);
    build().succeeds().has("'mispelt'");
    check(0);

    user.manifest(LIST);
    user.write(".cargo-checksum.json", "{}");
    build().succeeds();
    std::fs::remove_file(user.root.join(".cargo-checksum.json")).unwrap();

    // With only options of its own, the vendor sees the text that the others accept.
    user.write(
        "kernels/outer.h",
        "#ifdef __AMDGCN__\n#error not there\n#endif\n#define VALUE 1\n",
    );
    user.declare(r#"vendors: { amd: { options: ["-O3"] } }"#);
    build().succeeds().has("not there");

    // A chip with more local memory takes this, and its baked entry speaks for the text.
    user.write(
        "kernels/main.cl",
        "kernel void answer(global int *out) {
            local int room[WAVE == 64 ? 20000 : 1];
            room[*out] = 1; barrier(CLK_LOCAL_MEM_FENCE); *out = room[out[1]];
        }",
    );
    user.declare("defines: { WAVE: 32 }, vendors: { amd: { defines: { WAVE: 64 } } }");
    check(1).has("rejected by amd:gfx1030");
    let mut bake = clbake(&user, &[], "bake");
    bake.env("CLBAKE_TARGETS", "amd:gfx950");
    bake.env("CLBAKE_COMPILERS", newer_compilers());
    exits(0, bake);
    build().succeeds().has("rejected by amd:gfx1030");
    check(0);
}

#[test]
fn an_error_that_only_a_cpu_finds_points_to_devices() {
    let user = Consumer::new("cpu-only");
    user.set_value("mispelt + another");
    let said = user.build(&[Pocl]).fails();
    assert_eq!(said.text.matches("`devices: [gpu]`").count(), 1);
    // Oclgrind is a GPU too, so the field would change nothing.
    user.build(&[Pocl, Oclgrind])
        .fails()
        .lacks("devices: [gpu]");
}

#[test]
fn offline_code_is_held_to_the_oldest_drivers() {
    let user = Consumer::new("reaching");
    let set = |drivers: &str| {
        user.manifest(&format!(
            "{LIST}\nmetadata.clbake.oldest-drivers = {drivers}"
        ));
    };
    // These have NVIDIA's 575, and `with_compilers` has 535.
    let with_newer = |arguments: &str| -> Command {
        let mut command = clbake(&user, &[], arguments);
        command.env("CLBAKE_COMPILERS", newer_compilers());
        command.env_remove("LD_LIBRARY_PATH");
        command
    };
    let verify = |code, more: &str| {
        let arguments = format!("verify {}{more}", user.executable().display());
        exits(code, clbake(&user, &[], &arguments))
    };
    user.manifest(LIST);
    exits(0, with_newer("build"))
        .has("nvidia: driver 575 or later")
        .has("amd: ROCm 5.6 or later");
    let report = json(&verify(0, " --json"));
    assert_eq!(report["oldest_drivers"]["nvidia:sm_86"], "575");

    set(r#"{ nvidia = "535", amd = "6.1" }"#);
    verify(1, "")
        .has("needs driver 575, and `oldest-drivers` asks for 535")
        .has("libnvidia-nvvm4")
        .lacks("code for amd");
    set(r#"{ nvidia = "535", "nvidia:sm_86" = "575.57", amd = "5.4" }"#);
    verify(1, "")
        .has("needs ROCm 5.6, and `oldest-drivers` asks for 5.4")
        .lacks("code for nvidia:sm_86");
    for (wrong, message) in [
        (r#"{ nvdia = "535" }"#, "did you mean `nvidia`?"),
        (r#"{ nvidia = "new" }"#, "is not a driver's version"),
        ("{ nvidia = 535 }", r#"oldest-drivers = { nvidia = "535" }"#),
    ] {
        set(wrong);
        verify(2, "").has(message);
    }

    set(r#"{ nvidia = "535" }"#);
    let mut required = user.build(&[]);
    required.env("CLBAKE_COMPILERS", newer_compilers());
    required.env("CLBAKE_TARGETS", "nvidia:sm_86");
    required.succeeds().has("asks for 535");
    required.env("CLBAKE_PRECOMPILE", "require");
    required.fails().has("asks for 535");

    // An entry that was baked with too new a compiler is made again.
    exits(0, with_newer("bake"));
    exits(1, clbake(&user, &[], "bake --check")).has("needs a newer driver");
    exits(0, with_compilers(clbake(&user, &[], "bake"))).has("2 entries written");
    exits(0, with_newer("build")).has("nvidia: driver 535 or later");
}
