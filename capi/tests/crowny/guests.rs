//! The linear memory of a WebAssembly guest.

use std::ffi::c_void;

use crate::support::*;

const GUEST: &str = r#"(module
    (import "env" "increment" (func $increment (param i32)))
    (memory 1 1)
    (data (i32.const 8) "\29")
    (func (export "run") (param i32) (result i32) (call $increment (local.get 0)) (i32.load8_u (i32.const 8))))"#;

unsafe extern "C" fn increment(vm: *mut crowny_vm, arguments: *const crowny_value, _: *mut c_void) {
    let mut byte = null_mut();
    unsafe {
        match crowny_get_guest_bytes_mut(vm, (*arguments).r#as.u32, 1, &mut byte) {
            CROWNY_OK => *byte.cast::<u8>() += 1,
            status => _ = crowny_fail(vm, crowny_get_status_message(status as i32)),
        }
    }
}

#[test]
fn guest_addresses_are_checked() {
    let image = crowny_compiler::wasm::translate(&wat::parse_str(GUEST).unwrap()).unwrap();
    let (bindings, mut memory) =
        ([make_binding(c"fn increment(i32)", increment)], vec![0_u8; 1 << 16]);
    let guest_memory = memory.as_mut_ptr().cast();
    let config =
        crowny_config { guest_memory, guest_memory_size: 1 << 16, ..make_config(&bindings) };
    let script = Script::new();
    assert_eq!(script.load(&image, &config), CROWNY_OK);
    let run = script.find_function(c"fn run(i32) -> i32");
    let run = |address| {
        script.call(run, &[make_scalar(CROWNY_TYPE_I32, address)]).map(|it| unsafe { it.r#as.i32 })
    };
    assert_eq!([8, 1 << 16, -1].map(run), [Ok(42), Err(CROWNY_ERROR_TRAP), Err(CROWNY_ERROR_TRAP)]);

    let get_bytes = |address, size| {
        read_output(|output| unsafe {
            crowny_get_guest_bytes(script.0, address, size, output.as_mut_ptr())
        })
    };
    assert_eq!(get_bytes(8, 4), Ok(guest_memory.wrapping_byte_add(8).cast_const()));
    assert_eq!(get_bytes(8, u32::MAX), Err(CROWNY_ERROR_OUT_OF_RANGE));
    assert_eq!(script.reload(&image, &config), CROWNY_ERROR_INVALID_ARGUMENT);
}
