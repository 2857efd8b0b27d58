// JSON: writes a document of n device records, parses it, queries the tree and serialises it.
enum Json {
    Null,
    Bool(bool),
    Number(float),
    Text(str),
    Array([Json]),
    Object({str: Json}),
}

struct Parser { text: str, offset: int }

impl Parser {
    // The next byte that is not a space, or -1 at the end.
    fn peek_byte(&mut self) -> int {
        while self.offset < self.text.len() {
            match self.text[self.offset] {
                b' ' | b'\n' | b'\t' | b'\r' => self.offset += 1,
                byte => return byte,
            }
        }
        -1
    }

    fn eat_byte(&mut self, byte: int) -> bool {
        let found = self.peek_byte() == byte;
        if found { self.offset += 1; }
        found
    }

    fn expect_byte(&mut self, byte: int) -> Result<(), str> {
        if self.eat_byte(byte) { return Ok(()); }
        Err(f"expected {byte as u8 as char} at offset {self.offset}")
    }

    fn parse_value(&mut self) -> Result<Json, str> {
        match self.peek_byte() {
            b'{' => self.parse_object(),
            b'[' => self.parse_array(),
            b'"' => Ok(Json::Text(self.parse_string()?)),
            b'-' | b'0'..=b'9' => self.parse_number(),
            b't' => self.parse_keyword("true", Json::Bool(true)),
            b'f' => self.parse_keyword("false", Json::Bool(false)),
            _ => self.parse_keyword("null", Json::Null),
        }
    }

    fn parse_keyword(&mut self, keyword: str, value: Json) -> Result<Json, str> {
        let end = (self.offset + keyword.len()).min(self.text.len());
        if self.text.slice(self.offset, end) != keyword {
            return Err(f"expected a value at offset {self.offset}");
        }
        self.offset = end;
        Ok(value)
    }

    fn parse_number(&mut self) -> Result<Json, str> {
        let start = self.offset;
        while self.offset < self.text.len() {
            match self.text[self.offset] {
                b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E' => self.offset += 1,
                _ => break,
            }
        }
        Ok(Json::Number(self.text.slice(start, self.offset).parse::<float>()?))
    }

    fn parse_string(&mut self) -> Result<str, str> {
        self.expect_byte(b'"')?;
        let mut result = "";
        let mut start = self.offset;
        while self.offset < self.text.len() {
            let byte = self.text[self.offset];
            self.offset += 1;
            if byte == b'"' { return Ok(result + self.text.slice(start, self.offset - 1)); }
            if byte == b'\\' {
                result += self.text.slice(start, self.offset - 1);
                result += match self.text[self.offset] {
                    b'n' => '\n',
                    b't' => '\t',
                    other => other as u8 as char,
                };
                self.offset += 1;
                start = self.offset;
            }
        }
        Err("unterminated string")
    }

    fn parse_array(&mut self) -> Result<Json, str> {
        self.offset += 1;
        let items: [Json] = [];
        while !self.eat_byte(b']') {
            if !items.is_empty() { self.expect_byte(b',')?; }
            items.push(self.parse_value()?);
        }
        Ok(Json::Array(items))
    }

    fn parse_object(&mut self) -> Result<Json, str> {
        self.offset += 1;
        let members: {str: Json} = {};
        while !self.eat_byte(b'}') {
            if !members.is_empty() { self.expect_byte(b',')?; }
            let key = self.parse_string()?;
            self.expect_byte(b':')?;
            members[key] = self.parse_value()?;
        }
        Ok(Json::Object(members))
    }
}

fn parse_json(text: str) -> Result<Json, str> {
    Parser { text, offset: 0 }.parse_value()
}

fn serialise_json(value: Json) -> str {
    match value {
        Json::Null => "null",
        Json::Bool(flag) => f"{flag}",
        Json::Number(number) => f"{number}",
        Json::Text(text) => f"\"{text.replace("\"", "\\\"").replace("\n", "\\n")}\"",
        Json::Array(items) => f"[{items.map(serialise_json).join(",")}]",
        Json::Object(members) => {
            let parts: [str] = [];
            for (key, member) in members { parts.push(f"\"{key}\":{serialise_json(member)}"); }
            "{" + parts.join(",") + "}"
        }
    }
}

fn sum_numbers(value: Json) -> float {
    match value {
        Json::Number(number) => number,
        Json::Array(items) => items.fold(0.0, |total, item| total + sum_numbers(item)),
        Json::Object(members) => {
            let mut total = 0.0;
            for (_, member) in members { total += sum_numbers(member); }
            total
        }
        _ => 0.0,
    }
}

fn generate_document(record_count: int) -> str {
    let records: [str] = [];
    let mut seed = 42;
    for id in 0..record_count {
        seed = seed * 16_807 % 2_147_483_647;
        records.push(f"{{\"id\": {id}, \"name\": \"sensor \\\"{seed % 1000}\\\"\", \
            \"online\": {seed % 3 != 0}, \"parent\": null, \
            \"position\": {{\"x\": {seed % 90}.25, \"y\": -{seed % 180}.5}}, \
            \"samples\": [{seed % 7}, {seed % 101}, {seed % 4096}, 1e3]}}");
    }
    f"[{records.join(",\n")}]"
}

let text = generate_document(args()[0].parse_int());
let document = parse_json(text).unwrap();
let Json::Array(records) = document else { panic("the document is not an array") };
let mut online_count = 0;
for record in records {
    if let Json::Object(members) = record {
        if members.get("online") == Some(Json::Bool(true)) { online_count += 1; }
    }
}
print(f"{text.len()} bytes, {records.len()} records, {online_count} online");
print(f"sum {sum_numbers(document):.2}, serialised {serialise_json(document).len()} bytes");
if let Err(message) = parse_json("{\"a\": [1 2]}") { print(message); }
