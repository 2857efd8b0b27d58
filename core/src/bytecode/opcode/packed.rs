//! All that the verifier needs of the opcode table, in one byte for each number.

use super::columns::tabulate;
use super::table::Op;
use crate::bytecode::operand::Operand;

type Roles = [Operand; 3];

const ENABLED: u8 = 0x80;

/// The distinct lists of roles, and how many there are. Entry 0 stands for an unassigned number.
const DISTINCT_ROLES: ([Roles; ENABLED as usize], usize) = {
    let (mut lists, mut count, mut row) = ([[Operand::Unused; 3]; ENABLED as usize], 1, 0);
    while row < Op::ALL.len() {
        let roles = read_roles(Op::ALL[row]);
        if find_roles(lists.split_at(count).0, roles) == count {
            lists[count] = roles;
            count += 1;
        }
        row += 1;
    }
    (lists, count)
};

static ROLES: [Roles; DISTINCT_ROLES.1] = *DISTINCT_ROLES.0.first_chunk().unwrap();

/// An index into [`ROLES`], plus [`ENABLED`] if this build implements the operation.
static ENTRIES: [u8; Op::NUMBER_LIMIT] = tabulate!(0, |op| {
    find_roles(&ROLES, read_roles(op)) as u8 | if op.feature().is_enabled() { ENABLED } else { 0 }
});

const fn read_roles(op: Op) -> Roles {
    let [a, b, c] = op.columns();
    [a.0, b.0, c.0]
}

/// The first index from 1 at which `lists` has `roles`, or its length.
const fn find_roles(lists: &[Roles], roles: Roles) -> usize {
    const fn pack([a, b, c]: Roles) -> u32 {
        u32::from_le_bytes([a as u8, b as u8, c as u8, 0])
    }
    let mut index = 1;
    while index < lists.len() && pack(lists[index]) != pack(roles) {
        index += 1;
    }
    index
}

#[inline(always)]
pub(super) const fn is_assigned(number: usize) -> bool {
    ENTRIES[number] != 0
}

#[inline(always)]
pub(super) const fn is_enabled(op: Op) -> bool {
    ENTRIES[op as usize] & ENABLED != 0
}

#[inline(always)]
pub(super) const fn get_operands(op: Op) -> Roles {
    // SAFETY: `ENTRIES` has an element for each operation, which holds an index into `ROLES`.
    unsafe {
        let entry = *ENTRIES.as_ptr().add(op as usize);
        *ROLES.as_ptr().add((entry & !ENABLED) as usize)
    }
}
