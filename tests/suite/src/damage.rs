//! Damages bytes as disks and interrupted copies do.

use fastrand::Rng;

/// Never returns the bytes unchanged.
pub fn damaged(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut result = bytes.to_vec();
    // Half of the damage falls near the start, where the header is.
    let reach = if rng.bool() {
        bytes.len().min(256)
    } else {
        bytes.len()
    };
    let (at, length) = (rng.usize(..reach), rng.usize(1..=512));
    let span = at..bytes.len().min(at + length);
    match rng.u8(..6) {
        0 => result.truncate(at),
        1 => result[at] ^= 1 << rng.u8(..8),
        2 => result[span].fill(if rng.bool() { 0 } else { 0xff }),
        3 => rng.fill(&mut result[span]),
        4 => drop(result.drain(span)),
        _ => drop(result.splice(at..at, bytes[span].to_vec())),
    }
    if result == bytes {
        damaged(bytes, rng)
    } else {
        result
    }
}
