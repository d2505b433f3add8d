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

/// What the options in a driver's own variable add to every program.
#[derive(Clone, Debug, Default)]
pub struct ExtraOptions {
    /// `#define` and `#undef` lines.
    pub directives: String,
    /// The files that `-include` and its kin put before the program.
    pub included: Vec<String>,
    pub include_dirs: Vec<String>,
    pub names_files: bool,
}

impl ExtraOptions {
    pub fn parse(text: &str) -> Self {
        let mut extra = Self::default();
        let mut words = text
            .split([' ', '\t', '\n'])
            .filter(|word| !["", "-Xclang"].contains(word));
        while let Some(word) = words.next() {
            let word = unquoted(word);
            extra.names_files |= word.starts_with("-I") || reads_file(word);
            let flags = [
                "-D",
                "-U",
                "-I",
                "-include",
                "--include=",
                "--include",
                "-imacros",
                "--imacros=",
                "--imacros",
            ];
            let Some((flag, joined)) = flags
                .iter()
                .find_map(|flag| Some((*flag, word.strip_prefix(flag)?)))
            else {
                continue;
            };
            let value = unquoted(if joined.is_empty() {
                words.next().unwrap_or_default()
            } else {
                joined
            });
            match flag {
                "-D" => {
                    let (head, body) = value.split_once('=').unwrap_or((value, "1"));
                    extra.directives += &format!("#define {head} {body}\n");
                }
                "-U" => extra.directives += &format!("#undef {value}\n"),
                "-I" => extra.include_dirs.push(value.into()),
                _ => extra.included.push(value.into()),
            }
        }
        extra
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
    fn a_variables_options_are_read_word_by_word() {
        let extra =
            ExtraOptions::parse("-O2 -DA=4  -D B -UC -Xclang -include -Xclang a.h -imacros 'b.h'");
        assert_eq!(extra.directives, "#define A 4\n#define B 1\n#undef C\n");
        assert_eq!(extra.included, ["a.h", "b.h"]);
        for (text, names_files) in [
            ("-DI=1 -g", false),
            ("-g -I x", true),
            ("-isystem/x", true),
            ("@x", true),
        ] {
            assert_eq!(ExtraOptions::parse(text).names_files, names_files, "{text}");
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
