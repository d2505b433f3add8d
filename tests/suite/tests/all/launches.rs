use clbake::opencl3::memory::*;
use clbake::opencl3::svm::SvmVec;
use clbake::{Builder, CacheMode, ErrorKind, Grid, Local, Null, Origin, Program, reinterpret};
use clbake_tests::Driver::{NewPocl, Oclgrind, Pocl};
use clbake_tests::{Gpu, in_child};
use std::mem::offset_of;

/// The lint does not count the `unsafe` that the macro writes.
#[forbid(unsafe_code)]
mod forbidding {
    clbake::cl_program! {
        pub mod p { sources: [inline("enum e { A }; struct s { char a; enum e b; }; kernel void k(global struct s *x) {}")] }
    }

    #[test]
    fn generated_code_builds_where_unsafe_code_is_forbidden() {
        assert_eq!(p::S::default(), p::S { a: 0, b: p::E::A });
    }
}

clbake::cl_program! {
    mod forms { sources: ["kernels/forms.cl"], local_sizes: [any_size: [4, 2], any_size: [8]], devices: ["portable"] }

    mod real {
        sources: [inline("typedef REAL real; kernel void scale(global real *x, real by) { *x *= by + BIAS; }")],
        defines: { BIAS: 0 },
        variants: { single: { REAL: "float" }, double: { REAL: "double", requires: ["cl_khr_fp64"] } },
    }

    mod by_device {
        sources: [inline("#ifdef POCL_DEVICE_ADDRESS_BITS\n#define WORD long\n#else\n#define WORD int\n#endif\nkernel void put(global WORD *word) { *word = 7; }")],
    }
}

fn one() -> Grid<'static, 1> {
    Grid::new([1])
}

/// Checks every form against values worked out by hand, and returns results that only a device can give.
fn every_form(gpu: &Gpu, program: &Program) -> Vec<u32> {
    use forms::*;
    let (kernels, queue) = (Kernels::new(program).unwrap(), &gpu.queue);
    unsafe {
        let out = gpu.buffer(&[0; 13]);
        kernels
            .layouts
            .launch(queue, one(), LayoutsArgs { out: &out })
            .unwrap();
        #[rustfmt::skip]
        let in_rust = [
            size_of::<Particle>(), offset_of!(Particle, position), offset_of!(Particle, count),
            size_of::<Record>(), offset_of!(Record, length), offset_of!(Record, range),
            size_of::<Nested>(), offset_of!(Nested, inner), offset_of!(Nested, either), offset_of!(Nested, step), offset_of!(Nested, wide),
            size_of::<Narrow>(), offset_of!(Narrow, second),
        ];
        assert_eq!(gpu.read(&out), in_rust.map(|bytes| bytes as u32));

        let out = gpu.buffer(&[0.0]);
        let args = ScalarsArgs {
            out: &out,
            a: -1,
            b: 200,
            c: -300,
            d: 40_000,
            e: -5,
            f: 3_000_000_000,
            g: -7,
            h: 1 << 40,
            i: 0.5,
            j: 0.25,
        };
        kernels.scalars.launch(queue, one(), args).unwrap();
        assert_eq!(gpu.read(&out), [1_102_511_667_663.75]);

        let (out, threes) = (
            gpu.buffer(&[0.0f32; 4]),
            gpu.buffer(&[[0.0; 4], [10.0, 20.0, 30.0, 0.0]]),
        );
        let args = VectorsArgs {
            out: &reinterpret(&out),
            three: [1.0, 2.0, 3.0],
            two: [0, 4],
            sixteen: [40; 16],
            threes: &threes,
        };
        kernels.vectors.launch(queue, one(), args).unwrap();
        assert_eq!(gpu.read(&out), [11.0, 22.0, 33.0, 44.0]);

        let particle = Particle {
            tag: 9,
            position: [5.0, 6.0, 7.0, 0.0],
            count: 1,
            ..Default::default()
        };
        let from = Nested {
            inner: [
                particle,
                Particle {
                    position: [1.0; 4],
                    ..particle
                },
            ],
            either: Either { whole: 20 },
            wide: 300,
            ..Default::default()
        };
        let (out, from) = (gpu.buffer(&[Particle::default()]), gpu.buffer(&[from]));
        let (packed, small) = (
            gpu.buffer(
                &[Record {
                    length: 4000,
                    ..Default::default()
                }; 2],
            ),
            gpu.buffer(
                &[Narrow {
                    second: 10_000,
                    ..Default::default()
                }; 2],
            ),
        );
        let args = StructsArgs {
            out: &out,
            by_value: particle,
            from: &from,
            packed: &packed,
            small: &small,
            step: Operation::NEGATE,
        };
        kernels.structs.launch(queue, one(), args).unwrap();
        let result = gpu.read(&out)[0];
        assert_eq!(
            (result.tag, &result.position[..3], result.count),
            (9, &[4.0, 5.0, 6.0][..], 14_321)
        );

        let (out, halves, numbers, rows) = (
            gpu.buffer(&[0.0]),
            gpu.buffer(&[0, 0x3800]),
            gpu.buffer(&[1, 20]),
            gpu.buffer(&[[0; 3], [0, 0, 300]]),
        );
        let args = PointersArgs {
            out: &out,
            halves: &halves,
            anything: &numbers,
            maybe: &Null,
            table: &numbers,
            rows: &rows,
        };
        kernels.pointers.launch(queue, one(), args).unwrap();
        assert_eq!(gpu.read(&out), [1321.5]);

        let out = gpu.buffer(&[0.0; 3]);
        let args = SharedArgs {
            out: &out,
            bytes: Local::new(3),
            wide: Local::new(3),
            shorts: Local::new(3),
            many: Local::new(3),
        };
        kernels
            .shared
            .launch(queue, Grid::groups([1]).local([3]), args)
            .unwrap();
        assert_eq!(gpu.read(&out), [113.5, 225.5, 1.5]);

        let mut pixels = [[1.0f32; 4], [2.0; 4]];
        let format = cl_image_format {
            image_channel_order: CL_RGBA,
            image_channel_data_type: CL_FLOAT,
        };
        let description = cl_image_desc {
            image_type: CL_MEM_OBJECT_IMAGE2D,
            image_width: 2,
            image_height: 1,
            ..std::mem::zeroed()
        };
        let [input, out] = [(); 2].map(|()| {
            Image::create(
                &gpu.context,
                CL_MEM_COPY_HOST_PTR,
                &format,
                &description,
                pixels.as_mut_ptr().cast(),
            )
            .unwrap()
        });
        let sampler =
            Sampler::create(&gpu.context, 0, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST).unwrap();
        kernels
            .images
            .launch(
                queue,
                Grid::new([2, 1]),
                ImagesArgs {
                    r#in: &input,
                    out: &out,
                    sampler: &sampler,
                },
            )
            .unwrap();
        queue
            .enqueue_read_image(
                &out,
                1,
                [0; 3].as_ptr(),
                [2, 1, 1].as_ptr(),
                0,
                0,
                pixels.as_mut_ptr().cast(),
                &[],
            )
            .unwrap();
        assert_eq!(pixels, [[4.0; 4], [0.0; 4]]);

        let out = gpu.buffer(&[0]);
        kernels
            .r#type
            .launch(
                queue,
                one(),
                TypeArgs {
                    self_: &out,
                    r#fn: 1,
                    t: 2,
                    T: 3,
                    __: 4,
                },
            )
            .unwrap();
        assert_eq!(gpu.read(&out), [1234]);
        kernels
            .two_words
            .launch(queue, one(), TwoWords2Args { out: &out })
            .unwrap();
        assert_eq!(gpu.read(&out), [2]);
        assert!(kernels.usual.is_some() && kernels.unusual.is_none());

        let out = gpu.buffer(&[0]);
        kernels
            .fixed_size
            .launch(queue, Grid::new([16]), FixedSizeArgs { out: &out })
            .unwrap();
        assert_eq!(gpu.read(&out), [4]);

        let x = gpu.buffer(
            &(0..4096)
                .map(|index| index as f32 / 37.0)
                .collect::<Vec<_>>(),
        );
        kernels
            .maths
            .launch(queue, Grid::new([4096]).local([64]), MathsArgs { x: &x })
            .unwrap();
        gpu.read(&x).into_iter().map(f32::to_bits).collect()
    }
}

#[test]
fn every_form_of_argument_arrives_and_structs_have_opencls_layout() {
    in_child(&[Pocl], &[], |_| {
        let gpu = Gpu::first();
        let [embedded, source] = [forms::PROGRAM.builder(), forms::PROGRAM.define("OTHER", 1)]
            .map(|builder| builder.load(&gpu.context).unwrap());
        assert_eq!(
            [embedded.origin(), source.origin()],
            [Origin::Embedded, Origin::Source]
        );
        assert_eq!(every_form(&gpu, &embedded), every_form(&gpu, &source));
    });
}

#[test]
fn every_form_of_argument_arrives_on_new_pocl() {
    in_child(&[NewPocl], &[], |_| {
        let gpu = Gpu::first();
        assert_eq!(
            every_form(&gpu, &forms::PROGRAM.load(&gpu.context).unwrap()).len(),
            4096
        );
    });
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_cubin_gives_the_same_bits_as_source_on_nvidia() {
    let (gpu, cache) = (Gpu::of_platform("NVIDIA"), tempfile::tempdir().unwrap());
    for option in [
        "-w",
        "-cl-fast-relaxed-math",
        "-cl-nv-maxrregcount=24",
        "-cl-opt-disable",
        "-cl-nv-opt-level=1",
        "-cl-denorms-are-zero",
    ] {
        let builder: Builder = forms::PROGRAM
            .builder()
            .option(option)
            .cache_dir(cache.path());
        let [source, cubin] = [(); 2].map(|()| builder.load(&gpu.context).unwrap());
        assert_eq!(
            [source.origin(), cubin.origin()],
            [Origin::Source, Origin::Cache]
        );
        assert!(
            cubin.entry().unwrap().kind().starts_with("cubin"),
            "{}",
            cubin.entry().unwrap().kind()
        );
        assert_eq!(
            every_form(&gpu, &source),
            every_form(&gpu, &cubin),
            "{option}"
        );
        let limits = |program: &Program| {
            program
                .kernel("maths")
                .unwrap()
                .get_work_group_size(gpu.device().id())
                .unwrap()
        };
        assert_eq!(limits(&source), limits(&cubin), "{option}");
    }
}

#[test]
fn kernels_are_listed_with_no_driver_and_an_unbound_one_is_reached_by_name() {
    let find = |name: &str| {
        *forms::PROGRAM
            .kernels()
            .iter()
            .find(|kernel| kernel.name == name)
            .unwrap()
    };
    let args: Vec<_> = find("pointers")
        .args
        .iter()
        .map(|arg| format!("{} {} {}", arg.address_space, arg.type_name, arg.name))
        .collect();
    assert_eq!(
        args,
        [
            "global float* out",
            "global half* halves",
            "global void* anything",
            "global int* maybe",
            "global int* table",
            "constant short[3]* rows"
        ]
    );
    assert!(!find("unbound").typed && find("unusual").optional && !find("maths").optional);
    in_child(&[Pocl], &[], |_| {
        let program = forms::PROGRAM.load(&Gpu::first().context).unwrap();
        assert_eq!(program.kernel("unbound").unwrap().num_args().unwrap(), 2);
        let error = program.kernel("unbund").unwrap_err();
        assert!(
            error.kind() == ErrorKind::NotFound && error.to_string().contains("unbound"),
            "{error}"
        );
    });
}

#[test]
fn a_grid_takes_a_declared_size_that_fits_and_says_what_is_wrong() {
    in_child(&[Pocl], &[], |_| {
        let gpu = Gpu::first();
        let kernels = forms::Kernels::new(&forms::PROGRAM.load(&gpu.context).unwrap()).unwrap();
        let out = gpu.buffer(&[0; 4]);
        macro_rules! shape {
            ($grid:expr) => {
                unsafe {
                    kernels
                        .any_size
                        .launch(&gpu.queue, $grid, forms::AnySizeArgs { out: &out })
                }
                .map(|_| gpu.read(&out))
            };
        }
        assert_eq!(shape!(Grid::new([8, 6])).unwrap(), [4, 2, 8, 0]);
        assert_eq!(shape!(Grid::new([24])).unwrap(), [8, 1, 24, 0]);
        assert_eq!(
            shape!(Grid::groups([3]).offset([5])).unwrap(),
            [8, 1, 24, 5]
        );
        assert_eq!(shape!(Grid::new([7])).unwrap_err().kind(), ErrorKind::Input);
        assert_eq!(shape!(Grid::new([7]).any_local()).unwrap()[2], 7);
        assert_eq!(shape!(Grid::new([0])).unwrap()[2], 7, "an empty grid ran");
        assert!(
            shape!(Grid::new([10]).local([4]))
                .unwrap_err()
                .to_string()
                .contains("[10] is not a multiple of the local size [4, 1, 1]")
        );
        assert_eq!(
            shape!(Grid::new([10]).local([0])).unwrap_err().kind(),
            ErrorKind::Input
        );
        assert_eq!(
            shape!(Grid::groups([usize::MAX])).unwrap_err().kind(),
            ErrorKind::Input
        );
        let error = unsafe {
            kernels.fixed_size.launch(
                &gpu.queue,
                Grid::new([8]).local([8]),
                forms::FixedSizeArgs { out: &out },
            )
        }
        .unwrap_err();
        assert!(
            error
                .to_string()
                .contains("requires the local size [4, 1, 1]"),
            "{error}"
        );

        let gate = [clbake::opencl3::event::Event::new(
            clbake::opencl3::event::create_user_event(gpu.context.get()).unwrap(),
        )];
        let event = unsafe {
            kernels.any_size.launch(
                &gpu.queue,
                Grid::new([8]).after(&gate),
                forms::AnySizeArgs { out: &out },
            )
        }
        .unwrap();
        gpu.queue.flush().unwrap();
        assert_eq!(
            gpu.queue_of(0)
                .finish()
                .map(|()| event.command_execution_status().unwrap().0 > 1),
            Ok(true),
            "it did not wait"
        );
        clbake::opencl3::event::set_user_event_status(gate[0].get(), 0).unwrap();
        assert_eq!(gpu.read(&out)[2], 8);
    });
}

#[test]
fn variants_have_their_own_types_and_a_changed_signature_is_refused() {
    in_child(&[Pocl], &[], |_| {
        let gpu = Gpu::first();
        let (single, double) = (gpu.buffer(&[2.0f32]), gpu.buffer(&[2.0f64]));
        let biased = real::single::Kernels::new(
            &real::single::PROGRAM
                .define("BIAS", 1)
                .load(&gpu.context)
                .unwrap(),
        )
        .unwrap();
        let doubles =
            real::double::Kernels::new(&real::double::PROGRAM.load(&gpu.context).unwrap()).unwrap();
        unsafe {
            biased
                .scale
                .launch(
                    &gpu.queue,
                    one(),
                    real::single::ScaleArgs {
                        x: &single,
                        by: 3.0,
                    },
                )
                .unwrap();
            doubles
                .scale
                .launch(
                    &gpu.queue,
                    one(),
                    real::double::ScaleArgs {
                        x: &double,
                        by: 3.0,
                    },
                )
                .unwrap();
        }
        assert_eq!(
            (gpu.read(&single), gpu.read(&double)),
            (vec![8.0], vec![6.0])
        );
        for mode in [CacheMode::Off, CacheMode::On, CacheMode::On] {
            let changed = real::single::PROGRAM
                .define("REAL", "int")
                .cache(mode)
                .load(&gpu.context)
                .unwrap();
            let error = real::single::Kernels::new(&changed).err().unwrap();
            assert_eq!(error.kind(), ErrorKind::Signature);
            assert!(
                error.to_string().contains(
                    "the argument `x` of `scale` was `global float* x`, and is now `global int* x`"
                ),
                "{error}"
            );
        }
        assert!(
            forms::Kernels::new(&real::single::PROGRAM.load(&gpu.context).unwrap())
                .err()
                .unwrap()
                .to_string()
                .contains("no kernel `layouts`")
        );
    });
}

#[test]
fn a_signature_that_the_device_changes_is_refused_there_only() {
    in_child(&[Pocl, Oclgrind], &[], |_| {
        let gpu = Gpu::first();
        for builder in [
            by_device::PROGRAM.builder(),
            by_device::PROGRAM.define("OTHER", 1).cache(CacheMode::Off),
        ] {
            let refusal = by_device::Kernels::new(&builder.load(&gpu.context).unwrap())
                .err()
                .map(|error| error.to_string());
            assert_eq!(
                refusal
                    .as_ref()
                    .is_some_and(|text| text.contains("is now `global long* word`")),
                gpu.device().vendor().unwrap() != "Oclgrind",
                "{refusal:?}"
            );
        }
    });
}

#[test]
fn threads_share_one_set_of_kernels_and_svm_is_an_argument() {
    in_child(&[Pocl], &[], |_| {
        let gpu = Gpu::first();
        let kernels =
            real::single::Kernels::new(&real::single::PROGRAM.load(&gpu.context).unwrap()).unwrap();
        std::thread::scope(|scope| {
            for factor in 1..=8 {
                let (gpu, kernels) = (&gpu, &kernels);
                scope.spawn(move || {
                    for _ in 0..200 {
                        let x = gpu.buffer(&[1.0]);
                        unsafe {
                            kernels.scale.launch(
                                &gpu.queue,
                                one(),
                                real::single::ScaleArgs {
                                    x: &x,
                                    by: factor as f32,
                                },
                            )
                        }
                        .unwrap();
                        assert_eq!(gpu.read(&x), [factor as f32]);
                    }
                });
            }
        });
        let mut shared = SvmVec::<f32>::allocate(&gpu.context, 2).unwrap();
        shared.fill(2.0);
        unsafe {
            kernels
                .scale
                .launch(
                    &gpu.queue,
                    one(),
                    real::single::ScaleArgs {
                        x: &shared,
                        by: 3.0,
                    },
                )
                .unwrap();
            kernels
                .scale
                .launch(
                    &gpu.queue,
                    one(),
                    real::single::ScaleArgs {
                        x: &clbake::RawSvm::new(shared.as_ptr().add(1)),
                        by: 5.0,
                    },
                )
                .unwrap();
        }
        gpu.queue.finish().unwrap();
        assert_eq!(shared[..], [6.0, 10.0]);
    });
}
