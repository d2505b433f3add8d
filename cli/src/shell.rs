//! Output in Cargo's manner: status lines on standard error, results on standard output.

use crate::arguments::CommandLine;
use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;
use std::io::Write;
use std::time::Duration;

pub struct Shell {
    json: bool,
    quiet: bool,
    color: clap::ColorChoice,
}

fn bold(colour: AnsiColor) -> Style {
    colour.on_default().bold()
}

/// A closed pipe is no failure of the command, so write errors are dropped.
fn to_stderr(style: Style, label: &str, text: &str) {
    let _ = writeln!(anstream::stderr(), "{style}{label}{style:#} {text}");
}

impl Shell {
    pub fn new(arguments: &CommandLine) -> Self {
        match arguments.color {
            clap::ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
            clap::ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
            clap::ColorChoice::Auto => {}
        }
        Self {
            json: arguments.json,
            quiet: arguments.quiet,
            color: arguments.color,
        }
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    pub fn is_quiet(&self) -> bool {
        self.quiet
    }

    /// Those that make Cargo as quiet and as colourful.
    pub fn flags_for_cargo(&self) -> Vec<String> {
        let mut flags = Vec::new();
        if self.quiet {
            flags.push("--quiet".into());
        }
        if self.color != clap::ColorChoice::Auto {
            flags.push(format!("--color={}", self.color));
        }
        flags
    }

    pub fn status(&self, verb: &str, text: &str) {
        if !self.quiet {
            to_stderr(bold(AnsiColor::Green), &format!("{verb:>12}"), text);
        }
    }

    pub fn warning(&self, text: &str) {
        to_stderr(bold(AnsiColor::Yellow), "warning:", text);
    }

    pub fn error(&self, text: &str) {
        to_stderr(bold(AnsiColor::Red), "error:", text);
    }

    /// A line of the result, unless that is wanted as JSON.
    pub fn print(&self, line: &str) {
        if !self.json {
            let _ = writeln!(anstream::stdout(), "{line}");
        }
    }

    pub fn json(&self, document: &Value) {
        if self.json {
            let _ = writeln!(std::io::stdout(), "{document:#}");
        }
    }

    /// Shown only on a terminal, and cleared when dropped. With no `steps` it is a spinner.
    pub fn progress(&self, verb: &'static str, steps: Option<usize>) -> ProgressBar {
        let template = if steps.is_some() {
            "{prefix:>12.cyan.bold} [{bar:25}] {pos}/{len} {wide_msg}"
        } else {
            "{prefix:>12.cyan.bold} {spinner} {wide_msg}"
        };
        let bar = if self.quiet {
            ProgressBar::hidden()
        } else {
            ProgressBar::new(steps.unwrap_or(0) as u64)
        };
        bar.set_style(ProgressStyle::with_template(template).map_or_else(
            |_| ProgressStyle::default_bar(),
            |style| style.progress_chars("=> "),
        ));
        bar.enable_steady_tick(Duration::from_millis(200));
        bar.with_prefix(verb)
    }
}

pub fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

pub fn entries(number: usize) -> String {
    count(number, "entry", "entries")
}
