//! Programs that meet a limit of a chip, a linker or a compiler. Each file's first line says what is expected.

use crate::command::clbake;
use crate::offline::{
    build_for, declare_cases, device, entries_in, newer_compilers, ranked, targets_in,
};
use clbake_entry::{Entry, Figure, Header, OfflineTarget, Target};
use clbake_tests::Driver::{Intel, Pocl};
use clbake_tests::{Consumer, Run};
use object::{File, Object, ObjectSection};

const TARGETS: &str = "nvidia:sm_75,nvidia:sm_86,amd:gfx1100,intel:tgllp";

fn section(entry: &Entry, name: &str) -> Vec<u8> {
    let binary = entry.part("binary").unwrap();
    let file = File::parse(&*binary).unwrap();
    file.section_by_name(name).unwrap().data().unwrap().into()
}

#[test]
fn code_that_does_not_link_or_fit_is_rejected_by_every_vendor() {
    let user = Consumer::new("offline-unloadable");
    declare_cases(
        &user,
        &[("limits/missing_function", ""), ("limits/huge_local", "")],
    );
    let everyone =
        "rejected by nvidia:sm_75, nvidia:sm_86, nvidia:compute_75, amd:gfx1100 and intel:tgllp";
    for mode in ["try", "check"] {
        let said = build_for(&user, TARGETS)
            .env("CLBAKE_PRECOMPILE", mode)
            .fails();
        said.has("error: 'elsewhere' is used, and is defined nowhere")
            .has("--> kernels/missing_function.cl:2:5")
            .has(&format!("`missing_function` was {everyone}"))
            .has("error: local memory (409600) exceeds limit (65536) in 'answer'")
            .has("--> kernels/huge_local.cl:2:13")
            .has("`huge_local` was rejected by amd:gfx1100 and intel:tgllp")
            .has("49152 max");
    }

    declare_cases(&user, &[("limits/missing_function", "")]);
    let mut beside_pocl = user.build(&[Pocl]);
    beside_pocl
        .env("CLBAKE_TARGETS", "intel:tgllp")
        .fails()
        .has("rejected by intel:tgllp");
}

#[test]
fn a_limit_of_some_targets_costs_only_those_and_is_named() {
    let user = Consumer::new("offline-limits");
    let cases = |sizes: &'static str| {
        [
            ("limits/big_local", ""),
            ("limits/new_instruction", r#"devices: ["nvidia"]"#),
            ("limits/wide_group", sizes),
            ("limits/division", r#"devices: ["intel"]"#),
        ]
    };
    declare_cases(&user, &cases("local_sizes: [[32, 32]]"));
    build_for(&user, TARGETS)
        .succeeds()
        .has("uses too much shared data (61444 bytes, 49152 max)")
        .has("`big_local` was rejected by nvidia:sm_75, nvidia:sm_86 and nvidia:compute_75\n")
        .has("Feature 'redux' requires .target sm_80 or higher")
        .has("--> kernels/new_instruction.cl:2:13")
        .has("[32, 32] has 1024 work-items, and the code of `answer` for amd:gfx1100 allows 256")
        .has("for intel:tgllp allows 512")
        .has("--> kernels/wide_group.cl:2:13");
    let entries = entries_in(&user.executable());
    let of = |name: &str| {
        Vec::from_iter(
            entries
                .iter()
                .filter(|entry| entry.header.name == name)
                .cloned(),
        )
    };
    let targets = |name| {
        Vec::from_iter(of(name).iter().map(|entry| entry.header.target.to_string())).join(" ")
    };
    assert_eq!(targets("big_local"), "amd:gfx1100 intel:tgllp");
    assert_eq!(targets("new_instruction"), "nvidia:sm_86 nvidia:compute_86");
    for later in ["sm_90", "sm_120"] {
        assert_eq!(
            ranked(
                &of("new_instruction"),
                &device("NVIDIA CUDA", "580.1", later)
            )
            .len(),
            1
        );
    }
    assert_eq!(
        of("big_local")[1].header.figures[0].get(Figure::LocalBytes),
        Some(61440)
    );

    // The option only makes the runtime hand out the format that entries have.
    user.run(Intel)
        .env("InjectInternalBuildOptions", "-cl-intel-allow-zebin")
        .succeeds()
        .has("division Source");
    let cached = user.scratch().join("clbake").read_dir().unwrap().flatten();
    let mut cached = cached.filter_map(|item| Entry::open(&item.path()).ok());
    let own = cached
        .find(|entry| entry.header.name == "division")
        .unwrap();
    assert!(section(&own, ".text.answer") == section(&of("division")[0], ".text.answer"));

    declare_cases(&user, &cases("local_sizes: [[32, 32], [16, 16]]"));
    build_for(&user, TARGETS).succeeds().lacks("work-items");
}

#[test]
fn rdna4_gets_code_only_from_a_compiler_with_its_hazard_waits() {
    const S_WAIT_ALU: u32 = 0xbf88;
    let user = Consumer::new("offline-hazard");
    declare_cases(&user, &[("limits/hazard", "")]);
    let targets = "amd:gfx942,amd:gfx1100,amd:gfx1200,amd:gfx1201";
    build_for(&user, targets)
        .succeeds()
        .has("no compiler for amd:gfx1200 and amd:gfx1201: its code is sound only from clang 21")
        .has("no compiler for amd:gfx942: its code is sound only from clang 20");
    assert_eq!(targets_in(&user.executable()), "amd:gfx1100");
    let by_clang_19 = entries_in(&user.executable()).remove(0);

    build_for(&user, targets)
        .env("CONDA_PREFIX", newer_compilers())
        .succeeds()
        .lacks("warning");
    let entries = entries_in(&user.executable());
    let compilers = Vec::from_iter(
        entries
            .iter()
            .map(|entry| &entry.header.compiler.as_ref().unwrap()[..8]),
    );
    assert_eq!(compilers, ["clang 21", "clang 19", "clang 21", "clang 21"]);
    for entry in &entries[2..] {
        let code = section(entry, ".text");
        let words = code.as_chunks::<4>().0;
        assert!(
            words
                .iter()
                .any(|word| u32::from_le_bytes(*word) >> 16 == S_WAIT_ALU)
        );
    }

    // As the earlier release baked them, with no word of their compiler.
    let bake = |entry: &Entry, chip: &str| {
        let target = OfflineTarget {
            vendor: "amd".into(),
            architecture: chip.into(),
        };
        let header = Header {
            target: Target::Offline(target),
            compiler: None,
            ..entry.header.clone()
        };
        let entry = entry.with_header(header).unwrap();
        let name = format!(
            "clbake/hazard.{}.{}.clbake",
            entry.program.short(),
            entry.key.short()
        );
        user.write(&name, entry.bytes());
        name
    };
    let (unsound, sound) = (bake(&by_clang_19, "gfx1200"), bake(&entries[3], "gfx1201"));
    user.build(&[]).succeeds().has(&format!(
        "{unsound} is not used: the entry is stale: clang 19 made it"
    ));
    assert_eq!(targets_in(&user.executable()), "amd:gfx1201");
    clbake(&user, &[], "bake --check")
        .fails()
        .has(&format!("stale: {unsound}"))
        .lacks(&sound);
    clbake(&user, &[], &format!("inspect {unsound}"))
        .succeeds()
        .has("amd:gfx1200");
}
