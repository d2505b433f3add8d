//! `Gpu`'s images and samplers.

use clbake::{ErrorKind, Gpu, Grid, ImagePixel, Sampling};
use clbake_tests::Driver::{NewPocl, Oclgrind, Pocl, Rusticl};
use clbake_tests::in_child;
use std::fmt::Debug;

clbake::cl_program! {
    mod looking {
        sources: [inline("
            kernel void sample(read_only image2d_t image, sampler_t how, float2 at, global float4 *out) {
                *out = read_imagef(image, how, at);
            }
            kernel void fetch(read_only image2d_t image, global uint4 *out) {
                *out = read_imageui(image, (int2)(1, 0));
            }
            kernel void number(write_only image2d_t image) {
                int2 at = (int2)(get_global_id(0), get_global_id(1));
                write_imagef(image, at, (float4)(at.x, at.y, 0, 255) / 255);
            }
        ")],
    }
}

fn kernels_see_what_the_table_says() {
    let gpu = Gpu::open().unwrap();
    let kernels = looking::Kernels::new(&looking::PROGRAM.load(&gpu).unwrap()).unwrap();
    let pixels = vec![[0u8, 0, 0, 255], [255, 51, 0, 255]];
    let (image, out) = (&gpu.image([2, 1], &pixels).unwrap(), &gpu.zeros(1).unwrap());
    for (sampling, x, red) in [
        (Sampling::NEAREST, 1.5, 1.0),
        (Sampling::NEAREST, 9.5, 1.0),
        (Sampling::NEAREST.border(), 9.5, 0.0),
        (Sampling::LINEAR, 0.75, 0.25),
        (Sampling::NEAREST.normalised(), 0.75, 1.0),
        (Sampling::NEAREST.normalised().repeat(), 1.25, 0.0),
        (Sampling::NEAREST.normalised().mirror(), 1.25, 1.0),
    ] {
        let (how, at) = (&gpu.sampler(sampling).unwrap(), [x, 0.5]);
        let args = looking::SampleArgs {
            image,
            how,
            at,
            out,
        };
        unsafe { kernels.sample.launch(&gpu, Grid::new([1]), args) }.unwrap();
        let seen: [f32; 4] = gpu.read(out).unwrap()[0];
        let error = (seen[0] - red).abs() + (seen[1] - red * 0.2).abs();
        assert!(error < 0.01, "{sampling:?} at {x}: {seen:?}");
    }

    let (image, out) = (
        &gpu.integer_image([2, 1], &pixels).unwrap(),
        &gpu.zeros(1).unwrap(),
    );
    let args = looking::FetchArgs { image, out };
    unsafe { kernels.fetch.launch(&gpu, Grid::new([1]), args) }.unwrap();
    assert_eq!(gpu.read::<[u32; 4]>(out).unwrap(), [[255, 51, 0, 255]]);
    assert_eq!(gpu.read_image::<[u8; 4]>(image).unwrap(), pixels);

    // A width that drivers pad.
    let image = &gpu.image([3, 2], &[[0u8; 4]; 6]).unwrap();
    unsafe {
        kernels
            .number
            .launch(&gpu, Grid::new([3, 2]), looking::NumberArgs { image })
    }
    .unwrap();
    let expected = Vec::from_iter((0..6).map(|index| [index % 3, index / 3, 0, 255]));
    assert_eq!(gpu.read_image::<[u8; 4]>(image).unwrap(), expected);
}

#[test]
fn bytes_are_read_from_0_to_1_or_as_integers_and_each_sampling_does_as_it_says() {
    in_child(&[Pocl, Oclgrind, Rusticl], &[], |_| {
        kernels_see_what_the_table_says()
    });
}

#[test]
fn images_are_sampled_on_new_pocl() {
    in_child(&[NewPocl], &[], |_| kernels_see_what_the_table_says());
}

macro_rules! each_comes_back {
    ($gpu:expr, $($number:ty),*) => {$(
        comes_back($gpu, |n| n as $number);
        comes_back($gpu, |n| [n, 1].map(|n| n as $number));
        comes_back($gpu, |n| [n, 1, 2, n].map(|n| n as $number));
    )*};
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn images_are_sampled_on_nvidia() {
    assert!(Gpu::open().unwrap().name().contains("NVIDIA"));
    kernels_see_what_the_table_says();
    let gpu = Gpu::open().unwrap();
    each_comes_back!(&gpu, u8, u16, i16, u32, i32, f32);
    let lacked = gpu.image([1], &[0i8]).unwrap_err();
    assert_eq!(lacked.kind(), ErrorKind::Unsupported);
    let integers = gpu.integer_image([2], &[-1i8, 1]).unwrap();
    assert_eq!(gpu.read_image::<i8>(&integers).unwrap(), [-1, 1]);
}

fn comes_back<P: ImagePixel + PartialEq + Debug>(gpu: &Gpu, pixel: impl Fn(u8) -> P) {
    let pixels = Vec::from_iter((0..30).map(pixel));
    for image in [
        gpu.image([30], &pixels),
        gpu.image([5, 6], &pixels),
        gpu.image([5, 3, 2], &pixels),
    ] {
        assert_eq!(gpu.read_image::<P>(&image.unwrap()).unwrap(), pixels);
    }
}

#[test]
fn every_type_of_pixel_comes_back_in_one_two_and_three_dimensions() {
    in_child(&[Oclgrind], &[], |_| {
        let gpu = Gpu::open().unwrap();
        each_comes_back!(&gpu, u8, i8, u16, i16, u32, i32, f32);
    });
}

#[test]
fn each_mistake_is_an_error_that_names_it() {
    in_child(&[Pocl], &[], |_| {
        let (gpu, other) = (Gpu::open().unwrap(), Gpu::open().unwrap());
        let image = gpu.image([1, 1], &[[0u8; 4]]).unwrap();
        let too_wide = gpu.device().image2d_max_width().unwrap() + 1;
        let (input, unsupported) = (ErrorKind::Input, ErrorKind::Unsupported);
        #[rustfmt::skip]
        let cases = [
            (gpu.read_image::<[f32; 4]>(&image).err(), input, "as `[f32; 4]`: its pixels are `[u8; 4]`"),
            (gpu.read_image::<u32>(&image).err(), input, "as `u32`: its pixels are `[u8; 4]`"),
            (gpu.read_image::<u8>(&image).err(), input, "as `u8`: its pixels are `[u8; 4]`"),
            (other.read_image::<[u8; 4]>(&image).err(), input, "another `Gpu` or context made it"),
            (gpu.image([2, 2], &[0.5f32; 3]).err(), input, "it has 4 pixels, and 3 were given"),
            (gpu.image([0, 2], &[0.5f32; 0]).err(), input, "no side can be zero"),
            (gpu.image([usize::MAX, 2], &[0.5f32]).err(), input, "more pixels than can be counted"),
            (gpu.integer_image([1, 1], &[0.5f32]).err(), input, "floats are no integers"),
            (gpu.sampler(Sampling::LINEAR.repeat()).err(), input, "need `normalised`"),
            (gpu.image([too_wide, 1], &vec![[0u8; 4]; too_wide]).err(), unsupported, "the device's largest is ["),
            (gpu.image([1, 1], &[[0u8; 2]]).err(), unsupported, "lacks the format CL_RG with CL_UNORM_INT8"),
        ];
        for (error, kind, part) in cases {
            let error = error.expect(part);
            assert!(
                error.kind() == kind && error.to_string().contains(part),
                "{error}"
            );
        }
    });
}
