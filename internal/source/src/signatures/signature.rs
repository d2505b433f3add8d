//! What a host needs to know to call a program's kernels.

use crate::{Aggregate, Enumeration, Space, Type};
use clbake_data::wire_struct;
use std::collections::{BTreeMap, HashMap, HashSet};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arg {
    pub name: String,
    /// As `clGetKernelArgInfo` spells it: by its typedef unless that is a pointer, with no qualifier.
    pub type_name: String,
    pub ty: Type,
}
wire_struct!(Arg {
    name,
    type_name,
    ty
});

impl Arg {
    pub fn space(&self) -> Space {
        match self.ty {
            Type::Pointer(space, _) => space,
            Type::Image(_) => Space::Global,
            _ => Space::Private,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kernel {
    pub name: String,
    pub args: Vec<Arg>,
    /// The comment above it, without its markers.
    pub comment: String,
    /// One for each argument. They are no part of `Arg`, since arguments are compared.
    pub arg_comments: Vec<String>,
    /// Its declaration, with macros expanded.
    pub declaration: String,
    /// From `reqd_work_group_size`.
    pub work_group: Option<[usize; 3]>,
    /// Whether some device, or some declared defines, may lack it.
    pub optional: bool,
    /// Whether another device or other defines let it write other arguments than `declaration` does.
    pub access_varies: bool,
    /// Why no typed launch can be made for it.
    pub unbound: Option<String>,
}
wire_struct!(Kernel {
    name,
    args,
    comment,
    arg_comments,
    declaration,
    work_group,
    optional,
    access_varies,
    unbound
});

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signatures {
    pub kernels: Vec<Kernel>,
    pub aggregates: BTreeMap<String, Aggregate>,
    /// One for each field, by the key of its aggregate. They are no part of `Field`, since keys hash that.
    pub field_comments: BTreeMap<String, Vec<String>>,
    pub enumerations: BTreeMap<String, Enumeration>,
    /// Whether a device's own macros could change any of this.
    pub depends_on_device: bool,
}
wire_struct!(Signatures {
    kernels,
    aggregates,
    field_comments,
    enumerations,
    depends_on_device
});

impl Signatures {
    /// Adds another reading of the same program. A kernel that only one of them has is optional.
    pub fn merge(&mut self, other: Self) {
        let names = |kernels: &[Kernel]| -> HashSet<String> {
            kernels.iter().map(|kernel| kernel.name.clone()).collect()
        };
        let ours = names(&self.kernels);
        let theirs = names(&other.kernels);
        let by_name: HashMap<&str, &Kernel> = other
            .kernels
            .iter()
            .map(|kernel| (&*kernel.name, kernel))
            .collect();
        for kernel in &mut self.kernels {
            if let Some(other) = by_name.get(&*kernel.name) {
                let is_same = kernel.declaration == other.declaration && !other.access_varies;
                kernel.access_varies |= !is_same && kernel.written_args() != other.written_args();
            }
        }
        for kernel in other.kernels {
            if !ours.contains(&kernel.name) {
                self.kernels.push(kernel);
            }
        }
        for kernel in &mut self.kernels {
            kernel.optional |= !(ours.contains(&kernel.name) && theirs.contains(&kernel.name));
        }
        self.aggregates.extend(other.aggregates);
        self.field_comments.extend(other.field_comments);
        self.enumerations.extend(other.enumerations);
        self.depends_on_device |= other.depends_on_device;
        self.drop_unused_types();
    }

    pub(crate) fn drop_unused_types(&mut self) {
        let args = self.kernels.iter().flat_map(|kernel| &kernel.args);
        self.keep_types_of(args.map(|arg| arg.ty.clone()).collect());
    }

    /// Drops the structs, unions and enums that none of `pending` holds or points to.
    pub(crate) fn keep_types_of(&mut self, mut pending: Vec<Type>) {
        let mut used = HashSet::new();
        while let Some(ty) = pending.pop() {
            if let (Type::Aggregate(key) | Type::Enumeration(key), _) = ty.innermost()
                && used.insert(key.clone())
                && let Some(aggregate) = self.aggregates.get(key)
            {
                pending.extend(aggregate.fields.iter().map(|field| field.ty.clone()));
            }
        }
        keep_only(&mut self.aggregates, &used);
        keep_only(&mut self.field_comments, &used);
        keep_only(&mut self.enumerations, &used);
    }
}

/// Not `retain`, which takes as long to compile as all the rest of a map.
fn keep_only<T>(types: &mut BTreeMap<String, T>, used: &HashSet<String>) {
    let all = std::mem::take(types).into_iter();
    types.extend(all.filter(|(key, _)| used.contains(key)));
}
