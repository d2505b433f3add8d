//! A program that `cl_program!` declared.

use crate::declaration::EmbeddedProgram;
use crate::{AsContext, AsDevice, Builder, DefineValue, Error, KernelInfo, Program};
use std::fmt;

/// A declared program, with its sources and binaries embedded: the `PROGRAM` of a [`cl_program!`](crate::cl_program) module.
#[derive(Clone, Copy)]
pub struct Recipe(pub(crate) &'static EmbeddedProgram);

/// # Safety
/// The entries must be ones that the macro verified: a driver gets them as they are.
#[doc(hidden)]
pub const unsafe fn recipe(declaration: &'static EmbeddedProgram) -> Recipe {
    Recipe(declaration)
}

impl Recipe {
    /// Loads the program on every device of `context`: embedded, else from the cache, else from source.
    pub fn load(&self, context: &impl AsContext) -> Result<Program, Error> {
        self.builder().load(context)
    }

    /// Loads the program on one device of `context`.
    pub fn load_on(
        &self,
        context: &impl AsContext,
        device: impl AsDevice,
    ) -> Result<Program, Error> {
        self.builder().load_on(context, device)
    }

    /// This program with a define added or replaced. A declared value is still embedded, also where
    /// a vendor has a value of its own.
    pub fn define(&self, name: &str, value: impl DefineValue) -> Builder {
        self.builder().define(name, value)
    }

    /// A builder for each declared combination of defines that a device of `context` can load.
    /// [`Builder::defines`] tells its values, those of the device's vendor included.
    ///
    /// It leaves out other vendors' combinations, and those that require an extension which no device
    /// has. Some need not compile: the defaults without any of `define_sets`, and a common value on a
    /// vendor that replaces it. Each of those is loaded once here, and left out if that fails.
    /// So is each candidate of `tune`.
    ///
    /// ```no_run
    /// # fn run(gpu: &clbake::Gpu, blur: clbake::Recipe) -> Result<(), clbake::Error> {
    /// for builder in blur.combinations(gpu)? {
    ///     println!("{builder:?} is {}", builder.load(gpu)?.origin());
    /// }
    /// # Ok(()) }
    /// ```
    pub fn combinations(&self, context: &impl AsContext) -> Result<Vec<Builder>, Error> {
        self.builder().combinations(context)
    }

    /// A builder that starts from this program, to add to it or to set its cache.
    pub fn builder(&self) -> Builder {
        Builder::seeded(self.0)
    }

    /// The module's name, as `module::variant` for a variant.
    pub const fn name(&self) -> &'static str {
        self.0.name
    }

    /// The kernels, as read from the source. Needs no driver.
    pub const fn kernels(&self) -> &'static [KernelInfo] {
        self.0.kernels
    }
}

impl fmt::Debug for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Recipe").field(&self.name()).finish()
    }
}

impl From<Recipe> for Builder {
    fn from(recipe: Recipe) -> Self {
        recipe.builder()
    }
}

/// So that a slice of recipes is a list of programs.
impl From<&Recipe> for Builder {
    fn from(recipe: &Recipe) -> Self {
        recipe.builder()
    }
}
