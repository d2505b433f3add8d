//! A program's files and digests: gathered from disk, or read from its recording.

use super::named::BlamedErrors;
use crate::recordings::RecordedProgram;
use crate::{Blame, IncludeDirs, Location, Source, Spec};
use clbake_data::{Diagnostic, Digest};
use clbake_source::{
    GatherError, Input, Inputs, ProbedPaths, Recording, Stamp, Tree, program_digest,
};
use std::path::{Path, PathBuf};

pub struct Sources {
    pub tree: Tree,
    pub tree_digest: Digest,
    /// One for each combination of defines.
    pub digests: Vec<Digest>,
    pub probed: ProbedPaths,
}

type SourceErrors = (BlamedErrors, ProbedPaths);

fn needs_script(blame: Blame) -> SourceErrors {
    let mistake = Diagnostic::error("`out_dir` needs a build script");
    (vec![(blame, mistake)], Vec::new())
}

impl Sources {
    pub fn read(spec: &Spec, root: &Path, out_dir: Option<&Path>) -> Result<Self, SourceErrors> {
        match &spec.recording {
            Some(file) => Self::recorded(file, root, out_dir),
            None => Self::gathered(spec, root, out_dir),
        }
    }

    fn recorded(
        file: &Location,
        root: &Path,
        out_dir: Option<&Path>,
    ) -> Result<Self, SourceErrors> {
        let path = root.join(file.path(out_dir).ok_or(needs_script(Blame::Source(0)))?);
        let probed = vec![Stamp::of(&path)];
        let fault = |mistake: Diagnostic| (vec![(Blame::Source(0), mistake)], probed.clone());
        let recording = RecordedProgram::read(file.clone(), path)
            .map_err(fault)?
            .recording;
        let compiled =
            |key: Digest| Recording::compiled_digest(key, recording.generated.as_deref());
        Ok(Self {
            tree: recording.whole_tree().map_err(fault)?,
            tree_digest: recording.tree.digest(),
            digests: recording.keys().into_iter().map(compiled).collect(),
            probed,
        })
    }

    fn gathered(spec: &Spec, root: &Path, out_dir: Option<&Path>) -> Result<Self, SourceErrors> {
        let folders = IncludeDirs::of(spec, out_dir).map_err(|mistakes| (mistakes, Vec::new()))?;
        let inputs = inputs(spec, &folders, root, out_dir).map_err(needs_script)?;
        // Gathering covers every mix of these, and so the inherited combinations too.
        let stated = Vec::from_iter(spec.stated().map(|index| spec.combinations[index].clone()));
        let mut gathered = Tree::default().gather(&inputs, &stated);
        gathered.probed.extend(folders.stamp);
        let blame = |error: GatherError| match error {
            GatherError::Source(index, diagnostic) => (Blame::Source(index), diagnostic),
            GatherError::IncludeDir(index, diagnostic) => {
                (Blame::IncludeDir(folders.items[index]), diagnostic)
            }
            GatherError::Selectable(index, diagnostic) => (Blame::Header(index), diagnostic),
        };
        let tree = match gathered.tree {
            Ok(tree) => tree,
            Err(errors) => return Err((errors.into_iter().map(blame).collect(), gathered.probed)),
        };
        let (tree_digest, mut digests) = (tree.digest(), Vec::new());
        for (index, defines) in spec.combinations.iter().enumerate() {
            digests.push(program_digest(
                tree_digest,
                defines,
                &spec.options_of(index),
            ));
        }
        Ok(Self {
            tree,
            tree_digest,
            digests,
            probed: gathered.probed,
        })
    }
}

fn inputs(
    spec: &Spec,
    folders: &IncludeDirs,
    root: &Path,
    out_dir: Option<&Path>,
) -> Result<Inputs, Blame> {
    let mut inputs = Inputs {
        root: Some(root.into()),
        out_dir: out_dir.map(PathBuf::from),
        ignored: spec.ignored.clone(),
        include_dirs: folders.paths.clone(),
        named_dirs: folders.named.clone(),
        unordered_dirs: folders.inherited,
        ..Inputs::default()
    };
    for (index, source) in spec.sources.iter().enumerate() {
        inputs.sources.push(match source {
            Source::File(file) => Input::Path(file.path(out_dir).ok_or(Blame::Source(index))?),
            Source::Inline(text) => Input::Text(Source::inline_name(index), text.clone()),
        });
    }
    for (index, header) in spec.headers.iter().enumerate() {
        let header = header.path(out_dir).ok_or(Blame::Header(index))?;
        inputs.selectable.push(header);
    }
    Ok(inputs)
}
