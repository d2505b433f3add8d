//! `cargo clbake stats`.

use super::{clbake, exits, list_targets, with_compilers};
use crate::offline::build_for;
use clbake_tests::Driver::{Intel, Pocl};
use clbake_tests::{Consumer, Run, checkout};
use serde_json::Value;
use std::fs;

const COSTS: &str = include_str!("../../../kernels/limits/costs.cl");
const TARGETS: [&str; 3] = ["nvidia:sm_86", "amd:gfx1100", "intel:tgllp"];

fn rows(mut command: std::process::Command) -> Vec<Value> {
    let report: Value = serde_json::from_str(&command.arg("--json").succeeds().stdout).unwrap();
    report["kernels"].as_array().unwrap().clone()
}

#[test]
fn spills_are_told_from_private_arrays_on_each_vendor_in_a_package_and_in_its_executable() {
    let user = Consumer::new("costly");
    user.write("kernels/main.cl", COSTS);
    list_targets(&user, &TARGETS);
    let stats = |arguments: &str| with_compilers(clbake(&user, &[], arguments));
    let of_package = rows(stats("stats"));
    for target in TARGETS {
        let figure = |kernel: &str, name: &str| {
            let is_it = |row: &&Value| row["kernel"] == kernel && row["target"] == target;
            let row = of_package.iter().find(is_it).unwrap();
            row[name]
                .as_u64()
                .unwrap_or_else(|| panic!("{name}: {row}"))
        };
        assert!(figure("crowded", "spilled_bytes") > 0, "{target}");
        for kernel in ["saxpy", "tally", "swap"] {
            assert_eq!(figure(kernel, "spilled_bytes"), 0, "{kernel} {target}");
        }
        assert_eq!(figure("saxpy", "private_bytes"), 0, "{target}");
        assert!(figure("tally", "private_bytes") >= 4096, "{target}");
        assert_eq!(figure("saxpy", "local_bytes"), 0, "{target}");
        // NVIDIA's driver keeps one word for itself.
        let reserved = if target.starts_with("nvidia") { 4 } else { 0 };
        assert_eq!(figure("swap", "local_bytes"), 2048 + reserved, "{target}");
        assert_eq!(figure("swap", "largest_group"), 128, "{target}");
        assert!(figure("saxpy", "registers") > 0, "{target}");
    }
    let table = exits(1, stats("stats --deny spills"));
    table.has("1 kernel spills: `crowded`");
    assert!(table.stdout.lines().nth(1).unwrap().starts_with("crowded "));
    exits(0, stats("stats saxpy --deny spills")).lacks("crowded");
    exits(2, stats("stats nothing")).has(r#"has "nothing" in its name"#);

    // A file needs no compiler.
    build_for(&user, &TARGETS.join(",")).succeeds();
    let of_file = |drivers, arguments: &str| {
        let mut command = clbake(&user, drivers, arguments);
        command.arg(user.executable());
        command
    };
    assert_eq!(rows(of_file(&[], "stats")), of_package);
    exits(
        2,
        of_file(
            &[],
            "stats saxpy --deny spills --target nvidia:sm_86,amd:gfx1030",
        ),
    )
    .has("cannot tell whether there are spills");
    let with_driver = rows(of_file(&[Intel], "stats swap"));
    let told = with_driver.last().unwrap();
    assert_eq!(
        (&told["is_from_driver"], &told["local_bytes"]),
        (&true.into(), &2048.into())
    );
}

#[test]
fn a_spill_in_a_function_that_is_not_inlined_is_never_called_none() {
    let user = Consumer::new("costly-callee");
    let (macros, _) = COSTS.split_once("__attribute__").unwrap();
    let functions = "__attribute__((noinline)) void churn(global float *data, size_t at, int steps) { CHURN }
        kernel void caller(global float *data, int steps) { churn(data, get_global_id(0), steps); churn(data + 1, 0, steps); }";
    user.write("kernels/main.cl", format!("{macros}{functions}"));
    list_targets(&user, &TARGETS);
    let all = rows(with_compilers(clbake(&user, &[], "stats")));
    assert_eq!(all.len(), 3);
    for row in all {
        assert_ne!(row["spilled_bytes"], 0, "{row}");
    }
}

#[test]
fn targets_that_agree_share_a_line_and_a_driver_that_tells_no_spills_decides_nothing() {
    let user = Consumer::new("cheap");
    let stats = |arguments: &str| with_compilers(clbake(&user, &[], arguments));
    exits(0, stats("stats --target amd:gfx1030,amd:gfx1031")).has("amd:gfx1030, gfx1031 ");
    exits(0, stats("stats --all --target amd:gfx1030,amd:gfx1031")).has(" amd:gfx1031 ");
    user.build(&[Pocl]).succeeds();
    let mut command = clbake(&user, &[Pocl], "stats --deny spills");
    command.arg(user.executable());
    exits(2, command).has("cannot tell whether `answer` spill");
}

#[test]
fn the_readmes_table_is_what_the_command_prints() {
    let readme = fs::read_to_string(checkout().join("README.md")).unwrap();
    let (_, shown) = readme.split_once("$ cargo clbake ").unwrap();
    let (arguments, table) = shown.split("```").next().unwrap().split_once('\n').unwrap();
    let user = Consumer::new("tabled");
    user.write("kernels/main.cl", COSTS);
    list_targets(&user, &TARGETS);
    let said = exits(0, with_compilers(clbake(&user, &[], arguments)));
    assert_eq!(said.stdout, table);
}
