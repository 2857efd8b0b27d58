//! Moves the values that a `ReturnMany` returns into the first slots of the frame.

/// Calls `emit_move(to, from)` so that each slot `n` ends with the value that slot `sources[n]` had.
/// The sources must be distinct, except that a slot may also be its own. A cycle is broken through the slot `spare`.
pub fn move_to_first_slots(sources: &mut [u32], spare: u32, mut emit_move: impl FnMut(u32, u32)) {
    let count = sources.len() as u32;
    let mut is_source = vec![false; sources.len()];
    for &source in sources.iter().filter(|&&source| source < count) {
        is_source[source as usize] = true;
    }
    // The chains first, each from the slot that nothing reads. Only cycles then remain.
    for is_cycle in [false, true] {
        for start in 0..count {
            if sources[start as usize] == start || is_source[start as usize] != is_cycle {
                continue;
            }
            if is_cycle {
                emit_move(spare, start);
            }
            let mut slot = start;
            while slot < count && sources[slot as usize] != slot {
                let source = std::mem::replace(&mut sources[slot as usize], slot);
                emit_move(slot, if source == start { spare } else { source });
                slot = source;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_assignment_of_three_results_to_five_slots_is_resolved() {
        let triples = (0..125).map(|number| [number % 5, number / 5 % 5, number / 25]);
        for expected in triples.filter(|[a, b, c]| a != b && b != c && a != c) {
            let mut slots = [0, 1, 2, 3, 4, 5];
            move_to_first_slots(&mut expected.clone(), 5, |to, from| {
                slots[to as usize] = slots[from as usize];
            });
            assert_eq!(slots[..3], expected);
        }
    }
}
