//! One program for one device, and the cache that it may use.

use crate::handles::retain;
use crate::resolved::{Generated, ResolvedProgram};
use crate::{AsContext, Builder, Error};
use clbake_driver::{Built, DeviceInContext, Identity, Key, Miss, Store};
use opencl3::device::Device;
use opencl3::types::cl_device_id;

pub struct Request {
    pub target: DeviceInContext,
    pub identity: Identity,
    pub resolved: ResolvedProgram,
    pub key: Key,
    pub store: Result<Store, Miss>,
}

impl Request {
    fn new(
        builder: &Builder,
        target: DeviceInContext,

        generated: Generated,
    ) -> Result<Self, Error> {
        let resolved = ResolvedProgram::new(
            builder,
            Some((&Device::new(target.id()), target.index)),
            generated,
        )?;
        let identity = Identity::of(target.id()).map_err(Error::driver)?;
        let store = Store::open(&builder.cache.or_environment().map_err(Error::input)?);
        Ok(Self {
            target,
            key: identity.key(resolved.digest),
            identity,
            resolved,
            store,
        })
    }

    pub fn all(builder: &Builder, context: &impl AsContext) -> Result<Vec<Self>, Error> {
        let generated = Generated::default();
        retain(context)?
            .with_each_device()
            .into_iter()
            .map(|target| Self::new(builder, target, generated.clone()))
            .collect()
    }

    /// `device` is used only once it is found among the context's own.
    pub fn on(
        builder: &Builder,
        context: &impl AsContext,
        device: cl_device_id,
    ) -> Result<Self, Error> {
        let target = retain(context)?.with_device(device).ok_or_else(|| {
            Error::input(format!(
                "cannot load `{}`: the device is not one of the context's",
                builder.name
            ))
        })?;
        Self::new(builder, target, Generated::default())
    }

    pub fn for_built(builder: &Builder, built: &Built) -> Result<Self, Error> {
        Self::new(builder, built.device.clone(), Generated::default())
    }
}
