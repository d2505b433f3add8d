//! Reads piglit's tests: a `[config]` section and `[test]` sections of `key: value` lines, in a
//! `/*! … !*/` comment of a `.cl` file or alone in a `.program_test` file.

mod args;

use crate::Result;
use clbake_oracle::{Test, TestLaunch};
use std::fs;
use std::path::Path;

#[derive(Default)]
struct Section(Vec<(String, String)>);

impl Section {
    fn all<'a>(&'a self, key: &str) -> Vec<&'a str> {
        let matching = self.0.iter().filter(|(name, _)| name == key);
        matching.map(|(_, value)| value.as_str()).collect()
    }

    fn get(&self, key: &str) -> Option<&str> {
        self.all(key).pop()
    }
}

/// `None` for a file that launches nothing.
pub fn read(name: &str, path: &Path, text: &str) -> Result<Option<Test>> {
    let header = if path.extension().is_some_and(|found| found == "cl") {
        match text.split_once("/*!") {
            Some((_, rest)) => rest.split_once("!*/").ok_or("`/*!` is not closed")?.0,
            None => return Ok(None),
        }
    } else {
        text
    };
    let (config, sections) = sections(header)?;
    if sections.is_empty() {
        return Ok(None);
    }
    let source = match config.get("program_source_file") {
        Some(file) => fs::read_to_string(path.with_file_name(file))
            .map_err(|error| format!("cannot read its source `{file}`: {error}"))?,
        None => text.into(),
    };
    let mut launches = Vec::new();
    for (index, section) in sections.iter().enumerate() {
        let launch = launch(&config, section);
        launches.push(launch.map_err(|error| format!("[test] {}: {error}", index + 1))?);
    }
    Ok(Some(Test {
        name: name.into(),
        source,
        options: options(&config),
        extensions: words(config.get("require_device_extensions").unwrap_or("")),
        launches,
    }))
}

/// The configuration, and the tests.
fn sections(header: &str) -> Result<(Section, Vec<Section>)> {
    let mut config = Section::default();
    let mut tests = Vec::new();
    let mut pending = String::new();
    for line in header.lines() {
        let line = line.split('#').next().unwrap_or("").trim();
        if let Some(start) = line.strip_suffix('\\') {
            pending += &format!("{start} ");
            continue;
        }
        let line = std::mem::take(&mut pending) + line;
        match line.as_str() {
            "" | "[config]" => {}
            "[test]" => tests.push(Section::default()),
            _ => {
                let Some((key, value)) = line.split_once(':') else {
                    return Err(format!("`{line}` is not `key: value`").into());
                };
                let section = tests.last_mut().unwrap_or(&mut config);
                section.0.push((key.trim().into(), value.trim().into()));
            }
        }
    }
    Ok((config, tests))
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}

/// They do not depend on the device, so that an offline compiler can be given the same.
fn options(config: &Section) -> Vec<String> {
    let text = config.get("build_options").unwrap_or("");
    let mut options = words(&text.replace("-D ", "-D"));
    if config.get("clc_version_min") == Some("20") && !text.contains("-cl-std") {
        options.push("-cl-std=CL2.0".into());
    }
    options
}

fn launch(config: &Section, section: &Section) -> Result<TestLaunch> {
    let get = |key| section.get(key).or(config.get(key));
    let dimensions: usize = get("dimensions").unwrap_or("1").parse()?;
    let sizes = |key| -> Result<Option<Vec<usize>>> {
        let Some(text) = get(key) else {
            return Ok(None);
        };
        let mut sizes = Vec::new();
        for word in text.split_whitespace() {
            sizes.push(word.parse()?);
        }
        sizes.resize(dimensions, 0);
        Ok(Some(sizes))
    };
    let mut launch = TestLaunch {
        kernel: get("kernel_name").ok_or("it names no kernel")?.into(),
        global: sizes("global_size")?.unwrap_or(vec![1; dimensions]),
        local: sizes("local_size")?,
        offset: sizes("global_offset")?,
        ..TestLaunch::default()
    };
    args::read(&section.all("arg_in"), &section.all("arg_out"), &mut launch)?;
    Ok(launch)
}

#[cfg(test)]
mod tests {
    use super::*;
    use clbake_oracle::TestArg;

    #[test]
    fn a_header_gives_options_sizes_and_arguments() {
        let text = "/*!\n[config]\nbuild_options: -D N=2 -w # why\nkernel_name: k\n\
            dimensions: 2\nglobal_size: 4 2 0\n\
            [test]\nlocal_size: 2 1 0\narg_in: 2 buffer int[4] NULL\narg_in: 1 short -1\n\
            arg_out: 0 buffer char[3] 1 \\ # more\n 2 3\narg_in: 0 buffer char[3] repeat 7\n!*/";
        let test = read("t", Path::new("t.cl"), text).unwrap().unwrap();
        assert_eq!(test.options, ["-DN=2", "-w"]);
        let launch = &test.launches[0];
        assert_eq!(launch.global, [4, 2]);
        assert_eq!(launch.local, Some(vec![2, 1]));
        let buffer = TestArg::Buffer {
            bytes: vec![7; 3],
            padding: None,
        };
        assert_eq!(
            launch.args,
            [buffer, TestArg::Value(vec![255; 2]), TestArg::Local(16)]
        );
        assert!(launch.expected[0].1.is_met_by(&[1, 2, 3]));
        assert!(!launch.expected[0].1.is_met_by(&[1, 2, 0xff]));
    }
}
