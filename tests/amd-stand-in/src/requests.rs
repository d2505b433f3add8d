//! Answers the kernel driver's requests. Numbers and offsets are those of `linux/kfd_ioctl.h`.

use crate::topology::GPU_ID;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering};
use std::time::Duration;

const GET_VERSION: u8 = 0x01;
const CREATE_QUEUE: u8 = 0x02;
const GET_CLOCK_COUNTERS: u8 = 0x05;
const CREATE_EVENT: u8 = 0x08;
const WAIT_EVENTS: u8 = 0x0c;
const GET_APERTURES: u8 = 0x14;
const ALLOCATE: u8 = 0x16;
const MAP_TO_GPU: u8 = 0x18;
const SET_XNACK_MODE: u8 = 0x21;
const AVAILABLE_MEMORY: u8 = 0x23;

const FROM_USER_POINTER: u32 = 1 << 2;
const PAUSE: Duration = Duration::from_micros(200);

/// A request's structure.
#[derive(Clone, Copy)]
struct Fields(*mut u8);

impl Fields {
    fn get<T>(self, offset: usize) -> T {
        unsafe { self.0.add(offset).cast::<T>().read_volatile() }
    }

    fn set<T>(self, offset: usize, value: T) {
        unsafe { self.0.add(offset).cast::<T>().write_volatile(value) }
    }
}

pub unsafe fn answer(request: u8, data: *mut u8) {
    static SERIAL: AtomicU64 = AtomicU64::new(1);
    static FREE_FROM: AtomicU64 = AtomicU64::new(1 << 20);
    static EVENTS: AtomicU64 = AtomicU64::new(1);
    static QUEUES: AtomicU64 = AtomicU64::new(0);
    let fields = Fields(data);
    match request {
        GET_VERSION => fields.set(0, [1u32, 12]),
        GET_APERTURES => {
            fields.set(8, 1u32);
            let list = Fields(fields.get(0));
            if !list.0.is_null() {
                // The first and last address of local, scratch and global memory.
                let span = |first: u64| [first, first + u64::from(u32::MAX)];
                list.set(0, [span(1 << 48), span(2 << 48), [1 << 16, (1 << 47) - 1]]);
                list.set(48, GPU_ID);
            }
        }
        ALLOCATE => {
            let size = fields.get::<u64>(8).next_multiple_of(1 << 16);
            let offset = FREE_FROM.fetch_add(size, Ordering::SeqCst);
            fields.set(16, u64::from(GPU_ID) << 32 | offset >> 16);
            if fields.get::<u32>(36) & FROM_USER_POINTER == 0 {
                fields.set(24, offset);
            }
        }
        MAP_TO_GPU => fields.set(20, fields.get::<u32>(16)),
        CREATE_EVENT => {
            let id = EVENTS.fetch_add(1, Ordering::SeqCst) as u32;
            fields.set(0, 1u64 << 16);
            for offset in [8, 24, 28] {
                fields.set(offset, id);
            }
        }
        WAIT_EVENTS => {
            std::thread::sleep(PAUSE);
            let has_time_limit = fields.get::<u32>(16) != u32::MAX;
            fields.set(20, u32::from(has_time_limit));
        }
        GET_CLOCK_COUNTERS => {
            let now = SERIAL.fetch_add(1000, Ordering::SeqCst);
            fields.set(0, [now, now, now, 1_000_000_000]);
        }
        SET_XNACK_MODE => fields.set(0, fields.get::<i32>(0).max(0)),
        AVAILABLE_MEMORY => fields.set(0, 4u64 << 30),
        CREATE_QUEUE => {
            let id = QUEUES.fetch_add(1, Ordering::SeqCst);
            let ([ring, written, read], size) = (fields.get(0), fields.get::<u32>(32));
            fields.set(24, (2 << 16) + 8 * id);
            fields.set(52, id as u32);
            std::thread::spawn(move || complete_packets(ring, size as usize, written, read));
        }
        _ => {}
    }
}

/// Takes each packet off a queue and signals it as done, without running it.
fn complete_packets(ring: usize, size: usize, written: usize, read: usize) {
    const PACKET_BYTES: usize = 64;
    const NO_PACKET: u8 = 1;
    let (written, read) = (Fields(written as _), Fields(read as _));
    loop {
        let next: usize = read.get(0);
        let packet = Fields((ring + next * PACKET_BYTES % size) as _);
        if next >= written.get(0) || packet.get::<u8>(0) == NO_PACKET {
            std::thread::sleep(PAUSE);
            continue;
        }
        // A signal's value follows its kind.
        let signal: *const [AtomicI64; 2] = packet.get(56);
        packet.set(0, u16::from(NO_PACKET));
        read.set(0, next + 1);
        if let Some([_, value]) = unsafe { signal.as_ref() } {
            value.fetch_sub(1, Ordering::SeqCst);
        }
    }
}
