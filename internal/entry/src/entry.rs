//! A binary with its description: the one thing that `OUT_DIR`, the cache, baked files and executables hold.

use crate::files::open_regular;
use crate::format::{self, MAX_BYTES, PREFIX_BYTES, Prefix, v1, v2};
use crate::header::Header;
use crate::identity::Key;
use crate::miss::Miss;
use crate::parts::{Part, Payload, StoredPart};
use crate::reach::Reach;
use crate::target::Target;
use clbake_data::Digest;
use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

const MALFORMED: Miss = Miss::Damaged("its header is malformed");

/// An entry whose bytes were verified, here or when it was embedded.
#[derive(Clone)]
pub struct Entry {
    pub key: Key,
    /// The digest of the program, which is the same for all targets.
    pub program: Digest,
    pub header: Header,
    /// Tells this binary from others under the same key.
    pub payload_checksum: u64,
    /// The bytes that it takes where it was found, which in a pack are fewer than its own.
    pub stored_size: usize,
    parts: Vec<(StoredPart, Range<usize>)>,
    bytes: Cow<'static, [u8]>,
}

impl Entry {
    /// The header's `kind` is taken from the payload. Its target must not be redacted yet.
    pub fn new(program: Digest, header: Header, payload: Payload) -> Result<Self, Miss> {
        // A driver may abort on such a binary of its own.
        if header.kernels.is_empty() {
            return Err(Miss::NoBinary("the program has no kernel".into()));
        }
        let mut stored_parts = Vec::new();
        let mut stored_bytes = Vec::new();
        for Part {
            label,
            bytes,
            packing,
        } in payload.parts
        {
            let length = bytes.len();
            let stored = packing.pack(bytes);
            stored_parts.push(StoredPart {
                label,
                packing,
                stored_length: stored.len(),
                length,
            });
            stored_bytes.extend_from_slice(&stored);
        }
        let key = header.target.key(program);
        let header = Header {
            kind: payload.kind,
            target: header.target.redacted(),
            ..header
        };
        Self::assemble(key, program, &header, &stored_parts, &stored_bytes)
    }

    /// The same binary under another header. Fields from a later version are left behind, since
    /// they may speak of what has changed.
    #[inline]
    pub fn with_header(&self, mut header: Header) -> Result<Self, Miss> {
        let key = if header.target.includes(&self.header.target) {
            self.key
        } else {
            header.target.key(self.program)
        };
        header.target = header.target.redacted();
        if header == self.header {
            return Ok(self.clone());
        }
        let (_, payload) = Prefix::read(&self.bytes)?.split(&self.bytes)?;
        let parts = self.parts.iter().map(|(part, _)| part.clone()).collect();
        Self::assemble(key, self.program, &header, &parts, payload)
    }

    /// The same, with no variable's value in it. Stored entries can still hold those.
    pub fn redacted(&self) -> Result<Self, Miss> {
        self.with_header(self.header.clone())
    }

    fn assemble(
        key: Key,
        program: Digest,
        header: &Header,
        parts: &Vec<StoredPart>,
        payload: &[u8],
    ) -> Result<Self, Miss> {
        let bytes = format::encode(key, program, &v2::write_header(header, parts), payload);
        Self::unverified(bytes.into())
    }

    pub fn verify(bytes: Vec<u8>) -> Result<Self, Miss> {
        Prefix::read(&bytes)?.verify(&bytes)?;
        Self::unverified(bytes.into())
    }

    /// For bytes that were verified when they were embedded. Touches only the header.
    pub fn embedded(bytes: &'static [u8]) -> Result<Self, Miss> {
        Self::unverified(bytes.into())
    }

    /// The key and the program's digest, read without looking at anything else.
    pub fn claims(bytes: &[u8]) -> Option<(Key, Digest)> {
        let prefix = Prefix::read(bytes).ok()?;
        Some((prefix.key, prefix.program))
    }

    /// Whom embedded bytes are for. In format 2, nothing else is decoded.
    pub fn target_and_reach(bytes: &[u8]) -> Result<(Target, Reach), Miss> {
        let prefix = Prefix::read(bytes)?;
        let (header, _) = prefix.split(bytes)?;
        if prefix.version == 1 {
            let (header, _) = v1::read_header(header).ok_or(MALFORMED)?;
            return Ok((header.target, header.reach));
        }
        v2::read_target_and_reach(header)
    }

    /// The entry at the start of `bytes`, which may go on after it.
    pub(crate) fn at_start_of(bytes: &[u8]) -> Option<Self> {
        let length = Prefix::read(bytes).ok()?.entry_length().ok()?;
        Self::verify(bytes.get(..length)?.into()).ok()
    }

    pub fn open(path: &Path) -> Result<Self, Miss> {
        Self::read(&mut open_regular(path)?, path)
    }

    /// Reads no more than the prefix of a file that is not an entry.
    pub fn read(file: &mut File, path: &Path) -> Result<Self, Miss> {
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

    pub(crate) fn unverified(bytes: Cow<'static, [u8]>) -> Result<Self, Miss> {
        let prefix = Prefix::read(&bytes)?;
        let (header_bytes, _) = prefix.split(&bytes)?;
        let (header, stored_parts) = match prefix.version {
            1 => v1::read_header(header_bytes).ok_or(MALFORMED)?,
            _ => v2::read_header(header_bytes)?,
        };
        let mut offset = PREFIX_BYTES + header_bytes.len();
        let mut parts = Vec::new();
        for part in stored_parts {
            let range = offset..offset.saturating_add(part.stored_length);
            let is_possible =
                part.length <= MAX_BYTES && part.packing.can_pack(part.length, part.stored_length);
            if range.end > bytes.len() || !is_possible {
                return Err(MALFORMED);
            }
            offset = range.end;
            parts.push((part, range));
        }
        Ok(Self {
            key: prefix.key,
            program: prefix.program,
            header,
            payload_checksum: prefix.payload_checksum,
            stored_size: bytes.len(),
            parts,
            bytes,
        })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Its key, lengths and checksums, which tell it from any other entry.
    pub fn prefix(&self) -> &[u8] {
        &self.bytes[..PREFIX_BYTES]
    }

    /// Those of its parts.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().map(|(part, _)| &*part.label)
    }

    /// The size of the binary, unpacked.
    pub fn binary_size(&self) -> usize {
        self.parts
            .iter()
            .fold(0, |size, (part, _)| size.saturating_add(part.length))
    }

    pub fn part(&self, label: &str) -> Result<Cow<'_, [u8]>, Miss> {
        let found = self.parts.iter().find(|(part, _)| part.label == label);
        let (part, range) = found.ok_or(Miss::Damaged("a part is missing"))?;
        match part.packing.unpack(&self.bytes[range.clone()], part.length) {
            Some(bytes) if !bytes.is_empty() => Ok(bytes),
            _ => Err(Miss::Damaged("a part does not unpack")),
        }
    }
}
