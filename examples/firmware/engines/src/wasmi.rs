//! wasmi, with fuel on. It translates each function when that is first called.

use core::alloc::{GlobalAlloc, Layout};
use core::marker::PhantomData;
use core::ptr::{from_ref, null_mut};
use core::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use wasmi::{Config, Instance, Module, Store, TypedFunc};

use crate::Program;
use crate::heap::CountingHeap;

/// Forwards to the heap of the engine that was loaded last.
struct CurrentHeap(AtomicPtr<CountingHeap>);

#[global_allocator]
static HEAP: CurrentHeap = CurrentHeap(AtomicPtr::new(null_mut()));

// SAFETY: only an `Engine` allocates, on one thread, and it borrows the heap until it is dropped.
unsafe impl GlobalAlloc for CurrentHeap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same.
        unsafe { (*self.0.load(Relaxed)).alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the contract is the same.
        unsafe { (*self.0.load(Relaxed)).dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the contract is the same.
        unsafe { (*self.0.load(Relaxed)).realloc(block, layout, new_size) }
    }
}

pub struct Engine<'a> {
    store: Store<()>,
    run: TypedFunc<i32, i32>,
    heap: PhantomData<&'a CountingHeap>,
}

impl<'a> Engine<'a> {
    pub fn load(program: &Program, heap: &'a CountingHeap) -> Self {
        HEAP.0.store(from_ref(heap).cast_mut(), Relaxed);
        let engine = wasmi::Engine::new(Config::default().consume_fuel(true));
        let module = Module::new(&engine, program.image).expect("the module is valid");
        let mut store = Store::new(&engine, ());
        store.set_fuel(u64::MAX).expect("fuel is on");
        let instance = Instance::new(&mut store, &module, &[]).expect("instantiation succeeds");
        let run = instance.get_typed_func(&store, "run").expect("the module exports `run`");
        Self { store, run, heap: PhantomData }
    }

    #[inline(never)]
    pub fn call_with_integer(&mut self, value: i32) -> i32 {
        self.run.call(&mut self.store, value).expect("`run` returns")
    }
}
