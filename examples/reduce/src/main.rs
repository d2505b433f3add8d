//! A generic reduction, as a library would offer it: the program is made at run time from the
//! caller's type and operator. `Programs` builds each once, and the disk cache serves later runs.

use clbake::opencl3::command_queue::CommandQueue;
use clbake::opencl3::context::Context;
use clbake::opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use clbake::opencl3::kernel::ExecuteKernel;
use clbake::opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_WRITE_ONLY};
use clbake::opencl3::platform::get_platforms;
use clbake::opencl3::types::CL_BLOCKING;
use clbake::{Builder, DefineValue, Origin, Programs};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const WORK_ITEMS: usize = 64;

trait Element: Copy + DefineValue {
    const C_NAME: &str;
}

impl Element for i32 {
    const C_NAME: &str = "int";
}

impl Element for f32 {
    const C_NAME: &str = "float";
}

struct Reducer {
    context: Context,
    queue: CommandQueue,
    programs: Programs,
}

impl Reducer {
    fn new() -> Result<Self> {
        let device = get_platforms()?.iter().find_map(|platform| {
            platform
                .get_devices(CL_DEVICE_TYPE_ALL)
                .ok()?
                .first()
                .copied()
        });
        let context =
            Context::from_device(&Device::new(device.ok_or("there is no OpenCL device")?))?;
        Ok(Self {
            queue: CommandQueue::create_default(&context, 0)?,
            programs: Programs::new(&context)?,
            context,
        })
    }

    /// `operator` is an expression in `a` and `b` that is associative and commutative.
    fn reduce<T: Element>(&self, values: &[T], identity: T, operator: &str) -> Result<(T, Origin)> {
        let builder = Builder::new("reduce")
            .define("T", T::C_NAME)
            .define("IDENTITY", identity)
            .function("T op(T a, T b)", format!("return {operator};"))
            .source(include_str!("../kernels/reduce.cl"));
        let program = self.programs.load(builder)?;
        let mut result = [identity];
        // SAFETY: the arguments match the kernel's, and each buffer has the size that it is said to have.
        unsafe {
            let input = Buffer::<T>::create(
                &self.context,
                CL_MEM_COPY_HOST_PTR,
                values.len(),
                values.as_ptr().cast_mut().cast(),
            )?;
            let output =
                Buffer::<T>::create(&self.context, CL_MEM_WRITE_ONLY, 1, std::ptr::null_mut())?;
            ExecuteKernel::new(&program.kernel("reduce")?)
                .set_arg(&input)
                .set_arg(&u32::try_from(values.len())?)
                .set_arg(&output)
                .set_arg_local_buffer(WORK_ITEMS * size_of::<T>())
                .set_global_work_size(WORK_ITEMS)
                .set_local_work_size(WORK_ITEMS)
                .enqueue_nd_range(&self.queue)?;
            self.queue
                .enqueue_read_buffer(&output, CL_BLOCKING, 0, &mut result, &[])?;
        }
        Ok((result[0], program.origin()))
    }
}

fn main() -> Result<()> {
    let reducer = Reducer::new()?;
    let numbers: Vec<i32> = (1..=1000).collect();
    let heights: Vec<f32> = numbers
        .iter()
        .map(|number| (number * 37 % 501) as f32 / 4.0)
        .collect();
    println!(
        "sum of 1 to 1000: {:?}",
        reducer.reduce(&numbers, 0, "a + b")?
    );
    println!(
        "sum of 1 to 10: {:?}",
        reducer.reduce(&numbers[..10], 0, "a + b")?
    );
    println!(
        "greatest height: {:?}",
        reducer.reduce(&heights, f32::NEG_INFINITY, "fmax(a, b)")?
    );
    println!("programs built: {}", reducer.programs.len());
    Ok(())
}
