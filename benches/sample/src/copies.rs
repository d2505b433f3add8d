//! Each way to copy, beside the bare calls that a program would make in its place.

use crate::{Figures, Result};
use clbake::opencl3::memory::{
    Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_OBJECT_IMAGE2D, CL_RGBA, CL_UNORM_INT8, Image,
    cl_image_desc, cl_image_format,
};
use clbake::opencl3::types::CL_BLOCKING;
use clbake::{Gpu, Grid};
use frames::{Pixel, filter};
use std::cell::RefCell;
use std::hint::black_box;
use std::time::Instant;

const ROUNDS: usize = 9;
const FRAMES: usize = 40;
/// So many frames fill the pipeline, and are not timed.
const FIRST_FRAMES: usize = 8;
const WIDTH: usize = 2048;

type Way<'a> = (&'static str, &'a dyn Fn() -> Result<()>);

/// The median milliseconds of each way, which take turns.
fn medians(ways: &[Way<'_>]) -> Result<Figures> {
    let mut times = vec![Vec::new(); ways.len()];
    for _ in 0..ROUNDS {
        for ((_, way), times) in ways.iter().zip(&mut times) {
            let started = Instant::now();
            way()?;
            times.push(started.elapsed().as_secs_f64() * 1e3);
        }
    }
    let median = |mut times: Vec<f64>| *times.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1;
    Ok(ways
        .iter()
        .map(|(name, _)| *name)
        .zip(times.into_iter().map(median))
        .collect())
}

pub fn all(bytes: usize) -> Result<Figures> {
    let (gpu, len) = (crate::open_with_clbake()?, bytes / size_of::<Pixel>());
    Ok([
        buffers(&gpu, len)?,
        images(&gpu, len)?,
        pipeline(&gpu, len)?,
    ]
    .concat())
}

/// A new vector whose zeros are written, one page after another.
fn written_zeros(len: usize) -> Vec<Pixel> {
    let mut values = black_box(Vec::with_capacity(len));
    values.resize(len, [0; 4]);
    values
}

fn buffers(gpu: &Gpu, len: usize) -> Result<Figures> {
    let (queue, buffer) = (gpu.queue(), RefCell::new(gpu.zeros::<Pixel>(len)?));
    let (host, small) = (RefCell::new(vec![[1; 4]; len]), gpu.zeros::<Pixel>(1)?);
    let pinned = RefCell::new(vec![gpu.pinned::<Pixel>(len)?]);
    let take_pinned = || pinned.borrow_mut().pop().ok_or("the pinned memory is lost");
    // SAFETY: the slice has the buffer's size, and the call blocks.
    let write = |from: &[Pixel]| unsafe {
        Ok(queue
            .enqueue_write_buffer(&mut buffer.borrow_mut(), CL_BLOCKING, 0, from, &[])?
            .wait()?)
    };
    // SAFETY: as above.
    let read = |to: &mut [Pixel]| unsafe {
        Ok(queue
            .enqueue_read_buffer(&buffer.borrow(), CL_BLOCKING, 0, to, &[])?
            .wait()?)
    };
    let use_once = |new: Buffer<Pixel>| Ok(gpu.copy(&new, ..1, &small, 0)?);
    medians(&[
        ("upload", &|| {
            let memory = gpu.upload(&buffer.borrow(), take_pinned()?)?.wait()?;
            pinned.borrow_mut().push(memory);
            Ok(())
        }),
        ("bare_upload", &|| write(&pinned.borrow()[0])),
        ("download", &|| {
            let memory = gpu.download(&buffer.borrow(), take_pinned()?)?.wait()?;
            pinned.borrow_mut().push(memory);
            Ok(())
        }),
        ("bare_download", &|| read(&mut pinned.borrow_mut()[0])),
        ("write_at", &|| {
            Ok(gpu.write_at(&buffer.borrow(), 0, &host.borrow())?)
        }),
        ("bare_write_at", &|| write(&host.borrow())),
        ("read_at", &|| {
            Ok(gpu.read_at(&buffer.borrow(), 0, &mut host.borrow_mut())?)
        }),
        ("bare_read_at", &|| read(&mut host.borrow_mut())),
        ("read", &|| Ok(gpu.read(&buffer.borrow()).map(drop)?)),
        ("bare_read", &|| read(&mut written_zeros(len))),
        ("buffer", &|| use_once(gpu.buffer(&host.borrow())?)),
        ("bare_buffer", &|| {
            let from = host.borrow_mut().as_mut_ptr().cast();
            // SAFETY: the vector has this many pixels.
            use_once(unsafe { Buffer::create(gpu.context(), CL_MEM_COPY_HOST_PTR, len, from) }?)
        }),
    ])
}

fn images(gpu: &Gpu, len: usize) -> Result<Figures> {
    let (host, sides) = (vec![[1u8; 4]; len], [WIDTH, len / WIDTH, 1]);
    let image = gpu.image([sides[0], sides[1]], &host)?;
    // SAFETY: the slice has room for a region of these sides, and the call blocks.
    let read = |image: &Image, sides: [usize; 3], to: &mut [Pixel]| unsafe {
        let (origin, to) = ([0; 3], to.as_mut_ptr().cast());
        let event = gpu.queue().enqueue_read_image(
            image,
            CL_BLOCKING,
            origin.as_ptr(),
            sides.as_ptr(),
            0,
            0,
            to,
            &[],
        );
        Ok(event?.wait()?)
    };
    let use_once = |new: Image| read(&new, [1; 3], &mut [[0; 4]]);
    medians(&[
        ("read_image", &|| {
            Ok(gpu.read_image::<Pixel>(&image).map(drop)?)
        }),
        ("bare_read_image", &|| {
            read(&image, sides, &mut written_zeros(len))
        }),
        ("image", &|| {
            use_once(gpu.image([sides[0], sides[1]], &host)?)
        }),
        ("bare_image", &|| {
            let format = cl_image_format {
                image_channel_order: CL_RGBA,
                image_channel_data_type: CL_UNORM_INT8,
            };
            // SAFETY: zeros are a valid description, and the vector has this many pixels.
            use_once(unsafe {
                let shape = cl_image_desc {
                    image_type: CL_MEM_OBJECT_IMAGE2D,
                    image_width: sides[0],
                    image_height: sides[1],
                    ..std::mem::zeroed()
                };
                Image::create(
                    gpu.context(),
                    CL_MEM_COPY_HOST_PTR,
                    &format,
                    &shape,
                    host.as_ptr().cast_mut().cast(),
                )?
            })
        }),
    ])
}

/// One frame of the example's stream, and its kernel alone.
fn pipeline(gpu: &Gpu, len: usize) -> Result<Figures> {
    let kernels = filter::Kernels::new(&filter::PROGRAM.load(gpu)?)?;
    let (input, output, pixels) = (&gpu.zeros(len)?, &gpu.zeros(len)?, len as u32);
    let args = filter::NegativeArgs {
        input,
        output,
        pixels,
    };
    // SAFETY: both buffers have this many pixels.
    let launch =
        || Ok(unsafe { kernels.negative.launch(gpu, Grid::covering([len]), args) }?.wait()?);
    let mut figures = medians(&[("kernel", &launch)])?;
    let mut ends = Vec::with_capacity(FRAMES);
    frames::process(gpu, pixels, FRAMES, |_| {}, |_| ends.push(Instant::now()))?;
    // The last frames share the link with fewer others.
    let (first, last) = (FIRST_FRAMES, FRAMES - FIRST_FRAMES);
    figures.push((
        "frame",
        (ends[last] - ends[first]).as_secs_f64() * 1e3 / (last - first) as f64,
    ));
    Ok(figures)
}
