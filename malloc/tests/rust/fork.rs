//! Forks while threads allocate from `Hakmem` under other locks: a mutex that a preloaded library's
//! `pthread_atfork` handler acquires, and a stdio stream that `fflush(NULL)` waits for.

#[cfg(not(target_os = "linux"))]
fn main() {}

#[cfg(target_os = "linux")]
fn main() {
    use std::ffi::{CStr, c_void};

    #[global_allocator]
    static HEAP: hakmem_std::Hakmem = hakmem_std::Hakmem;

    unsafe extern "C" {
        fn flockfile(stream: *mut libc::FILE);
        fn funlockfile(stream: *mut libc::FILE);
    }

    fn allocate_blocks() {
        std::hint::black_box(Vec::from_iter((0..8).map(|_| vec![1u8; 400 << 10])));
    }

    fn spawn_loop(body: impl Fn() + Send + 'static) {
        std::thread::spawn(move || {
            loop {
                body();
                std::thread::sleep(std::time::Duration::from_micros(10));
            }
        });
    }

    // SAFETY: the library defines both functions with this type, the stream is never closed, and
    // each child exits at once.
    unsafe {
        libc::alarm(60);
        let [lock_mutex, unlock_mutex] = [c"lock_mutex", c"unlock_mutex"].map(|name: &CStr| {
            let address = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
            std::mem::transmute::<*mut c_void, Option<extern "C" fn()>>(address).unwrap()
        });
        let stream = libc::tmpfile().expose_provenance();
        spawn_loop(move || {
            lock_mutex();
            allocate_blocks();
            unlock_mutex();
        });
        spawn_loop(move || {
            flockfile(stream as *mut _);
            allocate_blocks();
            funlockfile(stream as *mut _);
        });
        spawn_loop(|| _ = libc::fflush(std::ptr::null_mut()));
        for _ in 0..200 {
            match libc::fork() {
                0 => libc::_exit(0),
                child => assert_eq!(libc::waitpid(child, std::ptr::null_mut(), 0), child),
            }
        }
        libc::_exit(0);
    }
}
