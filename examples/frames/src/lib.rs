//! Sends frames through a kernel. One is uploaded while another is computed and a third downloaded.

use clbake::{Error, Gpu, Grid, Transfer};
use std::collections::VecDeque;

clbake::cl_program! {
    pub mod filter { sources: ["kernels/negative.cl"], local_sizes: [[256], [32]] }
}

pub type Pixel = [u8; 4];

/// One frame for each stage.
const SLOTS: usize = 3;

/// Has `source` fill `count` frames of so many pixels, and gives each one's negative to `sink`, in order.
pub fn process(
    gpu: &Gpu,
    pixels: u32,
    count: usize,
    mut source: impl FnMut(&mut [Pixel]),
    mut sink: impl FnMut(&[Pixel]),
) -> Result<(), Error> {
    let kernels = filter::Kernels::new(&filter::PROGRAM.load(gpu)?)?;
    let (up, down, len) = (gpu.stream()?, gpu.stream()?, pixels as usize);
    let mut free = Vec::new();
    for _ in 0..SLOTS {
        let buffers = (gpu.zeros(len)?, gpu.zeros(len)?);
        free.push((buffers, gpu.pinned(len)?, gpu.pinned(len)?));
    }
    let mut busy: VecDeque<(_, Transfer<Pixel>, Transfer<Pixel>)> = VecDeque::with_capacity(SLOTS);

    for step in 0..count + SLOTS {
        if step >= SLOTS
            && let Some((buffers, sent, received)) = busy.pop_front()
        {
            let negative = received.wait()?;
            sink(&negative);
            free.push((buffers, sent.wait()?, negative));
        }
        if step < count
            && let Some(((input, output), mut frame, negative)) = free.pop()
        {
            source(&mut frame);
            let sent = up.upload(&input, frame)?;
            let args = filter::NegativeArgs {
                input: &input,
                output: &output,
                pixels,
            };
            // SAFETY: both buffers have this many pixels. The launch follows the upload, and the download follows it.
            let computed = unsafe {
                kernels
                    .negative
                    .launch(gpu, Grid::covering([len]).after([&sent]), args)?
            };
            down.wait_for(&computed)?;
            let received = down.download(&output, negative)?;
            busy.push_back(((input, output), sent, received));
        }
    }
    Ok(())
}
