const FOLDER: &str = "recorded";
static SHIPPED: clbake::Bundle = clbake::cl_bundle!(FOLDER);

fn main() {}
