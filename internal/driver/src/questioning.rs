//! Lets the C front end question a live driver, with neither knowing the other.

use crate::calls::{Built, DeviceInContext, DriverError};
use crate::quirks::Quirks;
use clbake_data::{BuiltProgram, Compiled, ReportedKernel};

impl DeviceInContext {
    /// Builds `text` from source, for a check of its types.
    pub fn try_source(
        &self,
        quirks: &Quirks,
        text: &str,
        options: &[String],
    ) -> Compiled<Built, DriverError> {
        match self.compile(quirks, options, |device| device.build_source(text, options)) {
            Ok(built) => match built.kernel_names(quirks) {
                Ok(names) => Compiled::Built(built, Some(names)),
                Err(error) => Compiled::Broken(error),
            },
            Err(error) if error.rejects_source() => {
                let log = error.log.clone();
                Compiled::Rejected(error, log)
            }
            Err(error) => Compiled::Broken(error),
        }
    }
}

pub struct Questioned<'a> {
    pub built: &'a Built,
    pub quirks: &'a Quirks,
}

impl BuiltProgram for Questioned<'_> {
    type Error = DriverError;

    fn kernel_names(&self) -> Result<Vec<String>, DriverError> {
        self.built.kernel_names(self.quirks)
    }

    fn report(&self, name: String) -> Result<ReportedKernel, DriverError> {
        let kernel = self.built.kernel(&name, self.quirks)?;
        Ok(ReportedKernel {
            name,
            arg_count: kernel.arg_count(),
            work_group: kernel.required_work_group(self.built.device.id()),
        })
    }

    fn creating_compiles(&self) -> bool {
        self.quirks.creating_compiles
    }

    fn kernel_names_in(&self, text: &str, options: &[String]) -> Option<Vec<String>> {
        match self.built.device.try_source(self.quirks, text, options) {
            Compiled::Built(_, names) => names,
            _ => None,
        }
    }
}
