//! Reads clbake's own kernels. `cli/kernels/README.md` has their comments' format, and their arguments.

use crate::Result;
use crate::test::{ImageFormat, Test, TestArg, TestLaunch};
use clbake::opencl3::memory::CL_FLOAT;

const WORDS: u32 = 1024;
const VALUE_SIZE: usize = 64;
const IMAGE_SIDE: usize = 8;

/// One test for each `options` line. None for a file with no `launch` line.
pub fn read(name: &str, text: &str) -> Result<Vec<Test>> {
    let mut option_lines = Vec::new();
    let mut extensions = Vec::new();
    let mut launches = Vec::new();
    for (index, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
        let Some(comment) = line.strip_prefix("//") else {
            break;
        };
        let (key, value) = comment.split_once(':').unwrap_or_default();
        let words = value.split_whitespace().map(String::from);
        match key.trim() {
            "options" => option_lines.push(words.collect()),
            "requires" => extensions.extend(words),
            "launch" => {
                launches.push(launch(value).map_err(|why| format!("line {}: {why}", index + 1))?)
            }
            _ => {}
        }
    }
    if launches.is_empty() {
        return Ok(Vec::new());
    }
    if option_lines.is_empty() {
        option_lines.push(Vec::new());
    }
    let mut tests = Vec::new();
    for options in option_lines {
        tests.push(Test {
            name: name_with(name, &options),
            source: text.into(),
            options,
            extensions: extensions.clone(),
            launches: launches.clone(),
        });
    }
    Ok(tests)
}

fn name_with(name: &str, options: &[String]) -> String {
    let mut name = name.to_string();
    for option in options {
        let option = option.trim_start_matches("-cl").trim_start_matches('-');
        name.push('+');
        name += &option.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    }
    name
}

fn launch(text: &str) -> Result<TestLaunch> {
    let mut words = text.split_whitespace();
    let mut launch = TestLaunch {
        kernel: words.next().ok_or("the launch names no kernel")?.into(),
        ..TestLaunch::default()
    };
    let mut format = ImageFormat::named("RGBA", "UNORM_INT8")?;
    let mut sampler = TestArg::sampler(false, "CLAMP_TO_EDGE", "NEAREST")?;
    for word in words {
        let (key, value) = word.split_once('=').unwrap_or_default();
        let parts: Vec<&str> = value.split(',').collect();
        match (key, &parts[..]) {
            ("global", _) => launch.global = sizes(&parts)?,
            ("local", _) => launch.local = Some(sizes(&parts)?),
            ("offset", _) => launch.offset = Some(sizes(&parts)?),
            ("except", [platform]) if !platform.is_empty() => launch.except = Some(value.into()),
            ("image", [order, data_type]) => format = ImageFormat::named(order, data_type)?,
            ("sampler", [unit @ ("NORMALIZED" | "PIXELS"), addressing, filter]) => {
                sampler = TestArg::sampler(*unit == "NORMALIZED", addressing, filter)?;
            }
            _ => return Err(format!("`{word}` is no setting of a launch").into()),
        }
    }
    let mut others = launch.local.iter().chain(&launch.offset);
    if launch.global.is_empty() || others.any(|sizes| sizes.len() != launch.global.len()) {
        return Err("a launch needs `global`, and as many numbers in `local` and `offset`".into());
    }
    launch.args = args(format, sampler);
    Ok(launch)
}

fn sizes(parts: &[&str]) -> Result<Vec<usize>> {
    let size = |part: &&str| {
        part.parse()
            .map_err(|_| format!("`{part}` is no size").into())
    };
    parts.iter().map(size).collect()
}

fn args(format: ImageFormat, sampler: TestArg) -> Vec<TestArg> {
    let words = (1..=WORDS).map(|number| number.wrapping_mul(2_654_435_761));
    let input: Vec<u8> = words.clone().flat_map(u32::to_le_bytes).collect();
    let mut pixels = input.clone();
    if format.data_type == CL_FLOAT {
        let fractions = words.map(|word| (word >> 8) as f32 / (1 << 24) as f32);
        pixels = fractions.flat_map(f32::to_le_bytes).collect();
    }
    pixels.truncate(IMAGE_SIDE * IMAGE_SIDE * format.pixel_size);
    let buffer = |bytes| TestArg::Buffer {
        bytes,
        padding: None,
    };
    let image = |bytes, is_written| TestArg::Image {
        bytes,
        format,
        size: [IMAGE_SIDE; 2],
        is_written,
    };
    vec![
        buffer(vec![0; input.len()]),
        buffer(input.clone()),
        TestArg::Local(input.len()),
        TestArg::Value(input[..VALUE_SIZE].into()),
        image(pixels.clone(), false),
        sampler,
        image(vec![0; pixels.len()], true),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_of_options_is_a_test() {
        let text = "// Why: so.\n// options:\n// options: -cl-std=CL3.0 -DA=../b\n\
            // launch: k global=8,2 offset=1,0\n\n// launch: not in the header";
        let tests = read("t", text).unwrap();
        assert_eq!(tests[0].name, "t");
        assert_eq!(tests[1].name, "t+std-CL3-0+DA----b");
        assert_eq!(tests[1].options, ["-cl-std=CL3.0", "-DA=../b"]);
        assert_eq!(tests[1].launches.len(), 1);
        assert_eq!(tests[1].launches[0].offset, Some(vec![1, 0]));
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        let error = read("t", "//\n// launch: k globl=8").err().unwrap();
        assert_eq!(
            error.to_string(),
            "line 2: `globl=8` is no setting of a launch"
        );
    }
}
