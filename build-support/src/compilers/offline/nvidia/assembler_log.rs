//! Reads what NVIDIA's assembler prints.

use super::kernel_opened_by;
use crate::compilers::offline::toolchain::{CompileError, Objection};
use clbake_driver::finishing::Failure;
use clbake_driver::vendor::nvidia::AssemblerError;
use clbake_driver::vendor::nvidia::cubin::{REGISTERS_OF_A_GROUP, largest_group};
use clbake_entry::{Figure, KernelFigures};

pub fn failure(error: AssemblerError, ptx: &str) -> CompileError {
    let log = match error {
        AssemblerError::Rejected(log) => log,
        other => return Failure::Broke(other.to_string()).into(),
    };
    let objections: Vec<Objection> = log
        .lines()
        .filter_map(|line| objection(line, ptx))
        .collect();
    if objections.is_empty() {
        return Failure::Broke(format!("its assembler says: {log}")).into();
    }
    CompileError::Objections(objections)
}

/// From `ptxas error   : …`, or `ptxas application ptx input, line 34; error   : …`. Of the fatal
/// ones, only some are about the program.
fn objection(line: &str, ptx: &str) -> Option<Objection> {
    let (origin, message) = line.split_once(" : ")?;
    if message.starts_with("Unresolved extern") {
        return Some(Objection::undefined(message.split('\'').nth(1)?));
    }
    let ptx_line: Option<usize> = origin.split([' ', ';']).find_map(|word| word.parse().ok());
    if let Some(ptx_line) = ptx_line
        && !origin.contains("warning")
    {
        let before: Vec<&str> = ptx.lines().take(ptx_line).collect();
        let mut of_this_body = before.into_iter().rev().take_while(|line| *line != "}");
        return Some(Objection {
            name: of_this_body.find_map(kernel_opened_by).map(String::from),
            message: message.into(),
        });
    }
    let is_error = origin.contains("error");
    is_error.then(|| Objection::quoting(&in_decimal(message)))
}

/// Limits come as `(0xf004 bytes, 0xc000 max)`.
fn in_decimal(message: &str) -> String {
    let mut pieces = message.split("0x");
    let mut text = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let (digits, rest) = piece.split_at(piece.find(' ').unwrap_or(piece.len()));
        match u64::from_str_radix(digits, 16) {
            Ok(number) => text += &format!("{number}{rest}"),
            Err(_) => text += &format!("0x{piece}"),
        }
    }
    text
}

/// A kernel's lines end with the one that starts `Used`. Those of functions follow.
pub fn figures(log: &str) -> Vec<KernelFigures> {
    let mut all = Vec::new();
    for section in log.split("Compiling entry function '").skip(1) {
        let mut figures = KernelFigures::new(section.split('\'').next().unwrap_or_default());
        let number_before = |words: &str| -> Option<u64> {
            section
                .split_once(words)?
                .0
                .rsplit(' ')
                .next()?
                .parse()
                .ok()
        };
        if let Some(registers) = number_before(" registers") {
            figures.set(Figure::Registers, registers);
            figures.set(
                Figure::LargestGroup,
                largest_group(registers, REGISTERS_OF_A_GROUP),
            );
            figures.set(
                Figure::LocalBytes,
                number_before(" bytes smem").unwrap_or(0),
            );
        }
        // The functions that are not inlined spill for the kernel too.
        let mut before_each = Vec::from_iter(section.split(" bytes spill stores"));
        before_each.pop();
        let stores = before_each
            .iter()
            .map(|text| text.rsplit(' ').next()?.parse::<u64>().ok());
        if !before_each.is_empty()
            && let Some(bytes) = stores.sum::<Option<u64>>()
        {
            figures.set(Figure::SpilledBytes, bytes);
        }
        all.push(figures);
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_about_the_program_is_an_objection() {
        let ptx = ".entry a(\n{\n}\n.entry b(\n{\nredux;\n}\n.func f(\n{\nredux;";
        let read = |line| objection(line, ptx).map(|found| (found.name, found.message));
        assert_eq!(
            read("ptxas application ptx input, line 6; error   : Feature 'redux'"),
            Some((Some("b".into()), "Feature 'redux'".into()))
        );
        assert_eq!(
            read("ptxas application ptx input, line 10; error   : x"),
            Some((None, "x".into()))
        );
        assert_eq!(
            read("ptxas error   : Entry function 'a' (0xf004 bytes, 0xc000 max)"),
            Some((
                Some("a".into()),
                "Entry function 'a' (61444 bytes, 49152 max)".into()
            ))
        );
        assert_eq!(read("ptxas fatal   : Memory allocation failure"), None);
    }

    #[test]
    fn registers_bound_a_group() {
        assert_eq!(
            [64, 65, 128, 255].map(|registers| largest_group(registers, REGISTERS_OF_A_GROUP)),
            [1024, 896, 512, 256]
        );
    }
}
