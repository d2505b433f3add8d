//! Under `cargo clbake test`: Oclgrind stands in for a vendor, and the command learns what was loaded.

use super::Builder;
use crate::declaration::{EmbeddedProgram, owned};
use crate::request::Request;
use crate::resolved::ResolvedProgram;
use clbake_data::wire::Wire;
use clbake_data::{Digest, Hasher};
use clbake_driver::notes::{self, Note, NotedDeclaration};
use clbake_entry::publish;
use clbake_source::{DeclaredSize, Tree, program_digest};
use std::path::Path;

/// Oclgrind gets no other of a vendor's options: it may not know them, and it ignores fast math.
fn is_language_version(option: &str) -> bool {
    option.starts_with("-cl-std=")
}

impl Builder {
    /// The digest follows what the driver really gets, so that whatever is cached is right for any
    /// later load. `text_digest` stays, and finds what the build has read for that vendor.
    pub(super) fn drop_drivers_options(&self, program: &mut ResolvedProgram) {
        let mut vendors = program.options.split_off(self.options.len());
        vendors.retain(|option| is_language_version(option));
        program.options.extend(vendors);
        let tree = match (&program.tree, self.declaration) {
            (None, Some(declaration)) => Digest::new(declaration.tree_digest),
            (tree, _) => tree.as_ref().unwrap_or(&Tree::default()).digest(),
        };
        program.digest = self.digest(program_digest(tree, &program.defines, &program.options));
        program.bundle_key = program.digest;
    }

    pub(super) fn note_load(&self, request: &Request) {
        let Some(folder) = notes::folder_for(&request.device.identity) else {
            return;
        };
        for vendor in self.vendors.keys() {
            if self.differs_on(vendor) {
                Note::Differs(vendor.to_string()).send(&folder);
            }
        }
        if let Some(declaration) = self.declaration
            && let Some(file) = describe(declaration, &folder)
        {
            let combinations = self.combinations_tested_by(&request.resolved, declaration);
            Note::Tried { file, combinations }.send(&folder);
        }
    }

    fn differs_on(&self, vendor: &str) -> bool {
        let Some(declaration) = self.declaration else {
            return self.default_differs_on(vendor);
        };
        let count = |vendor: &str| {
            let combinations = declaration.combinations.iter();
            combinations.filter(|one| one.vendor == vendor).count()
        };
        // A loop over the combinations replaces the vendor's defines here, and still has its own there.
        self.default_differs_on(vendor)
            || Self::seeded(declaration).default_differs_on(vendor)
            || count(vendor) > count("")
    }

    fn default_differs_on(&self, vendor: &str) -> bool {
        let own = self.vendors.get(vendor).map(|own| own.defines.iter());
        self.defines.clone().with(own.into_iter().flatten()) != self.defines
            || self.other_settings(Some(vendor)) != self.other_settings(None)
    }

    /// All but the defines that a test on Oclgrind takes from a vendor.
    fn other_settings(&self, vendor: Option<&str>) -> (Vec<DeclaredSize>, Vec<String>) {
        let own = vendor.and_then(|name| self.vendors.get(name));
        let mut options = own.map(|own| own.options.clone()).unwrap_or_default();
        options.retain(|option| is_language_version(option));
        (self.local_sizes_for(vendor), options)
    }

    /// Its own, and those of other vendors that Oclgrind cannot tell from it. They are counted from
    /// the first that is meant to compile.
    fn combinations_tested_by(
        &self,
        program: &ResolvedProgram,
        declaration: &EmbeddedProgram,
    ) -> Vec<usize> {
        if declaration.index_of(program.selected()).is_none() {
            return Vec::new();
        }
        let settings = self.other_settings(program.gpu_vendor);
        let mut tested = Vec::new();
        let complete = &declaration.combinations[declaration.incomplete..];
        for (index, combination) in complete.iter().enumerate() {
            if declaration.all_defines(combination) == program.defines
                && self.other_settings(Some(combination.vendor)) == settings
            {
                tested.push(index);
            }
        }
        tested
    }
}

/// Returns the name of the file that holds the description.
fn describe(declaration: &EmbeddedProgram, folder: &Path) -> Option<String> {
    let inventory = declaration.binaries.inventory;
    let name = notes::file_name(Hasher::new("clbake inventory").bytes(inventory).finish());
    let path = folder.join(&name);
    if !path.exists() {
        let complete = &declaration.combinations[declaration.incomplete..];
        let noted = NotedDeclaration {
            inventory: inventory.into(),
            vendors: owned(&Vec::from_iter(complete.iter().map(|one| one.vendor))),
        };
        publish(&path, &noted.to_bytes()).ok()?;
    }
    Some(name)
}
