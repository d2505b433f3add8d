//! Lets a newer clang call the built-in functions of older device libraries.
//!
//! Under OpenCL C 2.0, clang 19 writes a generic pointer's address space into a function's name, as
//! in `_Z6vload4mPU3AS0Kf`. clang 21 leaves it out, as in `_Z6vload4mPKf`. Nothing else differs.

use std::collections::HashMap;

const GENERIC_SPACE: &str = "U3AS0";

/// `assembly` is LLVM's, after the libraries were linked. Gives the older name to each function that
/// takes a generic pointer and is still undefined. `None` if there is no such function.
pub fn with_older_names(assembly: &str) -> Option<String> {
    let mut new_names = HashMap::new();
    for line in assembly.lines().filter(|line| line.starts_with("declare ")) {
        let name = line.split(['@', '(']).find(|word| word.starts_with("_Z"));
        if let Some(name) = name
            && let Some(older) = older_name(name)
        {
            // The libraries may have brought their own copy, whose arguments the optimiser is free to change.
            new_names.insert(older.clone(), format!("{older}.linked"));
            new_names.insert(name.to_string(), older);
        }
    }
    if new_names.is_empty() {
        return None;
    }
    // Every other piece is a string, such as one of the program's. A quote in one is written `\22`.
    let mut pieces: Vec<String> = assembly.split('"').map(String::from).collect();
    for code in pieces.iter_mut().step_by(2) {
        *code = renamed(code, &new_names);
    }
    Some(pieces.join("\""))
}

/// `None` unless the function takes a pointer with no address space.
fn older_name(name: &str) -> Option<String> {
    let rest = name.strip_prefix("_Z")?;
    let digits = rest.find(|c: char| !c.is_ascii_digit())?;
    let length: usize = rest[..digits].parse().ok()?;
    let (function, parameters) = rest.split_at_checked(digits + length)?;
    let mut pointees = parameters.split('P');
    let mut older = format!("_Z{function}{}", pointees.next()?);
    for pointee in pointees {
        older.push('P');
        if !pointee.starts_with("U3AS") {
            older += GENERIC_SPACE;
        }
        older += pointee;
    }
    (older != name).then_some(older)
}

fn renamed(code: &str, new_names: &HashMap<String, String>) -> String {
    let mut pieces = code.split('@');
    let mut result = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let end = piece.find(|c: char| !c.is_ascii_alphanumeric() && !"_.$".contains(c));
        let (name, rest) = piece.split_at(end.unwrap_or(piece.len()));
        result.push('@');
        result += new_names.get(name).map_or(name, String::as_str);
        result += rest;
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_generic_pointers_gain_an_address_space() {
        let older = older_name("_Z3PutPU3AS1iPKfPf");
        assert_eq!(older.unwrap(), "_Z3PutPU3AS1iPU3AS0KfPU3AS0f");
        assert_eq!(older_name("_Z3PutPU3AS1i"), None);
        assert_eq!(older_name("_Z99short"), None);
    }

    #[test]
    fn strings_stay_and_a_linked_copy_makes_way() {
        let before = "@s = c\"@_Z1fPi\"\ndefine internal void @_Z1fPU3AS0i()\n\
            call @_Z1fPi(ptr %0)\ndeclare range(i32 0, 2) i32 @_Z1fPi(ptr)";
        let after = "@s = c\"@_Z1fPi\"\ndefine internal void @_Z1fPU3AS0i.linked()\n\
            call @_Z1fPU3AS0i(ptr %0)\ndeclare range(i32 0, 2) i32 @_Z1fPU3AS0i(ptr)";
        assert_eq!(with_older_names(before).unwrap(), after);
        assert_eq!(with_older_names("declare void @_Z1fPU3AS0i(ptr)"), None);
    }
}
