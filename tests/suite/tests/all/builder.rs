use crate::{ANSWER, answer};
use clbake::opencl3::program::Program as PlainProgram;
use clbake::{BinaryType, Builder, CacheMode, ErrorKind, Origin, Programs, Status};
use clbake_tests::Driver::{self, NewPocl, Oclgrind, Pocl};
use clbake_tests::{Gpu, Run, in_child};
use std::fs;
use std::sync::Mutex;

#[test]
fn a_builder_joins_its_parts_and_gives_each_back() {
    let builder = Builder::new("parts")
        .source("#include \"base.h\"\nkernel void answer(global int *out) { *out = twice(BASE); }")
        .function("T twice(T x)", "return 2 * x;")
        .header("base.h", "#define BASE 21")
        .define("T", "int")
        .option("-w");
    assert_eq!(
        (
            builder.name(),
            builder.sources().count(),
            builder.options().collect()
        ),
        ("parts", 1, vec!["-w"])
    );
    assert!(
        builder.defines().eq([("T", "int")])
            && builder.headers().eq([("base.h", "#define BASE 21")])
    );
    assert!(builder.functions().eq([("T twice(T x)", "return 2 * x;")]));
    let joined = builder.joined_source().unwrap();
    assert!(
        [
            "#define T int",
            "return 2 * x;",
            "#define BASE 21",
            "kernel void"
        ]
        .map(|part| joined.find(part).unwrap())
        .is_sorted(),
        "{joined}"
    );
    in_child(&Driver::ALL_FROM_DEBIAN, &[], |_| {
        let gpu = Gpu::first();
        for origin in [Origin::Source, Origin::Cache] {
            assert_eq!(
                builder.is_cached(&gpu.context).unwrap(),
                origin == Origin::Cache
            );
            let program = builder.load(&gpu.context).unwrap();
            assert_eq!(
                (
                    program.origin(),
                    gpu.answer(&program),
                    program.builds()[0].stored()
                ),
                (origin, 42, origin == Origin::Source)
            );
        }
    });
}

#[test]
fn values_are_spelled_by_one_table() {
    let builder = Builder::new("x")
        .define("A", 1.0f32)
        .define("B", 1.0)
        .define("C", 1e-7f32)
        .define("D", false)
        .define("E", -3)
        .define("F", f64::NEG_INFINITY)
        .define("G", u64::MAX);
    assert_eq!(
        builder
            .defines()
            .map(|(_, value)| value)
            .collect::<Vec<_>>(),
        [
            "1.0f",
            "1.0",
            "1e-7f",
            "0",
            "-3",
            "-INFINITY",
            "18446744073709551615"
        ]
    );
}

#[test]
fn a_table_builds_each_key_once_even_when_threads_ask_at_once() {
    in_child(&[Pocl], &[], |_| {
        let gpu = Gpu::first();
        let programs = Programs::new(&gpu.context).unwrap();
        let handles = std::sync::Mutex::new(std::collections::BTreeSet::new());
        std::thread::scope(|scope| {
            for value in (0..16).map(|thread| thread % 2) {
                let (gpu, programs, handles) = (&gpu, &programs, &handles);
                scope.spawn(move || {
                    let program = programs.load(answer(value).cache(CacheMode::Off)).unwrap();
                    assert_eq!(gpu.answer(&program), value);
                    handles
                        .lock()
                        .unwrap()
                        .insert(program.raw().unwrap() as usize);
                    // So that no other program can get its address.
                    std::mem::forget(program);
                });
            }
        });
        assert!(programs.load(answer(1).source("nonsense")).is_err());
        assert_eq!((handles.lock().unwrap().len(), programs.len()), (2, 2));
    });
}

fn generating(value: i32) -> Builder {
    let named = Builder::new("fft").key_part(1024);
    named.source_on_miss(move || ANSWER.replace("VALUE", &value.to_string()))
}

#[test]
fn an_edited_closure_never_runs_the_old_kernel() {
    in_child(&[Oclgrind], &[], |_| {
        let gpu = Gpu::first();
        for (value, origin) in [(1, Origin::Source), (2, Origin::Source), (1, Origin::Cache)] {
            let program = generating(value).load(&gpu.context).unwrap();
            assert_eq!((program.origin(), gpu.answer(&program)), (origin, value));
        }
    });
}

#[test]
fn a_version_stands_for_one_text() {
    in_child(&[Oclgrind], &[], |_| {
        let gpu = Gpu::first();
        let load = |builder: Builder, version| builder.source_version(version).load(&gpu.context);
        let named = || Builder::new("fft").key_part(1024);
        assert_eq!(load(named(), "1").unwrap_err().kind(), ErrorKind::NotFound);
        let mistaken = load(named().source_on_miss(|| "nonsense".into()), "1");
        assert_eq!(mistaken.unwrap_err().kind(), ErrorKind::Build);
        assert_eq!(gpu.answer(&load(generating(1), "1").unwrap()), 1);

        let error = load(generating(2), "1").unwrap_err();
        assert!(
            error.to_string().contains("give it a new version"),
            "{error}"
        );
        assert_eq!(gpu.answer(&load(generating(2), "2").unwrap()), 2);
        let by_name = load(named(), "1").unwrap();
        assert_eq!((by_name.origin(), gpu.answer(&by_name)), (Origin::Cache, 1));
    });
}

#[test]
fn a_callers_binary_and_a_callers_program_are_cached() {
    in_child(&Driver::ALL_FROM_DEBIAN, &[], |_| {
        let gpu = Gpu::first();
        let own =
            PlainProgram::create_and_build_from_source(&gpu.context, ANSWER, "-DVALUE=42").unwrap();
        let (from_binary, adopting) = (Builder::new("binary"), Builder::new("adopted"));
        let given = unsafe {
            [
                from_binary.load_binary(
                    &gpu.context,
                    gpu.device(),
                    &own.get_binaries().unwrap()[0],
                ),
                adopting.adopt(own.get()),
            ]
        };
        drop(own);
        for (builder, given) in [from_binary, adopting].iter().zip(given) {
            let (given, again) = (given.unwrap(), builder.load(&gpu.context).unwrap());
            assert_eq!(
                [given.origin(), again.origin()],
                [Origin::Binary, Origin::Cache]
            );
            assert_eq!([gpu.answer(&given), gpu.answer(&again)], [42, 42]);
        }
        let unbuilt = PlainProgram::create_from_source(&gpu.context, ANSWER).unwrap();
        assert!(unsafe { Builder::new("unbuilt").adopt(unbuilt.get()) }.is_err());
    });
}

#[test]
fn files_are_read_at_each_load_and_all_kernels_come_as_a_table() {
    in_child(&[Oclgrind], &[], |scratch| {
        let gpu = Gpu::first();
        fs::create_dir(scratch.join("in c")).unwrap();
        fs::write(
            scratch.join("a.cl"),
            format!("#include <value.h>\n{ANSWER}"),
        )
        .unwrap();
        fs::write(
            scratch.join("b.cl"),
            "kernel void next(global int *out) { *out = VALUE + 1; }",
        )
        .unwrap();
        let builder = Builder::new("files")
            .file(scratch.join("a.cl"))
            .file(scratch.join("b.cl"))
            .option(format!("-I {}", scratch.join("in c").display()));
        for value in [1, 5] {
            fs::write(
                scratch.join("in c/value.h"),
                format!("#define VALUE {value}"),
            )
            .unwrap();
            let table = builder.load(&gpu.context).unwrap().kernels().unwrap();
            let results: Vec<_> = table
                .iter()
                .map(|(name, kernel)| (&**name, gpu.launch(&gpu.queue, kernel)))
                .collect();
            assert_eq!(results, [("answer", value), ("next", value + 1)]);
        }
    });
}

#[test]
fn builds_tell_the_options_the_log_and_the_binary_type_on_every_route() {
    in_child(&[Pocl], &[], |_| {
        let gpu = Gpu::first();
        for origin in [Origin::Source, Origin::Cache] {
            let program = answer(1)
                .source("\n#warning mind this")
                .option("-cl-mad-enable")
                .load(&gpu.context)
                .unwrap();
            let build = &program.builds()[0];
            assert_eq!(
                (
                    build.status(),
                    build.origin(),
                    build.binary_type(),
                    build.device()
                ),
                (
                    Status::Success,
                    origin,
                    BinaryType::Executable,
                    gpu.device().id()
                )
            );
            assert_eq!(build.options(), ["-cl-mad-enable"]);
            assert!(
                build.log().contains("<source 2>:2:2: warning: mind this"),
                "{}",
                build.log()
            );
        }
    });
}

#[test]
fn a_large_program_on_pocl_is_stored_only_when_asked() {
    in_child(&[Pocl], &[], |_| {
        let gpu = Gpu::first();
        let large = (0..8).fold(answer(42), |builder, index| {
            builder.source(format!("kernel void k{index}(void) {{}}"))
        });
        let program = large.load(&gpu.context).unwrap();
        assert!(
            program.builds()[0]
                .why_not_stored()
                .unwrap()
                .contains("call `save`")
                && !large.is_cached(&gpu.context).unwrap()
        );
        assert!(
            large
                .clone()
                .cache(CacheMode::Always)
                .load(&gpu.context)
                .unwrap()
                .builds()[0]
                .stored()
        );
        assert_eq!(gpu.answer(&large.load(&gpu.context).unwrap()), 42);
    });
}

#[test]
fn a_kernel_named_like_a_built_in_function_is_found() {
    in_child(&[Pocl], &[], |_| {
        let gpu = Gpu::first();
        let builder = answer(1).source("kernel void shuffle(global int *out) { *out = 2; }");
        for origin in [Origin::Source, Origin::Cache] {
            let program = builder.load(&gpu.context).unwrap();
            assert_eq!(
                (program.origin(), program.kernel_names()),
                (origin, vec!["answer".into(), "shuffle".into()])
            );
            assert_eq!(
                gpu.launch(&gpu.queue, &program.kernel("shuffle").unwrap()),
                2
            );
        }
    });
}

fn spirv(scratch: &std::path::Path) -> Vec<u8> {
    let module = scratch.join("answer.spv");
    std::process::Command::new("spirv-as")
        .args([
            "--target-env",
            "spv1.0",
            concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/answer.spvasm"),
            "-o",
        ])
        .arg(&module)
        .succeeds();
    fs::read(module).unwrap()
}

#[test]
fn spirv_is_compiled_and_cached_on_new_pocl() {
    in_child(&[NewPocl], &[], |scratch| {
        let (gpu, builder) = (Gpu::first(), answer(1).il(spirv(scratch)));
        for origin in [Origin::Il, Origin::Cache] {
            let program = builder.load(&gpu.context).unwrap();
            assert_eq!((program.origin(), gpu.answer(&program)), (origin, 42));
        }
    });
}

#[test]
fn a_device_without_spirv_uses_the_sources_or_says_so() {
    in_child(&[Pocl], &[], |_| {
        let (gpu, module) = (
            Gpu::first(),
            [&0x0723_0203_u32.to_le_bytes()[..], &[0; 16]].concat(),
        );
        let error = Builder::new("il")
            .il(&module)
            .load(&gpu.context)
            .unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unsupported
                && error.to_string().contains("does not take SPIR-V"),
            "{error}"
        );
        let program = answer(7).il(&module).load(&gpu.context).unwrap();
        assert_eq!(
            (program.origin(), gpu.answer(&program)),
            (Origin::Source, 7)
        );
        assert_eq!(
            answer(7).il(b"text").load(&gpu.context).unwrap_err().kind(),
            ErrorKind::Input
        );
    });
}

#[test]
fn log_records_tell_the_route_and_why_not_the_others() {
    struct Recorder(Mutex<String>);
    impl log::Log for Recorder {
        fn enabled(&self, _: &log::Metadata) -> bool {
            true
        }
        fn log(&self, record: &log::Record) {
            *self.0.lock().unwrap() += &format!("{} {}\n", record.level(), record.args());
        }
        fn flush(&self) {}
    }
    static RECORDER: Recorder = Recorder(Mutex::new(String::new()));
    in_child(&[Oclgrind], &[], |_| {
        log::set_logger(&RECORDER)
            .map(|()| log::set_max_level(log::LevelFilter::Info))
            .unwrap();
        answer(1).cache_size(1).load(&Gpu::first().context).unwrap();
        let text = RECORDER.0.lock().unwrap();
        for part in [
            "INFO `answer` on Oclgrind Simulator",
            ": Source in ",
            "not Cache: the cache has no entry",
            "WARN `answer` is not stored",
        ] {
            assert!(text.contains(part), "{text}");
        }
    });
}

#[test]
fn storing_sharing_saving_and_adopting_spoil_no_variable_on_new_pocl() {
    const COUNTER: &str = "global int n = 5; kernel void answer(global int *o) { if (!get_global_id(0)) o[0] = ++n; }";
    let variables = [
        ("POCL_DEVICES", "pthread pthread"),
        ("MALLOC_PERTURB_", "165"),
    ];
    in_child(&[NewPocl], &variables, |_| {
        let gpu = Gpu::first();
        let counter = Builder::new("counter")
            .source(COUNTER)
            .option("-cl-std=CL3.0");
        for mode in [CacheMode::Off, CacheMode::On, CacheMode::On] {
            let program = counter.clone().cache(mode).load(&gpu.context).unwrap();
            program.save().unwrap();
            for (index, device) in gpu.context.devices().iter().enumerate() {
                program.entry_on(device).unwrap();
                let kernel = program.kernel_on(device, "answer").unwrap();
                assert_eq!(
                    [(); 2].map(|()| gpu.launch(&gpu.queue_of(index), &kernel)),
                    [6, 7],
                    "{mode:?}"
                );
            }
        }
        let gpu = Gpu::of_devices(&gpu.context.devices()[..1]);
        let own =
            PlainProgram::create_and_build_from_source(&gpu.context, COUNTER, "-cl-std=CL3.0")
                .unwrap();
        let named = Builder::new("adopted");
        assert_eq!(gpu.answer(&unsafe { named.adopt(own.get()) }.unwrap()), 6);
        assert_eq!(gpu.answer(&named.load(&gpu.context).unwrap()), 6);
    });
}
