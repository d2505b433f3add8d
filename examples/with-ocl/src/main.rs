//! An application that uses the `ocl` crate for everything but its programs. The raw adapters take
//! `ocl`'s handles, and hold references of their own.

use clbake::{Grid, RawBuffer, RawContext, RawQueue};
use ocl::{Buffer, Context, Platform, Queue};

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

    // SAFETY: `ocl` keeps the handles live, and both buffers hold `COUNT` floats.
    let program = unsafe {
        let program = blas::PROGRAM.load(&RawContext::new(context.as_ptr())?)?;
        let (x, y) = (RawBuffer::new(x.as_ptr())?, RawBuffer::new(y.as_ptr())?);
        let args = blas::SaxpyArgs {
            a: 2.0,
            x: &x,
            y: &y,
        };
        blas::Kernels::new(&program)?.saxpy.launch(
            &RawQueue::new(queue.as_ptr())?,
            Grid::new([COUNT]),
            args,
        )?;
        program
    };

    let mut result = vec![0.0; COUNT];
    y.read(&mut result).enq()?;
    println!(
        "{}: the sum of 2x + 1 for x below {COUNT} is {}",
        program.origin(),
        result.iter().sum::<f32>()
    );
    Ok(())
}
