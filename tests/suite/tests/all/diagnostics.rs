use crate::answer;
use crate::command::clbake;
use clbake::{Builder, ErrorKind, Status};
use clbake_tests::Driver::{self, NewPocl, Oclgrind, Pocl};
use clbake_tests::{Consumer, Gpu, Run, Said, in_child};

const TYPO: &str = "#ifdef NEVER\n#include \"deep/inner.h\"\n#endif\n#include \"deep/inner.h\"\nint twice(int x) {\n    return x + mispelt;\n}\n";

fn typo_is_shown_by(name: &str, drivers: &[Driver]) {
    let user = Consumer::new(name);
    user.write("kernels/outer.h", TYPO);
    for driver in drivers {
        let said = user.build(&[*driver]).fails();
        said.has("error: use of undeclared identifier 'mispelt'")
            .has("--> kernels/outer.h:6:16");
        said.has("6 |     return x + mispelt;")
            .has("|                ^^^^^^^")
            .has("`p` was rejected by");
    }
    user.write("kernels/outer.h", "#include \"deep/inner.h\"\n");
    user.build(&drivers[..1]).succeeds();
}

#[test]
fn a_typo_fails_the_build_at_its_line_whichever_driver_finds_it() {
    typo_is_shown_by("typo", &Driver::ALL_FROM_DEBIAN);
}

#[test]
fn a_typo_fails_the_build_on_new_pocl() {
    typo_is_shown_by("typo-new", &[NewPocl]);
}

const INLINE: &str = r##"// inline("kernel void k(void) { in_raw; }")
clbake::cl_program! {
    mod raw {
        sources: [inline("#define A 1"), inline(r#"
            kernel void k(global char *out) {
                *out = '\n' + in_raw;
            }"#)],
    }
    mod escaped {
        sources: [inline("kernel void k(global char *out) {\n\t*out = \
            '\x41' + \"é\"[0] + in_escaped;\n}")],
        variants: { one: { N: 1 } },
    }
    mod warned { sources: [inline("\n#warning mind this\nkernel void k(void) {}")] }
}
clbake::cl_program! { mod lost { sources: [inline("\n #include \"nowhere.h\"")] } }
"##;

#[test]
fn a_message_about_an_inline_source_gives_the_rust_file_and_line() {
    let user = Consumer::new("inlined");
    let write = |text: &str| {
        let saved = format!("\u{feff}{text}fn main() {{}}\n").replace('\n', "\r\n");
        user.write("src/main.rs", saved);
    };
    let names_each_place = |said: Said| {
        said.has("--> src/main.rs:6:31")
            .has("6 |                 *out = '\\n' + in_raw;")
            .has("--> src/main.rs:11:34")
            .lacks("<inline source")
            .lacks("did not see");
        said
    };
    write(INLINE);
    names_each_place(user.build(&[Oclgrind]).fails())
        .has("--> src/main.rs:14:39")
        .has("--> src/main.rs:16:55");
    write(&INLINE[..INLINE.rfind("clbake::").unwrap()]);
    names_each_place(clbake(&user, &[Oclgrind], "check").fails());
    // With no device they are the build script's warnings.
    names_each_place(user.build(&[]).succeeds());
}

#[test]
fn a_missing_include_fails_the_build_at_its_line() {
    let user = Consumer::new("lost-include");
    user.write("kernels/outer.h", "\n#include \"nowhere.h\"\n");
    user.write(
        "nowhere.h",
        "#define VALUE 1 // PoCL would find this in the working folder\n",
    );
    user.build(&[Pocl])
        .fails()
        .has("cannot find the include `nowhere.h`")
        .has("kernels/outer.h:2");
}

#[test]
fn it_is_a_warning_if_a_device_accepts_it_or_only_an_option_is_refused() {
    let user = Consumer::new("lenient");
    user.write(
        "kernels/outer.h",
        "#ifdef POCL_DEVICE_ADDRESS_BITS\n#error not here\n#endif\n#warning mind this\n#define VALUE 42\n",
    );
    user.build(&[Pocl, Oclgrind])
        .succeeds()
        .has("not here")
        .has("kernels/outer.h:2")
        .has("mind this");
    user.run(Oclgrind).succeeds().has("Embedded 42");
    user.write("kernels/outer.h", "#define VALUE 42\n");
    user.declare(r#"options: ["-cl-nv-verbose"]"#);
    user.build(&[Pocl])
        .succeeds()
        .has("the driver refuses the options `-cl-nv-verbose`");
}

#[test]
fn with_no_device_clang_shows_the_typo_as_a_warning() {
    let user = Consumer::new("bare");
    user.write("kernels/outer.h", TYPO);
    user.build(&[])
        .succeeds()
        .has("undeclared identifier 'mispelt'")
        .has("kernels/outer.h:6:16")
        .has("rejected by clang");
}

#[test]
fn a_program_with_no_kernel_draws_a_warning_and_still_loads() {
    let user = Consumer::new("kernelless");
    user.write("kernels/main.cl", "int helper(void) { return 1; }\n");
    user.build(&[Pocl]).succeeds().has("`p` has no kernel");
}

#[test]
fn a_program_with_no_kernel_loads_again_and_again() {
    in_child(&[Pocl], &[], |_| {
        let gpu = Gpu::first();
        for _ in 0..3 {
            assert_eq!(
                Builder::new("empty")
                    .source("int f(void) { return 1; }")
                    .load(&gpu.context)
                    .unwrap()
                    .kernel_names(),
                [""; 0]
            );
        }
    });
}

fn run_time_failure_is_mapped(gpu: &Gpu) {
    let builder = answer(1)
        .header("deep/inner.h", "#pragma once\n\n")
        .header("outer.h", TYPO)
        .source("#include \"outer.h\"");
    let error = builder.load(&gpu.context).unwrap_err();
    assert_eq!(
        (error.kind(), error.code(), error.builds()[0].status()),
        (ErrorKind::Build, Some(-11), Status::Failed)
    );
    assert!(
        error.builds()[0]
            .log()
            .contains("outer.h:6:16: error: use of undeclared identifier 'mispelt'"),
        "{}",
        error.builds()[0].log()
    );
    for part in [
        "cannot load `answer` on",
        "CL_BUILD_PROGRAM_FAILURE",
        "--> outer.h:6:16",
        "return x + mispelt;",
    ] {
        assert!(error.to_string().contains(part), "{error}");
    }
}

#[test]
fn a_run_time_failure_carries_the_log_mapped_to_the_users_files() {
    in_child(&Driver::ALL_FROM_DEBIAN, &[], |_| {
        run_time_failure_is_mapped(&Gpu::first())
    });
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_run_time_failure_is_mapped_on_nvidia() {
    run_time_failure_is_mapped(&Gpu::of_platform("NVIDIA"));
}

#[test]
fn misuse_of_the_macro_and_of_launches_does_not_compile() {
    let foreign = std::path::Path::new(env!("OUT_DIR")).join("foreign");
    std::fs::create_dir_all(&foreign).unwrap();
    std::fs::write(foreign.join("kernel.cl"), "kernel void k() {}\n").unwrap();
    trybuild::TestCases::new().compile_fail("ui/*.rs");
}
