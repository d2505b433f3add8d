//! Says how a route's results differ from the bare driver's.

use crate::protocol::{Effects, Results};
use crate::test::Test;

/// One line for each launch that differs. A launch that the bare driver refused is not compared.
pub fn differences(test: &Test, source: &Results, found: &Results) -> Vec<String> {
    let mut lines = Vec::new();
    if source.kernel_names != found.kernel_names {
        let (found, source) = (&found.kernel_names, &source.kernel_names);
        lines.push(format!("its kernels are {found:?}, not {source:?}"));
    }
    for (index, launch) in test.launches.iter().enumerate() {
        let difference = match (&source.launches[index], &found.launches[index]) {
            (Ok(source), Ok(found)) if !launch.is_as_expected(&source.memory) => {
                let hint = " (source does not give what piglit expects)";
                difference(source, found).map(|difference| difference + hint)
            }
            (Ok(source), Ok(found)) => difference(source, found),
            (Ok(_), Err(error)) => Some(format!("it failed: {error}")),
            (Err(_), _) => None,
        };
        if let Some(difference) = difference {
            let (number, kernel) = (index + 1, &launch.kernel);
            lines.push(format!("launch {number} (`{kernel}`): {difference}"));
        }
    }
    lines
}

fn difference(source: &Effects, found: &Effects) -> Option<String> {
    if found.arg_count != source.arg_count {
        let (found, source) = (found.arg_count, source.arg_count);
        return Some(format!("it has {found} arguments, not {source}"));
    }
    if found.required_local_size != source.required_local_size {
        let (found, source) = (&found.required_local_size, &source.required_local_size);
        return Some(format!("it requires groups of {found:?}, not {source:?}"));
    }
    for (index, bytes) in &source.memory {
        if let Some(difference) = memory_difference(bytes, &found.memory[index]) {
            return Some(format!("argument {index} {difference}"));
        }
    }
    for index in 0..source.printed.len().max(found.printed.len()) {
        let [found, source] = [found, source].map(|effects| match effects.printed.get(index) {
            Some(line) => format!("\"{line}\""),
            None => "nothing more".into(),
        });
        if found != source {
            return Some(format!("it printed {found}, not {source}"));
        }
    }
    None
}

fn memory_difference(source: &[u8], found: &[u8]) -> Option<String> {
    let words = source.chunks(4).zip(found.chunks(4)).enumerate();
    let mut differing = words.filter(|(_, (source, found))| source != found);
    let (index, (source, found)) = differing.next()?;
    Some(format!(
        "has {}, not {}, in word {index}; {} more words differ",
        hex(found),
        hex(source),
        differing.count()
    ))
}

fn hex(word: &[u8]) -> String {
    let mut text = String::from("0x");
    for byte in word.iter().rev() {
        text += &format!("{byte:02x}");
    }
    text
}
