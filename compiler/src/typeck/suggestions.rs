//! Suggestions for names that only Rust has. None may lead to a different result.

use super::types::Type;

pub const UNWRAP_ADVICE: &str = "take the value out with `?`, `match` or `.unwrap()`";

pub fn for_type(name: &str) -> Option<&'static str> {
    Some(match name {
        "isize" | "usize" => "lengths and indexes are `int`",
        "i128" | "u128" => "the widest integer types are `i64` and `u64`",
        "double" => "the floating-point types are `f32` and `f64`",
        "String" | "string" => "the string type is `str`, and the empty string is `\"\"`",
        "Vec" | "VecDeque" => "an array's type is `[int]`, and the empty array is `[]`",
        "HashMap" | "BTreeMap" => "a map's type is `{str: int}`, and the empty map is `{}`",
        "HashSet" | "BTreeSet" => "use the keys of a map, such as `{str: bool}`",
        "Box" | "Rc" | "Arc" | "RefCell" => {
            "leave it out: structs are shared, and enums may be recursive"
        }
        "std" | "core" | "alloc" => "the library is built in, and needs no `use`",
        "_" => "write the type in full, or leave out the whole annotation",
        "Self" => "`Self` is only inside an `impl` block or a type's declaration",
        _ => return None,
    })
}

pub fn for_value(name: &str) -> Option<&'static str> {
    Some(match name {
        "null" | "nil" => "did you mean `none`?",
        "self" => "a method takes it as its first parameter: `fn name(self)`",
        "print" | "assert" | "panic" => "a built-in function is not a value; call it in a closure",
        _ => return None,
    })
}

pub fn for_associated_function(owner: Type, name: &str) -> Option<&'static str> {
    matches!(name, "from" | "try_from")
        .then_some("convert with `as`, which does not check the range")
        .filter(|_| owner.is_number())
}

pub fn for_method(receiver: Type, name: &str) -> Option<&'static str> {
    use Type::{Array, Bytes, Enum, Map, Str, Struct, Tuple};
    Some(match (receiver, name) {
        (Array(_) | Bytes, "iter" | "iter_mut" | "into_iter") => {
            "leave it out, as in `for x in items` or `items.map(..)`"
        }
        (Array(_), "collect") => "leave it out: `map` and `filter` give arrays",
        (Array(_) | Bytes, "enumerate" | "rev" | "step_by") => "it belongs in the head of a `for`",
        (Array(_) | Bytes, "to_vec") => "`items.clone()` is a copy",
        (Array(_) | Bytes | Map(_) | Str, "length" | "size") => "did you mean `len`?",
        (Array(_), "sort") => "use `.sort_by(..)` or `.sort_by_key(..)`",
        (Map(_), "insert") => "write `map[key] = value`",
        (Map(_), "entry") => "write `map[key] = map.get(key, 0) + 1`, or the like",
        (Map(_), "iter") => "loop over it as it is: `for (key, value) in map`",
        (Map(_), "contains_key") => "did you mean `contains`?",
        (Str, "push" | "push_str") => "write `text += more`",
        (Str, "bytes" | "as_bytes") => "`.to_bytes()` gives its bytes, and `text[i]` one",
        (Str, "clone" | "to_string" | "to_owned" | "as_str") => {
            "a `str` never changes; use it as it is"
        }
        (_, "to_string") if receiver.is_scalar() => "format it, as in `f\"{x}\"`",
        (Struct(_), "clone") => "copy it with `S { ..original }`",
        (Enum(_) | Tuple(_), "clone" | "copied" | "cloned" | "as_ref") => {
            "it is a value; use it as it is"
        }
        _ => return None,
    })
}

/// The method among `known` that `name` misspells: in case, in underscores, by two swapped letters,
/// or by omitting an inner letter of a long name. Edit distance would lead from `sinh` to `sin`.
pub fn find_misspelled_method<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    const LONG_NAME: usize = 8;
    let normalise =
        |text: &str| Vec::from_iter(text.to_lowercase().chars().filter(|&it| it != '_'));
    let name = normalise(name);
    known.iter().copied().find(|other| {
        let mut other = normalise(other);
        match name.iter().zip(&other).position(|(a, b)| a != b) {
            Some(index @ 1..) if name.len() >= LONG_NAME && other.len() > name.len() => {
                _ = other.remove(index)
            }
            Some(index) if index + 1 < other.len() => other.swap(index, index + 1),
            _ => {}
        }
        other == name
    })
}
