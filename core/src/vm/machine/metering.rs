//! Paying in advance for operations whose cost grows with their operands.
//!
//! Such an operation first [requires](Machine::require_fuel) its cost. If the VM has less, the
//! operation has no effect, and the call is suspended on it. Fuel is then set aside as the host
//! supplies it, and the operation runs again once there is enough.

use super::state::Machine;
use crate::bytecode::Op;
use crate::vm::fuel::MAX_OVERRUN;
use crate::vm::trap::TrapKind;

impl Machine<'_> {
    /// The highest cost that [`require_fuel`](Self::require_fuel) accepts.
    #[inline(always)]
    pub(crate) fn compute_affordable_cost(&self) -> usize {
        self.fuel.compute_affordable_cost()
    }

    /// Fails with `OutOfFuel` unless the VM can pay `cost`. It charges nothing.
    ///
    /// The instruction will run again, so call this before it has charged or changed anything.
    #[cfg_attr(not(compact), inline(always))]
    #[cfg_attr(compact, inline(never))]
    pub(crate) fn require_fuel(&mut self, cost: usize) -> Result<(), TrapKind> {
        if cost <= MAX_OVERRUN { Ok(()) } else { self.require_large_cost(cost) }
    }

    #[cfg_attr(not(compact), inline(never))]
    fn require_large_cost(&mut self, cost: usize) -> Result<(), TrapKind> {
        let cost = cost.min(isize::MAX as usize);
        if cost <= self.compute_affordable_cost() {
            return Ok(());
        }
        self.prepayment.required = cost;
        Err(TrapKind::OutOfFuel)
    }

    /// Requires `cost`, and the fuel for allocating `size` bytes unless the budget rules that out.
    #[cfg_attr(not(compact), inline(always))]
    #[cfg_attr(compact, inline(never))]
    pub(crate) fn require_allocation(&mut self, size: usize, cost: usize) -> Result<(), TrapKind> {
        if size > self.heap.limit() {
            return Err(TrapKind::OutOfMemory);
        }
        self.require_fuel(cost.saturating_add(size / 8))
    }

    /// Requires and charges `cost`, which must be all that the instruction requires.
    #[cfg_attr(not(compact), inline(always))]
    #[cfg_attr(compact, inline(never))]
    pub(crate) fn consume_fuel(&mut self, cost: usize) -> Result<(), TrapKind> {
        self.require_fuel(cost)?;
        self.fuel.charge(cost.min(isize::MAX as usize));
        Ok(())
    }

    /// Charges `cost` in an instruction that cannot run again. If the VM cannot pay it, the fuel runs
    /// out, and the script does not resume until the host has supplied the rest.
    #[inline]
    pub(crate) fn charge_or_defer(&mut self, cost: usize) {
        let max_cost = self.compute_affordable_cost();
        let paid = if cost <= max_cost { cost } else { max_cost.saturating_sub(MAX_OVERRUN - 1) };
        self.fuel.charge(paid);
        self.prepayment.saved -= (cost - paid) as i64;
    }

    /// Requires and charges `cost` for a part of a value that the host is about to read.
    ///
    /// Only the arguments of a host function can wait for fuel. Any other value is read because the
    /// host has asked for it, and costs at most the fuel that remains.
    #[cfg_attr(not(compact), inline(always))]
    pub(crate) fn consume_read_fuel(&mut self, mut cost: usize) -> Result<(), TrapKind> {
        if cfg!(compact) || cost > MAX_OVERRUN || self.fuel.slice() < 0 {
            cost = self.limit_read_cost(cost)?;
        }
        self.fuel.charge(cost);
        self.prepayment.read_cost = self.prepayment.read_cost.wrapping_add(cost);
        Ok(())
    }

    #[cold]
    fn limit_read_cost(&mut self, cost: usize) -> Result<usize, TrapKind> {
        let max_cost = self.compute_affordable_cost();
        if cost <= max_cost || self.stack.is_idle() || self.stack.cursor().op() != Op::CallHost {
            return Ok(cost.min(max_cost));
        }
        // The earlier parts will be read and charged again. Doubling keeps that linear in total.
        let read_cost = core::mem::take(&mut self.prepayment.read_cost);
        self.fuel.refund(read_cost);
        self.prepayment.required = cost.saturating_add(read_cost).saturating_add(read_cost);
        Err(TrapKind::OutOfFuel)
    }

    /// Sets all the fuel aside for the waiting instruction or the deferred charge, if there is one,
    /// and leaves the total at -1. Once that covers the cost, returns the rest to the total instead.
    #[inline(never)]
    pub(crate) fn prepay(&mut self) {
        if self.prepayment.required == 0 && self.prepayment.saved == 0 {
            return;
        }
        let total = self.fuel.total().saturating_add(self.prepayment.saved);
        if total < self.prepayment.required as i64 {
            self.prepayment.saved = total + 1;
            self.fuel.set_total(-1);
        } else {
            (self.prepayment.required, self.prepayment.saved) = (0, 0);
            self.fuel.set_total(total);
        }
    }
}
