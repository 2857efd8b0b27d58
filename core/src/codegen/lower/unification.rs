//! Renames the variables of each [web](super::webs) to one, by union-find.

use crate::codegen::fallible::{NoMemory, collect, filled};
use crate::codegen::ir::{Routine, Variable};

/// Gives the two variables of each of `pairs` one name, and numbers the variables without gaps.
pub(super) fn unify_variables(
    routine: &mut Routine,
    pairs: &[(Variable, Variable)],
) -> Result<(), NoMemory> {
    let mut parents = collect(0..routine.variables.len())?;
    for &(left, right) in pairs {
        let [left, right] = [left, right].map(|Variable(index)| {
            let mut index = index as usize;
            while parents[index] != index {
                parents[index] = parents[parents[index]];
                index = parents[index];
            }
            index
        });
        parents[left.max(right)] = left.min(right);
    }
    // A parent has a lower index than its children, so it is renamed first.
    let (mut names, mut count) = (filled(Variable(0), parents.len())?, 0);
    for (index, &parent) in parents.iter().enumerate() {
        if parent == index {
            routine.variables[count] = routine.variables[index];
            (names[index], count) = (Variable(count as u32), count + 1);
        } else {
            names[index] = names[parent];
        }
    }
    routine.variables.truncate(count);
    routine.rename_variables(|Variable(index)| names[index as usize]);
    Ok(())
}
