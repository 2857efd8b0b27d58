//! The top level, which instantiates the module.

use hakmem_core::bytecode::{ArrayKind, Op};
use wasmparser::{ConstExpr, DataKind, Element, ElementItems, ElementKind, Operator};

use super::builder::{FunctionBuilder, Value};
use crate::ir::{Arg, Bank, Effect, Reg, Role};
use crate::wasm::error::{Error, Result};
use crate::wasm::layout::find_only_operator;
use crate::wasm::limits::{MAX_TABLE_SIZE, check_limit};
use crate::wasm::module::{Origin, collect};

/// The most null references that a table in the image has beyond one for each element of a segment.
const MAX_UNUSED_ELEMENTS: usize = 8;

/// An active element segment.
struct Initialiser<'a> {
    offset: &'a ConstExpr<'a>,
    elements: Vec<Value>,
}

/// The offset of an active segment, if it is known now.
fn find_offset(expression: &ConstExpr<'_>) -> Option<u32> {
    let Operator::I32Const { value } = find_only_operator(expression)? else { return None };
    Some(value.cast_unsigned())
}

/// The elements of a table of `size` after `initialisers`, if they are known now and not sparse.
fn evaluate_table(size: usize, initialisers: &[Initialiser<'_>]) -> Option<Vec<Value>> {
    let element_count: usize = initialisers.iter().map(|it| it.elements.len()).sum();
    let is_dense = size <= 2 * element_count + MAX_UNUSED_ELEMENTS;
    let mut table = is_dense.then(|| vec![Value::Constant(0); size])?;
    for Initialiser { offset, elements } in initialisers {
        let range = table.get_mut(find_offset(offset)? as usize..)?.get_mut(..elements.len())?;
        range.copy_from_slice(elements);
    }
    Some(table)
}

impl<'a> FunctionBuilder<'_, 'a> {
    pub fn translate_instantiation(&mut self) -> Result<()> {
        for (op, count) in
            [Op::Define, Op::DefineRef].into_iter().zip(self.unit.layout.global_counts)
        {
            if let Some(last) = count.checked_sub(1) {
                self.emit(op, &[Arg::Unused, Arg::index(last)], Effect::Writes(Reg::HEAP));
            }
        }
        self.initialise_globals()?;
        if self.unit.module.memory.is_some() {
            let mapped_segment = self.create_memory()?;
            self.initialise_tables()?;
            self.copy_active_data(mapped_segment)?;
        } else {
            self.initialise_tables()?;
        }
        if let Some(start) = self.unit.module.start {
            self.call(start);
        }
        self.emit(Op::Halt, &[], Effect::Other);
        Ok(())
    }

    /// Writes every scalar global, since the verifier requires an instruction for each.
    fn initialise_globals(&mut self) -> Result<()> {
        let module = self.unit.module;
        for (index, global) in module.globals.iter().enumerate() {
            let Some(slot) = self.unit.layout.globals[index].slot else { continue };
            let value = match &global.origin {
                Origin::Definition(expression) => self.translate_expression(expression)?,
                Origin::Import(name) => {
                    let getter = self.unit.import(name, &[], Some(global.ty.content_type))?;
                    self.emit_call(Op::CallHost, getter, &[], true);
                    self.pop::<1>()[0]
                }
            };
            self.write_global(slot, value);
        }
        let layout = &self.unit.layout;
        let element_slots = layout.elements.iter().flatten().map(|it| it.is_live_slot);
        let live_slots = layout.data_slots.iter().flatten().copied().chain(element_slots);
        let result_slots = (layout.first_result_slot..).take(layout.result_slot_count as usize);
        let values = live_slots.map(|slot| (slot, 1)).chain(result_slots.map(|slot| (slot, 0)));
        for (slot, value) in Vec::from_iter(values) {
            self.write_global(slot, Value::Constant(value));
        }
        Ok(())
    }

    /// Returns the index of the data segment that stays in the image, if one does.
    fn create_memory(&mut self) -> Result<Option<usize>> {
        let (module, options) = (self.unit.module, self.unit.options);
        let size = self.get_memory_limits().initial_size;
        let mut mapped_segment = None;
        for (index, segment) in module.data.iter().enumerate() {
            let DataKind::Active { offset_expr, .. } = &segment.kind else { continue };
            let Some(offset) = find_offset(offset_expr) else { continue };
            let end = u64::from(offset) + segment.data.len() as u64;
            if end > size && options.memory_size.is_some() {
                return Err(Error::new(format!(
                    "data segment {index} ends at address {end}, past the memory size of {size} bytes"
                )));
            }
            let is_rodata = match module.data_names.get(&(index as u32)) {
                Some(&name) => name == ".rodata",
                None => index == 0,
            };
            if options.rodata_in_place && is_rodata && end <= size && mapped_segment.is_none() {
                mapped_segment = Some(index);
                let array = self.unit.backend.image.intern_data(ArrayKind::Bytes, segment.data);
                let address = self.load(Value::Constant(offset.cast_signed().into()));
                self.emit(
                    Op::MemoryMap,
                    &[address, Arg::index(array)],
                    Effect::Writes(self.memory),
                );
            }
        }
        self.extend_memory(Value::Constant(size.cast_signed()), true);
        Ok(mapped_segment)
    }

    fn copy_active_data(&mut self, mapped_segment: Option<usize>) -> Result<()> {
        for (index, segment) in self.unit.module.data.iter().enumerate() {
            if let DataKind::Active { offset_expr, .. } = &segment.kind
                && Some(index) != mapped_segment
            {
                let destination = self.translate_expression(offset_expr)?;
                let array = self.unit.backend.image.intern_data(ArrayKind::Bytes, segment.data);
                let [start, size] = [0, segment.data.len() as i64].map(Value::Constant);
                self.emit_memory_init(array, [destination, start, size]);
            }
        }
        Ok(())
    }

    /// A table that never changes stays in the image. Any other is allocated, and then filled.
    fn initialise_tables(&mut self) -> Result<()> {
        let module = self.unit.module;
        let mut initialisers = Vec::from_iter(module.tables.iter().map(|_| Vec::new()));
        for (index, segment) in module.elements.iter().enumerate() {
            if let ElementKind::Active { table_index, offset_expr: offset } = &segment.kind {
                let initialiser =
                    Initialiser { offset, elements: self.evaluate_elements(segment)? };
                initialisers[table_index.unwrap_or(0) as usize].push(initialiser);
            } else if let Some(passive) = self.unit.layout.elements[index] {
                let elements = self.evaluate_elements(segment)?;
                let array = self.build_array(&elements);
                self.store_array(passive.array_slot, array);
            }
        }
        for ((slot, table), initialisers) in (0..).zip(&module.tables).zip(initialisers) {
            let size = table.ty.initial as usize;
            check_limit("the size of a table", size, MAX_TABLE_SIZE as usize)?;
            if let Some(elements) =
                evaluate_table(size, &initialisers).filter(|_| !table.is_mutated)
            {
                let array = self.build_array(&elements);
                self.store_array(slot, array);
                continue;
            }
            let array = self.allocate_array(size);
            self.store_array(slot, array);
            for Initialiser { offset, elements } in initialisers {
                let to = (array, self.translate_expression(offset)?);
                let from = (self.build_array(&elements), Value::Constant(0));
                self.copy_elements([to, from], Value::Constant(elements.len() as i64));
            }
        }
        Ok(())
    }

    fn evaluate_elements(&mut self, segment: &Element<'a>) -> Result<Vec<Value>> {
        match segment.items.clone() {
            ElementItems::Functions(functions) => {
                let functions = collect(functions).map_err(Error::from_parser)?.into_iter();
                Ok(functions.map(|it| Value::Constant(self.unit.make_function_value(it))).collect())
            }
            ElementItems::Expressions(_, expressions) => {
                let expressions = collect(expressions).map_err(Error::from_parser)?;
                expressions.iter().map(|it| self.translate_expression(it)).collect()
            }
        }
    }

    /// A new array of `size` null references.
    fn allocate_array(&mut self, size: usize) -> Arg {
        let array = self.code.register(Bank::Ref, Role::Local).into();
        let args = [array, Arg::Imm(ArrayKind::Scalars as i32), Arg::Imm(0)];
        self.emit(Op::NewArray, &args, Effect::Other);
        self.append_elements(array, Value::Constant(size as i64), Value::Constant(0));
        array
    }

    /// An array of `elements`, which is read-only and in the image if they are constants.
    fn build_array(&mut self, elements: &[Value]) -> Arg {
        let constants = elements.iter().map(|element| match element {
            Value::Constant(bits) => Some(bits.to_le_bytes()),
            _ => None,
        });
        if let Some(constants) = constants.collect::<Option<Vec<_>>>() {
            let bytes = self.unit.arena.alloc_slice_copy(constants.as_flattened());
            let index = self.unit.backend.image.intern_data(ArrayKind::Scalars, bytes);
            return self.load_data(index);
        }
        let array = self.allocate_array(elements.len());
        for (index, &element) in (0..).zip(elements) {
            self.write_element((array, Value::Constant(index)), element);
        }
        array
    }

    fn store_array(&mut self, slot: u32, array: Arg) {
        self.emit(Op::SetRefGlobal, &[array, Arg::index(slot)], Effect::Writes(Reg::HEAP));
    }
}
