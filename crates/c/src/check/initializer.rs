//! Initializers. The parser reports braces, designators and values as it meets them, and a stack of
//! cursors turns them into a flat list of stores; no tree is built.
//!
//! ```text
//! struct { int a[2]; int b; } s = { 1, .b = 3 };    =>    (offset 0, 1), (offset 8, 3)
//! ```

use rustc_hash::FxHashMap;

use super::Checker;
use super::convert::Purpose;
use super::lint::Style;
use super::overriding::bits_of;
use crate::ast::{ExprId, ExprKind, InitItem, Initializer};
use crate::diagnostics::{Result, Warning};
use crate::limits;
use crate::source::Pos;
use crate::token::Token;
use crate::types::{BitField, Length, Qualifiers, RecordId, Type, TypeKind};

/// An object, or a part of one.
#[derive(Clone, Copy)]
struct Part {
    ty: Type,
    offset: u64,
    bits: Option<BitField>,
}

/// A part whose own parts are being initialized.
struct Cursor {
    part: Part,
    /// The element or field that is next.
    index: u64,
    /// Whether a `{` opened it, and not a designator or an elided brace.
    braced: bool,
    range: Option<DesignatedRange>,
    /// Whether a designator has named one of its parts.
    is_designated: bool,
}

/// `[a ... b]`, while element `a` is being initialized.
#[derive(Clone, Copy)]
struct DesignatedRange {
    /// `b`.
    last: u64,
    /// The first of each that belong to element `a`.
    first_item: usize,
    first_choice: usize,
}

/// The field of a union that an initializer goes to.
#[derive(Clone, Copy)]
struct Choice {
    union: RecordId,
    offset: u64,
    size: u64,
    field: u64,
}

/// What the object's flexible array member has been given since its last list or string, which
/// replaces all that it had.
#[derive(Clone, Copy, Default)]
struct Flexible {
    offset: u64,
    first_item: usize,
    bytes: u64,
}

pub struct InitBuilder {
    ty: Type,
    initializer: Initializer,
    cursors: Vec<Cursor>,
    /// The bit after the last that an item has set.
    end: u64,
    /// How many elements the outermost array has been given.
    length: u64,
    flexible: Flexible,
    /// What holds again if the member's open list turns out to be empty, as in gcc.
    replaced_flexible: Flexible,
    /// The field that each union, known by its offset, holds.
    union_fields: FxHashMap<(u64, RecordId), u64>,
    choices: Vec<Choice>,
    /// How many braces are open inside an excess initializer, which is dropped.
    excess_depth: u32,
    repeated: u64,
    is_constexpr: bool,
    style: Style,
}

impl InitBuilder {
    fn push(&mut self, item: InitItem) {
        let bits = bits_of(&item);
        self.initializer.overlaps |= bits.start < self.end;
        self.end = self.end.max(bits.end);
        self.initializer.items.push(item);
    }

    /// Forgets what earlier items put into `size` bytes at `offset`.
    fn clear(&mut self, offset: u64, size: u64) {
        if offset * 8 < self.end {
            self.push(InitItem { offset, size, bits: None, value: None });
        }
    }

    /// A union forgets what it held in another field.
    fn choose(&mut self, choice: Choice) {
        let earlier = self.union_fields.insert((choice.offset, choice.union), choice.field);
        if earlier.is_some_and(|field| field != choice.field) {
            let before = self.initializer.items.len();
            self.clear(choice.offset, choice.size);
            // The other elements of a range that leads here make their own choices.
            for range in self.cursors.iter_mut().filter_map(|cursor| cursor.range.as_mut()) {
                if range.first_item == before {
                    range.first_item = self.initializer.items.len();
                }
            }
        }
        self.choices.push(choice);
    }

    fn restart_flexible(&mut self, offset: u64, bytes: u64) {
        let fresh = Flexible { offset, first_item: self.initializer.items.len(), bytes };
        self.replaced_flexible = std::mem::replace(&mut self.flexible, fresh);
    }

    fn finish(mut self) -> Initializer {
        let Flexible { offset, first_item, bytes } = self.flexible;
        let items = &mut self.initializer.items;
        items.extract_if(..first_item, |item| item.offset >= offset).for_each(drop);
        Initializer { flexible_bytes: bytes, ..self.initializer }
    }

    fn descend(&mut self, part: Part, braced: bool) {
        self.cursors.push(Cursor { part, index: 0, braced, range: None, is_designated: false });
    }
}

impl Checker<'_> {
    pub fn begin_initializer(&mut self, ty: Type, pos: Pos) -> Result<InitBuilder> {
        let types = self.types();
        if types.has_variable_size(ty) {
            return Err(self.error(pos, "an object of variable size cannot be initialized"));
        }
        if !(types.is_complete(ty) || types.is_array(ty)) {
            return Err(self.error(
                pos,
                format_args!("an object of type '{}' cannot be initialized", self.spell(ty)),
            ));
        }
        Ok(InitBuilder {
            ty,
            initializer: Initializer::default(),
            cursors: Vec::new(),
            end: 0,
            length: 0,
            flexible: Flexible::default(),
            replaced_flexible: Flexible::default(),
            union_fields: FxHashMap::default(),
            choices: Vec::new(),
            excess_depth: 0,
            repeated: 0,
            style: Style::default(),
            is_constexpr: std::mem::take(&mut self.expects_constexpr),
        })
    }

    /// Gives the object's type, completed if it was an array of unknown length.
    pub fn finish_initializer(
        &mut self,
        builder: InitBuilder,
        pos: Pos,
    ) -> Result<(Type, Initializer)> {
        let ty = match self.types().kind(builder.ty) {
            TypeKind::Array(element, Length::Unknown) => {
                self.array_type(element, Length::Fixed(builder.length), pos)?
            }
            _ => builder.ty,
        };
        self.lint_initializer(&builder.style, &builder.initializer);
        Ok((ty, builder.finish()))
    }

    /// Whether the part is the flexible array member of the object itself.
    fn is_flexible(&self, builder: &InitBuilder, part: Part) -> bool {
        matches!(self.types().kind(part.ty), TypeKind::Array(_, Length::Unknown))
            && !part.ty.is(builder.ty)
            && builder.cursors.iter().skip(1).all(|cursor| cursor.part.ty.is(part.ty))
    }

    /// The cursor's next part, or `None` if it has no more. Unnamed bit-fields are passed over.
    fn part_at(&self, cursor: &mut Cursor) -> Option<Part> {
        let (types, Part { ty, offset, .. }) = (self.types(), cursor.part);
        let element =
            |ty: Type| Part { ty, offset: offset + cursor.index * types.size(ty), bits: None };
        match types.kind(ty) {
            TypeKind::Array(_, Length::Fixed(count)) if cursor.index >= count => None,
            TypeKind::Array(ty, _) => Some(element(ty)),
            TypeKind::Vector(ty, count) => (cursor.index < count.into()).then(|| element(ty)),
            TypeKind::Record(id) => {
                let record = &types.records[id];
                let mut fields = (cursor.index..record.field_count.into())
                    .map(|index| (index, &types.fields[record.field(index as u32)]));
                let (index, field) =
                    fields.find(|(_, field)| field.bits.is_none() || !field.name.is_empty())?;
                cursor.index = index;
                Some(Part { ty: field.ty, offset: offset + field.offset, bits: field.bits })
            }
            _ => (cursor.index == 0).then_some(cursor.part),
        }
    }

    /// The part that the next initializer is for, or `None` if the innermost braces are full.
    fn next_part(&mut self, builder: &mut InitBuilder, pos: Pos) -> Result<Option<Part>> {
        loop {
            let is_outermost = builder.cursors.len() == 1;
            let Some(cursor) = builder.cursors.last_mut() else {
                return Ok(Some(Part { ty: builder.ty, offset: 0, bits: None }));
            };
            let Some(part) = self.part_at(cursor) else {
                if cursor.braced {
                    return Ok(None);
                }
                builder.cursors.pop();
                self.advance(builder, pos)?;
                continue;
            };
            let (whole, index) = (cursor.part, cursor.index);
            let length = cursor.range.map_or(index, |range| range.last) + 1;
            if is_outermost {
                builder.length = builder.length.max(length);
            } else if self.is_flexible(builder, whole) {
                let bytes = length * self.types().size(part.ty);
                builder.flexible.bytes = builder.flexible.bytes.max(bytes);
            }
            if let Some(id) =
                self.types().as_record(whole.ty).filter(|&id| self.types().records[id].is_union)
            {
                let size = self.types().size(whole.ty);
                builder.choose(Choice { union: id, offset: whole.offset, size, field: index });
            }
            return Ok(Some(part));
        }
    }

    /// Moves the innermost cursor past the part that has just been initialized.
    fn advance(&mut self, builder: &mut InitBuilder, pos: Pos) -> Result<()> {
        self.repeat_ranges(builder, pos)?;
        if let Some(cursor) = builder.cursors.last_mut() {
            let union = self
                .types()
                .as_record(cursor.part.ty)
                .map(|id| &self.types().records[id])
                .filter(|record| record.is_union);
            cursor.index = union.map_or(cursor.index + 1, |record| record.field_count.into());
        }
        Ok(())
    }

    /// Copies the latest items to the other elements of each range in the designator that led to them.
    fn repeat_ranges(&mut self, builder: &mut InitBuilder, pos: Pos) -> Result<()> {
        for depth in (0..builder.cursors.len()).rev() {
            let cursor = &mut builder.cursors[depth];
            let braced = cursor.braced;
            if let Some(range) = cursor.range.take()
                && let TypeKind::Array(element, _) = self.types().kind(cursor.part.ty)
            {
                let copies = range.last - std::mem::replace(&mut cursor.index, range.last);
                let stride = self.types().size(element);
                self.repeat_items(builder, range, copies, stride, pos)?;
                // What follows goes on in the range's last element.
                builder.cursors[depth + 1..]
                    .iter_mut()
                    .for_each(|inner| inner.part.offset += copies * stride);
            }
            if braced {
                break;
            }
        }
        Ok(())
    }

    fn repeat_items(
        &mut self,
        builder: &mut InitBuilder,
        range: DesignatedRange,
        copies: u64,
        stride: u64,
        pos: Pos,
    ) -> Result<()> {
        let first = range.first_item;
        let count = builder.initializer.items.len() - first;
        let choices = range.first_choice..builder.choices.len();
        let work = count.max(choices.len()).max(1) as u64;
        builder.repeated = builder.repeated.saturating_add(copies.saturating_mul(work));
        if builder.repeated > limits::RANGE_DESIGNATOR_ELEMENTS {
            let limit = limits::RANGE_DESIGNATOR_ELEMENTS;
            return Err(self.error(
                pos,
                format_args!("the range designators exceed the limit of {limit} elements"),
            ));
        }
        for item in &mut builder.initializer.items[first..] {
            let is_repeatable = |&value: &ExprId| {
                matches!(self.kind(value), ExprKind::Bound(_)) || !self.may_have_effect(value)
            };
            if let Some(value) = item.value.filter(|value| !is_repeatable(value)) {
                builder.initializer.shared.push(value);
                item.value = Some(self.builder.add(ExprKind::Bound(value), self.ty(value), pos));
            }
        }
        for copy in 1..=copies {
            for index in choices.clone() {
                let choice = builder.choices[index];
                builder.choose(Choice { offset: choice.offset + copy * stride, ..choice });
            }
            for index in first..first + count {
                let item = builder.initializer.items[index];
                builder.push(InitItem { offset: item.offset + copy * stride, ..item });
            }
        }
        Ok(())
    }

    fn warn_of_excess(&self, pos: Pos) {
        self.session.warn(Warning::Constraint, pos, "excess elements in the initializer");
    }

    pub fn open_brace(&mut self, builder: &mut InitBuilder, pos: Pos) -> Result<()> {
        if builder.excess_depth > 0 {
            builder.excess_depth += 1;
        } else if let Some(part) = self.next_part(builder, pos)? {
            if self.is_flexible(builder, part) {
                builder.restart_flexible(part.offset, 0);
            } else if part.bits.is_none() {
                builder.clear(part.offset, self.types().size(part.ty));
            }
            builder.descend(part, true);
        } else {
            self.warn_of_excess(pos);
            builder.excess_depth = 1;
        }
        Ok(())
    }

    pub fn close_brace(&mut self, builder: &mut InitBuilder, pos: Pos) -> Result<()> {
        if builder.excess_depth > 0 {
            builder.excess_depth -= 1;
            return Ok(());
        }
        self.lint_closed_lists(builder, pos);
        while builder.cursors.pop_if(|cursor| !cursor.braced).is_some() {}
        if let Some(Cursor { part, .. }) = builder.cursors.pop()
            && self.is_flexible(builder, part)
            && builder.flexible.bytes == 0
        {
            builder.flexible = builder.replaced_flexible;
        }
        self.advance(builder, pos)
    }

    /// Looks at the structs that a `}` ends, unless a designator has led to them.
    fn lint_closed_lists(&self, builder: &InitBuilder, pos: Pos) {
        let first = builder.cursors.iter().rposition(|it| it.braced).unwrap_or(0);
        for (depth, cursor) in builder.cursors.iter().enumerate().skip(first) {
            let given = cursor.index + u64::from(depth + 1 < builder.cursors.len());
            let mut next = Cursor { index: given, ..*cursor };
            if let Some(record) =
                self.types().as_record(cursor.part.ty).map(|id| &self.types().records[id])
                && !record.is_union
                && self.part_at(&mut next).is_some()
                && !builder.cursors.iter().any(|it| it.is_designated)
            {
                self.lint_missing_field(
                    &builder.style,
                    given,
                    record.field(next.index as u32),
                    pos,
                );
            }
        }
    }

    /// Precedes an initializer in a list that has no designator.
    pub fn expect_positional(&self, builder: &InitBuilder, pos: Pos) {
        builder.cursors.last().into_iter().for_each(|it| self.lint_positional(it.part.ty, pos));
    }

    /// Makes the cursor that a designator applies to the innermost one, and gives its type.
    fn designated(&mut self, builder: &mut InitBuilder, is_first: bool, pos: Pos) -> Result<Type> {
        if builder.excess_depth > 0 {
            return Err(self.error(pos, "designator in an excess initializer"));
        }
        builder.style.has_designator = true;
        if is_first {
            while builder.cursors.pop_if(|cursor| !cursor.braced).is_some() {}
        } else if let Some(part) = self.next_part(builder, pos)? {
            builder.descend(part, false);
        }
        builder.cursors.last_mut().into_iter().for_each(|cursor| cursor.is_designated = true);
        Ok(builder.cursors.last().map_or(builder.ty, |cursor| cursor.part.ty))
    }

    /// `.name`; `is_first` unless it follows another designator.
    pub fn designate_field(
        &mut self,
        builder: &mut InitBuilder,
        name: Token,
        mut is_first: bool,
    ) -> Result<()> {
        loop {
            let ty = self.designated(builder, is_first, name.pos)?;
            let id = self.find_member(ty, name)?;
            let field = &self.types().fields[id];
            if let Some(cursor) = builder.cursors.last_mut() {
                cursor.index = self.types().records[field.record].index_of(id).into();
            }
            if self.is_named(id, name.symbol) {
                return Ok(());
            }
            is_first = false;
        }
    }

    /// `[first ... last]`, or `[first]` if the two are one expression.
    pub fn designate_elements(
        &mut self,
        builder: &mut InitBuilder,
        first: ExprId,
        last: ExprId,
        is_first: bool,
    ) -> Result<()> {
        let pos = self.pos(first);
        let ty = self.designated(builder, is_first, pos)?;
        let TypeKind::Array(element, length) = self.types().kind(ty) else {
            return Err(self.error(
                pos,
                format_args!("array designator for '{}', which is not an array", self.spell(ty)),
            ));
        };
        let count = if let Length::Fixed(count) = length {
            count
        } else {
            limits::OBJECT_BYTES / 2 / self.types().size(element).max(1)
        };
        let (first, last) = (
            self.integer_constant(first, "the array index")?,
            self.integer_constant(last, "the array index")?,
        );
        if first < 0 || last < first || last >= count.into() {
            return Err(self.error(pos, "the array index in the initializer is out of bounds"));
        }
        if let Some(cursor) = builder.cursors.last_mut() {
            cursor.index = first as u64;
            cursor.range = (last > first).then_some(DesignatedRange {
                last: last as u64,
                first_item: builder.initializer.items.len(),
                first_choice: builder.choices.len(),
            });
        }
        Ok(())
    }

    pub fn initialize(&mut self, builder: &mut InitBuilder, value: ExprId) -> Result<()> {
        let pos = self.pos(value);
        if builder.excess_depth > 0 {
            return Ok(());
        }
        builder.style.note_value(self.unit.constant(value) == Some(0));
        // In `char s[] = { "text" }` the string is for the array, not for its first element.
        if let Some(&Cursor { part, index: 0, braced: true, range: None, .. }) =
            builder.cursors.last()
            && self.is_string_for(value, part.ty)
        {
            let length = self.initialize_with_string(builder, part, value);
            builder.cursors.last_mut().into_iter().for_each(|cursor| cursor.index = length);
            return Ok(());
        }
        loop {
            let Some(part) = self.next_part(builder, pos)? else {
                self.warn_of_excess(pos);
                return Ok(());
            };
            let types = self.types();
            let has_parts = matches!(
                types.kind(part.ty),
                TypeKind::Array(..) | TypeKind::Record(_) | TypeKind::Vector(..)
            );
            let is_whole = types.are_compatible_unqualified(self.ty(value), part.ty)
                || (types.is_vector(part.ty) && types.is_vector(self.ty(value)));
            if self.is_string_for(value, part.ty) {
                self.initialize_with_string(builder, part, value);
            } else if types.is_array(part.ty) && is_whole && self.is_compound_literal(value) {
                self.initialize_with_array(builder, part, value);
            } else if !types.is_array(part.ty)
                && (!has_parts || is_whole || builder.cursors.is_empty())
            {
                let size = part.bits.map_or(types.size(part.ty), |bits| bits.unit_bytes.into());
                let purpose =
                    part.bits.map_or(Purpose::Initialization, |it| Purpose::BitField(it.width));
                let (written, mut value) = (value, self.assignable(value, part.ty, purpose)?);
                if builder.is_constexpr {
                    self.check_constexpr_value(written, value)?;
                }
                if part.ty.has(Qualifiers::REVERSED) {
                    value = self.reverse_bytes(value);
                }
                builder.push(InitItem {
                    offset: part.offset,
                    size,
                    bits: part.bits,
                    value: Some(value),
                });
            } else if builder.cursors.is_empty() {
                return Err(self.error(
                    pos,
                    "an array's initializer must be a list in braces or a fitting string",
                ));
            } else if types.size(part.ty) == 0 && types.is_complete(part.ty) {
                self.warn_of_excess(pos);
            } else {
                builder.style.missing_brace.get_or_insert(self.extent(value));
                builder.descend(part, false);
                continue;
            }
            return self.advance(builder, pos);
        }
    }

    fn is_compound_literal(&self, value: ExprId) -> bool {
        match self.kind(value) {
            ExprKind::Global(global) => self.unit.globals[global].name.is_empty(),
            kind => matches!(kind, ExprKind::CompoundLiteral(..)),
        }
    }

    fn is_string_for(&self, value: ExprId, ty: Type) -> bool {
        let types = self.types();
        matches!(self.kind(value), ExprKind::String(_))
            && matches!((types.kind(ty), types.kind(self.ty(value))), (TypeKind::Array(element, _), TypeKind::Array(unit, _))
                if types.is_integer(element) && !element.has(Qualifiers::REVERSED) && types.size(element) == types.size(unit))
    }

    /// Gives the number of elements in the array.
    fn initialize_with_string(
        &mut self,
        builder: &mut InitBuilder,
        part: Part,
        string: ExprId,
    ) -> u64 {
        let types = self.types();
        let unit = types.size(types.innermost_element(part.ty));
        if types.is_complete(part.ty) && types.size(self.ty(string)) > types.size(part.ty) + unit {
            self.session.warn(
                Warning::Constraint,
                self.pos(string),
                "the string is too long for the array",
            );
        }
        self.initialize_with_array(builder, part, string)
    }

    fn initialize_with_array(
        &mut self,
        builder: &mut InitBuilder,
        part: Part,
        value: ExprId,
    ) -> u64 {
        let types = self.types();
        let given = types.size(self.ty(value));
        let room = if types.is_complete(part.ty) { types.size(part.ty) } else { given };
        if self.is_flexible(builder, part) {
            builder.restart_flexible(part.offset, given);
        }
        builder.clear(part.offset, self.types().size(part.ty));
        builder.push(InitItem {
            offset: part.offset,
            size: given.min(room),
            bits: None,
            value: Some(value),
        });
        let TypeKind::Array(element, _) = types.kind(part.ty) else { return 0 };
        let length = room / types.size(element).max(1);
        if part.ty.is(builder.ty) {
            builder.length = length;
        }
        length
    }
}
