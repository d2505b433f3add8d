//! Describes a program at run time.

mod candidates;
mod combinations;
mod generating;
mod recording;
mod resolving;
mod under_test;
mod vendors;

pub(crate) use candidates::{Candidate, describe_candidate};
pub(crate) use combinations::CombinationLoad;

use crate::bundle::Bundle;
use crate::declaration::{EmbeddedProgram, owned};
use crate::request::{LoadSettings, Request};
use crate::{AsContext, AsDevice, CacheMode, DefineValue, Error, Key, KeyPart, Program, load};
use clbake_driver::Built;
use clbake_entry::extensions::parse_extension;
use clbake_source::{
    DeclaredSize, Define, Defines, DriverOption, Input, KeyParts, Recording, Side, parse_option,
};
use opencl3::device::Device;
use opencl3::types::cl_program;
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use vendors::VendorSettings;

pub(crate) type DeviceValue = Arc<dyn Fn(&Device, usize) -> String + Send + Sync>;

/// A program made at run time. It goes through the same key, cache and errors as a declared one.
///
/// The driver gets the defines, then the functions, then the sources in the order given. A mistake
/// in any call is reported when the builder is used.
///
/// ```no_run
/// # fn load(context: &clbake::opencl3::context::Context) -> Result<(), clbake::Error> {
/// let program = clbake::Builder::new("combine")
///     .define("T", "float")
///     .function("T op(T a, T b)", "return a + b;")
///     .source("kernel void combine(global T *x) { x[0] = op(x[0], x[1]); }")
///     .load(context)?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Builder {
    pub(crate) name: String,
    pub(crate) declaration: Option<&'static EmbeddedProgram>,
    /// What it starts from, if it came out of a bundle.
    recorded: Option<Arc<Recording>>,
    bundles: Vec<Bundle>,
    pub(crate) defines: Defines,
    /// The defines of `tune` that the caller has not set.
    left_to_tuning: Vec<&'static str>,
    pub(crate) device_defines: Vec<(Define, DeviceValue)>,
    pub(crate) functions: Vec<(String, String)>,
    pub(crate) sources: Vec<Input>,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) include_dirs: Vec<PathBuf>,
    pub(crate) options: Vec<String>,
    requires: Vec<String>,
    local_sizes: Vec<DeclaredSize>,
    vendors: BTreeMap<&'static str, VendorSettings>,
    pub(crate) il: Option<Arc<[u8]>>,
    pub(crate) key_parts: KeyParts,
    pub(crate) generator: Option<Arc<dyn Fn() -> String + Send + Sync>>,
    source_version: Option<String>,
    pub(crate) settings: LoadSettings,
    pub(crate) mistakes: Vec<String>,
}

/// Describing the program.
impl Builder {
    /// An empty program. `name` is for messages, and is part of the key only where the source is not.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            declaration: None,
            recorded: None,
            bundles: Vec::new(),
            defines: Defines::default(),
            left_to_tuning: Vec::new(),
            device_defines: Vec::new(),
            functions: Vec::new(),
            sources: Vec::new(),
            headers: Vec::new(),
            include_dirs: Vec::new(),
            options: Vec::new(),
            requires: Vec::new(),
            local_sizes: Vec::new(),
            vendors: BTreeMap::new(),
            il: None,
            key_parts: Vec::new(),
            generator: None,
            source_version: None,
            settings: LoadSettings::default(),
            mistakes: Vec::new(),
        }
    }

    pub(crate) fn seeded(declaration: &'static EmbeddedProgram) -> Self {
        let mut builder = Self {
            declaration: Some(declaration),
            options: owned(declaration.options),
            ..Self::new(declaration.name)
        };
        for (name, value) in declaration.defines {
            builder = builder.define(name, value);
        }
        for vendor in declaration.vendors {
            for (name, value) in vendor.defines {
                builder = builder.vendor_define(vendor.name, name, value);
            }
            builder.vendors.entry(vendor.name).or_default().options = owned(vendor.options);
        }
        let tuned = declaration.candidates.first().copied().unwrap_or_default();
        builder.left_to_tuning = tuned.iter().map(|(head, _)| *head).collect();
        builder
    }

    fn apply<T>(
        mut self,
        checked: Result<T, impl fmt::Display>,
        add: impl FnOnce(&mut Self, T),
    ) -> Self {
        match checked {
            Ok(value) => add(&mut self, value),
            Err(mistake) => self.mistakes.push(mistake.to_string()),
        }
        self
    }

    fn set_define(&mut self, define: Define) {
        self.pin(&define);
        self.device_defines
            .retain(|(known, _)| known.name() != define.name());
        for vendor in self.vendors.values_mut() {
            vendor.defines.remove(define.name());
        }
        self.defines.set(define);
    }

    /// Defines a macro, replacing any of that name, a vendor's too. The name may be function-like: `"SQ(x)"`.
    pub fn define(self, name: &str, value: impl DefineValue) -> Self {
        self.apply(Define::new(name, &value.spell()), Self::set_define)
    }

    /// Defines a macro whose value depends on the device and its index in the context.
    pub fn define_per_device<V: DefineValue>(
        self,
        name: &str,
        value: impl Fn(&Device, usize) -> V + Send + Sync + 'static,
    ) -> Self {
        let spell: DeviceValue = Arc::new(move |device, index| value(device, index).spell());
        self.apply(Define::new(name, ""), |builder, head| {
            builder.pin(&head);
            builder.device_defines.push((head, spell));
        })
    }

    /// Adds a function, before all sources.
    pub fn function(mut self, signature: impl Into<String>, body: impl Into<String>) -> Self {
        self.functions.push((signature.into(), body.into()));
        self
    }

    /// Adds OpenCL C text.
    pub fn source(mut self, text: impl Into<String>) -> Self {
        self.sources.push(Input::Text(
            format!("<source {}>", self.sources.len() + 1),
            text.into(),
        ));
        self
    }

    /// Adds a file, which is read at each load. Its content counts in the key; its location does not.
    pub fn file(self, path: impl AsRef<Path>) -> Self {
        self.apply(absolute(path.as_ref()), |builder, path| {
            builder.sources.push(Input::Path(path))
        })
    }

    /// Adds a header that `#include "name"` finds, replacing any of that name.
    pub fn header(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        let name = name.into();
        self.headers.retain(|(known, _)| *known != name);
        self.headers.push((name, text.into()));
        self
    }

    /// Adds a folder in which includes are searched.
    pub fn include_dir(self, path: impl AsRef<Path>) -> Self {
        self.apply(absolute(path.as_ref()), |builder, path| {
            builder.include_dirs.push(path)
        })
    }

    /// Adds one driver option. `-D` and `-I` act as [`define`](Self::define) and [`include_dir`](Self::include_dir).
    pub fn option(mut self, option: impl AsRef<str>) -> Self {
        match parse_option(option.as_ref()) {
            Ok(DriverOption::IncludeDir(folder)) => self.include_dir(folder),
            Ok(DriverOption::Define(define)) => {
                self.set_define(define);
                self
            }
            Ok(DriverOption::Flag(flag)) => {
                self.options.push(flag);
                self
            }
            Err(mistake) => self.apply(Err(mistake), |_, ()| {}),
        }
    }

    /// The twin of the field `requires`. A load on a device without the extension is an error, and
    /// a [`Bundle`] owes such devices no code.
    pub fn requires(self, extension: &str) -> Self {
        self.apply(parse_extension(extension), |builder, extension| {
            builder.requires.push(extension)
        })
    }

    /// The twin of one item of the field `local_sizes`, for every kernel. A [`Bundle`] finishes code
    /// for it, and typed launches prefer it to their declaration's.
    pub fn local_size<const D: usize>(self, size: [usize; D]) -> Self {
        const {
            assert!(
                D >= 1 && D <= 3,
                "a local size has one, two or three numbers"
            )
        };
        let declared = DeclaredSize {
            kernel: None,
            sides: size.map(Side::Number).into(),
        };
        let checked = match declared.with_values(|_| Ok(1)) {
            _ if size.contains(&0) => Err("a local size cannot be zero".into()),
            checked => checked.map_err(|mistake| mistake.to_string()),
        };
        self.apply(checked, |builder, _| builder.local_sizes.push(declared))
    }

    /// Looks for this program's binaries in `bundle`, before the cache. Several bundles can be given.
    pub fn bundle(mut self, bundle: &Bundle) -> Self {
        self.bundles.push(*bundle);
        self
    }

    /// Gives the program as a SPIR-V module. Devices that take none use the sources, if there are any.
    pub fn il(self, module: impl AsRef<[u8]>) -> Self {
        const MAGIC: u32 = 0x0723_0203;
        let module = module.as_ref();
        let has_header = module.len() >= 20
            && [MAGIC.to_le_bytes(), MAGIC.to_be_bytes()]
                .iter()
                .any(|magic| module.starts_with(magic));
        let checked = if has_header && module.len() % 4 == 0 {
            Ok(module)
        } else {
            Err("the bytes given to `il` are not a SPIR-V module")
        };
        self.apply(checked, |builder, module| builder.il = Some(module.into()))
    }

    /// Adds a part to the key, for whatever else decides the program.
    pub fn key_part(mut self, part: impl KeyPart) -> Self {
        self.key_parts.push(part.frame());
        self
    }

    /// Adds a last source that `generate` makes. The text can include [headers](Self::header), but
    /// no other file.
    ///
    /// Every load calls `generate`, and its text is part of the key. To skip that call where the
    /// text is known already, give a [`source_version`](Self::source_version).
    pub fn source_on_miss(mut self, generate: impl Fn() -> String + Send + Sync + 'static) -> Self {
        self.generator = Some(Arc::new(generate));
        self
    }

    /// Promises that [`source_on_miss`](Self::source_on_miss) makes one text for this version, name,
    /// key parts and defines. A load then takes that text from a [`Bundle`] or the cache if it can.
    ///
    /// Change the version whenever you change the text. To check that, a debug build still calls the
    /// closure, as do `CLBAKE_RECORD` and `CLBAKE_EMBEDDED=require`, and other text is an error.
    pub fn source_version(mut self, version: impl Into<String>) -> Self {
        self.source_version = Some(version.into());
        self
    }

    /// The twin of `CLBAKE_EMBEDDED`: with `false`, no embedded binary is used, nor anything that was
    /// made from one. Like the settings below, it wins over its variable, but `true` leaves `require` in force.
    pub fn embedded(mut self, is_used: bool) -> Self {
        self.settings.uses_embedded = Some(is_used);
        self
    }

    /// The twin of `CLBAKE_SPECIALISE`. With `true`, PoCL compiles code for each local size that a
    /// launch has no declared or [saved](Program::save) code for, instead of running generic code.
    /// That launch waits, and a few kernels run faster. Other drivers are not affected.
    pub fn specialise(mut self, specialises: bool) -> Self {
        self.settings.specialises = Some(specialises);
        self
    }

    /// The twin of `CLBAKE_CACHE`.
    pub fn cache(mut self, mode: CacheMode) -> Self {
        self.settings.cache.mode = Some(mode);
        self
    }

    /// The twin of `CLBAKE_CACHE_DIR`.
    pub fn cache_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.settings.cache.dir = Some(folder.into());
        self
    }

    /// The twin of `CLBAKE_CACHE_SIZE`, in bytes.
    pub fn cache_size(mut self, bytes: u64) -> Self {
        self.settings.cache.limit = Some(bytes);
        self
    }

    /// The twin of `CLBAKE_CACHE_SHARED`. Whoever can write to the cache can run code in this process.
    pub fn cache_shared(mut self, shared: bool) -> Self {
        self.settings.cache.shared = Some(shared);
        self
    }
}

/// Reading the description back.
impl Builder {
    /// The program's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Each define's name and C text, sorted by name. Those per device or vendor are not among them.
    pub fn defines(&self) -> impl Iterator<Item = (&str, &str)> {
        self.defines
            .iter()
            .map(|define| (define.head(), define.value()))
    }

    /// Each function's signature and body.
    pub fn functions(&self) -> impl Iterator<Item = (&str, &str)> {
        self.functions
            .iter()
            .map(|(signature, body)| (&**signature, &**body))
    }

    /// The texts given to [`source`](Self::source).
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        self.sources.iter().filter_map(|source| {
            if let Input::Text(_, text) = source {
                Some(&**text)
            } else {
                None
            }
        })
    }

    /// The paths given to [`file`](Self::file), made absolute.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.sources.iter().filter_map(|source| {
            if let Input::Path(path) = source {
                Some(&**path)
            } else {
                None
            }
        })
    }

    /// Each header's name and text.
    pub fn headers(&self) -> impl Iterator<Item = (&str, &str)> {
        self.headers.iter().map(|(name, text)| (&**name, &**text))
    }

    /// The options that every driver gets.
    pub fn options(&self) -> impl Iterator<Item = &str> {
        self.options.iter().map(String::as_str)
    }

    /// The one string that a driver gets, without the defines per device or vendor.
    pub fn joined_source(&self) -> Result<String, Error> {
        let mut program = self.resolve(None, None)?;
        program.set_generated(self.generate());
        Ok(program.source()?.unwrap_or_default().text().into())
    }

    /// The key of this program on one device of `context`.
    pub fn key(&self, context: &impl AsContext, device: impl AsDevice) -> Result<Key, Error> {
        Ok(Key(self.request_on(context, device)?.key))
    }
}

/// Loading.
impl Builder {
    /// Loads the program on every device of `context`: embedded, else from the cache, else compiled.
    pub fn load(&self, context: &impl AsContext) -> Result<Program, Error> {
        self.load_reference(&|builder| builder.requests(context))
    }

    /// Loads the program on one device of `context`.
    pub fn load_on(
        &self,
        context: &impl AsContext,
        device: impl AsDevice,
    ) -> Result<Program, Error> {
        let device = device.as_raw_device();
        self.load_reference(&|builder| Ok(vec![builder.request_on(context, device)?]))
    }

    pub(crate) fn load_requests(&self, requests: Vec<Request>) -> Result<Program, Error> {
        for request in &requests {
            self.note_load(request);
        }
        let outcomes = load::on_each(requests);
        for loaded in outcomes.iter().filter_map(|one| one.loaded.as_ref().ok()) {
            self.record_if_asked(&loaded.request);
            generating::store_text(loaded);
            crate::oclgrind_sources::report_if_asked(loaded);
        }
        Program::new(&self.name, outcomes)
    }

    /// Whether every device of `context` has a sound binary, embedded or cached. Builds nothing.
    pub fn is_cached(&self, context: &impl AsContext) -> Result<bool, Error> {
        for candidate in self.candidates() {
            let requests = self.with_candidate(&candidate).requests(context)?;
            if requests
                .iter()
                .all(|one| load::known_dropout(one).is_none())
            {
                return Ok(requests.iter().all(load::has_binary));
            }
        }
        Ok(self.requests(context)?.iter().all(load::has_binary))
    }

    /// Builds a driver's raw binary on one device, and caches it under this builder's key.
    ///
    /// # Safety
    /// `binary` must be whole, and made by this device's driver for this program. clbake cannot
    /// verify it, and drivers crash on bad ones. An [`Entry`](crate::Entry) is safe to load.
    pub unsafe fn load_binary(
        &self,
        context: &impl AsContext,
        device: impl AsDevice,
        binary: &[u8],
    ) -> Result<Program, Error> {
        let request = self.request_on(context, device)?;
        // SAFETY: the caller vouches for the binary.
        Program::new(
            &self.name,
            vec![unsafe { load::from_binary(request, binary) }],
        )
    }

    /// Takes over a program that the caller built, and caches it under this builder's key. The
    /// caller keeps its own reference.
    ///
    /// # Safety
    /// `program` must be a live `cl_program`, and be the program that this builder's key stands for.
    pub unsafe fn adopt(&self, program: cl_program) -> Result<Program, Error> {
        // SAFETY: the caller vouches for the handle.
        let built = unsafe { Built::adopt(program) }.map_err(Error::driver)?;
        let (mut outcomes, generated) = (Vec::new(), OnceCell::new());
        for built in built {
            let request = self.request(built.device.clone(), &generated)?;
            outcomes.push(load::from_built(request, built));
        }
        Program::new(&self.name, outcomes)
    }
}

fn absolute(path: &Path) -> Result<PathBuf, Error> {
    std::path::absolute(path).map_err(|error| {
        Error::input(format!("cannot use the path {path:?}: {error}")).with_io(error)
    })
}

impl From<&Self> for Builder {
    fn from(builder: &Self) -> Self {
        builder.clone()
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let defines: Vec<_> = self.defines().collect();
        f.debug_struct("Builder")
            .field("name", &self.name)
            .field("defines", &defines)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
