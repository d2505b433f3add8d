//! No typed launch runs unless the compiler agreed with its types.

use clbake::opencl3::program::Program as BareProgram;
use clbake::{Builder, CacheMode, ErrorKind, Grid, Local, Origin};
use clbake_data::Compiled;
use clbake_entry::{Entry, Header};
use clbake_source::{Defines, Input, Inputs, Tree, TypeCheck};
use clbake_tests::Driver::{self, NewPocl, Oclgrind, Pocl};
use clbake_tests::{Consumer, Gpu, Run, checkout, faulty_driver, in_child};

const AWKWARD: &str = include_str!("../../../../internal/source/tests/all/awkward.cl");

/// The kernels' names and the log, or else the log.
fn build_bare(gpu: &Gpu, text: &str, options: &str) -> Result<(Vec<String>, String), String> {
    let built = BareProgram::create_and_build_from_source(&gpu.context, text, options)?;
    let names = built.kernel_names().split(';').map(String::from).collect();
    Ok((names, built.get_build_log(gpu.device().id()).unwrap()))
}

fn the_driver_takes_the_assertions(drivers: &[Driver]) {
    in_child(drivers, &[], |_| {
        let gpu = Gpu::first();
        let splice = |text: String| {
            // That kernel draws a warning of its own.
            let text = text.replace("kernel void own_tag", "// ");
            let inputs = Inputs {
                sources: vec![Input::Text("awkward.cl".into(), text)],
                ..Inputs::default()
            };
            let tree = Tree::default().gather(&inputs, &[Defines::default()]).tree;
            tree.unwrap().splice(&Defines::default()).unwrap()
        };
        let program = splice(AWKWARD.replace("local struct wide *b,", ""));
        let plain = build_bare(&gpu, program.text(), "-Werror").unwrap();
        let check = TypeCheck::new(&program, &[], &[]);
        assert_eq!(build_bare(&gpu, &check.text(), "-Werror").unwrap(), plain);

        // Its log must spell a size, and name a field.
        let misread = "#pragma pack()\n#pragma options align=packed\nstruct odd { char c; int i; };\nkernel void odd(global struct odd *o) {}\n";
        let program = splice(format!("{AWKWARD}{misread}"));
        let check = TypeCheck::new(&program, &[], &[]);
        let compiled = check.compile(|text| match build_bare(&gpu, text, "") {
            Ok((names, _)) => Compiled::Built((), Some(names)),
            Err(log) => Compiled::Rejected(log.clone(), log),
        });
        let verdict = compiled.unwrap().1.unwrap().verdict;
        let sizes: Vec<usize> = verdict
            .local_elements
            .iter()
            .map(|element| element.bytes)
            .collect();
        assert_eq!(sizes, [8, 24]);
        let [finding] = &verdict.findings[..] else {
            panic!("{verdict:?}");
        };
        assert!(
            finding
                .message
                .contains("the field `i` of `struct odd` is not at byte 4"),
            "{finding:?}"
        );
    });
}

#[test]
fn every_driver_takes_the_assertions_silently_and_says_which_failed() {
    the_driver_takes_the_assertions(&Driver::ALL_FROM_DEBIAN);
}

#[test]
fn new_pocl_takes_the_assertions_silently_and_says_which_failed() {
    the_driver_takes_the_assertions(&[NewPocl]);
}

clbake::cl_program! {
    mod read {
        sources: [inline("
            #ifdef DBL_MAX
            typedef double real;
            #else
            typedef float real;
            #endif
            #if __OPENCL_VERSION__ >= 200
            typedef long whole;
            #else
            typedef int whole;
            #endif
            #define AL 2
            #pragma pack(push, AL)
            struct narrow { char c; int i; };
            #pragma pack(pop)
            typedef global real *reals;
            kernel void add(reals out, global struct narrow *in, whole more) { out[1] = in[1].i + more; }
        ")],
    }

    mod scratch {
        sources: [inline("
            struct wide { size_t n; char tail[11]; };
            kernel void turn(global uint *out, local size_t *a, local struct wide *b, local void *c) {
                size_t id = get_local_id(0);
                a[id] = id, b[id].n = 100 * id, ((local char *)c)[id] = 1;
                barrier(CLK_LOCAL_MEM_FENCE);
                out[id] = a[63 - id] + b[63 - id].n + ((local char *)c)[63 - id];
            }
        ")],
        local_sizes: [[64]],
    }

    mod prefixed {
        sources: [inline("
            kernel void _cl_fill(global int *out) { *out = 1; }
            kernel void _cl_both(global int *out) { *out += 20; }
            kernel void both(global int *out) { *out += 300; }
            kernel void step(global int *out) { *out += 4000; }
        ")],
        local_sizes: [_cl_fill: [1]],
    }
}

/// As declared, and then changed so that it is compiled, cached, and compiled with no cache.
fn by_each_route(declared: impl Fn() -> Builder) -> [(Builder, Origin); 4] {
    let changed = || declared().define("OTHER", 1);
    [
        (declared(), Origin::Embedded),
        (changed(), Origin::Source),
        (changed(), Origin::Cache),
        (changed().cache(CacheMode::Off), Origin::Source),
    ]
}

#[test]
fn the_standards_macros_and_a_pack_by_macro_give_the_devices_types() {
    in_child(&[Pocl], &[], |_| {
        let gpu = Gpu::first();
        let kernels = read::Kernels::new(&read::PROGRAM.load(&gpu.context).unwrap()).unwrap();
        let out = gpu.buffer(&[0.0f64; 2]);
        let narrow = [3, 5].map(|i| read::Narrow {
            i,
            ..Default::default()
        });
        let args = read::AddArgs {
            out: &out,
            r#in: &gpu.buffer(&narrow),
            more: 1 << 40,
        };
        unsafe { kernels.add.launch(&gpu.queue, Grid::new([1]), args) }.unwrap();
        assert_eq!(gpu.read(&out), [0.0, (1u64 << 40) as f64 + 5.0]);
        assert_eq!(read::PROGRAM.kernels()[0].args[0].type_name, "real*");
    });
}

#[test]
fn local_counts_elements_whose_size_only_the_compiler_knows() {
    // Oclgrind drops every write that is out of bounds.
    in_child(&[Pocl, Oclgrind], &[], |_| {
        let gpu = Gpu::first();
        for (builder, _) in by_each_route(|| scratch::PROGRAM.builder()) {
            let kernels = scratch::Kernels::new(&builder.load(&gpu.context).unwrap()).unwrap();
            let out = gpu.buffer(&[0u32; 64]);
            let args = scratch::TurnArgs {
                out: &out,
                a: Local::<u8>::new(64),
                b: Local::per_item(1),
                c: Local::new(64),
            };
            unsafe { kernels.turn.launch(&gpu.queue, Grid::new([64]), args) }.unwrap();
            let expected: Vec<u32> = (0..64).rev().map(|id| 101 * id + 1).collect();
            assert_eq!(gpu.read(&out), expected);
        }
    });
}

#[test]
fn a_kernel_may_be_named_as_pocl_renames_others() {
    in_child(&[Pocl], &[], |_| {
        let gpu = Gpu::first();
        for (builder, origin) in by_each_route(|| prefixed::PROGRAM.builder()) {
            let program = builder.load(&gpu.context).unwrap();
            assert_eq!(program.origin(), origin);
            assert_eq!(
                program.kernel("fill").err().unwrap().kind(),
                ErrorKind::NotFound
            );
            let kernels = prefixed::Kernels::new(&program).unwrap();
            let (out, queue, one) = (&gpu.buffer(&[0]), &gpu.queue, || Grid::new([1]));
            unsafe {
                kernels
                    ._cl_fill
                    .launch(queue, one(), prefixed::ClFillArgs { out })
                    .unwrap();
                kernels
                    ._cl_both
                    .launch(queue, one(), prefixed::ClBothArgs { out })
                    .unwrap();
                kernels
                    .both
                    .launch(queue, one(), prefixed::BothArgs { out })
                    .unwrap();
                kernels
                    .step
                    .launch(queue, one(), prefixed::StepArgs { out })
                    .unwrap();
            }
            assert_eq!(gpu.read(out), [4321]);
        }
    });
}

/// clbake does not follow this pragma.
const MISREAD: &str = "#ifdef PACK
#pragma options align=packed
#endif
struct odd { char c; int i; };
kernel void takes(global struct odd *o) {}
kernel void answer(global int *out) { out[get_global_id(0)] = 42; }
";

/// With `PACK` as its argument, it loads the program that is misread.
const TYPED_AND_UNTYPED: &str = r#"
    let has = |word: &str| std::env::args().any(|given| given == word);
    let builder = if has("PACK") { p::PROGRAM.define("PACK", 1) } else { p::PROGRAM.builder() };
    let gpu = clbake::Gpu::open().unwrap();
    let program = builder.clone().load(&gpu).unwrap();
    match p::Kernels::new(&program) {
        Ok(_) => println!("{} typed", program.origin()),
        Err(error) => println!("{} {:?}: {error}", program.origin(), error.kind()),
    }
    report(builder);
"#;

#[test]
fn a_misreading_is_shown_at_the_build_and_refused_on_every_route() {
    let user = Consumer::new("misread");
    user.write("kernels/main.cl", MISREAD);
    user.main(
        "clbake::cl_program! { mod p { sources: [\"kernels/main.cl\"], define_sets: [{}, { PACK: 1 }] } }",
        TYPED_AND_UNTYPED,
    );
    let field = "the field `i` of `struct odd` is not at byte 4";
    let run = |argument: &str, expected: &str, compiles: usize| {
        let mut command = user.run(Oclgrind);
        command
            .env("OPENCL_DYLIB_PATH", faulty_driver())
            .env("FAULT_LOG", user.scratch().join("calls"));
        let said = command.arg(argument).succeeds();
        said.has(expected).has(" 42\n");
        if expected.ends_with("Signature") {
            said.has(field).has("kernels/main.cl:5").has("aligned(N)");
        }
        assert_eq!(
            user.calls().matches("source").count(),
            compiles,
            "{expected}"
        );
    };
    let shows_it = |drivers: &[Driver], target: &str| {
        let said = user.build(drivers).succeeds();
        said.has(&format!("typed launches will be refused on {target}"))
            .has(field)
            .has("kernels/main.cl:5");
        said.lacks("`answer`");
    };

    shows_it(&[], "any device that compiles as clang does");
    run("", "Source typed", 1);
    run("", "Cache typed", 0);
    // With the assertions, without them, for its branches, and for the other kernel.
    run("PACK", "Source Signature", 4);
    run("PACK", "Cache Signature", 0);

    // As the first release stored them.
    for file in user.scratch().join("clbake").read_dir().unwrap() {
        let path = file.unwrap().path();
        let entry = Entry::open(&path).unwrap();
        let header = Header {
            types: None,
            ..entry.header.clone()
        };
        std::fs::write(path, entry.with_header(header).unwrap().bytes()).unwrap();
    }
    run("", "Cache typed", 1);
    run("", "Cache typed", 0);
    run("PACK", "Cache Signature", 4);
    run("PACK", "Cache Signature", 0);

    shows_it(&[Oclgrind], "Oclgrind");
    run("", "Embedded typed", 0);
    run("PACK", "Embedded Signature", 0);
}

#[test]
fn offline_compilers_give_their_verdict_too() {
    let user = Consumer::new("misread-offline");
    let more =
        "struct wide { size_t n; char tail[11]; };\nkernel void shares(local struct wide *w) {}\n";
    user.write("kernels/main.cl", format!("{MISREAD}{more}"));
    user.declare("defines: { PACK: 1 }");
    let targets = ["nvidia:sm_86", "amd:gfx1100", "intel:tgllp"];
    let mut build = user.build(&[]);
    build
        .env("CLBAKE_TARGETS", targets.join(","))
        .env("LD_LIBRARY_PATH", checkout().join("target/nvidia"))
        .env("ROCM_PATH", checkout().join("target/rocm"));
    let said = build.succeeds();
    said.has("typed launches will be refused on nvidia:sm_86, nvidia:compute_86, amd:gfx1100 and intel:tgllp: ");
    let files = user.out_files("clbake");
    assert!(files.len() >= targets.len(), "{}", said.text);
    for file in files {
        let verdict = Entry::open(&file).unwrap().header.types.unwrap();
        let [finding] = &verdict.findings[..] else {
            panic!("{verdict:?}");
        };
        assert!(
            finding.refuses && finding.message.contains("the field `i` of `struct odd`"),
            "{finding:?}"
        );
        assert_eq!(verdict.local_elements[0].bytes, 8 + 11);
    }
}
