//! What the heap asks of the kernel, and what it gives back.

use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use hakmem_std::Hakmem;

use crate::{MIB, alone, filled};

fn resident() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let kib = status.split_once("RssAnon:").unwrap().1.split_whitespace().next().unwrap();
    kib.parse::<usize>().unwrap() << 10
}

#[test]
fn trim_gives_memory_back_at_once() {
    alone(&[], || {
        let blocks = [400, 30_000, 2 * MIB].map(|size| filled(16 * MIB, size));
        assert!(resident() > 48 * MIB);
        drop(blocks);
        assert!(Hakmem.trim());
        assert!(resident() < 3 * MIB, "{}", resident());
    });
}

#[test]
fn further_activity_gives_memory_back() {
    alone(&[], || {
        drop(filled(64 * MIB, 5000));
        let mut activity = (0..400).map(|_| {
            std::thread::sleep(Duration::from_millis(50));
            black_box(filled(MIB / 2, MIB / 2));
        });
        assert!(activity.any(|()| resident() < 8 * MIB));
    });
}

#[test]
fn zeroed_and_remapped_memory_is_not_touched() {
    alone(&[], || {
        let mut huge = black_box(vec![0u8; 100 * MIB]);
        huge[99 * MIB] = 7;
        huge.reserve_exact(400 * MIB);
        let packed = black_box(vec![0u8; 20 * MIB]);
        assert!(resident() < 8 * MIB, "{}", resident());
        assert_eq!((huge[99 * MIB], packed[19 * MIB]), (7, 0));
    });
}

#[test]
fn a_huge_block_is_kept_only_while_such_blocks_recur() {
    alone(&[], || {
        let work = |mib: usize| drop(black_box(vec![1u8; mib * MIB]));
        work(40);
        assert!(resident() < 8 * MIB, "{}", resident());
        // A sweep between two of them starts the count again.
        assert!((0..100).any(|round| (work(40 + round % 3), resident() >= 40 * MIB).1));
        assert!(resident() < 50 * MIB, "{}", resident());
        assert!(black_box(vec![0u8; 40 * MIB]).iter().step_by(4096).all(|&byte| byte == 0));
        Hakmem.trim();
        assert!(resident() < 8 * MIB, "{}", resident());
    });
}

#[test]
fn a_cached_huge_block_is_trimmed_only_for_a_much_smaller_request() {
    alone(&[], || {
        let measure_after_60_mib = |mib: usize| {
            (0..2).for_each(|_| drop(black_box(vec![1u8; 60 * MIB])));
            let _block = black_box(vec![1u8; mib * MIB]);
            resident()
        };
        // A purge in between releases the cached block.
        assert!((0..100).any(|_| measure_after_60_mib(50) >= 60 * MIB));
        assert!(measure_after_60_mib(40) < 50 * MIB);
    });
}

#[test]
fn a_few_blocks_of_many_sizes_get_no_huge_page() {
    alone(&[], || {
        let sizes = (16..=1024).step_by(16).chain([2048, 4096, 8192]);
        let _blocks = black_box(Vec::from_iter(sizes.map(|size| vec![1u8; size])));
        assert!(resident() < 2 * MIB, "{}", resident());
    });
}

#[test]
fn a_growing_vector_leaves_little_behind() {
    alone(&[], || {
        let mut bytes = Vec::new();
        (0..100).for_each(|mark| bytes.extend_from_slice(&vec![mark; 1_000_000]));
        assert!(bytes.iter().step_by(1_000_000).copied().eq(0..100u8));
        assert!(resident() < bytes.len() + 40 * MIB, "{}", resident());
    });
}

#[test]
fn a_limit_on_address_space_is_a_refusal_that_passes() {
    alone(&[], || {
        let limit = libc::rlimit { rlim_cur: 400 << 20, rlim_max: 400 << 20 };
        // SAFETY: the pointer is to a limit.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
        let mut blocks = Vec::with_capacity(1 << 16);
        for size in [20_000, 150 * MIB, MIB] {
            blocks.extend(std::iter::from_fn(|| {
                let mut block = Vec::<u8>::new();
                block.try_reserve_exact(size).ok().map(|()| block)
            }));
            let total = blocks.drain(..).count() * size;
            assert!(total >= 150 * MIB, "{total} in blocks of {size}");
        }
    });
}

#[test]
fn a_child_forked_while_threads_allocate_can_allocate() {
    let stop = AtomicBool::new(false);
    let work = || [200, 20_000, 70_000].map(|size| filled(MIB / 4, size));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !stop.load(Relaxed) {
                black_box(work());
            }
        });
        let sound = (0..40).all(|_| {
            let mut status = -1;
            // SAFETY: the child uses only the heap, and leaves without running destructors.
            unsafe {
                let child = libc::fork();
                if child == 0 {
                    libc::alarm(60);
                    black_box(work());
                    Hakmem.trim();
                    libc::_exit((Hakmem.check().is_err() || Hakmem.caches_behind() != 0).into());
                }
                libc::waitpid(child, &mut status, 0);
            }
            status == 0
        });
        stop.store(true, Relaxed);
        assert!(sound);
    });
}
