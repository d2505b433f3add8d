//! Turns what a driver hands out into a binary that needs no compiler.

pub use clbake_data::Failure;

use clbake_data::{BuildLog, LocalSizes, wire_enum, wire_struct};
use clbake_entry::{Entry, Header, Identity, Miss, Packing, Part, Payload};

/// How an entry came to be.
#[derive(Clone, Copy, Debug)]
pub enum Made<'a> {
    AfterMiss,
    ByBuild(&'a LocalSizes),
    /// By `save`, after launches.
    Saved,
}

/// The tag of entries that are the same however they were made.
pub(crate) const PLAIN: &str = "plain";

/// The defaults are for a driver with no known finishing.
pub trait Finishing: Sync {
    /// In words.
    fn describe(&self) -> &'static str {
        "none known: the driver's plain binary"
    }

    /// The part that needs processes of its own, at build time. Ends with a step that wants an entry.
    fn finish(&self, workers: &dyn Workers, _sizes: &LocalSizes) -> Result<Output, Failure> {
        workers.run(Step::wanting(Want::Entry))
    }

    /// The part that can be done within any process.
    fn pack(&self, binary: Vec<u8>, _device: &Identity, _options: &[String]) -> Payload {
        plain(binary)
    }

    /// Makes machine code for `device` from an entry of [`crate::Rank::Intermediate`].
    fn complete(&self, _entry: &Entry, _device: &Identity) -> Result<Payload, Miss> {
        Err(Miss::Damaged(
            "it holds nothing that this driver can finish",
        ))
    }

    /// Whether the entry holds all that a build with these sizes would make.
    fn is_complete(&self, _header: &Header, _sizes: &LocalSizes) -> bool {
        true
    }

    /// Tells, in a file's name, entries of one key that hold different code. Frozen.
    fn tag(&self, _made: Made<'_>) -> String {
        PLAIN.into()
    }
}

pub(crate) struct Unfinished;

impl Finishing for Unfinished {}

pub(crate) fn plain(binary: Vec<u8>) -> Payload {
    Payload {
        kind: "plain binary".into(),
        parts: vec![Part::new("binary", binary, Packing::Fast)],
    }
}

/// Fresh processes that build one program on one device, and share one private driver cache.
pub trait Workers: Sync {
    /// Waits for a free processor, then runs the step.
    fn run(&self, step: Step) -> Result<Output, Failure>;
    fn parallelism(&self) -> usize;
    /// How many kernels the source seems to have.
    fn kernels(&self) -> usize;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Want {
    Verdict,
    Binary,
    Entry,
}
wire_enum!(Want { 0 => Verdict, 1 => Binary, 2 => Entry });

#[derive(Clone, Debug)]
pub struct Step {
    pub variables: Vec<(String, String)>,
    /// To build instead of the source.
    pub binary: Option<Box<[u8]>>,
    pub want: Want,
}
wire_struct!(Step {
    variables,
    binary,
    want
});

impl Step {
    pub fn wanting(want: Want) -> Self {
        Self {
            variables: Vec::new(),
            binary: None,
            want,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Output {
    /// What the step wanted.
    pub bytes: Box<[u8]>,
    pub log: BuildLog,
}
wire_struct!(Output { bytes, log });
