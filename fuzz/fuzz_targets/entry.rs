//! Any bytes are an entry or are refused, also when their lengths and checksums are made right.
#![no_main]

use clbake_data::checksum;
use clbake_driver::vendor;
use clbake_entry::{Device, Entry, Header, PACK_MAGIC, entries_at_start_of};

/// Right for format 2. The offsets are those of `internal/entry/FORMAT.md`.
fn resealed(data: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = data.to_vec();
    let body = bytes.len().checked_sub(108)?;
    let header = (u64::from_le_bytes(*bytes[20..].first_chunk()?) as usize).min(body);
    let payload_checksum = checksum(&bytes[108 + header..]);
    for (offset, value) in [
        (20, header as u64),
        (28, (body - header) as u64),
        (36, payload_checksum),
    ] {
        bytes[offset..][..8].copy_from_slice(&value.to_le_bytes());
    }
    let header_checksum = checksum(&bytes[20..108 + header]);
    bytes[12..20].copy_from_slice(&header_checksum.to_le_bytes());
    Some(bytes)
}

fn read(bytes: Vec<u8>) {
    let Ok(entry) = Entry::verify(bytes) else {
        return;
    };
    let header = &entry.header;
    let unpacked: usize = entry
        .labels()
        .take(1)
        .flat_map(|label| entry.part(label))
        .map(|part| part.len())
        .sum();
    assert!(unpacked <= entry.binary_size());
    let kernels: Vec<&str> = entry
        .header
        .kernels
        .iter()
        .map(|kernel| &*kernel.name)
        .collect();
    if let Some(identity) = header.target.identity() {
        let vendor = vendor::of(identity);
        let device = Device::known_by(identity.clone());
        assert!(vendor.rank(&header.target, &header.reach, &device).is_ok());
        let _ = vendor.loading.binary_for(&entry, &kernels);
    }
    let renamed = Header {
        name: format!("{}x", header.name),
        ..header.clone()
    };
    assert_eq!(
        entry.with_header(renamed.clone()).map(|copy| copy.header),
        Ok(renamed)
    );
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    read(data.into());
    entries_at_start_of(&[&PACK_MAGIC, data].concat());
    resealed(data).into_iter().for_each(read);
});
