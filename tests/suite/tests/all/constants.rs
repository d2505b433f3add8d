//! Rust code and the loaded program agree on a constant, or the program is refused.

use clbake::opencl3::context::Context;
use clbake::opencl3::device::{CL_DEVICE_TYPE_ALL, get_all_devices};
use clbake::{Builder, Error, ErrorKind, Gpu, Grid};
use clbake_tests::Driver::{Intel, Oclgrind, Pocl};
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

    mod tiled {
        sources: [inline("
            #define SCALE (TILE * 0.25f)
            enum { CELLS = TILE * TILE };
            kernel void constants(global int *out) { out[0] = TILE; out[1] = CELLS; out[2] = 4 * SCALE; }
        ")],
        defines: { TILE: [16, 32] },
        vendors: { intel: { defines: { TILE: 64 } } },
        constants: [TILE, CELLS, SCALE],
    }
}

fn all_devices() -> Context {
    let devices = get_all_devices(CL_DEVICE_TYPE_ALL).unwrap();
    Context::from_devices(&devices, &[], None, std::ptr::null_mut()).unwrap()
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
fn a_header_in_a_drivers_variable_is_read_with_what_it_includes() {
    in_child(&[Oclgrind], &[], |scratch| {
        let options = format!("-I {} -include outer.h", scratch.display());
        // No other thread of this child reads the environment meanwhile.
        unsafe { std::env::set_var("OCLGRIND_BUILD_OPTIONS", options) };
        let write = |name, text| std::fs::write(scratch.join(name), text).unwrap();
        write(
            "outer.h",
            "// included by all kernels\n#include \"inner.h\"\n",
        );
        let gpu = Gpu::open().unwrap();
        write("inner.h", "#define HALF 8\n");
        exporting::PROGRAM.load(&gpu).unwrap();
        write("inner.h", "#define HALF 4\n");
        assert_says(
            exporting::PROGRAM.load(&gpu),
            ErrorKind::Input,
            "exported as 16, and is 8",
        );
    });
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

#[test]
fn constants_are_those_of_the_loaded_program() {
    in_child(&[Pocl, Oclgrind], &[], |_| {
        let gpu = Gpu::open().unwrap();
        for (value, tile) in [("16", 16), ("32", 32), ("5", 5), ("(3UL + 4)", 7)] {
            let program = tiled::PROGRAM.define("TILE", value).load(&gpu).unwrap();
            for program in [program.entry().unwrap().load(&gpu).unwrap(), program] {
                let (kernels, out) = (
                    tiled::Kernels::new(&program).unwrap(),
                    &gpu.zeros(3).unwrap(),
                );
                unsafe {
                    kernels
                        .constants
                        .launch(&gpu, Grid::new([1]), tiled::ConstantsArgs { out })
                }
                .unwrap();
                let tiled::Constants { TILE, CELLS, SCALE } = kernels.constants();
                assert_eq!(gpu.read(out).unwrap(), [TILE, CELLS, (4f32 * SCALE) as i32]);
                assert_eq!(TILE, tile);
            }
        }
    });
}

#[test]
fn a_vendors_constant_is_its_own_on_intels_offline_runtime() {
    in_child(&[Intel], &[], |scratch| {
        std::env::set_current_dir(scratch).unwrap();
        let context = all_devices();
        let tile = |builder: Builder| {
            tiled::Kernels::new(&builder.load(&context).unwrap())
                .unwrap()
                .constants()
                .TILE
        };
        assert_eq!(tile(tiled::PROGRAM.builder()), 64);
        assert_eq!(tile(tiled::PROGRAM.define("UNUSED", 1)), 64);
        assert_eq!(tile(tiled::PROGRAM.define("TILE", 32)), 32);
    });
}

#[test]
fn a_constant_that_cannot_be_known_fails_kernels_new() {
    in_child(&[Oclgrind], &[], |_| {
        let gpu = Gpu::open().unwrap();
        let refused =
            |program, part| assert_says(tiled::Kernels::new(&program), ErrorKind::Signature, part);
        let with_tile = |value| tiled::PROGRAM.define("TILE", value).load(&gpu).unwrap();
        refused(
            with_tile("__OPENCL_VERSION__"),
            "`TILE` depends on the device",
        );
        let other = Builder::new("other").source("kernel void constants(global int *out) {}");
        refused(
            other.load(&gpu).unwrap(),
            "no macro, enum value or type `TILE`",
        );
        let other = other
            .define("TILE", 1.5)
            .define("CELLS", 1)
            .define("SCALE", 1)
            .load(&gpu)
            .unwrap();
        refused(
            other.entry().unwrap().load(&gpu).unwrap(),
            "without its source",
        );
        refused(other, "`TILE` is 1.5, which does not fit `int`");
    });
}

#[test]
fn devices_that_disagree_on_a_constant_fail_kernels_new() {
    in_child(&[Pocl], &[("POCL_DEVICES", "basic basic")], |_| {
        let context = all_devices();
        let builder = tiled::PROGRAM
            .builder()
            .define_per_device("TILE", |_, index| 1 + index);
        let kernels = tiled::Kernels::new(&builder.load(&context).unwrap());
        assert_says(
            kernels,
            ErrorKind::Signature,
            "`TILE` is 2 there, and 1 on another device",
        );
    });
}
