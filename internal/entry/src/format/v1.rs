//! Reads format 1, whose header is a fixed row of fields. All of this is frozen.

use crate::header::Header;
use crate::parts::StoredPart;
use crate::reach::Reach;
use crate::target::Target;
use clbake_data::wire::Wire;

pub fn read_header(mut input: &[u8]) -> Option<(Header, Vec<StoredPart>)> {
    let input = &mut input;
    let header = Header {
        name: Wire::take(input)?,
        target: Target::Device(Wire::take(input)?),
        options: Wire::take(input)?,
        kind: Wire::take(input)?,
        local_sizes: Wire::take(input)?,
        reach: <Option<_> as Wire>::take(input)?.map_or(Reach::Exact, Reach::Portable),
        kernels: Wire::take(input)?,
        log: Wire::take(input)?,
        defines: None,
        types: None,
        assembled_from: None,
        compiler: None,
        installation: None,
        figures: Vec::new(),
        configuration: None,
        files: Vec::new(),
    };
    Some((header, Wire::from_bytes(input)?))
}

const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

// A macro, since an unoptimised build inlines no function.
macro_rules! mix {
    ($($state:ident, $word:expr);*) => {$(
        $state = ($state ^ $word).wrapping_mul(MULTIPLIER);
        $state ^= $state >> 32;
    )*};
}

#[allow(unsafe_code)]
/// It misses some changes of three bits, which is why format 2 has another.
pub fn checksum(bytes: &[u8]) -> u64 {
    let (blocks, tail) = bytes.as_chunks::<64>();
    let mut last = [0; 64];
    last[..tail.len()].copy_from_slice(tail);
    let (mut a, mut b, mut c, mut d) = (1u64, 2u64, 3u64, 4u64);
    for block in blocks.iter().chain([&last]) {
        // SAFETY: the sizes are equal, and any bytes are valid integers.
        let words: [u64; 8] = unsafe { std::mem::transmute(*block) };
        #[cfg(target_endian = "big")]
        let words = words.map(u64::swap_bytes);
        mix!(a, words[0]; b, words[1]; c, words[2]; d, words[3]; a, words[4]; b, words[5]; c, words[6]; d, words[7]);
    }
    let mut sum = bytes.len() as u64;
    mix!(sum, a; sum, b; sum, c; sum, d);
    sum
}
