//! A context and queue, with helpers for buffers.

use clbake::Program;
use clbake::opencl3::command_queue::CommandQueue;
use clbake::opencl3::context::Context;
use clbake::opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use clbake::opencl3::kernel::{ExecuteKernel, Kernel};
use clbake::opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, ClMem};
use clbake::opencl3::platform::get_platforms;
use clbake::opencl3::types::cl_device_id;

pub struct Gpu {
    pub context: Context,
    pub queue: CommandQueue,
}

impl Gpu {
    /// With every device of the first platform whose name has `part`; the queue is the first device's.
    pub fn of_platform(part: &str) -> Self {
        let platform = get_platforms()
            .unwrap()
            .into_iter()
            .find(|platform| platform.name().unwrap().contains(part));
        Self::of_devices(
            &platform
                .expect("there is no such platform")
                .get_devices(CL_DEVICE_TYPE_ALL)
                .unwrap(),
        )
    }

    pub fn first() -> Self {
        Self::of_platform("")
    }

    pub fn of_devices(devices: &[cl_device_id]) -> Self {
        let context = Context::from_devices(devices, &[], None, std::ptr::null_mut()).unwrap();
        Self {
            queue: CommandQueue::create_default(&context, 0).unwrap(),
            context,
        }
    }

    pub fn device(&self) -> Device {
        Device::new(self.context.devices()[0])
    }

    pub fn queue_of(&self, index: usize) -> CommandQueue {
        // SAFETY: the device is the context's.
        unsafe { CommandQueue::create(&self.context, self.context.devices()[index], 0) }.unwrap()
    }

    pub fn buffer<T>(&self, values: &[T]) -> Buffer<T> {
        // SAFETY: the driver copies exactly these values.
        unsafe {
            Buffer::create(
                &self.context,
                CL_MEM_COPY_HOST_PTR,
                values.len(),
                values.as_ptr().cast_mut().cast(),
            )
        }
        .unwrap()
    }

    pub fn read<T: Clone + Default>(&self, buffer: &Buffer<T>) -> Vec<T> {
        let mut values = vec![T::default(); buffer.size().unwrap() / size_of::<T>()];
        // SAFETY: the vector has the buffer's size.
        unsafe {
            self.queue
                .enqueue_read_buffer(buffer, 1, 0, &mut values, &[])
        }
        .unwrap();
        values
    }

    /// What a kernel `(global int *out)` writes first, over 64 items in groups of 8.
    pub fn launch(&self, queue: &CommandQueue, kernel: &Kernel) -> i32 {
        let out = self.buffer(&[0; 64]);
        // SAFETY: the tests' kernels write one number for each item.
        let event = unsafe {
            ExecuteKernel::new(kernel)
                .set_arg(&out)
                .set_global_work_size(64)
                .set_local_work_size(8)
                .enqueue_nd_range(queue)
        };
        event.unwrap().wait().unwrap();
        self.read(&out)[0]
    }

    pub fn answer(&self, program: &Program) -> i32 {
        self.launch(&self.queue, &program.kernel("answer").unwrap())
    }
}
