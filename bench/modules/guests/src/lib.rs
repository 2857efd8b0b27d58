//! The input that the workloads share.

use std::fmt::Write;

/// A JSON array of `record_count` sensor records, of about 130 bytes each.
pub fn generate_document(record_count: u32) -> String {
    let mut document = String::from("[");
    for id in 0..record_count {
        let [a, b, c, d] = (id ^ id << 11).wrapping_mul(0x9E37_79B1).to_be_bytes();
        let state = ["idle", "running", "fault", "calibrating"][usize::from(a >> 6)];
        _ = write!(
            document,
            r#"{}{{"id":{id},"peer":"10.{a}.{b}.{c}","state":"{state}","level":{b}.{d},"samples":[{d},{c},{b},{a}],"owner":"node{c}@example.org","ok":{}}}"#,
            if id == 0 { "" } else { ",\n" },
            d > 40
        );
    }
    document + "]"
}

/// Defines the export `run`, which sums `$round` over its rounds.
#[macro_export]
macro_rules! export_run {
    ($round:expr) => {
        #[unsafe(no_mangle)]
        extern "C" fn run(round_count: u32) -> u32 {
            let mut round = $round;
            (0..round_count).fold(0, |sum, _| sum.wrapping_add(round()))
        }
    };
}
