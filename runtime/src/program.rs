//! A loaded program.

use crate::load::DeviceOutcome;
use crate::on_device::OnDevice;
use crate::storing::Binary;
use crate::{AsDevice, BuildInfo, Entry, Error, Origin};
use opencl3::kernel::Kernel;
use opencl3::types::{cl_device_id, cl_program};
use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::sync::Arc;

/// A program that is ready on one or more devices. Cheap to clone, `Send` and `Sync`.
///
/// Each device has its own `cl_program`. It keeps its context alive, and is released with the last clone.
#[derive(Clone)]
pub struct Program(Arc<ProgramInner>);

struct ProgramInner {
    name: String,
    devices: Vec<OnDevice>,
    builds: Vec<BuildInfo>,
}

impl Program {
    pub(crate) fn new(name: &str, outcomes: Vec<DeviceOutcome>) -> Result<Self, Error> {
        let mut devices = Vec::new();
        let mut builds = Vec::new();
        let mut failure: Option<Error> = None;
        for DeviceOutcome { info, loaded } in outcomes {
            log::info!("`{name}` on {info}");
            match loaded {
                Ok(loaded) => devices.push(loaded),
                Err(error) => {
                    let error = error.reworded(|cause| {
                        let mut lines = vec![format!(
                            "cannot load `{name}` on {}: {cause}",
                            info.device_name
                        )];
                        lines.extend(info.warnings());
                        lines.join("\nwarning: ")
                    });
                    failure = Some(match failure {
                        Some(first) => first.reworded(|earlier| format!("{earlier}\n\n{error}")),
                        None => error,
                    });
                }
            }
            builds.push(info);
        }
        match failure {
            Some(error) => Err(error.with_builds(builds)),
            None if devices.is_empty() => Err(Error::input(format!(
                "cannot load `{name}`: there is no device that it is built for"
            ))),
            None => Ok(Self(Arc::new(ProgramInner {
                name: name.into(),
                devices,
                builds,
            }))),
        }
    }

    pub(crate) fn devices(&self) -> &[OnDevice] {
        &self.0.devices
    }

    fn only(&self, call: &str) -> Result<&OnDevice, Error> {
        match self.devices() {
            [only] => Ok(only),
            all => Err(Error::input(format!(
                "`{}` is loaded on {} devices; use `{call}_on` to name one",
                self.name(),
                all.len()
            ))),
        }
    }

    pub(crate) fn index_of(&self, device: cl_device_id) -> Option<usize> {
        self.devices()
            .iter()
            .position(|loaded| loaded.request.handle.id() == device)
    }

    fn on(&self, device: impl AsDevice) -> Result<&OnDevice, Error> {
        let index = self.index_of(device.as_raw_device()).ok_or_else(|| {
            Error::input(format!("`{}` is not loaded on this device", self.name()))
        })?;
        Ok(&self.devices()[index])
    }

    /// The program's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The route that served it; with several devices, the slowest one.
    pub fn origin(&self) -> Origin {
        self.builds()
            .iter()
            .map(BuildInfo::origin)
            .max_by_key(|origin| *origin as u8)
            .unwrap_or(Origin::Source)
    }

    /// What happened on each device, in the context's order.
    pub fn builds(&self) -> &[BuildInfo] {
        &self.0.builds
    }

    /// The names of the kernels that the driver found, on any device.
    pub fn kernel_names(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        self.devices()
            .iter()
            .flat_map(|loaded| &loaded.kernel_names)
            .filter(|name| seen.insert(*name))
            .cloned()
            .collect()
    }

    /// A new kernel object, for a program on one device.
    ///
    /// On PoCL, its first launch at an undeclared local size compiles, as it would from source.
    pub fn kernel(&self, name: &str) -> Result<Kernel, Error> {
        self.kernel_on(self.only("kernel")?.request.handle.id(), name)
    }

    /// A new kernel object for one of the program's devices.
    pub fn kernel_on(&self, device: impl AsDevice, name: &str) -> Result<Kernel, Error> {
        Ok(Kernel::new(self.on(device)?.raw_kernel(name)?.into_raw()))
    }

    /// Every kernel by its name, for a program on one device.
    #[inline]
    pub fn kernels(&self) -> Result<BTreeMap<String, Kernel>, Error> {
        self.kernels_on(self.only("kernels")?.request.handle.id())
    }

    /// Every kernel by its name, for one of the program's devices.
    pub fn kernels_on(&self, device: impl AsDevice) -> Result<BTreeMap<String, Kernel>, Error> {
        let mut kernels = BTreeMap::new();
        for name in &self.on(&device)?.kernel_names {
            kernels.insert(name.clone(), self.kernel_on(&device, name)?);
        }
        Ok(kernels)
    }

    /// The raw handle, for a program on one device. It is borrowed: retain it to keep it longer than `self`.
    ///
    /// Intel's drivers before 22.49 crash in `clGetKernelArgInfo` on offline code, so there this
    /// loads a second program from the cache or the source, if it can.
    pub fn raw(&self) -> Result<cl_program, Error> {
        self.raw_on(self.only("raw")?.request.handle.id())
    }

    /// The borrowed raw handle for one of the program's devices.
    pub fn raw_on(&self, device: impl AsDevice) -> Result<cl_program, Error> {
        self.on(device)?.raw()
    }

    /// Stores the binaries in the cache now, with the code that the launches so far have made,
    /// however long that takes. Returns whether all were stored: a cache that cannot be written is no error.
    pub fn save(&self) -> Result<bool, Error> {
        let mut all = true;
        for loaded in self.devices() {
            all &= loaded.save().map_err(Error::entry)?;
        }
        Ok(all)
    }

    /// The binary as an [`Entry`], to write where you like, for a program on one device.
    pub fn entry(&self) -> Result<Entry, Error> {
        self.entry_on(self.only("entry")?.request.handle.id())
    }

    /// The binary for one of the program's devices, as an [`Entry`].
    pub fn entry_on(&self, device: impl AsDevice) -> Result<Entry, Error> {
        self.on(device)?
            .latest_entry(Binary::Read)
            .map(Entry)
            .map_err(Error::entry)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program")
            .field("name", &self.name())
            .field("builds", &self.builds())
            .finish()
    }
}
