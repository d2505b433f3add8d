//! Why a program has no code for a device or target.

use clbake_data::{BuildLog, Failure, wire_enum};
use std::fmt;

/// Of a compiler's words.
const MAX_CHARACTERS: usize = 300;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The program's `devices` excludes it.
    Devices,
    /// It lacks an extension that the program requires.
    Requires,
    /// It is left out, and `coverage.txt` says so.
    Recorded(String),
    /// It has a common value that the vendor's own defines replace, and no usable code for this cause.
    Inherited(String),
    /// It is a candidate of `tune` that the target does without.
    DroppedOut,
    /// `accepted-gaps` names it.
    Accepted,
    /// With only the gist of its words. That of a rejection is its log's text.
    Compiler(Failure),
    /// Its vendor has a compiler, which did not know it.
    Unknown,
    /// The package was built with a list that lacks it.
    NotListed,
    /// No compiler at all was asked, for this cause.
    NotCompiled(String),
    NotBaked,
    /// It was embedded, and the file does not hold it so that it can be used.
    Lost,
    /// There are only entries to go by.
    NoEntry,
    /// By `vendors`, another combination is the one for it.
    OtherVendor,
    /// A name that may be a typo leaves the program none of the expected targets.
    UnknownName(String),
    /// It has an entry, with a kernel whose work-group is too large for it.
    Unlaunchable(String),
    /// Its entry needs a newer driver than `oldest-drivers` allows.
    NewerDriver(String),
    /// It was baked before this change, and nothing was compiled in its place. With the remedy.
    Stale(String, String),
}
wire_enum!(Reason {
    16 => Inherited(cause), 17 => DroppedOut,
    0 => Devices, 1 => Requires, 2 => Recorded(cause), 3 => Accepted, 4 => Compiler(failure), 5 => Unknown,
    6 => NotListed, 7 => NotCompiled(cause), 8 => NotBaked, 9 => Lost, 10 => NoEntry, 11 => OtherVendor,
    12 => UnknownName(message), 13 => Unlaunchable(cause), 14 => NewerDriver(cause), 15 => Stale(change, remedy)
});

impl Reason {
    pub fn of(failure: &Failure) -> Self {
        Self::Compiler(match failure {
            Failure::Unwanted => return Self::Requires,
            Failure::Rejected(log) => Failure::Rejected(BuildLog {
                text: gist(log.errors().first().unwrap_or(&log.text)),
                diagnostics: Vec::new(),
            }),
            Failure::Declined(cause) | Failure::Broke(cause) | Failure::Crashed(cause) => {
                Failure::Broke(gist(cause))
            }
            Failure::LeftOut(cause) => Failure::LeftOut(gist(cause)),
            Failure::NoCompiler(help) => Failure::NoCompiler(gist(help)),
        })
    }

    /// Whether the user has said, in one way or another, that no code is owed.
    pub fn is_excuse(&self) -> bool {
        matches!(
            self,
            Self::Devices
                | Self::Requires
                | Self::Recorded(_)
                | Self::Inherited(_)
                | Self::DroppedOut
                | Self::Accepted
                | Self::OtherVendor
        )
    }

    /// Whether there is an entry, which falls short.
    pub fn has_entry(&self) -> bool {
        matches!(self, Self::Unlaunchable(_) | Self::NewerDriver(_))
    }

    /// For programs to tell them apart by.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Devices => "devices",
            Self::Requires => "requires",
            Self::Recorded(_) => "recorded",
            Self::Inherited(_) => "inherited",
            Self::DroppedOut => "dropped-out",
            Self::Accepted => "accepted",
            Self::Compiler(Failure::LeftOut(_)) => "left-out",
            Self::Compiler(Failure::Rejected(_)) => "rejected",
            Self::Compiler(Failure::NoCompiler(_)) => "no-compiler",
            Self::Compiler(_) => "failed",
            Self::Unknown => "unknown",
            Self::NotListed => "not-listed",
            Self::NotCompiled(_) => "not-compiled",
            Self::NotBaked => "not-baked",
            Self::Lost => "lost",
            Self::NoEntry => "no-entry",
            Self::OtherVendor => "vendors",
            Self::UnknownName(_) => "unknown-name",
            Self::Unlaunchable(_) => "work-group",
            Self::NewerDriver(_) => "newer-driver",
            Self::Stale(..) => "stale",
        }
    }

    /// In a table: after a number if it is an excuse, and else before the targets' names.
    pub(crate) fn brief(&self) -> &'static str {
        match self {
            Self::Devices => "excused by `devices`",
            Self::Requires => "excused by `requires`",
            Self::Recorded(_) => "recorded as left out",
            Self::Inherited(_) => "not owed",
            Self::DroppedOut => "dropped out",
            Self::Accepted => "accepted",
            Self::OtherVendor => "excused by `vendors`",
            Self::Compiler(Failure::LeftOut(_)) => "left out for",
            Self::Compiler(Failure::Rejected(_)) => "rejected by",
            Self::Compiler(Failure::NoCompiler(_)) => "no compiler for",
            Self::Compiler(_) => "failed for",
            Self::Unknown => "no compiler knew",
            Self::NotListed | Self::NotCompiled(_) => "not built for",
            Self::NotBaked => "not baked for",
            Self::UnknownName(_) => "an unknown name excludes",
            Self::Unlaunchable(_) => "too large a work-group for",
            Self::NewerDriver(_) => "needs a newer driver on",
            Self::Stale(..) => "stale for",
            Self::Lost | Self::NoEntry => "no entry for",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Devices => f.write_str("the program's `devices` excludes that"),
            Self::Requires | Self::Compiler(Failure::Unwanted) => {
                f.write_str("that lacks an extension which the program `requires`")
            }
            Self::Recorded(cause) => write!(f, "left out, as coverage.txt records: {cause}"),
            Self::Inherited(cause) => write!(
                f,
                "{cause} (none is owed, since `vendors` replaces that value)"
            ),
            Self::DroppedOut => f.write_str("that has other candidates of `tune`"),
            Self::Accepted => f.write_str("`accepted-gaps` names that"),
            Self::Compiler(Failure::LeftOut(cause)) => write!(f, "left out, since {cause}"),
            Self::Compiler(Failure::Rejected(log)) => {
                write!(f, "the compiler rejected the program: {}", log.text)
            }
            Self::Compiler(
                Failure::Declined(cause) | Failure::Broke(cause) | Failure::Crashed(cause),
            ) => write!(f, "the compiler failed: {cause}"),
            Self::Compiler(Failure::NoCompiler(help)) => write!(f, "there was no compiler: {help}"),
            Self::Unknown => f.write_str("no compiler knew that target"),
            Self::NotListed => f.write_str("its package was not built with that target listed"),
            Self::NotCompiled(cause)
            | Self::UnknownName(cause)
            | Self::Unlaunchable(cause)
            | Self::NewerDriver(cause) => f.write_str(cause),
            Self::NotBaked => f.write_str("no fresh entry is baked, and none was compiled"),
            Self::Stale(change, _) => write!(f, "its baked code is stale, since {change}"),
            Self::Lost => f.write_str("its entry is damaged, or is one that clbake no longer uses"),
            Self::OtherVendor => f.write_str("`vendors` gives that another combination"),
            Self::NoEntry => f.write_str("there is no such entry"),
        }
    }
}

/// The start of a compiler's message on one line. It goes into executables, which hold no path of
/// the machine that built them.
pub(crate) fn gist(message: &str) -> String {
    let mut words = Vec::new();
    for word in message
        .trim()
        .lines()
        .take(2)
        .flat_map(str::split_whitespace)
    {
        let bare = word.trim_start_matches(['`', '\'', '"', '(']);
        let is_path = bare.len() > 1 && bare.starts_with('/') || word.contains(":\\");
        words.push(match word {
            "-->" => "at",
            _ if is_path || word.contains("=/") => "…",
            _ => word,
        });
    }
    let line = words.join(" ").replace(char::is_control, " ");
    line.chars().take(MAX_CHARACTERS).collect()
}

#[cfg(test)]
mod tests {
    use super::gist;

    #[test]
    fn a_gist_keeps_the_place_and_no_path_of_the_machine() {
        assert_eq!(
            gist("no `x`\n --> kernels/a.cl:3:1\n  |\n3 | x"),
            "no `x` at kernels/a.cl:3:1"
        );
        assert_eq!(
            gist("cannot open '/home/me/a.o' or C:\\me\\a.o: 1 / 2"),
            "cannot open … or … 1 / 2"
        );
    }
}
