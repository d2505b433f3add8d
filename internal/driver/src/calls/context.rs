//! A context that is held together with its devices.

use super::error::DriverError;
use super::query::{self, parent_device};
use cl3::types::{cl_context, cl_device_id};
use cl3::{context, device};
use std::ptr;
use std::sync::Arc;

/// One reference to a context, and one to each of its sub-devices: not every driver's context holds those.
#[derive(Debug)]
pub struct Context {
    raw: cl_context,
    devices: Vec<cl_device_id>,
    /// Each before its parent.
    retained_devices: Vec<cl_device_id>,
}

// SAFETY: contexts and devices belong to no thread.
unsafe impl Send for Context {}
// SAFETY: every call on them is thread-safe.
unsafe impl Sync for Context {}

impl Context {
    /// A new context of one device.
    fn create(device: cl_device_id) -> Result<Arc<Self>, DriverError> {
        let raw = context::create_context(&[device], ptr::null(), None, ptr::null_mut())
            .map_err(DriverError::of("clCreateContext"))?;
        Self::owning(raw, vec![device])
    }

    /// With the devices that the driver lists for it.
    ///
    /// # Safety
    /// `raw` must be a live context.
    pub unsafe fn retain(raw: cl_context) -> Result<Arc<Self>, DriverError> {
        let listed = context::get_context_data(raw, context::CL_CONTEXT_DEVICES)
            .map_err(DriverError::of("clGetContextInfo"))?;
        // SAFETY: the caller vouches for the context, and its devices are live.
        unsafe { Self::retain_with(raw, query::devices(listed)) }
    }

    /// With the devices that it was made of, of which a driver may list only the parents.
    ///
    /// # Safety
    /// `raw` must be a live context, and `devices` its live devices.
    pub unsafe fn retain_with(
        raw: cl_context,
        devices: Vec<cl_device_id>,
    ) -> Result<Arc<Self>, DriverError> {
        // SAFETY: the caller vouches for the handle.
        unsafe { context::retain_context(raw) }.map_err(DriverError::of("clRetainContext"))?;
        Self::owning(raw, devices)
    }

    fn owning(raw: cl_context, devices: Vec<cl_device_id>) -> Result<Arc<Self>, DriverError> {
        let mut context = Self {
            raw,
            devices,
            retained_devices: Vec::new(),
        };
        for mut id in context.devices.clone() {
            // A root device has no count, and before OpenCL 1.2 no call to raise one.
            while let Some(parent) = parent_device(id) {
                // SAFETY: the device is live.
                unsafe { device::retain_device(id) }.map_err(DriverError::of("clRetainDevice"))?;
                context.retained_devices.push(id);
                id = parent;
            }
        }
        Ok(Arc::new(context))
    }

    pub fn raw(&self) -> cl_context {
        self.raw
    }

    pub fn devices(&self) -> &[cl_device_id] {
        &self.devices
    }

    /// Whether all its queues are for one device. A sub-device may stand for several: see `Built::adopt`.
    pub fn has_one_device(&self) -> bool {
        self.devices.len() == 1 && self.retained_devices.is_empty()
    }

    /// `None` if the device is not one of this context's.
    pub fn with_device(self: &Arc<Self>, device: cl_device_id) -> Option<DeviceInContext> {
        let index = self.devices.iter().position(|own| *own == device)?;
        let context = self.clone();
        Some(DeviceInContext { context, index })
    }

    pub fn with_each_device(self: &Arc<Self>) -> Vec<DeviceInContext> {
        let with_index = |index: usize| DeviceInContext {
            context: self.clone(),
            index,
        };
        (0..self.devices.len()).map(with_index).collect()
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: this releases the references that were taken. The context may still use its devices.
        unsafe {
            let _ = context::release_context(self.raw);
            for id in &self.retained_devices {
                let _ = device::release_device(*id);
            }
        }
    }
}

/// One device of a context. It keeps both alive.
#[derive(Clone, Debug)]
pub struct DeviceInContext {
    pub context: Arc<Context>,
    /// Among the context's devices.
    pub index: usize,
}

impl DeviceInContext {
    /// The device in a new context of its own.
    pub fn alone(device: cl_device_id) -> Result<Self, DriverError> {
        let context = Context::create(device)?;
        Ok(Self { context, index: 0 })
    }

    #[inline]
    pub fn id(&self) -> cl_device_id {
        self.context.devices[self.index]
    }

    pub fn takes_il(&self) -> bool {
        query::device_text(self.id(), device::CL_DEVICE_IL_VERSION)
            .is_ok_and(|versions| versions.contains("SPIR-V"))
    }

    /// In bytes, for one work-group.
    pub fn local_memory(&self) -> Option<u64> {
        let bytes = query::device_number(self.id(), device::CL_DEVICE_LOCAL_MEM_SIZE);
        bytes.ok().filter(|bytes| *bytes > 0)
    }

    pub fn max_work_item_sizes(&self) -> Vec<usize> {
        let sizes = query::device_bytes(self.id(), device::CL_DEVICE_MAX_WORK_ITEM_SIZES);
        query::numbers(sizes.unwrap_or_default())
    }
}
