#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| hakmem_fuzz::boundary(input));
