//! Writes Cargo's JSON messages, with those about kernels moved to the kernels' own lines.

use super::diagnostic::{at_manifest, located, shorten};
use super::script_warnings::ScriptWarning;
use super::span::SpanFinder;
use crate::shell::Shell;
use crate::survey::name_in;
use cargo_metadata::Metadata;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// rustc puts it before a macro's warning, which has to be a deprecation.
const END_OF_DEPRECATION: &str = "clbake_warning`: ";

pub struct MessageWriter<'a> {
    shell: &'a Shell,
    metadata: &'a Metadata,
    is_short: bool,
    /// By each package's id, a message of its own that lacks only the diagnostic.
    envelopes: BTreeMap<String, Value>,
    /// The first line of each of Cargo's diagnostics so far, and the identity of each kernel's.
    shown: BTreeSet<String>,
    pub has_errors: bool,
}

impl<'a> MessageWriter<'a> {
    pub fn new(shell: &'a Shell, metadata: &'a Metadata, is_short: bool) -> Self {
        let mut writer = Self {
            shell,
            metadata,
            is_short,
            envelopes: BTreeMap::new(),
            shown: BTreeSet::new(),
            has_errors: false,
        };
        for member in &metadata.packages {
            writer.note_package(&json!({
                "package_id": member.id,
                "manifest_path": member.manifest_path,
                "target": member.targets.first(),
            }));
        }
        writer
    }

    fn note_package(&mut self, message: &Value) {
        let id = message["package_id"].as_str().unwrap_or_default();
        self.envelopes.entry(id.into()).or_insert_with(|| {
            json!({
                "reason": "compiler-message",
                "package_id": id,
                "manifest_path": message["manifest_path"],
                "target": message["target"],
            })
        });
    }

    /// One line of Cargo's. It stays as it is, unless it is a macro's message about a kernel.
    pub fn pass_on(&mut self, line: &str, mut message: Value) {
        if message["reason"] == "compiler-artifact" {
            self.note_package(&message);
        }
        let level = message["message"]["level"].as_str().unwrap_or_default();
        let text = message["message"]["message"].as_str().unwrap_or_default();
        let text = text
            .split_once(END_OF_DEPRECATION)
            .map_or(text, |(_, own)| own);
        self.shown.insert(first_line(text).into());
        let Some(diagnostic) = located(level, text, &self.span_finder(&message)) else {
            return self.shell.print(line);
        };
        self.shown.insert(identity(&diagnostic));
        message["message"] = diagnostic;
        self.print(message);
    }

    /// A verdict of the command's own, unless Cargo has brought the same.
    pub fn add(&mut self, package_id: &str, level: &str, text: &str) {
        self.has_errors |= level == "error";
        let Some(envelope) = self.envelopes.get(package_id) else {
            return;
        };
        let spans = self.span_finder(envelope);
        let manifest = envelope["manifest_path"].as_str().unwrap_or_default();
        let diagnostic = match located(level, text, &spans) {
            // The macro has shown it in a better place, perhaps naming fewer compilers.
            None if self.shown.contains(first_line(text)) => None,
            None => at_manifest(level, text, manifest, &spans),
            found => found,
        };
        self.print_once(envelope.clone(), diagnostic);
    }

    /// One that names no line is on standard error only, as with Cargo.
    pub fn add_script_warning(&mut self, warning: &ScriptWarning) {
        let is_its = |id: &str| name_in(id) == warning.package && id.ends_with(&warning.version);
        if let Some((_, envelope)) = self.envelopes.iter().find(|(id, _)| is_its(id)) {
            let diagnostic = located("warning", &warning.text, &self.span_finder(envelope));
            self.print_once(envelope.clone(), diagnostic);
        }
    }

    fn print_once(&mut self, mut message: Value, diagnostic: Option<Value>) {
        if let Some(diagnostic) = diagnostic
            && self.shown.insert(identity(&diagnostic))
        {
            message["message"] = diagnostic;
            self.print(message);
        }
    }

    fn print(&self, mut message: Value) {
        if self.is_short {
            shorten(&mut message["message"]);
        }
        self.shell.print(&message.to_string());
    }

    /// A package's messages name files from the root of its workspace, or else from its own.
    fn span_finder(&self, message: &Value) -> SpanFinder<'a> {
        let workspace_root = self.metadata.workspace_root.as_std_path();
        let manifest = Path::new(message["manifest_path"].as_str().unwrap_or_default());
        let mut members = self.metadata.packages.iter();
        let is_member = members.any(|member| member.manifest_path == manifest);
        let bases = if is_member && manifest.starts_with(workspace_root) {
            vec![workspace_root.into()]
        } else {
            manifest.ancestors().skip(1).map(Into::into).collect()
        };
        SpanFinder {
            workspace_root,
            bases,
        }
    }
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

fn identity(diagnostic: &Value) -> String {
    let span = &diagnostic["spans"][0];
    format!(
        "{} {} {}",
        span["file_name"], span["byte_start"], diagnostic["message"]
    )
}
