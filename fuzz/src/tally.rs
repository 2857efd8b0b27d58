//! Counts of what the inputs reached, printed at exit. A run that finds nothing is only evidence
//! if it got somewhere.

use std::collections::BTreeMap;
use std::sync::Mutex;

static COUNTS: Mutex<BTreeMap<(&str, &str), u64>> = Mutex::new(BTreeMap::new());

pub fn count(group: &'static str, event: &'static str, times: u64) {
    let mut counts = COUNTS.lock().unwrap();
    if counts.is_empty() {
        // SAFETY: `print` takes nothing, and uses only a static.
        unsafe { libc::atexit(print) };
    }
    *counts.entry((group, event)).or_default() += times;
}

extern "C" fn print() {
    let Ok(counts) = COUNTS.try_lock() else { return };
    for ((group, event), times) in counts.iter() {
        eprintln!("reached {times:>12}  {group}: {event}");
    }
}
