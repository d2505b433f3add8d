//! A build script as a program. Cargo builds real ones only for the host, so this is how one gets to
//! run on an emulated system.

fn main() {
    clbake_build::precompile();
}
