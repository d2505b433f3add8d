fn main() {
    let dangling: clbake::opencl3::types::cl_event = std::ptr::dangling_mut();
    clbake::Gpu::open().unwrap().wait_for(&dangling).unwrap();
}
