// A template engine: parses a letter with fields, filters and conditions, and renders it n times.
enum Part { Text(str), Field(str), Escaped(str), Section(str, [Part]) }

const LETTER = "<h1>Dear <<&name>>,</h1><p>Order <<order>> of <<&item>> ships to <<city>>.\
    <<?express>> It arrives tomorrow<<?gift>>, wrapped for <<&name>><</>>.<</>></p><p>Total: <<total>></p>";

fn parse_template(text: str) -> [Part] {
    let pieces = text.split("<<");
    let open_sections = [[Part::Text(pieces[0])]];
    for index in 1..pieces.len() {
        let (tag, rest) = pieces[index].split_once(">>").unwrap();
        let (parts, name) = (open_sections.last().unwrap(), tag.slice(1, tag.len()));
        match tag[0] {
            b'&' => parts.push(Part::Escaped(name)),
            b'?' => {
                let body: [Part] = [];
                parts.push(Part::Section(name, body));
                open_sections.push(body);
            }
            b'/' => { open_sections.pop(); }
            _ => parts.push(Part::Field(tag)),
        }
        open_sections.last().unwrap().push(Part::Text(rest));
    }
    open_sections[0]
}

fn render_parts(parts: [Part], fields: {str: str}, output: [str]) {
    for part in parts {
        match part {
            Part::Text(text) => output.push(text),
            Part::Field(name) => output.push(fields[name]),
            Part::Escaped(name) => output.push(fields[name].replace("&", "&amp;").replace("<", "&lt;")),
            Part::Section(name, body) => if fields.contains(name) { render_parts(body, fields, output); },
        }
    }
}

let names = ["Ada", "Grace & Howard", "Edsger", "Barbara <B>"];
let items = ["nuts & bolts", "a kettle", "ten metres of cable"];
let cities = ["Oslo", "Lima", "Pune", "Accra", "Kyoto"];
let letter = parse_template(LETTER);
let (mut seed, mut size, mut checksum) = (42, 0, 0);
for order in 0..args()[0].parse_int() {
    seed = seed * 16_807 % 2_147_483_647;
    let fields = {"name": names[seed % 4], "item": items[seed % 3], "city": cities[seed % 5], "order": f"{order}"};
    fields["total"] = f"{seed % 500}.{seed % 97:02}";
    if seed % 7 < 3 { fields["express"] = "yes"; }
    if seed % 11 < 4 { fields["gift"] = "yes"; }
    let output: [str] = [];
    render_parts(letter, fields, output);
    let text = output.join("");
    size += text.len();
    checksum += text[seed % text.len()];
}
print(f"{size} bytes, checksum {checksum}");
