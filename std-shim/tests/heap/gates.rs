//! The `HAKMEM_*` variables.

use hakmem_std::Hakmem;
use hakmem_std::heap::{Classifier, Config, Order};

use crate::{MIB, alone, filled};

#[test]
fn the_defaults_are_silent() {
    let stderr = alone(&[("HAKMEM_STATS", "")], || assert_eq!(Hakmem.config(), Config::DEFAULT));
    assert!(stderr.is_none_or(|stderr| stderr.is_empty()));
}

#[test]
fn every_gate_is_read() {
    let variables = [
        ("HAKMEM_FRONT_FASTLANE", "0"),
        ("HAKMEM_FRONT_FASTLANE_CLASS_MASK", "0x7f"),
        ("HAKMEM_TINY_UNIFIED_LIFO", "0\r"),
        ("HAKMEM_FREE_TINY_DIRECT", "1"),
    ];
    alone(&variables, || {
        let (order, classifier) = (Order::Fifo, Classifier::Header);
        let config =
            Config { fast_lane: false, class_mask: 0x7f, order, classifier, count_hits: false };
        assert_eq!((Hakmem.config(), Hakmem.counters().refills), (config, 0));
    });
}

#[test]
fn a_bad_value_gets_one_line_and_the_default() {
    let variables =
        [("HAKMEM_FRONT_FASTLANE", "y\nes"), ("HAKMEM_FRONT_FASTLANE_CLASS_MASK", "256")];
    if let Some(stderr) = alone(&variables, || assert_eq!(Hakmem.config(), Config::DEFAULT)) {
        let expected = "\
hakmem: HAKMEM_FRONT_FASTLANE=y\\nes: expected 0 or 1; using the default
hakmem: HAKMEM_FRONT_FASTLANE_CLASS_MASK=256: expected 0 to 255, or 0x00 to 0xFF; using the default
";
        assert_eq!(stderr, expected);
    }
}

#[test]
fn stats_are_printed_at_exit() {
    if let Some(stderr) = alone(&[("HAKMEM_STATS", "1")], || drop(filled(MIB, 64))) {
        let hits = stderr.strip_prefix("hakmem: counters\nalloc: hits=").unwrap();
        assert!(hits.split(' ').next().unwrap().parse::<usize>().unwrap() > 16_000, "{stderr}");
    }
}
