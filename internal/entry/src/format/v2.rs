//! Format 2, whose header is a list of named fields. A reader skips those that it does not know,
//! unless they are marked as essential. So a new field needs no new format; but once a field is
//! released, its name and encoding are frozen.

use crate::header::Header;
use crate::miss::Miss;
use crate::parts::{Packing, StoredPart};
use crate::reach::Reach;
use crate::rocm;
use crate::target::Target;
use clbake_data::wire::{Wire, put_slice, take_slice};

/// A reader that does not know the field must not use the entry.
const ESSENTIAL: u8 = 1;
/// The value is its length as a `u64`, then an LZ4 block.
const PACKED: u8 = 2;
const PACK_FROM_BYTES: usize = 4096;
/// Of one field, unpacked.
const MAX_FIELD_BYTES: usize = 1 << 28;

const NAME: &str = "name";
const TARGET: &str = "target";
const REACH: &str = "reach";
const OPTIONS: &str = "options";
const DEFINES: &str = "defines";
const KIND: &str = "kind";
const LOCAL_SIZES: &str = "local sizes";
const KERNELS: &str = "kernels";
const TYPES: &str = "types";
const LOG: &str = "log";
const ASSEMBLED_FROM: &str = "assembled from";
const COMPILER: &str = "compiler";
const INSTALLATION: &str = "installation";
const FIGURES: &str = "figures";
const CONFIGURATION: &str = "configuration";
const FILES: &str = "files";
const PARTS: &str = "parts";

/// The essential fields that this version knows.
const UNDERSTOOD: [&str; 4] = [TARGET, REACH, OPTIONS, PARTS];

const MALFORMED: Miss = Miss::Damaged("its header is malformed");

pub fn write_header(header: &Header, parts: &Vec<StoredPart>) -> Vec<u8> {
    let mut out = Vec::new();
    put_field(TARGET, ESSENTIAL, &header.target, &mut out);
    put_field(REACH, ESSENTIAL, &header.reach, &mut out);
    put_field(OPTIONS, ESSENTIAL, &header.options, &mut out);
    put_field(PARTS, ESSENTIAL, parts, &mut out);
    put_field(NAME, 0, &header.name, &mut out);
    put_field(KIND, 0, &header.kind, &mut out);
    put_field(KERNELS, 0, &header.kernels, &mut out);
    put_field(LOG, 0, &header.log, &mut out);
    if let Some(defines) = &header.defines {
        put_field(DEFINES, 0, defines, &mut out);
    }
    if let Some(sizes) = &header.local_sizes {
        put_field(LOCAL_SIZES, 0, sizes, &mut out);
    }
    if let Some(verdict) = &header.types {
        put_field(TYPES, 0, verdict, &mut out);
    }
    if let Some(target) = &header.assembled_from {
        put_field(ASSEMBLED_FROM, 0, target, &mut out);
    }
    if let Some(compiler) = &header.compiler {
        put_field(COMPILER, 0, compiler, &mut out);
    }
    if let Some(installation) = &header.installation {
        put_field(INSTALLATION, 0, installation, &mut out);
    }
    if !header.figures.is_empty() {
        put_field(FIGURES, 0, &header.figures, &mut out);
    }
    if let Some(configuration) = &header.configuration {
        put_field(CONFIGURATION, 0, configuration, &mut out);
    }
    if !header.files.is_empty() {
        put_field(FILES, 0, &header.files, &mut out);
    }
    out
}

fn put_field(name: &str, mut flags: u8, value: &impl Wire, out: &mut Vec<u8>) {
    let mut bytes = value.to_bytes();
    if bytes.len() >= PACK_FROM_BYTES {
        flags |= PACKED;
        bytes = [bytes.len().to_bytes(), Packing::Fast.pack(bytes)].concat();
    }
    put_slice(name.as_bytes(), out);
    flags.put(out);
    put_slice(&bytes, out);
}

pub fn read_header(bytes: &[u8]) -> Result<(Header, Vec<StoredPart>), Miss> {
    let fields = HeaderFields::split(bytes)?;
    let header = Header {
        name: fields.required(NAME)?,
        target: fields.required(TARGET)?,
        reach: fields.reach()?,
        options: fields.required(OPTIONS)?,
        defines: fields.optional(DEFINES)?,
        kind: fields.required(KIND)?,
        local_sizes: fields.optional(LOCAL_SIZES)?,
        kernels: fields.required(KERNELS)?,
        types: fields.optional(TYPES)?,
        log: fields.required(LOG)?,
        assembled_from: fields.optional(ASSEMBLED_FROM)?,
        compiler: fields.optional(COMPILER)?,
        installation: fields.optional(INSTALLATION)?,
        figures: fields.optional(FIGURES)?.unwrap_or_default(),
        configuration: fields.optional(CONFIGURATION)?,
        files: fields.optional(FILES)?.unwrap_or_default(),
    };
    Ok((header, fields.required(PARTS)?))
}

/// Decodes nothing else.
pub fn read_target_and_reach(bytes: &[u8]) -> Result<(Target, Reach), Miss> {
    let fields = HeaderFields::split(bytes)?;
    Ok((fields.required(TARGET)?, fields.reach()?))
}

struct HeaderField<'a> {
    name: &'a [u8],
    flags: u8,
    bytes: &'a [u8],
}

struct HeaderFields<'a>(Vec<HeaderField<'a>>);

impl<'a> HeaderFields<'a> {
    fn split(mut input: &'a [u8]) -> Result<Self, Miss> {
        let mut fields = Vec::new();
        while !input.is_empty() {
            let name = take_slice(&mut input).ok_or(MALFORMED)?;
            let flags = u8::take(&mut input).ok_or(MALFORMED)?;
            let bytes = take_slice(&mut input).ok_or(MALFORMED)?;
            if flags & ESSENTIAL != 0 && !UNDERSTOOD.iter().any(|known| known.as_bytes() == name) {
                return Err(Miss::NewerField(String::from_utf8_lossy(name).into()));
            }
            fields.push(HeaderField { name, flags, bytes });
        }
        Ok(Self(fields))
    }

    fn reach(&self) -> Result<Reach, Miss> {
        let mut reach = self.required(REACH)?;
        if let Reach::Offline(conditions) = &mut reach
            && conditions.least_driver_version == rocm::FORMER_LEAST_DRIVER
        {
            conditions.least_driver_version = rocm::LEAST_DRIVER.into();
        }
        Ok(reach)
    }

    fn required<T: Wire>(&self, name: &str) -> Result<T, Miss> {
        self.optional(name)?.ok_or(MALFORMED)
    }

    fn optional<T: Wire>(&self, name: &str) -> Result<Option<T>, Miss> {
        let Some(field) = self.0.iter().find(|field| field.name == name.as_bytes()) else {
            return Ok(None);
        };
        field.decode().map(Some).ok_or(MALFORMED)
    }
}

impl HeaderField<'_> {
    fn decode<T: Wire>(&self) -> Option<T> {
        let mut bytes = self.bytes;
        if self.flags & PACKED == 0 {
            return T::from_bytes(bytes);
        }
        let length = usize::take(&mut bytes)?;
        if length > MAX_FIELD_BYTES || !Packing::Fast.can_pack(length, bytes.len()) {
            return None;
        }
        T::from_bytes(&Packing::Fast.unpack(bytes, length)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::identity::Identity;

    fn header() -> Header {
        let target = Target::Device(Identity { parts: Vec::new() });
        Header {
            log: "a long log\n".repeat(1000),
            ..Header::new("p", target, &["-w".into()], Vec::new())
        }
    }

    #[test]
    fn a_later_field_is_skipped_unless_it_is_essential() {
        let with_field = |flags| {
            let mut bytes = Vec::new();
            put_field("later", flags, &7u32, &mut bytes);
            bytes.extend(write_header(&header(), &Vec::new()));
            read_header(&bytes).map(|(header, _)| header)
        };
        assert_eq!(with_field(0), Ok(header()));
        assert_eq!(with_field(ESSENTIAL), Err(Miss::NewerField("later".into())));
    }

    #[test]
    fn a_long_field_is_packed() {
        assert!(write_header(&header(), &Vec::new()).len() < 1000);
    }
}
