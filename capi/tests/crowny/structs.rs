//! C structs, which a script declares as `extern struct`.

use std::ffi::{CStr, c_void};

use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Sample {
    channel: u8,
    level: i32,
    flags: u16,
}

const SOURCE: &str = "
    extern struct Sample { channel: u8, level: i32, flags: u16 }
    extern fn calibrate(gain: i32, sample: Sample) -> Sample;
    fn amplify(gain: i32, sample: Sample, label: str) -> int { sample.level *= gain; label.len() }
    fn relay(sample: Sample) -> int { calibrate(3, sample).level as int }
    fn count(n: int) -> int { n + 1 }
";

const CALIBRATE: &CStr =
    c"fn calibrate(i32, mut sample: Sample { channel: u8, level: i32, flags: u16 })
    -> Sample { channel: u8, level: i32, flags: u16, }";

/// Marks its argument, and returns a scaled copy. Channel 0 gets a result of the wrong size.
unsafe extern "C" fn calibrate(vm: *mut crowny_vm, arguments: *const crowny_value, _: *mut c_void) {
    unsafe {
        let [gain, argument] = *arguments.cast::<[crowny_value; 2]>();
        assert_eq!((argument.r#type, argument.r#as.array.length), (CROWNY_TYPE_STRUCT as u8, 12));
        let sample = &mut *argument.r#as.array.data.cast::<Sample>();
        sample.flags = 1;
        let result = Sample { level: sample.level * gain.r#as.i32, ..*sample };
        crowny_return(
            vm,
            make_array(CROWNY_TYPE_STRUCT, &result, if result.channel == 0 { 8 } else { 12 }),
        );
    }
}

fn lend_struct(sample: &mut Sample) -> crowny_value {
    crowny_value {
        is_mutable: 1,
        ..make_array(CROWNY_TYPE_STRUCT, &raw mut *sample, size_of::<Sample>())
    }
}

fn start_script() -> Script {
    Script::start(SOURCE, &make_config(&[make_binding(CALIBRATE, calibrate)]))
}

#[test]
fn a_struct_is_lent_and_its_size_is_checked() {
    let script = start_script();
    let amplify = script.find_function(
        c"fn amplify(i32, Sample { channel: u8, level: i32, flags: u16 }, str) -> int",
    );
    let count = script.find_function(c"fn count(int) -> int");
    let call = |sample| {
        let label = make_array(CROWNY_TYPE_STR, c"mV".as_ptr(), 2);
        script.call_for_int(amplify, &[make_scalar(CROWNY_TYPE_I32, 2), sample, label])
    };
    let mut sample = Sample { channel: 1, level: -5, flags: 0 };
    for _ in 0..3 {
        assert_eq!(call(lend_struct(&mut sample)), Ok(2));
        assert_eq!(script.call_for_int(count, &[make_int(1)]), Ok(2));
    }
    assert_eq!(sample, Sample { channel: 1, level: -40, flags: 0 });

    assert_eq!(call(make_array(CROWNY_TYPE_STRUCT, &sample, 12)), Err(CROWNY_ERROR_TRAP));
    assert_eq!(script.get_trap().kind, CROWNY_TRAP_LENT_BUFFER);
    assert_eq!(call(make_array(CROWNY_TYPE_BYTES, &sample, 12)), Err(CROWNY_ERROR_TYPE_MISMATCH));
    assert_eq!(
        call(make_array(CROWNY_TYPE_STRUCT, null::<u8>(), 12)),
        Err(CROWNY_ERROR_INVALID_ARGUMENT)
    );
    assert_eq!(call(make_array(CROWNY_TYPE_STRUCT, &sample, 7)), Err(CROWNY_ERROR_TYPE_MISMATCH));
    assert_eq!(
        script.format_error(CROWNY_ERROR_TYPE_MISMATCH),
        "a struct passed to `amplify` has 7 bytes, expected 12"
    );
    assert_eq!(script.call_for_int(amplify, &[]), Err(CROWNY_ERROR_TYPE_MISMATCH));
}

#[test]
fn a_host_function_receives_and_returns_a_struct() {
    let script = start_script();
    let relay = script.find_function(c"fn relay(Sample{channel:u8,level:i32,flags:u16})->int");
    let mut sample = Sample { channel: 1, level: 7, flags: 0 };
    assert_eq!(script.call_for_int(relay, &[lend_struct(&mut sample)]), Ok(21));
    assert_eq!(sample, Sample { channel: 1, level: 7, flags: 1 });

    let expect_trap = |argument, expected| {
        assert_eq!(script.call_for_int(relay, &[argument]), Err(CROWNY_ERROR_TRAP));
        assert_eq!(script.get_trap().kind, expected);
    };
    sample.channel = 0;
    expect_trap(lend_struct(&mut sample), CROWNY_TRAP_HOST);
    expect_trap(make_array(CROWNY_TYPE_STRUCT, &sample, 12), CROWNY_TRAP_LENT_BUFFER);
    let mut words = [0_u32; 4];
    let unaligned = make_array(CROWNY_TYPE_STRUCT, words.as_mut_ptr().wrapping_byte_add(1), 12);
    expect_trap(crowny_value { is_mutable: 1, ..unaligned }, CROWNY_TRAP_WRONG_KIND);
}

#[test]
fn a_declaration_must_have_the_script_s_fields() {
    let script = start_script();
    let find = |declaration: &CStr| {
        read_output(|output| unsafe {
            crowny_find_function(script.0, declaration.as_ptr(), Some(output))
        })
        .unwrap_err()
    };
    for (declaration, expected) in [
        (
            c"fn relay(Sample { channel: u8, level: u32, flags: u16 }) -> int",
            "`Sample.level` is `i32` in the script, but `level: u32` in the host",
        ),
        (
            c"fn relay(Sample { channel: u8, flags: u16, level: i32 }) -> int",
            "`Sample.level` is `i32` in the script, but `flags: u16` in the host",
        ),
        (
            c"fn relay(Sample { channel: u8, level: i32 }) -> int",
            "`Sample.flags` is `u16` in the script, but `absent` in the host",
        ),
        (
            c"fn relay(Other { a: u8 }) -> int",
            "`relay(..)` is `Sample` in the script, but `Other { a: u8 }` in the host",
        ),
        (
            c"fn count(Other { a: u8 }) -> int",
            "`count(..)` is `int` in the script, but `Other { a: u8 }` in the host",
        ),
    ] {
        assert_eq!(find(declaration), CROWNY_ERROR_TYPE_MISMATCH);
        assert_eq!(script.format_error(CROWNY_ERROR_TYPE_MISMATCH), expected);
    }
    for declaration in [
        c"fn relay(Sample) -> int",
        c"fn relay(Sample { u8 }) -> int",
        c"fn relay(Sample { a: str }) -> int",
        c"fn relay(Sample { a: u8 ) -> int",
        c"fn relay(Sample { a: u8 } b) -> int",
        c"fn relay(A { a: B { b: u8 } }) -> int",
        c"fn relay() -> Sample { a: u8 }",
        c"fn relay(fn()) -> int",
        c"fn relay(()) -> int",
        c"fn relay(int}",
    ] {
        assert_eq!(find(declaration), CROWNY_ERROR_DECLARATION, "{declaration:?}");
    }
}
