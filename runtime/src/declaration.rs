//! What `cl_program!` embeds of a program, and the questions that it answers.

use crate::KernelInfo;
use crate::binaries::Binaries;
use clbake_data::{Diagnostic, Digest, LocalSize, LocalSizes};
use clbake_source::{
    DeclaredSize, Define, Defines, File, Side, Tree, plain_sizes, use_has_include,
};
use std::sync::Arc;

#[doc(hidden)]
pub struct EmbeddedProgram {
    pub name: &'static str,
    /// Name, first name, and the text with a NUL after it.
    pub files: &'static [(&'static str, &'static str, &'static [u8])],
    pub sources: &'static [&'static str],
    pub include_dirs: &'static [&'static str],
    pub ignored: &'static [&'static str],
    /// See [`Tree::absent`].
    pub absent: Option<&'static [&'static str]>,
    pub tree_digest: [u8; 32],
    pub defines: &'static [(&'static str, &'static str)],
    pub options: &'static [&'static str],
    pub requires: &'static [&'static str],
    pub local_sizes: EmbeddedSizes,
    pub devices: &'static [&'static str],
    pub vendors: &'static [EmbeddedVendor],
    /// Of each declared combination of defines.
    pub digests: &'static [[u8; 32]],
    /// One for each digest.
    pub combinations: &'static [Combination],
    /// How many combinations at the start may not be meant to compile.
    pub incomplete: usize,
    /// Those of `tune`. `combinations` has each of its others once for every one of these, in a row.
    pub candidates: &'static [&'static [(&'static str, &'static str)]],
    /// The pointer arguments whose vectors differ in width between them: each kernel's name, and the place.
    pub any_width: &'static [(&'static str, usize)],
    pub binaries: Binaries,
    /// Each name, and its `Item` encoded.
    pub exports: &'static [(&'static str, &'static [u8])],
    /// Each name, and that of its C type.
    pub constants: &'static [(&'static str, &'static str)],
    pub kernels: &'static [KernelInfo],
    /// The index of the digest that `kernels` was typed from.
    pub typed: usize,
    pub depends_on_device: bool,
}

/// A kernel's name, which is empty for every kernel, and sides that are numbers or macros' names.
type EmbeddedSizes = &'static [(&'static str, &'static [&'static str])];

#[doc(hidden)]
pub struct EmbeddedVendor {
    pub name: &'static str,
    pub defines: &'static [(&'static str, &'static str)],
    /// Beyond the program's.
    pub options: &'static [&'static str],
    /// Instead of the program's.
    pub local_sizes: EmbeddedSizes,
    /// The places of its combinations that have a common value which its own defines replace.
    pub inherited: &'static [usize],
}

#[doc(hidden)]
pub struct Combination {
    /// The one of `vendors` that it is for. Empty for all other devices.
    pub vendor: &'static str,
    /// Those that differ from that one's default.
    pub defines: &'static [(&'static str, &'static str)],
    /// Beyond the program's.
    pub requires: &'static [&'static str],
    /// With the macros' values, if the declared sizes name any.
    pub local_sizes: &'static [(&'static str, [usize; 3])],
    /// A letter for each of the program's `kernels`: `y` if it does the same at any local size.
    pub ignores_group: &'static str,
    /// Whether the build has found all of the program's `exports` in it.
    pub has_exports: bool,
    /// Each of the program's `constants`, encoded. Empty if the build could not read them.
    pub constants: &'static [&'static [u8]],
    /// Whether it is a candidate that reaches an `#error`, so that the build did not read it.
    pub is_stopped: bool,
    /// Whether it is a candidate that some target's compiler has ruled out.
    pub has_dropped_out: bool,
}

impl Combination {
    /// `None` if the declared sizes name no macro, or if the build could not read them.
    pub(crate) fn sizes(&self) -> Option<LocalSizes> {
        let mut sizes = LocalSizes::default();
        for &(kernel, size) in self.local_sizes {
            let kernel = kernel_named(kernel);
            sizes.declared.push(LocalSize { kernel, size });
        }
        (!sizes.declared.is_empty()).then_some(sizes)
    }
}

fn kernel_named(name: &str) -> Option<String> {
    if name.is_empty() {
        None
    } else {
        Some(name.into())
    }
}

pub(crate) fn owned(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}

/// What a load has chosen, by which its combination is found.
#[derive(Clone, Copy)]
pub(crate) struct Selected<'p> {
    pub vendor: Option<&'static str>,
    pub text_digest: Option<Digest>,
    pub defines: &'p Defines,
}

impl EmbeddedProgram {
    pub(crate) fn tree(&self) -> Tree {
        let mut tree = Tree {
            sources: owned(self.sources),
            include_dirs: owned(self.include_dirs),
            ignored: owned(self.ignored),
            absent: self.absent.map(owned),
            ..Tree::default()
        };
        for &(name, first_name, text) in self.files {
            let file = File {
                name: name.into(),
                first_name: first_name.into(),
                text: String::from_utf8_lossy(text.strip_suffix(b"\0").unwrap_or(text)),
                path: None,
            };
            tree.files.insert(name.into(), Arc::new(file));
        }
        tree
    }

    /// `extended` is its own tree with what a builder has added, if that is anything.
    pub(crate) fn check_has_include(
        &self,
        extended: Option<&Tree>,
        defines: &Defines,
    ) -> Result<(), Diagnostic> {
        // Most programs never ask, and their text is not touched.
        if extended.is_none() && self.absent.is_none() && !use_has_include(defines) {
            return Ok(());
        }
        let own = self.tree();
        extended.unwrap_or(&own).check_has_include(defines, &own)
    }

    /// The one of `vendors` whose settings a program has.
    pub(crate) fn vendor(&self, program: Selected<'_>) -> Option<&EmbeddedVendor> {
        self.vendors
            .iter()
            .find(|vendor| Some(vendor.name) == program.vendor)
    }

    pub(crate) fn is_for(&self, combination: &Combination, program: Selected<'_>) -> bool {
        combination.vendor == self.vendor(program).map_or("", |vendor| vendor.name)
    }

    pub(crate) fn is_inherited(&self, index: usize) -> bool {
        let mut vendors = self.vendors.iter();
        vendors.any(|vendor| vendor.inherited.contains(&index))
    }

    /// Whether a combination may not be meant to compile.
    pub(crate) fn is_optional(&self, index: usize) -> bool {
        index < self.incomplete || self.is_inherited(index)
    }

    pub(crate) fn index_of(&self, program: Selected<'_>) -> Option<usize> {
        let text = program.text_digest?;
        let mut all = self.combinations.iter().zip(self.digests);
        all.position(|(combination, digest)| {
            *digest == text.bytes && self.is_for(combination, program)
        })
    }

    pub(crate) fn combination(&self, program: Selected<'_>) -> Option<&Combination> {
        Some(&self.combinations[self.index_of(program)?]).filter(|found| !found.is_stopped)
    }

    /// On one vendor's devices, or on all others.
    pub(crate) fn declared_sizes(&self, vendor: Option<&str>) -> Vec<DeclaredSize> {
        let size = |&(kernel, sides): &(&str, &[&str])| DeclaredSize {
            kernel: kernel_named(kernel),
            sides: sides.iter().copied().map(Side::from).collect(),
        };
        let own = self.vendors.iter().find(|own| Some(own.name) == vendor);
        let sizes = own.map_or(self.local_sizes, |own| own.local_sizes);
        sizes.iter().map(size).collect()
    }

    /// A program's local sizes, if they are known without reading its source.
    pub(crate) fn local_sizes(&self, program: Selected<'_>) -> Option<LocalSizes> {
        let plain = plain_sizes(&self.declared_sizes(program.vendor));
        plain.or_else(|| self.combination(program)?.sizes())
    }

    /// The extensions that a program needs. One that is not declared needs those of the
    /// combinations that it only adds to.
    pub(crate) fn requires(&self, program: Selected<'_>) -> Vec<&'static str> {
        let mut requires = self.requires.to_vec();
        if let Some(combination) = self.combination(program) {
            requires.extend(combination.requires);
            return requires;
        }
        for combination in self.combinations {
            if !combination.requires.is_empty()
                && self.is_for(combination, program)
                && self.is_within(combination, program)
            {
                requires.extend(combination.requires);
            }
        }
        requires
    }

    /// Each head and value. A later one replaces an earlier one of its name.
    pub(crate) fn defines_of(
        &self,
        combination: &Combination,
    ) -> impl Iterator<Item = &(&'static str, &'static str)> {
        let vendor = self
            .vendors
            .iter()
            .find(|own| own.name == combination.vendor);
        let vendors = vendor.map_or(&[][..], |vendor| vendor.defines);
        self.defines
            .iter()
            .chain(vendors)
            .chain(combination.defines)
    }

    pub(crate) fn all_defines(&self, combination: &Combination) -> Defines {
        let mut all = Defines::default();
        for (head, value) in self.defines_of(combination) {
            if let Ok(define) = Define::new(head, value) {
                all.set(define);
            }
        }
        all
    }

    fn is_within(&self, combination: &Combination, program: Selected<'_>) -> bool {
        self.all_defines(combination)
            .iter()
            .all(|define| program.defines.iter().any(|given| given == define))
    }
}
