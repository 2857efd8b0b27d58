//! Replacing a script, and saving its state.

use std::cell::RefCell;
use std::ffi::c_void;

use crate::support::*;

const OLD: &str = "let mut count = 0; let mut armed = true; fn tick() -> int { count += 1; count }";
const NEW: &str = "let mut armed = 0; let mut count = 0; fn reset() { count = 0; } fn tick() -> int { count += 10; count }";

thread_local!(static LOSSES: RefCell<Vec<(String, crowny_loss)>> = const { RefCell::new(Vec::new()) });

extern "C" fn record_loss(name: crowny_text, reason: crowny_loss, _: *mut c_void) {
    LOSSES.with_borrow_mut(|losses| losses.push((copy_text(name), reason)));
}

#[test]
fn a_reload_keeps_the_state_or_changes_nothing() {
    let mut handle = crowny_function::default();
    let entry_point =
        crowny_entry_point { declaration: c"fn tick() -> int".as_ptr(), function: &raw mut handle };
    let config = crowny_config {
        entry_points: &entry_point,
        entry_point_count: 1,
        on_state_lost: Some(record_loss),
        fuel: 1000,
        ..make_config(&[])
    };
    let script = Script::start(OLD, &config);
    let tick = || script.call_for_int(unsafe { *entry_point.function }, &[]);
    let old_handle = script.find_function(c"fn tick() -> int");

    let mut count = 0;
    for (source, expected) in [
        ("fn other() {}", CROWNY_ERROR_NOT_FOUND),
        ("fn tick() {}", CROWNY_ERROR_TYPE_MISMATCH),
        ("fn tick() -> int { 0 } loop {}", CROWNY_ERROR_BUSY),
        ("fn tick() -> int { 0 } assert(false);", CROWNY_ERROR_TRAP),
    ] {
        assert_eq!(script.reload(&compile(source), &config), expected);
        count += 1;
        assert_eq!(tick(), Ok(count));
    }
    let frame = read_output(|output| unsafe { crowny_get_trap_frame(script.0, 0, Some(output)) });
    assert_eq!(frame.err(), Some(CROWNY_ERROR_OUT_OF_RANGE));

    assert_eq!(script.reload(&compile(NEW), &config), CROWNY_OK);
    assert_eq!(tick(), Ok(14));
    assert_eq!(LOSSES.take(), [("armed".into(), crowny_loss::CROWNY_LOSS_TYPE_CHANGED)]);
    assert_eq!(script.call_for_int(old_handle, &[]), Err(CROWNY_ERROR_STALE_HANDLE));
}

#[test]
fn exhaustion_at_any_point_of_a_reload_keeps_the_old_script() {
    let (config, update) = (make_config(&[]), compile(NEW));
    let script = Script::start(OLD, &config);
    let (tick, live_bytes) = (script.find_function(c"fn tick() -> int"), LIVE_BYTES.get());
    for request_count in 0.. {
        REQUEST_BUDGET.set(request_count);
        match script.reload(&update, &config) {
            CROWNY_OK => return assert!(request_count > 2),
            status => assert_eq!(status, CROWNY_ERROR_OUT_OF_MEMORY),
        }
        assert_eq!(script.call_for_int(tick, &[]), Ok(request_count as i64 + 1));
        assert!(LIVE_BYTES.get() <= live_bytes);
    }
}

#[test]
fn a_snapshot_is_restored_after_a_reboot() {
    let (config, mut page, mut size) = (make_config(&[]), [0xFF_u8; 128], 0);
    let script = Script::start(OLD, &config);
    assert_eq!(script.call_for_int(script.find_function(c"fn tick() -> int"), &[]), Ok(1));
    assert_eq!(
        unsafe { crowny_save_state(script.0, null_mut(), 0, &mut size) },
        CROWNY_ERROR_BUFFER_TOO_SMALL
    );
    assert_eq!(
        unsafe { crowny_save_state(script.0, page.as_mut_ptr().cast(), size, &mut size) },
        CROWNY_OK
    );
    drop(script);

    let script = Script::start(NEW, &config);
    let restore = |page: &[u8]| unsafe {
        crowny_restore_state(
            script.0,
            page.as_ptr().cast(),
            page.len(),
            Some(record_loss),
            null_mut(),
        )
    };
    assert_eq!((restore(&page[..size - 1]), restore(&page)), (CROWNY_ERROR_SNAPSHOT, CROWNY_OK));
    assert_eq!(script.call_for_int(script.find_function(c"fn tick() -> int"), &[]), Ok(11));
    assert_eq!(LOSSES.take().len(), 1);
}
