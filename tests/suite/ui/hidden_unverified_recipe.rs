fn forge(unverified: &'static clbake::__private::EmbeddedProgram) -> clbake::Recipe {
    clbake::__private::recipe(unverified)
}

fn main() {}
