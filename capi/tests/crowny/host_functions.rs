//! C functions that scripts call.

use std::cell::Cell;
use std::ffi::c_void;

use crate::handles::call_every_function;
use crate::support::*;

#[test]
fn a_result_is_copied_from_the_stack_or_from_an_argument() {
    unsafe extern "C" fn get_unit(vm: *mut crowny_vm, _: *const crowny_value, _: *mut c_void) {
        let text = *b"mV";
        unsafe { crowny_return(vm, make_array(CROWNY_TYPE_STR, text.as_ptr(), 2)) };
    }
    unsafe extern "C" fn echo(vm: *mut crowny_vm, arguments: *const crowny_value, _: *mut c_void) {
        unsafe { crowny_return(vm, *arguments) };
    }
    let bindings = [
        make_binding(c"fn get_unit() -> str", get_unit),
        make_binding(c"fn echo(str) -> str", echo),
    ];
    let source = r#"extern fn get_unit() -> str; extern fn echo(text: str) -> str; let label = echo("5 " + get_unit());"#;
    let script = Script::start(source, &make_config(&bindings));
    assert_eq!(copy_text(unsafe { script.get_global(c"label").unwrap().r#as.str }), "5 mV");
}

#[test]
fn a_host_function_suspends_fails_and_cannot_reenter() {
    unsafe extern "C" fn read(
        vm: *mut crowny_vm,
        arguments: *const crowny_value,
        context: *mut c_void,
    ) {
        assert!(call_every_function(vm).iter().all(|&status| status == CROWNY_ERROR_BUSY));
        unsafe {
            let call_count = &*context.cast::<Cell<u32>>();
            let status = match call_count.replace(call_count.get() + 1) {
                0 => crowny_suspend(vm),
                1 => crowny_return(vm, *arguments),
                2 => crowny_fail(vm, c"no device".as_ptr()),
                3 => crowny_fail(vm, null()),
                4 => crowny_return(vm, make_scalar(CROWNY_TYPE_BOOL, 1)),
                _ => return,
            };
            assert_eq!((status, crowny_return(vm, make_int(9))), (CROWNY_OK, CROWNY_ERROR_IDLE));
        }
    }
    let (bindings, call_count) = ([make_binding(c"fn read(int) -> int", read)], Cell::new(0_u32));
    let config = crowny_config {
        context: (&raw const call_count).cast_mut().cast(),
        ..make_config(&bindings)
    };
    let script =
        Script::start("extern fn read(n: int) -> int; fn relay() -> int { read(41) + 1 }", &config);
    let relay = script.find_function(c"fn relay() -> int");
    assert_eq!(script.call_for_int(relay, &[]), Err(CROWNY_WAITING));
    assert_eq!(script.resume(), Ok(42));
    for expected in ["no device", "no message", "declared type", "declared type"] {
        assert_eq!(script.call_for_int(relay, &[]), Err(CROWNY_ERROR_TRAP));
        let trap = script.get_trap();
        assert!(trap.kind == CROWNY_TRAP_HOST && copy_text(trap.message).contains(expected));
    }
}
