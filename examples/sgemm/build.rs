fn main() {
    clbake_build::precompile();
}
