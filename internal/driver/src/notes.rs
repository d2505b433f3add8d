//! What a test's process tells `cargo clbake test`, which knows only what Oclgrind prints.
//!
//! Notes go into the pipe that Oclgrind reports to, so that their order is known.

use clbake_data::Digest;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

/// Names the command's folder.
pub const VARIABLE: &str = "CLBAKE_NOTES";
/// The pipe in that folder.
pub const PIPE: &str = "output";
/// Starts a note, which may stand in the middle of a line of the tests' own.
pub const MARK: &str = "\u{1e}clbake ";

#[derive(Clone, Debug, PartialEq)]
pub enum Note {
    /// The program's kernels and files are in the file of this name, in the folder.
    Loaded(String),
    /// It comes when a typed launch has ended, and so after Oclgrind's reports on it.
    Launched {
        program: String,
        kernel: String,
        regions: Vec<Region>,
    },
}

/// The memory of one argument, as the kernel sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    pub argument: String,
    /// `None` for `local` memory.
    pub address: Option<u64>,
    pub bytes: u64,
}

pub fn folder() -> Option<PathBuf> {
    std::env::var_os(VARIABLE).map(PathBuf::from)
}

pub fn file_name(program: Digest) -> String {
    program.short()
}

impl Note {
    /// Without it, a report only says less.
    pub fn send(&self, folder: &Path) {
        if let Ok(mut pipe) = File::options().append(true).open(folder.join(PIPE)) {
            let _ = pipe.write_all(format!("{MARK}{}\n", self.to_words()).as_bytes());
        }
    }

    fn to_words(&self) -> String {
        match self {
            Self::Loaded(program) => format!("loaded {program}"),
            Self::Launched {
                program,
                kernel,
                regions,
            } => {
                let mut words = format!("launched {program} {kernel}");
                for Region {
                    argument,
                    address,
                    bytes,
                } in regions
                {
                    let address = address.map_or("local".into(), |address| address.to_string());
                    words += &format!(" {argument} {address} {bytes}");
                }
                words
            }
        }
    }

    /// From what follows the [`MARK`].
    pub fn parse(words: &str) -> Option<Self> {
        match words.split(' ').collect::<Vec<_>>()[..] {
            ["loaded", program] => Some(Self::Loaded(program.into())),
            ["launched", program, kernel, ref rest @ ..] => {
                let mut regions = Vec::new();
                for [argument, address, bytes] in rest.as_chunks().0 {
                    regions.push(Region {
                        argument: argument.to_string(),
                        address: address.parse().ok(),
                        bytes: bytes.parse().ok()?,
                    });
                }
                let (program, kernel) = (program.into(), kernel.into());
                Some(Self::Launched {
                    program,
                    kernel,
                    regions,
                })
            }
            _ => None,
        }
    }
}
