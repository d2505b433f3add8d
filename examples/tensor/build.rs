//! Records every variant, for `precompile()` to compile.

#[path = "src/variants.rs"]
mod variants;

use std::path::Path;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = Path::new(&std::env::var("OUT_DIR")?).join("recorded");
    for variant in variants::Variant::all() {
        variant.program().record(&folder)?;
    }
    clbake_build::precompile();
    Ok(())
}
