//! One program for one device, and the cache that it may use.

use crate::driver_variables::DriverVariables;
use crate::error::Error;
use crate::resolved::ResolvedProgram;
use clbake_data::Digest;
use clbake_driver::{
    Built, CacheSettings, CrashGuard, DeviceInContext, DriverError, Loading, Quirks, Rank, Risk,
    Store, Vendor, vendor,
};
use clbake_entry::{
    Device, Entry, Header, Key, Miss, Reach, Target, parse_choice, record_folder, variable,
};
use clbake_source::{Judgement, Spliced, TypeCheck};
use std::path::PathBuf;
use std::sync::Arc;

const EMBEDDED_VARIABLE: &str = "CLBAKE_EMBEDDED";
const SPECIALISE_VARIABLE: &str = "CLBAKE_SPECIALISE";

/// What the caller's code has set. The environment fills in the rest.
#[derive(Clone, Default)]
pub struct LoadSettings {
    pub cache: CacheSettings,
    pub uses_embedded: Option<bool>,
    pub specialises: Option<bool>,
}

#[derive(Clone)]
pub struct Request {
    pub handle: DeviceInContext,
    pub device: Device,
    pub vendor: &'static Vendor,
    pub variables: DriverVariables,
    pub resolved: ResolvedProgram,
    pub key: Key,
    pub store: Result<Store, Miss>,
    pub uses_embedded: bool,
    /// Whether no other route may serve.
    pub requires_embedded: bool,
    pub specialises: bool,
    /// Where to record the program, once it is loaded.
    pub record_into: Option<PathBuf>,
    /// What to keep the generated text under, once the program is loaded.
    pub text_to_store: Option<Digest>,
}

#[derive(Clone, Copy, PartialEq)]
enum EmbeddedUse {
    On,
    Off,
    Require,
}

impl EmbeddedUse {
    fn chosen(from_code: Option<bool>) -> Result<Self, Error> {
        let choices = [
            ("on", Self::On),
            ("off", Self::Off),
            ("require", Self::Require),
        ];
        let by_variable = variable(None, EMBEDDED_VARIABLE, |text| parse_choice(text, &choices));
        match (from_code, by_variable) {
            (Some(false), _) => Ok(Self::Off),
            (Some(true), Ok(Some(Self::Require))) => Ok(Self::Require),
            (Some(true), _) => Ok(Self::On),
            (None, chosen) => Ok(chosen.map_err(Error::input)?.unwrap_or(Self::On)),
        }
    }
}

impl Request {
    pub fn new(
        resolved: ResolvedProgram,
        handle: DeviceInContext,
        device: Device,
        settings: &LoadSettings,
    ) -> Result<Self, Error> {
        let cache = settings.cache.or_environment().map_err(Error::input)?;
        let on_or_off = |text: &str| parse_choice(text, &[("on", true), ("off", false)]);
        let embedded = EmbeddedUse::chosen(settings.uses_embedded)?;
        let specialises =
            variable(settings.specialises, SPECIALISE_VARIABLE, on_or_off).map_err(Error::input)?;
        let vendor = vendor::of(&device.identity);
        let mut variables = DriverVariables::default();
        if !device.code_variables.is_empty() {
            variables = DriverVariables::read(&vendor.quirks);
        }
        Ok(Self {
            handle,
            vendor,
            key: device.identity.key(resolved.digest),
            device,
            resolved,
            store: variables
                .allow_stored_code()
                .and_then(|()| Store::open(&cache)),
            variables,
            uses_embedded: embedded != EmbeddedUse::Off,
            requires_embedded: embedded == EmbeddedUse::Require,
            record_into: record_folder(),
            text_to_store: None,
            specialises: specialises.unwrap_or(false),
        })
    }

    pub fn set_generated(&mut self, text: Option<Arc<str>>) {
        if text.is_some() {
            self.resolved.set_generated(text);
            self.key = self.device.identity.key(self.resolved.digest);
        }
    }

    /// For an entry of this program on this device.
    pub fn header(&self) -> Header {
        let program = &self.resolved;
        let target = Target::Device(self.device.identity.clone());
        Header::new(
            &program.name,
            target,
            &program.options,
            program.defines.pairs(),
        )
    }

    pub fn quirks(&self) -> &'static Quirks {
        &self.vendor.quirks
    }

    pub fn loading(&self) -> &'static dyn Loading {
        match self.vendor.loading.specialising() {
            Some(loading) if self.specialises => loading,
            _ => self.vendor.loading,
        }
    }

    /// The SPIR-V, if there is any and the device takes it.
    pub fn usable_il(&self) -> Option<&[u8]> {
        let il = self.resolved.il.as_deref()?;
        self.handle.takes_il().then_some(il)
    }

    pub fn build_source(
        &self,
        source: &Spliced,
    ) -> Result<(Built, Option<Judgement>), DriverError> {
        let requires = self.resolved.requires();
        let options = &self.resolved.options;
        TypeCheck::new(source, options, &requires)
            .compile(|text| self.handle.try_source(self.quirks(), text, options))
    }

    pub fn can_compile(&self) -> bool {
        self.resolved.has_source() || self.usable_il().is_some()
    }

    pub fn rank(&self, target: &Target, reach: &Reach) -> Result<Rank, Miss> {
        self.vendor.rank(target, reach, &self.device)
    }

    pub fn crash_guard(&self, risk: Risk) -> CrashGuard {
        match &self.store {
            Ok(store) => store.crash_guard(self.key, risk),
            Err(_) => CrashGuard::forgetful(risk),
        }
    }

    /// Every entry is built here, so that none reaches a device that it does not fit.
    pub fn build_entry(&self, entry: &Entry) -> Result<Built, Miss> {
        self.variables.allow_stored_code()?;
        self.rank(&entry.header.target, &entry.header.reach)?;
        self.device
            .check_installation(entry.header.installation.as_deref())?;
        entry.check_compiler()?;
        // SAFETY: the entry fits.
        unsafe { self.loading().load(entry, &self.handle) }
    }

    /// For an entry that cannot be replaced, of a program that can be compiled instead.
    pub fn build_fixed(&self, entry: &Entry) -> Result<Built, Miss> {
        let risk = Risk::LoadingFixed(entry.payload_checksum);
        self.crash_guard(risk).run(|| self.build_entry(entry))
    }
}
