//! Writes an LZ4 block with more care than `lz4_flex`, which takes the first match that it finds.
//! Machine code comes out a fifth smaller, and unpacks as fast.

use super::delta::common_length;

const MIN_MATCH: usize = 4;
const MAX_DISTANCE: usize = u16::MAX as usize;
/// The format starts no match in a block's last 12 bytes, and ends none in its last 5.
const NO_MATCH_STARTS: usize = 12;
const NO_MATCH_ENDS: usize = 5;
/// How many earlier places are tried for each match. More would slow the build script for little.
const TRIES: usize = 48;
/// Half a token holds lengths below this.
const LONG: usize = 15;

#[derive(Clone, Copy, Default)]
struct Match {
    distance: usize,
    length: usize,
}

struct MatchFinder<'a> {
    bytes: &'a [u8],
    /// By the hash of four bytes: the latest place that has them.
    latest: Vec<usize>,
    /// For each place that has been passed: the one before it with the same hash.
    earlier: Vec<u32>,
}

impl MatchFinder<'_> {
    fn longest_at(&mut self, at: usize) -> Match {
        while self.earlier.len() <= at {
            let (bytes, place) = (self.bytes, self.earlier.len());
            let word = [0, 1, 2, 3].map(|offset| bytes[place + offset]);
            let slot = (u32::from_le_bytes(word).wrapping_mul(0x9e37_79b1) >> 16) as usize;
            self.earlier.push(self.latest[slot] as u32);
            self.latest[slot] = place;
        }
        let rest = &self.bytes[at..self.bytes.len() - NO_MATCH_ENDS];
        let (mut best, mut place) = (Match::default(), at);
        for _ in 0..TRIES {
            if place == 0 || best.length == rest.len() {
                break;
            }
            place = self.earlier[place] as usize;
            let distance = at - place;
            if distance > MAX_DISTANCE {
                break;
            }
            // Only a place that also has the next byte can do better.
            if self.bytes[place + best.length] == rest[best.length] {
                let length = common_length(&self.bytes[place..], rest);
                if length > best.length {
                    best = Match { distance, length };
                }
            }
        }
        best
    }
}

/// `bytes` are fewer than 4 GiB, as an entry's are.
pub fn compress(bytes: &[u8]) -> Vec<u8> {
    let mut finder = MatchFinder {
        bytes,
        latest: vec![0; 1 << 16],
        earlier: Vec::with_capacity(bytes.len()),
    };
    let mut block = Vec::new();
    let (mut done, mut at) = (0, 0);
    while at + NO_MATCH_STARTS < bytes.len() {
        let mut found = finder.longest_at(at);
        if found.length < MIN_MATCH {
            at += 1;
            continue;
        }
        while at + 1 + NO_MATCH_STARTS < bytes.len() {
            let next = finder.longest_at(at + 1);
            if next.length <= found.length {
                break;
            }
            (at, found) = (at + 1, next);
        }
        let extra = found.length - MIN_MATCH;
        put_literals(&bytes[done..at], extra, &mut block);
        block.extend_from_slice(&(found.distance as u16).to_le_bytes());
        put_long_length(extra, &mut block);
        at += found.length;
        done = at;
    }
    put_literals(&bytes[done..], 0, &mut block);
    block
}

/// With the token before them, which also tells of the match that follows.
fn put_literals(literals: &[u8], match_extra: usize, block: &mut Vec<u8>) {
    block.push((literals.len().min(LONG) << 4 | match_extra.min(LONG)) as u8);
    put_long_length(literals.len(), block);
    block.extend_from_slice(literals);
}

fn put_long_length(length: usize, block: &mut Vec<u8>) {
    if let Some(rest) = length.checked_sub(LONG) {
        block.resize(block.len() + rest / 255, 255);
        block.push((rest % 255) as u8);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// New bytes, runs, and copies from near and far.
    fn repetitive(length: usize, random: &mut fastrand::Rng) -> Vec<u8> {
        let mut bytes = vec![0];
        while bytes.len() < length {
            let count = random.usize(..[8, 40, 600][bytes.len() % 3]);
            let start = random.usize(..bytes.len());
            match random.u8(..4) {
                0 => bytes.extend((0..count).map(|_| random.u8(..4))),
                1 => bytes.extend((0..count).map(|_| random.u8(..))),
                2 => bytes.resize(bytes.len() + count, random.u8(..)),
                _ => bytes.extend_from_within(start..bytes.len().min(start + count)),
            }
        }
        bytes.truncate(length);
        bytes
    }

    #[test]
    fn a_block_unpacks_to_its_bytes() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in (0..600).chain([70_000, 200_000]) {
            for bytes in [repetitive(length, &mut random), vec![7; length]] {
                let unpacked = lz4_flex::block::decompress(&compress(&bytes), length);
                assert!(unpacked.unwrap() == bytes, "{length}");
            }
        }
    }

    #[test]
    fn a_block_is_smaller_than_the_librarys() {
        let bytes = repetitive(200_000, &mut fastrand::Rng::with_seed(2));
        assert!(compress(&bytes).len() < lz4_flex::block::compress(&bytes).len() * 19 / 20);
    }
}
