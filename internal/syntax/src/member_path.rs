//! Turns the names in a message into files that a user can open.

use crate::{InlineSource, Source, SourceAnalysis};
use clbake_data::Place;
use std::fs;
use std::path::{Path, PathBuf};

const ARROW: &str = "--> ";

/// The way from a workspace's root to the sources of one of its packages.
///
/// Kernels' files are named from their package's root, or by a stand-in such as `<out_dir>`, since
/// those names are in keys. Editors look for a message's file from the workspace's root, where
/// rustc's own names start.
#[derive(Clone, Debug, Default)]
pub struct MemberPath {
    root: PathBuf,
    from_workspace: String,
    stand_ins: Vec<StandIn>,
}

/// A name in angle brackets, as one program uses it.
#[derive(Clone, Debug)]
struct StandIn {
    program: String,
    name: String,
    meaning: StandsFor,
}

#[derive(Clone, Debug)]
enum StandsFor {
    File(PathBuf),
    Literal(InlineSource),
}

impl MemberPath {
    pub fn new(workspace: &Path, package: &Path) -> Self {
        let mut from_workspace = String::new();
        for step in package.strip_prefix(workspace).into_iter().flatten() {
            from_workspace += &step.to_string_lossy();
            from_workspace.push('/');
        }
        Self {
            root: package.into(),
            from_workspace,
            stand_ins: Vec::new(),
        }
    }

    /// Learns where a program's files outside the package are.
    pub fn add_files(&mut self, program: &str, analysis: &SourceAnalysis) {
        for file in &analysis.files {
            if let (true, Some(path)) = (file.name.starts_with('<'), &file.path) {
                self.stand_ins.push(StandIn {
                    program: program.into(),
                    name: file.name.clone(),
                    meaning: StandsFor::File(path.clone()),
                });
            }
        }
    }

    /// Learns where the source with this index is written.
    pub fn add_inline(&mut self, program: &str, index: usize, source: InlineSource) {
        self.stand_ins.push(StandIn {
            program: program.into(),
            name: Source::inline_name(index),
            meaning: StandsFor::Literal(source),
        });
    }

    /// The message, with each of its `-->` lines leading from the workspace's root.
    pub fn locate(&self, message: &str) -> String {
        self.lead_from_workspace(&self.replace_stand_ins(None, message))
    }

    /// The same, for a message that is known to be about this program.
    pub fn locate_in(&self, program: &str, message: &str) -> String {
        self.lead_from_workspace(&self.replace_stand_ins(Some(program), message))
    }

    fn lead_from_workspace(&self, message: &str) -> String {
        let mut located = String::new();
        for line in message.split_inclusive('\n') {
            match line.trim_start().strip_prefix(ARROW) {
                Some(place) if !place.starts_with('<') && Path::new(place).is_relative() => {
                    located += &line[..line.len() - place.len()];
                    located += &self.from_workspace;
                    located += place;
                }
                _ => located += line,
            }
        }
        located
    }

    fn replace_stand_ins(&self, program: Option<&str>, message: &str) -> String {
        let mut stand_ins = Vec::from_iter(&self.stand_ins);
        stand_ins.retain(|one| program.is_none_or(|program| one.program == program));
        // Two programs can use one name, and even have the same line under it.
        stand_ins.sort_by_key(|one| !message.contains(&format!("`{}`", one.program)));

        let (mut done, mut rest) = (String::new(), message);
        while let Some(start) = rest.find('<') {
            done += &rest[..start];
            rest = &rest[start..];
            let mut all = stand_ins.iter();
            if let Some((place, after)) = all.find_map(|one| one.quoted_place(rest, &self.root)) {
                done.truncate(done.trim_end_matches(ARROW).trim_end_matches(' ').len());
                done += &place.to_string();
                rest = after;
                continue;
            }
            let mut all = stand_ins.iter();
            let bare = all.find_map(|one| one.bare_place(rest, &self.root, program.is_some()));
            let (place, after) = bare.unwrap_or(("<".into(), &rest[1..]));
            done += &place;
            rest = after;
        }
        done + rest
    }
}

impl StandIn {
    /// The line and the column, if `text` starts with a place under this name; and the rest.
    fn numbers<'t>(&self, text: &'t str) -> Option<(usize, usize, &'t str)> {
        let (line, rest) = number(text.strip_prefix(&self.name)?)?;
        let (column, rest) = number(rest).unwrap_or((0, rest));
        Some((line, column, rest))
    }

    /// If `text` starts with a place that quotes this very source: the real place, and the rest.
    fn quoted_place<'t>(&self, text: &'t str, root: &Path) -> Option<(Place, &'t str)> {
        let (line, column, _) = self.numbers(text)?;
        let line_text = match &self.meaning {
            StandsFor::Literal(source) => source.line_text(line),
            StandsFor::File(path) => {
                let whole = fs::read_to_string(path).ok()?;
                whole.lines().nth(line.checked_sub(1)?)?.into()
            }
        };
        let named = Place {
            file: self.name.clone(),
            line,
            column,
            text: line_text,
        };
        let rest = text.strip_prefix(named.to_string().split_once(ARROW)?.1)?;
        let place = match &self.meaning {
            StandsFor::Literal(source) => source.place(&shown(&source.file, root), line, column)?,
            StandsFor::File(path) => Place {
                file: path.display().to_string(),
                ..named
            },
        };
        Some((place, rest))
    }

    /// The same for a place with no quote, as in a compiler's raw log.
    fn bare_place<'t>(
        &self,
        text: &'t str,
        root: &Path,
        is_its: bool,
    ) -> Option<(String, &'t str)> {
        let (line, column, rest) = self.numbers(text)?;
        match &self.meaning {
            StandsFor::File(path) => Some((path.display().to_string(), &text[self.name.len()..])),
            StandsFor::Literal(source) if is_its => {
                let place = source.place(&shown(&source.file, root), line, column)?;
                Some((
                    format!("{}:{}:{}", place.file, place.line, place.column),
                    rest,
                ))
            }
            StandsFor::Literal(_) => None,
        }
    }
}

/// The number after a colon, and the rest.
fn number(text: &str) -> Option<(usize, &str)> {
    let text = text.strip_prefix(':')?;
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    Some((text[..text.len() - rest.len()].parse().ok()?, rest))
}

fn shown(file: &Path, root: &Path) -> String {
    let from_root = file.strip_prefix(root).unwrap_or(file);
    from_root.display().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_packages_own_files_get_its_path() {
        let member = MemberPath::new("/w".as_ref(), "/w/crates/a".as_ref());
        assert_eq!(
            member.locate("bad\n --> k.cl:1:2\n1 | i --> 0\n --> <out_dir>/g.h:3"),
            "bad\n --> crates/a/k.cl:1:2\n1 | i --> 0\n --> <out_dir>/g.h:3"
        );
        let outside = MemberPath::new("/w".as_ref(), "/elsewhere".as_ref());
        assert_eq!(outside.locate(" --> k.cl:1"), " --> k.cl:1");
    }
}
