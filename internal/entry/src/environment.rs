//! Reads settings from environment variables.

use std::path::PathBuf;

pub const RECORD_VARIABLE: &str = "CLBAKE_RECORD";

/// Where every program that is made at run time is to be recorded.
pub fn record_folder() -> Option<PathBuf> {
    let folder = std::env::var_os(RECORD_VARIABLE)?;
    (!folder.is_empty()).then(|| folder.into())
}

/// `from_code`, or else the variable. An empty one counts as unset.
pub fn variable<T>(
    from_code: Option<T>,
    name: &str,
    parse: impl FnOnce(&str) -> Result<T, String>,
) -> Result<Option<T>, String> {
    if from_code.is_some() {
        return Ok(from_code);
    }
    match std::env::var_os(name) {
        Some(value) if !value.is_empty() => match parse(value.to_string_lossy().trim()) {
            Ok(parsed) => Ok(Some(parsed)),
            Err(cause) => Err(format!("{name}: {cause}")),
        },
        _ => Ok(None),
    }
}

pub fn parse_choice<T: Copy>(text: &str, choices: &[(&str, T)]) -> Result<T, String> {
    for (name, value) in choices {
        if name.eq_ignore_ascii_case(text) {
            return Ok(*value);
        }
    }
    let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
    Err(format!("{text:?} is not one of `{}`", names.join("`, `")))
}

pub fn parse_size(text: &str) -> Result<u64, String> {
    let wrong = || format!("{text:?} is not a size; write one such as `4096`, `500M` or `2G`");
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let (number, unit) = text.split_at(digits);
    let number: u64 = number.parse().map_err(|_| wrong())?;
    let unit = unit.trim().to_ascii_uppercase();
    let letter = unit.trim_end_matches("IB").trim_end_matches('B');
    let power = ["", "K", "M", "G", "T"]
        .iter()
        .position(|known| *known == letter)
        .ok_or_else(wrong)?;
    number.checked_mul(1 << (10 * power)).ok_or_else(wrong)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_as_people_write_them() {
        for (text, bytes) in [
            ("4096", 4096),
            ("500M", 500 << 20),
            ("2 GiB", 2 << 30),
            ("1kb", 1024),
        ] {
            assert_eq!(parse_size(text), Ok(bytes));
        }
        for text in ["", "G", "1.5G", "-1", "99999999999T"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }
}
