//! Reads the frame sizes that a C compiler reports with `-fstack-usage`.

use alloc::string::String;
use alloc::vec::Vec;

/// Each function's name, and the bytes of its frame. A line is `location:name TAB bytes TAB qualifiers`. Returns
/// `None` if `report` is empty or malformed, or if a frame is unbounded.
pub fn parse_frame_sizes(report: &str) -> Option<Vec<(String, usize)>> {
    let sizes = report.lines().map(|line| {
        let mut fields = line.rsplit('\t');
        let is_bounded = matches!(fields.next()?, "static" | "dynamic,bounded");
        let size = fields.next()?.parse().ok().filter(|_| is_bounded)?;
        Some((fields.next()?.rsplit(':').next()?.into(), size))
    });
    sizes.collect::<Option<Vec<_>>>().filter(|sizes| !sizes.is_empty())
}

#[test]
fn parses_frames_and_rejects_unbounded_ones() {
    let report = "a.c:1:1:f\t48\tstatic\na.c:2:1:g\t160\tdynamic,bounded\n";
    assert_eq!(parse_frame_sizes(report).unwrap(), [("f".into(), 48), ("g".into(), 160)]);
    assert_eq!(parse_frame_sizes(&alloc::format!("{report}a.c:3:1:h\t16\tdynamic\n")), None);
    assert_eq!(parse_frame_sizes(""), None);
}
