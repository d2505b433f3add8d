#[derive(Clone, Copy)]
struct Reference(&'static u8);

impl clbake::__private::Plain for Reference {}

fn main() {
    println!("{}", clbake::__private::zeroed::<Reference>().0);
}
