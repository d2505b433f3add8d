//! The manual's way to reload a kernel while the program runs.

use crate::manual::write_files;
use clbake_tests::Driver::Oclgrind;
use clbake_tests::{Consumer, Run, checkout};

const SESSION: &str = r#"
    let gpu = clbake::Gpu::open().unwrap();
    let mut kernels = tint::Kernels::new(&tint::PROGRAM.load(&gpu).unwrap()).unwrap();
    std::env::set_current_dir(env!("CARGO_MANIFEST_DIR")).unwrap();
    let text = std::fs::read_to_string("kernels/tint.cl").unwrap();
    for (old, new) in [("", ""), ("*=", "+="), ("*=", "*= mispelt +"), ("float *", "int *"), ("*=", "-=")] {
        std::fs::write("kernels/tint.cl", text.replace(old, new)).unwrap();
        reload(&gpu, &mut kernels);
        let x = gpu.buffer(&[4.0]).unwrap();
        unsafe { kernels.scale.launch(&gpu, clbake::Grid::new([1]), tint::ScaleArgs { x: &x }) }.unwrap();
        print!("{:?}", gpu.read(&x).unwrap());
    }"#;

#[test]
fn an_edit_takes_effect_and_a_typo_or_another_signature_leaves_the_old_kernels() {
    let user = Consumer::new("reloading");
    let snippets = write_files(&user, &checkout().join("docs/testing.md"));
    user.main(
        snippets
            .iter()
            .find(|code| code.contains("fn reload"))
            .unwrap(),
        SESSION,
    );
    user.build(&[Oclgrind]).succeeds();
    user.run(Oclgrind)
        .succeeds()
        .has("[2.0][4.5][4.5][4.5][3.5]")
        .has("undeclared identifier 'mispelt'")
        .has("`x`");
}
