//! One of a program's files, as text.

use clbake_data::{Digest, Hasher, Place, wire_struct};
use std::borrow::Cow;
use std::path::PathBuf;

#[derive(Debug)]
pub struct File {
    pub name: String,
    /// The name under which this file was first met. Links can give one file several.
    pub first_name: String,
    pub text: Cow<'static, str>,
    /// Where it was read from. For messages only; never digested.
    pub path: Option<PathBuf>,
}

wire_struct!(File {
    name,
    first_name,
    text,
    path
});

impl File {
    pub(crate) fn in_memory(name: &str, text: String) -> Self {
        Self {
            name: name.into(),
            first_name: name.into(),
            text: text.into(),
            path: None,
        }
    }

    pub fn digest(&self) -> Digest {
        Hasher::new("clbake file")
            .bytes(self.text.as_bytes())
            .finish()
    }

    /// The name that lets a user open the file.
    pub fn shown_name(&self) -> String {
        match &self.path {
            Some(path) if self.name.starts_with('<') => path.display().to_string(),
            _ => self.name.clone(),
        }
    }

    pub fn place(&self, line: usize, column: usize) -> Place {
        let text = self
            .text
            .lines()
            .nth(line.saturating_sub(1))
            .unwrap_or_default()
            .into();
        Place {
            file: self.shown_name(),
            line,
            column,
            text,
        }
    }
}
