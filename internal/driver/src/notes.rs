//! What a test's process tells `cargo clbake test`, which knows only what Oclgrind prints.
//!
//! Notes go into the pipe that Oclgrind reports to, so that their order is known.

use clbake_data::{Digest, wire_struct};
use clbake_entry::{Identity, parse_gpu_vendor};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

/// Names the command's folder.
pub const VARIABLE: &str = "CLBAKE_NOTES";
/// The pipe in that folder.
pub const PIPE: &str = "output";
/// The file in that folder that names the vendor whose settings the tests run with, if any does.
pub const VENDOR: &str = "vendor";
/// Starts a note, which may stand in the middle of a line of the tests' own.
pub const MARK: &str = "\u{1e}clbake ";

#[derive(Clone, Debug, PartialEq)]
pub enum Note {
    /// The program's kernels and files are in the file of this name, in the folder.
    Loaded(String),
    /// This vendor has defines or local sizes of its own for a program that was asked for.
    Differs(String),
    /// A load was tried. It stands for these of the combinations that the [`NotedDeclaration`] in the file has.
    Tried {
        file: String,
        combinations: Vec<usize>,
    },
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

/// A declared program's combinations that are meant to compile.
pub struct NotedDeclaration {
    /// As it is embedded. It names the package, the program and each combination.
    pub inventory: Box<[u8]>,
    /// The one that each combination is for. Empty for all other devices.
    pub vendors: Vec<String>,
}
wire_struct!(NotedDeclaration { inventory, vendors });

pub fn folder() -> Option<PathBuf> {
    std::env::var_os(VARIABLE).map(PathBuf::from)
}

/// The command's folder, if this is the device that the command runs tests on.
pub fn folder_for(device: &Identity) -> Option<PathBuf> {
    (device.get("platform") == "Oclgrind").then(folder)?
}

/// The vendor that a device stands in for. No variable alone can name one: it takes Oclgrind, and a
/// file in a folder that lasts only as long as the command.
pub fn acted_vendor(device: &Identity) -> Option<&'static str> {
    let folder = folder_for(device).filter(|folder| folder.join(PIPE).exists())?;
    parse_gpu_vendor(&std::fs::read_to_string(folder.join(VENDOR)).ok()?).ok()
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
            Self::Differs(vendor) => format!("differs {vendor}"),
            Self::Tried { file, combinations } => {
                let mut words = format!("tried {file}");
                for combination in combinations {
                    words += &format!(" {combination}");
                }
                words
            }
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
            ["differs", vendor] => Some(Self::Differs(vendor.into())),
            ["tried", file, ref numbers @ ..] => Some(Self::Tried {
                file: file.into(),
                combinations: numbers.iter().flat_map(|number| number.parse()).collect(),
            }),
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
