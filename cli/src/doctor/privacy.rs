//! Keeps paths, and with them users' names, out of a report.

/// One line, with every absolute path hidden.
pub fn scrub(text: &str) -> String {
    let mut text = text.to_string();
    // These first and whole, since they may have spaces.
    for folder in [Some(std::env::temp_dir()), std::env::home_dir()]
        .iter()
        .flatten()
    {
        if folder.parent().is_some() {
            text = text.replace(&*folder.to_string_lossy(), "/");
        }
    }
    let words: Vec<String> = text.split_whitespace().map(without_path).collect();
    words.join(" ").replace(char::is_control, " ")
}

fn without_path(word: &str) -> String {
    let mut before = None;
    for (index, character) in word.char_indices() {
        let rest = &word[index + character.len_utf8()..];
        let is_root = character == '/' && !rest.is_empty();
        let is_drive = character.is_ascii_alphabetic()
            && rest.starts_with([':'])
            && rest[1..].starts_with(['\\', '/']);
        if (is_root || is_drive) && !before.is_some_and(char::is_alphanumeric) {
            return format!("{}<path>", &word[..index]);
        }
        before = Some(character);
    }
    word.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_go_and_other_slashes_stay() {
        assert_eq!(
            scrub("at\n`/srv/ann/x.cl:3`: 1 / 2, in/out"),
            "at `<path> 1 / 2, in/out"
        );
        assert_eq!(
            scrub(r"dir=C:\Users\ann\x error:\n"),
            r"dir=<path> error:\n"
        );
    }
}
