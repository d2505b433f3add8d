//! Compares which macros each side defines, and checks that the device takes an entry that depends on all.

use crate::{compilers, exit_code, runtime, task};
use clbake_build::__private::{Compiler, Goal, Pool, Task};
use clbake_driver::finishing::Failure;
use clbake_entry::{Entry, Reach};
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::ExitCode;

fn probe(names: &BTreeSet<String>, options: &[String]) -> Task {
    let mut text = String::from("kernel void always(void) {}\n");
    for name in names {
        text += &format!("#ifdef {name}\nkernel void has_{name}(void) {{}}\n#endif\n");
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("probe.cl");
    fs::write(&file, text).unwrap();
    task(&file, options).unwrap()
}

pub fn compare(pool: &Pool, target: &str, names: &Path, options: &[String]) -> ExitCode {
    let device = runtime::build(target, &probe(&BTreeSet::new(), options), &[]).device;
    let text = fs::read_to_string(names).unwrap() + " " + device.identity.get("extensions");
    let mut names: BTreeSet<String> = text.split_whitespace().map(String::from).collect();
    names.extend(device.features.iter().cloned());

    let compiler = compilers(pool, target).remove(0);
    let entry = loop {
        match compiler.compile(pool, &probe(&names, options), Goal::Entry) {
            Ok(output) => break Entry::verify(output.bytes.into()).unwrap(),
            // clbake knows that it cannot count on these.
            Err(Failure::LeftOut(cause)) => {
                let known: Vec<String> = cause
                    .split('`')
                    .filter_map(|name| names.take(name))
                    .collect();
                assert!(!known.is_empty(), "{cause}");
                println!("known to differ: {}", known.join(" "));
            }
            Err(failure) => panic!("{failure:?}"),
        }
    };
    let (own, _) = runtime::build(target, &probe(&names, options), &[])
        .built
        .unwrap();
    let own = BTreeSet::from_iter(own);
    let offline: BTreeSet<String> = entry
        .header
        .kernels
        .iter()
        .map(|kernel| kernel.name.clone())
        .collect();
    let mut faults = Vec::new();
    for kernel in own.symmetric_difference(&offline) {
        let side = if own.contains(kernel) {
            "runtime"
        } else {
            "offline compiler"
        };
        faults.push(format!(
            "only the {side} defines {}",
            &kernel["has_".len()..]
        ));
    }
    let Reach::Offline(conditions) = &entry.header.reach else {
        panic!("the entry is not an offline one");
    };
    for condition in &conditions.macros {
        let answer = device.macro_value(&condition.name).unwrap();
        if answer != condition.value {
            faults.push(format!("the device answers {answer:?} to {condition:?}"));
        }
    }
    for fault in &faults {
        println!("{fault}");
    }
    println!(
        "{} of {} names are defined; {} faults",
        own.len() - 1,
        names.len(),
        faults.len()
    );
    exit_code(faults.is_empty())
}
