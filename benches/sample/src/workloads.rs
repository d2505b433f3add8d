//! The work that a sample does. Every route runs the same opencl3 calls on its kernels.

use crate::{Gpu, Result};
use clbake::Recipe;
use clbake::opencl3::kernel::{ExecuteKernel, Kernel};
use clbake::opencl3::memory::*;
use clbake::opencl3::types::CL_BLOCKING;

clbake::cl_program! {
    pub mod one { sources: ["kernels/saxpy.cl"], local_sizes: [[64]] }

    mod comic {
        sources: ["../../examples/comic/kernels/julia.cl", "../../examples/comic/kernels/comic.cl"],
        defines: { RADIUS: 2 },
        local_sizes: [[16, 16]],
    }

    #[cfg(feature = "darktable")]
    mod basic {
        sources: ["../../target/kernels/darktable/usr/share/darktable/kernels/basic.cl"],
        local_sizes: [[16, 16]],
    }

    /// The define only gives it a key of its own.
    #[cfg(feature = "darktable")]
    mod undeclared {
        sources: ["../../target/kernels/darktable/usr/share/darktable/kernels/basic.cl"],
        defines: { NO_DECLARED_SIZE: 1 },
    }
}

/// Calls the closure that enqueues a workload's launches, once or more.
pub type Pace<'a> = &'a mut dyn FnMut(&mut dyn FnMut() -> Result<()>) -> Result<()>;

pub struct Workload {
    pub recipe: Recipe,
    pub kernels: &'static [&'static str],
    /// Takes the kernels in that order and a picture's side, and returns the sum of the result.
    pub run: fn(&Gpu, &[Kernel], usize, Pace<'_>) -> Result<f64>,
}

static ALL: &[Workload] = &[
    Workload {
        recipe: one::PROGRAM,
        kernels: &["saxpy"],
        run: saxpy,
    },
    Workload {
        recipe: comic::PROGRAM,
        kernels: &["julia", "blur", "find_edges", "ink"],
        run: draw,
    },
    #[cfg(feature = "darktable")]
    Workload {
        recipe: basic::PROGRAM,
        kernels: &["exposure"],
        run: |gpu, kernels, side, pace| expose(gpu, kernels, side, pace, true),
    },
    #[cfg(feature = "darktable")]
    Workload {
        recipe: undeclared::PROGRAM,
        kernels: &["exposure"],
        run: |gpu, kernels, side, pace| expose(gpu, kernels, side, pace, false),
    },
];

impl Workload {
    pub fn named(name: &str) -> Result<&'static Self> {
        Ok(ALL
            .iter()
            .find(|workload| workload.recipe.name() == name)
            .ok_or(format!("there is no workload {name}"))?)
    }
}

pub fn buffer<T>(gpu: &Gpu, values: &mut [T]) -> Result<Buffer<T>> {
    // SAFETY: the driver copies exactly these values.
    Ok(unsafe {
        Buffer::create(
            &gpu.context,
            CL_MEM_COPY_HOST_PTR,
            values.len(),
            values.as_mut_ptr().cast(),
        )
    }?)
}

/// Of a thousand evenly spread values, so that adding up takes no time in a debug build.
fn sum<T: Copy + Into<f64>>(values: &[T]) -> f64 {
    values
        .iter()
        .step_by(values.len() / 1000 + 1)
        .map(|value| (*value).into())
        .sum()
}

fn saxpy(gpu: &Gpu, kernels: &[Kernel], side: usize, pace: Pace<'_>) -> Result<f64> {
    let mut values = vec![1.5f32; side * side];
    let (x, y) = (buffer(gpu, &mut values)?, buffer(gpu, &mut values)?);
    // SAFETY: both buffers have one number for each item.
    unsafe {
        pace(&mut || {
            let mut launch = ExecuteKernel::new(&kernels[0]);
            launch
                .set_arg(&2f32)
                .set_arg(&x)
                .set_arg(&y)
                .set_global_work_size(side * side)
                .set_local_work_size(64);
            Ok(launch.enqueue_nd_range(&gpu.queue).map(drop)?)
        })?;
        gpu.queue
            .enqueue_read_buffer(&y, CL_BLOCKING, 0, &mut values, &[])?;
    }
    Ok(sum(&values))
}

/// # Safety
/// The arguments must be the kernel's, and fit a picture of this side.
unsafe fn over_picture(gpu: &Gpu, launch: &mut ExecuteKernel<'_>, side: usize) -> Result<()> {
    launch
        .set_global_work_sizes(&[side, side])
        .set_local_work_sizes(&[16, 16]);
    // SAFETY: as the caller vouches.
    Ok(unsafe { launch.enqueue_nd_range(&gpu.queue) }.map(drop)?)
}

/// The main example's pipeline.
fn draw(gpu: &Gpu, kernels: &[Kernel], side: usize, pace: Pace<'_>) -> Result<f64> {
    let mut bytes = vec![0u8; side * side * 4];
    let (pixels, halfway, edges) = (
        buffer(gpu, &mut bytes)?,
        buffer(gpu, &mut bytes)?,
        buffer(gpu, &mut bytes)?,
    );
    let (size, launch) = ([side as i32; 2], |index: usize| {
        ExecuteKernel::new(&kernels[index])
    });
    // SAFETY: each buffer has four bytes for each pixel, and the arguments are the kernels'.
    unsafe {
        pace(&mut || {
            over_picture(
                gpu,
                launch(0)
                    .set_arg(&pixels)
                    .set_arg(&size)
                    .set_arg(&[-0.8f32, 0.2]),
                side,
            )?;
            over_picture(
                gpu,
                launch(1)
                    .set_arg(&pixels)
                    .set_arg(&halfway)
                    .set_arg(&size)
                    .set_arg(&[1, 0]),
                side,
            )?;
            over_picture(
                gpu,
                launch(1)
                    .set_arg(&halfway)
                    .set_arg(&pixels)
                    .set_arg(&size)
                    .set_arg(&[0, 1]),
                side,
            )?;
            over_picture(
                gpu,
                launch(2).set_arg(&pixels).set_arg(&edges).set_arg(&size),
                side,
            )?;
            over_picture(
                gpu,
                launch(3)
                    .set_arg(&pixels)
                    .set_arg(&edges)
                    .set_arg(&size)
                    .set_arg(&5f32),
                side,
            )
        })?;
        gpu.queue
            .enqueue_read_buffer(&pixels, CL_BLOCKING, 0, &mut bytes, &[])?;
    }
    Ok(sum(&bytes))
}

#[cfg(feature = "darktable")]
fn expose(
    gpu: &Gpu,
    kernels: &[Kernel],
    side: usize,
    pace: Pace<'_>,
    has_local_size: bool,
) -> Result<f64> {
    let mut values = vec![0.75f32; side * side * 4];
    let format = cl_image_format {
        image_channel_order: CL_RGBA,
        image_channel_data_type: CL_FLOAT,
    };
    // SAFETY: zeroes are a valid description, the images have the size of `values`, and the arguments are the kernel's.
    unsafe {
        let shape = cl_image_desc {
            image_type: CL_MEM_OBJECT_IMAGE2D,
            image_width: side,
            image_height: side,
            ..std::mem::zeroed()
        };
        let memory = values.as_mut_ptr().cast();
        let image = || Image::create(&gpu.context, CL_MEM_COPY_HOST_PTR, &format, &shape, memory);
        let (input, output) = (image()?, image()?);
        pace(&mut || {
            let mut launch = ExecuteKernel::new(&kernels[0]);
            launch
                .set_arg(&input)
                .set_arg(&output)
                .set_arg(&(side as i32))
                .set_arg(&(side as i32));
            launch.set_arg(&0.25f32).set_arg(&4f32);
            if has_local_size {
                return over_picture(gpu, &mut launch, side);
            }
            launch.set_global_work_sizes(&[side, side]);
            Ok(launch.enqueue_nd_range(&gpu.queue).map(drop)?)
        })?;
        let (origin, region) = ([0; 3], [side, side, 1]);
        gpu.queue.enqueue_read_image(
            &output,
            CL_BLOCKING,
            origin.as_ptr(),
            region.as_ptr(),
            0,
            0,
            memory,
            &[],
        )?;
    }
    Ok(sum(&values))
}
