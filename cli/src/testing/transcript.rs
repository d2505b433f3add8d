//! Sorts the one stream that the tests, Oclgrind and clbake's runtime all write to.

use super::report::OclgrindReport;
use clbake_driver::notes::{MARK, Note};

/// Follows the title of every report.
const KERNEL: &str = "\tKernel:";
/// Starts the one title that has a second line.
const FATAL: &str = "OCLGRIND FATAL ERROR";

pub enum TranscriptItem {
    /// Of the tests' own.
    Line(String),
    /// It is about to run.
    Test(String),
    Note(Note),
    Report(OclgrindReport),
}

/// Oclgrind ends the line that is under way, and then writes a title and indented lines.
#[derive(Default)]
pub struct Transcript {
    /// Such as `test blur ... `, which a note or a report has interrupted.
    start_of_line: String,
    /// Whether `start_of_line` was ended by a line end that is perhaps a report's.
    is_ended: bool,
    /// It is a title if a kernel's name comes next.
    title: Option<String>,
    report: Vec<String>,
}

impl Transcript {
    pub fn add(&mut self, line: &str, take: &mut impl FnMut(TranscriptItem)) {
        if !self.report.is_empty() {
            if line.starts_with('\t') {
                return self.report.push(line.into());
            }
            self.end_report(take);
        }
        if line.starts_with(KERNEL)
            && let Some(title) = self.title.take()
        {
            self.is_ended = false;
            self.report = vec![title, line.into()];
            return;
        }
        if let Some(title) = &mut self.title
            && title.starts_with(FATAL)
            && !title.contains('\n')
        {
            return title.extend(["\n", line]);
        }
        if let Some(title) = self.title.take() {
            self.add_text(&title, take);
            self.is_ended = true;
        }
        match line.split_once(MARK) {
            Some((text, note)) => {
                self.announce_test(text, take);
                self.add_text(text, take);
                Note::parse(note)
                    .map(TranscriptItem::Note)
                    .into_iter()
                    .for_each(take);
            }
            None if self.is_ended && !is_harness_line(line) => self.title = Some(line.into()),
            None => {
                self.announce_test(line, take);
                self.add_text(line, take);
                self.is_ended = true;
            }
        }
    }

    pub fn finish(mut self, take: &mut impl FnMut(TranscriptItem)) {
        self.end_report(take);
        if let Some(title) = self.title.take() {
            self.add_text(&title, take);
        }
        take(TranscriptItem::Line(self.start_of_line));
    }

    fn announce_test(&self, text: &str, take: &mut impl FnMut(TranscriptItem)) {
        if let Some((name, _)) = text
            .strip_prefix("test ")
            .and_then(|rest| rest.split_once(" ... "))
        {
            take(TranscriptItem::Test(name.into()));
        }
    }

    fn add_text(&mut self, text: &str, take: &mut impl FnMut(TranscriptItem)) {
        if std::mem::take(&mut self.is_ended) {
            take(TranscriptItem::Line(std::mem::take(
                &mut self.start_of_line,
            )));
        }
        self.start_of_line += text;
    }

    fn end_report(&mut self, take: &mut impl FnMut(TranscriptItem)) {
        if !self.report.is_empty() {
            take(TranscriptItem::Report(OclgrindReport::parse(
                &std::mem::take(&mut self.report),
            )));
        }
    }
}

fn is_harness_line(line: &str) -> bool {
    line.is_empty() || line.starts_with("test ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reports_and_notes_are_taken_out_of_the_tests_lines() {
        let report = "\nInvalid read\n\tKernel: k\n\t\n";
        let printed = format!(
            "running\ntest a ... {report}{report}{MARK}loaded x\nok\nsaid\ntest b ... {MARK}loaded y\n\n{FATAL}\nwhy\n\tKernel: l\nok"
        );
        let (mut transcript, mut seen) = (Transcript::default(), Vec::new());
        let mut take = |item| {
            seen.push(match item {
                TranscriptItem::Line(line) => line,
                TranscriptItem::Test(name) => format!("<{name}>"),
                TranscriptItem::Note(_) => "<note>".into(),
                TranscriptItem::Report(report) => format!("<{} in {}>", report.what, report.kernel),
            })
        };
        printed
            .split('\n')
            .for_each(|line| transcript.add(line, &mut take));
        transcript.finish(&mut take);
        assert_eq!(
            seen.join("|"),
            "<a>|running|<Invalid read in k>|<Invalid read in k>|<note>|test a ... ok|<b>|said|<note>|<OCLGRIND FATAL ERROR: why in l>|test b ... ok"
        );
    }
}
