//! The evaluator's comparisons.

use std::cmp::Ordering;
use std::rc::Rc;

use super::object::Datum;
use crate::syntax::ast::CompareOp;
use crate::typeck::tree::Program;
use crate::typeck::types::Type;
use crate::typeck::value;

/// The most values that one `==` visits. A cyclic value would have no end.
const MAX_VISITS: usize = 2000;

/// Whether `op` holds for two `operands` of type `ty`, or `None` if that takes too long to decide.
pub fn compare<'a>(
    op: CompareOp,
    ty: Type<'a>,
    program: &Program<'a>,
    operands: [&Datum<'a>; 2],
) -> Option<bool> {
    if matches!(op, CompareOp::Eq | CompareOp::Ne) {
        let is_equal = Equality { program, visits_left: MAX_VISITS }.is_equal(ty, operands)?;
        return Some(is_equal == (op == CompareOp::Eq));
    }
    Some(compute_order(operands).is_some_and(|order| value::compare(op, order, Ordering::Equal)))
}

fn compute_order([left, right]: [&Datum; 2]) -> Option<Ordering> {
    let Datum::Compound(_, elements) = left else {
        return left.as_value().partial_cmp(&right.as_value());
    };
    let mut orders = elements.iter().zip(right.get_members()).map(|(a, b)| compute_order([a, b]));
    orders.find(|&order| order != Some(Ordering::Equal)).unwrap_or(Some(Ordering::Equal))
}

struct Equality<'p, 'a> {
    program: &'p Program<'a>,
    visits_left: usize,
}

impl<'a> Equality<'_, 'a> {
    fn is_equal(&mut self, ty: Type<'a>, [left, right]: [&Datum<'a>; 2]) -> Option<bool> {
        self.visits_left = self.visits_left.checked_sub(1)?;
        let get_items = || [left, right].map(|it| it.items().unwrap().borrow().clone());
        Some(match (ty, left, right) {
            (Type::Unit, ..) => true,
            (Type::Struct(_), ..) => std::ptr::eq(left.items().unwrap(), right.items().unwrap()),
            (_, Datum::Closure(a, a_captures), Datum::Closure(b, b_captures)) => {
                a == b && (a_captures.is_empty() || Rc::ptr_eq(a_captures, b_captures))
            }
            (Type::Tuple(_), Datum::Compound(_, a), Datum::Compound(_, b)) => {
                self.are_equal(ty.parts(), a, b)?
            }
            (Type::Enum(nominal), Datum::Compound(variant, a), Datum::Compound(other, b)) => {
                let fields = self.program.enums[nominal.index].variants[*variant].fields;
                variant == other && self.are_equal(fields.iter().map(|it| it.1), a, b)?
            }
            (Type::Map(map), ..) => {
                let [a, b] = get_items();
                let (mut left_values, mut right_values) = (Vec::new(), Vec::new());
                for entry in a.chunks(2) {
                    left_values.push(entry[1].clone());
                    right_values.extend(right.find_entry(&entry[0]).map(|index| b[index].clone()));
                }
                a.len() == b.len()
                    && self.are_equal(std::iter::repeat(map.value), &left_values, &right_values)?
            }
            (Type::Array(_) | Type::Bytes, ..) => {
                let [a, b] = get_items();
                self.are_equal(std::iter::repeat(ty.element().unwrap()), &a, &b)?
            }
            _ => left.as_value() == right.as_value(),
        })
    }

    fn are_equal(
        &mut self,
        types: impl Iterator<Item = Type<'a>>,
        left: &[Datum<'a>],
        right: &[Datum<'a>],
    ) -> Option<bool> {
        if left.len() != right.len() {
            return Some(false);
        }
        let mut outcomes =
            types.zip(left.iter().zip(right)).map(|(ty, (a, b))| self.is_equal(ty, [a, b]));
        outcomes.find(|&outcome| outcome != Some(true)).unwrap_or(Some(true))
    }
}
