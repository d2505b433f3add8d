//! Rust code and the loaded program agree on a constant, or the program is refused.

use clbake::{Builder, Error, ErrorKind, Gpu};
use clbake_tests::Driver::Oclgrind;
use clbake_tests::in_child;

clbake::cl_program! {
    mod exporting {
        sources: [inline("
            #ifndef HALF
            #define HALF 8
            #endif
            #define GROUP (2 * HALF)
            typedef REAL real;
            kernel void k(global int *out) { *out = GROUP; }
        ")],
        defines: { REAL: "float" },
        export: [GROUP, real],
    }
}

#[track_caller]
fn assert_says<T>(result: Result<T, Error>, kind: ErrorKind, part: &str) {
    let error = result.map(drop).unwrap_err();
    assert!(
        error.kind() == kind && error.to_string().contains(part),
        "{error}"
    );
}

#[test]
fn a_load_that_changes_an_export_fails_and_names_it() {
    in_child(&[Oclgrind], &[], |_| {
        let gpu = Gpu::open().unwrap();
        let load = |name, value| exporting::PROGRAM.define(name, value).load(&gpu);
        let refused = |name, value, part| assert_says(load(name, value), ErrorKind::Input, part);
        refused(
            "HALF",
            "4",
            "`GROUP` is exported as 16, and is 8 in this program",
        );
        refused("HALF", "sizeof(size_t)", "`GROUP`");
        refused("REAL", "double", "`real` is exported as the type `float`");
        for (name, value) in [("HALF", "8UL"), ("UNUSED", "1")] {
            let program = load(name, value).unwrap();
            exporting::Kernels::new(&program).unwrap();
            exporting::Kernels::new(&program.entry().unwrap().load(&gpu).unwrap()).unwrap();
        }
    });
}

#[test]
fn a_drivers_variable_that_changes_an_export_fails_the_load() {
    in_child(
        &[Oclgrind],
        &[("OCLGRIND_BUILD_OPTIONS", "-DHALF=4")],
        |_| {
            let loaded = exporting::PROGRAM.load(&Gpu::open().unwrap());
            assert_says(loaded, ErrorKind::Input, "exported as 16, and is 8");
        },
    );
}

#[test]
fn typed_launches_refuse_a_builders_program_with_another_value_of_an_export() {
    in_child(&[Oclgrind], &[], |_| {
        let gpu = Gpu::open().unwrap();
        let other = Builder::new("other").source("kernel void k(global int *out) {}");
        let load = |builder: Builder| builder.load(&gpu).unwrap();
        let kernels = |program| exporting::Kernels::new(&program);
        kernels(load(other.clone())).unwrap();
        kernels(load(other.clone().define("GROUP", 16))).unwrap();
        let wrong = load(other.define("GROUP", 32));
        let sourceless = wrong.entry().unwrap().load(&gpu).unwrap();
        assert_says(
            kernels(wrong),
            ErrorKind::Signature,
            "exported as 16, and is 32",
        );
        assert_says(
            kernels(sourceless),
            ErrorKind::Signature,
            "without its source",
        );
    });
}
