//! The `ocl` crate's objects, taken as they are. Each of its wrappers keeps its handle live.

use crate::handles::sealed::Sealed;
use crate::launch::memory::Pointer;
use crate::on_device::OnDevice;
use crate::{
    AsContext, AsDevice, AsEvent, AsImage, AsQueue, AsSampler, Error, ErrorKind, Global, Memory,
    Program,
};
use ocl::{OclPrm, prm};
use opencl3::types::{cl_command_queue, cl_context, cl_device_id, cl_event, cl_mem, cl_sampler};

impl Sealed for ocl::Context {}
impl AsContext for ocl::Context {
    fn as_raw_context(&self) -> (cl_context, Vec<cl_device_id>) {
        // With no devices, a load fails and says so.
        let devices = self.as_core().devices().unwrap_or_default();
        let devices = devices.iter().map(|device| device.as_raw()).collect();
        (self.as_core().as_ptr(), devices)
    }
}

impl Sealed for ocl::Queue {}
impl AsQueue for ocl::Queue {
    fn as_raw_queue(&self) -> cl_command_queue {
        self.as_core().as_ptr()
    }
}

impl Sealed for ocl::ProQue {}
impl AsContext for ocl::ProQue {
    fn as_raw_context(&self) -> (cl_context, Vec<cl_device_id>) {
        self.context().as_raw_context()
    }
}
impl AsQueue for ocl::ProQue {
    fn as_raw_queue(&self) -> cl_command_queue {
        self.queue().as_raw_queue()
    }
}

impl Sealed for ocl::Device {}
impl AsDevice for ocl::Device {
    fn as_raw_device(&self) -> cl_device_id {
        self.as_core().as_raw()
    }
}

impl Sealed for ocl::Event {}
impl crate::OwnedEvent for ocl::Event {}
impl AsEvent for ocl::Event {
    fn as_raw_event(&self) -> cl_event {
        // SAFETY: the handle is only passed to a launch. That of an empty event is null, which drivers refuse.
        unsafe { *self.as_core().as_ptr_ref() }
    }
}

impl<T: OclPrm> Sealed for ocl::Image<T> {}
impl<T: OclPrm> AsImage for ocl::Image<T> {
    fn as_raw_image(&self) -> cl_mem {
        self.as_core().as_ptr()
    }
}

impl Sealed for ocl::Sampler {}
impl AsSampler for ocl::Sampler {
    fn as_raw_sampler(&self) -> cl_sampler {
        // SAFETY: the handle is only passed to a launch, which borrows the sampler.
        unsafe { self.as_ptr() }
    }
}

impl<T: OclPrm> Sealed for ocl::Buffer<T> {}
impl<T: OclPrm> Global<T> for ocl::Buffer<T> {}
impl<T: OclPrm> Memory for ocl::Buffer<T> {
    fn as_raw_pointer(&self) -> Pointer {
        Pointer::Buffer(self.as_core().as_ptr())
    }
}

/// Lets a buffer of one of `ocl`'s vector types stand for a buffer of the array that clbake makes of it.
macro_rules! vectors {
    ($($element:ty: $one:ident, $($vector:ident = $lanes:literal),*;)*) => {$(
        impl Global<$element> for ocl::Buffer<prm::$one> {}
        $(
            const _: () = assert!(size_of::<prm::$vector>() == size_of::<[$element; $lanes]>());
            impl Global<[$element; $lanes]> for ocl::Buffer<prm::$vector> {}
        )*
    )*};
}

// `Uint8` is left out: `ocl` gives it another size than OpenCL's `uint8` has.
vectors! {
    i8: Char, Char2 = 2, Char3 = 4, Char4 = 4, Char8 = 8, Char16 = 16;
    u8: Uchar, Uchar2 = 2, Uchar3 = 4, Uchar4 = 4, Uchar8 = 8, Uchar16 = 16;
    i16: Short, Short2 = 2, Short3 = 4, Short4 = 4, Short8 = 8, Short16 = 16;
    u16: Ushort, Ushort2 = 2, Ushort3 = 4, Ushort4 = 4, Ushort8 = 8, Ushort16 = 16;
    i32: Int, Int2 = 2, Int3 = 4, Int4 = 4, Int8 = 8, Int16 = 16;
    u32: Uint, Uint2 = 2, Uint3 = 4, Uint4 = 4, Uint16 = 16;
    i64: Long, Long2 = 2, Long3 = 4, Long4 = 4, Long8 = 8, Long16 = 16;
    u64: Ulong, Ulong2 = 2, Ulong3 = 4, Ulong4 = 4, Ulong8 = 8, Ulong16 = 16;
    f32: Float, Float2 = 2, Float3 = 4, Float4 = 4, Float8 = 8, Float16 = 16;
    f64: Double, Double2 = 2, Double3 = 4, Double4 = 4, Double8 = 8, Double16 = 16;
}

/// The same code on the same devices. It may outlive this program.
///
/// On several devices it is a second program, and so it is on Intel's drivers before 22.49, where
/// `ocl`'s questions crash offline code. That is an error for one with variables at program scope.
impl TryFrom<&Program> for ocl::Program {
    type Error = Error;

    fn try_from(program: &Program) -> Result<Self, Error> {
        let convert = || {
            let joined;
            let raw = match program.devices() {
                [only] => only.lend()?.raw(),
                all => {
                    joined = join(all)?;
                    joined.raw()
                }
            };
            // SAFETY: the handle is live, and `ocl` takes a reference of its own.
            Ok(unsafe { ocl::core::Program::from_raw_copied_ptr(raw) }.into())
        };
        convert().map_err(|error: Error| {
            error
                .reworded(|cause| format!("cannot convert `{}` for `ocl`: {cause}", program.name()))
        })
    }
}

/// Each device has a program of its own, and `ocl` has one for all.
fn join(all: &[OnDevice]) -> Result<clbake_driver::Program, Error> {
    let options = &all[0].request.resolved.options;
    let mut parts = Vec::new();
    for loaded in all {
        let refusal = |obstacle: &str| {
            let device = &loaded.request.device;
            let message = format!("on {device}, {obstacle}; convert the result of `load_on`");
            Error::new(ErrorKind::Unsupported, message)
        };
        if loaded.built.has_variables() {
            return Err(refusal(
                "it has variables, which one program for all devices would not share",
            ));
        }
        if loaded.request.resolved.options != *options {
            return Err(refusal("it has other options than on the first device"));
        }
        let built = loaded.lend()?;
        let binary = built
            .binary(loaded.request.quirks())
            .map_err(Error::driver)?;
        if binary.is_empty() {
            return Err(refusal("the driver hands out no binary"));
        }
        parts.push((built, binary));
    }
    // SAFETY: the driver has just made the binaries.
    unsafe { clbake_driver::Program::join(&parts, options) }.map_err(Error::driver)
}

impl TryFrom<Program> for ocl::Program {
    type Error = Error;

    fn try_from(program: Program) -> Result<Self, Error> {
        Self::try_from(&program)
    }
}

/// Lets `?` work in a function that returns `ocl::Result`. Only the message is kept.
impl From<Error> for ocl::Error {
    fn from(error: Error) -> Self {
        error.to_string().into()
    }
}
