//! Everything about a declared program that can be known without a driver.

mod named;
mod sources;
mod tuning;
mod unread;

use crate::out_dir::text_name;
use crate::{Blame, Spec, StampChecker};
use clbake_data::{Diagnostic, Digest, LocalSizes, wire_struct};
use clbake_source::{
    Constant, Exports, GroupUse, Kernel, ProbedPaths, Scalar, Signatures, Tree, Type,
    read_signatures,
};
use sources::Sources;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Combinations whose kernels are read. A kernel that only a later one has stays reachable by name.
const MAX_READINGS: usize = 32;

#[derive(Clone, Debug)]
pub struct AnalysedFile {
    pub name: String,
    pub first_name: String,
    pub path: Option<PathBuf>,
    /// The name of its copy in `OUT_DIR`.
    pub copy: String,
}
wire_struct!(AnalysedFile {
    name,
    first_name,
    path,
    copy
});

#[derive(Clone, Debug)]
pub struct SourceAnalysis {
    pub files: Vec<AnalysedFile>,
    /// The tree, without its files.
    pub arrangement: Tree,
    pub tree_digest: Digest,
    /// One for each combination of defines.
    pub digests: Vec<Digest>,
    /// Also one for each combination.
    pub local_sizes: Vec<LocalSizes>,
    /// For each combination, whether each kernel of `signatures` does the same at any local size.
    pub ignores_group: Vec<Vec<bool>>,
    pub exports: Exports,
    /// The combinations that are not known to agree with `exports`.
    pub unread_exports: Vec<usize>,
    /// For each combination. An optional one may have none.
    pub constants: Vec<Vec<Constant>>,
    pub signatures: Signatures,
    /// The combination that the signatures were typed from.
    pub typed: usize,
    /// The candidates of `tune` that reach an `#error`. None is compiled, and what is said of one here is a rival's.
    pub stopped: Vec<usize>,
    /// The pointer arguments whose vectors differ in width between candidates: each kernel's name, and the place.
    pub any_width: Vec<(String, usize)>,
    pub probed: ProbedPaths,
    pub warnings: Vec<String>,
}
wire_struct!(SourceAnalysis {
    files,
    arrangement,
    tree_digest,
    digests,
    local_sizes,
    ignores_group,
    exports,
    unread_exports,
    constants,
    signatures,
    typed,
    stopped,
    any_width,
    probed,
    warnings
});

pub enum Analysed {
    Sound(Box<SourceAnalysis>, Tree),
    Faulty(Vec<(Blame, Diagnostic)>, ProbedPaths),
}

impl SourceAnalysis {
    pub fn take(spec: &Spec, root: &Path, out_dir: Option<&Path>) -> Analysed {
        let Sources {
            tree,
            tree_digest,
            digests,
            probed,
        } = match Sources::read(spec, root, out_dir) {
            Ok(sources) => sources,
            Err((mistakes, probed)) => return Analysed::Faulty(mistakes, probed),
        };
        let stopped = tuning::stopped(spec, &tree);
        let spec = &tuning::readable(spec, &stopped);
        let any_width = match tuning::check(spec, &tree) {
            Ok(any_width) => any_width,
            Err(mistakes) => return Analysed::Faulty(mistakes, probed),
        };
        let (signatures, typed) = match signatures(spec, &tree) {
            Ok(read) => read,
            Err(diagnostic) => {
                return Analysed::Faulty(vec![(Blame::Source(0), diagnostic)], probed);
            }
        };
        let named = (
            named::local_sizes(spec, &tree),
            named::exports(spec, &tree),
            named::constants(spec, &tree),
        );
        let (local_sizes, (exports, unread_exports), constants) = match named {
            (Ok(local_sizes), Ok(exports), Ok(constants)) => (local_sizes, exports, constants),
            (local_sizes, exports, constants) => {
                let mistakes = [local_sizes.err(), exports.err(), constants.err()];
                return Analysed::Faulty(
                    mistakes.into_iter().flatten().flatten().collect(),
                    probed,
                );
            }
        };
        let files = tree.files.values().map(|file| AnalysedFile {
            name: file.name.clone(),
            first_name: file.first_name.clone(),
            path: file.path.clone(),
            copy: text_name(&file.text),
        });
        let mut warnings = vendors_warnings(spec, &tree, &signatures, typed);
        warnings.extend(spec.warnings_of_limit(&tree.sources.join(", ")));
        warnings.extend(unread::warnings(spec, &tree));
        let analysis = Self {
            files: files.collect(),
            arrangement: Tree {
                files: Default::default(),
                ..tree.clone()
            },
            tree_digest,
            digests,
            warnings,
            local_sizes,
            ignores_group: ignores_group(spec, &tree, &signatures),
            exports,
            unread_exports,
            constants,
            signatures,
            typed,
            stopped,
            any_width,
            probed,
        };
        Analysed::Sound(Box::new(analysis), tree)
    }

    /// The kernels as typed launches take them: where a vector's width varies, with a pointer to its scalar.
    pub fn launched_kernels(&self) -> Vec<Kernel> {
        let mut kernels = self.signatures.kernels.clone();
        for (name, index) in &self.any_width {
            let kernel = kernels.iter_mut().find(|kernel| kernel.name == *name);
            if let Some(arg) = kernel.and_then(|kernel| kernel.args.get_mut(*index))
                && let Some((space, scalar)) = tuning::scalar_behind(&arg.ty)
            {
                arg.ty = Type::Pointer(space, Box::new(Type::Scalar(scalar)));
            }
        }
        kernels
    }

    /// The C type of each of the spec's `constants`.
    pub fn constant_types(&self) -> Vec<Scalar> {
        let first = self.constants.iter().find(|values| !values.is_empty());
        first
            .into_iter()
            .flatten()
            .map(|value| value.scalar())
            .collect()
    }

    /// False also for a kernel whose signature was not read.
    pub fn depends_on_group(&self, combination: usize, kernel: &str) -> bool {
        let mut kernels = self
            .signatures
            .kernels
            .iter()
            .zip(&self.ignores_group[combination]);
        kernels.any(|(known, ignores)| !ignores && known.name == kernel)
    }

    pub fn is_fresh(&self, files: &mut StampChecker) -> bool {
        self.probed.iter().all(|stamp| files.is_fresh(stamp))
    }
}

fn read(spec: &Spec, tree: &Tree, combination: usize) -> Result<Signatures, Diagnostic> {
    let program = tree.splice(&spec.combinations[combination])?;
    read_signatures(&program, &spec.assumptions(combination), None)
}

fn signatures(spec: &Spec, tree: &Tree) -> Result<(Signatures, usize), Diagnostic> {
    let (mut signatures, mut typed) = (read(spec, tree, 0)?, 0);
    let names_unknown_type = |kernel: &Kernel| {
        kernel.unbound.is_some()
            || kernel
                .args
                .iter()
                .any(|arg| matches!(arg.ty.innermost().0, Type::Opaque(_)))
    };
    if spec.incomplete > 0 && signatures.kernels.iter().any(names_unknown_type) {
        (signatures, typed) = (read(spec, tree, spec.incomplete)?, spec.incomplete);
    }
    // Rivals have the same kernels. A tuner must know what every other combination may write.
    let is_new = |index: &usize| *index > typed && spec.rivals(*index).start == *index;
    let limit = if spec.tuned.is_empty() {
        MAX_READINGS
    } else {
        usize::MAX
    };
    let mut others: BTreeSet<usize> = spec.stated().filter(is_new).take(limit).collect();
    others.extend(first_of_each_vendor(spec, typed));
    for index in others {
        signatures.merge(read(spec, tree, index)?);
    }
    Ok((signatures, typed))
}

fn ignores_group(spec: &Spec, tree: &Tree, signatures: &Signatures) -> Vec<Vec<bool>> {
    let mut all = Vec::new();
    for (index, defines) in spec.combinations.iter().enumerate() {
        let group_use = match tree.splice(defines) {
            Ok(program) => GroupUse::read(program.text(), &spec.assumptions(index)),
            Err(_) => GroupUse::unknown(),
        };
        let kernels = signatures.kernels.iter();
        all.push(
            kernels
                .map(|kernel| group_use.is_ignored_by(&kernel.name))
                .collect(),
        );
    }
    all
}

/// The combinations that stand to each vendor as `typed` does to the other devices.
fn first_of_each_vendor(spec: &Spec, typed: usize) -> impl Iterator<Item = usize> {
    let first = move |vendor| {
        (typed..spec.vendor_indices.len()).find(|index| spec.vendor_indices[*index] == Some(vendor))
    };
    (0..spec.vendors.len()).filter_map(first)
}

/// As where a device's own macro changes a signature, typed launches are refused at run time.
fn vendors_warnings(spec: &Spec, tree: &Tree, typed_as: &Signatures, typed: usize) -> Vec<String> {
    let args = |kernel: &Kernel| -> Vec<String> {
        kernel
            .args
            .iter()
            .map(|arg| format!("{} {}", arg.ty, arg.name))
            .collect()
    };
    let mut warnings = Vec::new();
    for index in first_of_each_vendor(spec, typed) {
        let (Some(vendor), Ok(own)) = (spec.vendor_of(index), read(spec, tree, index)) else {
            continue;
        };
        for kernel in typed_as
            .kernels
            .iter()
            .filter(|kernel| kernel.unbound.is_none())
        {
            let Some(own) = own.kernels.iter().find(|own| own.name == kernel.name) else {
                continue;
            };
            if args(own) == args(kernel) {
                continue;
            }
            let message = format!(
                "typed launches will be refused on {}'s devices: there `{}` takes `{}`, not `{}`; make the signature \
                the same for every vendor, or choose it with `variants`",
                vendor.name,
                kernel.name,
                args(own).join(", "),
                args(kernel).join(", ")
            );
            let program = tree.splice(&spec.combinations[index]).ok();
            let place = program.and_then(|program| program.place_of_name(&kernel.name));
            warnings.push(Diagnostic::error(message).at(place).to_string());
            break;
        }
    }
    warnings
}
