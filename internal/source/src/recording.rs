//! The inputs of a program that was made at run time, kept so that a build can compile it.
//! The crate's `RECORDING.md` describes the text.

mod reading;
mod words;
mod writing;

use crate::{DeclaredSize, Defines, KeyParts, Tree, VendorSpec, keyed_digest, program_digest};
use clbake_data::{Diagnostic, Digest, Hasher};

/// Frozen, with all that follows it: users check recordings in.
const HEADING: &str = "clbake recording";
/// The newest. It adds `source-version`, and a recording without that is written as version 1.
const VERSION: u32 = 2;
/// By their tags.
const KEY_PART_KINDS: [&str; 4] = ["integer", "float", "text", "bytes"];
/// Of a program's name in a file's.
const MAX_STEM_BYTES: usize = 128;

#[derive(Clone, Debug, Default)]
pub struct Recording {
    pub name: String,
    pub tree: Tree,
    /// What `source_on_miss` made.
    pub generated: Option<String>,
    pub source_version: Option<String>,
    pub key_parts: KeyParts,
    pub defines: Defines,
    pub options: Vec<String>,
    pub local_sizes: Vec<DeclaredSize>,
    pub requires: Vec<String>,
    pub devices: Vec<String>,
    pub vendors: Vec<VendorSpec>,
}

impl Recording {
    pub const EXTENSION: &str = "recording";
    pub const MAX_BYTES: usize = 64 << 20;

    /// The defines and options on one vendor's devices, or on all others.
    pub fn settings_for(&self, vendor: Option<&str>) -> (Defines, Vec<String>) {
        let (mut defines, mut options) = (self.defines.clone(), self.options.clone());
        if let Some(own) = self.vendors.iter().find(|own| Some(&*own.name) == vendor) {
            defines = defines.with(own.defines.iter());
            options.extend_from_slice(&own.options);
        }
        (defines, options)
    }

    /// The digests that loads ask by: on devices that are none of `vendors`', then on each one's.
    pub fn keys(&self) -> Vec<Digest> {
        let tree = self.tree.digest();
        let name = self.generated.is_some().then_some(&*self.name);
        let key_for = |vendor: Option<&str>| {
            let (defines, options) = self.settings_for(vendor);
            let program = program_digest(tree, &defines, &options);
            keyed_digest(program, &self.key_parts, name, None)
        };
        let mut keys = vec![key_for(None)];
        keys.extend(self.vendors.iter().map(|own| key_for(Some(&own.name))));
        keys
    }

    /// The digest of what is compiled for `key`, which does not cover generated text.
    pub fn compiled_digest(key: Digest, generated: Option<&str>) -> Digest {
        match generated {
            Some(text) => Hasher::new("clbake generated program")
                .value(&key)
                .bytes(text.as_bytes())
                .finish(),
            None => key,
        }
    }

    /// Equal for recordings that serve the same loads, one of which replaces the other.
    pub fn digest(&self) -> Digest {
        let keys = self.keys();
        let mut hasher = Hasher::new("clbake recording").value(&keys[0]);
        for (vendor, key) in self.vendors.iter().zip(&keys[1..]) {
            if *key != keys[0] {
                hasher = hasher.value(&vendor.name).value(key);
            }
        }
        hasher.finish()
    }

    /// All its files, the generated one too.
    pub fn whole_tree(&self) -> Result<Tree, Diagnostic> {
        match &self.generated {
            Some(text) => self.tree.clone().with_generated(text),
            None => Ok(self.tree.clone()),
        }
    }

    pub fn file_name(&self) -> String {
        let (stem, digest) = (file_stem(&self.name), self.digest().short());
        format!("{stem}-{digest}.{}", Self::EXTENSION)
    }
}

/// A program's name as it stands in a file's name, or as one word of a line.
pub fn file_stem(name: &str) -> String {
    let mut stem = String::new();
    for character in name.replace("::", "-").chars() {
        let is_plain = match character {
            '-' => !stem.is_empty(),
            _ if character.is_ascii() => character.is_ascii_alphanumeric(),
            _ => !character.is_whitespace() && !character.is_control(),
        };
        if stem.len() < MAX_STEM_BYTES {
            stem.push(if is_plain { character } else { '_' });
        }
    }
    if stem.is_empty() { "_".into() } else { stem }
}

/// Of the lines before the last, whatever ends them.
fn checksum_of<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    let mut hasher = Hasher::new("clbake recorded text");
    for line in lines {
        hasher = hasher.bytes(line.as_bytes());
    }
    hasher.finish().short()
}
