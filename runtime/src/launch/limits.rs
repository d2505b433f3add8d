//! Whether a device can launch every kernel of a candidate of `tune`.

use super::ready::{Ready, learn_true_limit};
use super::sizing::items_in;
use crate::declaration::EmbeddedProgram;
use crate::{Error, ErrorKind, Program};

pub fn check_limits(program: &Program, declaration: &'static EmbeddedProgram) -> Result<(), Error> {
    for loaded in program.devices() {
        for info in declaration
            .kernels
            .iter()
            .filter(|info| loaded.has_kernel(info.name))
        {
            let mut ready = Ready::new(loaded, declaration, info)?;
            if ready
                .sizing
                .required
                .is_some_and(|size| items_in(size) > ready.sizing.most_items)
            {
                learn_true_limit(&mut ready.sizing, loaded, info.name);
            }
            if let Some(excess) = ready.demands.excess().or_else(|| ready.sizing.excess()) {
                let message = format!("`{}` cannot be launched: {excess}", info.name);
                return Err(Error::new(ErrorKind::Unsupported, message).dropout());
            }
        }
    }
    Ok(())
}
