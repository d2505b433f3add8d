//! What the harness and its workers say to each other, as lines of JSON.

use crate::test::Test;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

/// Comes before each message, since drivers write to the stream that carries the replies.
pub const MARK: &str = "clbake-message:";

#[derive(Clone, Serialize, Deserialize)]
pub enum Route {
    /// The bare driver, with no call to clbake.
    Source,
    /// A load that misses the cache in this folder, and stores.
    Storing(PathBuf),
    /// A load that hits the cache in this folder.
    Stored(PathBuf),
    /// A load of this entry.
    Entry(PathBuf),
    /// A load of this entry, which the driver made as in a build.
    Precompiled(PathBuf),
    /// A load of this entry, which an offline compiler made.
    Offline(PathBuf),
}

impl Route {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Source => "source",
            Self::Storing(_) => "storing run",
            Self::Stored(_) => "stored entry",
            Self::Entry(_) => "given entry",
            Self::Precompiled(_) => "precompiled entry",
            Self::Offline(_) => "offline entry",
        }
    }
}

/// A worker's first words: its device's name, or why it has none.
pub type Greeting = Result<String, String>;

pub type RouteTest = (Route, Test);

/// An error means that the program did not load, or not by the route that was asked for.
pub type Reply = Result<Results, String>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Results {
    /// Sorted.
    pub kernel_names: Vec<String>,
    pub launches: Vec<Result<Effects, String>>,
}

impl Results {
    /// The first launch's error, if every launch has one.
    pub fn why_nothing_ran(&self) -> Option<&str> {
        match self.launches.first() {
            Some(Err(cause)) if self.launches.iter().all(Result::is_err) => Some(cause),
            _ => None,
        }
    }
}

/// All that can be seen of one launch.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Effects {
    pub arg_count: usize,
    pub required_local_size: Vec<usize>,
    /// Each buffer and image afterwards, by the index of its argument.
    pub memory: BTreeMap<usize, Vec<u8>>,
    /// Sorted, since work-items print in any order.
    pub printed: Vec<String>,
}

pub fn send(mut stream: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = Vec::from(MARK);
    serde_json::to_writer(&mut line, message)?;
    line.push(b'\n');
    stream.write_all(&line)
}
