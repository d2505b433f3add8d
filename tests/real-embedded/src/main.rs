//! Real programs through `cl_program!`. With `load`, loads each and compares it with a plain source build.

use clbake::opencl3::command_queue::CommandQueue;
use clbake::opencl3::context::Context;
use clbake::opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use clbake::opencl3::kernel::{ExecuteKernel, Kernel};
use clbake::opencl3::memory::*;
use clbake::opencl3::program::Program;
use clbake::{Origin, Recipe};
use std::path::Path;

/// A file, its program, and a call of its `Kernels::new`.
type Real = (
    &'static str,
    Recipe,
    fn(&clbake::Program) -> Result<(), clbake::Error>,
);

include!(concat!(env!("OUT_DIR"), "/programs.rs"));

/// darktable's kernels that take an image in, an image out, the width and the height; and their further numbers.
const IMAGE_KERNELS: [(&str, &[f32]); 3] = [
    ("highpass_invert", &[]),
    ("soften_overexposed", &[0.8, 1.2]),
    ("bloom_threshold", &[1.5, 20.0]),
];
const SIDE: usize = 64;

fn main() {
    let kernels = || PROGRAMS.iter().flat_map(|(_, recipe, _)| recipe.kernels());
    let megabytes = std::env::current_exe().unwrap().metadata().unwrap().len() as f64 / 1e6;
    let typed = kernels().filter(|kernel| kernel.typed).count();
    println!(
        "{} programs compiled into {megabytes:.1} MB, with {typed} of {} kernels typed",
        PROGRAMS.len(),
        kernels().count()
    );
    if std::env::args().nth(1).is_some() {
        load_all();
    }
}

fn load_all() {
    let context = Context::from_device(&Device::new(
        get_all_devices(CL_DEVICE_TYPE_ALL).unwrap()[0],
    ))
    .unwrap();
    let (mut kernels, mut compared) = (0, 0);
    for (file, recipe, check_signatures) in PROGRAMS {
        let program = recipe.load(&context).unwrap();
        assert_eq!(
            program.origin(),
            Origin::Embedded,
            "{file}: {}",
            program.builds()[0]
        );
        check_signatures(&program).unwrap();
        let table = program.kernels().unwrap();
        kernels += table.len();
        let embedded: Vec<Vec<f32>> = IMAGE_KERNELS
            .iter()
            .filter_map(|(name, numbers)| Some(process(&context, table.get(*name)?, numbers)))
            .collect();

        let options = format!("-I{}", Path::new(file).parent().unwrap().display());
        let plain = Program::create_and_build_from_source(
            &context,
            &std::fs::read_to_string(file).unwrap(),
            &options,
        )
        .unwrap();
        assert_eq!(
            program.kernel_names().join(";"),
            plain.kernel_names(),
            "{file}"
        );
        for ((name, numbers), embedded) in IMAGE_KERNELS
            .iter()
            .filter(|(name, _)| table.contains_key(*name))
            .zip(embedded)
        {
            let from_source = process(&context, &Kernel::create(&plain, name).unwrap(), numbers);
            assert!(
                embedded
                    .iter()
                    .map(|value| value.to_bits())
                    .eq(from_source.iter().map(|value| value.to_bits())),
                "{name}"
            );
            assert!(
                embedded.iter().any(|value| *value != embedded[0]),
                "{name} wrote a blank image"
            );
            compared += 1;
        }
    }
    assert_eq!(compared, IMAGE_KERNELS.len());
    println!(
        "all loaded as Embedded, with {kernels} kernels; {compared} processed an image exactly as a source build does"
    );
}

fn process(context: &Context, kernel: &Kernel, numbers: &[f32]) -> Vec<f32> {
    let queue = CommandQueue::create_default(context, 0).unwrap();
    let mut pixels: Vec<f32> = (0..SIDE * SIDE * 4)
        .map(|index| (index * 7919 % 1000) as f32 / 10.0)
        .collect();
    let format = cl_image_format {
        image_channel_order: CL_RGBA,
        image_channel_data_type: CL_FLOAT,
    };
    // SAFETY: zeroes are a valid description, the images have the size of `pixels`, and the arguments are the kernel's.
    unsafe {
        let description = cl_image_desc {
            image_type: CL_MEM_OBJECT_IMAGE2D,
            image_width: SIDE,
            image_height: SIDE,
            ..std::mem::zeroed()
        };
        let [input, output] = [(); 2].map(|()| {
            Image::create(
                context,
                CL_MEM_COPY_HOST_PTR,
                &format,
                &description,
                pixels.as_mut_ptr().cast(),
            )
            .unwrap()
        });
        let mut launch = ExecuteKernel::new(kernel);
        launch
            .set_arg(&input)
            .set_arg(&output)
            .set_arg(&(SIDE as i32))
            .set_arg(&(SIDE as i32));
        numbers
            .iter()
            .fold(&mut launch, |launch, number| launch.set_arg(number));
        launch
            .set_global_work_sizes(&[SIDE, SIDE])
            .enqueue_nd_range(&queue)
            .unwrap();
        let before = pixels.clone();
        queue
            .enqueue_read_image(
                &output,
                1,
                [0; 3].as_ptr(),
                [SIDE, SIDE, 1].as_ptr(),
                0,
                0,
                pixels.as_mut_ptr().cast(),
                &[],
            )
            .unwrap();
        assert_ne!(pixels, before, "the kernel changed nothing");
    }
    pixels
}
