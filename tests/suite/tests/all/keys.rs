use crate::{ANSWER, answer};
use clbake::{Builder, Key};
use clbake_driver::describe_device;
use clbake_tests::Driver::{Oclgrind, Pocl};
use clbake_tests::{Consumer, Gpu, Run, in_child};
use std::collections::HashSet;
use std::fs;
use std::path::Path;

fn key(gpu: &Gpu, builder: &Builder) -> Key {
    builder.key(&gpu.context, gpu.device()).unwrap()
}

fn module(last: u8) -> Vec<u8> {
    [&0x0723_0203_u32.to_le_bytes()[..], &[0; 15], &[last]].concat()
}

macro_rules! changes_the_key {
    ($($name:ident: $first:expr, $second:expr;)*) => {$(
        #[test]
        fn $name() {
            in_child(&[Oclgrind], &[], |_| {
                let gpu = Gpu::first();
                assert_eq!(key(&gpu, &$first), key(&gpu, &$first));
                assert_ne!(key(&gpu, &$first), key(&gpu, &$second));
            });
        }
    )*};
}

changes_the_key! {
    a_source_changes_the_key: answer(1).source("int a;"), answer(1).source("int b;");
    the_order_of_sources_changes_the_key: answer(1).source("a").source("b"), answer(1).source("b").source("a");
    a_defines_value_changes_the_key: answer(1), answer(2);
    a_defines_name_changes_the_key: answer(1).define("A", 1), answer(1).define("B", 1);
    a_define_per_device_changes_the_key: answer(1).define_per_device("A", |_, index| index), answer(1).define_per_device("A", |_, index| index + 1);
    a_function_changes_the_key: answer(1).function("int f()", "return 1;"), answer(1).function("int f()", "return 2;");
    a_header_changes_the_key: answer(1).header("a.h", "1"), answer(1).header("a.h", "2");
    an_option_changes_the_key: answer(1), answer(1).option("-w");
    the_order_of_options_changes_the_key: answer(1).option("-w").option("-Werror"), answer(1).option("-Werror").option("-w");
    a_key_part_changes_the_key: answer(1), answer(1).key_part(0);
    spirv_changes_the_key: answer(1).il(module(1)), answer(1).il(module(2));
    the_name_changes_the_key_of_a_generated_program: Builder::new("a").source_on_miss(String::new), Builder::new("b").source_on_miss(String::new);
}

#[test]
fn a_nested_file_changes_the_key_and_its_location_does_not() {
    in_child(&[Oclgrind], &[], |scratch| {
        let gpu = Gpu::first();
        let key_in = |folder: &Path, inner: &str| {
            fs::create_dir_all(folder.join("inc")).unwrap();
            fs::write(folder.join("main.cl"), "#include <inner.h>\n").unwrap();
            fs::write(folder.join("inc/inner.h"), inner).unwrap();
            key(
                &gpu,
                &Builder::new("x")
                    .file(folder.join("main.cl"))
                    .include_dir(folder.join("inc")),
            )
        };
        assert_eq!(
            key_in(&scratch.join("here"), "a\nb\n"),
            key_in(&scratch.join("some/where else"), "a\r\nb\r\n")
        );
        assert_ne!(key_in(scratch, "a"), key_in(scratch, "b"));
    });
}

#[test]
fn each_part_of_the_identity_changes_the_key() {
    in_child(&[Pocl], &[("POCL_EXTRA_BUILD_FLAGS", "-w")], |_| {
        let identity = describe_device(Gpu::first().device().id())
            .unwrap()
            .identity;
        let names: Vec<&str> = identity.parts.iter().map(|(name, _)| &**name).collect();
        let expected = "platform, driver version, device, vendor, type, platform version, device version, extensions, address bits, processor features, POCL_EXTRA_BUILD_FLAGS";
        assert_eq!(names.join(", "), expected);
        let program = clbake_data::Digest::new([0; 32]);
        for index in 0..names.len() {
            let mut other = identity.clone();
            other.parts[index].1.push('x');
            assert_ne!(other.key(program), identity.key(program));
        }
    });
}

#[test]
fn the_order_of_defines_and_the_name_do_not_change_the_key() {
    in_child(&[Oclgrind], &[], |_| {
        let gpu = Gpu::first();
        let first = Builder::new("one")
            .define("A", 1)
            .define("B", 0)
            .define("B", 2.0f32)
            .source(ANSWER);
        assert_eq!(
            key(&gpu, &first),
            key(
                &gpu,
                &Builder::new("two")
                    .source(ANSWER)
                    .option("-DB=2.0f")
                    .define("A", true)
            )
        );
    });
}

#[test]
fn no_two_sequences_of_key_parts_collide() {
    in_child(&[Oclgrind], &[], |_| {
        let (gpu, base) = (Gpu::first(), || answer(1));
        let builders = [
            base().key_part("ab").key_part("c"),
            base().key_part("a").key_part("bc"),
            base().key_part("abc"),
            base().key_part(b"abc"),
            base().key_part("abc").key_part(""),
            base().key_part(1),
            base().key_part(1.0),
            base().key_part("1"),
            base().key_part(1i128.to_le_bytes()),
            base().key_part(-1),
            base().key_part(u64::MAX),
        ];
        assert_eq!(
            builders
                .iter()
                .map(|builder| key(&gpu, builder))
                .collect::<HashSet<_>>()
                .len(),
            builders.len()
        );
    });
}

#[test]
fn a_packages_location_does_not_change_the_key() {
    let names = ["one", "an other/place"].map(|folder| {
        let user = Consumer::in_folder("moved", folder);
        user.build(&[Oclgrind]).succeeds();
        user.out_files("clbake")[0].file_name().unwrap().to_owned()
    });
    assert_eq!(names[0], names[1]);
}
