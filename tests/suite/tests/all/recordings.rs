//! The text that `record` writes. No device is needed.

use clbake::Builder;
use clbake_source::{Recording, Spliced};
use clbake_tests::Driver::Oclgrind;
use clbake_tests::{Gpu, checkout, in_child};
use std::fs;
use std::path::{Path, PathBuf};

pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::from_iter(folder.read_dir().unwrap().map(|item| item.unwrap().path()));
    files.sort();
    files
}

fn recorded(builder: &Builder) -> (String, String) {
    let folder = tempfile::tempdir().unwrap();
    builder.record(folder.path()).unwrap();
    let [file] = &files_in(folder.path())[..] else {
        panic!()
    };
    let name = file.file_name().unwrap().to_str().unwrap();
    (name.into(), fs::read_to_string(file).unwrap())
}

fn awkward_text(random: &mut fastrand::Rng) -> String {
    let pieces = [
        "a",
        " ",
        "\t",
        "\n",
        "\r\n",
        "\r",
        "\"",
        "\\",
        "\\x41",
        "| ",
        "~ ",
        "\nend 0\n",
        "é",
        "\u{a0}",
        "\u{85}",
        "\u{feff}",
        "\u{1a}",
        "\u{2028}",
        "../",
        "no-line-end",
        "*",
        "::",
    ];
    (0..random.usize(..10))
        .map(|_| random.choice(pieces).unwrap())
        .collect()
}

fn arbitrary_builder(random: &mut fastrand::Rng, folder: &Path) -> Builder {
    let mut builder = Builder::new(awkward_text(random)).source("kernel void k() {}");
    for step in 0..random.usize(..8) {
        let text = awkward_text(random);
        let comment = format!("/*{text}*/{}", ["", " ", "\n", "\n\n"][random.usize(..4)]);
        builder = match random.usize(..12) {
            0 => builder.source(comment),
            1 => builder.function(format!("void f{step}()"), comment),
            2 => builder
                .header(format!("h {step}.h"), comment)
                .source(format!("#include \"h {step}.h\"")),
            3 => builder.define(&format!("N{step}"), f64::from(random.i32(..))),
            4 => builder.define("F(x, y)", "\"a  \\\" b\" x ## y"),
            5 => builder.option("-cl-mad-enable"),
            6 => builder
                .key_part(text)
                .key_part(random.i64(..))
                .key_part(random.f64())
                .key_part([0u8, 255]),
            7 => builder.source_on_miss(move || comment.clone()),
            8 => builder
                .vendor_define("amd", "N1", step)
                .vendor_option("nvidia", "-cl-nv-verbose"),
            9 => builder.requires("cl_khr_fp64").local_size([8, 4]),
            10 => builder
                .define("HAS", "__has_include(\"none.h\")")
                .source("#if HAS\n#endif"),
            _ => {
                fs::write(folder.join("beside.h"), comment).unwrap();
                fs::write(folder.join("main.cl"), "#include \"beside.h\"").unwrap();
                builder.file(folder.join("main.cl"))
            }
        };
    }
    builder
}

#[test]
fn a_recording_gives_back_the_same_key_and_text_however_it_is_saved() {
    in_child(&[Oclgrind], &[], |scratch| {
        let gpu = Gpu::first();
        let device = clbake_driver::describe_device(gpu.device().id()).unwrap();
        let mut random = fastrand::Rng::with_seed(24);
        for _ in 0..300 {
            let builder = arbitrary_builder(&mut random, scratch);
            let (name, text) = recorded(&builder);
            assert!(
                !text.contains(scratch.to_str().unwrap()) && !text.contains(" \n"),
                "{text}"
            );
            let on_windows = format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
            for saved in [&text, &on_windows] {
                let read = Recording::parse(saved.as_bytes(), &name).unwrap();
                let key = builder.key(&gpu.context, gpu.device()).unwrap();
                assert_eq!(
                    device
                        .identity
                        .key(Recording::compiled_digest(
                            read.keys()[0],
                            read.generated.as_deref()
                        ))
                        .to_string(),
                    key.to_string(),
                    "{text}"
                );
                assert_eq!((&read.file_name(), &read.to_text()), (&name, &text));
                let source: Spliced = read.whole_tree().unwrap().splice(&read.defines).unwrap();
                assert_eq!(source.text(), builder.joined_source().unwrap());
            }
        }
    });
}

fn with_every_kind_of_line() -> Builder {
    Builder::new("scale::half")
        .key_part(-7)
        .key_part(0.5)
        .key_part("two words")
        .key_part([1u8, 2])
        .requires("cl_khr_fp16")
        .define("SQ(x)", "((x) * (x))")
        .option("-cl-mad-enable")
        .local_size([16, 4])
        .vendor_define("amd", "TILE", 16)
        .vendor_option("amd", "-O3")
        .header("tile.h", "#ifndef TILE \n\n#define TILE 8\n#endif")
        .source("#include \"tile.h\"\n")
        .source_on_miss(|| "kernel void scale(global int *x) {\n\t*x = SQ(TILE);\n}\n".into())
}

#[test]
fn format_1_is_still_written_and_read_as_it_was() {
    let (name, text) = recorded(&with_every_kind_of_line());
    let stored = fs::read_to_string(checkout().join("tests/suite/fixtures").join(&name)).unwrap();
    assert_eq!(text, stored);
    assert_eq!(
        Recording::parse(stored.as_bytes(), "").unwrap().file_name(),
        name
    );
}

#[test]
fn format_2_is_still_written_and_read_as_it_was() {
    let (_, text) = recorded(&with_every_kind_of_line().source_version("3 beta"));
    let stored = fs::read_to_string(checkout().join("tests/suite/fixtures/v2.recording")).unwrap();
    assert_eq!(text, stored);
    let read = Recording::parse(stored.as_bytes(), "").unwrap();
    assert_eq!(read.source_version.as_deref(), Some("3 beta"));
}

#[test]
fn damage_is_found_and_its_line_is_named() {
    let (_, text) = recorded(&with_every_kind_of_line());
    let error = |text: &[u8]| Recording::parse(text, "file").unwrap_err();
    let lines = Vec::from_iter(text.lines());
    for index in 0..lines.len() {
        let mut merged = lines.clone();
        merged.insert(index, "<<<<<<< HEAD");
        assert_eq!(
            error(merged.join("\n").as_bytes()).place.unwrap().line,
            index + 1
        );
        let cut = error(lines[..index].join("\n").as_bytes());
        assert_eq!(cut.place.unwrap().line, index.max(1));
    }
    for index in 0..text.trim_end().len() {
        let mut changed = text.clone().into_bytes();
        changed[index] ^= 0x41;
        error(&changed);
    }
    let newer = text.replace("recording 1", "recording 3");
    assert!(
        error(newer.as_bytes())
            .message
            .contains("format 3, from a newer clbake")
    );
}

#[test]
fn what_cannot_be_recorded_is_refused_and_leaves_no_file() {
    let scratch = tempfile::tempdir().unwrap();
    let (folder, kernel) = (scratch.path().join("recorded"), "kernel void k() {}");
    let module = [0x0723_0203u32, 0, 0, 0, 0].map(u32::to_le_bytes).concat();
    fs::write(scratch.path().join("amd.h"), "").unwrap();
    let plain = || Builder::new("p").source(kernel);
    let selecting = plain()
        .include_dir(scratch.path())
        .source("#ifdef H\n#include H\n#endif");
    for (builder, cause) in [
        (
            plain().define_per_device("N", |_, index| index),
            "`N` depends on the device",
        ),
        (plain().il(module), "SPIR-V"),
        (Builder::new("p"), "no source"),
        (plain().requires("fp64"), "the name of one extension"),
        (plain().local_size([0]), "cannot be zero"),
        (
            selecting.vendor_define("amd", "H", "<amd.h>"),
            "amd's defines include other files",
        ),
    ] {
        let error = builder.record(&folder).unwrap_err().to_string();
        assert!(error.contains(cause) && !folder.exists(), "{error}");
    }
    let error = plain().record(scratch.path().join("amd.h")).unwrap_err();
    assert!(error.to_string().contains("amd.h"), "{error}");
}

#[test]
fn recorders_that_race_leave_one_whole_file_and_do_not_rewrite_it() {
    let folder = tempfile::tempdir().unwrap();
    let program = |value: usize| {
        Builder::new("raced").source_on_miss(move || format!("// {value}\n").repeat(2000))
    };
    std::thread::scope(|scope| {
        for value in 0..8 {
            let folder = folder.path();
            scope.spawn(move || {
                for _ in 0..10 {
                    program(value).record(folder).unwrap();
                    let name = recorded(&program(0)).0;
                    Recording::parse(&fs::read(folder.join(name)).unwrap(), "").unwrap();
                }
            });
        }
    });
    let [file] = &files_in(folder.path())[..] else {
        panic!()
    };
    let on_windows = recorded(&program(9)).1.replace('\n', "\r\n");
    fs::write(file, &on_windows).unwrap();
    program(9).record(folder.path()).unwrap();
    assert_eq!(fs::read_to_string(file).unwrap(), on_windows);
}
