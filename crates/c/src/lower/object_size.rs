//! The sizes that only the source shows: of members, of what other units define, and of what
//! attributes describe. A unit that uses `__builtin_object_size` tells the optimizer of them.

use keel_ir::{ExtentKind, Op, Type as IrType, Value};

use super::function::FunctionLowering;
use super::sanitize::Use;
use crate::Sanitizers;
use crate::ast::{Definition, ExprId, ExprKind, GlobalId};
use crate::attributes::Marks;
use crate::builtins;
use crate::source::Pos;
use crate::types::{Length, Type, TypeKind};

impl<'s> FunctionLowering<'_, '_, 's> {
    pub fn extent(&mut self, pointer: Value, size: Value, kind: ExtentKind) -> Value {
        self.ins().operation(Op::Extent, IrType::Ptr, &[pointer, size], kind as u32)
    }

    fn sized(&mut self, pointer: Value, ty: Type, kind: ExtentKind) -> Value {
        let size = self.builder.ins().constant(IrType::I64, self.types.size(ty).into());
        self.extent(pointer, size, kind)
    }

    /// The address of an lvalue, as a value that may go anywhere.
    pub fn address_of(&mut self, object: ExprId, pos: Pos) -> Value {
        if !self.unit.measures_objects {
            let memory = self.memory(object);
            return self.sanitized_address(memory, pos);
        }
        // An element is bounded by its array.
        let ExprKind::Element(array, offset) = self.unit.exprs[object].kind else {
            return self.bounded_address(object, Use::Address, pos);
        };
        if self.types.is_complex(self.unit.exprs[array].ty) {
            return self.bounded_address(object, Use::Address, pos);
        }
        let (start, offset) = (
            self.bounded_address(array, Use::Subscript, pos),
            self.element_offset(object, offset, Use::Address),
        );
        let element = self.ins().binary(Op::PtrAdd, start, offset);
        // An index, unlike a step of a pointer, cannot lead from a member back to its struct.
        if matches!(self.builder.as_signed(offset), Some(..0)) && self.is_bounded_part(array) {
            let nothing = self.ins().int(IrType::I64, 0);
            return self.extent(element, nothing, ExtentKind::Member);
        }
        element
    }

    /// `pointer`, which `start` gives, plus `step`. As in gcc, an array's size bounds a step to before it.
    pub fn step_from(&mut self, start: ExprId, pointer: Value, step: Value) -> Value {
        let stepped = self.ins().binary(Op::PtrAdd, pointer, step);
        let ExprKind::Address(array) = self.unit.exprs[start].kind else { return stepped };
        let ty = self.unit.exprs[array].ty;
        let goes_back = matches!(self.builder.as_signed(step), Some(..0));
        match goes_back && self.types.is_array(ty) && self.is_bounded_part(array) {
            true => self.sized(stepped, ty, ExtentKind::Member),
            false => stepped,
        }
    }

    fn bounded_address(&mut self, object: ExprId, usage: Use, pos: Pos) -> Value {
        let memory = self.memory_for(object, usage);
        let start = self.sanitized_address(memory, pos);
        if self.is_bounded_part(object) {
            let kind = if self.is_header(object) { ExtentKind::Header } else { ExtentKind::Member };
            return self.sized(start, self.unit.exprs[object].ty, kind);
        }
        if self.whole_of(object).is_none() {
            return start;
        }
        let endless = self.ins().int(IrType::I64, -1);
        let start = self.extent(start, endless, ExtentKind::Member);
        if self.types.is_array(self.unit.exprs[object].ty) {
            self.counted(object, memory, start)
        } else {
            start
        }
    }

    /// What a member or an element is a part of.
    fn whole_of(&self, part: ExprId) -> Option<ExprId> {
        match self.unit.exprs[part].kind {
            ExprKind::Member(whole, _) | ExprKind::Element(whole, _) => Some(whole),
            _ => None,
        }
    }

    fn is_bounded_part(&self, object: ExprId) -> bool {
        self.whole_of(object).is_some()
            && self.has_fixed_size(self.unit.exprs[object].ty)
            && !self.is_open_ended(object)
    }

    /// Whether it is a struct within a variable. Programs reach a message's body from its header,
    /// and the variable still bounds them.
    fn is_header(&self, part: ExprId) -> bool {
        let outermost = std::iter::successors(Some(part), |&it| self.whole_of(it)).last();
        self.types.as_record(self.unit.exprs[part].ty).is_some()
            && outermost.is_some_and(|it| !matches!(self.unit.exprs[it].kind, ExprKind::Deref(_)))
    }

    /// The address of a variable, from which the optimizer can find its size.
    pub fn variable_address(&mut self, variable: ExprId, address: Value) -> Value {
        match self.unit.measures_objects && self.hides_its_size(variable) {
            true => self.sized(address, self.unit.exprs[variable].ty, ExtentKind::Object),
            false => address,
        }
    }

    /// Whether it is a variable whose size the IR does not show, though its type does.
    fn hides_its_size(&self, variable: ExprId) -> bool {
        let ty = self.unit.exprs[variable].ty;
        let is_elsewhere = match self.unit.exprs[variable].kind {
            ExprKind::Global(id) => {
                let global = &self.unit.globals[id];
                let is_common =
                    self.outer.session.options.common || global.attributes.has(Marks::COMMON);
                match global.definition {
                    Definition::Tentative if is_common => true,
                    Definition::None => true,
                    _ => global.attributes.has(Marks::WEAK),
                }
            }
            ExprKind::Local(local) => self.is_aggregate_parameter(local),
            _ => false,
        };
        is_elsewhere && self.has_fixed_size(ty) && !self.ends_in_flexible_array(ty)
    }

    pub fn has_fixed_size(&self, ty: Type) -> bool {
        let types = self.types;
        !types.is_function(ty) && types.is_complete(ty) && !types.has_variable_size(ty)
    }

    fn ends_in_flexible_array(&self, ty: Type) -> bool {
        let last =
            self.types.as_record(ty).and_then(|record| self.types.records[record].fields().last());
        last.is_some_and(|field| {
            let ty = self.types.fields[field].ty;
            self.types.is_array(ty) && !self.has_fixed_size(ty) || self.ends_in_flexible_array(ty)
        })
    }

    /// Programs allocate more for an array at the end of a struct that they reach through a pointer.
    fn is_open_ended(&self, member: ExprId) -> bool {
        let Some((whole, structs)) = self.ended_by(member) else { return false };
        let is_last_array = structs <= 1 && self.may_be_flexible(member);
        is_last_array && matches!(self.unit.exprs[whole].kind, ExprKind::Deref(_))
            || self.ends_in_flexible_array(self.unit.exprs[member].ty)
    }

    /// The same for a check of a subscript, which as in gcc spares the end of any nest of structs.
    pub fn may_run_on(&self, array: ExprId) -> bool {
        let outermost = std::iter::successors(Some(array), |&it| self.whole_of(it)).last();
        self.ended_by(array).is_some_and(|(whole, _)| whole != array)
            && self.may_be_flexible(array)
            && outermost.is_some_and(|it| matches!(self.unit.exprs[it].kind, ExprKind::Deref(_)))
    }

    /// If nothing follows a member in the records around it: the outermost, and how many are structs.
    fn ended_by(&self, member: ExprId) -> Option<(ExprId, u32)> {
        let (mut part, mut structs) = (member, 0);
        while let ExprKind::Member(outer, field) = self.unit.exprs[part].kind {
            let record = self.types.records[self.types.fields[field].record];
            if !record.is_union && record.index_of(field) + 1 < record.field_count {
                return None;
            }
            (part, structs) = (outer, structs + u32::from(!record.is_union));
        }
        Some((part, structs))
    }

    /// Whether it is an array whose length `-fstrict-flex-arrays=`, or its attribute, lets mean nothing.
    fn may_be_flexible(&self, member: ExprId) -> bool {
        let TypeKind::Array(_, length) = self.types.kind(self.unit.exprs[member].ty) else {
            return false;
        };
        let own = match self.unit.exprs[member].kind {
            ExprKind::Member(_, field) => self.types.fields[field].flexible_arrays,
            _ => None,
        };
        match (own.unwrap_or(self.outer.session.options.flexible_arrays), length) {
            (1, Length::Fixed(count)) => count <= 1,
            (2, Length::Fixed(count)) => count == 0,
            (3, Length::Fixed(_)) => false,
            _ => true,
        }
    }

    /// What a call gives, with the size that `alloc_size` or the library's standard gives it.
    pub fn sized_result(
        &mut self,
        direct: Option<GlobalId>,
        callee_type: Type,
        arguments: &[Value],
        result: Value,
    ) -> Value {
        let is_wanted = self.unit.measures_objects || self.sanitizes(Sanitizers::OBJECT_SIZE);
        if !is_wanted || self.builder.ty(result) != IrType::Ptr {
            return result;
        }
        let library = direct.and_then(|callee| self.library_name(callee));
        if let Some(known) =
            library.and_then(|name| self.place_in_destination(name, arguments, result))
        {
            return known;
        }
        let function =
            self.types.as_function(self.types.pointee(callee_type).unwrap_or(callee_type));
        let factors = function
            .and_then(|function| function.allocation_size)
            .or(library.and_then(builtins::allocation_size));
        let size = factors.and_then(|factors| {
            let mut numbers = factors.into_iter().filter(|&number| number != 0);
            let one = self.ins().int(IrType::I64, 1);
            numbers.try_fold(one, |product, number| {
                self.times(product, *arguments.get(usize::from(number) - 1)?)
            })
        });
        size.map_or(result, |size| self.extent(result, size, ExtentKind::Object))
    }

    /// The name of a function that the C library may be taken to define.
    fn library_name(&self, function: GlobalId) -> Option<&'s [u8]> {
        let (session, global) = (self.outer.session, &self.unit.globals[function]);
        let name = session.bytes(global.name);
        let is_known = name.starts_with(b"__") || session.library_function(global.name).is_some();
        (is_known && matches!(global.definition, Definition::None)).then_some(name)
    }

    /// The result of a function that gives the start or the end of what its first argument holds.
    fn place_in_destination(
        &mut self,
        name: &[u8],
        arguments: &[Value],
        result: Value,
    ) -> Option<Value> {
        let of_type = |index: usize, ty: IrType| {
            arguments.get(index).copied().filter(|&it| self.builder.ty(it) == ty)
        };
        let destination = of_type(0, IrType::Ptr)?;
        if matches!(name, b"mempcpy" | b"__mempcpy_chk") {
            let count = of_type(2, IrType::I64)?;
            return Some(self.ins().binary(Op::PtrAdd, destination, count));
        }
        let seeks_end = matches!(name, b"strchr" | b"strrchr" | b"index" | b"rindex")
            && arguments.get(1).is_some_and(|&sought| self.builder.as_signed(sought) == Some(0));
        if seeks_end {
            let mut ins = self.ins();
            let [end, start] =
                [result, destination].map(|it| ins.convert(Op::Bitcast, IrType::I64, it));
            let length = ins.binary(Op::Sub, end, start);
            return Some(ins.binary(Op::PtrAdd, destination, length));
        }
        builtins::returns_destination(name).then_some(destination)
    }

    /// A parameter, with the size that the function's `access` attribute gives what it points to.
    pub fn accessed(&mut self, index: usize, pointer_type: Type, parameters: &[Value]) -> Value {
        let (pointer, attributes) = (parameters[index], &self.unit.globals[self.global].attributes);
        let mut pairs = self.outer.session.bytes(attributes.sized_parameters).chunks(2);
        let count = pairs
            .find(|pair| usize::from(pair[0]) == index + 1)
            .and_then(|pair| parameters.get(usize::from(pair[1]) - 1));
        // Such a body stands for another function's, and is to see its caller's sizes.
        let count = count.filter(|_| !attributes.has(Marks::ALWAYS_INLINE));
        let Some((&count, element)) = count.zip(self.types.pointee(pointer_type)) else {
            return pointer;
        };
        let bytes = match self.has_fixed_size(element) {
            _ if element.is(Type::VOID) => 1,
            true if self.types.size(element) > 0 => self.types.size(element),
            _ => return pointer,
        };
        let bytes = self.ins().constant(IrType::I64, bytes.into());
        self.times(bytes, count)
            .map_or(pointer, |size| self.extent(pointer, size, ExtentKind::Promise))
    }

    /// `None` if the count is no integer.
    fn times(&mut self, size: Value, count: Value) -> Option<Value> {
        let mut ins = self.ins();
        let count = ins.ty(count).is_int().then(|| ins.resize(IrType::I64, count, false))?;
        Some(ins.binary(Op::Mul, size, count))
    }
}
