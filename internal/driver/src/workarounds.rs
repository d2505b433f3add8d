//! A built program as its source describes it, whatever a driver's quirks.

use crate::calls::{Built, DriverError, Kernel};
use crate::quirks::Quirks;
use cl3::error_codes::CL_INVALID_KERNEL_NAME;

impl Built {
    pub fn kernel_names(&self, quirks: &Quirks) -> Result<Vec<String>, DriverError> {
        let mut names = Vec::new();
        for name in self.listed_kernels()? {
            if !quirks.phantom_kernels.contains(&&*name) {
                names.push(
                    name.strip_prefix(quirks.renaming_prefix)
                        .unwrap_or(&name)
                        .into(),
                );
            }
        }
        Ok(names)
    }

    pub fn kernel(&self, name: &str, quirks: &Quirks) -> Result<Kernel, DriverError> {
        match self.create_kernel(name) {
            Err(error) if error.code == CL_INVALID_KERNEL_NAME => {
                self.create_kernel(&format!("{}{name}", quirks.renaming_prefix))
            }
            created => created,
        }
    }

    /// The driver's binary for this device, read so that this program stays as it is. May be empty.
    pub fn binary(&self, quirks: &Quirks) -> Result<Vec<u8>, DriverError> {
        if quirks.reading_compiles && self.has_variables() {
            // PoCL would take the variables for initialised, and never run their initialisers.
            return self.build_again()?.into_binary();
        }
        self.read_binary()
    }
}
