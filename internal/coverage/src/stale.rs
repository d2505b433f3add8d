//! Baked entries of a program as it once was: what has changed since, and what to do about it.

use crate::baked::{BakedFile, Folder};
use crate::judgement::listed;
use crate::names::{id_of, vendor_of};
use crate::reason::Reason;
use clbake_entry::Header;
use clbake_syntax::{SharedHeaders, SourceAnalysis};
use std::collections::BTreeMap;

/// More files than this are counted, not named.
const MAX_NAMED: usize = 3;

/// Those entries of one program in one folder that went stale by one change.
pub struct StaleEntries {
    /// As file names have it.
    pub program: String,
    /// As messages name them.
    pub files: Vec<String>,
    /// The ids of their devices and targets.
    pub targets: Vec<String>,
    change: String,
    remedy: String,
}

/// Whose baked entries they are.
#[derive(Clone, Copy)]
pub struct BakedBy<'a> {
    pub package: &'a str,
    pub is_foreign: bool,
    pub folder: &'a Folder,
}

/// What a baked entry's header says of its program's files.
pub fn file_digests(analysis: &SourceAnalysis) -> Vec<(String, String)> {
    let mut digests = Vec::new();
    for file in &analysis.files {
        let digest = file.copy.split('-').next().unwrap_or_default();
        digests.push((file.name.clone(), digest.into()));
    }
    digests
}

impl StaleEntries {
    /// `analysis_of` gives the program that now has a file's name, if there is one.
    pub fn group<'a>(
        owner: BakedBy<'_>,
        files: impl IntoIterator<Item = &'a BakedFile>,
        analysis_of: impl Fn(&BakedFile) -> Option<&'a SourceAnalysis>,
    ) -> Vec<Self> {
        let mut groups: Vec<Self> = Vec::new();
        for file in files {
            let Some(entry) = file.own_entry() else {
                continue;
            };
            let change = match analysis_of(file) {
                Some(analysis) => what_changed(&entry.header, analysis),
                None => "its program has changed, or is gone".into(),
            };
            let is_same = |group: &Self| group.program == file.name && group.change == change;
            let index = groups.iter().position(is_same).unwrap_or(groups.len());
            if index == groups.len() {
                groups.push(Self {
                    program: file.name.clone(),
                    files: Vec::new(),
                    targets: Vec::new(),
                    change,
                    remedy: String::new(),
                });
            }
            groups[index].files.push(file.shown.clone());
            groups[index].targets.push(id_of(&entry.header.target));
        }
        for group in &mut groups {
            group.targets.sort();
            group.targets.dedup();
            group.remedy = group.remedy(owner);
        }
        groups
    }

    fn remedy(&self, owner: BakedBy<'_>) -> String {
        let package = owner.package;
        if owner.is_foreign && !owner.folder.is_for_dependency {
            return format!(
                "to compile `{package}` again, list your `targets`, get the compilers that `cargo clbake targets` \
                names, and run `cargo clbake build --release`; or run `cargo clbake bake --dependencies` on a machine \
                that has them; or go back to the earlier version of the library that changed"
            );
        }
        let has_device = self.targets.iter().any(|id| vendor_of(id).is_none());
        let flag = if has_device { "" } else { " --no-devices" };
        if owner.folder.is_for_dependency {
            format!("run `cargo clbake bake --dependencies{flag}`")
        } else {
            format!("run `cargo clbake bake{flag}` in the package `{package}`")
        }
    }

    pub fn reason(&self) -> Reason {
        Reason::Stale(self.change.clone(), self.remedy.clone())
    }

    /// For the build of the package itself.
    pub fn warning(&self) -> String {
        let others = match self.files.len() {
            1 => String::new(),
            count => format!(", like {} more,", count - 1),
        };
        format!(
            "the baked entry {}{others} is stale and is not used; {}\n  = note: {}",
            self.files[0], self.remedy, self.change
        )
    }

    /// For those who use the package, and never see its files.
    pub fn notice(&self) -> String {
        format!("{}; {}", self.reason(), self.remedy)
    }
}

/// Between a baked entry and its program as it is now.
pub fn what_changed(header: &Header, analysis: &SourceAnalysis) -> String {
    change(&header.files, &file_digests(analysis))
}

fn change(baked: &[(String, String)], now: &[(String, String)]) -> String {
    if baked.is_empty() {
        return "its sources or its declaration have changed".into();
    }
    let baked: BTreeMap<_, _> = baked.iter().cloned().collect();
    let now: BTreeMap<_, _> = now.iter().cloned().collect();
    let (mut edited, mut added, mut removed) = (Vec::new(), Vec::new(), Vec::new());
    for (name, digest) in &now {
        match baked.get(name) {
            Some(old) if old == digest => {}
            Some(_) => edited.push(name),
            None => added.push(name),
        }
    }
    removed.extend(baked.keys().filter(|name| !now.contains_key(*name)));
    // An edit is what adds and removes includes, so it is the cause.
    for (names, one, several) in [
        (edited, "has changed", "have changed"),
        (added, "is new", "are new"),
        (removed, "is no longer included", "are no longer included"),
    ] {
        let mut shown = Vec::from_iter(names.iter().take(MAX_NAMED).map(|name| describe(name)));
        if names.len() > MAX_NAMED {
            shown.push(format!("{} more files", names.len() - MAX_NAMED));
        }
        match names.len() {
            0 => {}
            1 => return format!("{} {one}", shown[0]),
            _ => return format!("{} {several}", listed(&shown)),
        }
    }
    "its declaration has changed".into()
}

fn describe(name: &str) -> String {
    match SharedHeaders::owner_of(name) {
        Some((links, file)) => format!("the header `{file}` of `{links}`"),
        None => format!("`{}`", name.escape_debug()),
    }
}

#[cfg(test)]
mod tests {
    use super::change;

    #[test]
    fn a_change_names_the_edited_files_before_those_that_come_and_go() {
        let files = |list: &str| -> Vec<(String, String)> {
            let pairs = list.split(',').filter_map(|pair| pair.split_once('='));
            pairs.map(|(name, sum)| (name.into(), sum.into())).collect()
        };
        for (baked, now, expected) in [
            ("a=1,b=1", "a=2,c=1", "`a` has changed"),
            (
                "<dep s 2>/x/a=1",
                "<dep s 2>/x/a=2",
                "the header `x/a` of `s` has changed",
            ),
            (
                "a=1",
                "b=1,c=1,d=1,e=1,f=1",
                "`b`, `c`, `d` and 2 more files are new",
            ),
            ("a=1,b=1", "a=1", "`b` is no longer included"),
            ("a=1", "a=1", "its declaration has changed"),
            ("", "a=1", "its sources or its declaration have changed"),
        ] {
            assert_eq!(change(&files(baked), &files(now)), expected);
        }
    }
}
