//! The OpenCL side: four kernels from two files that share a header.

use crate::Result;
use crate::picture::Picture;
use clbake::{Gpu, Grid, Program};

clbake::cl_program! {
    /// Makes a picture look drawn.
    pub mod comic {
        sources: ["kernels/julia.cl", "kernels/comic.cl"],
        defines: { RADIUS: 2 },
        local_sizes: [[16, 16]],
    }
}

/// Works on `input`, or on a Julia set if there is none.
pub fn run(gpu: &Gpu, program: &Program, input: Option<&Picture>) -> Result<Picture> {
    let kernels = comic::Kernels::new(program)?;
    let (width, height) = input.map_or((480, 320), |picture| (picture.width, picture.height));
    let size = comic::Extent {
        width: width.try_into()?,
        height: height.try_into()?,
    };
    // The launches take the declared local size, whose code is already compiled.
    let grid = || Grid::covering([width, height]);
    let pixels = &match input {
        Some(picture) => gpu.buffer(&picture.pixels)?,
        None => gpu.zeros(width * height)?,
    };
    let halfway = &gpu.zeros(width * height)?;
    let edges = &gpu.zeros(width * height)?;

    // SAFETY: each buffer has one element for each pixel, the kernels check the extent, and the
    // queue runs them in order.
    unsafe {
        if input.is_none() {
            let args = comic::JuliaArgs {
                out: pixels,
                size,
                c: [-0.8, 0.2],
            };
            kernels.julia.launch(gpu, grid(), args)?;
        }
        for (r#in, out, step) in [(pixels, halfway, [1, 0]), (halfway, pixels, [0, 1])] {
            let args = comic::BlurArgs {
                r#in,
                out,
                size,
                step,
            };
            kernels.blur.launch(gpu, grid(), args)?;
        }
        let args = comic::FindEdgesArgs {
            r#in: pixels,
            edges,
            size,
        };
        kernels.find_edges.launch(gpu, grid(), args)?;
        let args = comic::InkArgs {
            pixels,
            edges,
            size,
            levels: 5.0,
        };
        kernels.ink.launch(gpu, grid(), args)?;
    }
    Ok(Picture {
        width,
        height,
        pixels: gpu.read(pixels)?,
    })
}
