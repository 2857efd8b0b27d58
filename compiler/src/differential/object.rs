//! The evaluator's run-time values.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use hakmem_core::vm::TrapKind;

use crate::typeck::types::Type;
use crate::typeck::value::Value;

#[derive(Clone)]
pub enum Datum<'a> {
    Plain(Value<'a>),
    /// An array, `bytes`, a struct's fields, or a map's alternating keys and values.
    Object(Rc<RefCell<Vec<Datum<'a>>>>),
    /// A `const` array or a byte string.
    ReadOnly(Rc<RefCell<Vec<Datum<'a>>>>),
    /// A variant's index and fields, or 0 and the elements of a tuple.
    Compound(usize, Rc<[Datum<'a>]>),
    /// A function's index, and the variables that it captures.
    Closure(usize, Rc<[Variable<'a>]>),
    Nothing,
}

pub type Variable<'a> = Rc<RefCell<Datum<'a>>>;

pub fn int<'a>(n: i64) -> Datum<'a> {
    Datum::Plain(Value::Int(n))
}

pub fn boolean<'a>(b: bool) -> Datum<'a> {
    Datum::Plain(Value::Bool(b))
}

pub fn object(items: Vec<Datum>) -> Datum {
    Datum::Object(Rc::new(RefCell::new(items)))
}

thread_local! {
    /// How often each map, by address, has gained or lost a key.
    static MAP_VERSIONS: RefCell<HashMap<usize, i64>> = RefCell::default();
}

/// Adds `increment` to the version of `map`, and returns the sum.
pub fn advance_version(map: &Datum, increment: i64) -> i64 {
    let address = std::ptr::from_ref(map.items().unwrap()).addr();
    MAP_VERSIONS.with_borrow_mut(|versions| {
        let version = versions.entry(address).or_default();
        *version += increment;
        *version
    })
}

impl<'a> Datum<'a> {
    pub fn as_value(&self) -> Value<'a> {
        match *self {
            Self::Plain(value) => value,
            // A unit-only enum, as a key.
            Self::Compound(variant, ref fields) if fields.is_empty() => Value::Int(variant as i64),
            _ => unreachable!("not a plain value"),
        }
    }

    pub fn from_constant(value: Value<'a>, ty: Type) -> Self {
        let Some(length) = value.count_elements(ty) else { return Self::Plain(value) };
        let elements = (0..length).map(|index| Self::Plain(value.get_element(ty, index).unwrap()));
        Self::ReadOnly(Rc::new(RefCell::new(elements.collect())))
    }

    /// The fields of a variant, or the elements of a tuple.
    pub fn get_members(&self) -> &[Self] {
        if let Self::Compound(_, members) = self { members } else { unreachable!("not a compound") }
    }

    pub fn int(&self) -> i64 {
        self.as_value().to_integer() as i64
    }

    /// The text of a plain value, other than an `f32` or a `char`.
    pub fn text(&self) -> String {
        match self.as_value() {
            Value::Float(x) => x.to_string(),
            Value::Bool(b) => b.to_string(),
            Value::Str(text) => text.to_string(),
            integer => integer.to_integer().to_string(),
        }
    }

    pub fn items(&self) -> Result<&RefCell<Vec<Datum<'a>>>, TrapKind> {
        if let Self::Object(items) | Self::ReadOnly(items) = self {
            Ok(items)
        } else {
            Err(TrapKind::None)
        }
    }

    /// The index, among a map's items, of the value for `key`.
    pub fn find_entry(&self, key: &Datum<'a>) -> Option<usize> {
        let entries = self.items().ok()?.borrow();
        let entry = entries.chunks(2).position(|entry| entry[0].as_value() == key.as_value())?;
        Some(2 * entry + 1)
    }

    /// As [`find_entry`](Self::find_entry), but appends an entry if `key` has none.
    pub fn find_or_insert_entry(&self, key: &Datum<'a>) -> usize {
        self.find_entry(key).unwrap_or_else(|| {
            let mut entries = self.items().unwrap().borrow_mut();
            advance_version(self, 1);
            entries.extend([key.clone(), Self::Nothing]);
            entries.len() - 1
        })
    }
}
