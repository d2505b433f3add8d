//! Passes a struct with a `float8` in it, once as C lays it out and once with its alignment stated.
//! `scripts/systems arm` runs this where the two differ.

use clbake::{Error, Gpu, Grid};

clbake::cl_program! {
    mod wide {
        sources: [inline("struct s { float a; float8 b ALIGNED; int c; };
            kernel void last(global struct s *s, global int *out) { *out = s->c; }")],
        variants: { natural: { ALIGNED: "" }, stated: { ALIGNED: "__attribute__((aligned(32)))" } },
    }
}

macro_rules! report {
    ($gpu:expr, $variant:ident) => {
        let program = wide::$variant::PROGRAM.load($gpu)?;
        let said = match wide::$variant::Kernels::new(&program) {
            Ok(kernels) => {
                let s = $gpu.buffer(&[wide::$variant::S {
                    c: 7,
                    ..Default::default()
                }])?;
                let out = $gpu.buffer(&[0])?;
                let args = wide::$variant::LastArgs { s: &s, out: &out };
                // SAFETY: the kernel touches one element of each buffer.
                unsafe { kernels.last.launch($gpu, Grid::new([1]), args) }?;
                $gpu.read(&out)?[0].to_string()
            }
            Err(error) => error.to_string(),
        };
        println!("{}, {}: {said}", stringify!($variant), program.origin());
    };
}

fn main() -> Result<(), Error> {
    let gpu = Gpu::open()?;
    report!(&gpu, natural);
    report!(&gpu, stated);
    Ok(())
}
