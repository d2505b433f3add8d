//! One program for several devices, for libraries that know no other kind.

use super::error::DriverError;
use super::program::{Built, Program};
use cl3::error_codes::{CL_INVALID_BUILD_OPTIONS, CL_INVALID_VALUE, CL_SUCCESS};
use cl3::program;
use cl3::types::cl_device_id;
use std::ffi::CString;
use std::ptr;

impl Program {
    /// Each program comes with its binary. They are of one context, and for different devices.
    ///
    /// # Safety
    /// Each binary must be whole, and read from its program.
    pub unsafe fn join(
        parts: &[(&Built, Vec<u8>)],
        options: &[String],
    ) -> Result<Self, DriverError> {
        let not_created = DriverError::of("clCreateProgramWithBinary");
        let (Some((first, _)), Ok(library)) = (parts.first(), cl3::load_library()) else {
            return Err(not_created(CL_INVALID_VALUE));
        };
        let devices: Vec<cl_device_id> = parts.iter().map(|(built, _)| built.device.id()).collect();
        let lengths: Vec<usize> = parts.iter().map(|(_, binary)| binary.len()).collect();
        let starts: Vec<*const u8> = parts.iter().map(|(_, binary)| binary.as_ptr()).collect();
        let mut status = CL_INVALID_VALUE;
        // Not through cl3's function, which passes only the first of a list correctly.
        let raw = library.clCreateProgramWithBinary(
            first.device.context.raw(),
            devices.len() as u32,
            devices.as_ptr(),
            lengths.as_ptr(),
            starts.as_ptr(),
            ptr::null_mut(),
            &raw mut status,
        );
        let joined = match raw {
            Some(raw) if status == CL_SUCCESS => Self(raw),
            _ => return Err(not_created(status)),
        };
        let not_built = DriverError::of("clBuildProgram");
        let options =
            CString::new(options.join(" ")).map_err(|_| not_built(CL_INVALID_BUILD_OPTIONS))?;
        program::build_program(joined.raw(), &devices, &options, None, ptr::null_mut())
            .map_err(not_built)?;
        Ok(joined)
    }
}
