use crate::{answer, fits};
use clbake::{Builder, Entry, ErrorKind, Origin};
use clbake_driver::describe_device;
use clbake_entry::{Header, Reach, Target};
use clbake_tests::Driver::{self, Oclgrind};
use clbake_tests::{Gpu, damaged, in_child};
use std::path::PathBuf;

fn fixture(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(format!("fixtures/v1-{name}.clbake"))
}

#[test]
fn an_entry_is_saved_read_and_loaded_back() {
    in_child(&Driver::ALL_FROM_DEBIAN, &[], |scratch| {
        let (gpu, path) = (Gpu::first(), scratch.join("chosen/answer.bin"));
        let builder = answer(42)
            .source("kernel void other(constant float4 *table, local uint *room, int count) {}");
        builder
            .load(&gpu.context)
            .unwrap()
            .entry()
            .unwrap()
            .write(&path)
            .unwrap();
        let entry = Entry::open(&path).unwrap();
        assert!(
            Entry::is_entry(entry.as_bytes())
                && !Entry::is_entry(b"poclbin\0")
                && entry.fits(&gpu.device()).is_ok()
        );
        assert_eq!(
            (entry.key(), entry.size() as u64),
            (
                builder.key(&gpu.context, gpu.device()).unwrap(),
                path.metadata().unwrap().len()
            )
        );
        let args = entry
            .kernels()
            .find(|kernel| kernel.name() == "other")
            .unwrap()
            .args()
            .unwrap();
        let args: Vec<_> = args
            .iter()
            .map(|arg| [arg.address_space(), arg.type_name(), arg.name()].join(" "))
            .collect();
        assert_eq!(
            args,
            [
                "constant float4* table",
                "local uint* room",
                "private int count"
            ]
        );
        let program = entry.load(&gpu.context).unwrap();
        assert_eq!(
            (program.origin(), gpu.answer(&program)),
            (Origin::Binary, 42)
        );
    });
}

#[test]
fn an_entry_has_the_drivers_word_on_what_clbake_cannot_read() {
    in_child(&Driver::ALL_FROM_DEBIAN, &[], |_| {
        let gpu = Gpu::first();
        let entry_with = |source| {
            answer(42)
                .source(source)
                .load(&gpu.context)
                .unwrap()
                .entry()
                .unwrap()
        };
        let sized = entry_with(
            "__attribute__((reqd_work_group_size(__builtin_ctz(16), 1, 1))) kernel void other() {}",
        );
        let other = sized
            .kernels()
            .find(|kernel| kernel.name() == "other")
            .unwrap();
        assert_eq!(other.required_local_size(), Some([4, 1, 1]));
        let unreadable =
            entry_with("kernel void other(global int *out, __typeof__(1 + 1) count) {}");
        assert!(
            unreadable
                .kernels()
                .find(|kernel| kernel.name() == "other")
                .unwrap()
                .args()
                .is_none()
        );
    });
}

#[test]
fn another_drivers_entry_never_reaches_the_driver() {
    in_child(&[Oclgrind], &[], |_| {
        let (gpu, entry) = (Gpu::first(), Entry::open(fixture("pocl")).unwrap());
        assert!(
            entry
                .fits(&gpu.device())
                .unwrap_err()
                .to_string()
                .contains("is for platform `Portable Computing Language`")
        );
        assert_eq!(
            entry.load(&gpu.context).unwrap_err().kind(),
            ErrorKind::Entry
        );
    });
}

#[test]
fn entries_of_format_1_open_whole_and_keep_their_keys() {
    for (name, kind, parts) in [
        ("pocl", "PoCL work-group code", 4),
        ("oclgrind", "plain binary", 1),
        ("nvidia", "cubin for sm_90", 2),
    ] {
        let entry = clbake_entry::Entry::open(&fixture(name)).unwrap();
        assert!(entry.header.kind.starts_with(kind), "{}", entry.header.kind);
        assert_eq!(
            entry
                .labels()
                .map(|label| entry.part(label).unwrap().len())
                .filter(|length| *length > 0)
                .count(),
            parts
        );
        assert_eq!(
            entry
                .header
                .kernels
                .iter()
                .map(|kernel| &*kernel.name)
                .collect::<Vec<_>>(),
            ["answer", "second"]
        );
        assert_eq!(
            entry.header.kernels[0].args.as_ref().unwrap().list()[0].resolved_type,
            "global int*"
        );
        assert_eq!(
            entry.header.target.key(entry.program),
            entry.key,
            "stored entries would no longer be found"
        );
        assert_eq!(
            entry.with_header(entry.header.clone()).unwrap().bytes(),
            entry.bytes()
        );
    }
}

/// They come from a build of the n-body example, with `CLBAKE_CACHE_DIR` and `CLBAKE_TARGETS` set.
#[test]
fn entries_of_format_2_open_whole_and_keep_their_keys() {
    for (name, target) in [
        ("pocl", None),
        ("nvidia", Some("nvidia:sm_90")),
        ("amd", Some("amd:gfx1030")),
        ("intel", Some("intel:tgllp")),
    ] {
        let path = fixture(name).with_file_name(format!("v2-{name}.clbake"));
        let entry = clbake_entry::Entry::open(&path).unwrap();
        let header = &entry.header;
        match (&header.target, &header.reach) {
            (Target::Offline(found), Reach::Offline(_)) => {
                assert_eq!(Some(&*found.to_string()), target)
            }
            (Target::Device(_), Reach::Exact) => assert_eq!(target, None),
            other => panic!("{other:?}"),
        }
        assert_eq!(header.name, "energy");
        assert_eq!(header.kernels[0].name, "sum");
        assert_eq!(header.types.as_ref().unwrap().findings, []);
        assert_eq!(header.target.key(entry.program), entry.key);
        assert!(entry.labels().count() > 0);
        for label in entry.labels() {
            assert!(!entry.part(label).unwrap().is_empty(), "{name}: {label}");
        }
    }
}

fn fixture_program() -> Builder {
    Builder::new("fixture")
        .define("VALUE", 42)
        .option("-w")
        .key_part("v1")
        .header("second.h", "kernel void second(local float4 *room) {}")
        .source("kernel void answer(global int *out) { out[get_global_id(0)] = VALUE; }\n#include \"second.h\"")
}

#[test]
fn a_program_keeps_the_digest_that_format_1_gave_it() {
    in_child(&[Oclgrind], &[], |_| {
        let (gpu, stored) = (
            Gpu::first(),
            clbake_entry::Entry::open(&fixture("oclgrind")).unwrap(),
        );
        let key = describe_device(gpu.device().id())
            .unwrap()
            .identity
            .key(stored.program);
        assert_eq!(
            fixture_program()
                .key(&gpu.context, gpu.device())
                .unwrap()
                .to_string(),
            key.to_string()
        );
    });
}

/// For a new format version: `FIXTURE=path PLATFORM=name`, with `--ignored`.
#[test]
#[ignore = "writes a fixture"]
fn write_a_fixture() {
    let gpu = Gpu::of_platform(&std::env::var("PLATFORM").unwrap());
    let program = fixture_program()
        .cache(clbake::CacheMode::Off)
        .load(&gpu.context)
        .unwrap();
    assert_eq!(gpu.answer(&program), 42);
    let (room, second) = (16, program.kernel("second").unwrap());
    unsafe {
        clbake::opencl3::kernel::ExecuteKernel::new(&second)
            .set_arg_local_buffer(room)
            .set_global_work_size(1)
            .enqueue_nd_range(&gpu.queue)
    }
    .unwrap()
    .wait()
    .unwrap();
    program
        .entry()
        .unwrap()
        .write(std::env::var("FIXTURE").unwrap())
        .unwrap();
}

#[test]
fn any_damage_is_found() {
    let (bytes, mut rng) = (
        std::fs::read(fixture("oclgrind")).unwrap(),
        fastrand::Rng::with_seed(1),
    );
    for index in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[index] ^= 1 << (index % 8);
        assert!(
            Entry::from_bytes(flipped).is_err() && Entry::from_bytes(&bytes[..index]).is_err(),
            "byte {index}"
        );
    }
    assert!((0..5000).all(|_| Entry::from_bytes(damaged(&bytes, &mut rng)).is_err()));
}

#[test]
fn a_portable_entry_fits_its_architecture_with_a_driver_no_older() {
    let exact = clbake_entry::Entry::open(&fixture("nvidia")).unwrap();
    let reach = Reach::Portable(vec!["cl_khr_fp16".into()]);
    let made_on = exact.header.target.identity().unwrap();
    let portable = exact
        .with_header(Header {
            reach,
            ..exact.header.clone()
        })
        .unwrap();
    let other = |part: &str, value: &str| {
        let mut identity = made_on.clone();
        identity
            .parts
            .iter_mut()
            .find(|(name, _)| name == part)
            .unwrap()
            .1 = value.into();
        identity
    };
    let extensions = made_on.get("extensions");
    for device in [
        other("device", "Another card"),
        other("driver version", "1000.1"),
        other("extensions", &format!("{extensions} cl_new")),
    ] {
        assert!(fits(&portable, &device).is_ok() && fits(&exact, &device).is_err());
    }
    for (part, value) in [
        ("driver version", "99.999.9"),
        ("architecture", "sm_80"),
        ("extensions", &format!("{extensions} cl_khr_fp16")),
        ("address bits", "32"),
    ] {
        assert!(
            fits(&portable, &other(part, value))
                .unwrap_err()
                .to_string()
                .contains(part)
        );
    }
}

#[test]
fn the_three_bits_that_format_1_missed_are_found_in_a_new_entry() {
    let old = clbake_entry::Entry::open(&fixture("oclgrind")).unwrap();
    let new = old
        .with_header(Header {
            name: "renamed".into(),
            ..old.header.clone()
        })
        .unwrap();
    assert_eq!(new.part("binary").unwrap(), old.part("binary").unwrap());
    let unnoticed = |bytes: &[u8]| {
        let damaged_at = |word: usize| {
            let mut bytes = bytes.to_vec();
            for at in [word + 7, word + 35, word + 39] {
                bytes[at] ^= 0x80;
            }
            bytes
        };
        (0..bytes.len() - 40)
            .filter(|word| Entry::from_bytes(damaged_at(*word)).is_ok())
            .count()
    };
    assert!(unnoticed(old.bytes()) > 0);
    assert_eq!(unnoticed(new.bytes()), 0);
}

#[test]
fn panther_lakes_code_from_an_ocloc_before_25_44_is_stale() {
    use clbake_entry::{Reach, Target};
    let fixture = clbake_tests::checkout().join("tests/suite/fixtures/v2-intel.clbake");
    let stored = clbake_entry::Entry::open(&fixture).unwrap();
    let check = |chip: &str, ocloc: &str| {
        let mut header = stored.header.clone();
        let (Target::Offline(target), Reach::Offline(conditions)) =
            (&mut header.target, &mut header.reach)
        else {
            panic!("the fixture is not an offline entry");
        };
        target.architecture = chip.into();
        conditions.least_driver_version = ocloc.into();
        stored.with_header(header).unwrap().check_compiler()
    };
    let stale = check("ptl-h", "25.40").unwrap_err().to_string();
    assert!(stale.contains("sound only from ocloc 25.44"), "{stale}");
    assert_eq!(
        [check("ptl-u", "25.44"), check("lnl-m", "24.35")],
        [Ok(()), Ok(())]
    );
}
