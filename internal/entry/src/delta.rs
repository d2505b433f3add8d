//! Describes bytes by their difference from similar ones.
//!
//! A delta is the length of its steps, the steps, then the new bytes. A step is three LEB128 numbers:
//! how many new bytes come, how many are then copied from the base, and how far the copy lies from
//! where the base was left (zigzag). Frozen: it is in executables.

use crate::prefault;
use clbake_data::wire::take_slice;

/// `None` unless the delta is well formed, and gives exactly `length` bytes.
pub fn apply(base: &[u8], mut delta: &[u8], length: usize) -> Option<Vec<u8>> {
    let mut steps = take_slice(&mut delta)?;
    let mut bytes = prefault::zeros(length);
    bytes.clear();
    let mut left: usize = 0;
    while !steps.is_empty() {
        let new = delta.split_off(..take_number(&mut steps)?)?;
        let copied = take_number(&mut steps)?;
        let zigzag = take_number(&mut steps)?;
        let shift = (zigzag >> 1) as isize ^ -((zigzag & 1) as isize);
        let place = (left + new.len()).checked_add_signed(shift)?;
        let copy = base.get(place..)?.get(..copied)?;
        if new.len() + copy.len() > length - bytes.len() {
            return None;
        }
        bytes.extend_from_slice(new);
        bytes.extend_from_slice(copy);
        left = place + copied;
    }
    bytes.extend_from_slice(delta);
    (bytes.len() == length).then_some(bytes)
}

fn take_number(input: &mut &[u8]) -> Option<usize> {
    let (mut number, mut shift) = (0, 0);
    loop {
        let byte = *input.split_off_first()?;
        number |= usize::from(byte & 0x7f).checked_shl(shift)?;
        if byte < 0x80 {
            return Some(number);
        }
        shift += 7;
    }
}
