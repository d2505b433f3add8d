//! Writes a delta, as `clbake_entry::delta` describes and reads it.

use clbake_data::wire::put_slice;

/// A copy from a new place has to be this long to pay for its step.
const WINDOW: usize = 16;
/// One that goes on in step with the last costs less.
const MIN_CONTINUED: usize = 4;
/// Every so many places of the base can be found. Instructions are multiples of this.
const STRIDE: usize = 4;

pub struct Base {
    bytes: Vec<u8>,
    /// By the hash of a window: a place that has it.
    places: Vec<u32>,
}

impl Base {
    pub fn new(bytes: Vec<u8>) -> Self {
        let mut base = Self {
            places: vec![0; (bytes.len() / 2).next_power_of_two()],
            bytes,
        };
        for place in (0..base.bytes.len()).step_by(STRIDE) {
            let slot = base.slot(&base.bytes[place..]);
            base.places[slot] = place as u32;
        }
        base
    }

    fn slot(&self, rest: &[u8]) -> usize {
        let word = u128::from_le_bytes(*rest.first_chunk().unwrap_or(&[0; WINDOW]));
        let mixed = word.wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835);
        (mixed >> 96) as usize & (self.places.len() - 1)
    }

    /// The place and length of what `rest` starts with. `expected` is in step with the last copy.
    fn find(&self, rest: &[u8], expected: usize) -> Option<(usize, usize)> {
        let length_at = |place: usize| common_length(self.bytes.get(place..).unwrap_or(&[]), rest);
        let continued = length_at(expected);
        if continued < WINDOW {
            let place = self.places[self.slot(rest)] as usize;
            let length = length_at(place);
            if length >= WINDOW + continued {
                return Some((place, length));
            }
        }
        (continued >= MIN_CONTINUED).then_some((expected, continued))
    }

    /// `None` as soon as it is known to be longer than `limit`.
    pub fn delta_to(&self, bytes: &[u8], limit: usize) -> Option<Vec<u8>> {
        let (mut steps, mut new) = (Vec::new(), Vec::new());
        let (mut done, mut at, mut left) = (0, 0, 0);
        while at < bytes.len() {
            if steps.len() + new.len() + at - done > limit {
                return None;
            }
            let Some((mut place, mut length)) = self.find(&bytes[at..], left + at - done) else {
                at += 1;
                continue;
            };
            while at > done && place > 0 && self.bytes[place - 1] == bytes[at - 1] {
                (at, place, length) = (at - 1, place - 1, length + 1);
            }
            let shift = place as i64 - (left + at - done) as i64;
            for number in [at - done, length, (shift << 1 ^ shift >> 63) as usize] {
                put_number(number, &mut steps);
            }
            new.extend_from_slice(&bytes[done..at]);
            at += length;
            (done, left) = (at, place + length);
        }
        let mut delta = Vec::new();
        put_slice(&steps, &mut delta);
        Some([&delta, &new, &bytes[done..]].concat())
    }
}

pub fn common_length(a: &[u8], b: &[u8]) -> usize {
    // By blocks first, which is quick even in an unoptimised build script.
    const BLOCK: usize = 64;
    let (mut length, most) = (0, a.len().min(b.len()));
    if most == 0 || a[0] != b[0] {
        return 0;
    }
    while length + BLOCK <= most && a[length..length + BLOCK] == b[length..length + BLOCK] {
        length += BLOCK;
    }
    while length < most && a[length] == b[length] {
        length += 1;
    }
    length
}

fn put_number(mut number: usize, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

#[cfg(test)]
mod tests {
    use super::*;
    use clbake_entry::delta::apply;

    fn edited(base: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
        let mut bytes = base.to_vec();
        for _ in 0..random.usize(..8) {
            let start = random.usize(..=bytes.len());
            let end = bytes.len().min(start + random.usize(..40));
            let new: Vec<u8> = (0..random.usize(..40)).map(|_| random.u8(..)).collect();
            bytes.splice(start..end, new);
        }
        let turn = random.usize(..=bytes.len());
        bytes.rotate_left(turn);
        bytes
    }

    #[test]
    fn edited_bytes_come_back_from_a_short_delta() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in [0, 1, 15, 16, 17, 300, 20_000].repeat(30) {
            let base: Vec<u8> = (0..length).map(|_| random.u8(..)).collect();
            let bytes = edited(&base, &mut random);
            let delta = Base::new(base.clone()).delta_to(&bytes, 700).unwrap();
            assert_eq!(apply(&base, &delta, bytes.len()), Some(bytes));
        }
    }

    #[test]
    fn unlike_bytes_get_none() {
        assert_eq!(Base::new(vec![1; 999]).delta_to(&[2; 999], 250), None);
    }

    #[test]
    fn a_damaged_delta_gives_nothing_or_the_stated_length() {
        let mut random = fastrand::Rng::with_seed(2);
        let base: Vec<u8> = (0..2000).map(|_| random.u8(..)).collect();
        let bytes = edited(&base, &mut random);
        let delta = Base::new(base.clone()).delta_to(&bytes, 700).unwrap();
        for _ in 0..5000 {
            let given = apply(&base, &edited(&delta, &mut random), bytes.len());
            assert!(given.is_none_or(|given| given.len() == bytes.len()));
            let mut flipped = delta.clone();
            flipped[random.usize(..delta.len())] = random.u8(..);
            assert!(
                apply(&base, &flipped, bytes.len()).is_none_or(|given| given.len() == bytes.len())
            );
        }
    }
}
