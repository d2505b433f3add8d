//! Writes a builder's inputs down, and makes a builder of them again.

use super::Builder;
use crate::declaration::owned;
use crate::request::Request;
use crate::{Error, ErrorKind};
use clbake_entry::{RECORD_VARIABLE, publish};
use clbake_source::{DeclaredSize, Recording, VendorSpec};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;
use std::{env, fs};

/// Recording.
impl Builder {
    /// Writes this program's inputs into `folder` as one text file, for [`cl_bundle!`](crate::cl_bundle)
    /// to compile. It needs no device, and makes the folder if there is none.
    ///
    /// It refuses SPIR-V, and [`define_per_device`](Self::define_per_device), whose values only a
    /// run with `CLBAKE_RECORD` can see.
    pub fn record(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        self.write(&self.recording()?, folder.as_ref())
    }

    /// A failure is told, since the user has asked for recordings, and never fails the load.
    pub(super) fn record_if_asked(&self, request: &Request) {
        let (Some(folder), loaded) = (&request.record_into, &request.resolved) else {
            return;
        };
        if loaded.is_declared() {
            return;
        }
        let mut as_loaded = self.clone();
        for define in loaded.defines.iter() {
            let mut per_device = self.device_defines.iter();
            if per_device.any(|(head, _)| head.name() == define.name()) {
                as_loaded.set_define(define.clone());
            }
        }
        let recording = as_loaded.recording_with(loaded.generated.clone());
        if let Err(error) = recording.and_then(|recording| self.write(&recording, folder)) {
            let _ = writeln!(io::stderr(), "warning: {RECORD_VARIABLE}: {error}");
        }
    }

    pub(crate) fn recording(&self) -> Result<Recording, Error> {
        self.recording_with(self.generate())
    }

    fn refusal(&self, cause: &str) -> Error {
        Error::input(format!("cannot record `{}`: {cause}", self.name))
    }

    fn recording_with(&self, generated: Option<Arc<str>>) -> Result<Recording, Error> {
        let mut common = self.resolve(None, None)?;
        common.set_generated(generated);
        if self.il.is_some() {
            return Err(self.refusal("a recording holds source, and this program is SPIR-V"));
        }
        if let Some((define, _)) = self.device_defines.first() {
            return Err(self.refusal(&format!(
                "the value of `{}` depends on the device (`define_per_device`); run the program with \
                {RECORD_VARIABLE} set, or record each value with `define`",
                define.name()
            )));
        }
        if !common.has_source() {
            return Err(self.refusal("it has no source"));
        }
        let mut recording = Recording {
            name: self.name.clone(),
            tree: common.files(),
            generated: common.generated.as_deref().map(String::from),
            source_version: common.generated.as_ref().and(self.source_version.clone()),
            key_parts: self.key_parts.clone(),
            defines: self.defines.clone(),
            options: self.options.clone(),
            local_sizes: self.local_sizes_for(None),
            requires: common.requires(),
            devices: Vec::new(),
            vendors: Vec::new(),
        };
        recording.requires.sort();
        recording.requires.dedup();
        if let Some(declaration) = self.declaration {
            recording.devices = owned(declaration.devices);
            // A declaration embeds its files' digest, and not this part of it.
            recording.tree.mended |=
                common.tree.is_none() && recording.tree.digest().bytes != declaration.tree_digest;
        } else if let Some(recorded) = &self.recorded {
            recording.devices.clone_from(&recorded.devices);
        }
        for (&name, own) in &self.vendors {
            recording.vendors.push(VendorSpec {
                name: name.into(),
                defines: own.defines.clone(),
                options: own.options.clone(),
                local_sizes: self.local_sizes_for(Some(name)),
            });
        }
        recording.whole_tree().map_err(Error::in_source)?;
        self.check_vendors_files(&recording)?;
        Ok(recording)
    }

    /// A recording has one set of files, and a vendor's defines could include others from disk.
    fn check_vendors_files(&self, recording: &Recording) -> Result<(), Error> {
        for (&name, key) in self.vendors.keys().zip(&recording.keys()[1..]) {
            if self.resolve(None, Some(name))?.bundle_key != *key {
                return Err(self.refusal(&format!(
                    "{name}'s defines include other files than the common ones do; give those files with `header`"
                )));
            }
        }
        Ok(())
    }

    pub(crate) fn local_sizes_for(&self, vendor: Option<&str>) -> Vec<DeclaredSize> {
        let mut sizes = self.local_sizes.clone();
        if let Some(declaration) = self.declaration {
            sizes.extend(declaration.declared_sizes(vendor));
        } else if let Some(recorded) = &self.recorded {
            let own = recorded
                .vendors
                .iter()
                .find(|own| Some(&*own.name) == vendor);
            sizes.extend_from_slice(own.map_or(&recorded.local_sizes, |own| &own.local_sizes));
        }
        sizes
    }

    fn write(&self, recording: &Recording, folder: &Path) -> Result<(), Error> {
        let (path, text) = (folder.join(recording.file_name()), recording.to_text());
        if text.len() > Recording::MAX_BYTES {
            let limit = Recording::MAX_BYTES >> 20;
            return Err(self.refusal(&format!("it is larger than the limit of {limit} MiB")));
        }
        write_if_changed(&path, &text).map_err(|error| {
            let message = format!(
                "cannot record `{}` in `{}`: {error}",
                self.name,
                folder.display()
            );
            Error::new(ErrorKind::Input, message).with_io(error)
        })
    }

    pub(crate) fn replaying(recording: Recording) -> Self {
        let mut builder = Self {
            defines: recording.defines.clone(),
            options: recording.options.clone(),
            requires: recording.requires.clone(),
            key_parts: recording.key_parts.clone(),
            source_version: recording.source_version.clone(),
            ..Self::new(&recording.name)
        };
        for vendor in &recording.vendors {
            builder = builder.with_vendor(vendor);
        }
        if let Some(text) = recording.generated.clone() {
            builder = builder.source_on_miss(move || text.clone());
        }
        builder.recorded = Some(Arc::new(recording));
        builder
    }
}

/// One that Git has checked out with other line ends is left alone, or Cargo would build again.
fn write_if_changed(path: &Path, text: &str) -> io::Result<()> {
    let is_there =
        path.is_file() && fs::read_to_string(path).is_ok_and(|old| old.lines().eq(text.lines()));
    if !is_there {
        return publish(path, text.as_bytes());
    }
    // `precompile()` goes by the date to clear `OUT_DIR` of what a build script no longer records.
    let out_dir = env::var_os("OUT_DIR");
    if out_dir.is_some_and(|out_dir| !out_dir.is_empty() && path.starts_with(out_dir)) {
        let file = fs::File::options().append(true).open(path)?;
        file.set_modified(SystemTime::now())?;
    }
    Ok(())
}
