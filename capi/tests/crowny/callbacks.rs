//! Script closures that C keeps and calls.

use std::cell::RefCell;
use std::ffi::c_void;

use crate::support::*;

thread_local! {
    static KEPT: RefCell<Vec<Result<crowny_callback, crowny_status>>> = const { RefCell::new(Vec::new()) };
}

const SOURCE: &str = r#"
    extern fn subscribe(topic: str, priority: u8, handler: fn(int, str) -> int, offset: int);
    extern fn unsubscribe(index: int);

    fn add_length(n: int, text: str) -> int { n + text.len() }
    fn add_counter(start: int) {
        let totals = [start];
        subscribe("count", 1, |n, _| { totals.push(totals[totals.len() - 1] + n); totals[totals.len() - 1] }, 7);
    }
    subscribe("plain", 1, add_length, 7);
    add_counter(100);
    for name in ["once"] {
        let copy = name.to_bytes();
        subscribe(name, 1, |n, _| { unsubscribe(2); bytes(2000).len() + copy.len() + n }, 7);
    }
"#;

unsafe extern "C" fn subscribe(vm: *mut crowny_vm, arguments: *const crowny_value, _: *mut c_void) {
    unsafe {
        let [_, _, handler, offset] = *arguments.cast::<[crowny_value; 4]>();
        assert_eq!((handler.r#type, offset.r#as.i64), (CROWNY_TYPE_CALLBACK as u8, 7));
        let keep = |index| read_output(|output| crowny_keep_callback(vm, index, Some(output)));
        assert_eq!(
            [0, 3, 4].map(|index| keep(index).unwrap_err()),
            [CROWNY_ERROR_INVALID_ARGUMENT; 3]
        );
        KEPT.with_borrow_mut(|kept| kept.push(keep(2)));
    }
}

unsafe extern "C" fn unsubscribe(
    vm: *mut crowny_vm,
    arguments: *const crowny_value,
    _: *mut c_void,
) {
    unsafe {
        let callback = get_callback((*arguments).r#as.i64 as usize);
        assert_eq!(crowny_release_callback(vm, callback), CROWNY_OK);
        assert_eq!(crowny_release_callback(vm, callback), CROWNY_ERROR_STALE_HANDLE);
    }
}

fn get_callback(index: usize) -> crowny_callback {
    KEPT.with_borrow(|kept| kept[index]).unwrap()
}

fn make_bindings() -> [crowny_binding; 2] {
    [
        make_binding(c"fn subscribe(str, u8, handler: fn(n: int, str) -> int, int)", subscribe),
        make_binding(c"fn unsubscribe(int)", unsubscribe),
    ]
}

fn call_callback(script: &Script, index: usize, n: i64) -> Result<i64, crowny_status> {
    let arguments = [make_int(n), make_array(CROWNY_TYPE_STR, c"abc".as_ptr(), 3)];
    read_output(|output| unsafe {
        crowny_call_callback(
            script.0,
            get_callback(index),
            arguments.as_ptr(),
            2,
            output.as_mut_ptr(),
        )
    })
    .map(|result| {
        assert_eq!(result.r#type, CROWNY_TYPE_I64 as u8);
        unsafe { result.r#as.i64 }
    })
}

#[test]
fn a_callback_survives_collections_until_it_is_released() {
    let script = Script::start(SOURCE, &make_config(&make_bindings()));
    let collect = || {
        assert_eq!(unsafe { crowny_collect_garbage(script.0) }, CROWNY_OK);
        LIVE_BYTES.get()
    };
    for expected in [105, 110] {
        collect();
        assert_eq!(call_callback(&script, 0, 5), Ok(8));
        assert_eq!(call_callback(&script, 1, 5), Ok(expected));
    }
    let size_before = collect();
    assert_eq!(unsafe { crowny_release_callback(script.0, get_callback(1)) }, CROWNY_OK);
    assert!(collect() < size_before);
    assert_eq!(call_callback(&script, 1, 5), Err(CROWNY_ERROR_STALE_HANDLE));

    assert_eq!(call_callback(&script, 2, 1), Ok(2005));
    assert_eq!(call_callback(&script, 2, 1), Err(CROWNY_ERROR_STALE_HANDLE));
    assert_eq!(call_callback(&script, 0, 5), Ok(8));
}

#[test]
fn a_callback_checks_its_arguments_and_can_be_suspended() {
    let script = Script::start(SOURCE, &make_config(&make_bindings()));
    unsafe {
        for arguments in [&[][..], &[make_int(1), make_int(2)]] {
            let status = crowny_call_callback(
                script.0,
                get_callback(1),
                arguments.as_ptr(),
                arguments.len(),
                null_mut(),
            );
            assert_eq!(status, CROWNY_ERROR_TYPE_MISMATCH);
            assert!(script.format_error(status).contains("is `fn(int, str) -> int` in the script"));
        }
        assert_eq!(
            read_output(|output| crowny_keep_callback(script.0, 0, Some(output))).unwrap_err(),
            CROWNY_ERROR_IDLE
        );

        crowny_set_fuel(script.0, 0);
        assert_eq!(call_callback(&script, 1, 5), Err(CROWNY_OUT_OF_FUEL));
        assert_eq!(call_callback(&script, 0, 5), Err(CROWNY_ERROR_BUSY));
        crowny_add_fuel(script.0, 1000);
        assert_eq!(script.resume(), Ok(105));
    }
}

#[test]
fn a_callback_of_an_earlier_script_or_another_vm_is_stale() {
    let (bindings, image) = (make_bindings(), compile(SOURCE));
    let (script, other, config) = (Script::new(), Script::new(), make_config(&bindings));
    assert_eq!([script.load(&image, &config), script.reload(&image, &config)], [CROWNY_OK; 2]);
    assert_eq!(
        [0, 3].map(|index| call_callback(&script, index, 5)),
        [Err(CROWNY_ERROR_STALE_HANDLE), Ok(8)]
    );

    assert_eq!(other.load(&image, &config), CROWNY_OK);
    assert_eq!(
        [0, 6].map(|index| call_callback(&other, index, 5)),
        [Err(CROWNY_ERROR_STALE_HANDLE), Ok(8)]
    );
    assert_eq!(unsafe { crowny_destroy(script.0) }, CROWNY_OK);
}

#[test]
fn keeping_a_callback_reports_exhausted_memory() {
    let source = "
        extern fn subscribe(topic: str, priority: u8, handler: fn(int, str) -> int, offset: int);
        for _ in 0..100 { subscribe(\"\", 1, |n, _| n, 7); }
    ";
    let bindings = make_bindings();
    let script =
        Script::start(source, &crowny_config { memory_limit: 2048, ..make_config(&bindings) });
    assert_eq!(KEPT.with_borrow(|kept| kept[99]).unwrap_err(), CROWNY_ERROR_OUT_OF_MEMORY);
    for index in 1..10 {
        assert_eq!(unsafe { crowny_release_callback(script.0, get_callback(index)) }, CROWNY_OK);
    }
    assert_eq!(call_callback(&script, 0, 5), Ok(5));
}
