//! The field `vendors`, and its twins in `Builder`.

use crate::command::clbake;
use crate::offline::{build_for, entries_in, on_amd, with_compilers};
use clbake_entry::{Entry, GPU_VENDORS, Identity};
use clbake_tests::Driver::{Intel, Oclgrind};
use clbake_tests::{Consumer, Run};
use std::process::Command;

/// The name of its second kernel tells the value of `TILE`.
const KERNELS: &str = "#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
kernel void answer(global WORD *out) { out[get_global_id(0)] = TILE; }
kernel void JOIN(tile_, TILE)(void) {}
";

const BODY: &str = r#"
    let gpu = clbake::Gpu::open().unwrap();
    let show = |label: &str, builder: clbake::Builder| {
        let program = builder.load(&gpu).unwrap();
        let names = program.kernels().unwrap().into_keys().collect::<Vec<_>>();
        println!("{label}: {} {} {:?}", program.origin(), names[1], program.builds()[0].options());
        program
    };
    let program = show("declared", p::PROGRAM.builder());
    match p::Kernels::new(&program) {
        Ok(kernels) => {
            let out = gpu.zeros(1).unwrap();
            let launched = unsafe { kernels.answer.launch(&gpu, clbake::Grid::groups([0, 0]), p::AnswerArgs { out: &out }) };
            println!("launch: {:?}", launched.map(drop).map_err(|error| error.to_string()));
        }
        Err(error) => println!("{:?}", error.kind()),
    }
    show("listed", p::PROGRAM.define("TILE", 8));
    show("other", p::PROGRAM.define("TILE", 5));
    let twin = clbake::Builder::new("twin").source(include_str!("../kernels/main.cl")).define("WORD", "int").define("TILE", 1);
    let twin = twin.vendor_define("amd", "TILE", 2).vendor_option("intel", "-DTILE=3").vendor_option("amd", "-O2");
    show("twin", twin.clone());
    show("twin again", twin.clone().define("TILE", 4));
    println!("{}", twin.vendor_option("arm", "-w").load(&gpu).unwrap_err());
    clbake::warm_up(&gpu, [p::PROGRAM], |step| println!("warm {} of {}", step.done(), step.total())).unwrap();
"#;

#[test]
fn each_vendor_gets_its_own_defines_options_and_sizes_on_every_route() {
    let user = Consumer::new("offline-vendors");
    user.write("kernels/main.cl", KERNELS);
    let declaration = r#"clbake::cl_program! { mod p {
        sources: ["kernels/main.cl"], defines: { TILE: 8, WORD: "int" }, options: ["-w"], local_sizes: [[1, 1, 2]],
        vendors: {
            nvidia: { options: ["-cl-nv-maxrregcount=32"], defines: { TILE: 32 } },
            amd: { options: ["-O3"], defines: { TILE: [16, 8] }, local_sizes: [[16, 16]] },
            intel: { options: ["-cl-intel-greater-than-4GB-buffer-required", "-DWORD=long"] },
        }
    } }"#;
    user.main(declaration, BODY);
    let targets = "nvidia:sm_86,amd:gfx1100,intel:tgllp";
    let said = build_for(&user, targets)
        .env("CLBAKE_PRECOMPILE", "require")
        .succeeds();
    said.has("typed launches will be refused on intel's devices: there `answer` takes `global long* out`");
    assert_eq!(said.text.matches("-->").count(), 1, "{}", said.text);
    let entries = entries_in(&user.executable());
    let nvidias = entries
        .iter()
        .find(|entry| entry.header.target.to_string() == "nvidia:sm_86")
        .unwrap();
    assert_eq!(nvidias.header.options, ["-w", "-cl-nv-maxrregcount=32"]);
    assert_eq!(
        (entries.len(), &*nvidias.header.kernels[1].name),
        (8, "tile_32")
    );
    let mut verify = clbake(&user, &[], &format!("verify --expect {targets}"));
    verify.arg(user.executable()).succeeds().lacks("excused");

    let amd = |embedded| {
        on_amd(&user, "gfx1100", &user.executable())
            .env("CLBAKE_EMBEDDED", embedded)
            .succeeds()
    };
    amd("on")
        .has(r#"declared: Embedded tile_16 ["-w", "-O3"]"#)
        .has("launch: Ok")
        .has("listed: Embedded tile_8")
        .has(r#"other: Source tile_5 ["-w", "-O3"]"#)
        .has(r#"twin: Source tile_2 ["-O2"]"#)
        .has("twin again: Source tile_4")
        .has("unknown vendor \"arm\"")
        .has("warm 2 of 2");
    amd("off")
        .has(r#"declared: Source tile_16 ["-w", "-O3"]"#)
        .has("other: Cache tile_5");
    user.run(Intel)
        .succeeds()
        .has(r#"declared: Embedded tile_8 ["-w", "-cl-intel-greater"#)
        .has("Signature")
        .has("twin: Source tile_3 []");
    user.run(Oclgrind)
        .succeeds()
        .has(r#"declared: Source tile_8 ["-w"]"#)
        .has("each declared local size has more dimensions")
        .has("twin: Source tile_1")
        .has("warm 1 of 1");

    let command = |arguments| {
        with_compilers(clbake(&user, &[], arguments))
            .env("CLBAKE_TARGETS", targets)
            .succeeds()
    };
    command("bake").has("8 entries written");
    command("bake --check");
}

/// On AMD, 8 is rejected and 512 cannot be launched. Only `TS` 32 with AMD's `WIDE` has another export.
const TILED: &str = "#if defined(__AMDGCN__) && TS == 8
#error too small here
#endif
#define SHARED (TS == 32 && WIDE)
#if SHARED
#define KIND 2
#else
#define KIND 1
#endif
kernel void answer(global int *out) { out[get_local_id(0)] = TS; }
";

const TILED_BODY: &str = r#"
    let gpu = clbake::Gpu::open().unwrap();
    for builder in p::PROGRAM.combinations(&gpu).unwrap() {
        let defines: String = builder.defines().map(|(name, value)| format!("{name}={value} ")).collect();
        print!("{defines}{}, ", builder.load(&gpu).unwrap().origin());
    }
    println!("\n16 is {}", p::PROGRAM.define("TS", 16).load(&gpu).unwrap().origin());
    println!("{}", p::PROGRAM.define("TS", 32).load(&gpu).map_or_else(|error| error.to_string(), |_| "loads".into()));
    clbake::warm_up(&gpu, [p::PROGRAM], |_| {}).unwrap();
"#;

#[test]
fn a_common_value_stays_embedded_where_a_vendor_replaces_it_and_is_never_owed() {
    let user = Consumer::new("inherited-values");
    user.manifest("[package.metadata.clbake]\ntargets = [\"amd:gfx1100\"]");
    user.write("kernels/main.cl", TILED);
    let declaration = r#"clbake::cl_program! { mod p {
        sources: ["kernels/main.cl"], defines: { TS: [16, 32, 8, 512], WIDE: 0 }, local_sizes: [[TS]], export: [KIND],
        vendors: { amd: { defines: { TS: 64, WIDE: 1 } } },
    } }"#;
    user.main(declaration, TILED_BODY);
    let required = |mut build: Command| {
        build.env("CLBAKE_TARGETS", "amd:gfx1100");
        build.env("CLBAKE_PRECOMPILE", "require").succeeds()
    };
    let command = |arguments: &str| with_compilers(clbake(&user, &[], arguments)).succeeds();
    let verify = format!("verify {}", user.executable().display());
    required(with_compilers(user.build(&[])))
        .has("too small here")
        .has("only a `.define` can choose it there")
        .has("the local size [512] has 512 work-items");
    command(&verify)
        .has("the compiler rejected the program: too small here")
        .has("its smallest local size, [512]")
        .has("none is owed");
    on_amd(&user, "gfx1100", &user.executable())
        .succeeds()
        .has("TS=64 WIDE=1 Embedded, TS=16 WIDE=1 Embedded, TS=512 WIDE=1 Embedded, TS=64 WIDE=0 Embedded, TS=16 WIDE=0 Embedded, TS=32 WIDE=0 Embedded, TS=512 WIDE=0 Embedded, \n")
        .has("16 is Embedded")
        .has("`KIND` is exported as 1, and is 2");

    // A folder with only AMD's own combination still meets every demand, with no compiler.
    command("bake").has("8 entries written");
    for file in user.root.join("clbake").read_dir().unwrap() {
        let path = file.unwrap().path();
        let own = [("TS", "64"), ("WIDE", "1")].map(|(name, value)| (name.into(), value.into()));
        if Entry::open(&path).is_ok_and(|entry| entry.header.defines != Some(own.to_vec())) {
            std::fs::remove_file(path).unwrap();
        }
    }
    command("bake --check").has("1 not owed");
    let mut build = user.build(&[]);
    build.env("ROCM_PATH", user.scratch().join("no-rocm"));
    required(build).lacks("no compiler");
    command(&verify).has("`cargo clbake bake` makes one");
}

#[test]
fn a_device_counts_by_whose_driver_it_is() {
    let vendor = |platform: &str, kind: &str| {
        let parts = [("platform", platform), ("type", kind), ("vendor", "AMD")];
        Identity {
            parts: parts
                .map(|(name, value)| (name.into(), value.into()))
                .into(),
        }
        .gpu_vendor()
    };
    for (name, platform) in GPU_VENDORS {
        assert_eq!(vendor(platform, "gpu"), Some(name));
    }
    assert_eq!(vendor("Intel(R) OpenCL Graphics", "gpu"), Some("intel"));
    assert_eq!(vendor("Intel(R) OpenCL", "cpu"), None);
    assert_eq!(vendor("rusticl", "gpu"), None);
}
