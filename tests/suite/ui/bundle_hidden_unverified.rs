fn forge(embedded: &'static clbake::__private::EmbeddedBundle) -> clbake::Bundle {
    clbake::__private::bundle(embedded)
}

fn main() {}
