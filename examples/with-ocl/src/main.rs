//! An application that uses the `ocl` crate for everything but building its programs. With the
//! feature `ocl`, clbake takes that crate's objects as they are.

use clbake::Grid;
use ocl::{Buffer, Context, Kernel, Platform, Queue};

clbake::cl_program! {
    mod blas {
        sources: ["kernels/blas.cl"],
        local_sizes: [[64]],
    }
}

const COUNT: usize = 1024;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let context = Platform::list()
        .into_iter()
        .find_map(|platform| Context::builder().platform(platform).build().ok());
    let context = context.ok_or("there is no OpenCL device")?;
    let queue = Queue::new(&context, context.devices()[0], None)?;
    let numbers: Vec<f32> = (0..COUNT).map(|index| index as f32).collect();
    let x = Buffer::builder()
        .queue(queue.clone())
        .len(COUNT)
        .copy_host_slice(&numbers)
        .build()?;
    let y = Buffer::builder()
        .queue(queue.clone())
        .len(COUNT)
        .fill_val(1.0f32)
        .build()?;

    let program = blas::PROGRAM.load(&context)?;
    let kernels = blas::Kernels::new(&program)?;
    let args = blas::SaxpyArgs {
        a: 0.5,
        x: &x,
        y: &y,
    };
    // SAFETY: both buffers hold `COUNT` floats.
    unsafe { kernels.saxpy.launch(&queue, Grid::new([COUNT]), args)? };

    // Code that makes its kernels with `ocl` stays as it is.
    let kernel = Kernel::builder()
        .program(&ocl::Program::try_from(&program)?)
        .name("saxpy")
        .queue(queue)
        .global_work_size(COUNT)
        .local_work_size(64)
        .arg(1.5f32)
        .arg(&x)
        .arg(&y)
        .build()?;
    // SAFETY: as above.
    unsafe { kernel.enq()? };

    let mut result = vec![0.0; COUNT];
    y.read(&mut result).enq()?;
    println!(
        "{}: the sum of 2x + 1 for x below {COUNT} is {}",
        program.origin(),
        result.iter().sum::<f32>()
    );
    Ok(())
}
