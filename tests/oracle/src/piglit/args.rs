//! Reads the `arg_in` and `arg_out` lines of one of piglit's tests.

use crate::Result;
use crate::numbers::{Expected, Tolerance, Type};
use clbake_oracle::{ImageFormat, TestArg, TestLaunch};
use std::collections::BTreeMap;

/// What an output holds before the launch, so that a byte that is not written is the same by every route.
const UNWRITTEN: u8 = 0xa5;

pub fn read(inputs: &[&str], outputs: &[&str], launch: &mut TestLaunch) -> Result<()> {
    let mut args = BTreeMap::new();
    for line in inputs {
        let line = Line::new(line)?;
        args.insert(line.index, line.arg()?);
    }
    for line in outputs {
        let line = Line::new(line)?;
        let mut arg = line.arg()?;
        if let TestArg::Image { is_written, .. } = &mut arg {
            *is_written = true;
        }
        let (TestArg::Buffer { bytes, .. } | TestArg::Image { bytes, .. }) = &mut arg else {
            return Err(format!("the output {} is no buffer or image", line.index).into());
        };
        let expected = Expected {
            element: line.element()?.0,
            bytes: bytes.clone(),
            tolerance: line.tolerance()?,
        };
        launch
            .expected
            .push((line.index, std::sync::Arc::new(expected)));
        bytes.fill(UNWRITTEN);
        args.entry(line.index).or_insert(arg);
    }
    for (position, (index, arg)) in args.into_iter().enumerate() {
        if position != index {
            return Err(format!("the argument {position} is not given").into());
        }
        launch.args.push(arg);
    }
    Ok(())
}

/// `INDEX TYPE VALUES`, `INDEX buffer TYPE[COUNT] VALUES`, `INDEX image TYPE VALUES` or
/// `INDEX sampler`, and then named settings.
struct Line<'a> {
    index: usize,
    words: Vec<&'a str>,
}

impl<'a> Line<'a> {
    fn new(text: &'a str) -> Result<Self> {
        let mut words: Vec<_> = text.split_whitespace().collect();
        if words.len() < 3 {
            return Err(format!("the argument `{text}` is incomplete").into());
        }
        Ok(Self {
            index: words.remove(0).parse()?,
            words,
        })
    }

    fn setting(&self, name: &str) -> Result<&'a str> {
        match self.words.windows(2).find(|pair| pair[0] == name) {
            Some(pair) => Ok(pair[1]),
            None => Err(format!("the argument {} has no `{name}`", self.index).into()),
        }
    }

    /// The type of a buffer's or an image's elements, and a buffer's length.
    fn element(&self) -> Result<(Type, usize)> {
        let declared = self.words[1].trim_end_matches(']');
        let (name, count) = declared.split_once('[').unwrap_or((declared, "1"));
        Ok((Type::named(name)?, count.parse()?))
    }

    fn tolerance(&self) -> Result<Tolerance> {
        let limit = self.setting("tolerance").unwrap_or("0").parse()?;
        if self.words.contains(&"ulp") {
            Ok(Tolerance::Ulps(limit))
        } else {
            Ok(Tolerance::Absolute(limit))
        }
    }

    fn values(&self, start: usize) -> Vec<&'a str> {
        let mut values = Vec::new();
        for &word in &self.words[start..] {
            match word {
                "repeat" => {}
                "tolerance" | "image_type" => break,
                _ => values.push(word),
            }
        }
        values
    }

    fn arg(&self) -> Result<TestArg> {
        match self.words[0] {
            "buffer" => self.buffer(),
            "image" => self.image(),
            "sampler" => TestArg::sampler(
                self.setting("normalized_coords")? == "1",
                self.setting("addressing_mode")?,
                self.setting("filter_mode")?,
            ),
            name => Ok(TestArg::Value(
                Type::named(name)?.encode(&self.values(1), 1)?,
            )),
        }
    }

    fn buffer(&self) -> Result<TestArg> {
        let (element, count) = self.element()?;
        let values = self.values(2);
        if values == ["NULL"] {
            return Ok(TestArg::Local(count * element.size()));
        }
        Ok(TestArg::Buffer {
            bytes: element.encode(&values, count)?,
            padding: element.padding(),
        })
    }

    fn image(&self) -> Result<TestArg> {
        if self.setting("image_type")? != "2d" {
            return Err("only images of two dimensions are known here".into());
        }
        let width: usize = self.setting("image_width")?.parse()?;
        let height: usize = self.setting("image_height")?.parse()?;
        Ok(TestArg::Image {
            bytes: self.element()?.0.encode(&self.values(2), width * height)?,
            format: ImageFormat::named(
                self.setting("image_channel_order")?,
                self.setting("image_channel_data_type")?,
            )?,
            size: [width, height],
            is_written: false,
        })
    }
}
