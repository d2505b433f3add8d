//! Copies of parts, between buffers, and of pinned memory.

use clbake::opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use clbake::{Direction, ErrorKind, Gpu};
use clbake_tests::Driver::{Oclgrind, Pocl, Rusticl};
use clbake_tests::in_child;
use fastrand::Rng;

/// Three bytes, so that no place is a multiple of a word.
type Element = [u8; 3];

fn random(rng: &mut Rng, len: usize) -> Vec<Element> {
    let mut values = vec![[0; 3]; len];
    rng.fill(values.as_flattened_mut());
    values
}

/// Some steps are out of bounds or overlap, and must change nothing.
fn random_copies_agree_with_vectors(seed: u64, most: usize, steps: usize) {
    let (mut rng, gpu) = (Rng::with_seed(seed), Gpu::open().unwrap());
    let streams = [gpu.stream().unwrap(), gpu.stream().unwrap(), gpu];
    let lens = [most, rng.usize(1..most), rng.usize(1..most)];
    let mut models = lens.map(|len| random(&mut rng, len));
    let buffers: Vec<Buffer<Element>> = models
        .iter()
        .map(|model| streams[0].buffer(model).unwrap())
        .collect();
    for step in 0..steps {
        let (gpu, a, b) = (&streams[rng.usize(..3)], rng.usize(..3), rng.usize(..3));
        let first = rng.usize(..=lens[a] / 2 + 1);
        let count = [0, 1, rng.usize(..=lens[a])][rng.usize(..8).min(2)];
        let (range, values) = (first..first + count, random(&mut rng, count));
        let fits = range.end <= lens[a];
        let pinned = || {
            let mut pinned = gpu.pinned::<Element>(count).unwrap();
            assert!(pinned.iter().all(|element| *element == [0; 3]));
            pinned.copy_from_slice(&values);
            pinned
        };
        let context = format!("seed {seed}, step {step}");
        match rng.usize(..5) {
            way @ (0 | 1) => {
                let written = match way {
                    0 if count > 0 => gpu
                        .upload_at(&buffers[a], first, pinned())
                        .and_then(|sent| sent.wait().map(drop)),
                    _ => gpu.write_at(&buffers[a], first, &values),
                };
                assert_eq!(written.is_ok(), fits, "{context}");
                if fits {
                    models[a][range].copy_from_slice(&values);
                }
            }
            2 if count > 0 => {
                let read = gpu
                    .download_at(&buffers[a], first, pinned())
                    .and_then(|got| got.wait());
                assert!(read.as_deref().ok() == models[a].get(range), "{context}");
            }
            3 => {
                let mut read = values.clone();
                assert_eq!(
                    gpu.read_at(&buffers[a], first, &mut read).is_ok(),
                    fits,
                    "{context}"
                );
                assert!(read == models[a].get(range).unwrap_or(&values), "{context}");
            }
            _ => {
                let to = rng.usize(..=lens[b]);
                let is_sound =
                    fits && to + count <= lens[b] && (a != b || to.abs_diff(first) >= count);
                let copied = gpu.copy(&buffers[a], range.clone(), &buffers[b], to);
                assert_eq!(copied.is_ok(), is_sound, "{context}");
                if is_sound {
                    let moved = models[a][range].to_vec();
                    models[b][to..to + count].copy_from_slice(&moved);
                }
            }
        }
        assert!(gpu.read(&buffers[b]).unwrap() == models[b], "{context}");
    }
}

#[test]
fn random_sequences_of_copies_agree_with_vectors() {
    in_child(&[Pocl, Rusticl, Oclgrind], &[], |_| {
        for seed in 0..6 {
            random_copies_agree_with_vectors(seed, 40, 150);
        }
    });
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn large_copies_agree_with_vectors_and_stay_whole_on_nvidia() {
    let gpu = Gpu::open().unwrap();
    assert!(gpu.name().contains("NVIDIA"));
    random_copies_agree_with_vectors(0, 40, 300);
    random_copies_agree_with_vectors(1, 9_000_000, 40);
    images_go_back_and_forth([2501, 1203]);
    let shared = gpu.zeros::<u32>(5 << 20).unwrap();
    std::thread::scope(|scope| {
        for own in 0..3 {
            let (gpu, shared) = (&gpu, &shared);
            scope.spawn(move || {
                for _ in 0..10 {
                    gpu.write(shared, &vec![own; 5 << 20]).unwrap();
                    let seen = gpu.read(shared).unwrap();
                    assert!(seen.iter().all(|value| *value == seen[0]));
                }
            });
        }
    });
}

fn images_go_back_and_forth(size: [usize; 2]) {
    let (gpu, count) = (Gpu::open().unwrap(), size[0] * size[1]);
    let mut pixels = vec![[0u8; 4]; count];
    Rng::with_seed(1).fill(pixels.as_flattened_mut());
    let first = gpu.image(size, &pixels).unwrap();
    assert!(gpu.read_image::<[u8; 4]>(&first).unwrap() == pixels);
    // The driver is likely to hand out the same memory again.
    drop(first);
    let image = gpu.blank_image::<[u8; 4], 2>(size).unwrap();
    let mut read = pixels.clone();
    gpu.read_image_into(&image, &mut read).unwrap();
    assert!(read.iter().all(|pixel| *pixel == [0; 4]));

    gpu.write_image(&image, &pixels).unwrap();
    let pinned = gpu.pinned::<[u8; 4]>(count).unwrap();
    let mut pinned = gpu.download_image(&image, pinned).unwrap().wait().unwrap();
    assert!(*pinned == pixels);
    pinned.reverse();
    let pinned = gpu.upload_image(&image, pinned).unwrap().wait().unwrap();
    gpu.read_image_into(&image, &mut read).unwrap();
    assert!(read == *pinned);
    let integers = gpu.blank_integer_image::<[u16; 4], 3>([3, 2, 2]).unwrap();
    assert_eq!(gpu.read_image::<[u16; 4]>(&integers).unwrap(), [[0; 4]; 12]);
}

#[test]
fn an_image_starts_blank_and_serves_frame_after_frame() {
    in_child(&[Pocl, Rusticl, Oclgrind], &[], |_| {
        images_go_back_and_forth([37, 5])
    });
}

#[test]
fn a_bad_range_or_another_contexts_object_is_an_error_with_the_numbers() {
    in_child(&[Pocl], &[], |_| {
        let (gpu, other) = (Gpu::open().unwrap(), Gpu::open().unwrap());
        let values = Vec::from_iter(0..512);
        let (own, foreign) = (gpu.buffer(&values).unwrap(), other.buffer(&values).unwrap());
        let half = unsafe { own.create_sub_buffer(CL_MEM_READ_WRITE, 256, 256) }.unwrap();
        let image = gpu.blank_image::<[u8; 4], 2>([4, 2]).unwrap();
        let pinned = |len| gpu.pinned::<i32>(len).unwrap();
        let (backwards, last) = (std::ops::Range { start: 6, end: 2 }, usize::MAX);
        let sent = other.upload(&foreign, other.pinned(512).unwrap()).unwrap();
        let refusals = [
            (
                gpu.read_at(&own, 510, &mut [0; 3]).err(),
                "510..513 of a buffer of 512",
            ),
            (
                gpu.read_at(&own, 513, &mut []).err(),
                "513..513 of a buffer of 512",
            ),
            (
                gpu.write_at(&own, last, &[0; 2]).err(),
                &format!("{last}..{}", last as u128 + 2),
            ),
            (gpu.copy(&own, ..=last, &own, 0).err(), "of a buffer of 512"),
            (
                gpu.copy(&own, backwards, &own, 9).err(),
                "6..2 of a buffer of 512",
            ),
            (
                gpu.copy(&own, 2..6, &own, 509).err(),
                "509..513 of a buffer of 512",
            ),
            (
                gpu.copy(&own, 2..6, &own, 5).err(),
                "2..6 to 5..9: they overlap",
            ),
            (gpu.copy(&own, 254..258, &half, 0).err(), "they overlap"),
            (gpu.copy(&own, .., &foreign, 0).err(), "another `Gpu`"),
            (gpu.len(&foreign).err(), "another `Gpu`"),
            (
                gpu.upload(&own, pinned(3)).err(),
                "3 elements to a buffer of 512",
            ),
            (
                gpu.download(&own, pinned(513)).err(),
                "513 elements from a buffer of 512",
            ),
            (gpu.upload(&foreign, pinned(512)).err(), "another `Gpu`"),
            (other.upload(&foreign, pinned(512)).err(), "another `Gpu`"),
            (gpu.wait_for(&sent).err(), "another `Gpu`"),
            (gpu.pinned::<u8>(0).err(), "an empty pinned slice"),
            (
                gpu.pinned::<u32>(last).err(),
                "more bytes than can be counted",
            ),
            (
                gpu.write_image(&image, &[[0u8; 4]; 7]).err(),
                "8 pixels, and 7 were given",
            ),
            (
                gpu.download_image(&image, pinned(8)).err(),
                "its pixels are `[u8; 4]`",
            ),
        ];
        for (error, cause) in refusals {
            let error = error.expect(cause);
            assert_eq!(error.kind(), ErrorKind::Input);
            assert!(error.to_string().contains(cause), "{error}");
        }
        gpu.write_at(&own, 512, &[]).unwrap();
        gpu.copy(&own, 3..3, &own, 3).unwrap();
        assert_eq!(
            (gpu.len(&own).unwrap(), gpu.read(&own).unwrap()),
            (512, values)
        );
    });
}

#[test]
fn code_turns_on_a_profile_that_counts_the_copies_of_every_stream() {
    in_child(&[Pocl, Rusticl, Oclgrind], &[], |_| {
        let gpu = Gpu::open().unwrap().profiled().unwrap();
        let (side, buffer) = (gpu.stream().unwrap(), gpu.buffer(&[1u32; 100]).unwrap());
        let pinned = side
            .upload(&buffer, gpu.pinned(100).unwrap())
            .unwrap()
            .wait()
            .unwrap();
        drop(side.download(&buffer, pinned).unwrap());
        gpu.copy(&buffer, ..10, &buffer, 50).unwrap();
        gpu.read_at(&buffer, 0, &mut [0; 5]).unwrap();
        let profile = gpu.profile();
        for (direction, counted) in [
            (Direction::ToDevice, (2, 800)),
            (Direction::ToHost, (2, 420)),
            (Direction::OnDevice, (1, 40)),
        ] {
            let time = profile
                .copies()
                .iter()
                .find(|time| time.direction() == direction);
            assert_eq!(time.map(|time| (time.calls(), time.bytes())), Some(counted));
        }
        assert!(
            profile.to_string().contains("GB/s\nto the device"),
            "{profile}"
        );
    });
}
