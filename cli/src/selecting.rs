//! From the command line to the packages to work on: members, and perhaps their dependencies.

use crate::expectation::Expectation;
use crate::generated::Generated;
use crate::packages::Package;
use crate::selection::Selection;
use crate::shell::Shell;
use crate::survey::{Survey, Surveyed, name_in, survey};
use crate::workspace::{Workspace, root_of, uses_clbake};
use crate::{Result, programs, unreached};
use cargo_metadata::{Package as Member, PackageId};
use clbake_build::__private::{
    Manifest, ResultStore, TargetList, accepted_gaps, oldest_drivers, target_list,
};
use clbake_coverage::baked::{DEPENDENCIES_VARIABLE, Folder, how_to_set_variable};
use clbake_driver::CacheSettings;
use clbake_syntax::MemberPath;
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dependencies {
    None,
    /// Only if the workspace keeps entries for some already.
    IfKept,
    All,
}

impl Dependencies {
    pub fn asked(flag: bool) -> Self {
        if flag { Self::All } else { Self::IfKept }
    }
}

pub fn select(
    shell: &Shell,
    selection: &Selection,
    mut dependencies: Dependencies,
) -> Result<Vec<Package>> {
    let mut workspace = Workspace::open(selection)?;
    if dependencies == Dependencies::IfKept && !workspace.dependencies_folder().is_dir() {
        dependencies = Dependencies::None;
    }
    let is_wanted = |member: &Member| uses_clbake(member) || !selection.packages.is_empty();
    if dependencies == Dependencies::None {
        workspace.selected.retain(is_wanted);
    }
    let mut packages = Vec::new();
    if !workspace.selected.is_empty() {
        let surveyed = survey(shell, &workspace, selection)?;
        let mut applications = Vec::new();
        for member in workspace.selected.iter().filter(|member| is_wanted(member)) {
            let manifest = Manifest::of(&root_of(member));
            for warning in &manifest.warnings {
                shell.warning(warning);
            }
            if manifest.is_application {
                applications.push((packages.len(), member));
            }
            packages.push(read_member(
                &workspace,
                member,
                &manifest,
                surveyed.get(&member.id),
            )?);
        }
        if dependencies != Dependencies::None {
            packages.extend(read_dependencies(&workspace, &surveyed, dependencies)?);
        }
        for (index, member) in applications {
            packages[index].shortfall =
                unreached::shortfall(member, &packages[index], &packages, &surveyed, selection)?;
        }
    }
    if packages.is_empty() {
        return Err(match dependencies {
            Dependencies::None => {
                "no selected package depends on clbake; name one with `-p`, or use `--workspace`, \
                or `--dependencies` to bake for the libraries that it uses"
            }
            _ => "no selected package declares a program, and nor does any of their dependencies",
        }
        .into());
    }
    share_results(&workspace, packages)
}

/// The selected members, in their order, as a build that has already run showed them.
pub fn read_members(workspace: &Workspace, survey: &Survey) -> Result<Vec<Package>> {
    let mut packages = Vec::new();
    for member in &workspace.selected {
        let manifest = Manifest::of(&root_of(member));
        packages.push(read_member(
            workspace,
            member,
            &manifest,
            survey.get(&member.id),
        )?);
    }
    share_results(workspace, packages)
}

fn share_results(workspace: &Workspace, mut packages: Vec<Package>) -> Result<Vec<Package>> {
    let metadata = &workspace.metadata;
    let build_folder = metadata
        .build_directory
        .as_ref()
        .unwrap_or(&metadata.target_directory);
    let cache = CacheSettings::default().or_environment()?;
    for package in &mut packages {
        let build_folder = Some(build_folder.as_std_path());
        package.store = ResultStore::open(&cache, build_folder, &package.name, &package.root);
    }
    Ok(packages)
}

pub fn listed_targets(root: &Path) -> Result<TargetList> {
    target_list(None, &Manifest::of(root), true)
}

fn read_member(
    workspace: &Workspace,
    member: &Member,
    manifest: &Manifest,
    surveyed: Option<&Surveyed>,
) -> Result<Package> {
    let root = root_of(member);
    let surveyed = Surveyed {
        root: root.clone(),
        ..surveyed.cloned().unwrap_or_default()
    };
    let programs = programs::read(&surveyed)?;
    let mut member_path = MemberPath::new(workspace.metadata.workspace_root.as_ref(), &root);
    programs.add_names_to(&mut member_path, &root);
    let build_script = member
        .targets
        .iter()
        .find(|target| target.is_custom_build());
    Ok(Package {
        name: member.name.to_string(),
        folder: Folder::own(&root, &member.name),
        targets: target_list(None, manifest, true)?,
        accepted_gaps: accepted_gaps(manifest)?,
        oldest_drivers: oldest_drivers(manifest)?,
        publishes_inherited_targets: manifest.inherits_targets
            && member.publish != Some(Vec::new()),
        shortfall: None,
        member_path,
        root,
        build_script: build_script.map(|target| target.src_path.clone().into()),
        shared_folders: programs::shared_folders(&surveyed, member.links.as_deref()),
        calls_precompile: surveyed.calls_precompile,
        programs: programs.enabled,
        disabled: programs.disabled,
        generated: Generated::of(&surveyed),
        set_up_problem: None,
        store: ResultStore::default(),
    })
}

fn read_dependencies(
    workspace: &Workspace,
    surveyed: &BTreeMap<PackageId, Surveyed>,
    which: Dependencies,
) -> Result<Vec<Package>> {
    let expectation = Expectation::of_members(&workspace.selected, |_| {})?;
    let all_folders = workspace.dependencies_folder();

    // Two versions of one package share a folder, so they are worked on as one.
    let mut by_name = BTreeMap::<&str, Package>::new();
    for (id, dependency) in surveyed {
        let Some(looks_in) = &dependency.looks_in else {
            continue;
        };
        if workspace.selected.iter().any(|member| member.id == *id) {
            continue;
        }
        let name = name_in(&id.repr);
        let folder = Folder::for_dependency(&all_folders, name);
        // Another member has a folder of its own, unless it was once asked for as a dependency.
        let is_member = workspace.metadata.workspace_members.contains(id);
        if is_member && which != Dependencies::All && !folder.path.is_dir() {
            continue;
        }
        let package = by_name.entry(name).or_insert_with(|| Package {
            name: name.into(),
            root: dependency.root.clone(),
            folder,
            targets: expectation.targets.clone(),
            accepted_gaps: expectation.accepted_gaps.clone().unwrap_or_default(),
            oldest_drivers: expectation.oldest_drivers.clone().unwrap_or_default(),
            publishes_inherited_targets: false,
            shortfall: None,
            member_path: MemberPath::new(
                workspace.metadata.workspace_root.as_ref(),
                &dependency.root,
            ),
            build_script: None,
            shared_folders: Vec::new(),
            calls_precompile: dependency.calls_precompile,
            programs: Vec::new(),
            disabled: Vec::new(),
            generated: Generated::of(dependency),
            set_up_problem: set_up_problem(name, looks_in, &all_folders),
            store: ResultStore::default(),
        });
        let programs = programs::read(dependency)?;
        programs.add_names_to(&mut package.member_path, &dependency.root);
        package.programs.extend(programs.enabled);
        package.disabled.extend(programs.disabled);
    }
    Ok(by_name.into_values().collect())
}

fn set_up_problem(name: &str, looks_in: &Path, kept_in: &Path) -> Option<String> {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    if real(looks_in) == real(kept_in) {
        return None;
    }
    let state = if looks_in.as_os_str().is_empty() {
        "is not set".into()
    } else {
        format!("is `{}`", looks_in.display())
    };
    Some(format!(
        "builds do not find the entries for `{name}`, since {DEPENDENCIES_VARIABLE} {state}; {}",
        how_to_set_variable()
    ))
}
