//! Runs a command, and makes claims about what it printed.

use std::process::{Command, ExitStatus, Output};

pub struct Said {
    pub status: ExitStatus,
    pub stdout: String,
    /// Standard output, then standard error.
    pub text: String,
}

impl From<Output> for Said {
    fn from(output: Output) -> Self {
        let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        Self {
            status: output.status,
            text: format!("{stdout}{}", String::from_utf8_lossy(&output.stderr)),
            stdout,
        }
    }
}

impl Said {
    #[track_caller]
    pub fn has(&self, part: &str) -> &Self {
        assert!(
            self.text.contains(part),
            "expected {part:?} in:\n{}",
            self.text
        );
        self
    }

    #[track_caller]
    pub fn lacks(&self, part: &str) -> &Self {
        assert!(
            !self.text.contains(part),
            "did not expect {part:?} in:\n{}",
            self.text
        );
        self
    }
}

pub trait Run {
    fn said(&mut self) -> Said;

    #[track_caller]
    fn succeeds(&mut self) -> Said {
        let said = self.said();
        assert!(said.status.success(), "{}:\n{}", said.status, said.text);
        said
    }

    #[track_caller]
    fn fails(&mut self) -> Said {
        let said = self.said();
        assert!(!said.status.success(), "expected a failure:\n{}", said.text);
        said.lacks("panicked");
        said
    }
}

impl Run for Command {
    fn said(&mut self) -> Said {
        self.output().unwrap().into()
    }
}
