//! The properties of a formatter, checked on a script with random comments and whitespace.

use std::fmt::Display;

use crate::choices::Choices;

/// What is inserted between two tokens. The spaces keep it from joining an operator.
const INSERTIONS: [&str; 10] = [
    "\n",
    "\n\n\n",
    "  \t",
    " // trailing, with ; | }\n",
    "\n// on its own line\n",
    "\n\n  // after a blank line é  \n\n",
    " /* inline */",
    "\n/* leading */ ",
    " /* nested /* block */\n   of two lines */ ",
    " /* first */ /* second */\n",
];

/// Whether a token may end between `left` and `right`, if they are outside any quotes.
fn is_boundary(left: char, right: char) -> bool {
    let is_in_word = |c: char| c.is_alphanumeric() || "_\"'#.".contains(c);
    let is_in_operator = |c: char| "+-*/%&|^<>=!.:#".contains(c);
    let is_member = left.is_alphabetic() && right == '.' || left == '.' && right.is_alphabetic();
    let is_exponent = "eE".contains(left) && "+-".contains(right) || "+-".contains(left);
    let is_one_token = is_in_word(left) && is_in_word(right) && !is_member
        || is_in_operator(left) && is_in_operator(right)
        || is_exponent && !right.is_whitespace()
        || left == '#';
    !is_one_token
}

/// Inserts comments and whitespace at random token boundaries, as far as it can tell them.
pub fn insert_comments(script: &str, choices: &mut Choices) -> String {
    let odds = choices.pick(&[40, 3, 12, 200]);
    let mut output = String::new();
    for line in script.split_inclusive('\n') {
        // It leaves alone everything from the first quote or comment to the last on a line.
        let start = ["\"", "'", "/*", "//"].iter().filter_map(|mark| line.find(mark)).min();
        let end = line.rfind(['"', '\'', '/']).filter(|_| !line.contains("//"));
        let verbatim = start.map_or(0..0, |start| start + 1..end.map_or(line.len(), |end| end + 1));
        let mut previous = '\n';
        for (index, character) in line.char_indices() {
            if !verbatim.contains(&index)
                && is_boundary(previous, character)
                && choices.one_in(odds)
            {
                output += choices.pick(&INSERTIONS);
            }
            output.push(character);
            previous = character;
        }
    }
    output
}

/// Panics unless formatting `script` keeps its tokens, its comments and the result of `compile`,
/// and is idempotent. If `format` refuses it, so must `compile`, and the result is `false`.
pub fn check_formatting<E: Display>(
    script: &str,
    format: impl Fn(&str) -> Result<String, E>,
    compile: impl Fn(&str) -> Option<Vec<u8>>,
) -> bool {
    let formatted = match format(script) {
        Ok(formatted) => formatted,
        Err(error) => {
            let is_bug = error.to_string().contains("internal error") || compile(script).is_some();
            assert!(!is_bug, "{error}\n{script}");
            return false;
        }
    };
    let list_significant = |text: &str| {
        Vec::from_iter(text.chars().filter(|&c| !c.is_whitespace() && !",;|\u{feff}".contains(c)))
    };
    assert!(list_significant(script) == list_significant(&formatted), "{script}\n{formatted}");
    assert!(compile(script) == compile(&formatted), "the image changed:\n{script}\n{formatted}");
    assert!(format(&formatted).ok().as_ref() == Some(&formatted), "not idempotent:\n{script}");
    true
}
