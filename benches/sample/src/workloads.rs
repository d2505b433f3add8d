//! The work that a sample does. Every route makes the same launches, typed or through opencl3.

use crate::{Gpu, Result};
use clbake::opencl3::kernel::{ExecuteKernel, Kernel};
use clbake::opencl3::memory::*;
use clbake::opencl3::types::CL_BLOCKING;
use clbake::{Grid, Program, Recipe, reinterpret};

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

pub enum Kernels {
    /// In the order of [`Workload::kernels`].
    Raw(Vec<Kernel>),
    Typed(Program),
}

pub struct Workload {
    pub recipe: Recipe,
    pub kernels: &'static [&'static str],
    /// Takes the kernels and a picture's side, and returns the sum of the result.
    pub run: fn(&Gpu, &Kernels, usize, Pace<'_>) -> Result<f64>,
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

fn saxpy(gpu: &Gpu, kernels: &Kernels, side: usize, pace: Pace<'_>) -> Result<f64> {
    let mut values = vec![1.5f32; side * side];
    let (x, y) = (buffer(gpu, &mut values)?, buffer(gpu, &mut values)?);
    // SAFETY: both buffers have one number for each item.
    unsafe {
        match kernels {
            Kernels::Raw(raw) => pace(&mut || {
                let mut launch = ExecuteKernel::new(&raw[0]);
                launch
                    .set_arg(&2f32)
                    .set_arg(&x)
                    .set_arg(&y)
                    .set_global_work_size(side * side)
                    .set_local_work_size(64);
                Ok(launch.enqueue_nd_range(&gpu.queue).map(drop)?)
            })?,
            Kernels::Typed(program) => {
                let saxpy = one::Kernels::new(program)?.saxpy;
                let args = one::SaxpyArgs {
                    a: 2.0,
                    x: &x,
                    y: &y,
                };
                pace(&mut || {
                    Ok(saxpy
                        .launch(&gpu.queue, Grid::new([side * side]), args)
                        .map(drop)?)
                })?;
            }
        }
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
fn draw(gpu: &Gpu, kernels: &Kernels, side: usize, pace: Pace<'_>) -> Result<f64> {
    let mut bytes = vec![0u8; side * side * 4];
    let (pixels, halfway, edges) = (
        buffer(gpu, &mut bytes)?,
        buffer(gpu, &mut bytes)?,
        buffer(gpu, &mut bytes)?,
    );
    let pictures = [&pixels, &halfway, &edges];
    // SAFETY: each buffer has four bytes for each pixel.
    unsafe {
        match kernels {
            Kernels::Raw(raw) => pace(&mut || draw_raw(gpu, raw, side, pictures))?,
            Kernels::Typed(program) => {
                let typed = comic::Kernels::new(program)?;
                pace(&mut || draw_typed(gpu, &typed, side, pictures))?;
            }
        }
        gpu.queue
            .enqueue_read_buffer(&pixels, CL_BLOCKING, 0, &mut bytes, &[])?;
    }
    Ok(sum(&bytes))
}

/// # Safety
/// Each buffer must have four bytes for each pixel.
unsafe fn draw_raw(
    gpu: &Gpu,
    kernels: &[Kernel],
    side: usize,
    [pixels, halfway, edges]: [&Buffer<u8>; 3],
) -> Result<()> {
    let (size, launch) = ([side as i32; 2], |index: usize| {
        ExecuteKernel::new(&kernels[index])
    });
    // SAFETY: the arguments are the kernels'.
    unsafe {
        let run = |launch: &mut ExecuteKernel<'_>| over_picture(gpu, launch, side);
        run(launch(0)
            .set_arg(pixels)
            .set_arg(&size)
            .set_arg(&[-0.8f32, 0.2]))?;
        for (from, to, step) in [(pixels, halfway, [1, 0]), (halfway, pixels, [0, 1])] {
            run(launch(1)
                .set_arg(from)
                .set_arg(to)
                .set_arg(&size)
                .set_arg(&step))?;
        }
        run(launch(2).set_arg(pixels).set_arg(edges).set_arg(&size))?;
        run(launch(3)
            .set_arg(pixels)
            .set_arg(edges)
            .set_arg(&size)
            .set_arg(&5f32))
    }
}

/// # Safety
/// As for [`draw_raw`].
unsafe fn draw_typed(
    gpu: &Gpu,
    kernels: &comic::Kernels,
    side: usize,
    [pixels, halfway, edges]: [&Buffer<u8>; 3],
) -> Result<()> {
    let (pixels, halfway, edges) = (
        &reinterpret(pixels),
        &reinterpret(halfway),
        &reinterpret(edges),
    );
    let (queue, grid) = (&gpu.queue, || Grid::new([side, side]));
    let size = comic::Extent {
        width: side as i32,
        height: side as i32,
    };
    // SAFETY: as the caller vouches.
    unsafe {
        let args = comic::JuliaArgs {
            out: pixels,
            size,
            c: [-0.8, 0.2],
        };
        kernels.julia.launch(queue, grid(), args)?;
        for (from, out, step) in [(pixels, halfway, [1, 0]), (halfway, pixels, [0, 1])] {
            let args = comic::BlurArgs {
                r#in: from,
                out,
                size,
                step,
            };
            kernels.blur.launch(queue, grid(), args)?;
        }
        let args = comic::FindEdgesArgs {
            r#in: pixels,
            edges,
            size,
        };
        kernels.find_edges.launch(queue, grid(), args)?;
        let args = comic::InkArgs {
            pixels,
            edges,
            size,
            levels: 5.0,
        };
        kernels.ink.launch(queue, grid(), args)?;
    }
    Ok(())
}

#[cfg(feature = "darktable")]
fn expose(
    gpu: &Gpu,
    kernels: &Kernels,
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
        // Each declaration has types of its own.
        macro_rules! typed {
            ($module:ident, $program:expr) => {{
                let exposure = $module::Kernels::new($program)?.exposure;
                let (width, height) = (side as i32, side as i32);
                let args = $module::ExposureArgs {
                    r#in: &input,
                    out: &output,
                    width,
                    height,
                    black: 0.25,
                    scale: 4.0,
                };
                let grid = || Grid::new([side, side]);
                pace(&mut || Ok(exposure.launch(&gpu.queue, grid(), args).map(drop)?))?
            }};
        }
        match kernels {
            Kernels::Typed(program) if has_local_size => typed!(basic, program),
            Kernels::Typed(program) => typed!(undeclared, program),
            Kernels::Raw(raw) => pace(&mut || {
                let mut launch = ExecuteKernel::new(&raw[0]);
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
            })?,
        }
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
