//! One program as it was declared or recorded: plain data, with no trace of where its tokens stood.

use clbake_data::{Digest, Hasher, wire_enum, wire_struct};
use clbake_entry::Identity;
use clbake_source::{Assumptions, DeclaredSize, Define, Defines, VendorSpec};
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    /// From the package root, or absolute.
    Package(String),
    OutDir(String),
    /// The headers that a library shares, by its `links`. Only an include folder can be one.
    Library(String),
}
wire_enum!(Location { 0 => Package(path), 1 => OutDir(path), 2 => Library(links) });

impl Location {
    /// From the package root, or absolute. `None` if it needs an `out_dir`, and there is none.
    /// A library can have several folders, which [`IncludeDirs`](crate::IncludeDirs) gives.
    pub fn path(&self, out_dir: Option<&Path>) -> Option<PathBuf> {
        match self {
            Self::Package(path) => Some(path.replace('\\', "/").into()),
            Self::OutDir(path) => Some(out_dir?.join(path)),
            Self::Library(_) => None,
        }
    }

    pub fn join(&self, name: &str) -> Self {
        let below = |folder: &str| format!("{}/{name}", folder.trim_end_matches('/'));
        match self {
            Self::Package(folder) => Self::Package(below(folder)),
            Self::OutDir(folder) => Self::OutDir(below(folder)),
            Self::Library(_) => self.clone(),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Package(path) => f.write_str(path),
            Self::OutDir(path) => write!(f, "<out_dir>/{path}"),
            Self::Library(links) => write!(f, "<dep {links}>"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    File(Location),
    Inline(String),
}
wire_enum!(Source { 0 => File(location), 1 => Inline(text) });

impl Source {
    /// What the inline source with this index is called. Frozen: names are part of users' keys.
    pub fn inline_name(index: usize) -> String {
        format!("<inline source {}>", index + 1)
    }
}

/// The part of a declaration that a mistake belongs to.
#[derive(Clone, Copy, Debug)]
pub enum Blame {
    Source(usize),
    IncludeDir(usize),
    Header(usize),
    LocalSize(usize),
    Export(usize),
    Constant(usize),
    Tuned(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Spec {
    pub sources: Vec<Source>,
    pub include_dirs: Vec<Location>,
    /// Files that only a define given at run time includes.
    pub headers: Vec<Location>,
    pub ignored: Vec<String>,
    /// The defines to precompile. The first are the default.
    pub combinations: Vec<Defines>,
    /// How many combinations at the start lack a name that every one of `define_sets` gives.
    /// They may not be meant to compile.
    pub incomplete: usize,
    /// The names in `tune`.
    pub tuned: Vec<String>,
    /// Their values. `combinations` has each of its others once for every one of these, in a row.
    pub candidates: Vec<Defines>,
    pub options: Vec<String>,
    pub local_sizes: Vec<DeclaredSize>,
    /// In lower case.
    pub devices: Vec<String>,
    pub requires: Vec<String>,
    /// For each combination, the extensions that its set adds to `requires`.
    pub set_requires: Vec<Vec<String>>,
    pub exports: Vec<String>,
    pub constants: Vec<String>,
    pub vendors: Vec<VendorSpec>,
    /// For each combination, the place among `vendors` of the one that it is for. `None` stands for
    /// all devices that are none of theirs.
    pub vendor_indices: Vec<Option<usize>>,
    /// In order, the combinations that give a vendor a common value which its own defines replace.
    pub inherited: Vec<usize>,
    /// The vendors that inherit none, since there would be too many combinations.
    pub vendors_over_limit: Vec<String>,
    /// Where its files are, if it was recorded. It then has no `sources`.
    pub recording: Option<Location>,
}
wire_struct!(Spec {
    sources,
    include_dirs,
    headers,
    ignored,
    combinations,
    incomplete,
    tuned,
    candidates,
    options,
    local_sizes,
    devices,
    requires,
    set_requires,
    exports,
    constants,
    vendors,
    vendor_indices,
    inherited,
    vendors_over_limit,
    recording
});

impl Spec {
    pub fn digest(&self) -> Digest {
        Hasher::new("clbake declaration")
            .bytes(env!("CARGO_PKG_VERSION").as_bytes())
            .value(self)
            .finish()
    }

    /// Whether a build script writes any of its files.
    pub fn uses_out_dir(&self) -> bool {
        let files = self.sources.iter().filter_map(|source| match source {
            Source::File(file) => Some(file),
            Source::Inline(_) => None,
        });
        let mut all = files
            .chain(&self.include_dirs)
            .chain(&self.headers)
            .chain(&self.recording);
        all.any(|place| matches!(place, Location::OutDir(_)))
    }

    /// The index of the first `dep` among its include folders.
    pub fn first_library(&self) -> Option<usize> {
        let mut folders = self.include_dirs.iter();
        folders.position(|folder| matches!(folder, Location::Library(_)))
    }

    /// The combinations that differ from this one only by `tune`, with itself.
    pub fn rivals(&self, combination: usize) -> Range<usize> {
        let count = self.candidates.len().max(1);
        let first = combination / count * count;
        first..first + count
    }

    pub fn requires_of(&self, combination: usize) -> Vec<String> {
        [&self.requires[..], &self.set_requires[combination]].concat()
    }

    pub fn assumptions(&self, combination: usize) -> Assumptions {
        Assumptions::new(
            &self.options_of(combination),
            &self.requires_of(combination),
        )
    }

    pub fn vendor_of(&self, combination: usize) -> Option<&VendorSpec> {
        self.vendors.get(self.vendor_indices[combination]?)
    }

    pub fn options_of(&self, combination: usize) -> Vec<String> {
        let mut options = self.options.clone();
        if let Some(vendor) = self.vendor_of(combination) {
            options.extend_from_slice(&vendor.options);
        }
        options
    }

    pub fn local_sizes_of(&self, combination: usize) -> &[DeclaredSize] {
        self.vendor_of(combination)
            .map_or(&self.local_sizes, |vendor| &vendor.local_sizes)
    }

    /// Whether this device is one of those that a combination is for, by the field `vendors`.
    pub fn is_for_device(&self, combination: usize, device: &Identity) -> bool {
        let is_its = |vendor: &VendorSpec| device.gpu_vendor() == Some(&vendor.name);
        self.vendor_indices[combination] == self.vendors.iter().position(is_its)
    }

    /// A combination, and those that are the same program for other vendors.
    pub fn siblings(&self, combination: usize) -> Vec<usize> {
        let is_common = |define: &&Define| {
            let mut of_vendors = self.vendors.iter().flat_map(|vendor| vendor.defines.iter());
            of_vendors.all(|own| own.name() != define.name())
        };
        let common_part = |index: usize| self.combinations[index].iter().filter(is_common);
        let mut siblings = vec![combination];
        for (other, vendor_index) in self.vendor_indices.iter().enumerate() {
            if *vendor_index != self.vendor_indices[combination]
                && common_part(other).eq(common_part(combination))
            {
                siblings.push(other);
            }
        }
        siblings
    }

    /// Those of [`Self::siblings`] that have the same defines, and so the same text.
    pub fn with_same_text(&self, combination: usize) -> Vec<usize> {
        let mut siblings = self.siblings(combination);
        siblings.retain(|other| self.combinations[*other] == self.combinations[combination]);
        siblings
    }

    /// Whether a combination is to be precompiled for this device, and judged by it.
    pub fn wants(&self, combination: usize, device: &Identity) -> bool {
        let has = |extension: &String| device.has_extension(extension);
        self.is_for(combination, device) && self.requires_of(combination).iter().all(has)
    }

    /// Whether the fields `devices` and `vendors` leave a combination to this kind of device.
    pub fn is_for(&self, combination: usize, device: &Identity) -> bool {
        self.names_kind_of(device) && self.is_for_device(combination, device)
    }

    /// Whether the field `devices` allows this one.
    pub fn names_kind_of(&self, device: &Identity) -> bool {
        let matches = |wanted: &String| match &**wanted {
            "gpu" | "cpu" | "accelerator" => device.get("type").contains(wanted),
            _ => ["vendor", "platform"]
                .iter()
                .any(|part| device.get(part).to_lowercase().contains(wanted)),
        };
        self.devices.is_empty() || self.devices.iter().any(matches)
    }

    /// A combination's defines that are not the same in all, for a message.
    pub fn varying_defines(&self, combination: usize) -> String {
        let varying = self.combinations[combination].iter().filter(|define| {
            !self
                .combinations
                .iter()
                .all(|other| other.iter().any(|known| known == *define))
        });
        let mut varying: Vec<String> = varying
            .map(|define| format!("{}={}", define.head(), define.value()))
            .collect();
        varying.extend(
            self.recording
                .as_ref()
                .map(|file| format!("the recording {file}")),
        );
        varying.extend(
            self.vendor_of(combination)
                .map(|vendor| format!("{}'s settings", vendor.name)),
        );
        varying.join(", ")
    }

    /// Names a combination for a message.
    pub fn describe(&self, name: &str, combination: usize) -> String {
        match &*self.varying_defines(combination) {
            "" => format!("`{name}`"),
            varying => format!("`{name}` with {varying}"),
        }
    }
}
