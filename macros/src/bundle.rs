//! A folder of recordings in, a `Bundle` out.

use crate::baked_index::BakedIndex;
use crate::embedding::Embedding;
use crate::findings::{Findings, MacroPackage};
use crate::literals::{binaries, digest, fingerprint, include, list, watching, watching_variable};
use crate::text::{self, warning};
use clbake_coverage::{Holding, Inventory};
use clbake_data::Digest;
use clbake_entry::{RECORD_VARIABLE, record_folder};
use clbake_syntax::{
    BundleSyntax, Location, Precompile, ProgramSyntax, RecordedProgram, Recordings,
};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::Error;

/// More errors, or warnings, than this are counted: one cause can be in every recording.
const MAX_SHOWN: usize = 10;

/// A bundle's code, as it is put together.
#[derive(Default)]
struct Parts {
    items: String,
    programs: Vec<String>,
    /// The digest that a load asks by, the one that was compiled for it, and the program's place.
    index: Vec<(Digest, Digest, usize)>,
    inventory: Vec<u8>,
    errors: Vec<String>,
    warnings: Vec<String>,
}

pub fn expand(input: TokenStream) -> syn::Result<TokenStream> {
    let mut tokens = input.into_iter();
    let Some(krate) = tokens.next() else {
        return Err(Error::new(Span::call_site(), "use `clbake::cl_bundle!`"));
    };
    let BundleSyntax { span, folder } = syn::parse2(tokens.collect())?;
    let package = MacroPackage::from_environment()?;
    let mut parts = Parts {
        items: watching(&package),
        ..Parts::default()
    };
    let recorded = parts.read_folder(&package, &folder, span)?;
    let baked_index = BakedIndex::new(&package, recorded.iter().map(|one| &one.recording.name));
    for program in &recorded {
        parts.add(&baked_index, program, span);
    }
    let compiled = Vec::from_iter(parts.index.iter().map(|(_, compiled, _)| *compiled));
    parts
        .warnings
        .extend(baked_index.stale_warnings(&compiled, None));
    if recorded.is_empty() && parts.errors.is_empty() {
        parts.note_emptiness(&package, &folder);
    }

    let mut messages = TokenStream::new();
    for error in first_few(&parts.errors, "errors") {
        messages.extend(Error::new(span, error).into_compile_error());
    }
    for message in first_few(&parts.warnings, "warnings") {
        messages.extend(warning(span, &message));
    }
    let code = parts.code(&folder);
    let code = text::tokens(&(fingerprint(&code, &parts.warnings) + &code))?;
    Ok(quote!({ use #krate::__private as __clbake; #messages #code }))
}

fn how_to_record(folder: &Location) -> String {
    match folder {
        Location::Package(path) => {
            format!(
                "record into it, as with `{RECORD_VARIABLE}={path} cargo test` or `Builder::record`"
            )
        }
        _ => "call `Builder::record` with it in build.rs, before `precompile()`".into(),
    }
}

fn first_few(messages: &[String], kind: &str) -> Vec<String> {
    let mut shown = Vec::new();
    for message in messages {
        if shown.len() == MAX_SHOWN {
            shown.push(format!(
                "this bundle has {} {kind}; the others are not shown",
                messages.len()
            ));
            break;
        }
        if !shown.contains(message) {
            shown.push(message.clone());
        }
    }
    shown
}

impl Parts {
    fn read_folder(
        &mut self,
        package: &MacroPackage,
        folder: &Location,
        span: Span,
    ) -> syn::Result<Vec<RecordedProgram>> {
        let path = folder.path(package.out_dir.as_deref());
        let path = package
            .root
            .join(path.ok_or(Error::new(span, "`out_dir` needs a build script"))?);
        if !path.exists() {
            // The run that makes the folder has to be built first.
            if record_folder().is_some() {
                self.items += &watching_variable(RECORD_VARIABLE);
                return Ok(Vec::new());
            }
            let remedy = how_to_record(folder);
            let message = format!("the bundle's folder `{folder}` does not exist; {remedy}");
            return Err(Error::new(span, message));
        }
        let Recordings { programs, mistakes } = Recordings::read(folder, &path);
        for mistake in mistakes {
            self.errors
                .push(package.member_path.locate(&mistake.to_string()));
        }
        Ok(programs)
    }

    fn add(&mut self, baked_index: &BakedIndex<'_>, program: &RecordedProgram, span: Span) {
        let recording = &program.recording;
        let declared = ProgramSyntax::at(span, recording.name.clone(), program.spec());
        let findings = match Findings::gather(baked_index.package, &declared) {
            Ok(findings) => findings,
            Err(errors) => {
                return self
                    .errors
                    .extend(errors.into_iter().map(|one| one.to_string()));
            }
        };
        let embedding = Embedding::choose(baked_index, &declared, &findings);
        // Not located: these files are the recording's, and may no longer be the package's.
        self.errors.extend_from_slice(&embedding.errors);
        self.warnings.extend_from_slice(&embedding.warnings);
        for (key, compiled) in recording.keys().into_iter().zip(findings.analysis.digests) {
            self.index.push((key, compiled, self.programs.len()));
        }
        self.programs.push(format!(
            "__clbake::BundledProgram {{ name: {:?}, recording: {}, digest: {}, binaries: {} }}",
            recording.name,
            include(&program.path),
            digest(&recording.digest()),
            binaries(&embedding)
        ));
    }

    /// A release must not ship an empty bundle in silence.
    fn note_emptiness(&mut self, package: &MacroPackage, folder: &Location) {
        let cause = format!("the bundle's folder `{folder}` holds no recording");
        let message = format!("{cause}; {}", how_to_record(folder));
        if package.mode == Some(Precompile::Require) && !package.is_foreign {
            self.errors.push(message);
        } else if record_folder().is_none() {
            self.warnings.push(message);
        }
        let inventory = Inventory {
            package: package.name.clone(),
            name: folder.to_string(),
            why_not_compiled: Some(cause),
            combinations: vec![Holding {
                defines: String::new(),
                digest: Digest::new([0; 32]),
                made: Vec::new(),
                reasons: Vec::new(),
                doubts: Vec::new(),
                is_passed_over: false,
            }],
            ..Inventory::default()
        };
        self.inventory = inventory.embedded();
    }

    fn code(&mut self, folder: &Location) -> String {
        self.index.sort();
        self.index.dedup();
        let row = |(key, compiled, place): &(Digest, Digest, usize)| {
            format!("({}, {}, {place})", digest(key), digest(compiled))
        };
        format!(
            "{items}
            static __BUNDLE: __clbake::EmbeddedBundle = __clbake::EmbeddedBundle {{
                folder: {folder:?}, programs: &[{programs}], index: &[{index}], inventory: b\"{inventory}\",
            }};
            unsafe {{ __clbake::bundle(&__BUNDLE) }}",
            items = self.items,
            folder = folder.to_string(),
            programs = self.programs.join(", "),
            index = list(&self.index, row),
            inventory = self.inventory.escape_ascii(),
        )
    }
}
