//! An offline entry goes only to devices whose own compiler would have made the same program.

use crate::offline::{build_for, declare, declare_cases, device, entries_in, on_amd, targets_in};
use clbake_driver::vendor;
use clbake_entry::{Entry, Reach, Target};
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
    user.set_value("CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE + __amdgcn_feature_xnack__");
    declare(&user, r#"options: ["-cl-std=CL2.0"]"#);
    build_for(&user, "amd:gfx90a,amd:gfx1100")
        .succeeds()
        .has("`p` was not precompiled for amd:gfx90a and amd:gfx1100: it depends on ")
        .has("`__amdgcn_feature_xnack__`, `CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE`")
        .lacks("clang");
    assert_eq!(targets_in(&user.executable()), "");
    let remedy = "defines: { CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE: 9, __amdgcn_feature_xnack__: 0 }";
    declare(&user, &format!(r#"options: ["-cl-std=CL2.0"], {remedy}"#));
    build_for(&user, "amd:gfx1100").succeeds().lacks("warning");
    assert_eq!(targets_in(&user.executable()), "amd:gfx1100");

    user.set_value("42");
    declare(&user, r#"options: ["-cl-nv-maxrregcount=32"]"#);
    build_for(&user, ALL).succeeds().has("for amd:gfx1100 and intel:tgllp: its offline compiler is not known to treat `-cl-nv-maxrregcount=32`");
    assert_eq!(
        targets_in(&user.executable()),
        "nvidia:compute_86 nvidia:sm_86"
    );
}

#[test]
fn a_missing_extension_is_one_warning_whose_remedy_works() {
    let user = Consumer::new("offline-doubles");
    let uses =
        "double a(int x) { return x; }\ndouble b(int x) { return x; }\n#define VALUE a(1) + b(2)\n";
    user.write("kernels/outer.h", uses);
    let targets = "amd:gfx1100,intel:tgllp,intel:adl-p";
    let said = build_for(&user, targets).succeeds();
    said.has("rejected by intel:tgllp and intel:adl-p; ")
        .has(r#"add `requires: ["cl_khr_fp64"]`"#);
    assert_eq!(said.text.matches("-->").count(), 1, "{}", said.text);

    declare(&user, r#"requires: ["cl_khr_fp64"]"#);
    build_for(&user, targets).succeeds().lacks("warning");
    assert_eq!(targets_in(&user.executable()), "amd:gfx1100");

    // It would compile, and no device would take it.
    user.write("kernels/outer.h", "#define VALUE 1\n");
    declare(&user, r#"requires: ["cl_intel_subgroups", "cl_khr_fp64"]"#);
    build_for(&user, targets).succeeds().has("`p` gets no entry for amd:gfx1100, intel:tgllp and intel:adl-p: it requires cl_intel_subgroups and cl_khr_fp64");
    assert_eq!(targets_in(&user.executable()), "");
}

#[test]
fn valid_programs_reach_every_vendor_whatever_their_names() {
    let user = Consumer::new("offline-reach");
    let names = [
        "amd_media",
        "listed_but_not_defined",
        "old_chip",
        "own_function_name",
        "own_switch",
        "pasted_name",
        "shared_with_cuda",
        "storage_class",
        "compilers_version",
    ];
    let files = names.map(|name| format!("reach/{name}"));
    declare_cases(&user, &files.each_ref().map(|file| (&**file, "")));
    build_for(&user, ALL)
        .succeeds()
        .lacks("not precompiled")
        .lacks("rejected");
    for said in [
        on_amd(&user, "gfx1100", &user.executable()).succeeds(),
        user.run(Intel).succeeds(),
    ] {
        for name in names {
            said.has(&format!("{name} Embedded"));
        }
    }
    let entries = entries_in(&user.executable());
    assert_eq!(entries.len(), names.len() * 4);
    for entry in entries
        .iter()
        .filter(|entry| entry.header.target.to_string().starts_with("nvidia"))
    {
        let Reach::Offline(conditions) = &entry.header.reach else {
            panic!("it is no offline entry")
        };
        let asked = |name: &str| name == "cl_khr_fp64" || name.starts_with("cl_amd_");
        assert!(
            conditions.macros.iter().all(|seen| asked(&seen.name)),
            "{conditions:?}"
        );
    }
}

#[test]
fn amds_runtime_gets_the_code_that_its_own_reading_gives() {
    let user = Consumer::new("offline-readings");
    let text =
        "#ifdef __gfx1100__\n#define VALUE 0x1234567\n#else\n#define VALUE 0x7654321\n#endif\n";
    user.write("kernels/outer.h", text);
    let program = r#"clbake::cl_program! { mod p { sources: ["kernels/main.cl"] } }"#;
    let body = r#"let program = p::PROGRAM.load(&clbake::Gpu::open().unwrap()).unwrap();
        use clbake::opencl3::program::{CL_PROGRAM_BINARIES, get_program_info};
        let binary = &Vec::<Vec<u8>>::from(get_program_info(program.raw().unwrap(), CL_PROGRAM_BINARIES).unwrap())[0];
        let has = |value: u32| binary.windows(4).any(|bytes| bytes == value.to_le_bytes());
        println!("{} {} {}", program.origin(), has(0x1234567), has(0x7654321));"#;
    user.main(program, body);
    build_for(&user, "amd:gfx1100").succeeds().lacks("warning");
    assert_eq!(entries_in(&user.executable())[0].labels().count(), 2);
    let run = |embedded| {
        on_amd(&user, "gfx1100", &user.executable())
            .env("CLBAKE_EMBEDDED", embedded)
            .succeeds()
    };
    run("on").has("Embedded false true");
    run("off").has("Source false true");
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
