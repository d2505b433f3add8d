//! `warm_up`, and the kinds and sources that code can decide by.

use clbake::opencl3::error_codes::ClError;
use clbake::{Builder, CacheMode, Entry, ErrorKind, Gpu, Miss, MissKind, Origin, warm_up};
use clbake_tests::Driver::{Oclgrind, Pocl, Rusticl};
use clbake_tests::in_child;
use std::error::Error as _;

clbake::cl_program! {
    mod tiled {
        sources: [inline("kernel void k(global T *out) { *out = TILE; }")],
        defines: { TILE: [1, 2] },
        define_sets: [{ T: "int" }, { T: "float", requires: ["cl_nobody_has"] }],
        devices: ["none"],
    }

    // More kernels than a load stores unasked on PoCL.
    mod many {
        sources: [inline("#define K(n) kernel void k##n() {}\nK(1) K(2) K(3) K(4) K(5) K(6) K(7) K(8) K(9)")],
        devices: ["none"],
    }
}

#[test]
fn after_a_warm_up_every_combination_comes_from_the_cache() {
    in_child(&[Pocl, Rusticl], &[], |_| {
        let gpu = Gpu::open().unwrap();
        let recipes: &[clbake::Recipe] = &[tiled::PROGRAM, many::PROGRAM];
        let (mut counts, mut compiled) = (Vec::new(), Vec::new());
        warm_up(&gpu, recipes, |progress| {
            counts.push((progress.done(), progress.total()));
            if let Some(program) = progress.program() {
                assert_eq!(program.origin(), Origin::Source);
                compiled.push(progress.name().to_string());
            }
        })
        .unwrap();
        assert_eq!(counts, [1, 2, 3, 4, 5, 6, 7].map(|done| (done, 7)));
        compiled.sort();
        assert_eq!(compiled, ["many", "tiled", "tiled"]);

        let tile = |tile: i32| tiled::PROGRAM.define("T", "int").define("TILE", tile);
        for builder in [tile(1), tile(2), many::PROGRAM.builder()] {
            assert_eq!(builder.load(&gpu).unwrap().origin(), Origin::Cache);
        }
    });
}

#[test]
fn a_warm_up_goes_on_after_a_failure_and_obeys_a_cache_that_is_off() {
    in_child(&[Oclgrind], &[], |_| {
        let gpu = Gpu::open().unwrap();
        let broken =
            |name: &str| Builder::new(name).source(format!("kernel void k() {{ {name}; }}"));
        let good = |value: i32| crate::answer(value);
        let builders = [
            broken("first"),
            good(1),
            broken("second"),
            good(2).cache(CacheMode::Off),
        ];
        let mut failed = Vec::new();
        let error = warm_up(&gpu, builders, |progress| {
            failed.push(progress.error().is_some())
        })
        .unwrap_err();
        assert_eq!(failed, [true, false, true, false]);
        assert_eq!(error.kind(), ErrorKind::Build);
        let message = error.to_string();
        assert!(
            message.contains("load `first`") && message.contains("load `second`"),
            "{message}"
        );
        assert_eq!(
            [1, 2].map(|value| good(value).is_cached(&gpu).unwrap()),
            [true, false]
        );
    });
}

#[test]
fn a_miss_tells_its_kind() {
    in_child(&[Oclgrind], &[], |_| {
        let gpu = Gpu::open().unwrap();
        let kinds = |builder: Builder| -> Vec<MissKind> {
            let program = builder.load(&gpu).unwrap();
            program.builds()[0]
                .misses()
                .iter()
                .map(Miss::kind)
                .collect()
        };
        assert_eq!(
            kinds(many::PROGRAM.builder()),
            [MissKind::NotPrecompiled, MissKind::Absent]
        );
        let other = many::PROGRAM.define("OTHER", 1).cache(CacheMode::Off);
        assert_eq!(kinds(other), [MissKind::OtherProgram, MissKind::Off]);
    });
}

#[test]
fn an_errors_source_is_the_drivers_code_the_file_systems_error_or_the_miss() {
    fn keeps_its_traits(
        _: &(impl Send + Sync + Clone + std::panic::UnwindSafe + std::panic::RefUnwindSafe),
    ) {
    }
    in_child(&[Oclgrind], &[], |scratch| {
        let error = Builder::new("typo")
            .source("typo")
            .load(&Gpu::open().unwrap())
            .unwrap_err();
        keeps_its_traits(&error);
        assert_eq!(error.source().unwrap().downcast_ref(), Some(&ClError(-11)));

        let path = scratch.join("some.clbake");
        let error = Entry::open(&path).unwrap_err();
        let cause: &std::io::Error = error.source().unwrap().downcast_ref().unwrap();
        assert_eq!(cause.kind(), std::io::ErrorKind::NotFound);

        std::fs::write(&path, "no entry").unwrap();
        let error = Entry::open(&path).unwrap_err();
        let cause: &Miss = error.source().unwrap().downcast_ref().unwrap();
        assert_eq!(cause.kind(), MissKind::Damaged);

        let error = Builder::new("empty")
            .define("1", 1)
            .joined_source()
            .unwrap_err();
        assert!(error.source().is_none());
    });
}
