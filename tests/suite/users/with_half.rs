use clbake::{Gpu, Grid};
use half::f16;

clbake::cl_program! {
    mod real {
        sources: [inline("
            #pragma OPENCL EXTENSION cl_khr_fp16 : enable
            typedef struct { half weight; half3 colour; int count; } sample;
            kernel void double_it(global half *numbers, global sample *one, read_only image2d_t image) {
                vstore_half(2 * vload_half(1, numbers), 1, numbers);
                vstore_half(read_imagef(image, (int2)(0, 0)).y, 0, (global half *)one);
            }
        ")],
        half: f16,
    }
    mod bits {
        sources: [inline("kernel void first(global half *numbers) { vstore_half(1.0f, 0, numbers); }")],
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let gpu = Gpu::open()?;
    let numbers = &gpu.buffer(&[f16::ZERO, f16::from_f32(1.25)])?;
    let one = &gpu.buffer(&[real::Sample { colour: [f16::ONE; 4], ..Default::default() }])?;
    let image = &gpu.image([1, 1], &[[f16::from_f32(0.5); 4]])?;
    let kernels = real::Kernels::new(&real::PROGRAM.load(&gpu)?)?;
    unsafe { kernels.double_it.launch(&gpu, Grid::new([1]), real::DoubleItArgs { numbers, one, image })? };
    let weight: f16 = gpu.read(one)?[0].weight;
    println!("{:?} {weight} {:?}", gpu.read(numbers)?, gpu.read_image::<[f16; 4]>(image)?);

    let numbers = &gpu.buffer(&[0u16])?;
    let kernels = bits::Kernels::new(&bits::PROGRAM.load(&gpu)?)?;
    unsafe { kernels.first.launch(&gpu, Grid::new([1]), bits::FirstArgs { numbers })? };
    println!("{:#x}", gpu.read(numbers)?[0]);
    Ok(())
}
