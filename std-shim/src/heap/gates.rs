//! The `HAKMEM_*` variables, read without allocating.

use std::ffi::CStr;

use hakmem_core::heap::{Classifier, Config, Order};

use super::os;
use super::stderr::write_line;

pub fn read() -> Config {
    let default = Config::DEFAULT;
    let flag = |name| gate(name, "0 or 1", parse_flag);
    let order = |lifo| if lifo { Order::Lifo } else { Order::Fifo };
    let classifier = |direct| if direct { Classifier::Header } else { Classifier::PageTable };
    Config {
        fast_lane: flag(c"HAKMEM_FRONT_FASTLANE").unwrap_or(default.fast_lane),
        class_mask: gate(
            c"HAKMEM_FRONT_FASTLANE_CLASS_MASK",
            "0 to 255, or 0x00 to 0xFF",
            parse_mask,
        )
        .unwrap_or(default.class_mask),
        order: flag(c"HAKMEM_TINY_UNIFIED_LIFO").map_or(default.order, order),
        classifier: flag(c"HAKMEM_FREE_TINY_DIRECT").map_or(default.classifier, classifier),
        count_hits: flag(c"HAKMEM_STATS").unwrap_or(default.count_hits),
    }
}

/// The value of a gate, if it is set to a good one. An empty one counts as unset.
fn gate<T>(name: &CStr, expected: &str, parse: fn(&str) -> Option<T>) -> Option<T> {
    os::with_variable(name, |value| {
        let value = value.trim_ascii();
        let parsed = str::from_utf8(value).ok().and_then(parse);
        if parsed.is_none() && !value.is_empty() {
            let (name, value) =
                (name.to_bytes().escape_ascii(), value[..value.len().min(40)].escape_ascii());
            write_line(format_args!("{name}={value}: expected {expected}; using the default"));
        }
        parsed
    })
}

fn parse_flag(text: &str) -> Option<bool> {
    matches!(text, "0" | "1").then_some(text == "1")
}

fn parse_mask(text: &str) -> Option<u8> {
    match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(hex) => u8::from_str_radix(hex, 16).ok(),
        None => text.parse().ok(),
    }
}
