//! The other ways to spell a character, or nothing. Each function looks at the start of `bytes`.

/// The character that a trigraph, of three bytes, stands for.
pub fn trigraph(bytes: &[u8]) -> Option<u8> {
    let [b'?', b'?', last, ..] = bytes else {
        return None;
    };
    let index = b"=/'()!<>-".iter().position(|known| known == last)?;
    Some(b"#\\^[]|{}~"[index])
}

/// The length of a backslash-newline. Compilers allow blanks between the two.
pub fn line_splice(bytes: &[u8]) -> Option<usize> {
    let mut length = match bytes {
        [b'\\', ..] => 1,
        [b'?', b'?', b'/', ..] => 3,
        _ => return None,
    };
    while matches!(bytes.get(length), Some(b' ' | b'\t' | 0x0b | 0x0c)) {
        length += 1;
    }
    (bytes.get(length) == Some(&b'\n')).then_some(length + 1)
}

/// The length of one of Unicode's spaces, which clang takes for a plain one.
pub fn wide_space(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [0xc2, 0x85 | 0xa0, ..] => Some(2),
        [0xe1, 0x9a, 0x80, ..]
        | [0xe1, 0xa0, 0x8e, ..]
        | [0xe2, 0x80, 0x80..=0x8a | 0xa8 | 0xa9 | 0xaf, ..]
        | [0xe2, 0x81, 0x9f, ..]
        | [0xe3, 0x80, 0x80, ..] => Some(3),
        _ => None,
    }
}
