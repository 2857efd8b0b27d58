// Support for the functions that the compiler generates for `{x:?}`.

// Pushes `object` and returns `true`, unless it is being printed already.
fn enter_object(ancestors: [bytes], object: bytes) -> bool {
    for ancestor in ancestors {
        if ptr_eq(ancestor, object) { return false; }
    }
    ancestors.push(object);
    true
}

// Quotes a string in a trap's message. Escaping only ASCII needs no Unicode tables.
fn append_quoted(mut text: str, value: str) -> str {
    text += '"';
    for character in value.chars() { text = append_escaped(text, character, '"'); }
    text + "\""
}

fn append_quoted_char(text: str, value: char) -> str {
    append_escaped(text + "'", value, '\'') + "'"
}

fn append_escaped(mut text: str, value: char, quote: char) -> str {
    let escape = match value { '\0' => '0', '\t' => 't', '\n' => 'n', '\r' => 'r', _ => value };
    if escape != value || value == quote || value == '\\' { text += "\\"; }
    text += escape;
    text
}
