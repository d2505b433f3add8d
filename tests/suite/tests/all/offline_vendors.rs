//! The field `vendors`, and its twins in `Builder`.

use crate::command::clbake;
use crate::offline::{build_for, entries_in, on_amd, with_compilers};
use clbake_entry::{GPU_VENDORS, Identity};
use clbake_tests::Driver::{Intel, Oclgrind};
use clbake_tests::{Consumer, Run};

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
        (5, "tile_32")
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
    command("bake").has("5 entries written");
    command("bake --check");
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
