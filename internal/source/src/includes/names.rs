//! Files' names within a program: relative, with `/`, and the same on every machine.
//!
//! A first part in angle brackets, such as `<out_dir>`, stands for a folder outside the package.

/// `path` as seen from `folder`, without `.` and with as few `..` as can be.
pub fn join(folder: &str, path: &str) -> String {
    join_where(folder, path, &mut |_| true)
}

/// Like [`join`], but `a/..` is dropped only if `leads_back("a")`, which a link need not.
pub fn join_where(folder: &str, path: &str, leads_back: &mut dyn FnMut(&str) -> bool) -> String {
    let absolute = std::path::Path::new(path).is_absolute();
    let folder = if absolute { "" } else { folder };
    let root = if folder.starts_with('/') || path.starts_with('/') {
        "/"
    } else {
        ""
    };
    let name_of = |parts: &[&str]| format!("{root}{}", parts.join("/"));
    let mut parts: Vec<&str> = Vec::new();
    for part in folder.split('/').chain(path.split(['/', '\\'])) {
        match (part, &parts[..]) {
            ("" | ".", _) => {}
            ("..", [mount]) if mount.starts_with('<') => parts.push(part),
            ("..", [.., last]) if *last != ".." && leads_back(&name_of(&parts)) => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    name_of(&parts)
}

pub fn folder_of(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// `text` as a C string literal that stays on its line.
pub fn quoted(text: &str) -> String {
    let mut literal = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' | '?' => literal.extend(['\\', character]),
            _ if character.is_ascii_control() => {
                literal.push_str(&format!("\\{:03o}", character as u32))
            }
            _ => literal.push(character),
        }
    }
    literal.push('"');
    literal
}

/// `text` as the operand of `#error` or `#warning`, which reads alike in a taken and a skipped branch.
pub fn as_message(text: &str) -> String {
    let harmless = text
        .replace('\\', "/")
        .replace("??/", "?? /")
        .replace(|c: char| c == '"' || c.is_control(), "'");
    format!("\"{harmless}\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_has_no_needless_step_and_keeps_its_mount() {
        assert_eq!(join("a/b", ".\\..//c.h"), "a/c.h");
        assert_eq!(join("a", "../../c.h"), "../c.h");
        assert_eq!(join("<out_dir>/a", "../../c.h"), "<out_dir>/../c.h");
    }

    #[test]
    fn a_step_back_out_of_a_link_stays() {
        let name = join_where("a", "b/../link/../../c.h", &mut |folder| folder != "a/link");
        assert_eq!(name, "a/link/../../c.h");
    }

    #[test]
    fn a_quoted_name_can_hold_no_line_end_or_trigraph() {
        assert_eq!(quoted("a\"\n??/"), r#""a\"\012\?\?/""#);
    }
}
