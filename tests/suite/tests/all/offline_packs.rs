//! Sibling chips' entries share their bytes in an executable.

use crate::command::clbake;
use crate::offline::{build_for, declare, entries_in, on_amd, targets_in, with_compilers};
use clbake_entry::{Entry, PACK_MAGIC};
use clbake_tests::Driver::Intel;
use clbake_tests::{Consumer, Run};
use std::fs;

const TARGETS: &str = "amd:gfx1030,amd:gfx1100,intel:adl-p,intel:tgllp";

/// Its table does not deflate, so only sharing can shrink it.
fn with_a_large_table(name: &str) -> Consumer {
    let user = Consumer::new(name);
    let mut random = fastrand::Rng::with_seed(1);
    let numbers = Vec::from_iter((0..12_000).map(|_| format!("{}u", random.u32(..))));
    let kernel = "kernel void look_up(global uint *at) { *at = table[*at]; }";
    let text = format!(
        "constant uint table[] = {{ {} }};\n{kernel}\n",
        numbers.join(",\n")
    );
    user.write("kernels/main.cl", text);
    declare(&user, "");
    user
}

fn both_runtimes_load(user: &Consumer) {
    let embedded = r#"Embedded ["look_up"]"#;
    on_amd(user, "gfx1100", &user.executable())
        .succeeds()
        .has(embedded);
    user.run(Intel).succeeds().has(embedded);
}

#[test]
fn packed_entries_are_smaller_and_give_the_compilers_bytes() {
    let user = with_a_large_table("offline-packs");
    build_for(&user, TARGETS).succeeds().lacks("warning");
    both_runtimes_load(&user);
    let made = Vec::from_iter(
        user.out_files("clbake")
            .iter()
            .map(|path| Entry::open(path).unwrap()),
    );
    let embedded = entries_in(&user.executable());
    assert_eq!((made.len(), embedded.len()), (4, 4));
    for entry in &embedded {
        let original = made.iter().find(|made| made.key == entry.key).unwrap();
        assert_eq!(entry.header, original.header);
        assert!(entry.part("binary").unwrap() == original.part("binary").unwrap());
    }
    let size = |entries: &[Entry]| entries.iter().map(|entry| entry.stored_size).sum::<usize>();
    assert!(size(&embedded) * 10 < size(&made) * 6);

    for pack in user.out_files("pack") {
        fs::write(pack, "damaged").unwrap();
    }
    build_for(&user, TARGETS).succeeds().lacks("warning");
    assert_eq!(size(&entries_in(&user.executable())), size(&embedded));

    let copy = user.scratch().join("copy");
    let verify = |bytes: &[u8]| {
        fs::write(&copy, bytes).unwrap();
        let mut command = clbake(&user, &[], "verify");
        command.arg(&copy).args(["--expect", TARGETS]);
        command
    };
    let mut bytes = fs::read(user.executable()).unwrap();
    verify(&bytes).succeeds();
    let start = [&PACK_MAGIC[..], &embedded[0].program.bytes].concat();
    let pack = bytes
        .windows(start.len())
        .position(|window| window == start)
        .unwrap();
    bytes[pack + 20_000] ^= 1;
    verify(&bytes).fails().has("its entry is damaged");
}

#[test]
fn a_baked_entry_serves_after_the_one_that_it_was_packed_against_is_gone() {
    let user = with_a_large_table("offline-packs-baked");
    with_compilers(clbake(&user, &[], "bake"))
        .env("CLBAKE_TARGETS", TARGETS)
        .succeeds();
    build_for(&user, TARGETS).succeeds();
    assert_eq!(user.out_files("pack").len(), 2);
    both_runtimes_load(&user);

    clbake(&user, &[], "drop amd:gfx1030").succeeds();
    user.build(&[]).succeeds();
    assert_eq!(
        targets_in(&user.executable()),
        "amd:gfx1100 intel:adl-p intel:tgllp"
    );
    both_runtimes_load(&user);
}
