//! The public reader of entries.

use crate::handles::retain;
use crate::request::{LoadSettings, Request};
use crate::resolved::ResolvedProgram;
use crate::{AsContext, AsDevice, Error, ErrorKind, Key, Miss, Origin, Program, load};
use clbake_data::{ArgSummary, KernelSummary};
use clbake_driver::{DeviceInContext, describe_device, notes, vendor};
use clbake_entry::{self as stored};
use opencl3::device::Device;
use std::fmt;
use std::io;
use std::path::Path;

/// A verified binary with its description: the format of the cache, of baked files, and of
/// [`Program::entry`]. Only loading one unpacks its payload or calls a compiler.
///
/// The checksum finds damage, not forgery: an entry is machine code, to be trusted like an executable.
///
/// ```no_run
/// # fn run(program: &clbake::Program, context: &clbake::opencl3::context::Context) -> Result<(), clbake::Error> {
/// program.entry()?.write("blur.clbake")?;
/// let again = clbake::Entry::open("blur.clbake")?.load(context)?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Entry(pub(crate) stored::Entry);

impl Entry {
    /// Whether `bytes` start like an entry of any version.
    pub fn is_entry(bytes: &[u8]) -> bool {
        bytes.starts_with(&stored::MAGIC)
    }

    /// Verifies an entry.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self, Error> {
        stored::Entry::verify(bytes.into())
            .map(Self)
            .map_err(Error::entry)
    }

    /// Reads and verifies an entry.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let unusable = |cause: &str| stored::Miss::unusable(path, cause);
        stored::Entry::open(path)
            .map(Self)
            .map_err(|miss| match miss {
                stored::Miss::Absent => Error::entry(unusable("it does not exist"))
                    .with_io(io::ErrorKind::NotFound.into()),
                stored::Miss::Io(.., Some(code)) => {
                    Error::entry(miss).with_io(io::Error::from_raw_os_error(code))
                }
                stored::Miss::Io(..) => Error::entry(miss),
                _ => Error::entry(miss).reworded(|cause| unusable(cause).to_string()),
            })
    }

    /// Writes the entry so that readers see all of it or none.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        if path.is_dir() {
            return Err(Error::new(
                ErrorKind::Entry,
                format!(
                    "cannot write an entry to `{}`: it is a folder",
                    path.display()
                ),
            ));
        }
        stored::publish(path, self.as_bytes())
            .map_err(|error| Error::entry(stored::Miss::io(path, &error)).with_io(error))
    }

    /// The entry as it is stored.
    pub fn as_bytes(&self) -> &[u8] {
        self.0.bytes()
    }

    /// Its size in bytes, as stored.
    pub fn size(&self) -> usize {
        self.as_bytes().len()
    }

    /// The size of the binary once unpacked.
    pub fn binary_size(&self) -> usize {
        self.0.binary_size()
    }

    /// Its key.
    pub fn key(&self) -> Key {
        Key(self.0.key)
    }

    /// The name of the program that it was made from.
    pub fn name(&self) -> &str {
        &self.0.header.name
    }

    /// The kind of binary and how it was finished, in words.
    pub fn kind(&self) -> &str {
        &self.0.header.kind
    }

    /// The identity of the device that it was made for: each part's name and value. For an
    /// offline target, its vendor and architecture.
    pub fn identity(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.header.target.parts().into_iter()
    }

    /// Its kernels.
    pub fn kernels(&self) -> impl Iterator<Item = EntryKernel<'_>> {
        self.0.header.kernels.iter().map(EntryKernel)
    }

    /// Whether it can be loaded on `device`, and if not, which part of the identity differs.
    pub fn fits(&self, device: &Device) -> Result<(), Miss> {
        let miss = |cause: stored::Miss| Miss::new(Origin::Binary, cause);
        let device = describe_device(device.id())
            .map_err(|error| miss(stored::Miss::Refused(error.to_string())))?;
        let header = &self.0.header;
        let rank = vendor::of(&device.identity).rank(&header.target, &header.reach, &device);
        rank.map(drop).map_err(miss)
    }

    /// Loads it on every device of `context`, all of which it must fit.
    pub fn load(&self, context: &impl AsContext) -> Result<Program, Error> {
        self.load_all(retain(context)?.with_each_device())
    }

    /// Loads it on one device of `context`.
    pub fn load_on(
        &self,
        context: &impl AsContext,
        device: impl AsDevice,
    ) -> Result<Program, Error> {
        match retain(context)?.with_device(device.as_raw_device()) {
            Some(handle) => self.load_all(vec![handle]),
            None => Err(Error::input(format!(
                "cannot load `{}`: the device is not one of the context's",
                self.name()
            ))),
        }
    }

    fn load_all(&self, handles: Vec<DeviceInContext>) -> Result<Program, Error> {
        let mut outcomes = Vec::new();
        for handle in handles {
            let device = clbake_driver::describe_device(handle.id()).map_err(Error::driver)?;
            let gpu_vendor = notes::acted_vendor(&device.identity).or(device.identity.gpu_vendor());
            let request = Request::new(
                ResolvedProgram::of_entry(&self.0, gpu_vendor),
                handle,
                device,
                &LoadSettings::default(),
            )?;
            outcomes.push(load::from_entry(request, &self.0));
        }
        Program::new(self.name(), outcomes)
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entry")
            .field("name", &self.name())
            .field("key", &self.key())
            .field("kind", &self.kind())
            .finish_non_exhaustive()
    }
}

/// A kernel in an [`Entry`].
#[derive(Clone, Copy, Debug)]
pub struct EntryKernel<'a>(&'a KernelSummary);

impl<'a> EntryKernel<'a> {
    /// Its name.
    pub fn name(&self) -> &'a str {
        &self.0.name
    }

    /// Its arguments, unless the entry was made with no source to read them from.
    pub fn args(&self) -> Option<Vec<EntryArg<'a>>> {
        Some(
            self.0
                .args
                .as_ref()?
                .list()
                .into_iter()
                .map(EntryArg)
                .collect(),
        )
    }

    /// Its `reqd_work_group_size`.
    pub fn required_local_size(&self) -> Option<[usize; 3]> {
        self.0.work_group
    }
}

/// An argument of an [`EntryKernel`].
#[derive(Clone, Copy, Debug)]
pub struct EntryArg<'a>(ArgSummary<'a>);

impl<'a> EntryArg<'a> {
    /// Its name.
    pub fn name(&self) -> &'a str {
        self.0.name
    }

    /// Its type as `clGetKernelArgInfo` spells it, such as `float4*`.
    pub fn type_name(&self) -> &'a str {
        self.0.type_name
    }

    /// `global`, `constant`, `local` or `private`.
    pub fn address_space(&self) -> &'a str {
        self.0.address_space
    }
}
