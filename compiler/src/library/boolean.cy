// Functions of `bool`.

pub fn from_str(text: str) -> Result<bool, str> {
    match text {
        "true" => Ok(true),
        "false" => Ok(false),
        _ => Err("provided string was not `true` or `false`"),
    }
}
