//! Suggestions for syntax that Rust or another language has and Crowny lacks.

/// A suggestion for a syntax error. The parser `expected` something else between the `previous`
/// token and the `rest` of the script.
pub fn find_suggestion(expected: &str, previous: &str, rest: &str) -> Option<&'static str> {
    let next_word = rest.split(|c: char| !c.is_alphanumeric()).next();
    Some(match (previous, rest.as_bytes()) {
        ("switch", _) => "write `match value { pattern => result }`",
        ("elif" | "elseif", _) => "write `else if`",
        ("function" | "func" | "def", _) => "a function starts with `fn`",
        ("var" | "local" | "static", _) => "a variable starts with `let` or `let mut`",
        ("import" | "require", _) => "`mod name;` loads `name.cy`",
        ("trait" | "dyn", _) => "there are no traits; use an enum, a closure or a type parameter",
        ("Fn" | "FnMut" | "FnOnce", _) | ("impl", [b'F', b'n', ..]) => {
            "the type of a closure is `fn(int) -> int`"
        }
        ("move", _) => "a closure may outlive the variables that it captures; leave out `move`",
        ("ref", _) => "a pattern binds by value; leave out `ref`",
        ("vec", [b'!', ..]) => {
            "an array's type is `[int]`, and its value `[]`, `[1, 2]` or `[0; n]`"
        }

        (_, [b':', ..]) if expected == "`,` or `>`" => "a type parameter needs no bounds",
        (_, [b'f', b'o', b'r', ..]) if expected == "`{`" => {
            "there are no traits; write `impl Type`"
        }
        (_, [b'(' | b';', ..]) if expected == "`{` and the fields" => {
            "a struct has named fields: `struct Point { x: int }`"
        }
        (_, [b'{', ..]) if expected == "`;` after the module's name" => {
            "a module is a file: `mod name;` loads `name.cy`"
        }
        (_, [b';', ..]) if expected == "`=`" => "a variable needs a value from the start",
        (_, [b';', ..]) if expected == "`]`" => "an array's length is not part of its type",
        (_, [b'[', ..]) if expected == "a pattern" => "there are no array patterns; use a guard",

        (_, [b'!', b'(' | b'[', ..]) => match previous {
            "print" | "println" => "there are no macros; write `print(f\"{x}\")`",
            "eprint" | "eprintln" => "there are no macros; write `eprint(f\"{x}\")`",
            "format" => "there are no macros; write `f\"{x}\"`",
            "assert_ne" => "there are no macros; write `assert(a != b)`",
            "unreachable" | "todo" => "there are no macros; write `panic(\"message\")`",
            "matches" => "there are no macros; use `if let` or `match`",
            _ => "there are no macros; leave out the `!`",
        },
        ("+", [b'+', ..]) => "write `x += 1`",
        ("..", [b']', ..]) | ("[", [b'.', b'.', ..]) => {
            "for a part of a string or an array, use `.slice(start, end)`"
        }
        ("&&" | "||", _) if next_word == Some("let") => "`let` must be the whole condition",
        (_, [b'&', ..]) => "there is no `&`: strings, arrays, maps and structs are always shared",
        (_, [b'*', ..]) if expected == "an expression" => {
            "there are no references; leave out the `*`"
        }
        _ if matches!(next_word, Some("and" | "or")) => "write `&&` and `||`",
        _ => return None,
    })
}
