//! What a path held, to tell later whether it still does. Sizes and times can lie, so content decides.

use crate::tokens::text::MAX_FILE_BYTES;
use clbake_data::{checksum, wire_enum, wire_struct};
use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq, Eq)]
enum Content {
    NoFile,
    Unreadable,
    /// The checksum, and the real path: two names of one file count as one for `#pragma once`.
    File(u64, PathBuf),
}
wire_enum!(Content { 0 => NoFile, 1 => Unreadable, 2 => File(sum, real_path) });

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub path: PathBuf,
    content: Content,
}
wire_struct!(Stamp { path, content });

pub(crate) struct RawFile {
    pub bytes: Vec<u8>,
    pub real_path: PathBuf,
}

impl Stamp {
    pub fn of(path: &Path) -> Self {
        Self::read(path).0
    }

    /// The file, if there is one, and the stamp of those very bytes.
    pub(crate) fn read(path: &Path) -> (Self, io::Result<Option<RawFile>>) {
        let file = read_bounded(path);
        let content = match &file {
            Ok(Some(file)) => Content::File(checksum(&file.bytes), file.real_path.clone()),
            Ok(None) => Content::NoFile,
            Err(_) => Content::Unreadable,
        };
        let path = path.into();
        (Self { path, content }, file)
    }
}

fn read_bounded(path: &Path) -> io::Result<Option<RawFile>> {
    let size = match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => metadata.len(),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => return Err(error),
        _ => return Ok(None),
    };
    if size > MAX_FILE_BYTES {
        return Err(io::Error::other(crate::tokens::text::too_large()));
    }
    let mut bytes = Vec::with_capacity(size as usize);
    fs::File::open(path)?
        .take(MAX_FILE_BYTES + 1)
        .read_to_end(&mut bytes)?;
    let real_path = path.canonicalize()?;
    Ok(Some(RawFile { bytes, real_path }))
}
