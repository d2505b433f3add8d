//! Cuts names and messages down to what a line of the coverage record can hold.

use clbake_entry::Identity;

/// Frozen: the columns of a device's line.
pub const DEVICE_PARTS: [&str; 6] = [
    "device",
    "platform",
    "driver version",
    "type",
    "vendor",
    "extensions",
];

/// As it is once it has been written and read again.
pub fn abridge(device: &Identity) -> Identity {
    let mut parts = Vec::new();
    for name in DEVICE_PARTS {
        let value = device
            .get(name)
            .replace(|c: char| c == '|' || c.is_control(), " ");
        parts.push((name.into(), value.trim().into()));
    }
    Identity { parts }
}

/// A recorded program can have any name.
pub fn one_word(name: &str) -> String {
    match name {
        "" => "_".into(),
        _ => name.replace(|c: char| c.is_whitespace() || c.is_control(), "_"),
    }
}

pub fn first_line(text: &str) -> String {
    let line = text.trim().lines().next().unwrap_or_default();
    line.replace(char::is_control, " ").trim().into()
}
