//! The command line.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

/// Compares kernels' results by clbake's routes with those of a plain source build.
///
/// The exit status is 0 if all agree, 1 if there is a finding, and 2 if it could not run.
#[derive(clap::Parser)]
pub struct Arguments {
    /// piglit's execute tests and self-check kernels, as folders or files. They run in this order
    #[arg(value_name = "PATH", required_unless_present = "worker")]
    pub paths: Vec<PathBuf>,

    /// Use the first device of the first platform whose name has this part, in any case
    #[arg(long, value_name = "PART", default_value = "")]
    pub platform: String,

    /// How many tests run at once. Each job keeps one process for each route
    #[arg(long, value_name = "N", default_value_t = cores())]
    pub jobs: NonZeroUsize,

    /// Only the tests whose names have one of these parts
    #[arg(long, value_name = "PART", value_delimiter = ',')]
    pub only: Vec<String>,

    /// Also compare DIR/NAME.clbake, an entry made elsewhere. Missing ones are counted
    #[arg(long, value_name = "DIR")]
    pub entries: Option<PathBuf>,

    /// Leave out the two routes through the cache
    #[arg(long, requires = "entries", conflicts_with = "collect")]
    pub entries_alone: bool,

    /// Run nothing: write each test's source to DIR/NAME.cl, and its options, one a line, to DIR/NAME.options
    #[arg(long, value_name = "DIR", conflicts_with_all = ["entries", "collect"])]
    pub export: Option<PathBuf>,

    /// Keep each entry that was stored as DIR/NAME.clbake, for --entries on another machine or release
    #[arg(long, value_name = "DIR")]
    pub collect: Option<PathBuf>,

    /// A test that takes longer by one route has hung
    #[arg(long, value_name = "SECONDS", default_value = "600")]
    pub timeout: NonZeroU64,

    /// Start no test after this time, and fail if any is left
    #[arg(long, value_name = "SECONDS")]
    pub stop_after: Option<u64>,

    /// Fail if the bare driver cannot build or run more tests than this
    #[arg(long, value_name = "N")]
    pub max_skipped: Option<usize>,

    /// Also list the tests that agree
    #[arg(long, short)]
    pub verbose: bool,

    /// Serve requests on standard input; standard output is this file.
    #[arg(long, hide = true)]
    pub worker: Option<PathBuf>,
}

fn cores() -> NonZeroUsize {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}
