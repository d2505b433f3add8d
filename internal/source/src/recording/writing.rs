//! A recording as text. No line ends in a space, so editors and Git's conversions lose nothing.

use super::{HEADING, KEY_PART_KINDS, Recording, VERSION, checksum_of, words};
use crate::{DeclaredSize, Defines};

#[derive(Default)]
struct Lines(Vec<String>);

impl Recording {
    pub fn to_text(&self) -> String {
        let version = if self.source_version.is_some() {
            VERSION
        } else {
            1
        };
        let mut lines = Lines(vec![format!("{HEADING} {version}")]);
        lines.add("name", &[&self.name]);
        lines.add_each("source-version", self.source_version.as_slice());
        for (tag, bytes) in &self.key_parts {
            let kind = KEY_PART_KINDS[usize::from(*tag)];
            lines.add("key-part", &[kind, &Self::spell_key_part(*tag, bytes)]);
        }
        lines.add_each("requires", &self.requires);
        lines.add_each("device", &self.devices);
        lines.add_settings(&self.defines, &self.options, &self.local_sizes);
        for vendor in &self.vendors {
            lines.add("vendor", &[&vendor.name]);
            lines.add_settings(&vendor.defines, &vendor.options, &vendor.local_sizes);
        }

        lines.add_each("source", &self.tree.sources);
        lines.add_each("include-dir", &self.tree.include_dirs);
        lines.add_each("ignore", &self.tree.ignored);
        if self.tree.mended {
            lines.add("mended", &[]);
        }
        for file in self.tree.files.values() {
            if file.first_name == file.name {
                lines.add("file", &[&file.name]);
            } else {
                lines.add("file", &[&file.name, &file.first_name]);
            }
            lines.add_text(&file.text);
        }
        if let Some(text) = &self.generated {
            lines.add("generated", &[]);
            lines.add_text(text);
        }
        let checksum = checksum_of(lines.0.iter().map(String::as_str));
        lines.add("end", &[&checksum]);
        lines.0.join("\n") + "\n"
    }

    /// An integer in decimal, text as it is, and all else in hex.
    pub fn spell_key_part(tag: u8, bytes: &[u8]) -> String {
        match (tag, bytes.try_into()) {
            (0, Ok(bytes)) => i128::from_le_bytes(bytes).to_string(),
            (2, _) => String::from_utf8_lossy(bytes).into(),
            _ => bytes.iter().map(|byte| format!("{byte:02x}")).collect(),
        }
    }
}

impl Lines {
    fn add(&mut self, keyword: &str, values: &[&str]) {
        let mut line = String::from(keyword);
        for value in values {
            line.push(' ');
            line += &words::write(value);
        }
        self.0.push(line);
    }

    fn add_each(&mut self, keyword: &str, values: &[String]) {
        for value in values {
            self.add(keyword, &[value]);
        }
    }

    fn add_settings(&mut self, defines: &Defines, options: &[String], sizes: &[DeclaredSize]) {
        for define in defines.iter() {
            self.add("define", &[define.head(), define.value()]);
        }
        self.add_each("option", options);
        for size in sizes {
            let sides = Vec::from_iter(size.sides.iter().map(ToString::to_string));
            let mut values = vec![size.kernel.as_deref().unwrap_or("*")];
            values.extend(sides.iter().map(String::as_str));
            self.add("local-size", &values);
        }
    }

    fn add_text(&mut self, text: &str) {
        for line in text.split_terminator('\n') {
            let has_control = line.contains(|c: char| c.is_control() && c != '\t');
            if line.is_empty() {
                self.add("|", &[]);
            } else if has_control || line.ends_with(char::is_whitespace) {
                self.add("~", &[line]);
            } else {
                self.0.push(format!("| {line}"));
            }
        }
        if !text.is_empty() && !text.ends_with('\n') {
            self.add("no-line-end", &[]);
        }
    }
}
