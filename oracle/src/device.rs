//! Launches kernels with plain OpenCL calls.

use crate::Result;
use crate::protocol::Effects;
use crate::test::{ImageFormat, TestArg, TestLaunch};
use clbake::opencl3::command_queue::CommandQueue;
use clbake::opencl3::context::Context;
use clbake::opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use clbake::opencl3::kernel::{Kernel, set_kernel_arg};
use clbake::opencl3::memory::{self as cl, Buffer, ClMem, Image, Sampler};
use clbake::opencl3::platform::{Platform, get_platforms};
use clbake::opencl3::types::{CL_BLOCKING, cl_image_desc, cl_image_format};
use std::ptr;

pub struct OpenDevice {
    pub name: String,
    pub device: Device,
    pub context: Context,
    queue: CommandQueue,
}

/// What an argument holds on the device until the launch is over.
enum Bound {
    Nothing,
    Buffer(Buffer<u8>),
    Image(Image),
    Sampler { _alive: Sampler },
}

impl OpenDevice {
    /// The first device of the first platform whose name has `part`, in any case.
    pub fn of_platform(part: &str) -> Result<Self> {
        let mut names = Vec::new();
        for platform in get_platforms().map_err(|error| format!("no platform: {error}"))? {
            let name = platform.name()?;
            if name.to_lowercase().contains(&part.to_lowercase())
                && let Ok(devices) = platform.get_devices(CL_DEVICE_TYPE_ALL)
                && let Some(&id) = devices.first()
            {
                return Self::new(Device::new(id));
            }
            names.push(name);
        }
        Err(format!("no platform with `{part}` in its name has a device, of {names:?}").into())
    }

    pub fn new(device: Device) -> Result<Self> {
        let platform = Platform::new(device.platform()?).name()?;
        let context = Context::from_device(&device)?;
        Ok(Self {
            name: format!(
                "{} ({platform}, {})",
                device.name()?,
                device.driver_version()?
            ),
            queue: CommandQueue::create_default(&context, 0)?,
            device,
            context,
        })
    }

    pub(crate) fn launch(&self, kernel: &Kernel, launch: &TestLaunch) -> Result<Effects> {
        if let Some(platform) = &launch.except
            && self.name.contains(platform)
        {
            return Err(format!("its result is undefined on {platform}").into());
        }
        let mut effects = Effects {
            arg_count: kernel.num_args()? as usize,
            required_local_size: kernel.get_compile_work_group_size(self.device.id())?,
            ..Effects::default()
        };
        let mut bound = Vec::new();
        for (index, arg) in launch.args.iter().take(effects.arg_count).enumerate() {
            let held = self.bind(kernel, index as u32, arg);
            bound.push(held.map_err(|error| format!("argument {index}: {error}"))?);
        }
        let or_null = |sizes: &Option<Vec<usize>>| sizes.as_ref().map_or(ptr::null(), Vec::as_ptr);
        // SAFETY: the three lists are equally long. A kernel that strays kills only this worker.
        let event = unsafe {
            self.queue.enqueue_nd_range_kernel(
                kernel.get(),
                launch.global.len() as u32,
                or_null(&launch.offset),
                launch.global.as_ptr(),
                or_null(&launch.local),
                &[],
            )?
        };
        event.wait()?;
        self.queue.finish()?;
        for (index, (arg, held)) in launch.args.iter().zip(&bound).enumerate() {
            if let Some(bytes) = self.read(arg, held)? {
                effects.memory.insert(index, bytes);
            }
        }
        Ok(effects)
    }

    fn bind(&self, kernel: &Kernel, index: u32, arg: &TestArg) -> Result<Bound> {
        // SAFETY: each pointer is to as many bytes as the call is told, and the driver only copies them.
        unsafe {
            match arg {
                TestArg::Value(bytes) => {
                    set_kernel_arg(kernel.get(), index, bytes.len(), bytes.as_ptr().cast())
                        .map_err(clbake::opencl3::error_codes::ClError)?;
                    Ok(Bound::Nothing)
                }
                TestArg::Local(size) => {
                    kernel.set_arg_local_buffer(index, *size)?;
                    Ok(Bound::Nothing)
                }
                TestArg::Buffer { bytes, .. } => {
                    let flags = cl::CL_MEM_READ_WRITE | cl::CL_MEM_COPY_HOST_PTR;
                    let host = bytes.as_ptr().cast_mut().cast();
                    let buffer = Buffer::<u8>::create(&self.context, flags, bytes.len(), host)?;
                    kernel.set_arg(index, &buffer.get())?;
                    Ok(Bound::Buffer(buffer))
                }
                TestArg::Image {
                    bytes,
                    format,
                    size,
                    is_written,
                } => {
                    let image = self.image(bytes, *format, *size, *is_written)?;
                    kernel.set_arg(index, &image.get())?;
                    Ok(Bound::Image(image))
                }
                TestArg::Sampler {
                    is_normalized,
                    addressing,
                    filter,
                } => {
                    let normalized = u32::from(*is_normalized);
                    let sampler = Sampler::create(&self.context, normalized, *addressing, *filter)?;
                    kernel.set_arg(index, &sampler.get())?;
                    Ok(Bound::Sampler { _alive: sampler })
                }
            }
        }
    }

    fn image(
        &self,
        bytes: &[u8],
        format: ImageFormat,
        [width, height]: [usize; 2],
        is_written: bool,
    ) -> Result<Image> {
        if bytes.len() != width * height * format.pixel_size {
            return Err("the image's values do not fit its format".into());
        }
        let access = if is_written {
            cl::CL_MEM_WRITE_ONLY
        } else {
            cl::CL_MEM_READ_ONLY
        };
        let format = cl_image_format {
            image_channel_order: format.order,
            image_channel_data_type: format.data_type,
        };
        // SAFETY: zero is a description's default throughout, and `bytes` fill the image.
        unsafe {
            let description = cl_image_desc {
                image_type: cl::CL_MEM_OBJECT_IMAGE2D,
                image_width: width,
                image_height: height,
                ..std::mem::zeroed()
            };
            let flags = access | cl::CL_MEM_COPY_HOST_PTR;
            let host = bytes.as_ptr().cast_mut().cast();
            Ok(Image::create(
                &self.context,
                flags,
                &format,
                &description,
                host,
            )?)
        }
    }

    fn read(&self, arg: &TestArg, held: &Bound) -> Result<Option<Vec<u8>>> {
        match (arg, held) {
            (TestArg::Buffer { bytes, padding }, Bound::Buffer(buffer)) => {
                let mut found = vec![0; bytes.len()];
                // SAFETY: the read blocks, and is of the buffer's size.
                unsafe {
                    self.queue
                        .enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut found, &[])?
                };
                if let Some(lane) = padding {
                    for vector in found.chunks_exact_mut(4 * lane) {
                        vector[3 * lane..].fill(0);
                    }
                }
                Ok(Some(found))
            }
            (TestArg::Image { bytes, size, .. }, Bound::Image(image)) => {
                let mut found = vec![0u8; bytes.len()];
                let (origin, region) = ([0; 3], [size[0], size[1], 1]);
                // SAFETY: the read blocks, and is of the image's size.
                unsafe {
                    self.queue.enqueue_read_image(
                        image,
                        CL_BLOCKING,
                        origin.as_ptr(),
                        region.as_ptr(),
                        0,
                        0,
                        found.as_mut_ptr().cast(),
                        &[],
                    )?
                };
                Ok(Some(found))
            }
            _ => Ok(None),
        }
    }
}
