//! Under `cargo clbake test`, hands that command each loaded program's files. Oclgrind knows a line's
//! number, and not its text.

use crate::on_device::OnDevice;
use clbake_data::wire::Wire;
use clbake_driver::notes::{self, Note};
use clbake_entry::publish;

pub fn report_if_asked(loaded: &OnDevice) {
    let Some(folder) = notes::folder() else {
        return;
    };
    let program = &loaded.request.resolved;
    let mut files = program.files();
    if let Some(text) = &program.generated
        && let Ok(whole) = files.clone().with_generated(text)
    {
        files = whole;
    }
    let name = notes::file_name(program.digest);
    if publish(
        &folder.join(&name),
        &(loaded.kernel_names.clone(), files).to_bytes(),
    )
    .is_ok()
    {
        Note::Loaded(name).send(&folder);
    }
}
