//! Bounds the native stack, from the call graph and the frame sizes that the C compiler reports.

use super::error::NativeError;
use super::targets::Target;

/// Deeper calls go through the interpreter, whatever the limit. This bounds the search.
const MAX_CALLS: u32 = 1024;

pub struct StackBound {
    /// For each routine, how deep calls may nest after an entry into it.
    pub max_calls: Vec<u32>,
    /// The most bytes that the code then uses.
    pub size: usize,
}

/// Allows each routine the deepest calls whose heaviest path stays within `limit` bytes.
pub fn bound_stack(
    target: &Target,
    frames: &[(String, usize)],
    callees: &[Vec<usize>],
    limit: usize,
) -> Result<StackBound, NativeError> {
    // A report may omit the return address, and the padding for it.
    let overhead = if target.family.architecture == object::Architecture::X86_64 { 16 } else { 0 };
    let (mut frame_sizes, mut entry_size, mut support_size) = (vec![0; callees.len()], 0, 0);
    for (name, size) in frames {
        let size = size + overhead;
        // One call may pass through several clones, such as `routine7` and `routine7.part.0`. The
        // frame of an inlined routine is part of its caller's.
        match name
            .strip_prefix("routine")
            .and_then(|it| it.split('.').next()?.parse::<usize>().ok())
        {
            Some(routine) => frame_sizes[routine] += size,
            None if name.starts_with("entry") => entry_size = size.max(entry_size),
            None => support_size = size.max(support_size),
        }
    }
    // Support routines nest two deep.
    let base_size = entry_size + 2 * support_size;
    let mut size = base_size + frame_sizes.iter().max().unwrap_or(&0);
    if size > limit {
        return Err(NativeError(format!(
            "the code needs {size} bytes of stack, over the limit of {limit}"
        )));
    }

    // For each routine, the heaviest path of at most `call_count` calls.
    let (mut path_sizes, mut max_calls) = (frame_sizes.clone(), vec![0; callees.len()]);
    for call_count in 1..=MAX_CALLS {
        let extend_path = |(frame_size, callees): (&usize, &Vec<usize>)| {
            frame_size + callees.iter().map(|&callee| path_sizes[callee]).max().unwrap_or(0)
        };
        path_sizes = frame_sizes.iter().zip(callees).map(extend_path).collect();
        for (path_size, max_calls) in path_sizes.iter().zip(&mut max_calls) {
            if base_size + path_size <= limit {
                (*max_calls, size) = (call_count, size.max(base_size + path_size));
            }
        }
    }
    Ok(StackBound { max_calls, size })
}

#[test]
fn each_routine_nests_as_deep_as_its_heaviest_path_allows() {
    let frames = [("entry0", 10), ("routine0", 100), ("routine1", 20), ("routine1.part.0", 20)];
    let frames = frames.map(|(name, size)| (name.to_owned(), size));
    // Routine 1 is recursive, and routine 2 has been inlined.
    let callees = [vec![1, 2], vec![1], vec![]];
    let bound = |limit| bound_stack(&super::targets::TARGETS[0], &frames, &callees, limit);
    let StackBound { max_calls, size } = bound(240).unwrap();
    assert_eq!((max_calls, size), (vec![3, 4, MAX_CALLS], 230));
    assert!(bound(109).is_err());
}
