//! Makes a test's entries as a build would.

use clbake_build::__private::{Compiler, Goal, OfflineCompiler, Pool, TargetList, Task, VENDORS};
use clbake_data::{LocalSize, LocalSizes};
use clbake_driver::finishing::Failure;
use clbake_driver::vendor;
use clbake_entry::{Device, Entry, Target};
use clbake_oracle::Test;
use clbake_source::{Defines, Input, Inputs, Tree, program_digest};

/// The installed compiler whose code suits `device` best. `None` if no target is for it, and an
/// error if what is needed is not installed.
pub fn offline_compiler(pool: &Pool, device: &Device) -> Option<Result<OfflineCompiler, String>> {
    let platform = device.identity.get("platform");
    let mut catalogues = VENDORS.iter().map(|vendor| vendor.catalogue());
    let catalogue = catalogues.find(|catalogue| platform.contains(catalogue.platform))?;
    let names: Vec<String> = (catalogue.usual.iter().chain(catalogue.others))
        .map(|architecture| format!("{}:{architecture}", catalogue.name))
        .collect();
    let loading = vendor::of(&device.identity).loading;
    let mut ranked = Vec::new();
    for compiler in TargetList::parse(&names).ok()?.select(pool).compilers {
        if let Target::Offline(target) = compiler.target()
            && let Some(rank) =
                loading.rank_architecture(&target.architecture, &device.architecture)
        {
            ranked.push((rank, compiler));
        }
    }
    let is_missing = |compiler: &OfflineCompiler| compiler.why_missing().is_some();
    let (_, best) = ranked
        .into_iter()
        .min_by_key(|(rank, compiler)| (is_missing(compiler), *rank))?;
    Some(match best.why_missing() {
        Some(cause) => Err(cause.into()),
        None => Ok(best),
    })
}

pub enum NoEntry {
    /// clbake decided against one, and a program would be compiled from source.
    LeftOut(String),
    Failed(String),
}

pub fn make(
    pool: &Pool,
    compiler: &dyn Compiler,
    device: &Device,
    test: &Test,
) -> Result<Entry, NoEntry> {
    let output = match compiler.compile(pool, &task(test)?, Goal::Entry) {
        Ok(output) => output,
        Err(Failure::Declined(cause) | Failure::LeftOut(cause)) => {
            return Err(NoEntry::LeftOut(cause));
        }
        Err(Failure::Unwanted) => {
            return Err(NoEntry::LeftOut("the target lacks an extension".into()));
        }
        Err(Failure::Broke(cause) | Failure::Crashed(cause) | Failure::NoCompiler(cause)) => {
            return Err(NoEntry::Failed(cause));
        }
        Err(Failure::Rejected(log)) => {
            let errors = log.errors().join("; ");
            return Err(NoEntry::Failed(format!("it does not compile: {errors}")));
        }
    };
    let entry =
        Entry::verify(output.bytes.into_vec()).map_err(|miss| NoEntry::Failed(miss.to_string()))?;
    match vendor::of(&device.identity).rank(&entry.header.target, &entry.header.reach, device) {
        Ok(_) => Ok(entry),
        Err(miss) => Err(NoEntry::LeftOut(miss.to_string())),
    }
}

fn task(test: &Test) -> Result<Task, NoEntry> {
    let inputs = Inputs {
        sources: vec![Input::Text(
            format!("{}.cl", test.name),
            test.source.clone(),
        )],
        ..Inputs::default()
    };
    let defines = Defines::default();
    let gathered = Tree::default().gather(&inputs, std::slice::from_ref(&defines));
    let tree = gathered
        .tree
        .map_err(|_| NoEntry::Failed("its source cannot be read".into()))?;
    Ok(Task {
        name: test.name.clone(),
        digest: program_digest(tree.digest(), &defines, &test.options),
        tree,
        defines,
        options: test.options.clone(),
        requires: test.extensions.clone(),
        local_sizes: local_sizes(test),
        kernels: 1,
    })
}

/// Those of its launches, so that the code which runs is the code that was finished for them.
fn local_sizes(test: &Test) -> LocalSizes {
    let mut declared = Vec::new();
    for launch in &test.launches {
        let Some(sides) = &launch.local else { continue };
        let size = LocalSize {
            kernel: Some(launch.kernel.clone()),
            size: [0, 1, 2].map(|index| sides.get(index).copied().unwrap_or(1)),
        };
        if !declared.contains(&size) {
            declared.push(size);
        }
    }
    LocalSizes { declared }
}
