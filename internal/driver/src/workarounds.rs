//! A built program as its source describes it, whatever a driver's quirks.

use crate::calls::{Built, DeviceInContext, DriverError, Kernel};
use crate::quirks::Quirks;
use cl3::error_codes::CL_INVALID_KERNEL_NAME;

impl DeviceInContext {
    /// Runs `build`, so that the driver can be asked about the program.
    ///
    /// A program from source has every device of its context, and one from a binary only those that
    /// are named. So where it matters, the compile is in a private context, and its binary is brought here.
    pub fn compile(
        &self,
        quirks: &Quirks,
        options: &[String],
        build: impl Fn(&Self) -> Result<Built, DriverError>,
    ) -> Result<Built, DriverError> {
        if quirks.needs_every_device_built
            && self.context.devices().len() > 1
            && let Ok(alone) = Self::alone(self.id())
            && let Ok(carried) = build(&alone)?.carry_to(self, options)
        {
            return Ok(carried);
        }
        build(self)
    }
}

impl Built {
    /// A second program to ask, if the driver cannot be asked about this one.
    fn stand_in(&self, quirks: &Quirks) -> Result<Option<Self>, DriverError> {
        if !quirks.needs_every_device_built || !self.has_unbuilt_device() {
            return Ok(None);
        }
        self.build_again(&DeviceInContext::alone(self.device.id())?)
            .map(Some)
    }

    pub fn kernel_names(&self, quirks: &Quirks) -> Result<Vec<String>, DriverError> {
        if let Some(stand_in) = self.stand_in(quirks)? {
            return stand_in.kernel_names(quirks);
        }
        let listed = self.listed_kernels()?;
        let mut source = None;
        let mut names = Vec::new();
        for name in &listed {
            if quirks.phantom_kernels.contains(&&**name) {
                continue;
            }
            let stripped = name.strip_prefix(quirks.renaming_prefix).unwrap_or(name);
            // A program may choose such a name itself.
            let is_renamed = stripped != name
                && !listed.iter().any(|other| other == stripped)
                && !has_word(source.get_or_insert_with(|| self.source()), name);
            names.push(if is_renamed { stripped } else { name }.into());
        }
        Ok(names)
    }

    /// Whether there is a kernel of this very name, which [`Self::kernel_names`] takes for a renamed
    /// one where the program has no source.
    pub fn has_prefixed_kernel(&self, name: &str, quirks: &Quirks) -> bool {
        !quirks.renaming_prefix.is_empty()
            && name.starts_with(quirks.renaming_prefix)
            && self
                .listed_kernels()
                .unwrap_or_default()
                .iter()
                .any(|listed| listed == name)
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
        if let Some(stand_in) = self.stand_in(quirks)? {
            return stand_in.into_binary();
        }
        if quirks.reading_compiles && self.has_variables() {
            // PoCL would take the variables for initialised, and never run their initialisers.
            return self.build_again(&self.device)?.into_binary();
        }
        self.read_binary()
    }
}

fn has_word(text: &str, word: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.any(|found| found == word)
}
