//! Sorts one driver option into what clbake handles itself and what the driver gets.

use crate::Define;

#[derive(Debug, PartialEq, Eq)]
pub enum DriverOption {
    Define(Define),
    IncludeDir(String),
    Flag(String),
}

/// Options that make a compiler read a file, which no digest would cover.
const READS_FILES: [&str; 9] = [
    "-include",
    "--include",
    "-imacros",
    "--imacros",
    "--config",
    "-isystem",
    "-iquote",
    "-idirafter",
    "@",
];

pub fn parse_option(text: &str) -> Result<DriverOption, String> {
    let option = text.trim();
    if option == "-D" || option == "-I" {
        return Err(format!("`{option}` needs its value in the same string"));
    }
    if let Some(define) = option.strip_prefix("-D") {
        let (head, value) = define.split_once('=').unwrap_or((define, "1"));
        if [" -D", " -I", " -cl-"]
            .iter()
            .any(|next| define.contains(next))
        {
            return Err(format!(
                "{text:?} holds several options; give one per string"
            ));
        }
        return Define::new(head, value).map(DriverOption::Define);
    }
    if let Some(folder) = option.strip_prefix("-I") {
        return Ok(DriverOption::IncludeDir(
            unquoted(folder.trim_start()).into(),
        ));
    }
    if reads_file(option) {
        Err(format!(
            "the option {text:?} makes the driver read a file that clbake cannot track; list it among the sources or include folders"
        ))
    } else if option.contains(char::is_whitespace) {
        Err(format!(
            "{text:?} holds several words; give one option per string"
        ))
    } else if option.is_empty() || option.contains(|c: char| c.is_control() || "\"'\\".contains(c))
    {
        Err(format!(
            "{text:?} is not a driver option: it is empty, or holds a quote, a backslash or a control character"
        ))
    } else {
        Ok(DriverOption::Flag(option.into()))
    }
}

/// Drivers take quotes around a folder, which is how one with a space is given to them.
fn unquoted(folder: &str) -> &str {
    for quote in ['"', '\''] {
        if let Some(inside) = folder
            .strip_prefix(quote)
            .and_then(|rest| rest.strip_suffix(quote))
        {
            return inside;
        }
    }
    folder
}

/// Looks inside the options that only hand others on, such as `-Wp,-include,x.h`.
fn reads_file(option: &str) -> bool {
    let is_listed = |part: &str| READS_FILES.iter().any(|prefix| part.starts_with(prefix));
    if option.starts_with("-Wp,") || option.starts_with("-X") {
        option.split([',', '=']).any(is_listed)
    } else {
        is_listed(option)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_include_folder_may_be_quoted() {
        for option in ["-Ia b", "-I a b", "-I\"a b\"", "-I \"a b\"", "-I'a b'"] {
            assert_eq!(
                parse_option(option),
                Ok(DriverOption::IncludeDir("a b".into()))
            );
        }
    }

    #[test]
    fn an_option_that_reads_a_file_is_refused_however_it_is_handed_on() {
        for option in [
            "-includex.h",
            "--imacros=x.h",
            "-Wp,-include,x.h",
            "-Xclang=-includex.h",
        ] {
            assert!(
                parse_option(option).unwrap_err().contains("read a file"),
                "{option}"
            );
        }
        assert!(parse_option("-Wno-nonportable-include-path").is_ok());
    }
}
