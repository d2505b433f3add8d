use clbake::Grid;
use ocl::enums::{ImageChannelDataType, ImageChannelOrder, MemObjectType};
use ocl::prm::Float4;

clbake::cl_program! {
    mod p {
        sources: [inline("
            struct pair { char tag; int count; };
            kernel void k(global struct pair *pairs, global float4 *wide, read_only image2d_t image, sampler_t how) {
                pairs->count = 7;
                wide->w = 4;
                wide->x = read_imagef(image, how, (int2)(0, 0)).x;
            }
        ")],
        derive: [ocl::OclPrm],
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let own = ocl::ProQue::builder().src("kernel void k() {}").dims(1).build()?;
    let program = p::PROGRAM.load_on(&own, own.device())?;
    let (pairs, wide) = (own.create_buffer::<p::Pair>()?, own.create_buffer::<Float4>()?);
    let image = ocl::Image::<f32>::builder()
        .channel_order(ImageChannelOrder::Rgba)
        .channel_data_type(ImageChannelDataType::Float)
        .image_type(MemObjectType::Image2d)
        .dims([1, 1])
        .copy_host_slice(&[3.5; 4])
        .queue(own.queue().clone())
        .build()?;
    let how = ocl::Sampler::with_defaults(own.context())?;
    let before = [own.queue().enqueue_marker(None::<&ocl::Event>)?];

    let args = p::KArgs { pairs: &pairs, wide: &wide, image: &image, how: &how };
    unsafe { p::Kernels::new(&program)?.k.launch(&own, Grid::new([1]).after(&before), args)? };

    let (mut pair, mut vector) = (vec![p::Pair::default()], vec![Float4::zero()]);
    pairs.read(&mut pair).enq()?;
    wide.read(&mut vector).enq()?;
    println!("{}: {} {} {}", program.origin(), pair[0].count, vector[0][3], vector[0][0]);

    // It outlives clbake's own.
    let converted = ocl::Program::try_from(program)?;
    ocl::core::create_kernel(&converted, "k")?;
    Ok(())
}
