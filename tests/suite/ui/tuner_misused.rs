use clbake::{Error, Gpu, Tuner};

clbake::cl_program! { mod p { sources: [inline("kernel void k() {}")] } }

fn main() -> Result<(), Error> {
    let gpu = Gpu::open()?;
    let out = gpu.zeros::<f32>(1)?;
    let _ = Tuner::new(&gpu, p::PROGRAM).key("large");
    Tuner::new(&gpu, p::PROGRAM).best(&out, |_, _: &p::Kernels| Ok(()))?;
    Ok(())
}
