//! Turns a file, as people save it, into the text that drivers get.

use std::fmt::Write;

pub const MAX_FILE_BYTES: u64 = 64 << 20;

pub fn too_large() -> String {
    format!("it is larger than the limit of {} MB", MAX_FILE_BYTES >> 20)
}

/// Line ends become `\n`, so that a checkout's settings do not change a digest. A byte that is not
/// UTF-8 becomes its octal escape, which has the same value in a literal and none in a comment.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(too_large());
    }
    if bytes.contains(&0) {
        return Err(
            "it holds NUL bytes, so it is UTF-16, UTF-32 or not text; save it as UTF-8".into(),
        );
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            let _ = write!(text, "\\{byte:03o}");
        }
    }
    if bytes.contains(&b'\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    // Joining files leaves their byte-order marks at the start of lines.
    if text.contains('\u{feff}') {
        text = text
            .trim_start_matches('\u{feff}')
            .replace("\n\u{feff}", "\n");
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn line_ends_and_byte_order_marks_make_no_difference() {
        assert_eq!(
            decode("\u{feff}a\r\n\u{feff}b\rc".as_bytes()).unwrap(),
            "a\nb\nc"
        );
    }

    #[test]
    fn a_byte_that_is_not_utf_8_keeps_its_value() {
        assert_eq!(decode(b"'\xe4'").unwrap(), "'\\344'");
    }
}
