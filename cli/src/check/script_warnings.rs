//! Build scripts' warnings, which Cargo prints only as text.

use super::diagnostic::goes_on;
use std::io::{BufRead, BufReader, Read, Write};

pub struct ScriptWarning {
    pub package: String,
    pub version: String,
    pub text: String,
}

/// Passes Cargo's standard error on. With `is_quiet`, that starts at its first error.
pub fn collect(stderr: impl Read, mut is_quiet: bool) -> Vec<ScriptWarning> {
    let mut warnings = Vec::<ScriptWarning>::new();
    for line in BufReader::new(stderr).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        is_quiet &= !line.starts_with("error");
        if !is_quiet {
            let _ = writeln!(std::io::stderr(), "{line}");
        }
        let Some((package, version, text)) = split(&line) else {
            continue;
        };
        match warnings.last_mut() {
            Some(last) if last.package == package && goes_on(text) => {
                last.text += &format!("\n{text}");
            }
            _ => warnings.push(ScriptWarning {
                package: package.into(),
                version: version.into(),
                text: text.into(),
            }),
        }
    }
    warnings
}

/// Of `warning: package@version: text`.
fn split(line: &str) -> Option<(&str, &str, &str)> {
    let (origin, text) = line.strip_prefix("warning: ")?.split_once(": ")?;
    let (package, version) = origin.split_once('@')?;
    Some((package, version, text.trim_end()))
}
