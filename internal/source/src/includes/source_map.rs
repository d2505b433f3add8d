//! The string that a driver gets, and the way back from its lines to the user's.

use crate::File;
use crate::includes::block_includes::block_includes;
use crate::tokens::lexer::Lexer;
use clbake_data::Place;
use std::sync::Arc;

#[derive(Debug)]
struct LineRun {
    spliced_line: usize,
    file: Arc<File>,
    line: usize,
}

#[derive(Debug, Default)]
pub struct Spliced {
    text: String,
    lines: usize,
    runs: Vec<LineRun>,
}

impl Spliced {
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The program as a driver sees it that puts whole lines of its own first.
    pub fn after(mut self, prelude: &str) -> Self {
        let added = prelude.matches('\n').count();
        self.text.insert_str(0, prelude);
        self.lines += added;
        for run in &mut self.runs {
            run.spliced_line += added;
        }
        self
    }

    /// For drivers that ignore `#line`: where a line of the whole string came from.
    pub fn place_of_line(&self, spliced_line: usize, column: usize) -> Option<Place> {
        let after = self
            .runs
            .partition_point(|run| run.spliced_line <= spliced_line);
        let run = self.runs.get(after.checked_sub(1)?)?;
        (spliced_line <= self.lines).then(|| {
            run.file
                .place(run.line + spliced_line - run.spliced_line, column)
        })
    }

    /// For drivers that honour `#line`: a line of the file with this name.
    pub fn place_in_file(&self, name: &str, line: usize, column: usize) -> Option<Place> {
        Some(
            self.runs
                .iter()
                .find(|run| run.file.name == name)?
                .file
                .place(line, column),
        )
    }

    /// Where a function or a variable is first named, unless a macro makes its name.
    #[inline]
    pub fn place_of_name(&self, name: &str) -> Option<Place> {
        let mut lexer = Lexer::new(&self.text);
        while let Some(token) = lexer.next() {
            if token.starts_directive() {
                lexer.rest_of_line();
            } else if token.is(name) {
                let start_of_line = self.text[..token.offset]
                    .rfind('\n')
                    .map_or(0, |end| end + 1);
                return self.place_of_line(token.line, token.offset - start_of_line + 1);
            }
        }
        None
    }

    pub(crate) fn push(&mut self, text: &str) {
        self.lines += text.matches('\n').count();
        self.text.push_str(text);
    }

    /// Ends the last line of a file, so that a backslash there cannot join it to the next.
    pub(crate) fn end_file(&mut self) {
        if !self.text.ends_with('\n') {
            self.push("\n");
        }
        let last_line = self
            .text
            .trim_end_matches([' ', '\t', '\x0b', '\x0c', '\n']);
        if last_line.ends_with('\\') || last_line.ends_with("??/") {
            self.push("\n");
        }
    }

    /// Writes `directives`, and notes that the line after them is `line` of `file`.
    pub(crate) fn mark(&mut self, directives: &str, file: &Arc<File>, line: usize) {
        self.push(directives);
        self.runs.push(LineRun {
            spliced_line: self.lines + 1,
            file: file.clone(),
            line,
        });
    }

    pub(crate) fn with_includes_blocked(mut self) -> Self {
        self.text = block_includes(&self.text);
        self
    }

    pub(crate) fn marks(&self) -> usize {
        self.runs.len()
    }
}
