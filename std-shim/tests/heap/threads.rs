//! Threads that come, go and trade blocks.

use std::sync::mpsc::sync_channel;
use std::thread;

use hakmem_std::Hakmem;
use hakmem_std::heap::Order;

use crate::{MIB, alone, filled};

#[test]
fn blocks_cross_threads_while_the_order_switches() {
    alone(&[], || {
        let (sender, receiver) = sync_channel(64);
        thread::scope(|scope| {
            for mark in 0..3u8 {
                let sender = sender.clone();
                let sizes = (0..20_000usize).map(|index| 1 + index * 7919 % (8 << (index % 14)));
                scope.spawn(move || sizes.for_each(|size| sender.send(vec![mark; size]).unwrap()));
            }
            drop(sender);
            for (index, block) in receiver.into_iter().enumerate() {
                assert!(block.iter().step_by(61).all(|&byte| byte == block[block.len() - 1]));
                if index % 500 == 0 {
                    Hakmem.set_order([Order::Fifo, Order::Lifo][index / 500 % 2]);
                }
            }
        });
        Hakmem.check().unwrap();
        assert!(Hakmem.counters().peak_bytes < 48 * MIB, "{}", Hakmem.counters());
    });
}

#[test]
fn an_exited_thread_leaves_nothing_behind() {
    struct Late(Vec<Vec<u8>>);
    impl Drop for Late {
        fn drop(&mut self) {
            self.0 = filled(MIB / 8, 96);
        }
    }
    thread_local!(static LATE: Late = Late(filled(MIB / 8, 500)));

    alone(&[], || {
        let run = || thread::spawn(|| LATE.with(|_| drop(filled(MIB / 8, 200)))).join().unwrap();
        run();
        let before = Hakmem.counters().bytes_in_use;
        (0..100).for_each(|_| run());
        Hakmem.set_order(Order::Fifo);
        assert!(Hakmem.caches_behind() <= 1, "only the test harness's thread is left");
        assert!(Hakmem.counters().bytes_in_use < before + MIB / 4);
    });
}
