// A script with a bug: it allocates without bound.
let mut text = "x";
while true {
    text = text + text;
}
