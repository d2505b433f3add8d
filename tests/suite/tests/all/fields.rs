//! The fields that give C and Rust one definition, and those that reach run-time defines.

use clbake::{ErrorKind, Gpu};
use clbake_tests::Driver::{Oclgrind, Pocl};
use clbake_tests::{Consumer, Run, in_child};
use std::collections::{BTreeSet, HashSet};

#[forbid(unsafe_code)]
mod shared {
    clbake::cl_program! {
        pub mod first {
            sources: [
                inline("typedef enum { SLOW, FAST } pace; typedef struct { char tag; float3 at; pace how; } body;"),
                inline("kernel void fill(global body *all) { all->tag = 5; }"),
            ],
        }
    }

    clbake::cl_program! {
        pub mod second {
            sources: [
                inline("typedef enum { SLOW, FAST } pace; typedef struct { char tag; float3 at; pace how; } body;"),
                inline("typedef struct { body both[2]; } pair; kernel void join(global body *one, global pair *two) { two->both[1] = *one; }"),
            ],
            types_from: super::first,
        }

        pub mod third {
            sources: [inline("typedef enum { SLOW, FAST } pace; typedef struct { REAL x; } point; kernel void k(global point *p, pace how) {}")],
            types_from: super::second,
            variants: { single: { REAL: "float" }, whole: { REAL: "int" }, again: { REAL: "int", types_from: self::whole } },
        }
    }

    impl second::Pair {
        pub fn last(&self) -> first::Body {
            self.both[1]
        }
    }
}

#[test]
fn types_from_shares_the_types_that_both_have_and_defines_the_rest() {
    use shared::{first, second, third};
    let _: first::Pace = third::single::Pace(1);
    let _: third::whole::Point = third::again::Point { x: 1 };
    in_child(&[Pocl], &[], |_| {
        let gpu = Gpu::open().unwrap();
        let fill = first::Kernels::new(&first::PROGRAM.load(&gpu).unwrap()).unwrap();
        let join = second::Kernels::new(&second::PROGRAM.load(&gpu).unwrap()).unwrap();
        let (one, two) = (gpu.zeros(1).unwrap(), gpu.zeros(1).unwrap());
        let grid = || clbake::Grid::new([1]).local([1]);
        unsafe {
            let args = first::FillArgs { all: &one };
            fill.fill.launch(&gpu, grid(), args).unwrap();
            let args = second::JoinArgs {
                one: &one,
                two: &two,
            };
            join.join.launch(&gpu, grid(), args).unwrap();
        }
        let pairs: Vec<second::Pair> = gpu.read(&two).unwrap();
        assert_eq!(pairs[0].last().tag, 5);
    });
}

#[test]
fn types_from_reaches_into_another_crate() {
    let user = Consumer::new("two-crates");
    let module = |fields: &str| {
        format!(
            r#"clbake::cl_program! {{ pub mod p {{ sources: [inline("struct s {{ int a; }}; kernel void k(struct s x) {{}}")], {fields} }} }}"#
        )
    };
    user.write("src/lib.rs", module(""));
    user.main(
        &module("types_from: two_crates::p"),
        "let _: two_crates::p::S = p::S { a: 1 };",
    );
    user.build(&[]).succeeds().lacks("warning");
}

#[forbid(unsafe_code)]
mod derived {
    clbake::cl_program! {
        pub mod p {
            sources: [inline("
                enum kind { A, B };
                typedef struct { uint low; enum kind high; } key;
                typedef struct { float mass; float4 at; uchar name[96]; } dense;
                typedef struct { char tag; int count; } gapped;
                typedef union { int whole; float real; } either;
                kernel void k(global key *a, global dense *b, global gapped *c, global either *d) {}
            ")],
            derive: [Debug, Default, Eq, PartialOrd, std::cmp::Ord, Hash, bytemuck::Pod, Zeroable, bytemuck::AnyBitPattern],
            devices: ["none"],
        }
    }
}

#[test]
fn derive_gives_each_trait_to_the_types_that_can_have_it() {
    use derived::p::{Dense, Either, Gapped, Key, Kind};
    let key = |low: u32| Key { low, high: Kind::B };
    assert_eq!(HashSet::from([key(1), key(1), key(2)]).len(), 2);
    assert_eq!(BTreeSet::from([key(2), key(1)]).first(), Some(&key(1)));
    assert_eq!(bytemuck::cast::<Key, [u32; 2]>(key(7)), [7, 1]);
    assert_eq!(bytemuck::bytes_of(&Dense::default()), [0; 128]);
    assert_eq!(bytemuck::cast::<Either, i32>(Either { whole: 9 }), 9);
    let gapped: Gapped = bytemuck::cast([0u32, 3]);
    assert_eq!(gapped, Gapped { tag: 0, count: 3 });
}

clbake::cl_program! {
    mod selected {
        sources: ["kernels/selected/main.cl"],
        include_dirs: ["kernels/selected/include"],
        defines: { HEADER: "\"a.h\"" },
        headers: ["b.h", "kernels/selected/include/c.h"],
    }
}

#[test]
fn a_define_at_run_time_selects_a_listed_header() {
    in_child(&[Pocl], &[], |_| {
        let gpu = clbake_tests::Gpu::first();
        let load = |header: &str| {
            let builder = selected::PROGRAM.define("HEADER", format!("{header:?}"));
            builder.load(&gpu.context)
        };
        let answers = ["a.h", "b.h", "c.h"].map(|header| gpu.answer(&load(header).unwrap()));
        assert_eq!(answers, [1, 42, 3]);
        assert_eq!(load("unlisted.h").unwrap_err().kind(), ErrorKind::Build);
    });
}

clbake::cl_program! {
    mod exported {
        sources: [inline("
            #define GROUP (4 * TILE)
            #define MASK 0xffffffffu
            #define LOWEST (-9223372036854775807L - 1)
            #define SOFTENING 0.1f
            #define FAR INFINITY
            #define type 3
            enum { SLOTS = GROUP + 1 };
            enum pace { SLOW = -1, FAST };
            typedef float2 pair;
            struct inner { pair at; };
            typedef struct { struct inner many[SLOTS]; } unnamed_by_kernels;
            typedef struct inner alias;
            kernel void answer(global int *out) { *out = sizeof(unnamed_by_kernels) + FAST; }
        ")],
        defines: { TILE: 2, OTHER: [1, 2] },
        export: [GROUP, MASK, LOWEST, SOFTENING, FAR, type, TILE, SLOTS, SLOW, pace, pair, unnamed_by_kernels, alias],
        devices: ["none"],
    }
}

#[test]
fn export_gives_constants_their_c_types_and_types_their_layout() {
    use exported::*;
    let integers: (i32, u32, i64, i32, i32, i32, i32) =
        (GROUP, MASK, LOWEST, r#type, TILE, SLOTS, SLOW);
    assert_eq!(integers, (8, u32::MAX, i64::MIN, 3, 2, 9, -1));
    assert_eq!([SOFTENING, FAR], [0.1f32, f32::INFINITY]);
    assert_eq!(Pace::SLOW, Pace(SLOW));
    let at: Pair = [1.0, 2.0];
    let many: [Alias; SLOTS as usize] = [Inner { at }; 9];
    let size = size_of_val(&UnnamedByKernels { many });
    in_child(&[Oclgrind], &[], |_| {
        let gpu = clbake_tests::Gpu::first();
        assert_eq!(
            gpu.answer(&PROGRAM.load(&gpu.context).unwrap()),
            size as i32
        );
    });
}

#[test]
fn requires_in_a_set_spares_a_device_that_set_alone() {
    let user = Consumer::new("set-requires");
    user.write(
        "kernels/main.cl",
        "#ifdef requires\n#error unreachable\n#endif\nkernel void answer(global int *out) { *out = N; }",
    );
    user.main(
        r#"clbake::cl_program! { mod p {
            sources: ["kernels/main.cl"],
            defines: { N: 1 },
            define_sets: [{ N: 2, requires: ["cl_nobody_has"] }, { N: 3, requires: ["cl_khr_fp64"] }],
        } }"#,
        r#"for n in 1..=4 { print!("{n}: "); report(p::PROGRAM.define("N", n)); }
        print!("more: "); report(p::PROGRAM.define("N", 2).define("MORE", 1));"#,
    );
    user.build(&[Oclgrind]).succeeds().lacks("warning");
    assert_eq!(user.out_files("clbake").len(), 2);
    user.run(Oclgrind)
        .succeeds()
        .has("1: Embedded 1")
        .has("2: Unsupported error")
        .has("lacks the required extension cl_nobody_has")
        .has("3: Embedded 3")
        .has("4: Source 4")
        .has("more: Unsupported error");
}

clbake::cl_program! {
    mod bare { sources: [inline("#define G 8\nstruct s { int a; }; kernel void k(struct s x) {}")], devices: ["none"] }
    mod dressed {
        sources: [inline("#define G 8\nstruct s { int a; }; kernel void k(struct s x) {}")],
        devices: ["none"],
        export: [G],
        local_sizes: [[G]],
        derive: [Hash],
        types_from: super::bare,
        headers: [],
    }
}

#[test]
fn fields_that_give_the_driver_nothing_leave_the_key_alone() {
    in_child(&[Oclgrind], &[], |_| {
        let gpu = Gpu::open().unwrap();
        let key = |recipe: clbake::Recipe| recipe.builder().key(&gpu, &gpu).unwrap();
        assert_eq!(key(bare::PROGRAM), key(dressed::PROGRAM));
    });
}

#[test]
fn a_misspelt_define_draws_a_warning_from_the_build_or_else_from_the_load() {
    let user = Consumer::new("misspelt-defines");
    user.set_value("RADIUS");
    let declaration = r#"clbake::cl_program! { mod p {
        sources: ["kernels/main.cl"], defines: { RADIUS: 3, RADIUS2: 8, UNUSED }, local_sizes: [[RADIUS2]],
        vendors: { amd: { defines: { RADUIS: 5 } } },
    } }"#;
    let body = r#"report(p::PROGRAM.define("RADIUS", 4));
        report(p::PROGRAM.define("radius", 5).define("OTHER", 1));
        report(clbake::Builder::new("b").source("kernel void answer(global int *out) { *out = GAIN; }").define("GIAN", 1));"#;
    user.main(declaration, body);
    let built = user.build(&[Oclgrind]).succeeds();
    built
        .has("`RADUIS` is defined, and the source never reads it; did you mean `RADIUS`?")
        .has("--> kernels/deep/inner.h:1:16");
    assert_eq!(built.text.matches("never reads").count(), 1);
    let ran = user.run(Oclgrind).succeeds();
    ran.has("warning: `radius` is defined, and the source never reads it; did you mean `RADIUS`?")
        .has("warning: `GIAN` is defined, and the source never reads it; did you mean `GAIN`?");
    assert_eq!(ran.text.matches("never reads").count(), 2);
}
