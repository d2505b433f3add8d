//! Under `cargo clbake test`, tells where the arguments of each typed launch lie.

use crate::KernelInfo;
use crate::on_device::OnDevice;
use cl3::command_queue::{create_command_queue, enqueue_nd_range_kernel};
use cl3::event::{CL_COMPLETE, set_event_callback};
use cl3::kernel::set_kernel_arg;
use cl3::memory::{CL_MEM_READ_WRITE, CL_MEM_SIZE, create_buffer, get_mem_object_info};
use clbake_driver::Kernel;
use clbake_driver::notes::{self, Note, Region};
use opencl3::command_queue::CommandQueue;
use opencl3::event::Event;
use opencl3::memory::{Buffer, ClMem};
use opencl3::types::{CL_BLOCKING, cl_event, cl_mem};
use std::ffi::c_void;
use std::path::PathBuf;
use std::ptr;

/// No query tells the address by which Oclgrind's reports name a buffer, so a kernel is asked.
const ASKING: &str =
    "kernel void address_of(global char *p, global ulong *out) { *out = (ulong)p; }";

/// What a launch gave one pointer argument.
pub(super) enum Extent {
    Buffer(cl_mem),
    LocalBytes(usize),
}

pub(super) struct OclgrindReporter {
    folder: PathBuf,
    program: String,
    info: KernelInfo,
    asking: Kernel,
    answer: Buffer<u64>,
    /// Its own, so that asking runs none of the caller's commands.
    queue: CommandQueue,
}

impl OclgrindReporter {
    /// `None` unless the command is listening.
    pub fn new(loaded: &OnDevice, info: &KernelInfo) -> Option<Self> {
        let folder = notes::folder()?;
        let (device, context) = (&loaded.request.handle, loaded.request.handle.context.raw());
        let built = device.build_source(ASKING, &[]).ok()?;
        // SAFETY: the device is the context's, and the buffer is made from no host memory.
        let (queue, answer) = unsafe {
            let queue = CommandQueue::new(create_command_queue(context, device.id(), 0).ok()?, 1);
            let answer = create_buffer(context, CL_MEM_READ_WRITE, 8, ptr::null_mut()).ok()?;
            (queue, Buffer::new(answer))
        };
        Some(Self {
            folder,
            program: notes::file_name(loaded.request.resolved.digest),
            info: *info,
            asking: built.kernel("address_of", loaded.request.quirks()).ok()?,
            answer,
            queue,
        })
    }

    /// `extents` come with their arguments' indices.
    #[cold]
    pub fn report_when_ended(&self, launch: &Event, extents: &[(u32, Extent)]) {
        let note = Note::Launched {
            program: self.program.clone(),
            kernel: self.info.name.into(),
            regions: extents
                .iter()
                .filter_map(|(index, extent)| self.region(*index, extent))
                .collect(),
        };
        let pending = Box::into_raw(Box::new((note, self.folder.clone())));
        // If this fails, the note is leaked and never sent.
        let _ = set_event_callback(launch.get(), CL_COMPLETE, send, pending.cast());
    }

    fn region(&self, index: u32, extent: &Extent) -> Option<Region> {
        let (address, bytes) = match *extent {
            Extent::Buffer(buffer) => {
                let bytes = get_mem_object_info(buffer, CL_MEM_SIZE).ok()?.to_size();
                (Some(self.address_of(buffer)?), bytes)
            }
            Extent::LocalBytes(bytes) => (None, bytes),
        };
        Some(Region {
            argument: self.info.args.get(index as usize)?.name.into(),
            address,
            bytes: bytes as u64,
        })
    }

    fn address_of(&self, buffer: cl_mem) -> Option<u64> {
        let (kernel, mut address) = (self.asking.raw(), [0]);
        // SAFETY: the launcher's lock is held, and the kernel writes only the answer's one number.
        unsafe {
            for (index, memory) in [(0, buffer), (1, self.answer.get())] {
                set_kernel_arg(
                    kernel,
                    index,
                    size_of::<cl_mem>(),
                    ptr::from_ref(&memory).cast(),
                )
                .ok()?;
            }
            let asked = enqueue_nd_range_kernel(
                self.queue.get(),
                kernel,
                1,
                ptr::null(),
                &1,
                &1,
                0,
                ptr::null(),
            );
            drop(Event::new(asked.ok()?));
            self.queue
                .enqueue_read_buffer(&self.answer, CL_BLOCKING, 0, &mut address, &[])
                .ok()?;
        }
        Some(address[0])
    }
}

extern "C" fn send(_: cl_event, _: i32, pending: *mut c_void) {
    // SAFETY: this is the box from `report_when_ended`, and a driver calls back once.
    let (note, folder) = *unsafe { Box::<(Note, PathBuf)>::from_raw(pending.cast()) };
    note.send(&folder);
}
