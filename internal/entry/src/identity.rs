//! Everything about a device that can change the code made for it.

use crate::miss::Miss;
use clbake_data::{Digest, Hasher, wire_struct};
use std::fmt;

/// Names one program for one target.
pub type Key = Digest;

/// Frozen, whatever the format's version: another would orphan every entry that users have stored.
const KEY_VERSION: u32 = 1;

/// The part that stands for the whole of an identity whose variables' values were left out. Frozen.
const ID_PART: &str = "id";

/// Each name, and how the name of its driver's platform starts.
pub const GPU_VENDORS: [(&str, &str); 3] = [
    ("nvidia", "NVIDIA CUDA"),
    ("amd", "AMD Accelerated Parallel Processing"),
    ("intel", "Intel(R) OpenCL"),
];

/// The name as [`GPU_VENDORS`] has it, or what is wrong with it.
pub fn parse_gpu_vendor(text: &str) -> Result<&'static str, String> {
    match GPU_VENDORS.iter().find(|(name, _)| *name == text) {
        Some((name, _)) => Ok(name),
        None => Err(format!(
            "unknown vendor {text:?}; the vendors are `nvidia`, `amd` and `intel`"
        )),
    }
}

/// Frozen: its encoding, and the names and order of its parts, are digested into keys.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    /// Readable names and values.
    pub parts: Vec<(String, String)>,
}
wire_struct!(Identity { parts });

impl Identity {
    pub fn get(&self, part: &str) -> &str {
        let found = self.parts.iter().find(|(name, _)| name == part);
        found.map_or("", |(_, value)| value)
    }

    pub fn has_extension(&self, extension: &str) -> bool {
        self.get("extensions")
            .split(' ')
            .any(|known| known == extension)
    }

    /// Which of [`GPU_VENDORS`] has made its driver, if it is a GPU. Mesa on AMD's card is none of them.
    pub fn gpu_vendor(&self) -> Option<&'static str> {
        let platform = self.get("platform");
        let (name, _) = GPU_VENDORS
            .iter()
            .find(|(_, start)| platform.starts_with(start))?;
        self.get("type").contains("gpu").then_some(name)
    }

    /// Names the device in records of coverage. Frozen.
    pub fn id(&self) -> String {
        match self.get(ID_PART) {
            "" => Hasher::new("clbake device").value(self).finish().short(),
            id => id.into(),
        }
    }

    /// As entries hold it. A variable's value can be a private path, so a digest takes its place.
    /// The id stays, and the key has to be taken before.
    pub fn redacted(&self) -> Self {
        let mut redacted = self.clone();
        if self.get(ID_PART).is_empty() && self.parts.iter().any(|(name, _)| is_variable(name)) {
            for (_, value) in redacted
                .parts
                .iter_mut()
                .filter(|(name, _)| is_variable(name))
            {
                let digest = Hasher::new("clbake variable").value(value).finish();
                *value = format!("digest {}", digest.short());
            }
            redacted.parts.push((ID_PART.into(), self.id()));
        }
        redacted
    }

    pub fn key(&self, program: Digest) -> Key {
        Hasher::new("clbake key")
            .value(&KEY_VERSION)
            .value(&program)
            .value(self)
            .finish()
    }

    /// In how many parts the two agree. Of several that differ, the nearest tells a user most.
    pub fn nearness(&self, other: &Self) -> usize {
        let (own, other) = (self.redacted().parts, other.redacted().parts);
        own.iter().filter(|part| other.contains(part)).count()
    }

    /// Fails at the first part, among those that `matters`, in which a binary made for `self` does not fit `device`.
    pub fn check(&self, device: &Self, matters: impl Fn(&str) -> bool) -> Result<(), Miss> {
        let (own, other) = (self.redacted(), device.redacted());
        for (part, _) in self.parts.iter().chain(&device.parts) {
            if own.get(part) == other.get(part) || part == ID_PART || !matters(part) {
                continue;
            }
            let (made_for, found) = (self.get(part), device.get(part));
            // Of a long list, only the words that differ are of use.
            if matches!(&**part, "extensions" | "processor features") {
                return Err(Miss::other_device(
                    part,
                    &only_in(made_for, found),
                    &only_in(found, made_for),
                ));
            }
            return Err(Miss::other_device(part, made_for, found));
        }
        Ok(())
    }
}

/// The names of all other parts are in lower case.
fn is_variable(part: &str) -> bool {
    part.bytes().any(|byte| byte.is_ascii_uppercase())
}

fn only_in(list: &str, other: &str) -> String {
    let is_own = |word: &&str| !other.split(' ').any(|known| known == *word);
    let words: Vec<&str> = list.split(' ').filter(is_own).collect();
    words.join(" ")
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = format!(
            "{} ({} {})",
            self.get("device"),
            self.get("platform"),
            self.get("driver version")
        );
        f.write_str(&text.replace(char::is_control, " "))
    }
}
