static SHIPPED: clbake::Bundle = clbake::cl_bundle!(out_dir("recorded"));

fn main() {}
