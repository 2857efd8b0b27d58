//! Reading and writing a global as a [`Value`].

use super::transfer::{is_supported, load_value, store_value};
use super::value::Value;
use crate::bytecode::{Image, Section, Symbol, Type};
use crate::vm::api::globals::find_global;
use crate::vm::api::vm::Vm;
use crate::vm::{Error, Name};

impl<A, T> Vm<'_, A, T> {
    /// As [`global`](Self::global). A global whose type a [`Value`] cannot have has no contents.
    pub fn get_global_dynamic(&mut self, name: &str) -> Result<Value<'_>, Error> {
        let ty = get_type(find_symbol(self.image(), name)?);
        if !is_supported(ty) || ty == Type::Unit {
            return Ok(Value::OPAQUE);
        }
        self.instance.run_unmetered(|machine| {
            let (slots, mut value) = (find_global(machine, name, ty, false)?, Value::UNIT);
            // SAFETY: the slot is in the bank of `ty`, and the VM stays borrowed with the value.
            unsafe {
                load_value(slots.machine, ty as u8, (slots.scalars, slots.refs), &raw mut value)
            }?;
            Ok(value)
        })
    }

    /// As [`set_global`](Self::set_global). `value` is copied.
    pub fn set_global_dynamic(&mut self, name: &str, value: &Value<'_>) -> Result<(), Error> {
        let (symbol, ty) = (find_symbol(self.image(), name)?, Type::from_letter(value.type_code));
        if get_type(symbol) != ty || !is_supported(ty) || ty == Type::Unit {
            return Err(Error::mismatch(symbol, &[ty as u8], false));
        }
        self.instance.run_unmetered(|machine| {
            // A suspended sort may be of this global.
            machine.prepayment.sort_progress = 0;
            machine.release_excess_stack();
            let slots = find_global(machine, name, ty, true)?;
            // SAFETY: the slot is in the bank of `ty`, and does not lend.
            Ok(unsafe { store_value(slots.machine, value, (slots.scalars, slots.refs)) }?)
        })
    }
}

fn find_symbol<'a>(image: Image<'a>, name: &str) -> Result<Symbol<'a>, Error> {
    let index = image.find(Section::Globals, name);
    let text = index.and_then(|index| image.record_text(Section::Globals, index));
    text.map(Symbol::parse).ok_or_else(|| Error::Unknown(Name::new(name)))
}

fn get_type(global: Symbol<'_>) -> Type {
    if let &[letter] = global.signature { Type::from_letter(letter) } else { Type::Opaque }
}
