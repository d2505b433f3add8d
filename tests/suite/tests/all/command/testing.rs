//! `cargo clbake test`.

use super::{clbake, exits};
use clbake_tests::Consumer;
use clbake_tests::Driver::Pocl;
use clbake_tests::checkout;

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
