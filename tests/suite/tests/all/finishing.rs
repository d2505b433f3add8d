//! That no compiler runs is seen from PoCL's own account of each work-group function that it builds.

use clbake_tests::Driver::{self, NewPocl, Pocl};
use clbake_tests::{Consumer, Run};
use std::fs;

const KERNELS: &str = "
kernel void plain(global int *out) { out[get_global_id(0)] = get_local_size(0); }
kernel void special(global int *out) { out[get_global_id(0)] = get_local_size(0); }
__attribute__((reqd_work_group_size(4, 1, 1))) kernel void fixed(global int *out) { out[get_global_id(0)] = 4; }";

const LAUNCH: &str = r#"
    use clbake::opencl3::{command_queue::*, context::*, device::*, memory::*};
    let context = Context::from_device(&Device::new(get_all_devices(CL_DEVICE_TYPE_ALL).unwrap()[0])).unwrap();
    let queue = CommandQueue::create_default(&context, 0).unwrap();
    let mut builder = p::PROGRAM.builder();
    if std::env::var_os("SAVE").is_some() { builder = builder.define("UNDECLARED", 1); }
    let program = builder.load(&context).unwrap();
    let kernels = p::Kernels::new(&program).unwrap();
    print!("{}", program.origin());
    for items in [64, 1 << 17] { unsafe {
        let mut out = Buffer::<i32>::create(&context, CL_MEM_READ_WRITE, items, std::ptr::null_mut()).unwrap();
        let show = |out: &mut Buffer<i32>| { let mut first = [0]; queue.enqueue_read_buffer(out, 1, 0, &mut first, &[]).unwrap(); print!(" {}", first[0]) };
        let grid = || clbake::Grid::new([items]);
        kernels.plain.launch(&queue, grid(), p::PlainArgs { out: &out }).unwrap();
        show(&mut out);
        kernels.special.launch(&queue, grid(), p::SpecialArgs { out: &out }).unwrap();
        show(&mut out);
        kernels.fixed.launch(&queue, grid(), p::FixedArgs { out: &out }).unwrap();
        show(&mut out);
    } }
    if std::env::var_os("SAVE").is_some() && program.origin() == clbake::Origin::Source { assert!(program.save().unwrap()); }
"#;

/// PoCL says `Built a specialized WG function` when it compiles, and `Using a cached WG function` when not.
const COMPILED: &str = "Built a ";
const GENERIC: &str = "Using a cached generic WG function";
const MAY_COMPILE: &str = "a launch may compile";

fn nothing_compiles_at_start_up(name: &str, driver: Driver) {
    let user = Consumer::new(name);
    // An unoptimised build finishes no declared size.
    user.manifest(&format!("[profile.dev.package.{name}]\nopt-level = 1"));
    // Enough kernels for the work to be shared out.
    let more: String = (0..9)
        .map(|index| format!("kernel void more{index}(void) {{}}\n"))
        .collect();
    user.write("kernels/main.cl", more + KERNELS);
    let build = |sizes: &str| {
        user.main(
            &format!("clbake::cl_program! {{ mod p {{ sources: [\"kernels/main.cl\"], local_sizes: {sizes} }} }}"),
            LAUNCH,
        );
        user.build(&[driver]).succeeds().lacks("warning");
    };
    let run = |variables: &[(&str, &str)]| {
        let _ = fs::remove_dir_all(user.scratch().join("pocl"));
        user.run(driver)
            .env("POCL_DEBUG", "general")
            .envs(variables.iter().copied())
            .succeeds()
    };
    build("[[16], special: [32]]");
    run(&[])
        .has("Embedded 16 32 4 16 32 4")
        .has("Using a cached WG function")
        .lacks(GENERIC)
        .lacks(COMPILED);
    run(&[("POCL_KERNEL_CACHE", "0")])
        .has("Embedded 16 32 4 16 32 4")
        .lacks(COMPILED);

    user.write("kernels/main.cl", KERNELS);
    build("[[8]]");
    run(&[])
        .has("Embedded 8 8 4 8 8 4")
        .lacks(COMPILED)
        .has("/8-1-1-goffs0-smallgrid/plain.so")
        .has("/8-1-1-goffs0/plain.so")
        .lacks(GENERIC);

    run(&[("SAVE", "1")]).has("Source 8 8 4").has(COMPILED);
    run(&[("SAVE", "1")])
        .has("Cache 8 8 4 8 8 4")
        .lacks(GENERIC)
        .lacks(COMPILED);
}

#[test]
fn declared_and_saved_launches_compile_nothing() {
    nothing_compiles_at_start_up("finished", Pocl);
}

#[test]
fn declared_and_saved_launches_compile_nothing_on_new_pocl() {
    nothing_compiles_at_start_up("finished-new", NewPocl);
}

/// Prints each launch's last result, which holds its local size and its last global id.
const ANY_LAUNCH: &str = r#"
    use clbake::opencl3::{command_queue::*, context::*, device::*, kernel::*, memory::*};
    let context = Context::from_device(&Device::new(get_all_devices(CL_DEVICE_TYPE_ALL).unwrap()[0])).unwrap();
    let queue = CommandQueue::create_default(&context, 0).unwrap();
    let program = p::PROGRAM.load(&context).unwrap();
    eprintln!("loaded");
    print!("{}", program.origin());
    let kernels = p::Kernels::new(&program).unwrap();
    let is_set = |name| std::env::var_os(name).is_some();
    let mut launches = vec![("loose", 30, Some(6), 0), ("loose", 6 << 15, Some(6), 5), ("fixed", 8, Some(4), 3)];
    if !is_set("DECLARED") { launches.extend([("loose", 1 << 17, Some(32), 5), ("loose", 1, None, 0)]); }
    for (name, items, local, offset) in launches { unsafe {
        let (out, mut last) = (Buffer::<[i32; 2]>::create(&context, CL_MEM_READ_WRITE, items, std::ptr::null_mut()).unwrap(), [[0; 2]]);
        if is_set("RAW") {
            let kernel = program.kernel(name).unwrap();
            let mut launch = ExecuteKernel::new(&kernel);
            launch.set_arg(&out).set_global_work_size(items).set_global_work_offset(offset);
            if let Some(local) = local { launch.set_local_work_size(local); }
            launch.enqueue_nd_range(&queue).unwrap();
        } else {
            let grid = clbake::Grid::new([items]).offset([offset]).any_local();
            let grid = local.into_iter().fold(grid, |grid, local| grid.local([local]));
            match name {
                "loose" => kernels.loose.launch(&queue, grid, p::LooseArgs { out: &out }),
                _ => kernels.fixed.launch(&queue, grid, p::FixedArgs { out: &out }),
            }.unwrap();
        }
        queue.enqueue_read_buffer(&out, 1, (items - 1) * 8, &mut last, &[]).unwrap();
        print!(" {:?}", last[0]);
    } }
    if is_set("SAVE") { assert!(program.save().unwrap()); }
    println!("\n{}", program.builds()[0]);
    if std::env::var_os("READ").is_some() {
        let sizes = clbake::opencl3::program::get_program_info(program.raw().unwrap(), 0x1165).unwrap();
        assert!(sizes.to_vec_size()[0] > 0);
    }
"#;

fn any_launch_is_ready(name: &str, driver: Driver) {
    let user = Consumer::new(name);
    let body = "(global int2 *out) { out[get_global_id(0) - get_global_offset(0)] = (int2)(get_local_size(0), get_global_id(0)); }";
    user.write("kernels/main.cl", format!("kernel void loose{body}\n__attribute__((reqd_work_group_size(4, 1, 1))) kernel void fixed{body}\nkernel void unused{body}"));
    user.main(
        r#"clbake::cl_program! { mod p { sources: ["kernels/main.cl"], local_sizes: [[6]] } }"#,
        ANY_LAUNCH,
    );
    user.build(&[driver]).succeeds().lacks("warning");
    // PoCL's cache stays, so that later runs meet the bitcode that earlier ones left.
    let run = |origin: &str, variables: &[(&str, &str)]| {
        let said = user
            .run(driver)
            .env("POCL_DEBUG", "general")
            .envs(variables.iter().copied())
            .succeeds();
        said.has(&format!("{origin} [6, 29] [6, 196612] [4, 10]"));
        if !variables.contains(&("DECLARED", "")) {
            said.has("[4, 10] [32, 131076] [1, 0]");
        }
        said
    };
    let not_embedded = [("CLBAKE_EMBEDDED", "off")];
    run("Source", &not_embedded)
        .lacks("Built a specialized")
        .has(GENERIC)
        .lacks(MAY_COMPILE);
    run("Cache", &not_embedded)
        .lacks(COMPILED)
        .has(GENERIC)
        .lacks(MAY_COMPILE);
    run("Embedded", &[])
        .lacks(COMPILED)
        .has(GENERIC)
        .lacks(MAY_COMPILE);
    run("Embedded", &[("POCL_KERNEL_CACHE", "0")])
        .lacks(COMPILED)
        .has(GENERIC);
    run("Embedded", &[("READ", "1")]);
    run("Embedded", &[("CLBAKE_SPECIALISE", "on")])
        .has("Built a specialized")
        .lacks(GENERIC)
        .has(MAY_COMPILE);

    // A raw kernel compiles only at an undeclared size, and `save` keeps that code.
    let (raw, declared) = (("RAW", ""), ("DECLARED", ""));
    let clean = || fs::remove_dir_all(user.scratch().join("pocl")).unwrap();
    clean();
    run("Embedded", &[raw, declared]).lacks(COMPILED);
    let mut unpacked = std::process::Command::new("find");
    unpacked
        .arg(user.scratch().join("pocl"))
        .succeeds()
        .has("loose.so")
        .lacks("unused.so");
    run("Embedded", &[raw, declared, ("POCL_KERNEL_CACHE", "0")]).lacks(COMPILED);
    run("Cache", &[raw, not_embedded[0], ("SAVE", "")]).has("Built a specialized");
    clean();
    run("Cache", &[raw, not_embedded[0]]).lacks(COMPILED);
}

#[test]
fn only_raw_kernels_compile_at_an_undeclared_size_unless_asked_to() {
    any_launch_is_ready("any-launch", Pocl);
}

#[test]
fn only_raw_kernels_compile_at_an_undeclared_size_unless_asked_to_on_new_pocl() {
    any_launch_is_ready("any-launch-new", NewPocl);
}

#[test]
fn a_plain_binary_says_that_a_launch_may_compile() {
    clbake_tests::in_child(&[Driver::Rusticl], &[], |_| {
        let gpu = clbake_tests::Gpu::first();
        for cause in ["the driver compiled the program", "plain binary"] {
            let program = crate::answer(42).load(&gpu.context).unwrap();
            let build = &program.builds()[0];
            assert!(build.why_may_compile().unwrap().contains(cause), "{build}");
        }
    });
}

#[test]
fn kernels_that_are_delivered_one_by_one_share_program_variables_on_new_pocl() {
    let user = Consumer::new("variables");
    user.write("kernels/main.cl", "global int kept = 1;\nkernel void store(void) { kept += 41; }\nkernel void fetch(global int *out) { *out = kept; }");
    let body = LAUNCH.split("    for items").next().unwrap().to_string()
        + "unsafe {
            let (out, mut value) = (Buffer::<i32>::create(&context, CL_MEM_READ_WRITE, 1, std::ptr::null_mut()).unwrap(), [0]);
            kernels.store.launch(&queue, clbake::Grid::new([1]), p::StoreArgs {}).unwrap();
            kernels.fetch.launch(&queue, clbake::Grid::new([1]), p::FetchArgs { out: &out }).unwrap();
            queue.enqueue_read_buffer(&out, 1, 0, &mut value, &[]).unwrap();
            print!(\" {}\", value[0]);
        }";
    user.main(r#"clbake::cl_program! { mod p { sources: ["kernels/main.cl"], options: ["-cl-std=CL3.0"], local_sizes: [[1]] } }"#, &body);
    user.build(&[NewPocl]).succeeds();
    user.run(NewPocl).succeeds().has("Embedded 42");
}

fn copies_of_a_binary_share_no_folder() {
    let gpu = clbake_tests::Gpu::first();
    let builder = crate::answer(42);
    builder.load(&gpu.context).unwrap();
    let [kept, released] = [(); 2].map(|()| builder.load(&gpu.context).unwrap());
    let folders = || {
        let cache = fs::read_dir(std::env::var("POCL_CACHE_DIR").unwrap()).unwrap();
        cache
            .flatten()
            .filter(|item| item.path().join("answer").exists())
            .count()
    };
    assert_eq!((kept.origin(), folders()), (clbake::Origin::Cache, 2));
    drop(released);
    assert_eq!((folders(), gpu.answer(&kept)), (1, 42));
}

#[test]
fn with_pocls_cache_off_a_release_takes_no_other_programs_files() {
    clbake_tests::in_child(&[Pocl], &[("POCL_KERNEL_CACHE", "0")], |_| {
        copies_of_a_binary_share_no_folder()
    });
}

#[test]
fn with_new_pocls_cache_off_a_release_takes_no_other_programs_files() {
    clbake_tests::in_child(&[NewPocl], &[("POCL_KERNEL_CACHE", "0")], |_| {
        copies_of_a_binary_share_no_folder()
    });
}

#[test]
fn entries_are_the_same_wherever_they_are_made_on_new_pocl() {
    let user = Consumer::new("repeated");
    user.write("kernels/main.cl", KERNELS);
    user.declare("local_sizes: [[8]]");
    let mut entries = Vec::new();
    for temporary in ["short", "a/much/longer/folder"] {
        let temporary = user.scratch().join(temporary);
        fs::create_dir_all(&temporary).unwrap();
        crate::command::clbake(&user, &[NewPocl], "bake")
            .env("TMPDIR", temporary)
            .env("CLBAKE_CACHE", "off")
            .succeeds();
        let folder = user.root.join("clbake");
        let mut files = folder.read_dir().unwrap().map(|item| item.unwrap().path());
        let entry = clbake_entry::Entry::open(
            &files
                .find(|path| path.extension().unwrap() == "clbake")
                .unwrap(),
        )
        .unwrap();
        for part in ["program", "bitcode"] {
            assert!(!String::from_utf8_lossy(&entry.part(part).unwrap()).contains("tempfile"));
        }
        entries.push(entry.bytes().to_vec());
        fs::remove_dir_all(folder).unwrap();
    }
    assert!(entries[0] == entries[1]);
}

#[test]
fn by_default_a_large_program_is_only_checked_and_only_in_a_plain_dev_build() {
    let user = Consumer::new("quick");
    let with_kernels = |count: usize, body: &str| {
        let kernels = (1..count).map(|index| format!("kernel void k{index}(void) {{ {body} }}\n"));
        user.write(
            "kernels/outer.h",
            format!("#define VALUE 42\n{}", String::from_iter(kernels)),
        );
    };
    let quick = || user.build(&[Pocl]);
    with_kernels(2, "");
    quick().succeeds().lacks("warning");
    user.run(Pocl).succeeds().has("Embedded 42");

    with_kernels(24, "mistake;");
    quick().fails().has("undeclared identifier 'mistake'");
    with_kernels(24, "");
    quick().succeeds().lacks("warning");
    user.run(Pocl)
        .succeeds()
        .has("Source 42")
        .has("a dev build only checks so large a program");

    for mode in ["try", "require"] {
        quick().env("CLBAKE_PRECOMPILE", mode).succeeds();
        user.run(Pocl).succeeds().has("Embedded 42");
    }
    quick().succeeds();
    // It builds, and then finds no target to verify.
    crate::command::clbake(&user, &[Pocl], "build")
        .fails()
        .has("nothing to hold");
    user.run(Pocl).succeeds().has("Embedded 42");
    user.manifest(&format!(
        "[profile.dev.package.{}]\nopt-level = 1",
        user.name
    ));
    quick().succeeds().lacks("warning");
    user.run(Pocl).succeeds().has("Embedded 42");
}

#[test]
fn a_raw_kernels_code_is_saved_under_the_programs_key_while_a_variable_is_set() {
    clbake_tests::in_child(&[Pocl], &[("POCL_EXTRA_BUILD_FLAGS", "-DEXTRA")], |_| {
        let gpu = clbake_tests::Gpu::first();
        crate::answer(42).load(&gpu.context).unwrap();
        let cached = crate::answer(42).load(&gpu.context).unwrap();
        let before = cached.entry().unwrap();
        assert_eq!(gpu.answer(&cached), 42);
        let after = cached.entry().unwrap();
        assert!(after.binary_size() > before.binary_size());
        assert_eq!(after.key(), cached.builds()[0].key());
    });
}
