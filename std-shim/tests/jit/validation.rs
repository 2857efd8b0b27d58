//! Back ends that are made to miscompile.

use crate::{assert_all_adopted, run, statuses};
use hakmem_core::codegen::ir::{Binary, Checked, Operand, Region, Step};
use hakmem_core::codegen::target::Target;
use hakmem_core::jit::{Backend, Code, Failure, Jit, Mismatch, Status};
use hakmem_std::jit::{Cc, Engine};
use std::time::Duration;

/// Puts each step of the first routines through `damage` before the C compiler sees it.
struct Faulty {
    routines: usize,
    damage: fn(&mut Step),
}

// SAFETY: no damage below moves a store out of its object, or lets code outrun its fuel.
unsafe impl Backend for Faulty {
    fn name(&self) -> &'static str {
        "faulty"
    }

    fn is_repaid(&self, _: Duration, _: usize) -> bool {
        true
    }

    fn compile(&mut self, region: &Region, target: &Target) -> Result<Box<dyn Code>, Failure> {
        let mut region = region.clone();
        let routines = region.routines.iter_mut().take(self.routines);
        routines.flat_map(|routine| &mut routine.steps).for_each(self.damage);
        Cc::new().compile(&region, target)
    }
}

const SCRIPT: &str = "
    let mut sum = 0;
    let items = [1; 4000];
    for i in 1..3999 {
        sum += items[i - 1] * i;
        items[i] = i ^ 5;
    }
    fn digest() -> int {
        let mut digest = sum;
        for item in items { digest = digest.wrapping_mul(31).wrapping_add(item); }
        digest
    }
";

fn digest(jit: Jit) -> (i64, Vec<Status>) {
    let mut vm = run(SCRIPT, jit.eager().hot_at(10).max_regions(1));
    (vm.call("digest", ()).unwrap(), statuses(&vm))
}

#[track_caller]
fn assert_bailed(mismatch: Mismatch, damage: fn(&mut Step)) {
    let (right, _) = digest(Jit::new());
    let faulty = Jit::new().tier(Faulty { routines: 1, damage });
    assert_eq!(digest(faulty), (right, vec![Status::Bailed(mismatch)]));
}

fn subtract_for_multiply(step: &mut Step) {
    if let Step::Checked { op: op @ Checked::Mul, .. } = step {
        *op = Checked::Sub;
    }
}

#[test]
fn undamaged_code_is_adopted() {
    let sound = Jit::new().tier(Faulty { routines: 1, damage: |_| {} });
    assert_eq!(digest(sound), (digest(Jit::new()).0, vec![Status::Adopted]));
}

#[test]
fn a_wrong_sum_is_bailed() {
    assert_bailed(Mismatch::Slots, subtract_for_multiply);
}

#[test]
fn a_wrong_element_is_bailed() {
    assert_bailed(Mismatch::Stores, |step| {
        if let Step::Binary { op: op @ Binary::Xor, .. } = step {
            *op = Binary::Or;
        }
    });
}

#[test]
fn a_store_to_the_wrong_address_is_undone() {
    assert_bailed(Mismatch::Stores, |step| {
        if let Step::Store { to, journaled: true, .. } = step {
            to.offset -= 8;
        }
    });
}

#[test]
fn wrong_fuel_is_bailed() {
    assert_bailed(Mismatch::Path, |step| {
        if let Step::BackEdge { cost, .. } = step {
            *cost += 1;
        }
    });
}

#[test]
fn a_trap_that_should_not_be_is_bailed() {
    assert_bailed(Mismatch::Path, |step| {
        if let Step::BoundsCheck { len, .. } = step {
            *len = Operand::Constant(20);
        }
    });
}

#[test]
fn code_may_keep_either_of_two_nans() {
    let source = "
        let levels = [0.0; 8];
        fn accumulate() { for i in 1..8 { levels[i] += levels[i - 1]; } }
    ";
    let keep_left: fn(&mut Step) = |step| {
        if let Step::Binary { op: Binary::FloatAdd, to, left, .. } = *step {
            *step = Step::Move { to, from: left };
        }
    };
    let keep_right: fn(&mut Step) = |step| {
        if let Step::Binary { op: Binary::FloatAdd, to, right, .. } = *step {
            *step = Step::Move { to, from: right };
        }
    };
    for damage in [keep_left, keep_right] {
        let mut vm = run(source, Jit::new().tier(Faulty { routines: 1, damage }).eager());
        for (level, payload) in vm.global::<&mut [f64]>("levels").unwrap().iter_mut().zip(1..) {
            *level = f64::from_bits(f64::NAN.to_bits() + payload);
        }
        vm.call::<()>("accumulate", ()).unwrap();
        assert_all_adopted(&vm);
    }
}

#[test]
fn a_back_end_that_fails_the_self_test_is_not_used() {
    let faulty = Jit::new().tier(Faulty { routines: usize::MAX, damage: subtract_for_multiply });
    let failure = Failure::Backend("its code failed the self-test".into());
    assert_eq!(digest(faulty), (digest(Jit::new()).0, vec![Status::Failed(failure)]));
}

#[test]
fn a_bailed_tier_leaves_the_one_before_in_use() {
    let jit = Engine::Native.jit().tier(Faulty { routines: 1, damage: subtract_for_multiply });
    let expected = vec![Status::Adopted, Status::Bailed(Mismatch::Slots)];
    assert_eq!(digest(jit), (digest(Jit::new()).0, expected));
}
