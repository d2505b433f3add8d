//! Tunes a product of matrices, and shows each candidate's time. A second run remembers the winner.
//!
//! Usage: `sgemm [SIDE]`. `CLBAKE_DEVICE` chooses the device.

use sgemm::Product;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let n = match std::env::args().nth(1) {
        Some(text) => text.parse().map_err(|_| "usage: sgemm [SIDE]")?,
        None => 1024,
    };
    let gpu = clbake::Gpu::open()?;
    let product = Product::new(&gpu, n)?;
    let (mut tuner, started) = (product.tuner(&gpu), std::time::Instant::now());
    let kernels = product.best(&mut tuner)?;
    println!(
        "{}\n\nChosen on {gpu} in {:.1?}",
        tuner.report(),
        started.elapsed()
    );
    product.launch(&gpu, &kernels)?;
    if !product.is_right(&gpu)? {
        return Err("the product is wrong".into());
    }
    Ok(())
}
