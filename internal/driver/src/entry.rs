//! The one format of binaries in `OUT_DIR`, in the cache and baked. `docs/entry-format.md` describes it.

use crate::checksum::checksum;
use crate::{Identity, KernelSummary, Key, Miss};
use clbake_source::wire::Wire;
use clbake_source::{Digest, LocalSizes, wire_struct};
use std::borrow::Cow;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::ops::Range;
use std::path::Path;

pub const MAGIC: [u8; 8] = *b"\x89clbake\n";
pub const FORMAT_VERSION: u32 = 1;
pub const EXTENSION: &str = "clbake";

/// Of an entry, and of each part once unpacked.
const MAX_BYTES: usize = 1 << 30;
/// LZ4 cannot shrink anything further than this.
const MAX_RATIO: usize = 255;
/// Where the bytes that the header's checksum covers begin.
const CHECKED_FROM: usize = 20;
const PREFIX_BYTES: usize = 108;

/// Lets an entry serve other devices of its architecture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Portable {
    /// The extensions that the source names, on which the devices must agree.
    pub extensions: Vec<String>,
}
wire_struct!(Portable { extensions });

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    pub name: String,
    pub identity: Identity,
    pub options: Vec<String>,
    /// The kind of binary and how it was finished, in words.
    pub kind: String,
    /// The sizes that a build finished it for. `None` if it was made at run time.
    pub local_sizes: Option<LocalSizes>,
    pub portable: Option<Portable>,
    pub kernels: Vec<KernelSummary>,
    pub log: String,
}
wire_struct!(Header {
    name,
    identity,
    options,
    kind,
    local_sizes,
    portable,
    kernels,
    log
});

impl Header {
    /// Whether the entry holds all that a build with these sizes would make.
    pub fn is_finished_for(&self, sizes: &LocalSizes) -> bool {
        let has_all = |own: &LocalSizes| {
            sizes
                .declared
                .iter()
                .all(|size| own.declared.contains(size))
        };
        !self.identity.vendor().finishes_local_sizes()
            || self.local_sizes.as_ref().is_some_and(has_all)
    }
}

/// A piece of a binary that can be unpacked by itself.
#[derive(Clone, Debug)]
pub struct Part {
    pub label: String,
    pub bytes: Vec<u8>,
    pub compress: bool,
}

pub struct Payload {
    pub kind: String,
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug)]
struct PartInfo {
    label: String,
    compressed: bool,
    stored_length: usize,
    length: usize,
}
wire_struct!(PartInfo {
    label,
    compressed,
    stored_length,
    length
});

struct Prefix {
    header_checksum: u64,
    header_length: usize,
    payload_length: usize,
    payload_checksum: u64,
    key: Key,
    program: Digest,
}
wire_struct!(Prefix {
    header_checksum,
    header_length,
    payload_length,
    payload_checksum,
    key,
    program
});

impl Prefix {
    fn read(mut bytes: &[u8]) -> Result<Self, Miss> {
        let cut_short = Miss::Damaged(if bytes.is_empty() {
            "it is empty"
        } else {
            "it is cut short"
        });
        let (magic, version) = <([u8; 8], u32)>::take(&mut bytes).ok_or(cut_short.clone())?;
        match (magic, version) {
            (MAGIC, FORMAT_VERSION) => Self::take(&mut bytes).ok_or(cut_short),
            (MAGIC, 1..) => Err(Miss::NewerFormat(version)),
            _ => Err(Miss::Damaged("it does not start like a clbake entry")),
        }
    }

    fn entry_length(&self) -> Result<usize, Miss> {
        let length = self
            .header_length
            .saturating_add(self.payload_length)
            .saturating_add(PREFIX_BYTES);
        if length <= MAX_BYTES {
            Ok(length)
        } else {
            Err(Miss::Damaged(
                "it claims to be larger than the limit of 1 GB",
            ))
        }
    }

    fn check_length(&self, actual: u64) -> Result<(), Miss> {
        if self.entry_length()? as u64 == actual {
            Ok(())
        } else {
            Err(Miss::Damaged("its length is not the one in its header"))
        }
    }
}

/// An entry whose bytes were verified, here or when it was embedded.
#[derive(Clone)]
pub struct Entry {
    pub key: Key,
    /// The digest of the program, which is the same on all devices.
    pub program: Digest,
    pub header: Header,
    /// Tells this binary from others under the same key.
    pub payload_checksum: u64,
    parts: Vec<(PartInfo, Range<usize>)>,
    bytes: Cow<'static, [u8]>,
}

impl Entry {
    pub fn new(program: Digest, header: Header, parts: Vec<Part>) -> Result<Self, Miss> {
        let (mut payload, mut infos) = (Vec::new(), Vec::new());
        for Part {
            label,
            bytes,
            compress,
        } in parts
        {
            let length = bytes.len();
            let stored = if compress {
                lz4_flex::block::compress(&bytes)
            } else {
                bytes
            };
            infos.push(PartInfo {
                label,
                compressed: compress,
                stored_length: stored.len(),
                length,
            });
            payload.extend_from_slice(&stored);
        }
        Self::assemble(program, header, infos, &payload)
    }

    /// The same binary under another header.
    pub fn with_header(&self, header: Header) -> Result<Self, Miss> {
        let start = self
            .parts
            .first()
            .map_or(self.bytes.len(), |(_, range)| range.start);
        Self::assemble(
            self.program,
            header,
            self.parts.iter().map(|(info, _)| info.clone()).collect(),
            &self.bytes[start..],
        )
    }

    fn assemble(
        program: Digest,
        header: Header,
        infos: Vec<PartInfo>,
        payload: &[u8],
    ) -> Result<Self, Miss> {
        let key = header.identity.key(program);
        let header = (header, infos).to_bytes();
        let prefix = Prefix {
            header_checksum: 0,
            header_length: header.len(),
            payload_length: payload.len(),
            payload_checksum: checksum(payload),
            key,
            program,
        };
        let mut bytes = ((MAGIC, FORMAT_VERSION), prefix).to_bytes();
        bytes.extend_from_slice(&header);
        let header_checksum = checksum(&bytes[CHECKED_FROM..]);
        bytes[CHECKED_FROM - 8..CHECKED_FROM].copy_from_slice(&header_checksum.to_le_bytes());
        bytes.extend_from_slice(payload);
        Self::parse(bytes.into(), false)
    }

    pub fn verify(bytes: Vec<u8>) -> Result<Self, Miss> {
        Self::parse(bytes.into(), true)
    }

    /// For bytes that were verified when they were embedded. Touches only the header.
    pub fn embedded(bytes: &'static [u8]) -> Result<Self, Miss> {
        Self::parse(bytes.into(), false)
    }

    /// The key and the program's digest, read without looking at anything else.
    pub fn claims(bytes: &[u8]) -> Option<(Key, Digest)> {
        Prefix::read(bytes)
            .ok()
            .map(|prefix| (prefix.key, prefix.program))
    }

    /// The entry at the start of `bytes`, which may go on after it.
    pub fn at_start_of(bytes: &[u8]) -> Option<Self> {
        let bytes = bytes.get(..Prefix::read(bytes).ok()?.entry_length().ok()?)?;
        Self::verify(bytes.into()).ok()
    }

    pub fn open(path: &Path) -> Result<Self, Miss> {
        Self::read(&mut open_regular(path)?, path)
    }

    pub(crate) fn read(file: &mut File, path: &Path) -> Result<Self, Miss> {
        let failed = |error: std::io::Error| Miss::io(path, &error);
        let length = file.metadata().map_err(failed)?.len();
        let mut bytes = Vec::new();
        file.take(PREFIX_BYTES as u64)
            .read_to_end(&mut bytes)
            .map_err(failed)?;
        Prefix::read(&bytes)?.check_length(length)?;
        bytes.reserve_exact(length as usize);
        file.take(length).read_to_end(&mut bytes).map_err(failed)?;
        Self::verify(bytes)
    }

    fn parse(bytes: Cow<'static, [u8]>, verify_payload: bool) -> Result<Self, Miss> {
        let prefix = Prefix::read(&bytes)?;
        prefix.check_length(bytes.len() as u64)?;
        let mut offset = PREFIX_BYTES + prefix.header_length;
        let (head, payload) = bytes.split_at(offset);
        if checksum(&head[CHECKED_FROM..]) != prefix.header_checksum
            || verify_payload && checksum(payload) != prefix.payload_checksum
        {
            return Err(Miss::Damaged("its checksum is wrong"));
        }
        let malformed = Miss::Damaged("its header is malformed");
        let (header, infos) = <(Header, Vec<PartInfo>)>::from_bytes(&head[PREFIX_BYTES..])
            .ok_or(malformed.clone())?;
        let mut parts = Vec::new();
        for info in infos {
            let range = offset..offset.saturating_add(info.stored_length);
            if range.end > bytes.len()
                || info.length > MAX_BYTES.min(info.stored_length.saturating_mul(MAX_RATIO))
            {
                return Err(malformed);
            }
            offset = range.end;
            parts.push((info, range));
        }
        Ok(Self {
            key: prefix.key,
            program: prefix.program,
            header,
            payload_checksum: prefix.payload_checksum,
            parts,
            bytes,
        })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().map(|(info, _)| &*info.label)
    }

    /// The size of the binary, unpacked.
    pub fn binary_size(&self) -> usize {
        self.parts
            .iter()
            .fold(0, |size, (info, _)| size.saturating_add(info.length))
    }

    pub fn part(&self, label: &str) -> Result<Cow<'_, [u8]>, Miss> {
        let (info, range) = self
            .parts
            .iter()
            .find(|(info, _)| info.label == label)
            .ok_or(Miss::Damaged("a part is missing"))?;
        let stored = &self.bytes[range.clone()];
        let part = if info.compressed {
            lz4_flex::block::decompress(stored, info.length)
                .ok()
                .map(Cow::Owned)
        } else {
            Some(Cow::Borrowed(stored))
        };
        part.filter(|part| part.len() == info.length && info.length > 0)
            .ok_or(Miss::Damaged("a part does not unpack"))
    }

    pub fn fits(&self, device: &Identity) -> Result<(), Miss> {
        let own = &self.header.identity;
        let Some(exact) = own.difference(device, |_| true) else {
            return Ok(());
        };
        let Some(portable) = self
            .header
            .portable
            .as_ref()
            .filter(|_| !own.get("architecture").is_empty())
        else {
            return Err(exact);
        };
        let version = |identity: &Identity| -> Vec<u64> {
            identity
                .get("driver version")
                .split('.')
                .map_while(|number| number.parse().ok())
                .collect()
        };
        let matters = |part: &str| match part {
            "device" | "platform version" => false,
            "driver version" => version(device) < version(own),
            "extensions" => portable
                .extensions
                .iter()
                .any(|name| own.has_extension(name) != device.has_extension(name)),
            _ => true,
        };
        own.difference(device, matters).map_or(Ok(()), Err)
    }
}

/// Opening anything but a regular file could block.
pub(crate) fn open_regular(path: &Path) -> Result<File, Miss> {
    let opened = std::fs::metadata(path)
        .and_then(|metadata| metadata.is_file().then(|| File::open(path)).transpose());
    match opened {
        Ok(file) => file.ok_or(Miss::Damaged("it is not a file")),
        Err(error) if error.kind() == ErrorKind::NotFound && path.is_symlink() => {
            Err(Miss::Damaged("it is a dangling link"))
        }
        Err(error) if error.kind() == ErrorKind::NotFound => Err(Miss::Absent),
        Err(error) => Err(Miss::io(path, &error)),
    }
}
