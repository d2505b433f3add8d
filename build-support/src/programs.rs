//! Analyses each declared program, or takes last build's analysis if its files are unchanged.

use crate::cargo::ScriptPackage;
use crate::error::Error;
use crate::out_dir::OutDir;
use crate::watched::Watched;
use clbake_coverage::BuildRecord;
use clbake_source::{File, ProbedPaths, Tree};
use clbake_syntax::out_dir::{is_sound_text, record_name, text_bytes};
use clbake_syntax::{Analysed, AnalysedFile, Location, SourceAnalysis, Spec, StampChecker};
use std::fs;
use std::path::Path;
use std::sync::Arc;

/// `None` if the declaration has a mistake, which the macro will report.
pub fn analysis(
    spec: &Spec,
    package: &ScriptPackage,
    out: &OutDir,
    watched: &mut Watched,
    files: &mut StampChecker,
) -> Result<Option<SourceAnalysis>, Error> {
    for folder in &spec.include_dirs {
        if let Location::Package(folder) = folder {
            watched.add_or_await(&package.root.join(folder));
        }
    }
    let has_copy = |file: &AnalysedFile| {
        out.is_kept(&file.copy) || read_copy(&out.folder, file).is_some() && out.keep(&file.copy)
    };
    let earlier = out
        .peek::<BuildRecord>(&record_name(spec.digest()))
        .filter(|record| record.root == package.root);
    let analysis = match earlier
        .map(|record| record.analysis)
        .filter(|analysis| analysis.is_fresh(files) && analysis.files.iter().all(has_copy))
    {
        Some(analysis) => analysis,
        None => match SourceAnalysis::take(spec, &package.root, Some(&package.out_dir)) {
            Analysed::Sound(analysis, tree) => {
                for (analysed, file) in analysis
                    .files
                    .iter()
                    .zip(tree.files.values())
                    .filter(|(analysed, _)| !out.is_kept(&analysed.copy))
                {
                    out.put_bytes(&analysed.copy, &text_bytes(&file.text))?;
                }
                *analysis
            }
            Analysed::Faulty(_, probed) => {
                watch(&probed, watched);
                return Ok(None);
            }
        },
    };
    watch(&analysis.probed, watched);
    Ok(Some(analysis))
}

fn watch(probed: &ProbedPaths, watched: &mut Watched) {
    for stamp in probed {
        watched.add_source(&stamp.path);
    }
}

fn read_copy(out: &Path, file: &AnalysedFile) -> Option<Vec<u8>> {
    let path = out.join(&file.copy);
    path.is_file()
        .then(|| fs::read(path))?
        .ok()
        .filter(|bytes| is_sound_text(&file.copy, bytes))
}

/// The program's files as they were when it was analysed.
pub fn tree_from_copies(out: &Path, analysis: &SourceAnalysis) -> Result<Tree, Error> {
    let mut tree = analysis.arrangement.clone();
    for file in &analysis.files {
        let mut bytes = read_copy(out, file).ok_or_else(|| {
            format!(
                "the copy of `{}` in `{}` is damaged",
                file.name,
                out.display()
            )
        })?;
        bytes.pop();
        let text = String::from_utf8_lossy(&bytes).into_owned().into();
        tree.files.insert(
            file.name.clone(),
            Arc::new(File {
                name: file.name.clone(),
                first_name: file.first_name.clone(),
                text,
                path: file.path.clone(),
            }),
        );
    }
    Ok(tree)
}
