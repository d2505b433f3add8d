//! Coverage as a text file: sorted lines, each of which stands by itself, so that any merge is sound.

use crate::baked::{Folder, RECORD};
use crate::error::Error;
use crate::record::{Coverage, Omission};
use crate::transient_failure::is_transient_failure;
use crate::words::DEVICE_PARTS;
use clbake_entry::{Identity, Miss, OfflineTarget, Target, open_regular};
use std::io::Read;

const HEADING: &str = "# What the entries in this folder must cover. Check it in.\n\
    # `cargo clbake bake` and `import` add to it, and `cargo clbake drop` takes from it.\n";
const MAX_BYTES: u64 = 16 << 20;
const MERGE_MARKERS: [&str; 4] = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];

impl Coverage {
    /// What the folder's record says. Entries that are there count too: see [`Self::add_files`].
    pub fn recorded_in(folder: &Folder) -> Result<Self, Error> {
        read(folder)
    }

    pub fn to_text(&self) -> String {
        write(self)
    }
}

fn write(coverage: &Coverage) -> String {
    let mut lines = Vec::new();
    for (id, target) in &coverage.members {
        match target {
            Target::Device(device) => {
                let columns = DEVICE_PARTS.map(|name| device.get(name));
                lines.push(format!("device {id} {}", columns.join(" | ")));
            }
            Target::Offline(_) => lines.push(format!("target {id}")),
        }
    }
    for id in &coverage.portable {
        lines.push(format!("portable {id}"));
    }
    for (fingerprint, targets) in &coverage.omissions {
        for (id, Omission { program, cause }) in targets {
            lines.push(match cause {
                Some(cause) => format!("left-out {program} {id} {fingerprint} {cause}"),
                None => format!("unwanted {program} {id} {fingerprint}"),
            });
        }
    }
    lines.sort();
    let mut text = String::from(HEADING);
    for line in lines {
        text += line.trim_end();
        text.push('\n');
    }
    text
}

fn read(folder: &Folder) -> Result<Coverage, Error> {
    let file = folder.show(RECORD);
    let opened = match open_regular(&folder.record()) {
        Ok(opened) => opened,
        Err(Miss::Absent) => return Ok(Coverage::default()),
        Err(cause) => return Err(Error::Open { file, cause }),
    };
    let (mut text, limit) = (String::new(), MAX_BYTES);
    match opened.take(limit + 1).read_to_string(&mut text) {
        Ok(size) if size as u64 > limit => Err(Error::TooLarge { file, limit }),
        Ok(_) => parse(&text, &file),
        Err(cause) => Err(Error::Read { file, cause }),
    }
}

fn parse(text: &str, shown: &str) -> Result<Coverage, Error> {
    let mut coverage = Coverage {
        is_recorded: true,
        ..Coverage::default()
    };
    for (index, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
        let (number, line) = (index + 1, line.trim());
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        if MERGE_MARKERS.iter().any(|marker| line.starts_with(marker)) {
            coverage.conflict.get_or_insert_with(|| {
                format!("{shown}:{number} has a merge conflict; `cargo clbake bake` keeps both sides, as does deleting the markers")
            });
        } else if records_transient_failure(line) {
            coverage.transient_failures.get_or_insert_with(|| {
                format!("{shown}:{number} records a compiler's failure as if it were its verdict; such lines are ignored, and `cargo clbake bake` mends them")
            });
        } else if parse_line(line, &mut coverage).is_none() {
            return Err(Error::UnknownLine {
                file: shown.into(),
                line: number,
            });
        }
    }
    Ok(coverage)
}

fn records_transient_failure(line: &str) -> bool {
    let Some(start) = line.find("its compiler says:") else {
        return false;
    };
    first_word(line).0 == "left-out" && is_transient_failure(&line[start..])
}

fn parse_line(line: &str, coverage: &mut Coverage) -> Option<()> {
    let (keyword, rest) = first_word(line);
    let (name, rest) = first_word(rest);
    match keyword {
        "target" if rest.is_empty() => coverage.add(&offline_target(name)?),
        "portable" if rest.is_empty() && is_short_digest(name) => {
            coverage.portable.insert(name.into());
        }
        "device" if is_short_digest(name) => {
            let values: Vec<&str> = rest.split('|').map(str::trim).collect();
            if values.len() != DEVICE_PARTS.len() {
                return None;
            }
            let mut parts = Vec::new();
            for (part, value) in DEVICE_PARTS.into_iter().zip(values) {
                parts.push((part.into(), value.into()));
            }
            coverage
                .members
                .insert(name.into(), Target::Device(Identity { parts }));
        }
        "left-out" | "unwanted" => {
            let (id, rest) = first_word(rest);
            let (fingerprint, cause) = first_word(rest);
            if !is_short_digest(fingerprint) {
                return None;
            }
            let omission = Omission {
                program: name.into(),
                cause: (keyword == "left-out").then(|| cause.into()),
            };
            let targets = coverage.omissions.entry(fingerprint.into()).or_default();
            targets.insert(id.into(), omission);
        }
        _ => return None,
    }
    Some(())
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim_start())
}

fn is_short_digest(text: &str) -> bool {
    text.len() == 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Any that is well formed: a later version may know more of them.
fn offline_target(name: &str) -> Option<Target> {
    let (vendor, architecture) = name.split_once(':').unwrap_or((name, ""));
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.:+".contains(c);
    if vendor.is_empty() || !name.chars().all(is_plain) {
        return None;
    }
    Some(Target::Offline(OfflineTarget {
        vendor: vendor.into(),
        architecture: architecture.into(),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINES: &str = "device 0123456789abcdef A card | A platform | 1.0 | gpu | A vendor |\n\
        left-out p amd:gfx1030 00000000000000ff it depends on `X` | `Y`\n\
        portable 0123456789abcdef\n\
        target amd\n\
        target amd:gfx1030\n\
        unwanted q::half intel:tgllp 00000000000000aa\n";

    #[test]
    fn order_repeats_and_an_editors_habits_change_nothing() {
        let clean = format!("{HEADING}{LINES}");
        let reversed: Vec<&str> = LINES.lines().rev().collect();
        let saved = format!("\u{feff}{} \r\n\r\n{LINES}", reversed.join("\r\n"));
        for text in [&clean, &saved] {
            assert_eq!(write(&parse(text, "record").unwrap()), clean);
        }
    }

    #[test]
    fn a_line_from_a_transient_failure_is_dropped_and_one_with_its_verdict_stays() {
        let line = |words: &str| {
            format!("left-out p amd:gfx900 00000000000000ff its compiler says:{words}\n")
        };
        for words in [
            "",
            " PLEASE submit a bug report to x",
            " a.o: No space left on device",
        ] {
            let read = parse(&line(words), "record").unwrap();
            assert_eq!(write(&read), HEADING);
            assert!(read.transient_failures.unwrap().starts_with("record:1 "));
        }
        let verdict = line(" ld.lld: error: undefined hidden symbol: f");
        assert!(write(&parse(&verdict, "record").unwrap()).ends_with(&verdict));
    }

    #[test]
    fn a_device_with_any_name_reads_back_as_it_was_added() {
        let mut coverage = parse("", "record").unwrap();
        coverage.add(&Target::Device(Identity {
            parts: vec![("device".into(), " a | b\ntarget amd ".into())],
        }));
        assert_eq!(parse(&write(&coverage), "record").unwrap(), coverage);
    }

    #[test]
    fn a_conflict_keeps_both_sides_and_other_lines_are_refused() {
        let text = "<<<<<<< HEAD\ntarget amd:gfx900\n=======\ntarget intel:skl\n>>>>>>> theirs\n";
        let merged = parse(text, "record").unwrap();
        assert_eq!(merged.members().count(), 2);
        assert!(merged.conflict.unwrap().starts_with("record:1 "));
        for line in [
            "targt amd",
            "target",
            "target a b",
            "device 0123456789abcdef cut | short",
            "unwanted p amd",
        ] {
            let error = parse(&format!("\n{line}"), "record")
                .unwrap_err()
                .to_string();
            assert!(error.starts_with("record:2 "), "{line}");
        }
    }
}
