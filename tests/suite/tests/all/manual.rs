//! Builds the manual's snippets, and runs its commands. A block whose first line is `// PATH` is that
//! file of the page's crate, and one that starts with `# Cargo.toml` is appended to it.

mod session;

use clbake_tests::Driver::Pocl;
use clbake_tests::{Consumer, Run, checkout};
use session::Session;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn pages() -> Vec<PathBuf> {
    let files = checkout()
        .join("docs")
        .read_dir()
        .unwrap()
        .map(|item| item.unwrap().path());
    files
        .filter(|path| path.extension().unwrap() == "md")
        .chain([checkout().join("README.md")])
        .collect()
}

/// Each one's language and text.
fn blocks(page: &Path) -> Vec<(String, String)> {
    let text = fs::read_to_string(page).unwrap();
    let blocks = text.split("```").skip(1).step_by(2);
    let parts = blocks.map(|block| block.split_once('\n').unwrap());
    parts
        .map(|(language, code)| (language.into(), code.into()))
        .collect()
}

fn path_of(code: &str) -> Option<&str> {
    code.lines().next()?.strip_prefix("// ")
}

/// Writes the page's files, and returns its other Rust blocks.
pub fn write_files(user: &Consumer, page: &Path) -> Vec<String> {
    let mut snippets = Vec::new();
    for (language, code) in blocks(page) {
        match path_of(&code) {
            Some(path) => user.write(path, &code),
            None if language == "rust" => snippets.push(code),
            None => {}
        }
    }
    snippets
}

#[test]
fn the_readmes_program_prints_what_it_says_and_shows_a_typo_as_it_says() {
    let (user, readme) = (Consumer::new("readme"), checkout().join("README.md"));
    assert_eq!(write_files(&user, &readme), [""; 0]);
    let text = fs::read_to_string(readme).unwrap();
    user.build(&[Pocl]).succeeds().lacks("warning");
    user.run(Pocl).succeeds().has("Embedded: 5");
    assert!(text.contains("`Embedded: 5`"));

    let kernel = fs::read_to_string(user.root.join("kernels/saxpy.cl")).unwrap();
    user.write("kernels/saxpy.cl", kernel.replace("a * x[i]", "a * z[i]"));
    let said = user.build(&[Pocl]).fails();
    let shown = text
        .split("```text\nerror")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    for line in shown.lines() {
        said.has(line.trim());
    }
}

#[test]
fn the_guide_goes_from_cargo_new_to_a_verified_release_with_offline_code() {
    let user = Consumer::new("sharpen");
    Session::from_nothing(&user).follow("guide.md");
    let guide = blocks(&checkout().join("docs/guide.md"));
    let count = |word: &str| {
        guide
            .iter()
            .map(|(_, code)| code.matches(word).count())
            .sum::<usize>()
    };
    assert_eq!((count("unsafe"), count(".launch(")), (1, 1));
}

#[test]
fn the_other_pages_commands_print_what_they_say() {
    for page in pages() {
        let name = page.file_name().unwrap().to_str().unwrap();
        if name != "guide.md"
            && blocks(&page)
                .iter()
                .any(|(language, _)| language == "console")
        {
            Session::within(&Consumer::new("following")).follow(name);
        }
    }
}

#[test]
fn the_table_of_fields_has_those_that_the_macro_knows() {
    let table = fs::read_to_string(checkout().join("runtime/fields.md")).unwrap();
    let rows = table.lines().filter(|line| line.starts_with("| `"));
    let names: Vec<&str> = rows.map(|row| row.split(' ').nth(1).unwrap()).collect();
    // trybuild keeps this file true.
    let message = include_str!("../../ui/macro_unknown_field.stderr");
    let expected = format!("the fields are {}\n", names.join(", "));
    assert!(message.contains(&expected), "{expected}");
}

#[test]
fn every_snippet_compiles() {
    let mut count = 0;
    for page in pages() {
        let user = Consumer::new("manual");
        let snippets = write_files(&user, &page);
        if !snippets.is_empty() {
            count += snippets.len();
            // Each sees what the page declared before it.
            let nest = |rest: String, snippet: &String| {
                format!("{snippet}\nmod next {{ use super::*; {rest} }}")
            };
            let items = snippets.iter().rev().fold(String::new(), nest);
            user.write(
                "src/main.rs",
                format!("#![allow(dead_code, unused_imports)]\n{items}\nfn main() {{}}"),
            );
            println!("{}", page.display());
            user.cargo(&[Pocl], "build")
                .env("CLBAKE_PRECOMPILE", "check")
                .succeeds()
                .lacks("warning");
        }
    }
    assert!(count >= 10);
}

#[test]
fn every_link_leads_somewhere() {
    let anchor = |heading: &str| -> String {
        let kept = heading
            .trim()
            .chars()
            .filter(|c| c.is_alphanumeric() || " -_".contains(*c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    let mut git = Command::new("git");
    let listed = git
        .current_dir(checkout())
        .args(["ls-files", "*.md"])
        .succeeds();
    for page in listed.stdout.lines().map(|name| checkout().join(name)) {
        let text = fs::read_to_string(&page).unwrap();
        for link in text
            .split("](")
            .skip(1)
            .map(|rest| rest.split(')').next().unwrap())
        {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            let has_section = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().any(|line| {
                    line.starts_with('#') && anchor(line.trim_start_matches('#')) == section
                })
            };
            assert!(
                target.exists() && (section.is_empty() || has_section()),
                "{link} in {}",
                page.display()
            );
        }
    }
}
