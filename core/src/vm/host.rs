//! The bound host functions, and the values that the embedder passes to them.

use super::memory::Block;
use super::trap::Message;
use core::marker::PhantomData;
use core::ptr::{self, NonNull};
use core::task::Waker;

/// A boxed host function of type `F` for each import, and the context that they are called in.
pub(crate) struct HostTable<F: ?Sized> {
    /// An initialised `Option<NonNull<F>>` for each import. Each function has a block of its own.
    slots: Block,
    /// What a pending host function should wake.
    waker: *const Waker,
    /// The state that host functions share, unless it is zero-sized.
    state: *mut (),
    /// The error of the host function that trapped.
    error: Option<Message>,
    marker: PhantomData<NonNull<F>>,
}

impl<F: ?Sized> HostTable<F> {
    pub(crate) const SLOT_SIZE: usize = size_of::<Option<NonNull<F>>>();

    #[inline]
    pub(crate) fn new() -> Self {
        let (waker, state) = (Waker::noop(), ptr::null_mut());
        Self { slots: Block::EMPTY, waker, state, error: None, marker: PhantomData }
    }

    /// Takes ownership of `block` as the table, with every import unbound.
    ///
    /// # Safety
    /// `block` must be an allocation of [`SLOT_SIZE`](Self::SLOT_SIZE) bytes for each import.
    #[inline]
    pub(crate) unsafe fn set_block(&mut self, block: Block) {
        let slots = block.elements::<Option<NonNull<F>>>();
        for index in 0..slots.len() {
            // SAFETY: `index` is inside `block`.
            unsafe { slots.cast::<Option<NonNull<F>>>().add(index).write(None) };
        }
        self.slots = block;
    }

    #[inline(always)]
    pub(crate) fn block(&self) -> Block {
        self.slots
    }

    #[inline(always)]
    pub(crate) fn slots(&self) -> &[Option<NonNull<F>>] {
        // SAFETY: every slot is initialised.
        unsafe { &*self.slots.elements() }
    }

    /// Stores `function` for import `index`, and returns the function that it replaces.
    ///
    /// # Safety
    /// There must be an import `index`. `function` must have that import's signature, and be in a
    /// block of the machine's heap, which the table then owns.
    #[inline(always)]
    pub(crate) unsafe fn replace(
        &mut self,
        index: usize,
        function: Option<NonNull<F>>,
    ) -> Option<NonNull<F>> {
        debug_assert!(index < self.slots().len());
        // SAFETY: the table has a slot for each import.
        unsafe { self.slots.start::<Option<NonNull<F>>>().add(index).replace(function) }
    }

    #[inline(always)]
    pub(crate) fn waker(&self) -> *const Waker {
        self.waker
    }

    /// # Safety
    /// [`reset_waker`](Self::reset_waker) must be called before `waker`'s borrow ends.
    #[inline(always)]
    pub(crate) unsafe fn set_waker(&mut self, waker: &Waker) {
        self.waker = waker;
    }

    #[inline(always)]
    pub(crate) fn reset_waker(&mut self) {
        self.waker = Waker::noop();
    }

    /// The pointer last passed to [`set_state`](Self::set_state).
    #[inline(always)]
    pub(crate) fn state<T>(&self) -> *mut T {
        if size_of::<T>() == 0 { ptr::dangling_mut() } else { self.state.cast() }
    }

    #[inline(always)]
    pub(crate) fn set_state<T>(&mut self, state: *mut T) {
        if size_of::<T>() != 0 {
            self.state = state.cast();
        }
    }

    #[inline(always)]
    pub(crate) fn set_error(&mut self, error: Message) {
        self.error = Some(error);
    }

    #[inline(always)]
    pub(crate) fn take_error(&mut self) -> Option<Message> {
        self.error.take()
    }
}
