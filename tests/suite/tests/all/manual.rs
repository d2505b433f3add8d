//! Builds the manual's snippets. A block whose first line is `// PATH` is that file of the page's crate.

use clbake_tests::Driver::Pocl;
use clbake_tests::{Consumer, Run, checkout};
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

/// Writes the page's files, and returns its other Rust blocks.
fn write_files(user: &Consumer, page: &Path) -> Vec<String> {
    let mut snippets = Vec::new();
    for block in fs::read_to_string(page)
        .unwrap()
        .split("```")
        .skip(1)
        .step_by(2)
    {
        let (language, code) = block.split_once('\n').unwrap();
        match code.lines().next().unwrap().strip_prefix("// ") {
            Some(path) => user.write(path, code),
            None if language.starts_with("rust") => snippets.push(code.into()),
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
fn the_pages_way_to_run_oclgrind_finds_the_fault_and_printf_prints() {
    let (user, page) = (
        Consumer::new("debugged"),
        checkout().join("docs/testing.md"),
    );
    write_files(&user, &page);
    let text = fs::read_to_string(page).unwrap();
    let after = |start: &str| text.split(start).nth(1).unwrap();
    user.build(&[Pocl]).succeeds();

    let library = after("export OPENCL_DYLIB_PATH=").lines().next().unwrap();
    let said = user
        .with(&[Pocl], Command::new("oclgrind"))
        .arg("--data-races")
        .arg(user.executable())
        .env("OPENCL_DYLIB_PATH", library)
        .succeeds();
    said.has("item 2 of 5").has("[0, 1, 2, 3, 4]");
    for line in after("```text\n").split("```").next().unwrap().lines() {
        said.has(line.trim());
    }
}

#[test]
fn the_program_with_one_definition_is_right_at_any_size() {
    let user = Consumer::new("one-definition");
    let snippets = write_files(&user, &checkout().join("docs/one-definition.md"));
    // The page's bodies have no mass, which any reduction would get right.
    let items = snippets[0].replace(
        "fill::Body::default()",
        "fill::Body { mass: 1.0, ..Default::default() }",
    );
    user.main(&items, r#"println!("{:?}", masses(130).unwrap());"#);
    user.build(&[Pocl]).succeeds().lacks("warning");
    user.run(Pocl).succeeds().has("[64.0, 64.0, 2.0]");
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
    assert!(count > 10);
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
    for page in pages() {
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
