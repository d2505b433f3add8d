//! The part of a file that stands before an `#include`, in a form that a compiler can read alone.

use std::path::PathBuf;

/// Something that a compiler reads before a file.
#[derive(Clone)]
pub enum Piece {
    File(PathBuf),
    Text(String),
}

impl Piece {
    fn text(&self) -> String {
        match self {
            Self::File(path) => format!("#include \"{}\"\n", path.display()),
            Self::Text(text) => text.clone(),
        }
    }
}

/// An `#if` that has not ended.
struct OpenConditional {
    /// The indices of its first piece, and of the first one within its current branch.
    start: usize,
    branch: usize,
    /// How many brackets are open around it.
    depth: usize,
}

/// A file, as far as it has been read.
#[derive(Default)]
pub struct Preamble {
    /// Each with whether it leaves no bracket open.
    pieces: Vec<(Piece, bool)>,
    open: Vec<OpenConditional>,
    pub depth: usize,
}

impl Preamble {
    pub fn push(&mut self, piece: Piece) {
        let piece = match piece {
            Piece::File(_) if self.depth > 0 => Piece::Text(piece.text()),
            piece => piece,
        };
        self.pieces.push((piece, self.depth == 0));
    }

    /// Any directive but an include.
    pub fn push_directive(&mut self, name: &str, line: &str) {
        let start = self.pieces.len();
        self.push(Piece::Text(format!("{}\n", line.trim_end())));
        let branch = self.pieces.len();
        match (name, self.open.last_mut()) {
            ("if" | "ifdef" | "ifndef", _) => self.open.push(OpenConditional {
                start,
                branch,
                depth: self.depth,
            }),
            ("elif" | "elifdef" | "elifndef" | "else", Some(open)) => {
                open.branch = branch;
                self.depth = open.depth;
            }
            // Only the compiler knows which branch counts, so it gets them all as one text.
            ("endif", Some(open)) => {
                let whole = self.pieces.drain(open.start..);
                let whole = whole.map(|(piece, _)| piece.text()).collect();
                self.open.pop();
                self.push(Piece::Text(whole));
            }
            // Its `#if` is in an earlier source.
            ("elif" | "elifdef" | "elifndef" | "else" | "endif", None) => drop(self.pieces.pop()),
            _ => {}
        }
    }

    /// What a compiler has read if it gets here: of each open `#if` only the current branch, and
    /// nothing of an unfinished declaration.
    pub fn pieces(&self) -> Vec<Piece> {
        let finished = self.pieces.iter().rposition(|(_, is_whole)| *is_whole);
        let finished = &self.pieces[..finished.map_or(0, |last| last + 1)];
        let mut pieces = Vec::new();
        for (index, (piece, _)) in finished.iter().enumerate() {
            let mut open = self.open.iter();
            if open.any(|open| (open.start..open.branch).contains(&index)) {
                continue;
            }
            match (pieces.last_mut(), piece) {
                (Some(Piece::Text(text)), Piece::Text(more)) => *text += more,
                _ => pieces.push(piece.clone()),
            }
        }
        pieces
    }
}
