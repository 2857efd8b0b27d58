// A log analyser: parses n lines of an access log, and reports on paths, clients and latency.
struct Entry { client: str, hour: int, method: str, path: str, status: int, size: int, latency: int }

enum ParseError { MissingField, BadNumber }

fn generate_lines(line_count: int) -> [str] {
    let sections = ["api/users", "api/orders", "static/img", "docs", "login"];
    let statuses = [200, 200, 200, 200, 200, 304, 404, 500];
    let lines: [str] = [];
    let mut seed = 42;
    for index in 0..line_count {
        seed = seed * 16_807 % 2_147_483_647;
        let method = if seed % 7 == 0 { "POST" } else { "GET" };
        let query = if seed % 3 == 0 { f"?page={seed % 11}" } else { "" };
        let path = f"/{sections[seed % 5]}/{seed % (seed % 97 + 1)}{query}";
        let time = f"{index * 24 / line_count:02}:{seed % 60:02}:{index % 60:02}";
        let prefix = f"10.0.{seed % 13}.{seed % 251} [{time}] \"{method} {path}\"";
        lines.push(match index % 100 {
            98 => prefix,
            99 => f"{prefix} - 0 0ms",
            _ => f"{prefix} {statuses[seed % 8]} {seed % 20_000} {seed % (seed % 991 + 1)}ms",
        });
    }
    lines
}

fn parse_number(text: str) -> Result<int, ParseError> {
    text.parse::<int>().map_err(|_| ParseError::BadNumber)
}

fn parse_line(line: str) -> Result<Entry, ParseError> {
    let fields = line.split(' ');
    if fields.len() != 7 { return Err(ParseError::MissingField); }
    let target = fields[3].strip_suffix("\"").ok_or(ParseError::MissingField)?;
    let path = match target.split_once('?') {
        Some((path, _)) => path,
        None => target,
    };
    Ok(Entry {
        client: fields[0],
        hour: parse_number(fields[1].slice(1, 3))?,
        method: fields[2].strip_prefix("\"").ok_or(ParseError::MissingField)?,
        path,
        status: parse_number(fields[4])?,
        size: parse_number(fields[5])?,
        latency: parse_number(fields[6].strip_suffix("ms").ok_or(ParseError::MissingField)?)?,
    })
}

struct Report {
    path_hits: {str: int},
    client_bytes: {str: int},
    hourly_errors: [int],
    latencies: [int],
    post_count: int,
}

impl Report {
    fn new() -> Self {
        Report { path_hits: {}, client_bytes: {}, hourly_errors: [0; 24], latencies: [], post_count: 0 }
    }

    fn add_entry(&mut self, entry: Entry) {
        self.path_hits[entry.path] = self.path_hits.get(entry.path, 0) + 1;
        self.client_bytes[entry.client] = self.client_bytes.get(entry.client, 0) + entry.size;
        if entry.status >= 500 { self.hourly_errors[entry.hour] += 1; }
        if entry.method == "POST" { self.post_count += 1; }
        self.latencies.push(entry.latency);
    }

    fn print_latencies(&mut self) {
        self.latencies.sort();
        let count = self.latencies.len();
        print(f"mean {self.latencies.sum() as float / count as float:.2} ms");
        for percent in [50, 90, 99] {
            print(f"p{percent} {self.latencies[count * percent / 100]} ms");
        }
    }
}

fn print_top_five(title: str, totals: {str: int}) {
    let rows: [(str, int)] = [];
    for (key, total) in totals { rows.push((key, total)); }
    rows.sort_by(|a, b| if a.1 != b.1 { b.1.cmp(a.1) } else { a.0.cmp(b.0) });
    print(f"{title}: {rows.len()}");
    rows.truncate(5);
    for (rank, (key, total)) in rows.enumerate() { print(f"{rank + 1}. {key:<20}{total:>10}"); }
}

let report = Report::new();
let mut incomplete_count = 0;
let mut invalid_count = 0;
for line in generate_lines(args()[0].parse_int()) {
    match parse_line(line) {
        Ok(entry) => report.add_entry(entry),
        Err(ParseError::MissingField) => incomplete_count += 1,
        Err(ParseError::BadNumber) => invalid_count += 1,
    }
}
print(f"{incomplete_count} incomplete, {invalid_count} invalid, {report.post_count} posts");
print_top_five("paths", report.path_hits);
print_top_five("clients", report.client_bytes);
report.print_latencies();
let most_errors = report.hourly_errors.max().unwrap();
let worst_hour = report.hourly_errors.position(|count| count == most_errors).unwrap();
print(f"{most_errors} errors in hour {worst_hour}");
