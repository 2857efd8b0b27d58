//! The functions of crowny.h in any order, with invalid values, edited images and refused memory.

mod firmware;

use std::ffi::{CStr, CString};
use std::mem::MaybeUninit;
use std::ptr::null_mut;
use std::sync::LazyLock;

use hakmem_embedded::crowny::crowny_status::*;
use hakmem_embedded::crowny::*;

use crate::tally;
use firmware::{Firmware, inspect_value, relay, resize, subscribe};

const MAX_STEP_COUNT: usize = 200;

/// Each function of script.cy, with the letters of its parameters.
const FUNCTIONS: [(&CStr, &[u8]); 6] = [
    (c"fn tick() -> int", b""),
    (c"fn add(a: i8, b: u16) -> int", b"ct"),
    (c"fn describe(str, u8) -> str", b"so"),
    (c"fn filter([i16], bool) -> f32", b"Hb"),
    (c"fn count_down(u8) -> [i16]", b"o"),
    (c"fn listen(Sample { channel: u8, level: i16 }, u8) -> int", b"&o"),
];
const TICK: usize = 0;
const ADD: usize = 1;

/// Two versions of the script, whose functions have different indexes.
static IMAGES: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    ["", "let mut extra = 0; fn first() {}"].map(|prefix| {
        crowny_compiler::compile(format!("{prefix}{}", include_str!("script.cy"))).unwrap()
    })
});

struct Session<'a> {
    firmware: &'a Firmware<'a>,
    vm: *mut crowny_vm,
    functions: [crowny_function; FUNCTIONS.len()],
    is_loaded: bool,
    /// Whether the image has not been edited, so that results are known.
    is_original: bool,
    /// The script's `tick_count`, while it is known.
    tick_count: Option<i64>,
}

pub fn capi(input: &[u8]) {
    let (firmware, mut vm) = (&Firmware::new(input), crowny_vm::default());
    let (functions, is_loaded, is_original, tick_count) = Default::default();
    let mut session =
        Session { firmware, vm: &raw mut vm, functions, is_loaded, is_original, tick_count };
    // SAFETY: every pointer that the VM may accept is valid.
    unsafe {
        for _ in (0..MAX_STEP_COUNT).take_while(|_| !firmware.choices.borrow().are_spent()) {
            let status = session.run_step();
            session.inspect_error(status);
            firmware.free_buffers();
        }
        crowny_destroy(session.vm);
    }
    assert_eq!(firmware.live_bytes.get(), 0);
}

impl Session<'_> {
    unsafe fn run_step(&mut self) -> crowny_status {
        let (firmware, vm) = (self.firmware, self.vm);
        let operation = firmware.choose_below(if self.is_loaded { 20 } else { 3 });
        let mut result = MaybeUninit::uninit();
        // SAFETY: as in `capi`.
        unsafe {
            let status = match operation {
                0 | 1 => return self.install_script(),
                2..=9 => self.call_function(),
                10 | 11 => self.use_callback(),
                12 | 13 => {
                    self.tick_count = None;
                    crowny_add_fuel(vm, 300);
                    let name =
                        [c"label", c"kept", c"tick_count", c"other"][firmware.choose_below(4)];
                    let status = match operation {
                        12 => crowny_resume(vm, result.as_mut_ptr()),
                        _ => crowny_get_global(vm, name.as_ptr(), result.as_mut_ptr()),
                    };
                    if status == CROWNY_OK {
                        inspect_value(result.assume_init_ref());
                    }
                    status
                }
                14 => {
                    let (name, letter) =
                        [(c"label", b's'), (c"kept", b'H')][firmware.choose_below(2)];
                    crowny_set_global(vm, name.as_ptr(), firmware.make_value(letter))
                }
                15 => crowny_cancel(vm),
                16 => {
                    firmware.requests_until_failure.set(firmware.choose_below(16));
                    crowny_collect_garbage(vm)
                }
                17 => self.save_and_restore(),
                18 => self.find_function(),
                _ => {
                    self.is_loaded = false;
                    return crowny_destroy(vm);
                }
            };
            assert!(self.is_loaded || status == CROWNY_ERROR_STALE_HANDLE, "{status:?} from no VM");
            status
        }
    }

    unsafe fn install_script(&mut self) -> crowny_status {
        let firmware = self.firmware;
        let mut image = IMAGES[firmware.choose_below(2)].clone();
        let is_original = firmware.choose_below(4) != 3;
        if !is_original {
            // Half of the edits are to the text, which has the signatures.
            let range = [image.len(), 200][firmware.choose_below(2)].min(image.len());
            let index = image.len() - 1 - firmware.choose_below(range);
            image[index] = firmware.choose_below(256) as u8;
            hakmem_core::bytecode::seal(&mut image);
        }
        let bindings = [
            crowny_binding {
                declaration: c"fn relay_text(str, u8) -> str".as_ptr(),
                function: Some(relay::<b's'>),
            },
            crowny_binding {
                declaration: c"fn relay_arrays([i16], mut [i16]) -> f32".as_ptr(),
                function: Some(relay::<b'r'>),
            },
            crowny_binding {
                declaration: c"fn relay_struct(
                    Sample { channel: u8, level: i16 },
                    mut Sample { channel: u8, level: i16 },
                ) -> Sample { channel: u8, level: i16 }"
                    .as_ptr(),
                function: Some(relay::<b'&'>),
            },
            crowny_binding {
                declaration: c"fn subscribe(u8, fn(Sample { channel: u8, level: i16 }, u8) -> int)"
                    .as_ptr(),
                function: Some(subscribe),
            },
        ];
        let entry_points = Vec::from_iter(FUNCTIONS.iter().zip(&mut self.functions).map(
            |((declaration, _), function)| crowny_entry_point {
                declaration: declaration.as_ptr(),
                function,
            },
        ));
        let context = std::ptr::from_ref(firmware).cast_mut().cast();
        let config = crowny_config {
            allocator: Some(resize),
            allocator_context: context,
            memory_limit: [8192, 3000, 1500][firmware.choose_below(3)],
            fuel_per_call: [500, 0][firmware.choose_below(2)],
            fuel: 500,
            hash_seed: 0,
            max_call_depth: [0, 4][firmware.choose_below(2)],
            copies_image: true,
            guest_memory: null_mut(),
            guest_memory_size: 0,
            bindings: bindings.as_ptr(),
            binding_count: bindings.len(),
            entry_points: entry_points.as_ptr(),
            // Without entry points an edited signature is not refused, and the old handles are stale.
            entry_point_count: if is_original { entry_points.len() } else { 0 },
            on_state_lost: None,
            context,
        };
        let install = if self.is_loaded { crowny_reload } else { crowny_load };
        // SAFETY: as in `capi`.
        let status = unsafe { install(self.vm, Some(&config), image.as_ptr().cast(), image.len()) };
        if matches!(status, CROWNY_OK | CROWNY_OUT_OF_FUEL | CROWNY_WAITING) {
            tally::count("scripts", if self.is_loaded { "reloaded" } else { "loaded" }, 1);
            let inherited = if self.is_loaded { self.tick_count } else { Some(0) };
            self.tick_count = inherited.filter(|_| is_original);
            (self.is_loaded, self.is_original) = (true, is_original);
            if !is_original {
                let checksum = u32::from_le_bytes(image[12..16].try_into().unwrap());
                self.functions.iter_mut().for_each(|function| function.bits[1] = checksum);
            }
        }
        assert!(self.is_loaded || firmware.live_bytes.get() == 0);
        status
    }

    unsafe fn call_function(&mut self) -> crowny_status {
        let (firmware, index) = (self.firmware, self.firmware.choose_below(FUNCTIONS.len()));
        let mut arguments =
            Vec::from_iter(FUNCTIONS[index].1.iter().map(|&letter| firmware.make_value(letter)));
        let (function, mut result) = (self.functions[index], MaybeUninit::uninit());
        // SAFETY: as in `capi`. A call that succeeds has the declared types.
        unsafe {
            match firmware.choose_below(24) {
                21 => drop(arguments.pop()),
                22 => arguments.push(firmware.make_value(b'y')),
                23 => return crowny_start(self.vm, function, arguments.as_ptr(), arguments.len()),
                _ => {}
            }
            let status = crowny_call(
                self.vm,
                function,
                arguments.as_ptr(),
                arguments.len(),
                result.as_mut_ptr(),
            );
            if status != CROWNY_OK {
                return status;
            }
            tally::count("calls from C", "returned", 1);
            let result = result.assume_init();
            inspect_value(&result);
            if index == ADD && self.is_original {
                assert_eq!(
                    result.r#as.i64,
                    i64::from(arguments[0].r#as.i8) + i64::from(arguments[1].r#as.u16)
                );
            }
            if index == TICK && self.is_original {
                let previous = self.tick_count.replace(result.r#as.i64);
                assert!(previous.is_none_or(|count| result.r#as.i64 == count + 1));
            }
            status
        }
    }

    /// Calls or releases a callback, which may be stale.
    unsafe fn use_callback(&mut self) -> crowny_status {
        let (firmware, callback) = (self.firmware, self.firmware.choose_callback().get());
        let (arguments, mut result) =
            (b"&o".map(|code| firmware.make_value(code)), MaybeUninit::uninit());
        // SAFETY: as in `capi`.
        unsafe {
            if firmware.choose_below(4) == 3 {
                return crowny_release_callback(self.vm, callback);
            }
            let status =
                crowny_call_callback(self.vm, callback, arguments.as_ptr(), 2, result.as_mut_ptr());
            if status == CROWNY_OK {
                tally::count("callbacks from C", "returned", 1);
                inspect_value(result.assume_init_ref());
            }
            status
        }
    }

    unsafe fn save_and_restore(&mut self) -> crowny_status {
        let (mut buffer, mut size) = (vec![0_u8; self.firmware.choose_below(256)], 0);
        // SAFETY: as in `capi`.
        unsafe {
            match crowny_save_state(self.vm, buffer.as_mut_ptr().cast(), buffer.len(), &mut size) {
                CROWNY_OK => {
                    crowny_restore_state(self.vm, buffer.as_ptr().cast(), size, None, null_mut())
                }
                status => status,
            }
        }
    }

    /// Looks up a declaration with one byte changed.
    unsafe fn find_function(&mut self) -> crowny_status {
        let mut text = FUNCTIONS[self.firmware.choose_below(FUNCTIONS.len())].0.to_bytes().to_vec();
        let index = self.firmware.choose_below(text.len());
        text[index] = 1 + self.firmware.choose_below(255) as u8;
        let declaration = CString::new(text).unwrap();
        // SAFETY: as in `capi`.
        unsafe {
            crowny_find_function(self.vm, declaration.as_ptr(), Some(&mut MaybeUninit::uninit()))
        }
    }

    unsafe fn inspect_error(&self, status: crowny_status) {
        assert_ne!(status, CROWNY_ERROR_OTHER);
        let mut buffer = vec![1_u8; 1 + self.firmware.choose_below(100)];
        // SAFETY: as in `capi`.
        unsafe {
            let length = crowny_format_error(
                self.vm,
                status as i32,
                buffer.as_mut_ptr().cast(),
                buffer.len(),
            );
            assert!(length != 0 && buffer[length.min(buffer.len() - 1)] == 0);
            let has_trap = crowny_get_trap(self.vm, Some(&mut MaybeUninit::uninit())) == CROWNY_OK;
            assert!(has_trap || status != CROWNY_ERROR_TRAP);
            crowny_get_trap_frame(self.vm, 1, Some(&mut MaybeUninit::uninit()));
        }
    }
}
