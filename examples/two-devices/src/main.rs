//! Splits one job over two devices of one context. Each has its own binary and its own origin, and
//! a launch goes to the device of its queue.
//!
//! With PoCL alone, `POCL_DEVICES="basic pthread"` gives two devices.

use clbake::Grid;
use clbake::opencl3::command_queue::CommandQueue;
use clbake::opencl3::context::Context;
use clbake::opencl3::device::CL_DEVICE_TYPE_ALL;
use clbake::opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR};
use clbake::opencl3::platform::get_platforms;
use clbake::opencl3::types::CL_BLOCKING;
use std::ptr;

clbake::cl_program! {
    mod primes {
        sources: ["kernels/primes.cl"],
        local_sizes: [[100]],
    }
}

const SHARE: u32 = 50_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let pair = get_platforms()?.iter().find_map(|platform| {
        platform
            .get_devices(CL_DEVICE_TYPE_ALL)
            .ok()?
            .first_chunk::<2>()
            .copied()
    });
    let devices =
        pair.ok_or("no platform has two devices; with PoCL, set POCL_DEVICES=\"basic pthread\"")?;
    let context = Context::from_devices(&devices, &[], None, ptr::null_mut())?;

    let program = primes::PROGRAM.load(&context)?;
    let kernels = primes::Kernels::new(&program)?;

    let mut shares = Vec::new();
    for (device, first) in devices.into_iter().zip([0, SHARE]) {
        // SAFETY: the device is the context's, and each share has a counter of its own.
        unsafe {
            let queue = CommandQueue::create(&context, device, 0)?;
            let count = Buffer::<u32>::create(
                &context,
                CL_MEM_COPY_HOST_PTR,
                1,
                [0u32].as_mut_ptr().cast(),
            )?;
            kernels.count_primes.launch(
                &queue,
                Grid::new([SHARE as usize]),
                primes::CountPrimesArgs {
                    first,
                    count: &count,
                },
            )?;
            queue.flush()?;
            shares.push((queue, count));
        }
    }

    let mut total = 0;
    for ((queue, count), build) in shares.iter().zip(program.builds()) {
        let mut found = [0];
        // SAFETY: the buffer holds one number.
        unsafe { queue.enqueue_read_buffer(count, CL_BLOCKING, 0, &mut found, &[])? };
        println!(
            "{} ({}) found {}",
            build.device_name(),
            build.origin(),
            found[0]
        );
        total += found[0];
    }
    println!("primes below {}: {total}", 2 * SHARE);
    Ok(())
}
