//! A loaded script's fuel and memory.

use core::mem::MaybeUninit;

use super::handle::{LoadedVm, crowny_vm, with_vm};
use super::status::crowny_status::{self, *};

/// What a script has used.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct crowny_usage {
    /// The fuel that is left. It is negative by the amount that the last step overran.
    pub fuel: i64,
    /// The bytes that count against `memory_limit`, garbage included.
    pub memory: usize,
    /// Whether a call or the top level is waiting for `crowny_resume`.
    pub is_suspended: bool,
}

unsafe fn update_vm(vm: *mut crowny_vm, update: impl FnOnce(&mut LoadedVm)) -> crowny_status {
    // SAFETY: the caller's pointer is valid.
    unsafe {
        with_vm(vm, |vm, _| {
            update(vm);
            Ok(())
        })
    }
}

/// Sets the VM's supply of fuel. A unit is about one instruction of the script.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_set_fuel(vm: *mut crowny_vm, fuel: u64) -> crowny_status {
    // SAFETY: the caller's pointer is valid.
    unsafe { update_vm(vm, |vm| vm.set_fuel(fuel)) }
}

/// Adds to the VM's supply of fuel, which first pays for any overrun.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_add_fuel(vm: *mut crowny_vm, fuel: u64) -> crowny_status {
    // SAFETY: the caller's pointer is valid.
    unsafe { update_vm(vm, |vm| vm.add_fuel(fuel)) }
}

/// Frees the objects that the script can no longer reach. This costs the script no fuel.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_collect_garbage(vm: *mut crowny_vm) -> crowny_status {
    // SAFETY: the caller's pointer is valid.
    unsafe { update_vm(vm, LoadedVm::collect) }
}

/// Reads the fuel and the memory of `vm`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crowny_get_usage(
    vm: *mut crowny_vm,
    usage: Option<&mut MaybeUninit<crowny_usage>>,
) -> crowny_status {
    let Some(usage) = usage else { return CROWNY_ERROR_INVALID_ARGUMENT };
    // SAFETY: the caller's pointer is valid.
    unsafe {
        update_vm(vm, |vm| {
            usage.write(crowny_usage {
                fuel: vm.fuel(),
                memory: vm.memory_used(),
                is_suspended: vm.is_suspended(),
            });
        })
    }
}
