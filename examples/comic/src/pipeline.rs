//! The OpenCL side: four kernels from two files that share a header.

use crate::Result;
use crate::picture::Picture;
use clbake::opencl3::command_queue::CommandQueue;
use clbake::opencl3::context::Context;
use clbake::opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use clbake::opencl3::types::CL_BLOCKING;
use clbake::{Grid, Program};

clbake::cl_program! {
    /// Makes a picture look drawn.
    pub mod comic {
        sources: ["kernels/julia.cl", "kernels/comic.cl"],
        defines: { RADIUS: 2 },
        local_sizes: [[16, 16]],
    }
}

const GROUP: usize = 16;

/// Works on `input`, or on a Julia set if there is none.
pub fn run(
    context: &Context,
    queue: &CommandQueue,
    program: &Program,
    input: Option<&Picture>,
) -> Result<Picture> {
    let kernels = comic::Kernels::new(program)?;
    let (width, height) = input.map_or((480, 320), |picture| (picture.width, picture.height));
    let size = comic::Extent {
        width: width.try_into()?,
        height: height.try_into()?,
    };
    // The launches take the declared local size, whose code is already compiled.
    let grid = || Grid::groups([width.div_ceil(GROUP), height.div_ceil(GROUP)]);
    let mut result = Picture {
        width,
        height,
        pixels: vec![[0; 4]; width * height],
    };

    // SAFETY: each buffer has one element for each pixel, the kernels check the extent, and the
    // queue runs them in order.
    unsafe {
        let mut pixels = Buffer::create(
            context,
            CL_MEM_READ_WRITE,
            width * height,
            std::ptr::null_mut(),
        )?;
        let halfway = Buffer::create(
            context,
            CL_MEM_READ_WRITE,
            width * height,
            std::ptr::null_mut(),
        )?;
        let edges = Buffer::<f32>::create(
            context,
            CL_MEM_READ_WRITE,
            width * height,
            std::ptr::null_mut(),
        )?;
        match input {
            Some(picture) => {
                queue.enqueue_write_buffer(&mut pixels, CL_BLOCKING, 0, &picture.pixels, &[])?
            }
            None => kernels.julia.launch(
                queue,
                grid(),
                comic::JuliaArgs {
                    out: &pixels,
                    size,
                    c: [-0.8, 0.2],
                },
            )?,
        };
        kernels.blur.launch(
            queue,
            grid(),
            comic::BlurArgs {
                r#in: &pixels,
                out: &halfway,
                size,
                step: [1, 0],
            },
        )?;
        kernels.blur.launch(
            queue,
            grid(),
            comic::BlurArgs {
                r#in: &halfway,
                out: &pixels,
                size,
                step: [0, 1],
            },
        )?;
        kernels.find_edges.launch(
            queue,
            grid(),
            comic::FindEdgesArgs {
                r#in: &pixels,
                edges: &edges,
                size,
            },
        )?;
        kernels.ink.launch(
            queue,
            grid(),
            comic::InkArgs {
                pixels: &pixels,
                edges: &edges,
                size,
                levels: 5.0,
            },
        )?;
        queue.enqueue_read_buffer(&pixels, CL_BLOCKING, 0, &mut result.pixels, &[])?;
    }
    Ok(result)
}
