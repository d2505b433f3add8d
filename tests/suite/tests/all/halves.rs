//! The feature `half`. Its misuses without the feature are in `ui`.

use clbake_tests::Driver::Oclgrind;
use clbake_tests::{Consumer, Run};

#[test]
fn half_is_f16_only_in_the_programs_that_ask_for_it() {
    let user = Consumer::new("halves");
    user.cargo(&[], "tree --prefix none")
        .succeeds()
        .lacks("half v");
    user.add_with_feature("half", "2");
    user.write("src/main.rs", include_str!("../../users/with_half.rs"));
    user.build(&[Oclgrind]).succeeds().lacks("warning");
    user.run(Oclgrind)
        .succeeds()
        .has("[0.0, 2.5] 0.5 [[0.5, 0.5, 0.5, 0.5]]\n0x3c00");

    user.write(
        "kernels/main.cl",
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nstruct pair { half a, b; };\nkernel void k(global struct pair *p, half3 v) {}",
    );
    let declare = |fields: &str| {
        let programs = format!(
            r#"mod a {{ sources: ["kernels/main.cl"], half: f16 }}
            mod b {{ sources: ["kernels/main.cl"], types_from: super::a, {fields} }}"#
        );
        let body = "let _: a::Pair = b::Pair::default(); let _ = a::KArgs { p: &clbake::Null, v: [half::f16::ONE; 3] };";
        user.main(&format!("clbake::cl_program! {{ {programs} }}"), body);
        user.build(&[])
    };
    declare("half: f16").succeeds();
    declare("")
        .said()
        .has("could not compile")
        .has("`Pair` is another C type here");
}
