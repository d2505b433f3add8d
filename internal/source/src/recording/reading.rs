//! Reads a recording, and names the line of whatever is wrong with it.

use super::{HEADING, KEY_PART_KINDS, Recording, VERSION, checksum_of, words};
use crate::{DeclaredSize, Define, Defines, DriverOption, File, Side, VendorSpec, parse_option};
use clbake_data::{Diagnostic, Place};
use std::sync::Arc;

const REMEDY: &str = "restore the file, or delete it and record the program again";

#[derive(Default)]
struct RecordingReader {
    recording: Recording,
    /// Whose lines are being read, and the text so far.
    section: Option<(Section, String)>,
}

enum Section {
    File { name: String, first_name: String },
    Generated,
}

impl Recording {
    /// `shown` is the file's name in messages.
    pub fn parse(bytes: &[u8], shown: &str) -> Result<Self, Diagnostic> {
        let text = String::from_utf8_lossy(bytes);
        let text = text.trim_start_matches('\u{feff}').trim_end();
        let lines: Vec<&str> = text.split('\n').map(str::trim_end).collect();
        let at = |index: usize, message: String| {
            Diagnostic::error(message).at(Some(Place {
                file: shown.into(),
                line: index + 1,
                column: 0,
                text: lines[index].into(),
            }))
        };
        let damaged = |index: usize, cause: &str| {
            at(
                index,
                format!("this recording is damaged: {cause}; {REMEDY}"),
            )
        };
        check_heading(lines[0]).map_err(|cause| at(0, cause))?;

        let mut reader = RecordingReader::default();
        for (index, line) in lines.iter().enumerate().skip(1) {
            let Some(checksum) = line.strip_prefix("end ") else {
                reader.read(line).map_err(|cause| damaged(index, &cause))?;
                continue;
            };
            if index + 1 < lines.len() {
                return Err(damaged(index + 1, "it goes on after its `end`"));
            }
            if checksum != checksum_of(lines[..index].iter().copied()) {
                return Err(damaged(
                    index,
                    "the lines above are not those that were recorded",
                ));
            }
            return reader.finish().map_err(|cause| damaged(index, &cause));
        }
        Err(damaged(lines.len() - 1, "it is cut off after this line"))
    }
}

fn check_heading(line: &str) -> Result<(), String> {
    match line.strip_prefix(HEADING).map(|rest| rest.trim().parse()) {
        Some(Ok(1..=VERSION)) => Ok(()),
        Some(Ok(version)) if version > VERSION => Err(format!(
            "this recording has format {version}, from a newer clbake"
        )),
        _ => Err(format!(
            "this is not a recording, which is UTF-8 and starts with `{HEADING}`; \
            a bundle's folder can hold nothing else, but for files whose names start with a dot"
        )),
    }
}

impl RecordingReader {
    fn read(&mut self, line: &str) -> Result<(), String> {
        if line == "|" || line.starts_with("| ") {
            return self.add_text(line.get(2..).unwrap_or_default());
        }
        let unknown = || String::from("clbake writes no such line");
        let words = words::read_all(line).ok_or_else(unknown)?;
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let recording = &mut self.recording;
        match words[..] {
            ["~", text] => self.add_text(text)?,
            ["no-line-end"] => drop(self.text()?.pop()),
            ["name", name] => recording.name = name.into(),
            ["source-version", version] => recording.source_version = Some(version.into()),
            ["key-part", kind, value] => {
                let part = key_part(kind, value).ok_or_else(unknown)?;
                recording.key_parts.push(part);
            }
            ["requires", extension] => recording.requires.push(extension.into()),
            ["device", kind] => recording.devices.push(kind.into()),
            ["vendor", name] => recording.vendors.push(VendorSpec {
                name: name.into(),
                ..VendorSpec::default()
            }),
            ["define", head, value] => self.settings().0.set(Define::new(head, value)?),
            ["option", option] => match parse_option(option)? {
                DriverOption::Flag(flag) => self.settings().1.push(flag),
                _ => return Err(unknown()),
            },
            ["local-size", kernel, ref sides @ ..] if (1..=3).contains(&sides.len()) => {
                let size = DeclaredSize {
                    kernel: (kernel != "*").then(|| kernel.into()),
                    sides: sides.iter().copied().map(Side::from).collect(),
                };
                if size.sides.contains(&Side::Number(0)) {
                    return Err(unknown());
                }
                self.settings().2.push(size);
            }
            ["source", name] => recording.tree.sources.push(name.into()),
            ["include-dir", name] => recording.tree.include_dirs.push(name.into()),
            ["ignore", name] => recording.tree.ignored.push(name.into()),
            ["mended"] => recording.tree.mended = true,
            ["file", name @ first_name] | ["file", name, first_name] => self.open(Section::File {
                name: name.into(),
                first_name: first_name.into(),
            }),
            ["generated"] => self.open(Section::Generated),
            _ => return Err(unknown()),
        }
        Ok(())
    }

    /// Those of the latest `vendor` line, or the common ones before the first.
    fn settings(&mut self) -> (&mut Defines, &mut Vec<String>, &mut Vec<DeclaredSize>) {
        let all = &mut self.recording;
        match all.vendors.last_mut() {
            Some(own) => (&mut own.defines, &mut own.options, &mut own.local_sizes),
            None => (&mut all.defines, &mut all.options, &mut all.local_sizes),
        }
    }

    fn text(&mut self) -> Result<&mut String, String> {
        match &mut self.section {
            Some((_, text)) => Ok(text),
            None => Err("no `file` line comes before this text".into()),
        }
    }

    fn add_text(&mut self, line: &str) -> Result<(), String> {
        if line.contains('\0') {
            return Err("this line holds a NUL".into());
        }
        self.text()?.extend([line, "\n"]);
        Ok(())
    }

    fn open(&mut self, section: Section) {
        self.close();
        self.section = Some((section, String::new()));
    }

    fn close(&mut self) {
        match self.section.take() {
            Some((Section::File { name, first_name }, text)) => {
                let file = File {
                    first_name,
                    ..File::in_memory(&name, text)
                };
                self.recording.tree.files.insert(name, Arc::new(file));
            }
            Some((Section::Generated, text)) => self.recording.generated = Some(text),
            None => {}
        }
    }

    fn finish(mut self) -> Result<Recording, String> {
        self.close();
        let tree = &self.recording.tree;
        match tree
            .sources
            .iter()
            .find(|name| !tree.files.contains_key(*name))
        {
            Some(name) => Err(format!("it lacks the file `{name}`")),
            None => Ok(self.recording),
        }
    }
}

fn key_part(kind: &str, value: &str) -> Option<(u8, Box<[u8]>)> {
    let tag = KEY_PART_KINDS.iter().position(|known| *known == kind)? as u8;
    let byte = |start: usize| u8::from_str_radix(value.get(start..start + 2)?, 16).ok();
    let bytes = match kind {
        "integer" => value.parse::<i128>().ok()?.to_le_bytes().into(),
        "text" => value.as_bytes().into(),
        _ => (0..value.len())
            .step_by(2)
            .map(byte)
            .collect::<Option<_>>()?,
    };
    Some((tag, bytes))
}
