//! `cargo clbake test`.

use super::{clbake, exits, json};
use clbake_tests::Driver::{Oclgrind, Pocl};
use clbake_tests::{Consumer, Run, checkout};

const FAULTS: &str = "#include \"outer.h\"
kernel void sound(global int *out) { out[get_global_id(0)] = VALUE; }
kernel void stray(global const int *in, global int *out) {
    out[get_global_id(0) + 3] = in[0];
}
kernel void racy(global int *out) {
    out[0] = get_global_id(0);
}
kernel void uneven(global int *out) {
    if (get_local_id(0) < 2) barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = 1;
}
";

const TESTS: &str = r#"
clbake::cl_program! { mod p { sources: ["kernels/main.cl"], local_sizes: [[8]] } }

#[cfg(test)]
mod tests {
    use super::p;
    use clbake::{Gpu, Grid, opencl3::kernel::ExecuteKernel};

    macro_rules! launching {
        ($($test:ident: |$gpu:ident, $program:ident, $kernels:ident, $out:ident| $launch:expr;)*) => {$(
            #[test]
            fn $test() {
                let $gpu = Gpu::open().unwrap();
                let $program = p::PROGRAM.load(&$gpu).unwrap();
                let ($kernels, $out) = (p::Kernels::new(&$program).unwrap(), $gpu.zeros::<i32>(8).unwrap());
                unsafe { $launch }.unwrap();
                $gpu.read(&$out).unwrap();
            }
        )*};
    }
    launching! {
        all_is_well: |gpu, program, k, out| k.sound.launch(&gpu, Grid::new([8]), p::SoundArgs { out: &out });
        writes_too_far: |gpu, program, k, out| k.stray.launch(&gpu, Grid::new([8]), p::StrayArgs { r#in: &gpu.zeros::<i32>(1).unwrap(), out: &out });
        races: |gpu, program, k, out| k.racy.launch(&gpu, Grid::new([8]), p::RacyArgs { out: &out });
        some_wait: |gpu, program, k, out| k.uneven.launch(&gpu, Grid::new([8]), p::UnevenArgs { out: &out });
        raw_and_well: |gpu, program, _k, out| ExecuteKernel::new(&program.kernel("sound").unwrap()).set_arg(&out).set_global_work_size(8).enqueue_nd_range(gpu.queue());
        raw_and_too_far: |gpu, program, _k, out| ExecuteKernel::new(&program.kernel("sound").unwrap()).set_arg(&out).set_global_work_size(16).enqueue_nd_range(gpu.queue());
    }

    #[test]
    fn launches_nothing() {}

    clbake::cl_program! { mod q { sources: [inline("kernel void next(global int *out) { out[1] = 1; }")] } }

    #[test]
    #[ignore]
    fn in_a_literal() {
        let gpu = Gpu::open().unwrap();
        let (kernels, out) = (q::Kernels::new(&q::PROGRAM.load(&gpu).unwrap()).unwrap(), &gpu.zeros(1).unwrap());
        unsafe { kernels.next.launch(&gpu, Grid::new([1]), q::NextArgs { out }) }.unwrap();
        gpu.read(out).unwrap();
    }

    #[test]
    fn is_wrong() {
        all_is_well();
        assert_eq!(1, 2);
    }
}
"#;

#[test]
fn each_fault_fails_with_its_test_and_line_and_so_does_a_check_of_nothing() {
    let user = Consumer::new("faulty-kernels");
    user.write("kernels/main.cl", FAULTS);
    user.main(TESTS, "");
    let test = |filter: &str| clbake(&user, &[Pocl], &format!("test {filter}"));
    exits(0, test("all_is_well")).has("Checked 1 typed launch, and any others, on Oclgrind");
    exits(0, test("-- raw_and_well")).has("Checked 1 launch on Oclgrind");
    exits(1, test("writes_too_far"))
        .has("Invalid write of size 4 in global memory, in the kernel `stray` of the test `tests::writes_too_far`")
        .has("--> kernels/main.cl:4:")
        .has("4 |     out[get_global_id(0) + 3] = in[0];")
        .has("reaches 12 bytes past the end of the argument `out`, which has 32 bytes")
        .has("Oclgrind reported 1 fault");
    exits(1, test("-- --ignored in_a_literal"))
        .has("--> src/main.rs:")
        .lacks("<inline");
    exits(1, test("races"))
        .has("data race in global memory, in the kernel `racy` of the test `tests::races`")
        .has("7 |     out[0] = get_global_id(0);");
    exits(1, test("some_wait")).has(
        "divergence detected (barrier), in the kernel `uneven` of the test `tests::some_wait`",
    );
    exits(1, test("raw_and_too_far")).has("2 | kernel void sound(");
    exits(
        1,
        test("--no-fail-fast -- --skip is_wrong --test-threads 8"),
    )
    .has("Oclgrind reported 4 faults");
    exits(1, test("is_wrong")).has("`cargo test` failed");
    exits(1, test("launches_nothing")).has("no kernel ran on Oclgrind");

    let mut without = test("all_is_well");
    let tools = std::path::Path::new(env!("CARGO")).parent().unwrap();
    without.env("PATH", tools).env("CARGO", env!("CARGO"));
    exits(2, without).has("Oclgrind is not installed");
}

/// It writes past the end of 64 numbers only if `TS` is 128. AMD's scratch space is more than Oclgrind's own.
const TILED: &str = "kernel void tile(global int *out) {
    local int scratch[TS == 64 ? 10000 : 1];
    scratch[0] = get_local_size(0);
    out[TS - 1] = scratch[0];
}
";

const VENDORS_TESTS: &str = r#"
clbake::cl_program! {
    mod p {
        sources: ["kernels/main.cl"], defines: { TS: [16, 32] }, local_sizes: [[1]],
        vendors: {
            nvidia: { options: ["-cl-nv-maxrregcount=32"], defines: { TS: 128 } },
            amd: { options: ["-fno-bin-source"], defines: { TS: 64 } },
            intel: { options: ["-cl-intel-greater-than-4GB-buffer-required"] },
        },
    }
    mod sized { sources: ["kernels/main.cl"], defines: { TS: 1 }, local_sizes: [[1]], vendors: { intel: { local_sizes: [[2]] } } }
}

fn tile(builder: clbake::Builder) -> usize {
    let gpu = clbake::Gpu::open().unwrap();
    let (kernels, out) = (p::Kernels::new(&builder.load(&gpu).unwrap()).unwrap(), &gpu.zeros(64).unwrap());
    unsafe { kernels.tile.launch(&gpu, clbake::Grid::groups([1]), p::TileArgs { out }) }.unwrap();
    gpu.read(out).unwrap().iter().position(|number| *number != 0).map_or(0, |last| last + 1)
}

#[test]
fn default_tile() { tile(p::PROGRAM.builder()); }

#[test]
fn each_tile() {
    for builder in p::PROGRAM.combinations(&clbake::Gpu::open().unwrap()).unwrap() {
        let declared = builder.defines().next().unwrap().1.to_string();
        assert_eq!(tile(builder).to_string(), declared);
    }
}

#[test]
fn made_at_run_time() {
    let source = " #if __OPENCL_C_VERSION__ == 200\n#error only for 1.2\n#endif\nkernel void k() {}";
    let builder = clbake::Builder::new("b").source(source).vendor_option("amd", "-cl-std=CL2.0");
    builder.load(&clbake::Gpu::open().unwrap()).unwrap();
}

#[test]
fn group_of_one() {
    let gpu = clbake::Gpu::open().unwrap();
    let (kernels, out) = (sized::Kernels::new(&sized::PROGRAM.load(&gpu).unwrap()).unwrap(), &gpu.zeros(1).unwrap());
    unsafe { kernels.tile.launch(&gpu, clbake::Grid::groups([1]), sized::TileArgs { out }) }.unwrap();
    assert_eq!(gpu.read(out).unwrap(), [1]);
}
"#;

#[test]
fn a_stray_write_that_only_one_vendors_defines_reach_fails_and_names_that_vendor() {
    let user = Consumer::new("vendors-tests");
    user.write("kernels/main.cl", TILED);
    user.main(
        VENDORS_TESTS,
        r#"println!("tile {}", tile(p::PROGRAM.builder()));"#,
    );
    let test = |arguments: &str| clbake(&user, &[Pocl], &format!("test {arguments}"));
    exits(1, test("default_tile"))
        .has("Invalid write of size 4 in global memory, in the kernel `tile` of the test `default_tile`, with nvidia's settings")
        .has("4 |     out[TS - 1] = scratch[0];")
        .has("error: Oclgrind reported 1 fault\n")
        .has("Testing with amd's settings")
        .lacks("Testing with intel's")
        .has("`vendors-tests::p` with TS=32\n")
        .has("`vendors-tests::p` with TS=32, amd's settings\n")
        .has("`vendors-tests::sized`\n")
        .lacks("with TS=16")
        .lacks("with TS=64");
    let amds = json(&exits(0, test("each_tile --as amd --json")));
    assert_eq!(amds["runs"].to_string(), r#"["amd"]"#);
    assert_eq!(amds["launches"], 3);
    assert_eq!(amds["not_loaded"].as_array().unwrap().len(), 1);
    exits(1, test("each_tile")).has("`cargo test` failed with nvidia's settings");
    exits(1, test("-- group_of_one made_at_run_time"))
        .has("`cargo test` failed with amd's and intel's settings");
    exits(0, test("--as common default_tile")).lacks("settings");
    exits(2, test("--as apple")).has("`--as` takes `nvidia`");

    // Neither what those runs have cached nor a stray variable gives a plain run a vendor's tile.
    user.build(&[]).succeeds();
    user.write("vendor", "amd");
    let mut plain = user.run(Oclgrind);
    plain
        .env("CLBAKE_NOTES", &user.root)
        .succeeds()
        .has("tile 16");
}

#[test]
fn the_examples_tests_pass_on_oclgrind() {
    let user = Consumer::new("examples-on-oclgrind");
    let mut command = clbake(&user, &[Pocl], "test -p nbody -p tensor --lib");
    let own = clbake_tests::workspace_cargo();
    command.envs(
        own.get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    command.current_dir(checkout());
    exits(0, command)
        .has("5 passed")
        .has("2 passed")
        .has("typed launches, and any others, on Oclgrind");
}
