//! A bundle's folder. Each recording in it becomes a [`Spec`], and from there on is like any declaration.

use crate::{Location, Spec};
use clbake_data::{Diagnostic, Digest};
use clbake_entry::{TEMPORARY, parse_gpu_vendor};
use clbake_source::Recording;
use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

const MAX_PROGRAMS: usize = 20_000;
/// Of all the recordings of a bundle, which the executable holds.
const MAX_TOTAL_BYTES: u64 = 1 << 30;

pub struct RecordedProgram {
    pub file: Location,
    pub path: PathBuf,
    pub recording: Recording,
}

#[derive(Default)]
pub struct Recordings {
    /// In the order of their files' names.
    pub programs: Vec<RecordedProgram>,
    pub mistakes: Vec<Diagnostic>,
}

impl RecordedProgram {
    pub fn read(file: Location, path: PathBuf) -> Result<Self, Diagnostic> {
        let unusable = |cause: &str| Diagnostic::error(format!("cannot use `{file}`: {cause}"));
        let metadata = path
            .metadata()
            .map_err(|error| unusable(&error.to_string()))?;
        if !metadata.is_file() {
            return Err(unusable(
                "it is no file, and a bundle's folder holds only recordings",
            ));
        }
        if metadata.len() > Recording::MAX_BYTES as u64 {
            let limit = Recording::MAX_BYTES >> 20;
            return Err(unusable(&format!(
                "it is larger than the limit of {limit} MiB"
            )));
        }
        let bytes = fs::read(&path).map_err(|error| unusable(&error.to_string()))?;
        // A message has to lead to the file, and nobody knows `OUT_DIR` by heart.
        let shown = match &file {
            Location::OutDir(_) => path.display().to_string(),
            _ => file.to_string(),
        };
        let recording = Recording::parse(&bytes, &shown)?;
        for vendor in &recording.vendors {
            parse_gpu_vendor(&vendor.name).map_err(|cause| unusable(&cause))?;
        }
        Ok(Self {
            file,
            path,
            recording,
        })
    }

    /// With a combination for each of the recording's keys, in their order.
    pub fn spec(&self) -> Spec {
        let recording = &self.recording;
        let mut spec = Spec {
            options: recording.options.clone(),
            local_sizes: recording.local_sizes.clone(),
            devices: recording.devices.clone(),
            requires: recording.requires.clone(),
            vendors: recording.vendors.clone(),
            recording: Some(self.file.clone()),
            ..Spec::default()
        };
        for vendor_index in [None].into_iter().chain((0..spec.vendors.len()).map(Some)) {
            let vendor = vendor_index.map(|place| &*recording.vendors[place].name);
            spec.combinations.push(recording.settings_for(vendor).0);
            spec.set_requires.push(Vec::new());
            spec.vendor_indices.push(vendor_index);
        }
        spec
    }
}

impl Recordings {
    /// `path` is where `folder` is.
    pub fn read(folder: &Location, path: &Path) -> Self {
        let mut read = Self::default();
        let files = match Self::list(path) {
            Ok(files) => files,
            Err(cause) => {
                let message = format!("cannot use the bundle's folder `{folder}`: {cause}");
                read.mistakes.push(Diagnostic::error(message));
                return read;
            }
        };
        let mut places = BTreeMap::new();
        for path in files {
            let file = folder.join(&path.file_name().unwrap_or_default().to_string_lossy());
            let added =
                RecordedProgram::read(file, path).and_then(|one| read.add(one, &mut places));
            read.mistakes.extend(added.err());
        }
        read
    }

    /// Sorted, and without hidden files and those of a recorder that is at work or was killed.
    pub fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
        let (mut files, mut bytes) = (Vec::new(), 0);
        for item in folder.read_dir()? {
            let item = item?;
            let (path, is_hidden) = (
                item.path(),
                item.file_name().as_encoded_bytes().starts_with(b"."),
            );
            if is_hidden || path.extension() == Some(TEMPORARY.as_ref()) {
                continue;
            }
            bytes += path
                .metadata()
                .map_or(0, |file| file.len().min(Recording::MAX_BYTES as u64));
            files.push(path);
            if files.len() > MAX_PROGRAMS || bytes > MAX_TOTAL_BYTES {
                return Err(io::Error::other(format!(
                    "a bundle can have at most {MAX_PROGRAMS} recordings, of {} GiB in all",
                    MAX_TOTAL_BYTES >> 30
                )));
            }
        }
        files.sort();
        Ok(files)
    }

    /// A copy counts once. Two versions would leave it to chance which one runs.
    fn add(
        &mut self,
        new: RecordedProgram,
        places: &mut BTreeMap<(String, Digest), usize>,
    ) -> Result<(), Diagnostic> {
        let identity = (new.recording.name.clone(), new.recording.digest());
        let place = *places.entry(identity).or_insert(self.programs.len());
        match self.programs.get(place) {
            None => self.programs.push(new),
            Some(known) if known.recording.to_text() == new.recording.to_text() => {}
            Some(known) => {
                return Err(Diagnostic::error(format!(
                    "`{}` and `{}` are different recordings of one program; delete the one that is out of date",
                    known.file, new.file
                )));
            }
        }
        Ok(())
    }
}
