//! What a build knows without compiling: from `OUT_DIR`, from baked entries, and from a shared cache.

use crate::baked_entries::BakedEntries;
use crate::cargo;
use crate::compilers::Goal;
use crate::out_dir::OutDir;
use crate::planner::{Answer, Memory, Question};
use crate::programs::tree_from_copies;
use clbake_driver::{CacheSettings, Store};
use clbake_entry::{EXTENSION, Entry};
use clbake_source::Tree;
use clbake_syntax::Precompile;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

const VERDICT: &str = "verdict";

pub struct BuildMemory<'a> {
    pub out: &'a OutDir,
    pub store: Option<Store>,
    pub build_folder: Option<&'a Path>,
    pub cache: &'a CacheSettings,
    pub mode: Precompile,
    pub is_unoptimised_dev_build: bool,
    pub baked: &'a BakedEntries,
    /// The entries in `OUT_DIR` that this run has verified.
    pub verified: Mutex<BTreeSet<String>>,
}

fn file_name(question: &Question<'_>, extension: &str) -> String {
    format!("{}.{}.{extension}", question.key, question.tag)
}

impl BuildMemory<'_> {
    fn earlier_answer(&self, question: &Question<'_>) -> Option<Answer> {
        let answer: Answer = self.out.get(&file_name(question, VERDICT))?;
        if let Ok(Some(name)) = &answer.verdict {
            let mut verified = self.verified.lock().unwrap_or_else(PoisonError::into_inner);
            if !verified.contains(name)
                && Entry::open(&self.out.folder.join(name)).ok()?.key != question.key
            {
                return None;
            }
            verified.insert(name.clone());
            self.out.keep(name);
        }
        Some(answer)
    }

    fn put_entry(&self, question: &Question<'_>, entry: &Entry) -> Result<Option<String>, String> {
        let name = file_name(question, EXTENSION);
        let entry = entry.redacted().map_err(|miss| miss.to_string())?;
        self.out.put_bytes(&name, entry.bytes())?;
        Ok(Some(name))
    }
}

impl Memory for BuildMemory<'_> {
    fn tree(&self, question: &Question<'_>) -> Result<Tree, String> {
        tree_from_copies(&self.out.folder, &question.record.analysis)
    }

    fn recall(&self, question: &Question<'_>) -> Result<Option<Answer>, String> {
        let (record, target) = (question.record, question.compiler.target());
        if let Some(entry) = self.baked.serving(question) {
            return Ok(Some(Answer::of_entry(&entry.header)));
        }
        if let Some(answer) = self.earlier_answer(question) {
            return Ok(Some(answer));
        }
        // No compiler is needed to hear again that it would make nothing.
        if question.compiler.why_missing().is_some()
            && let Some(verdict) = self.baked.omission(record, question.combination, target)
        {
            return Ok(Some(verdict.into()));
        }
        if let Some(store) = &self.store
            && question.goal == Goal::Entry
            && let Ok(entry) = store.read(question.key, &question.tag)
        {
            let answer = Answer {
                verdict: Ok(self.put_entry(question, &entry)?),
                ..Answer::of_entry(&entry.header)
            };
            self.keep_answer(question, &answer)?;
            return Ok(Some(answer));
        }
        Ok(None)
    }

    fn sharing(&self) -> Option<(&Path, &CacheSettings)> {
        Some((self.build_folder?, self.cache))
    }

    /// Generic code serves a dev build, and takes a third of the time to make.
    fn wants_declared_sizes(&self) -> bool {
        !self.is_unoptimised_dev_build
    }

    fn only_checks_slow_ones(&self) -> bool {
        self.mode == Precompile::Quick
    }

    fn keep_entry(&self, question: &Question<'_>, entry: &Entry) -> Result<Option<String>, String> {
        if let Some(store) = &self.store
            && store.is_writable()
            && let Err(miss) = store.write(entry, &question.tag)
        {
            cargo::warning(&format!(
                "`{}` is not stored in the cache: {miss}",
                question.record.name
            ));
        }
        self.put_entry(question, entry)
    }

    fn keep_answer(&self, question: &Question<'_>, answer: &Answer) -> Result<(), String> {
        self.out.put(&file_name(question, VERDICT), answer)
    }
}
