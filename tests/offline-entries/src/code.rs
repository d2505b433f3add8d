//! Compares each kernel's machine code.

use crate::{compile, compilers, exit_code, runtime};
use clbake_build::__private::{Pool, Task};
use object::{File, Object, ObjectSection, ObjectSymbol};
use std::process::ExitCode;

/// Makes Intel's runtime 22.43 hand out the format that entries have.
const AS_ZEBIN: (&str, &str) = ("InjectInternalBuildOptions", "-cl-intel-allow-zebin");

pub fn compare(pool: &Pool, target: &str, tasks: &[Task]) -> ExitCode {
    let compiler = compilers(pool, target).remove(0);
    let counts = pool.map(tasks, |task| {
        let Ok((kernels, own)) = runtime::build(target, task, &[AS_ZEBIN]).built else {
            return None;
        };
        let Some(entry) = compile(pool, &compiler, task) else {
            return Some((0, kernels.len()));
        };
        // Where it has two, the last is for the runtime that is compared.
        let offline = entry.part(entry.labels().last().unwrap()).unwrap();
        let (mut same, mut unsteady) = (0, 0);
        for kernel in &kernels {
            let (own, offline) = (code_of(&own, kernel).unwrap(), code_of(&offline, kernel));
            if Some(&own) == offline.as_ref() {
                same += 1;
            } else if differs_from_itself(target, task, kernel, &own) {
                println!(
                    "{kernel} of {} is left out: the runtime's own code varies from run to run",
                    task.name
                );
                unsteady += 1;
            } else {
                let length = offline.map_or(0, |code| code.len());
                println!(
                    "{kernel} of {} differs: {} bytes, and {length} offline",
                    task.name,
                    own.len()
                );
            }
        }
        Some((same, kernels.len() - unsteady))
    });
    let (mut same, mut all) = (0, 0);
    for (some, of) in counts.iter().flatten() {
        (same, all) = (same + some, all + of);
    }
    let unbuilt = counts.iter().filter(|count| count.is_none()).count();
    println!("{same} of {all} kernels are the same; the runtime rejects {unbuilt} programs");
    exit_code(same == all && all > 0)
}

fn differs_from_itself(target: &str, task: &Task, kernel: &str, first: &[u8]) -> bool {
    let (_, again) = runtime::build(target, task, &[AS_ZEBIN]).built.unwrap();
    code_of(&again, kernel).unwrap() != first
}

fn code_of(binary: &[u8], kernel: &str) -> Option<Vec<u8>> {
    let file = File::parse(binary).unwrap();
    if let Some(section) = file.section_by_name(&format!(".text.{kernel}")) {
        return Some(section.data().unwrap().into());
    }
    let bytes_of = |name: &str| {
        let symbol = file.symbol_by_name(name)?;
        let section = file.section_by_index(symbol.section_index()?).unwrap();
        section.data_range(symbol.address(), symbol.size()).unwrap()
    };
    // AMD's descriptor holds the modes of rounding and the sizes. Its third word is only the distance to the code.
    let descriptor = bytes_of(&format!("{kernel}.kd"))?;
    Some([bytes_of(kernel)?, &descriptor[..16], &descriptor[24..]].concat())
}
