//! Real libraries at work, in which allocation is only a part of the time.

use std::collections::BTreeMap;

use regex::Regex;
use serde_json::{Value, json};

use crate::random::Random;

/// Does one round untimed, then times `rounds` more and sums their answers.
fn repeat(rounds: usize, round: impl Fn() -> usize) -> u64 {
    round();
    probe::time(rounds, || (0..rounds).map(|_| round() as u64).sum())
}

/// Parses a document of 2000 records into values, clones them and drops both.
pub fn json(rounds: usize) -> u64 {
    let mut random = Random(1);
    let record = |id| {
        let tags: Vec<_> = (0..random.below(6)).map(|tag| format!("tag-{tag}")).collect();
        let owner = json!({ "name": format!("user {id}"), "active": id % 3 == 0 });
        json!({ "id": id, "note": "n".repeat(random.across(4, 6)), "owner": owner, "tags": tags })
    };
    let text = (0..2000).map(record).collect::<Value>().to_string();
    repeat(rounds, || {
        let records: Vec<Value> = serde_json::from_str(&text).expect("the document is JSON");
        std::hint::black_box(records.clone()).len()
    })
}

/// Inserts into and removes from a map of strings to strings.
pub fn btree(rounds: usize) -> u64 {
    repeat(rounds, || {
        let mut random = Random(1);
        let mut map = BTreeMap::new();
        for step in 0..20_000 {
            let key = format!("key/{}", random.below(10_000));
            if step % 3 == 0 {
                map.remove(&key);
            } else {
                map.insert(key, "v".repeat(random.across(8, 5)));
            }
        }
        map.values().map(String::len).sum()
    })
}

/// Parses a file of about 2000 lines, made of this crate's own source.
pub fn syn(rounds: usize) -> u64 {
    let sources = [include_str!("block.rs"), include_str!("churn.rs"), include_str!("threads.rs")];
    let text = sources.map(|source| format!("mod part {{\n{source}}}\n")).concat().repeat(8);
    repeat(rounds, || syn::parse_file(&text).expect("the source is Rust").items.len())
}

/// Compiles everyday patterns.
pub fn regex(rounds: usize) -> u64 {
    const PATTERNS: [&str; 6] = [
        r"^(\d{4})-(\d{2})-(\d{2})T(\d{2}):(\d{2})$",
        r"[\w.+-]+@[\w-]+\.[a-z]{2,}",
        r"(?i)\b(error|warning|fatal|panic)\b: (.*)",
        r"https?://([^/\s]+)(/[^\s?#]*)?(\?\S*)?",
        r"^(?:[0-9]{1,3}\.){3}[0-9]{1,3}(?:/[0-9]{1,2})?$",
        r"\p{Greek}+|\p{Hangul}+",
    ];
    let groups = |pattern| Regex::new(pattern).expect("the pattern is valid").captures_len();
    repeat(rounds, || PATTERNS.into_iter().map(groups).sum())
}
