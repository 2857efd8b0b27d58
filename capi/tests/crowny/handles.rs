//! Loading, and the handles that are refused.

use std::ffi::CStr;

use crate::support::*;

/// The status of each function that needs a loaded VM.
pub fn call_every_function(vm: *mut crowny_vm) -> Vec<crowny_status> {
    let (function, name) = (crowny_function { bits: [1, 0] }, c"fn f()".as_ptr());
    unsafe {
        vec![
            crowny_call(vm, function, null(), 0, null_mut()),
            crowny_call_callback(vm, crowny_callback::default(), null(), 0, null_mut()),
            crowny_start(vm, function, null(), 0),
            crowny_resume(vm, null_mut()),
            crowny_cancel(vm),
            crowny_find_function(vm, name, Some(&mut std::mem::zeroed())),
            crowny_get_global(vm, name, &mut make_int(0)),
            crowny_set_global(vm, name, make_int(0)),
            crowny_set_fuel(vm, 1),
            crowny_add_fuel(vm, 1),
            crowny_collect_garbage(vm),
            crowny_get_usage(vm, Some(&mut std::mem::zeroed())),
            crowny_get_trap(vm, Some(&mut std::mem::zeroed())),
            crowny_save_state(vm, null_mut(), 0, &mut 0),
            crowny_restore_state(vm, null(), 0, None, null_mut()),
            crowny_reload(vm, Some(&make_config(&[])), null(), 0),
            crowny_destroy(vm),
        ]
    }
}

#[test]
fn null_unloaded_copied_and_destroyed_handles_are_errors() {
    let expect = |vm, expected| {
        assert!(call_every_function(vm).iter().all(|&status| status == expected));
        assert_eq!(unsafe { crowny_return(vm, make_int(0)) }, expected);
    };
    expect(null_mut(), CROWNY_ERROR_INVALID_ARGUMENT);
    expect(&mut crowny_vm::default(), CROWNY_ERROR_STALE_HANDLE);

    let (script, image, config) = (Script::new(), compile("fn f() {}"), make_config(&[]));
    assert_eq!(script.load(&image, &config), CROWNY_OK);
    assert_eq!(script.load(&image, &config), CROWNY_ERROR_BUSY);
    assert_eq!(
        script.call_for_int(crowny_function::default(), &[]),
        Err(CROWNY_ERROR_STALE_HANDLE)
    );
    assert_eq!(unsafe { crowny_suspend(script.0) }, CROWNY_ERROR_IDLE);
    // A loaded handle has padding, as C allows.
    let mut copy = unsafe { script.0.cast::<std::mem::MaybeUninit<crowny_vm>>().read() };
    assert_eq!(unsafe { crowny_destroy(script.0) }, CROWNY_OK);
    expect(copy.as_mut_ptr(), CROWNY_ERROR_STALE_HANDLE);
    expect(script.0, CROWNY_ERROR_STALE_HANDLE);
    assert_eq!(script.load(&image, &config), CROWNY_OK);
}

#[test]
fn a_failed_load_says_why_and_holds_no_memory() {
    extern "C" fn ignore(_: *mut crowny_vm, _: *const crowny_value, _: *mut std::ffi::c_void) {}
    let (script, image) =
        (Script::new(), compile("extern fn beep(times: u8); beep(1); assert(false);"));
    let cases: [(&CStr, _, _); 5] = [
        (c"fn other()", CROWNY_ERROR_UNBOUND, "`beep`"),
        (c"fn beep(int)", CROWNY_ERROR_TYPE_MISMATCH, "`fn(u8)` in the script, but `fn(int)`"),
        (c"fn beep(uint8_t)", CROWNY_ERROR_DECLARATION, "uint8_t"),
        (c"fn \xFF()", CROWNY_ERROR_INVALID_ARGUMENT, "UTF-8"),
        (c"fn beep(u8)", CROWNY_ERROR_TRAP, "assertion failed in the top level, line 1"),
    ];
    for (declaration, status, message) in cases {
        assert_eq!(script.load(&image, &make_config(&[make_binding(declaration, ignore)])), status);
        assert!(script.format_error(status).contains(message), "{}", script.format_error(status));
        assert_eq!((LIVE_BYTES.get(), script.resume()), (0, Err(CROWNY_ERROR_STALE_HANDLE)));
    }
    assert_eq!(script.get_trap().kind, CROWNY_TRAP_ASSERTION);

    let config = make_config(&[]);
    assert_eq!(script.load(&image[..image.len() - 1], &config), CROWNY_ERROR_INVALID_IMAGE);
    let no_function = [crowny_binding { declaration: c"fn beep(u8)".as_ptr(), function: None }];
    for invalid in [
        crowny_config { allocator: None, ..config },
        crowny_config { bindings: null(), binding_count: 1, ..config },
        make_config(&no_function),
    ] {
        assert_eq!(script.load(&image, &invalid), CROWNY_ERROR_INVALID_ARGUMENT);
    }
    assert_eq!(
        unsafe { crowny_load(script.0, Some(&config), null(), 9) },
        CROWNY_ERROR_INVALID_ARGUMENT
    );
    assert_eq!(unsafe { crowny_load(script.0, None, null(), 0) }, CROWNY_ERROR_INVALID_ARGUMENT);
}

#[test]
fn messages_exist_for_every_status_and_are_truncated_to_the_buffer() {
    let last = CROWNY_ERROR_OTHER as i32;
    for status in -1..=last + 1 {
        let message = unsafe { CStr::from_ptr(crowny_get_status_message(status)) };
        assert_eq!(message == c"unknown status", !(0..=last).contains(&status));
    }
    let mut buffer = *b"#####";
    for (size, expected) in [(0, b"#####"), (1, b"\0####"), (4, b"suc\0#")] {
        assert_eq!(unsafe { crowny_format_error(null(), 0, buffer.as_mut_ptr().cast(), size) }, 7);
        assert_eq!(&buffer, expected);
    }
    assert_eq!(unsafe { crowny_format_error(null(), 0, null_mut(), 9) }, 7);
}
