static SHIPPED: clbake::Bundle = clbake::cl_bundle!("recorded", "more");

fn main() {}
