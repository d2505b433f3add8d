static SHIPPED: clbake::Bundle = clbake::cl_bundle!(inline("kernel void k() {}"));

fn main() {}
