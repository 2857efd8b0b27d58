//! Fast paths for maps and string comparison.

use super::facts::Kinds;
use super::slots::{address, holds};
use super::state::Lowering;
use crate::bytecode::{self, Effect, Instruction, Op, Section};
use crate::codegen::ir::{
    Address, Binary, Class, Comparison, Helper, Label, Operand, Step, Variable, Width,
};
use crate::codegen::target::{HelperLayout, LookupCacheLayout, MapAccess};

impl Lowering<'_> {
    /// The literal in reference `slot`, if it is known and costs no fuel to hash or compare.
    fn find_short_literal(&self, slot: u16, layout: HelperLayout) -> Option<&'_ [u8]> {
        let index = self.facts.get_object(slot).literal?;
        let text = self.image.record_text(Section::Literals, index.into())?;
        (text.len() <= layout.max_short_len).then_some(text.as_bytes())
    }

    /// Translates a test, a read or a write of a map's key.
    pub(super) fn access_map(&mut self, layout: HelperLayout, access: MapAccess) {
        let Instruction { op, a, b, c, .. } = self.instruction;
        let (map_slot, key_slot) = if access.is_write { (a, b) } else { (b, c) };
        let is_literal =
            access.has_string_keys && self.find_short_literal(key_slot, layout).is_some();
        self.emit_fast_paths([()], |this, (), slow| {
            let has_ref_values = access.has_ref_values == Some(true);
            if access.is_write && has_ref_values {
                this.exit_if_lent(c);
            }
            let map = this.object(map_slot);
            let key = if access.has_string_keys {
                this.object(key_slot).into()
            } else {
                this.int(key_slot)
            };
            let has_default =
                matches!(op.operands()[0], bytecode::Operand::InOut | bytecode::Operand::RefInOut);
            let cell = if is_literal {
                this.probe_inline_cache(layout, access, (map_slot, map), key, slow)
            } else {
                let accepts_absence = has_default || access.has_ref_values.is_none();
                this.find_value(layout, access, [map.into(), key], accepts_absence, slow)
            };
            let is_present = !holds(cell, Comparison::Eq, 0);
            let value = address(cell, if is_literal { layout.entry_value } else { 0 });
            if access.has_ref_values.is_none() {
                this.put(Class::Int, |to| Step::Test { to, condition: is_present });
            } else if matches!(op.effect(), Effect::Write(_)) {
                let from = if has_ref_values { this.object(c).into() } else { this.read_bits(c) };
                this.set(value, from, Width::U64);
            } else if has_default && !is_literal {
                if !has_ref_values {
                    // Both outcomes must leave the result in the same class.
                    let default = this.read_bits(a);
                    this.put_copy(default);
                }
                this.when(is_present, |this| this.load_value(value, has_ref_values));
            } else {
                this.load_value(value, has_ref_values);
            }
        });
    }

    /// The address of the value for `key` in `map`, or 0 if it is absent and `accepts_absence`. Goes to
    /// `slow` otherwise.
    fn find_value(
        &mut self,
        layout: HelperLayout,
        access: MapAccess,
        [map, key]: [Operand; 2],
        accepts_absence: bool,
        slow: Label,
    ) -> Variable {
        let (to, end) = (self.temporary(), self.new_label());
        if let Some(cache) = layout.lookup_cache.filter(|_| access.has_string_keys) {
            let miss = self.new_label();
            let from = self.probe_lookup_cache((layout, cache), access, [map, key], miss);
            self.emit(Step::Load { to, from, width: Width::U64 });
            if !accepts_absence {
                self.unless(!holds(to, Comparison::Eq, 0), miss);
            }
            self.emit(Step::Jump(end));
            self.emit(Step::SlowPath { end });
            self.emit(Step::Label(miss));
        }
        let helper = Helper::FindValue(self.instruction.op);
        self.emit(Step::Helper { helper, arguments: [map, key], to });
        let is_failure = match accepts_absence {
            true => holds(to, Comparison::Eq, Helper::DECLINED),
            false => holds(to, Comparison::Below, Helper::DECLINED + 1),
        };
        self.unless(!is_failure, slow);
        self.emit(Step::Label(end));
        to
    }

    /// The address of the cached result of looking up `key` in `map`. Goes to `miss` if there is none.
    /// A hit implies that both have the right kinds.
    fn probe_lookup_cache(
        &mut self,
        (layout, cache): (HelperLayout, LookupCacheLayout),
        access: MapAccess,
        [map, key]: [Operand; 2],
        miss: Label,
    ) -> Address {
        const ENTRY_SHIFT: u32 = 5;
        let machine = self.load_context_pointer(cache.machine);
        let table = self.load_pointer(address(machine, cache.table));
        self.unless(!holds(table, Comparison::Eq, 0), miss);
        let entry = self.compute(key, Binary::Xor, map);
        self.update(entry, Binary::And, i64::from((cache.len - 1) << cache.index_shift));
        self.update(entry, Binary::Shl, i64::from(ENTRY_SHIFT - cache.index_shift));
        self.update(entry, Binary::Add, table);
        let require_word = |this: &mut Self, index: i32, expected: Operand| {
            let word = this.load(address(entry, 8 * index), Width::U64);
            this.unless(holds(expected, Comparison::Eq, word), miss);
        };
        require_word(self, 0, key);
        let tagged_map = self.compute(map, Binary::Add, i64::from(access.get_cache_tag()));
        require_word(self, 1, tagged_map.into());
        let stamp = self.load(address(map, layout.map_version), Width::U32);
        let epoch = self.load(address(machine, cache.epoch), Width::U64);
        self.update(stamp, Binary::Add, epoch);
        require_word(self, 2, stamp.into());
        address(entry, 8 * 3)
    }

    fn load_value(&mut self, from: Address, is_reference: bool) {
        if is_reference { self.get_object(from) } else { self.get_scalar(from) }
    }

    /// The entry of `map` that the literal `key` matched last. Goes to `slow` unless it still does.
    fn probe_inline_cache(
        &mut self,
        layout: HelperLayout,
        access: MapAccess,
        (map_slot, map): (u16, Variable),
        key: Operand,
        slow: Label,
    ) -> Variable {
        let flags = access.select_flags(layout.string_keys_flag, layout.ref_values_flag);
        self.check_map(layout, (map_slot, map), flags, slow);
        if access.is_write {
            let rebuild = self.load_pointer(address(map, layout.map_rebuild));
            self.unless(holds(rebuild, Comparison::Eq, 0), slow);
        }
        let index = self.load(address(key, self.target.object.capacity), Width::U32);
        let entry = self.locate_entry(layout, map, index, slow);
        let found = self.load_pointer(address(entry, layout.entry_key));
        self.unless(holds(found, Comparison::Eq, key), slow);
        entry
    }

    /// Goes to `slow` unless `map` is a map whose flags in `mask` equal `expected`.
    fn check_map(
        &mut self,
        layout: HelperLayout,
        (map_slot, map): (u16, Variable),
        (mask, expected): (u8, u8),
        slow: Label,
    ) {
        if !self.facts.get_object(map_slot).is(Kinds::MAP) {
            self.unless(!holds(map, Comparison::Eq, 0), slow);
            let kind = self.kind(map);
            self.unless(holds(kind, Comparison::Eq, i64::from(layout.map_tag)), slow);
        }
        if mask != 0 {
            let flags = self.load(address(map, self.target.object.flags), Width::U8);
            let flags = self.compute(flags, Binary::And, i64::from(mask));
            self.unless(holds(flags, Comparison::Eq, i64::from(expected)), slow);
        }
    }

    /// Entry `index` of `map`, which may be dead. Goes to `slow` if there is none.
    fn locate_entry(
        &mut self,
        layout: HelperLayout,
        map: Variable,
        index: Variable,
        slow: Label,
    ) -> Variable {
        let used_count = self.load(address(map, layout.map_used_count), Width::U32);
        self.unless(holds(index, Comparison::Below, used_count), slow);
        let index = self.mask_index(index, used_count);
        let offset = self.compute(index, Binary::Mul, i64::from(layout.entry_size));
        let entries = self.load_pointer(address(map, self.target.object.data));
        self.compute(offset, Binary::Add, entries)
    }

    /// Translates `MapNext`, or a read of the key or the value at a cursor, for a live entry.
    pub(super) fn iterate_map(&mut self, layout: HelperLayout) {
        let Instruction { op, a, b, c, .. } = self.instruction;
        let (mask, offset) = match op {
            Op::MapNext => (0, 0),
            Op::MapKey | Op::MapKeyRef => (layout.string_keys_flag, layout.entry_key),
            _ => (layout.ref_values_flag, layout.entry_value),
        };
        let is_reference = op.operands()[0] == bytecode::Operand::RefOut;
        self.emit_fast_paths([()], |this, (), slow| {
            let (map, operand) = (this.object(b), this.int(c));
            // A cursor is 1 plus the index of its entry.
            let (cursor, step) = if op == Op::MapNext { (this.int(a), 0) } else { (operand, 1) };
            this.check_map(layout, (b, map), (mask, if is_reference { mask } else { 0 }), slow);
            let index = this.compute(cursor, Binary::Sub, step);
            let entry = this.locate_entry(layout, map, index, slow);
            let link = this.load(address(entry, layout.entry_link), Width::U32);
            this.unless(!holds(link, Comparison::Eq, i64::from(layout.dead_link)), slow);
            if op != Op::MapNext {
                return this.load_value(address(entry, offset), is_reference);
            }
            let version = this.load(address(map, layout.map_version), Width::U32);
            this.unless(holds(version, Comparison::Eq, operand), slow);
            this.put_int(index.into(), Binary::Add, 1.into());
        });
    }

    /// Translates `StrEq`. A short literal is compared inline, as its length and a few words.
    pub(super) fn compare_strings(&mut self, layout: HelperLayout) {
        let Instruction { op, b, c, .. } = self.instruction;
        debug_assert_eq!(op, Op::StrEq);
        let sides = [(b, c), (c, b)].into_iter();
        let mut literals = sides.filter_map(|(slot, other)| {
            let text = self.find_short_literal(other, layout)?;
            Some((slot, heapless::Vec::<u8, 32>::from_slice(text).ok()?))
        });
        let Some((slot, text)) = literals.next() else {
            return self.emit_fast_paths([()], |this, (), slow| {
                let strings = [b, c].map(|slot| this.object(slot).into());
                let difference = this.call_helper(Helper::CompareStrings, strings);
                this.unless(!holds(difference, Comparison::Eq, Helper::DECLINED), slow);
                this.put_test(holds(difference, Comparison::Eq, 0));
            });
        };
        let (string, object) = (self.object(slot), self.target.object);
        if !self.facts.get_object(slot).is(Kinds::STRING) {
            self.require(!holds(string, Comparison::Eq, 0));
            let kind = self.kind(string);
            self.require(holds(kind, Comparison::Eq, i64::from(layout.string_tag)));
        }
        let len = self.load(address(string, object.len), Width::U32);
        let difference = self.compute(len, Binary::Xor, text.len() as i64);
        let widths = [Width::U64, Width::U32, Width::U16, Width::U8];
        if let Some(width) = widths.into_iter().find(|&it| it as usize <= text.len()) {
            self.when(holds(difference, Comparison::Eq, 0), |this| {
                let (data, size) =
                    (this.load_pointer(address(string, object.data)), width as usize);
                // The last word overlaps the one before it.
                for start in (0..text.len()).step_by(size).map(|it| it.min(text.len() - size)) {
                    let bytes = text[start..][..size].iter();
                    let expected = bytes.rfold(0, |word, &byte| word << 8 | i64::from(byte));
                    let word = this.load(address(data, start as i32), width);
                    let bits = this.compute(word, Binary::Xor, expected);
                    this.update(difference, Binary::Or, bits);
                }
            });
        }
        self.put_test(holds(difference, Comparison::Eq, 0));
    }
}
