//! Sorts one driver option into what clbake handles itself and what the driver gets.

use crate::Define;

#[derive(Debug, PartialEq, Eq)]
pub enum DriverOption {
    Define(Define),
    IncludeDir(String),
    Flag(String),
}

/// Options that make a compiler read a file, which no digest would cover.
const READS_FILES: [&str; 7] = [
    "-include",
    "--include",
    "-imacros",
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
        return Ok(DriverOption::IncludeDir(folder.trim_start().into()));
    }
    if READS_FILES.iter().any(|prefix| option.starts_with(prefix)) {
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
