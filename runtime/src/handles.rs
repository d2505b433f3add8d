//! The traits through which clbake takes OpenCL objects, and adapters for raw handles.
//!
//! The traits are sealed, so that newer versions of opencl3 can be added to them later.

use crate::{Error, Gpu};
use clbake_driver::DriverError;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{Device, SubDevice};
use opencl3::event::Event;
use opencl3::memory::{ClMem, Image, Sampler};
use opencl3::types::{cl_command_queue, cl_context, cl_device_id, cl_event, cl_mem, cl_sampler};
use std::sync::Arc;

pub(crate) mod sealed {
    pub trait Sealed {}
}
use sealed::Sealed;

/// Passes a trait on through references and the usual smart pointers.
macro_rules! through_pointers {
    (impl $trait:path $(where $generic:ident)?: $body:tt) => {
        impl<P: $trait + ?Sized $(, $generic)?> $trait for &P $body
        impl<P: $trait + ?Sized $(, $generic)?> $trait for &mut P $body
        impl<P: $trait + ?Sized $(, $generic)?> $trait for Box<P> $body
        impl<P: $trait + ?Sized $(, $generic)?> $trait for std::rc::Rc<P> $body
        impl<P: $trait + ?Sized $(, $generic)?> $trait for std::sync::Arc<P> $body
    };
}
pub(crate) use through_pointers;

through_pointers!(impl Sealed: {});

/// Declares a trait with one method that gives a raw handle, and the types that have it.
macro_rules! handle_trait {
    ($(#[$attribute:meta])* $trait:ident::$method:ident -> $raw:ty { $($type:ty: |$value:ident| $body:expr),* }) => {
        $(#[$attribute])*
        pub trait $trait: Sealed {
            #[doc(hidden)]
            fn $method(&self) -> $raw;
        }
        through_pointers!(impl $trait: {
            fn $method(&self) -> $raw {
                P::$method(self)
            }
        });
        $(impl $trait for $type {
            fn $method(&self) -> $raw {
                let $value = self;
                $body
            }
        })*
    };
}

handle_trait! {
    /// A context: opencl3's, or a [`RawContext`].
    #[diagnostic::on_unimplemented(message = "`{Self}` is not an OpenCL context", note = "pass an `opencl3::context::Context`, or wrap a raw handle in `clbake::RawContext`")]
    AsContext::as_raw_context -> (cl_context, Vec<cl_device_id>) {
        Context: |context| (context.get(), context.devices().into()),
        RawContext: |context| (context.0.raw(), context.0.devices().into())
    }
}

handle_trait! {
    /// A device: opencl3's, or a raw `cl_device_id`, which is only ever compared with a context's own.
    AsDevice::as_raw_device -> cl_device_id { Device: |device| device.id(), SubDevice: |device| device.id(), cl_device_id: |raw| *raw }
}

/// A command queue: opencl3's, or a [`RawQueue`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an OpenCL command queue",
    note = "pass an `opencl3::command_queue::CommandQueue`, or wrap a raw handle in `clbake::RawQueue`"
)]
pub trait AsQueue: Sealed {
    #[doc(hidden)]
    fn as_raw_queue(&self) -> cl_command_queue;

    #[doc(hidden)]
    fn as_clbake_gpu(&self) -> Option<&Gpu> {
        None
    }
}

through_pointers!(impl AsQueue: {
    fn as_raw_queue(&self) -> cl_command_queue {
        P::as_raw_queue(self)
    }

    fn as_clbake_gpu(&self) -> Option<&Gpu> {
        P::as_clbake_gpu(self)
    }
});

impl AsQueue for CommandQueue {
    fn as_raw_queue(&self) -> cl_command_queue {
        self.get()
    }
}

impl AsQueue for RawQueue {
    fn as_raw_queue(&self) -> cl_command_queue {
        self.0
    }
}

handle_trait! {
    /// An event to wait for: opencl3's, a [`Transfer`](crate::Transfer), or a raw `cl_event`.
    AsEvent::as_raw_event -> cl_event { Event: |event| event.get(), cl_event: |raw| *raw }
}

/// An event that is sure to be live, as a safe call needs: any [`AsEvent`] but a raw `cl_event`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an event that clbake can tell is live",
    note = "pass an `opencl3::event::Event` or a `clbake::Transfer`"
)]
pub trait OwnedEvent: AsEvent {}
through_pointers!(impl OwnedEvent: {});
impl OwnedEvent for Event {}

handle_trait! {
    /// An image argument: opencl3's, or a [`RawImage`].
    #[diagnostic::on_unimplemented(message = "the kernel takes an image here, not `{Self}`", note = "pass an `opencl3::memory::Image`, or wrap a raw handle in `clbake::RawImage`")]
    AsImage::as_raw_image -> cl_mem { Image: |image| image.get(), RawImage: |image| image.0 }
}

handle_trait! {
    /// A sampler argument: opencl3's, or a [`RawSampler`].
    #[diagnostic::on_unimplemented(message = "the kernel takes a sampler here, not `{Self}`", note = "pass an `opencl3::memory::Sampler`, or wrap a raw handle in `clbake::RawSampler`")]
    AsSampler::as_raw_sampler -> cl_sampler { Sampler: |sampler| sampler.get(), RawSampler: |sampler| sampler.0 }
}

impl Sealed for Context {}
impl Sealed for RawContext {}
impl Sealed for Device {}
impl Sealed for SubDevice {}
impl Sealed for CommandQueue {}
impl Sealed for Event {}
impl Sealed for Image {}
impl Sealed for Sampler {}
impl Sealed for *mut std::ffi::c_void {}

/// Takes a reference of clbake's own to a caller's context.
pub(crate) fn retain(context: &impl AsContext) -> Result<Arc<clbake_driver::Context>, Error> {
    let (raw, devices) = context.as_raw_context();
    // SAFETY: the sealed trait gives a live context with its own devices.
    unsafe { clbake_driver::Context::retain_with(raw, devices) }.map_err(Error::driver)
}

/// Someone else's `cl_context`. It is retained for as long as this lives.
#[derive(Debug)]
pub struct RawContext(Arc<clbake_driver::Context>);

impl RawContext {
    /// Retains `raw`. The caller keeps its own reference.
    ///
    /// # Safety
    /// `raw` must be a live context.
    pub unsafe fn new(raw: cl_context) -> Result<Self, Error> {
        // SAFETY: the caller vouches for the handle.
        let context = unsafe { clbake_driver::Context::retain(raw) };
        context.map(Self).map_err(Error::driver)
    }

    pub(crate) fn sharing(context: &impl AsContext) -> Result<Self, Error> {
        retain(context).map(Self)
    }
}

/// Declares an adapter that holds one reference to someone else's object.
macro_rules! raw_adapter {
    ($(#[$attribute:meta])* $name:ident($raw:ty), $call:literal, $retain:path, $release:path) => {
        $(#[$attribute])*
        #[derive(Debug)]
        pub struct $name(pub(crate) $raw);

        impl $name {
            /// Retains `raw`. The caller keeps its own reference.
            ///
            /// # Safety
            /// `raw` must be a live object of this kind.
            pub unsafe fn new(raw: $raw) -> Result<Self, Error> {
                // SAFETY: the caller vouches for the handle.
                unsafe { $retain(raw) }.map(|()| Self(raw)).map_err(DriverError::of($call)).map_err(Error::driver)
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                // SAFETY: this releases the reference that `new` took.
                let _ = unsafe { $release(self.0) };
            }
        }

        impl Sealed for $name {}
        // SAFETY: OpenCL's objects belong to no thread.
        unsafe impl Send for $name {}
        // SAFETY: every call on this kind of object is thread-safe.
        unsafe impl Sync for $name {}
    };
}

raw_adapter! {
    /// Someone else's `cl_command_queue`. It is retained for as long as this lives.
    RawQueue(cl_command_queue), "clRetainCommandQueue", cl3::command_queue::retain_command_queue, cl3::command_queue::release_command_queue
}
raw_adapter! {
    /// Someone else's image. It is retained for as long as this lives.
    RawImage(cl_mem), "clRetainMemObject", cl3::memory::retain_mem_object, cl3::memory::release_mem_object
}
raw_adapter! {
    /// Someone else's `cl_sampler`. It is retained for as long as this lives.
    RawSampler(cl_sampler), "clRetainSampler", cl3::sampler::retain_sampler, cl3::sampler::release_sampler
}
raw_adapter! {
    /// The untyped part of a `RawBuffer`.
    RawMemory(cl_mem), "clRetainMemObject", cl3::memory::retain_mem_object, cl3::memory::release_mem_object
}
