//! What particular drivers and loaders do otherwise than the rest.

use crate::{ANSWER, answer};
use clbake::Origin::{Binary, Cache, Source};
use clbake::opencl3::program::Program as BareProgram;
use clbake::{Builder, CacheMode, Program};
use clbake_driver::describe_device;
use clbake_tests::Driver::{Intel, Oclgrind, Pocl};
use clbake_tests::{Consumer, Gpu, Run, faulty_driver, in_child};

const TWO_OF_INTEL: &[(&str, &str)] = &[("CreateMultipleRootDevices", "2")];

/// With the defines apart, so that neither device takes the other's binary.
fn for_each_device() -> Builder {
    answer(0).define_per_device("VALUE", |_, index| 10 + index)
}

#[track_caller]
fn assert_has_kernel_on_each(gpu: &Gpu, program: &Program) {
    assert_eq!(gpu.context.devices().len(), 2);
    for device in gpu.context.devices() {
        program.kernel_on(device, "answer").unwrap();
    }
}

/// The runtime records what it would have run in the working folder.
fn on_intel(variables: &[(&str, &str)], body: impl FnOnce(Gpu)) {
    in_child(&[Intel], variables, |scratch| {
        std::env::set_current_dir(scratch).unwrap();
        body(Gpu::first());
    });
}

#[test]
fn intels_second_device_has_its_kernels_by_every_route() {
    on_intel(TWO_OF_INTEL, |gpu| {
        let uncached = for_each_device().cache(CacheMode::Off);
        assert_has_kernel_on_each(&gpu, &uncached.load(&gpu.context).unwrap());
        for origin in [Source, Cache] {
            let program = for_each_device().load(&gpu.context).unwrap();
            assert_eq!(program.builds()[1].origin(), origin);
            assert_has_kernel_on_each(&gpu, &program);
            let entry = program.entry_on(gpu.context.devices()[1]).unwrap();
            let given = entry.load(&gpu.context).unwrap();
            assert_eq!(given.origin(), Binary);
            assert_has_kernel_on_each(&gpu, &given);
        }
    });
}

#[test]
fn a_program_that_the_caller_built_for_intels_second_device_can_be_adopted() {
    on_intel(TWO_OF_INTEL, |gpu| {
        let mut bare = BareProgram::create_from_source(&gpu.context, ANSWER).unwrap();
        bare.build(&gpu.context.devices()[1..], "-DVALUE=1")
            .unwrap();
        let adopted = unsafe { answer(1).adopt(bare.get()) }.unwrap();
        assert_eq!(adopted.kernel_names(), ["answer"]);
    });
}

#[test]
fn intels_log_names_the_users_file_and_line() {
    on_intel(TWO_OF_INTEL, |gpu| {
        let with_header = |text: &str| {
            answer(1)
                .header("part.h", text)
                .source("#include \"part.h\"\n")
        };
        let error = with_header("\nint f() { return missing; }\n")
            .load(&gpu.context)
            .unwrap_err();
        assert!(error.to_string().contains("part.h:2:18"), "{error}");
        let warned = with_header("\n\n#warning take care\n")
            .load(&gpu.context)
            .unwrap();
        let log = warned.builds()[0].log();
        assert!(
            log.contains("part.h:3:") && log.contains("take care"),
            "{log}"
        );
    });
}

#[test]
fn intels_prefixed_variables_are_in_the_identity_and_its_cache_is_not() {
    let variables = [
        ("NEO_OCL_InjectApiBuildOptions", "-w"),
        ("NEO_CACHE_PERSISTENT", "0"),
    ];
    on_intel(&variables, |gpu| {
        let device = describe_device(gpu.device().id()).unwrap();
        assert_eq!(device.code_variables, [variables[0].0]);
    });
}

/// The runtime here is too old to read it, so only the key can be compared.
#[test]
fn intels_emulation_of_doubles_is_in_the_identity_under_each_name() {
    let variables = [
        ("NEO_FP64_EMULATION", "1"),
        ("NEO_NEO_FP64_EMULATION", "1"),
        ("NEO_OCL_NEO_FP64_EMULATION", "1"),
    ];
    on_intel(&variables, |gpu| {
        let device = describe_device(gpu.device().id()).unwrap();
        for (name, _) in variables {
            assert_ne!(device.identity.get(name), "", "{name}");
        }
    });
}

/// No machine here gives rusticl two devices, so PoCL's two are made to abort as those do.
#[test]
fn storing_for_one_of_rusticls_two_devices_does_not_abort() {
    let variables = [
        ("POCL_DEVICES", "basic pthread"),
        ("OPENCL_DYLIB_PATH", faulty_driver().to_str().unwrap()),
        ("FAULT", "two-rusticl-devices"),
    ];
    in_child(&[Pocl], &variables, |_| {
        let gpu = Gpu::of_platform("rusticl");
        for origin in [Source, Cache] {
            let program = for_each_device().load(&gpu.context).unwrap();
            assert_eq!(program.origin(), origin);
            let kernel = program
                .kernel_on(gpu.context.devices()[1], "answer")
                .unwrap();
            assert_eq!(gpu.launch(&gpu.queue_of(1), &kernel), 11);
        }
    });
}

#[test]
fn a_device_without_the_queries_of_opencl_1_2_is_served() {
    let variables = [
        ("OPENCL_DYLIB_PATH", faulty_driver().to_str().unwrap()),
        ("FAULT", "opencl-1.1"),
    ];
    in_child(&[Oclgrind], &variables, |_| {
        let gpu = Gpu::first();
        for origin in [Source, Cache] {
            let program = answer(42).load(&gpu.context).unwrap();
            assert_eq!((program.origin(), gpu.answer(&program)), (origin, 42));
        }
    });
}

/// Debian's loader is ocl-icd, which does not read the variable.
#[test]
fn a_driver_that_the_loader_would_not_show_to_the_program_is_not_compiled_for() {
    let user = Consumer::new("unseen-driver");
    let pocl = std::fs::read_to_string("/etc/OpenCL/vendors/pocl.icd").unwrap();
    crate::command::clbake(&user, &[Oclgrind], "devices")
        .env("OCL_ICD_FILENAMES", pocl.trim())
        .succeeds()
        .has("Oclgrind")
        .lacks("Portable Computing Language");
}
