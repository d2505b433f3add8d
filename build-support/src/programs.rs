//! Surveys each declared program, or takes last build's survey if its files are unchanged.

use crate::cargo::{Package, Watched};
use crate::shelf::Shelf;
use clbake_source::{File, ProbedPaths, Tree};
use clbake_syntax::out_dir::{is_sound_text, record_name, text_bytes};
use clbake_syntax::{BuildRecord, Location, Spec, Survey, Surveyed, SurveyedFile};
use std::fs;
use std::path::Path;
use std::sync::Arc;

/// `None` if the declaration has a mistake, which the macro will report.
pub fn survey(
    spec: &Spec,
    package: &Package,
    shelf: &Shelf,
    watched: &mut Watched,
) -> Result<Option<Survey>, String> {
    for folder in &spec.include_dirs {
        if let Location::Package(folder) = folder
            && !watched.add(&package.root.join(folder))
        {
            watched.add_absent(&package.root.join(folder));
        }
    }
    let has_copy = |file: &SurveyedFile| {
        shelf.is_kept(&file.copy)
            || read_copy(&shelf.folder, file).is_some() && shelf.keep(&file.copy)
    };
    let earlier = shelf
        .peek::<BuildRecord>(&record_name(spec.digest()))
        .filter(|record| record.root == package.root);
    let survey = match earlier
        .map(|record| record.survey)
        .filter(|survey| survey.is_fresh() && survey.files.iter().all(has_copy))
    {
        Some(survey) => survey,
        None => match Survey::take(spec, &package.root, Some(&package.out_dir)) {
            Surveyed::Sound(survey, tree) => {
                for (surveyed, file) in survey
                    .files
                    .iter()
                    .zip(tree.files.values())
                    .filter(|(surveyed, _)| !shelf.is_kept(&surveyed.copy))
                {
                    shelf.put_bytes(&surveyed.copy, &text_bytes(&file.text))?;
                }
                *survey
            }
            Surveyed::Faulty(_, probed) => {
                watch(&probed, watched);
                return Ok(None);
            }
        },
    };
    watch(&survey.probed, watched);
    Ok(Some(survey))
}

fn watch(probed: &ProbedPaths, watched: &mut Watched) {
    for stamp in probed {
        if stamp.state.is_some() {
            watched.add(&stamp.path);
        } else {
            watched.add_absent(&stamp.path);
        }
    }
}

fn read_copy(shelf: &Path, file: &SurveyedFile) -> Option<Vec<u8>> {
    let path = shelf.join(&file.copy);
    path.is_file()
        .then(|| fs::read(path))?
        .ok()
        .filter(|bytes| is_sound_text(&file.copy, bytes))
}

/// The program's files as they were when it was surveyed.
pub fn tree_from_copies(shelf: &Path, survey: &Survey) -> Result<Tree, String> {
    let mut tree = survey.arrangement.clone();
    for file in &survey.files {
        let mut bytes = read_copy(shelf, file).ok_or_else(|| {
            format!(
                "the copy of `{}` in `{}` is damaged",
                file.name,
                shelf.display()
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
