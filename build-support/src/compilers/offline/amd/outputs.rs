//! Reads what clang writes and prints for AMD's chips.

use crate::compilers::offline::toolchain::{CompileError, Objection, work_group_in};
use clbake_data::ReportedKernel;
use clbake_entry::{Figure, KernelFigures};
use std::collections::BTreeMap;

/// Of the back end's errors, these are about the program. Others may be about a full disk.
const ABOUT_THE_PROGRAM: [&str; 5] = [
    "exceeds limit",
    "<inline asm>",
    "for constraint '",
    "unsupported",
    "ran out of registers",
];

/// From LLVM's assembly, where a kernel's line refers to numbered lists of attributes and metadata.
pub fn kernels_in(assembly: &str) -> (Vec<ReportedKernel>, Vec<KernelFigures>) {
    let mut lists: BTreeMap<&str, &str> = BTreeMap::new();
    for line in assembly
        .lines()
        .map(|line| line.trim_start_matches("attributes "))
    {
        if line.starts_with(['!', '#']) {
            lists.extend(line.split_once(" = "));
        }
    }
    let (mut kernels, mut all_figures) = (Vec::new(), Vec::new());
    for line in assembly.lines().filter(|line| line.starts_with("define ")) {
        let Some((_, rest)) = line.split_once(" amdgpu_kernel void @") else {
            continue;
        };
        let list = |name: &str| {
            let mut words = rest.split(' ').skip_while(|word| *word != name);
            lists.get(words.nth(1)?).copied()
        };
        let name = rest.split('(').next().unwrap_or_default().trim_matches('"');
        kernels.push(ReportedKernel {
            name: name.into(),
            arg_count: list("!kernel_arg_addr_space").map(|spaces| spaces.matches("i32").count()),
            work_group: list("!reqd_work_group_size").and_then(work_group_in),
        });
        let mut figures = KernelFigures::new(name);
        let attributes = rest.split(' ').find(|word| word.starts_with('#'));
        if let Some(items) = attributes.and_then(|number| largest_group_in(lists.get(number)?)) {
            figures.set(Figure::LargestGroup, items);
        }
        all_figures.push(figures);
    }
    (kernels, all_figures)
}

fn largest_group_in(attributes: &str) -> Option<u64> {
    let (_, range) = attributes.split_once("\"amdgpu-flat-work-group-size\"=\"")?;
    range.split([',', '"']).nth(1)?.parse().ok()
}

/// clang catches its own crash, and exits with a status.
pub fn is_crash(result: &Result<String, CompileError>) -> bool {
    matches!(result, Err(CompileError::Rejected(log)) if log.contains("Stack dump:"))
}

pub fn failure_of_back_end(error: CompileError) -> CompileError {
    let CompileError::Rejected(log) = &error else {
        return error;
    };
    let mut objections = Vec::new();
    for line in log.lines() {
        let Some((_, message)) = line.split_once("error: ") else {
            continue;
        };
        if message.starts_with("undefined ")
            && let Some((_, name)) = message.split_once("symbol: ")
        {
            // The linker's word for a generic pointer means nothing to a user.
            objections.push(Objection::undefined(&name.replace(" AS0", "")));
        } else if ABOUT_THE_PROGRAM.iter().any(|words| line.contains(words)) {
            let message = message.trim_start_matches("<unknown>:0:0: ");
            // clang 19 prints the form of the message again, with nothing filled in.
            let message = message.trim_end_matches(" () exceeds limit () in ''");
            objections.push(Objection::quoting(
                &message.replace("in function '", "in '"),
            ));
        }
    }
    if objections.is_empty() {
        return error;
    }
    CompileError::Objections(objections)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_are_read_from_llvm_assembly() {
        let assembly = "define hidden i32 @f(i32 %0) #0 {\n\
            define protected amdgpu_kernel void @k(ptr addrspace(1) %0, i32 %1) #1 !kernel_arg_addr_space !4 !reqd_work_group_size !41 {\n\
            attributes #1 = { \"amdgpu-flat-work-group-size\"=\"8,8\" }\n\
            !4 = !{i32 1, i32 0}\n!41 = !{i32 4, i32 2, i32 1}";
        let (kernels, figures) = kernels_in(assembly);
        assert_eq!(
            kernels,
            [ReportedKernel {
                name: "k".into(),
                arg_count: Some(2),
                work_group: Some([4, 2, 1])
            }]
        );
        assert_eq!(figures[0].get(Figure::LargestGroup), Some(8));
    }

    #[test]
    fn a_linker_that_dies_makes_no_objection() {
        let log = "PLEASE submit a bug report\nclang: error: unable to execute command: Bus error";
        let failure = failure_of_back_end(CompileError::Rejected(log.into()));
        assert!(matches!(failure, CompileError::Rejected(_)));
    }
}
