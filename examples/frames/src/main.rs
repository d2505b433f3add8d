//! Streams 4K frames through a kernel, checks each result, and shows where the device's time went.
//!
//! Usage: `frames [COUNT]`. `CLBAKE_DEVICE` chooses the device.

use frames::{Pixel, process};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let count = match std::env::args().nth(1) {
        Some(text) => text.parse().map_err(|_| "usage: frames [COUNT]")?,
        None => 30,
    };
    let gpu = clbake::Gpu::open()?.profiled()?;
    let (mut made, mut seen, mut wrong) = (0u8, 0u8, 0);
    let source = |frame: &mut [Pixel]| {
        frame.fill([made, 0, 255, 7]);
        made = made.wrapping_add(1);
    };
    let sink = |frame: &[Pixel]| {
        wrong += usize::from(frame.iter().any(|pixel| *pixel != [!seen, 255, 0, 7]));
        seen = seen.wrapping_add(1);
    };
    process(&gpu, 3840 * 2160, count, source, sink)?;
    println!(
        "{count} frames on {gpu}, {wrong} wrong\n\n{}",
        gpu.profile()
    );
    Ok(())
}
