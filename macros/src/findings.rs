//! What is known of a program: from the build script's record if that is fresh, else from its files.

use clbake_coverage::BuildRecord;
use clbake_coverage::baked::Folder;
use clbake_data::Diagnostic;
use clbake_source::Tree;
use clbake_syntax::{
    Analysed, Blame, InlineSource, MemberPath, Precompile, ProgramSyntax, SharedHeaders, Source,
    SourceAnalysis, StampChecker, is_foreign, out_dir,
};
use proc_macro2::Span;
use std::cell::RefCell;
use std::env;
use std::path::PathBuf;
use syn::Error;

pub struct MacroPackage {
    pub name: String,
    pub root: PathBuf,
    pub is_foreign: bool,
    pub member_path: MemberPath,
    pub out_dir: Option<PathBuf>,
    /// The folder that `precompile()` filled, if it ran for this package.
    pub build_folder: Option<PathBuf>,
    pub baked_folders: Vec<Folder>,
    pub mode: Option<Precompile>,
    files: RefCell<StampChecker>,
}

impl MacroPackage {
    pub fn from_environment() -> syn::Result<Self> {
        let fail = |message: String| Error::new(Span::call_site(), message);
        let root = env::var_os("CARGO_MANIFEST_DIR")
            .ok_or_else(|| fail("CARGO_MANIFEST_DIR is not set; build with Cargo".into()))?;
        let out_dir = env::var_os("OUT_DIR").map(PathBuf::from);
        // A cargo that a test starts, as trybuild does, inherits the variables of the test's own package.
        let ran = env::var(out_dir::RAN_VARIABLE)
            .is_ok_and(|package| env::var("CARGO_PKG_NAME") == Ok(package));
        let build_folder = out_dir
            .as_ref()
            .filter(|_| ran)
            .map(|folder| folder.join(out_dir::FOLDER));
        let name = env::var("CARGO_PKG_NAME").unwrap_or_default();
        Ok(Self {
            baked_folders: Folder::all_of_build(root.as_ref(), &name).map_err(fail)?,
            name,
            is_foreign: is_foreign(root.as_ref()),
            // Cargo runs rustc in the root of a member's workspace.
            member_path: MemberPath::new(&env::current_dir().unwrap_or_default(), root.as_ref()),
            root: root.into(),
            out_dir,
            build_folder,
            mode: Precompile::or_environment(None).map_err(fail)?,
            files: RefCell::default(),
        })
    }

    /// Files that rustc has to watch, since no build script does.
    pub fn watched(&self) -> Vec<PathBuf> {
        let records = self.baked_folders.iter().map(Folder::record);
        records
            .filter(|record| self.build_folder.is_none() && record.is_file())
            .collect()
    }

    /// `member_path`, which also knows where the program's inline sources stand.
    pub fn member_path_of(&self, declared: &ProgramSyntax) -> MemberPath {
        let mut member_path = self.member_path.clone();
        for (index, source) in declared.spec.sources.iter().enumerate() {
            if let Source::Inline(text) = source
                && let Some(source) = inline_source(text, declared.span_of(Blame::Source(index)))
            {
                member_path.add_inline(&declared.name, index, source);
            }
        }
        member_path
    }

    /// Makes the build script run again at the next build, once.
    pub fn report_missed(&self, declared: &ProgramSyntax) {
        if let Some(build_folder) = &self.build_folder {
            let _ = std::fs::File::create_new(build_folder.join(format!(
                "{}.{}",
                declared.spec.digest(),
                out_dir::MISSED
            )));
        }
    }
}

/// `None` where the compiler does not tell the file, as an editor's may not.
fn inline_source(text: &str, span: Span) -> Option<InlineSource> {
    let span = proc_macro::is_available().then(|| span.unwrap())?;
    Some(InlineSource {
        text: text.into(),
        file: env::current_dir().ok()?.join(span.local_file()?),
        line: span.line(),
        column: span.column(),
    })
}

pub struct Findings {
    pub analysis: SourceAnalysis,
    /// The files, if they were read here. Otherwise their copies in `OUT_DIR` are embedded.
    pub tree: Option<Tree>,
    pub record: Option<BuildRecord>,
}

impl Findings {
    pub fn gather(package: &MacroPackage, declared: &ProgramSyntax) -> syn::Result<Self> {
        // `OUT_DIR` may still tell where the libraries were in an earlier build.
        if let (None, Some(index)) = (&package.build_folder, declared.spec.first_library()) {
            let span = declared.span_of(Blame::IncludeDir(index));
            return Err(Error::new(span, SharedHeaders::NEEDS_SCRIPT));
        }
        let path = package
            .build_folder
            .as_ref()
            .map(|build_folder| build_folder.join(out_dir::record_name(declared.spec.digest())));
        let record = path.and_then(|path| out_dir::read_checked::<BuildRecord>(&path));
        // Other builders than Cargo give the script and rustc each a copy of the package. The
        // record's stamps are then of the other copy, and only the digests tell whether it serves.
        let is_of_a_copy = record
            .as_ref()
            .is_some_and(|record| record.root != package.root);
        if let Some(fresh) = &record
            && !is_of_a_copy
            && fresh.analysis.is_fresh(&mut package.files.borrow_mut())
        {
            return Ok(Self {
                analysis: fresh.analysis.clone(),
                tree: None,
                record,
            });
        }
        if !is_of_a_copy {
            package.report_missed(declared);
        }
        match SourceAnalysis::take(&declared.spec, &package.root, package.out_dir.as_deref()) {
            Analysed::Sound(analysis, tree) => {
                let record = record.filter(|record| record.analysis.digests == analysis.digests);
                if record.is_none() {
                    package.report_missed(declared);
                }
                Ok(Self {
                    analysis: *analysis,
                    tree: Some(tree),
                    record,
                })
            }
            Analysed::Faulty(mistakes, _) => {
                let member_path = package.member_path_of(declared);
                let error = |(blame, diagnostic): (Blame, Diagnostic)| {
                    let mut message =
                        member_path.locate_in(&declared.name, &diagnostic.to_string());
                    if declared.spec.recording.is_some() {
                        let program = declared.spec.describe(&declared.name, 0);
                        message += &format!("\n  = note: this is in {program}");
                    }
                    Error::new(declared.span_of(blame), message)
                };
                let all = mistakes.into_iter().map(error).reduce(|mut all, next| {
                    all.combine(next);
                    all
                });
                Err(all.unwrap_or_else(|| Error::new(declared.span, "cannot read this program")))
            }
        }
    }
}
