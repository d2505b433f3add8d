//! Calls to the OpenCL driver, and handles that release themselves.

use crate::vendor::{self, Vendor};
use cl3::error_codes::{
    CL_BUILD_PROGRAM_FAILURE, CL_INVALID_BUILD_OPTIONS, CL_INVALID_KERNEL_NAME, CL_INVALID_VALUE,
    error_text,
};
use cl3::types::{cl_context, cl_device_id, cl_kernel, cl_platform_id, cl_program};
use cl3::{context, device, kernel, platform, program};
use std::ffi::CString;
use std::{fmt, ptr};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DriverError {
    pub call: &'static str,
    pub code: i32,
    /// The build log, as the driver wrote it.
    pub log: String,
}

impl DriverError {
    /// For `map_err`.
    pub fn of(call: &'static str) -> impl Fn(i32) -> Self {
        move |code| Self {
            call,
            code,
            log: String::new(),
        }
    }

    pub fn rejects_source(&self) -> bool {
        self.code == CL_BUILD_PROGRAM_FAILURE
    }

    pub fn rejects_options(&self) -> bool {
        self.code == CL_INVALID_BUILD_OPTIONS
    }
}

impl fmt::Display for DriverError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match error_text(self.code) {
            name if name.starts_with("UNKNOWN") => {
                write!(f, "{} returned {}", self.call, self.code)
            }
            name => write!(f, "{} returned {name}", self.call),
        }
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes)
        .trim_matches(|c: char| c == '\0' || c.is_whitespace())
        .into()
}

/// An integer or a handle, in whatever width the driver gave it.
fn number(mut bytes: Vec<u8>) -> u64 {
    if cfg!(target_endian = "little") {
        bytes.reverse();
    }
    bytes
        .iter()
        .fold(0, |number, byte| number << 8 | u64::from(*byte))
}

fn numbers(bytes: Vec<u8>) -> Vec<usize> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|word| usize::from_ne_bytes(*word))
        .collect()
}

fn devices(bytes: Vec<u8>) -> Vec<cl_device_id> {
    numbers(bytes)
        .into_iter()
        .map(|address| address as cl_device_id)
        .collect()
}

pub fn platform_text(id: cl_platform_id, name: u32) -> Result<String, DriverError> {
    platform::get_platform_data(id, name)
        .map(|bytes| text(&bytes))
        .map_err(DriverError::of("clGetPlatformInfo"))
}

pub fn device_text(id: cl_device_id, name: u32) -> Result<String, DriverError> {
    device::get_device_data(id, name)
        .map(|bytes| text(&bytes))
        .map_err(DriverError::of("clGetDeviceInfo"))
}

pub fn device_number(id: cl_device_id, name: u32) -> Result<u64, DriverError> {
    device::get_device_data(id, name)
        .map(number)
        .map_err(DriverError::of("clGetDeviceInfo"))
}

fn context_devices(raw: cl_context) -> Result<Vec<cl_device_id>, DriverError> {
    context::get_context_data(raw, context::CL_CONTEXT_DEVICES)
        .map(devices)
        .map_err(DriverError::of("clGetContextInfo"))
}

pub fn parent_device(id: cl_device_id) -> Option<cl_device_id> {
    device_number(id, device::CL_DEVICE_PARENT_DEVICE)
        .ok()
        .filter(|address| *address != 0)
        .map(|address| address as cl_device_id)
}

/// The devices of every platform that answers.
pub fn all_devices() -> Vec<cl_device_id> {
    let platforms = platform::get_platform_ids().unwrap_or_default();
    platforms
        .into_iter()
        .flat_map(|id| device::get_device_ids(id, device::CL_DEVICE_TYPE_ALL).unwrap_or_default())
        .collect()
}

/// Declares a handle that owns one reference.
macro_rules! owned_handle {
    ($name:ident($raw:ty), $release:path) => {
        #[derive(Debug)]
        pub struct $name($raw);

        impl $name {
            pub fn raw(&self) -> $raw {
                self.0
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                // SAFETY: this releases the one reference that the handle owns.
                let _ = unsafe { $release(self.0) };
            }
        }

        // SAFETY: OpenCL's objects belong to no thread.
        unsafe impl Send for $name {}
    };
}
owned_handle!(Context(cl_context), context::release_context);
owned_handle!(Program(cl_program), program::release_program);
owned_handle!(Kernel(cl_kernel), kernel::release_kernel);

// SAFETY: every call on a context is thread-safe.
unsafe impl Sync for Context {}
// SAFETY: every call on a program is thread-safe. Those on a kernel are not.
unsafe impl Sync for Program {}

impl Context {
    pub fn new(device: cl_device_id) -> Result<Self, DriverError> {
        context::create_context(&[device], ptr::null(), None, ptr::null_mut())
            .map(Self)
            .map_err(DriverError::of("clCreateContext"))
    }

    /// # Safety
    /// `raw` must be a live context.
    pub unsafe fn retain(raw: cl_context) -> Result<Self, DriverError> {
        // SAFETY: the caller vouches for the handle.
        unsafe { context::retain_context(raw) }
            .map(|()| Self(raw))
            .map_err(DriverError::of("clRetainContext"))
    }

    pub fn devices(&self) -> Result<Vec<cl_device_id>, DriverError> {
        context_devices(self.0)
    }

    pub fn target(&self, device: cl_device_id) -> DeviceInContext {
        DeviceInContext {
            context: self.0,
            device,
        }
    }
}

/// One device of a context. Whoever holds this also holds the context, or a program of it.
#[derive(Clone, Copy, Debug)]
pub struct DeviceInContext {
    context: cl_context,
    pub device: cl_device_id,
}

// SAFETY: contexts and devices belong to no thread.
unsafe impl Send for DeviceInContext {}
// SAFETY: every call on them is thread-safe.
unsafe impl Sync for DeviceInContext {}

impl DeviceInContext {
    /// # Safety
    /// `context` must be live for as long as the target is used, and `device` one of its devices.
    pub unsafe fn new(context: cl_context, device: cl_device_id) -> Self {
        Self { context, device }
    }

    /// All the devices of its context.
    pub fn context_devices(self) -> Result<Vec<cl_device_id>, DriverError> {
        context_devices(self.context)
    }

    pub fn build_source(self, source: &str, options: &[String]) -> Result<Built, DriverError> {
        // A length of zero would make the driver look for a NUL.
        let source = if source.is_empty() { "\n" } else { source };
        let program = program::create_program_with_source(self.context, &[source]);
        self.build(
            Program(program.map_err(DriverError::of("clCreateProgramWithSource"))?),
            options,
        )
    }

    pub fn takes_il(self) -> bool {
        device_text(self.device, device::CL_DEVICE_IL_VERSION)
            .is_ok_and(|versions| versions.contains("SPIR-V"))
    }

    pub fn build_il(self, il: &[u8], options: &[String]) -> Result<Built, DriverError> {
        let program = program::create_program_with_il(self.context, il);
        self.build(
            Program(program.map_err(DriverError::of("clCreateProgramWithIL"))?),
            options,
        )
    }

    /// # Safety
    /// `binary` must be whole, and made by this device's driver: anything else can crash it.
    pub unsafe fn build_binary(
        self,
        binary: &[u8],
        options: &[String],
    ) -> Result<Built, DriverError> {
        // SAFETY: the caller vouches for the binary.
        self.build(unsafe { self.create_from_binary(binary) }?, options)
    }

    /// # Safety
    /// As for [`Self::build_binary`].
    pub(crate) unsafe fn create_from_binary(self, binary: &[u8]) -> Result<Program, DriverError> {
        // SAFETY: the caller vouches for the binary. cl3 passes only the first of a list correctly.
        let program =
            unsafe { program::create_program_with_binary(self.context, &[self.device], &[binary]) };
        program
            .map(Program)
            .map_err(DriverError::of("clCreateProgramWithBinary"))
    }

    fn build(self, program: Program, options: &[String]) -> Result<Built, DriverError> {
        let failed = DriverError::of("clBuildProgram");
        let options =
            CString::new(options.join(" ")).map_err(|_| failed(CL_INVALID_BUILD_OPTIONS))?;
        let result =
            program::build_program(program.0, &[self.device], &options, None, ptr::null_mut());
        let built = Built {
            program,
            target: self,
        };
        match result {
            Ok(()) => Ok(built),
            Err(code) => Err(DriverError {
                log: built.log(),
                ..failed(code)
            }),
        }
    }

    pub fn max_work_item_sizes(self) -> Vec<usize> {
        device::get_device_data(self.device, device::CL_DEVICE_MAX_WORK_ITEM_SIZES)
            .map(numbers)
            .unwrap_or_default()
    }
}

/// A program that was built for one device.
#[derive(Debug)]
pub struct Built {
    program: Program,
    pub target: DeviceInContext,
}

impl Built {
    /// One for each device that the caller has built `raw` for.
    ///
    /// # Safety
    /// `raw` must be a live program.
    pub unsafe fn adopt(raw: cl_program) -> Result<Vec<Self>, DriverError> {
        let info = |name: u32| {
            program::get_program_data(raw, name).map_err(DriverError::of("clGetProgramInfo"))
        };
        let context = number(info(program::CL_PROGRAM_CONTEXT)?) as cl_context;
        let mut adopted = Vec::new();
        for device in devices(info(program::CL_PROGRAM_DEVICES)?) {
            // SAFETY: the caller vouches for the handle.
            unsafe { program::retain_program(raw) }.map_err(DriverError::of("clRetainProgram"))?;
            let built = Self {
                program: Program(raw),
                target: DeviceInContext { context, device },
            };
            if built
                .build_info(program::CL_PROGRAM_BUILD_STATUS)
                .map(number)
                == Some(0)
            {
                adopted.push(built);
            }
        }
        Ok(adopted)
    }

    pub fn raw(&self) -> cl_program {
        self.program.raw()
    }

    fn info(&self, name: u32) -> Result<Vec<u8>, DriverError> {
        program::get_program_data(self.raw(), name).map_err(DriverError::of("clGetProgramInfo"))
    }

    fn build_info(&self, name: u32) -> Option<Vec<u8>> {
        program::get_program_build_data(self.raw(), self.target.device, name).ok()
    }

    pub fn log(&self) -> String {
        text(
            &self
                .build_info(program::CL_PROGRAM_BUILD_LOG)
                .unwrap_or_default(),
        )
    }

    pub fn binary_type(&self) -> u32 {
        self.build_info(program::CL_PROGRAM_BINARY_TYPE)
            .map_or(0, number) as u32
    }

    pub fn kernel_names(&self) -> Result<Vec<String>, DriverError> {
        // Asked for the names of no kernels, a driver may answer with whatever is in memory.
        if number(self.info(program::CL_PROGRAM_NUM_KERNELS)?) == 0 {
            return Ok(Vec::new());
        }
        let names = text(&self.info(program::CL_PROGRAM_KERNEL_NAMES)?);
        let prefix = self.vendor()?.renaming_prefix();
        let in_source = |name: &str| name.strip_prefix(prefix).unwrap_or(name).to_string();
        Ok(names
            .split(';')
            .filter(|name| !name.is_empty())
            .map(in_source)
            .collect())
    }

    pub(crate) fn vendor(&self) -> Result<&'static dyn Vendor, DriverError> {
        let platform =
            device_number(self.target.device, device::CL_DEVICE_PLATFORM)? as cl_platform_id;
        Ok(vendor::of_platform(&platform_text(
            platform,
            platform::CL_PLATFORM_NAME,
        )?))
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel, DriverError> {
        let create = |name: &str| {
            kernel::create_kernel(
                self.raw(),
                &CString::new(name).map_err(|_| CL_INVALID_KERNEL_NAME)?,
            )
        };
        let created = match create(name) {
            Err(CL_INVALID_KERNEL_NAME) => {
                create(&format!("{}{name}", self.vendor()?.renaming_prefix()))
            }
            created => created,
        };
        created
            .map(Kernel)
            .map_err(DriverError::of("clCreateKernel"))
    }

    /// The driver's binary for this device. May be empty.
    pub fn binary(&self) -> Result<Vec<u8>, DriverError> {
        let failed = DriverError::of("clGetProgramInfo");
        let cl3::info_type::InfoType::VecVecUchar(mut binaries) =
            program::get_program_info(self.raw(), program::CL_PROGRAM_BINARIES).map_err(&failed)?
        else {
            return Err(failed(CL_INVALID_VALUE));
        };
        // Drivers list a sub-device under its parent, and some list only the devices that were built for.
        let listed = devices(self.info(program::CL_PROGRAM_DEVICES)?);
        let mut lineage =
            std::iter::successors(Some(self.target.device), |device| parent_device(*device));
        let own = lineage
            .find_map(|device| listed.iter().position(|other| *other == device))
            .filter(|_| listed.len() == binaries.len());
        Ok(match own.or((binaries.len() == 1).then_some(0)) {
            Some(index) => binaries.swap_remove(index),
            None => Vec::new(),
        })
    }
}

impl Kernel {
    /// Hands the reference over to the caller.
    pub fn into_raw(self) -> cl_kernel {
        std::mem::ManuallyDrop::new(self).0
    }

    pub fn arg_count(&self) -> Option<usize> {
        kernel::get_kernel_data(self.0, kernel::CL_KERNEL_NUM_ARGS)
            .ok()
            .map(|bytes| number(bytes) as usize)
    }

    pub fn required_work_group(&self, device: cl_device_id) -> Option<[usize; 3]> {
        let size = kernel::get_kernel_work_group_data(
            self.0,
            device,
            kernel::CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
        )
        .ok()?;
        numbers(size)
            .try_into()
            .ok()
            .filter(|size: &[usize; 3]| !size.contains(&0))
    }

    pub fn max_work_group(&self, device: cl_device_id) -> usize {
        kernel::get_kernel_work_group_data(self.0, device, kernel::CL_KERNEL_WORK_GROUP_SIZE)
            .map_or(0, number) as usize
    }
}
