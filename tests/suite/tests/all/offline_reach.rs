//! An offline entry goes only to devices whose own compiler would have made the same program.

use crate::offline::{build_for, declare, device, entries_in, targets_in};
use clbake_driver::vendor;
use clbake_entry::{Entry, Target};
use clbake_tests::Driver::Intel;
use clbake_tests::{Consumer, Run};
use std::collections::BTreeSet;
use std::fs;

const ALL: &str = "nvidia:sm_86,amd:gfx1100,intel:tgllp";

#[test]
fn ocloc_sees_the_macros_that_intels_runtime_defines() {
    let products = [("skl", "skl"), ("icllp", "icllp"), ("tgllp", "tgllp")];
    let user = Consumer::new("offline-macros");
    let mut names = BTreeSet::from(
        [
            "__IMAGE_SUPPORT__",
            "__ENDIAN_LITTLE__",
            "__NVPTX__",
            "__SPIR__",
            "FP_FAST_FMAF",
            "FP_FAST_FMA",
            "DBL_MAX",
            "HALF_MAX",
            "__opencl_c_images",
            "__opencl_c_subgroups",
            "__opencl_c_fp64",
        ]
        .map(String::from),
    );
    for (_, family) in products {
        let mut devices = crate::command::clbake(&user, &[Intel], "devices");
        let said = devices
            .current_dir(user.scratch())
            .env("ProductFamilyOverride", family)
            .succeeds();
        names.extend(
            said.stdout
                .split_whitespace()
                .filter(|word| word.starts_with("cl_"))
                .map(String::from),
        );
    }
    assert!(names.len() > 60);
    let mut source =
        String::from("#if __OPENCL_VERSION__ == 300\nkernel void version_3(void) {}\n#endif\n");
    for name in names {
        source += &format!("#ifdef {name}\nkernel void has_{name}(void) {{}}\n#endif\n");
    }
    user.write("kernels/main.cl", source);
    for (options, products) in [("", &products[..]), (r#""-cl-std=CL3.0""#, &products[2..3])] {
        declare(&user, &format!("options: [{options}]"));
        let targets = Vec::from_iter(
            products
                .iter()
                .map(|(product, _)| format!("intel:{product}")),
        );
        build_for(&user, &targets.join(","))
            .succeeds()
            .lacks("warning");
        for (_, family) in products {
            let run = |embedded| {
                user.run(Intel)
                    .env("ProductFamilyOverride", family)
                    .env("CLBAKE_EMBEDDED", embedded)
                    .env("CLBAKE_CACHE", "off")
                    .succeeds()
                    .stdout
            };
            let (embedded, source) = (run("on"), run("off"));
            assert_eq!(
                embedded.lines().next().unwrap(),
                source.lines().next().unwrap().replace("Source", "Embedded"),
                "{embedded}"
            );
        }
    }
}

#[test]
fn a_device_that_differs_in_a_macro_that_the_source_uses_does_not_get_the_entry() {
    let user = Consumer::new("offline-differing");
    user.write(
        "kernels/outer.h",
        "#ifdef cl_khr_fp16\n#define VALUE 1\n#else\n#define VALUE 2\n#endif\n",
    );
    build_for(&user, "amd:gfx1100").succeeds().lacks("warning");
    let header = entries_in(&user.executable()).remove(0).header;
    let verdict = |extensions: &str| {
        let mut device = device(
            "AMD Accelerated Parallel Processing",
            "3635.0 (HSA1.1,LC)",
            "gfx1100",
        );
        device.identity.parts[3].1 = extensions.into();
        let rank = vendor::of(&device.identity).rank(&header.target, &header.reach, &device);
        rank.map(drop).map_err(|miss| miss.to_string())
    };
    assert_eq!(verdict("cl_khr_fp64 cl_khr_fp16 cl_any_other"), Ok(()));
    assert_eq!(
        verdict("cl_khr_fp64").unwrap_err(),
        "the binary is for cl_khr_fp16 `1`, this device has (none)"
    );
    assert!(
        verdict("cl_khr_fp16").unwrap_err().contains("cl_khr_fp64"),
        "doubles decide what a literal means"
    );
}

#[test]
fn what_could_differ_from_the_driver_leaves_a_target_out() {
    let user = Consumer::new("offline-left-out");
    user.set_value("__clang_major__");
    build_for(&user, ALL)
        .succeeds()
        .has("`p` was not precompiled for nvidia:sm_86, ")
        .has("the macro `__clang_major__`");
    assert_eq!(targets_in(&user.executable()), "");

    user.set_value("42");
    declare(&user, r#"options: ["-cl-nv-maxrregcount=32"]"#);
    build_for(&user, ALL).succeeds().has("for amd:gfx1100 and intel:tgllp: its offline compiler is not known to treat `-cl-nv-maxrregcount=32`");
    assert_eq!(
        targets_in(&user.executable()),
        "nvidia:compute_86 nvidia:sm_86"
    );

    user.write("kernels/outer.h", "#define VALUE ((double)out[1] / 3)\n");
    declare(
        &user,
        r#"requires: ["cl_khr_fp64"], devices: ["amd", "intel"]"#,
    );
    build_for(&user, ALL).succeeds().lacks("warning");
    assert_eq!(targets_in(&user.executable()), "amd:gfx1100");
}

#[test]
fn a_refused_entry_gives_way_to_the_next_in_rank() {
    let user = Consumer::new("offline-second");
    declare(&user, "");
    build_for(&user, "intel:tgllp,intel:skl").succeeds();
    user.run(Intel)
        .env("CLBAKE_EMBEDDED", "off")
        .succeeds()
        .has("stored in the cache");
    let cached = fs::read_dir(user.scratch().join("clbake"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let exact = Entry::open(&cached).unwrap();
    assert!(matches!(exact.header.target, Target::Device(_)));
    // Another product's code, in an entry for exactly this device.
    let other = entries_in(&user.executable())
        .into_iter()
        .find(|entry| entry.header.kind.ends_with("skl"))
        .unwrap();
    let wrong = other.with_header(exact.header.clone()).unwrap();
    user.write(
        &format!(
            "clbake/p.{}.{}.clbake",
            wrong.program.short(),
            wrong.key.short()
        ),
        wrong.bytes(),
    );
    build_for(&user, "intel:tgllp").succeeds();
    user.run(Intel)
        .succeeds()
        .has(r#"Embedded ["answer"]"#)
        .has("not Embedded: the driver refused the binary");
}
