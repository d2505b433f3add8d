//! Recorded programs that `cl_bundle!` has compiled.

mod nearest;

pub(crate) use nearest::MissingProgram;

use crate::Builder;
use crate::binaries::Binaries;
use clbake_data::Digest;
use clbake_source::Recording;
use std::fmt;

#[doc(hidden)]
pub struct EmbeddedBundle {
    pub folder: &'static str,
    pub programs: &'static [BundledProgram],
    /// Sorted.
    pub index: &'static [IndexRow],
    /// With no program, one that tells `cargo clbake verify` so.
    pub inventory: &'static [u8],
}

/// The digest that a load asks by, the one that was compiled for it, and the program's place.
type IndexRow = ([u8; 32], [u8; 32], usize);

#[doc(hidden)]
pub struct BundledProgram {
    pub name: &'static str,
    /// Read only to explain a miss, and to make builders.
    pub recording: &'static [u8],
    /// That of the recording.
    pub digest: [u8; 32],
    pub binaries: Binaries,
}

impl BundledProgram {
    fn recording(&self) -> Option<Recording> {
        Recording::parse(self.recording, self.name).ok()
    }
}

/// The binaries of programs that are made at run time: see [`cl_bundle!`](crate::cl_bundle).
///
/// Iterating over a reference gives a builder for each program, so [`warm_up`](crate::warm_up) takes one.
#[derive(Clone, Copy)]
pub struct Bundle(&'static EmbeddedBundle);

/// # Safety
/// The entries must be ones that the macro verified: a driver gets them as they are.
#[doc(hidden)]
pub const unsafe fn bundle(embedded: &'static EmbeddedBundle) -> Bundle {
    Bundle(embedded)
}

impl Bundle {
    /// Whether it holds a recording of this very program. It needs no device, and says nothing of
    /// which devices have code. It is false for whatever [`Builder::record`] refuses.
    pub fn contains(&self, program: &Builder) -> bool {
        let Ok(recording) = program.recording() else {
            return false;
        };
        let (key, digest) = (recording.keys()[0], recording.digest());
        let current = Recording::compiled_digest(key, recording.generated.as_deref());
        self.rows(key).any(|(_, compiled, place)| {
            *compiled == current.bytes && self.0.programs[*place].digest == digest.bytes
        })
    }

    /// How many programs it holds.
    pub fn len(&self) -> usize {
        self.0.programs.len()
    }

    /// Whether it holds no program.
    pub fn is_empty(&self) -> bool {
        self.0.programs.is_empty()
    }

    fn rows(&self, key: Digest) -> impl Iterator<Item = &'static IndexRow> + use<> {
        let first = self.0.index.partition_point(|row| row.0 < key.bytes);
        let rest = self.0.index[first..].iter();
        rest.take_while(move |row| row.0 == key.bytes)
    }

    pub(crate) fn find(
        &self,
        key: Digest,
    ) -> impl Iterator<Item = (Digest, &'static Binaries)> + use<> {
        let programs = self.0.programs;
        self.rows(key)
            .map(|(_, compiled, place)| (Digest::new(*compiled), &programs[*place].binaries))
    }

    /// The text that `source_on_miss` made under this version, if that is recorded.
    pub(crate) fn generated(&self, key: Digest, version: &str) -> Option<String> {
        let mut recordings = self
            .rows(key)
            .filter_map(|(.., place)| self.0.programs[*place].recording());
        recordings
            .find(|one| one.source_version.as_deref() == Some(version))?
            .generated
    }

    pub(crate) fn address(&self) -> usize {
        std::ptr::from_ref(self.0).addr()
    }
}

impl IntoIterator for &Bundle {
    type Item = Builder;
    type IntoIter = Box<dyn Iterator<Item = Builder> + Send>;

    fn into_iter(self) -> Self::IntoIter {
        let bundle = *self;
        let recordings = self.0.programs.iter().filter_map(BundledProgram::recording);
        Box::new(recordings.map(move |recording| Builder::replaying(recording).bundle(&bundle)))
    }
}

impl fmt::Debug for Bundle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bundle")
            .field("folder", &self.0.folder)
            .field("len", &self.len())
            .finish()
    }
}
