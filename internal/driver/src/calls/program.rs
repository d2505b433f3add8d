//! Programs and kernels, exactly as a driver presents them.

use super::context::{Context, DeviceInContext};
use super::error::DriverError;
use super::query::{devices, number, numbers, parent_device, text};
use crate::readiness::Readiness;
use cl3::error_codes::{CL_INVALID_BUILD_OPTIONS, CL_INVALID_KERNEL_NAME, CL_INVALID_VALUE};
use cl3::info_type::InfoType;
use cl3::types::{cl_context, cl_device_id, cl_kernel, cl_program};
use cl3::{kernel, program};
use std::ffi::CString;
use std::path::PathBuf;
use std::ptr;

/// Declares a handle that owns one reference.
macro_rules! owned_handle {
    ($name:ident($raw:ty), $release:path) => {
        #[derive(Debug)]
        pub struct $name(pub(super) $raw);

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
owned_handle!(Program(cl_program), program::release_program);
owned_handle!(Kernel(cl_kernel), kernel::release_kernel);

// SAFETY: every call on a program is thread-safe. Those on a kernel are not.
unsafe impl Sync for Program {}

impl DeviceInContext {
    pub fn build_source(&self, source: &str, options: &[String]) -> Result<Built, DriverError> {
        // A length of zero would make the driver look for a NUL.
        let source = if source.is_empty() { "\n" } else { source };
        let raw = program::create_program_with_source(self.context.raw(), &[source])
            .map_err(DriverError::of("clCreateProgramWithSource"))?;
        self.build(Program(raw), options)
    }

    pub fn build_il(&self, il: &[u8], options: &[String]) -> Result<Built, DriverError> {
        let raw = program::create_program_with_il(self.context.raw(), il)
            .map_err(DriverError::of("clCreateProgramWithIL"))?;
        self.build(Program(raw), options)
    }

    /// # Safety
    /// `binary` must be whole, and made for this device's driver: anything else can crash it.
    pub unsafe fn build_binary(
        &self,
        binary: &[u8],
        options: &[String],
    ) -> Result<Built, DriverError> {
        // SAFETY: the caller vouches for the binary.
        let mut built = self.build(unsafe { self.create_from_binary(binary) }?, options)?;
        built.readiness = Readiness::PlainBinary;
        Ok(built)
    }

    /// # Safety
    /// As for [`Self::build_binary`].
    pub(crate) unsafe fn create_from_binary(&self, binary: &[u8]) -> Result<Program, DriverError> {
        let context = self.context.raw();
        // SAFETY: the caller vouches for the binary. cl3 passes only the first of a list correctly.
        let raw = unsafe { program::create_program_with_binary(context, &[self.id()], &[binary]) };
        raw.map(Program)
            .map_err(DriverError::of("clCreateProgramWithBinary"))
    }

    fn build(&self, program: Program, options: &[String]) -> Result<Built, DriverError> {
        let failed = DriverError::of("clBuildProgram");
        let options =
            CString::new(options.join(" ")).map_err(|_| failed(CL_INVALID_BUILD_OPTIONS))?;
        let result =
            program::build_program(program.0, &[self.id()], &options, None, ptr::null_mut());
        let built = Built {
            program,
            device: self.clone(),
            compilers_log: None,
            readiness: Readiness::FromSource,
            code_folder: None,
            first_libraries: Vec::new(),
        };
        match result {
            Ok(()) => Ok(built),
            Err(code) => Err(DriverError {
                log: built.log(),
                ..failed(code)
            }),
        }
    }
}

/// A program that was built for one device.
#[derive(Debug)]
pub struct Built {
    // Before the device, so that it is released first.
    program: Program,
    pub device: DeviceInContext,
    /// Where another program was compiled, and this one made from its binary.
    compilers_log: Option<String>,
    pub readiness: Readiness,
    /// Where the driver reads the code from at launches, if it does and that is known.
    pub(crate) code_folder: Option<PathBuf>,
    /// What the load itself put there.
    pub(crate) first_libraries: Vec<PathBuf>,
}

fn program_info(raw: cl_program, name: u32) -> Result<Vec<u8>, DriverError> {
    program::get_program_data(raw, name).map_err(DriverError::of("clGetProgramInfo"))
}

impl Built {
    /// One for each device that the caller has built `raw` for.
    ///
    /// # Safety
    /// `raw` must be a live program.
    pub unsafe fn adopt(raw: cl_program) -> Result<Vec<Self>, DriverError> {
        let context = number(program_info(raw, program::CL_PROGRAM_CONTEXT)?) as cl_context;
        // SAFETY: a live program's context is live.
        let context = unsafe { Context::retain(context) }?;
        let mut adopted = Vec::new();
        for id in devices(program_info(raw, program::CL_PROGRAM_DEVICES)?) {
            let device = match context.with_device(id) {
                Some(device) => device,
                // SAFETY: it is a live device of the context, which the driver lists by its parent.
                None => unsafe { Context::retain_with(context.raw(), vec![id]) }?
                    .with_each_device()
                    .remove(0),
            };
            // SAFETY: the caller vouches for the handle.
            unsafe { program::retain_program(raw) }.map_err(DriverError::of("clRetainProgram"))?;
            let program = Program(raw);
            let built = Self {
                program,
                device,
                compilers_log: None,
                readiness: Readiness::FromSource,
                code_folder: None,
                first_libraries: Vec::new(),
            };
            let status = built.build_info(program::CL_PROGRAM_BUILD_STATUS);
            if status.map(number) == Some(0) {
                adopted.push(built);
            }
        }
        Ok(adopted)
    }

    pub fn raw(&self) -> cl_program {
        self.program.raw()
    }

    fn info(&self, name: u32) -> Result<Vec<u8>, DriverError> {
        program_info(self.raw(), name)
    }

    fn build_info(&self, name: u32) -> Option<Vec<u8>> {
        program::get_program_build_data(self.raw(), self.device.id(), name).ok()
    }

    fn build_text(&self, name: u32) -> String {
        text(&self.build_info(name).unwrap_or_default())
    }

    pub fn log(&self) -> String {
        match &self.compilers_log {
            Some(log) => log.clone(),
            None => self.build_text(program::CL_PROGRAM_BUILD_LOG),
        }
    }

    /// The same code in another context of the same device, as a program of that device alone.
    pub(crate) fn carry_to(
        &self,
        device: &DeviceInContext,
        options: &[String],
    ) -> Result<Self, DriverError> {
        // SAFETY: this device's driver has just made the binary.
        let mut carried = unsafe { device.build_binary(&self.read_binary()?, options) }?;
        carried.compilers_log = Some(self.log());
        Ok(carried)
    }

    /// Whether the program has several devices, of which it is not built for all.
    pub(crate) fn has_unbuilt_device(&self) -> bool {
        let listed = devices(self.info(program::CL_PROGRAM_DEVICES).unwrap_or_default());
        let is_unbuilt = |id: &cl_device_id| {
            let status =
                program::get_program_build_data(self.raw(), *id, program::CL_PROGRAM_BUILD_STATUS);
            status.map(number) != Ok(0)
        };
        listed.len() > 1 && listed.iter().any(is_unbuilt)
    }

    pub fn binary_type(&self) -> u32 {
        self.build_info(program::CL_PROGRAM_BINARY_TYPE)
            .map_or(0, number) as u32
    }

    pub(crate) fn listed_kernels(&self) -> Result<Vec<String>, DriverError> {
        let count = match self.info(program::CL_PROGRAM_NUM_KERNELS) {
            Err(error) if error.code == CL_INVALID_VALUE => return self.names_of_created_kernels(),
            answer => number(answer?),
        };
        // Asked for the names of no kernels, a driver may answer with whatever is in memory.
        if count == 0 {
            return Ok(Vec::new());
        }
        let names = text(&self.info(program::CL_PROGRAM_KERNEL_NAMES)?);
        let names = names.split(';').filter(|name| !name.is_empty());
        Ok(names.map(String::from).collect())
    }

    /// Empty unless it was built from source.
    pub(crate) fn source(&self) -> String {
        text(&self.info(program::CL_PROGRAM_SOURCE).unwrap_or_default())
    }

    /// The only way before OpenCL 1.2.
    fn names_of_created_kernels(&self) -> Result<Vec<String>, DriverError> {
        let created = kernel::create_kernels_in_program(self.raw())
            .map_err(DriverError::of("clCreateKernelsInProgram"))?;
        let kernels: Vec<Kernel> = created.into_iter().map(Kernel).collect();
        let mut names = Vec::new();
        for kernel in &kernels {
            let name = kernel::get_kernel_data(kernel.0, kernel::CL_KERNEL_FUNCTION_NAME)
                .map_err(DriverError::of("clGetKernelInfo"))?;
            names.push(text(&name));
        }
        Ok(names)
    }

    pub(crate) fn create_kernel(&self, name: &str) -> Result<Kernel, DriverError> {
        let failed = DriverError::of("clCreateKernel");
        let name = CString::new(name).map_err(|_| failed(CL_INVALID_KERNEL_NAME))?;
        kernel::create_kernel(self.raw(), &name)
            .map(Kernel)
            .map_err(failed)
    }

    /// The driver's binary for this device. Reading it can spoil the program, which therefore goes.
    pub fn into_binary(self) -> Result<Vec<u8>, DriverError> {
        self.read_binary()
    }

    /// Whether it has variables at program scope. A driver that knows of none refuses the query.
    pub fn has_variables(&self) -> bool {
        let size = self.build_info(program::CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE);
        size.is_some_and(|size| number(size) > 0)
    }

    /// A second program from the same source or SPIR-V. Fails for one that was made from a binary.
    pub(crate) fn build_again(&self, device: &DeviceInContext) -> Result<Self, DriverError> {
        let options = [self.build_text(program::CL_PROGRAM_BUILD_OPTIONS)];
        let source = self.info(program::CL_PROGRAM_SOURCE)?;
        let source = source.strip_suffix(b"\0").unwrap_or(&source);
        if !source.is_empty() {
            let source = str::from_utf8(source)
                .map_err(|_| DriverError::of("clGetProgramInfo")(CL_INVALID_VALUE))?;
            return device.build_source(source, &options);
        }
        device.build_il(&self.info(program::CL_PROGRAM_IL)?, &options)
    }

    /// May be empty.
    pub(crate) fn read_binary(&self) -> Result<Vec<u8>, DriverError> {
        let failed = DriverError::of("clGetProgramInfo");
        let answer = program::get_program_info(self.raw(), program::CL_PROGRAM_BINARIES);
        let InfoType::VecVecUchar(mut binaries) = answer.map_err(&failed)? else {
            return Err(failed(CL_INVALID_VALUE));
        };
        // Some drivers list only the devices that were built for.
        if binaries.len() == 1 {
            return Ok(binaries.remove(0));
        }
        let listed = devices(self.info(program::CL_PROGRAM_DEVICES)?);
        if listed.len() != binaries.len() {
            return Ok(Vec::new());
        }
        // Drivers list a sub-device under its parent.
        for id in std::iter::successors(Some(self.device.id()), |id| parent_device(*id)) {
            if let Some(index) = listed.iter().position(|other| *other == id) {
                return Ok(binaries.swap_remove(index));
            }
        }
        Ok(Vec::new())
    }
}

impl Kernel {
    /// Hands the reference over to the caller.
    pub fn into_raw(self) -> cl_kernel {
        std::mem::ManuallyDrop::new(self).0
    }

    pub fn arg_count(&self) -> Option<usize> {
        let count = kernel::get_kernel_data(self.0, kernel::CL_KERNEL_NUM_ARGS).ok()?;
        Some(number(count) as usize)
    }

    pub fn required_work_group(&self, device: cl_device_id) -> Option<[usize; 3]> {
        let name = kernel::CL_KERNEL_COMPILE_WORK_GROUP_SIZE;
        let size = kernel::get_kernel_work_group_data(self.0, device, name).ok()?;
        let size: [usize; 3] = numbers(size).try_into().ok()?;
        if size.contains(&0) { None } else { Some(size) }
    }

    pub fn max_work_group(&self, device: cl_device_id) -> usize {
        kernel::get_kernel_work_group_data(self.0, device, kernel::CL_KERNEL_WORK_GROUP_SIZE)
            .map_or(0, number) as usize
    }
}
