//! Routines that iterate over a map.

use super::operands::{Operation, Outcome};
use crate::vm::object::Map;
use crate::vm::object::flag::REF_VALUES;
use crate::vm::stack::Field::{self, A, B, C};
use crate::vm::trap::TrapKind;

impl Operation<'_> {
    #[inline(always)]
    fn read_cursor(&self, field: Field) -> usize {
        usize::try_from(self.int(field)).unwrap_or(usize::MAX)
    }

    #[inline]
    pub(super) fn get_map_version(&mut self) -> Outcome {
        self.put(Map::any(self.stack.cursor().object(B))?.version().into())
    }

    #[inline]
    pub(super) fn advance_map_cursor(&mut self) -> Outcome {
        let map = Map::any(self.stack.cursor().object(B))?;
        if i64::from(map.version()) != self.int(C) {
            return Err(TrapKind::MapModified);
        }
        let max_cost = self.compute_affordable_cost();
        let Some((cursor, cost)) = map.find_next_cursor(self.read_cursor(A), max_cost) else {
            // Doubling keeps the repeated searches linear in total.
            return self.require_fuel(max_cost.saturating_mul(2));
        };
        self.fuel.charge(cost);
        self.put(cursor as i64)
    }

    /// Reads the key if `part` is `STR_KEYS`, and the value if it is `REF_VALUES`.
    #[cfg_attr(not(compact), inline(always))]
    pub(super) fn read_map_entry(&mut self, part: u8, is_reference: bool) -> Outcome {
        let cell = Map::read_at_cursor(
            self.stack.cursor().object(B),
            self.read_cursor(C),
            part,
            is_reference,
        )?;
        // SAFETY: `read_at_cursor` checked the bank.
        unsafe { self.put_value(cell, if is_reference { REF_VALUES } else { 0 }) }
    }
}
