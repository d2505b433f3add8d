//! Recorded programs reach the vendors' own runtimes from a build with no device.

use crate::bundles::{MADE, SHIPPED};
use crate::command::clbake;
use crate::offline::{build_for, on_amd, targets_in};
use clbake_tests::Driver::{Intel, Pocl};
use clbake_tests::{Consumer, Run, checkout};
use std::fs;

const TARGETS: &str = "amd:gfx1100,intel:tgllp";

#[test]
fn each_variant_of_the_tensor_example_that_a_chip_supports_is_embedded() {
    let user = Consumer::new("tensor");
    for file in [
        "build.rs",
        "kernels/signature.cl",
        "src/lib.rs",
        "src/main.rs",
        "src/variants.rs",
    ] {
        user.write(
            file,
            fs::read(checkout().join("examples/tensor").join(file)).unwrap(),
        );
    }
    let manifest = fs::read_to_string(user.root.join("Cargo.toml")).unwrap();
    let runtime = checkout().join("runtime");
    user.write(
        "Cargo.toml",
        format!("{manifest}[build-dependencies.clbake]\npath = {runtime:?}"),
    );
    build_for(&user, TARGETS).succeeds().lacks("warning");
    on_amd(&user, "gfx1100", &user.executable())
        .arg("--load-only")
        .succeeds()
        .has(r#"{"Embedded": 36}"#);
    user.run(Intel)
        .arg("--load-only")
        .succeeds()
        .has(r#"{"Embedded": 24, "Unsupported": 12}"#);

    let verify = |expected: &str| {
        let mut command = clbake(&user, &[], "verify --expect");
        command.arg(expected).arg(user.executable());
        command
    };
    verify(TARGETS).succeeds().has("excused by `requires`");
    verify("amd:gfx1030")
        .fails()
        .has("tensor::combine (24 of 36 combinations)");
}

#[test]
fn what_was_recorded_on_pocl_is_embedded_with_each_vendors_settings() {
    let user = Consumer::new("recorded-on-pocl");
    let body = r#"
        let builder = made(1).vendor_define("amd", "VALUE", 2).vendor_option("nvidia", "-cl-nv-maxrregcount=32");
        let program = builder.bundle(&SHIPPED).load(&clbake::Gpu::open().unwrap()).unwrap();
        println!("{} {:?}", program.origin(), program.kernels().unwrap().keys());"#;
    user.main(&format!("{SHIPPED}{MADE}"), body);
    user.write("recorded/.gitkeep", "");
    user.build(&[]).succeeds();
    user.run(Pocl)
        .env("CLBAKE_RECORD", user.root.join("recorded"))
        .succeeds()
        .has("Source");
    build_for(&user, &format!("{TARGETS},nvidia:sm_90"))
        .succeeds()
        .lacks("warning");
    assert_eq!(
        targets_in(&user.executable()),
        "amd:gfx1100 intel:tgllp nvidia:compute_90 nvidia:sm_90"
    );
    let embedded = r#"Embedded ["answer"]"#;
    on_amd(&user, "gfx1100", &user.executable())
        .succeeds()
        .has(embedded);
    user.run(Intel).succeeds().has(embedded);
}
