//! The feature `ocl`.

use crate::offline::build_for;
use clbake_tests::Driver::{self, Intel, NewPocl, Oclgrind, Pocl};
use clbake_tests::{Consumer, Run};

fn ocl_user(name: &str, main: &str) -> Consumer {
    let user = Consumer::new(name);
    user.add_with_feature("ocl", "0.19");
    user.write("src/main.rs", main);
    user
}

#[test]
fn the_feature_takes_each_kind_of_object_and_is_no_part_of_other_builds() {
    let tree = Consumer::new("no-ocl-user")
        .cargo(&[], "tree --prefix none")
        .succeeds();
    tree.has("opencl3 v").lacks("ocl v").lacks("bytemuck");

    let user = ocl_user("ocl-user", include_str!("../../users/with_ocl.rs"));
    user.build(&[Oclgrind]).succeeds().lacks("warning");
    user.run(Oclgrind).succeeds().has("Embedded: 7 4 3.5");
}

/// Each device runs its own code, by every route.
fn one_ocl_program_serves_two_devices(name: &str, driver: Driver, devices: &str) -> Consumer {
    let user = ocl_user(name, include_str!("../../users/ocl_kernels.rs"));
    user.build(&[driver])
        .env("POCL_DEVICES", devices)
        .succeeds();
    for (pocls_cache, unlisted) in [("1", "Source"), ("1", "Cache"), ("0", "Cache")] {
        user.run(driver)
            .env("POCL_DEVICES", devices)
            .env("POCL_KERNEL_CACHE", pocls_cache)
            .succeeds()
            .has("declared: Embedded 42 42")
            .has("each: Embedded 42 52")
            .has(&format!("unlisted: {unlisted} 7 7"));
    }
    user
}

#[test]
fn a_program_on_two_devices_converts() {
    one_ocl_program_serves_two_devices("ocl-two", Pocl, "basic pthread");
}

#[test]
fn a_program_on_two_devices_converts_on_new_pocl_unless_it_has_variables() {
    one_ocl_program_serves_two_devices("ocl-two-new", NewPocl, "basic pthread")
        .run(NewPocl)
        .env("POCL_DEVICES", "basic pthread")
        .env("WITH_VARIABLES", "1")
        .succeeds()
        .has("it has variables, which one program for all devices would not share");
}

#[test]
fn an_offline_entry_never_meets_the_question_that_crashes_intels_old_runtime() {
    let user = ocl_user("ocl-intel", include_str!("../../users/ocl_kernels.rs"));
    build_for(&user, "intel:tgllp").succeeds();
    let run = |name: &str, value: &str| {
        user.run(Intel)
            .env("LOAD_ONLY", "1")
            .env(name, value)
            .succeeds()
    };
    run("WITH_VARIABLES", "1")
        .has("declared: Embedded 2 arguments")
        .has("would not share its variables; load it with `embedded(false)`");
    run("CreateMultipleRootDevices", "2").has("declared: Embedded 2 arguments 2 arguments");
    run("CLBAKE_EMBEDDED", "require")
        .has("as it was compiled offline, and CLBAKE_EMBEDDED is `require`");
}
