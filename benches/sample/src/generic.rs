//! PoCL's generic code against its specialised code, on other people's kernels with made-up arguments.

use crate::workloads::buffer;
use crate::{Gpu, Result};
use clbake::opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use clbake::opencl3::kernel::Kernel;
use clbake::opencl3::memory::*;
use clbake::{Builder, CacheMode, EntryArg};
use std::ptr;

const SIDE: usize = 256;
/// A buffer has this many floats for each work-item, which leaves room for several planes of pixels.
const FLOATS_PER_ITEM: usize = 16;
const LOCAL_SIZES: [(&str, Option<[usize; 2]>); 2] = [("16x16", Some([16, 16])), ("none", None)];

enum Value {
    Image(Image),
    Buffer(Buffer<f32>),
    Int(i32),
    Float(f32),
    Float4([f32; 4]),
}

fn floats(count: usize) -> Vec<f32> {
    (0..count)
        .map(|index| 0.1 + (index * 37 % 101) as f32 / 126.0)
        .collect()
}

fn image(gpu: &Gpu) -> Result<Image> {
    let mut pixels = floats(SIDE * SIDE * 4);
    let format = cl_image_format {
        image_channel_order: CL_RGBA,
        image_channel_data_type: CL_FLOAT,
    };
    // SAFETY: zeroes are a valid description, and the image has the size of `pixels`.
    unsafe {
        let shape = cl_image_desc {
            image_type: CL_MEM_OBJECT_IMAGE2D,
            image_width: SIDE,
            image_height: SIDE,
            ..std::mem::zeroed()
        };
        let memory = pixels.as_mut_ptr().cast();
        Ok(Image::create(
            &gpu.context,
            CL_MEM_COPY_HOST_PTR,
            &format,
            &shape,
            memory,
        )?)
    }
}

/// `None` for an argument whose meaning cannot be guessed, such as an index or a table of them.
fn value_for(gpu: &Gpu, arg: &EntryArg<'_>) -> Result<Option<Value>> {
    Ok(Some(match (arg.type_name(), arg.name()) {
        ("image2d_t", _) => Value::Image(image(gpu)?),
        ("float*" | "float4*", _) if arg.address_space() != "local" => {
            Value::Buffer(buffer(gpu, &mut floats(SIDE * SIDE * FLOATS_PER_ITEM))?)
        }
        ("int" | "uint", "width" | "height") => Value::Int(SIDE as i32),
        ("float", _) => Value::Float(0.75),
        ("float4", _) => Value::Float4([0.75; 4]),
        _ => return Ok(None),
    }))
}

/// The nanoseconds that the device took.
///
/// # Safety
/// The kernel must keep within these values. That holds for the files that `generic.py` lists.
unsafe fn run(
    queue: &CommandQueue,
    kernel: &Kernel,
    values: &[Value],
    local: Option<[usize; 2]>,
) -> Result<u64> {
    let local = local.as_ref().map_or(ptr::null(), |size| size.as_ptr());
    // SAFETY: each value has its argument's type, and the caller vouches for the rest.
    let event = unsafe {
        for (index, value) in (0..).zip(values) {
            match value {
                Value::Image(image) => kernel.set_arg(index, &image.get()),
                Value::Buffer(buffer) => kernel.set_arg(index, &buffer.get()),
                Value::Int(number) => kernel.set_arg(index, number),
                Value::Float(number) => kernel.set_arg(index, number),
                Value::Float4(numbers) => kernel.set_arg(index, numbers),
            }?;
        }
        queue.enqueue_nd_range_kernel(
            kernel.get(),
            2,
            ptr::null(),
            [SIDE; 2].as_ptr(),
            local,
            &[],
        )?
    };
    event.wait()?;
    Ok(event.profiling_command_end()? - event.profiling_command_start()?)
}

/// For each kernel and local size, the best time of generic code over that of specialised code.
pub fn compare(file: &str, runs: usize) -> Result<Vec<(String, f64)>> {
    let gpu = Gpu::open()?;
    let queue = CommandQueue::create_default(&gpu.context, CL_QUEUE_PROFILING_ENABLE)?;
    let specialised = Builder::new("measured")
        .file(file)
        .cache(CacheMode::Off)
        .load(&gpu.context)?;
    let entry = specialised.entry()?;
    let generic = entry.load(&gpu.context)?;
    if generic.builds()[0].may_compile() || !entry.kind().ends_with("for any local size") {
        return Err(format!("this is not generic code alone: {}", entry.kind()).into());
    }
    let mut ratios = Vec::new();
    for kernel in entry
        .kernels()
        .filter(|kernel| kernel.required_local_size().is_none())
    {
        let Some(args) = kernel.args() else { continue };
        let values = args.iter().map(|arg| value_for(&gpu, arg));
        let Some(values) = values.collect::<Result<Option<Vec<Value>>>>()? else {
            continue;
        };
        let pair = [
            generic.kernel(kernel.name())?,
            specialised.kernel(kernel.name())?,
        ];
        for (label, local) in LOCAL_SIZES {
            let mut best = [u64::MAX; 2];
            for turn in 0..2 * runs {
                // SAFETY: the benchmark passes only such files.
                let time = unsafe { run(&queue, &pair[turn % 2], &values, local) }?;
                best[turn % 2] = best[turn % 2].min(time);
            }
            ratios.push((
                format!("{} {label}", kernel.name()),
                best[0] as f64 / best[1] as f64,
            ));
        }
    }
    Ok(ratios)
}
