//! One function: its parameters, where its locals live, and how it returns.

use cranelift_entity::EntityRef;
use keel_ir::{
    Access, Block, FunctionBuilder, Ins, Scope, Slot, SlotRole, Symbol, Type as IrType, Value,
    Variable, debug,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::ModuleLowering;
use super::expression::Operand;
use super::outline::Outliner;
use super::place::{Memory, Place};
use super::restrict::Restricted;
use super::statement::{Exit, Target};
use super::unwind::Cleanups;
use crate::Sanitizers;
use crate::ast::{ExprId, Function, GlobalId, LabelId, LocalId, Parameter, Unit};
use crate::function_options::FunctionOptions;
use crate::source::Pos;
use crate::types::{Qualifiers, Type, Types};

/// Where a local lives.
#[derive(Clone, Copy)]
pub enum Storage {
    Variable(Variable),
    Slot(Slot),
    /// In memory whose address the variable holds: a variable-length array, or an aggregate parameter.
    Indirect(Variable),
    /// A parameter of an intrinsic, which is its argument.
    Fixed(Operand),
    /// The register that it names, as that is at each use.
    Register,
}

/// What belongs to one body. One that is lowered into its caller has a frame of its own: an
/// intrinsic, or a function that forwards its arguments.
pub struct Frame<'u> {
    pub body: &'u Function,
    /// By local, counted from the body's first.
    storage: Vec<Option<Storage>>,
    /// The same for the locals of the functions around it.
    captured: FxHashMap<LocalId, Option<Storage>>,
    /// By label, counted from the body's first.
    blocks: Vec<Option<Block>>,
    /// The labels that have been passed, each with how many came before it.
    pub passed_labels: FxHashMap<LabelId, usize>,
    /// How many had been passed when the innermost open block began.
    pub labels_before_block: usize,
    pub restricted: Restricted,
    /// What leaving each open scope must do, outermost first.
    pub exits: Vec<Exit>,
    pub break_target: Option<Target>,
    pub continue_target: Option<Target>,
    /// Holds 1, except while a place for jumps is being saved.
    pub return_mark: Option<keel_ir::Slot>,
    /// Where a result goes that is not simply returned.
    pub result: Option<Place>,
    /// In a body lowered into its caller: the block after the call, and the variadic arguments.
    pub caller: Option<(Block, Vec<(Operand, Type)>)>,
    /// The innermost scope, if variables are described to a debugger.
    pub scope: Option<Scope>,
    pub is_intrinsic: bool,
}

impl<'u> Frame<'u> {
    pub fn new(body: &'u Function) -> Self {
        Frame {
            body,
            storage: vec![None; body.locals.len()],
            captured: FxHashMap::default(),
            blocks: vec![None; body.labels.len()],
            passed_labels: FxHashMap::default(),
            labels_before_block: 0,
            restricted: Restricted::default(),
            exits: Vec::new(),
            break_target: None,
            continue_target: None,
            return_mark: None,
            result: None,
            caller: None,
            scope: None,
            is_intrinsic: false,
        }
    }

    pub fn storage(&mut self, local: LocalId) -> &mut Option<Storage> {
        match local.index().checked_sub(self.body.locals.start) {
            Some(index) => &mut self.storage[index],
            None => self.captured.entry(local).or_default(),
        }
    }

    pub fn block(&mut self, label: LabelId) -> &mut Option<Block> {
        &mut self.blocks[label.index() - self.body.labels.start]
    }
}

pub(super) struct FunctionLowering<'m, 'u, 'a> {
    pub outer: &'m mut ModuleLowering<'u, 'a>,
    pub unit: &'u Unit,
    pub types: &'u Types,
    pub builder: FunctionBuilder,
    pub frame: Frame<'u>,
    pub cleanups: Cleanups,
    pub outliner: Option<Box<Outliner>>,
    pub global: GlobalId,
    pub options: FunctionOptions,
    pub sanitizers: Sanitizers,
    /// The step of a pointer that is being lowered for an access.
    pub accessed_step: Option<ExprId>,
    /// Whether it has called its own symbol through another declaration.
    pub calls_own_symbol: bool,
    /// The values that `Bound` nodes stand for, innermost last.
    pub bound: Vec<(ExprId, Operand)>,
    /// The operators of left-leaning chains that wait for their left operands; a stack.
    pub spine: Vec<ExprId>,
    /// How many expressions and blocks enclose the one being lowered.
    pub depth: u32,
    /// How many bodies are being lowered in place of their calls.
    pub in_place_depth: u32,
    /// The temporary that was last filled with the parts of a long vector, and those parts.
    pub last_joined: Option<(Value, keel_ir::ValueList)>,
}

impl<'u> ModuleLowering<'u, '_> {
    /// Also tells whether the function calls its own symbol through another declaration.
    pub(super) fn lower_function(
        &mut self,
        global: GlobalId,
        symbol: Symbol,
        body: &'u Function,
    ) -> (FunctionBuilder, bool) {
        let (unit, pos) = (self.unit, self.unit.globals[global].pos);
        let function = unit.types.as_function(unit.globals[global].ty);
        let (result, convention) =
            function.map_or((Type::VOID, Default::default()), |it| (it.result, it.convention));
        let passed: SmallVec<[Type; 8]> =
            body.parameters.iter().map(|parameter| parameter.passed_as).collect();
        self.use_vectors_of(symbol);
        if !matches!(
            self.module.symbols[symbol].linkage,
            keel_ir::Linkage::Internal | keel_ir::Linkage::InlineOnly
        ) {
            self.refuse_widest_vectors(symbol, passed.iter().copied().chain([result]), pos);
        }
        let signature =
            self.signature(result, &passed, body.variadic.then_some(passed.len()), convention, pos);
        let chain = unit.globals[global].chain;
        let signature = if chain.is_some() { self.with_chain(signature).0 } else { signature };
        let builder = FunctionBuilder::new(&self.module, symbol, signature);
        let scope = self.describe_function(global, symbol, body);
        let mut options = self.session.function_options(unit.globals[global].attributes.options);
        // It has no frame to keep its parameters in.
        options.optimize |= self.module.symbols[symbol].attributes.naked;
        let sanitizers = match self.module.symbols[symbol].attributes.naked {
            true => Sanitizers::empty(),
            false => {
                self.session.options.sanitizing.checked
                    - unit.globals[global].attributes.unsanitized
            }
        };
        let mut lowering = FunctionLowering {
            outliner: self.outliner(global, body),
            outer: self,
            unit,
            types: &unit.types,
            builder,
            frame: Frame { scope, ..Frame::new(body) },
            cleanups: Cleanups::default(),
            global,
            options,
            sanitizers,
            accessed_step: None,
            calls_own_symbol: false,
            bound: Vec::new(),
            spine: Vec::new(),
            depth: 0,
            in_place_depth: 0,
            last_joined: None,
        };
        lowering.locate(pos);
        lowering.receive_parameters(result);
        lowering.receive_environment();
        lowering.lower_body();
        lowering.finish_outline();
        (lowering.builder, lowering.calls_own_symbol)
    }
}

impl FunctionLowering<'_, '_, '_> {
    #[inline]
    pub fn ins(&mut self) -> Ins<'_> {
        self.builder.ins()
    }

    /// Gives the nodes made from now on this place in the source. A body that is lowered into its
    /// caller stays at the call.
    pub fn locate(&mut self, pos: Pos) {
        if self.in_place_depth == 0 {
            let position = self.outer.position_in(pos, self.frame.scope);
            self.builder.set_position(position);
        }
    }

    fn receive_parameters(&mut self, result: Type) {
        let mut values = SmallVec::<[Value; 8]>::from_slice(self.builder.params()).into_iter();
        if !self.types.is_scalar(result) && !result.is(Type::VOID) {
            self.frame.result = values
                .next()
                .map(|address| Place::Memory(Memory::untyped(address, self.types.align(result))));
        }
        let values: SmallVec<[Value; 8]> = values.collect();
        for (index, (parameter, &value)) in
            self.frame.body.parameters.iter().zip(&values).enumerate()
        {
            self.describe_local(parameter.local, debug::Storage::Parameter);
            if self.types.is_scalar(parameter.passed_as) {
                let value = match self.unit.measures_objects {
                    true => self.accessed(index, parameter.passed_as, &values),
                    false => value,
                };
                let value = self.received(value, parameter.passed_as);
                self.bind_parameter(*parameter, Operand::Scalar(value));
            } else if self.needs_own_copy(parameter.local) {
                let passed = Memory::untyped(value, self.types.align(parameter.passed_as));
                self.bind_parameter(*parameter, Operand::Object(passed));
            } else {
                let address = self.builder.create_variable(IrType::Ptr);
                *self.frame.storage(parameter.local) = Some(Storage::Indirect(address));
                self.set_address(parameter.local, address, value);
            }
        }
        if let Some((chain, &address)) = self.unit.globals[self.global].chain.zip(values.last()) {
            self.write_chain(chain, address);
        }
        self.track_parameters();
    }

    /// Says where an indirect local is. Without optimization a slot keeps that, for a debugger.
    pub fn set_address(&mut self, local: LocalId, holder: Variable, address: Value) {
        let source = self.source_variable(local);
        if self.options.optimize {
            source.into_iter().for_each(|it| self.builder.describe_variable(holder, it, true));
        } else {
            let align = IrType::Ptr.align();
            let slot = self.builder.create_slot(IrType::Ptr.bytes().into(), align);
            let home = self.ins().slot_address(slot);
            self.ins().store(home, address, Access::aligned(align));
            source.into_iter().for_each(|it| self.builder.describe_slot(slot, it, true));
        }
        self.builder.write(holder, address);
    }

    pub fn bind_parameter(
        &mut self,
        Parameter { local, passed_as }: Parameter,
        mut argument: Operand,
    ) {
        let ty = self.unit.locals[local].ty;
        if let Operand::Scalar(value) = argument {
            argument = Operand::Scalar(self.convert(value, passed_as, ty));
        }
        let place = self.local(local);
        self.store(place, ty.unqualified(), argument);
    }

    /// Lowers the current frame's body, whose parameters are bound.
    pub fn lower_body(&mut self) {
        let (body, first_cleanup) = (self.frame.body, self.cleanups.count());
        for &label in &body.address_labels {
            let block = self.label_block(label);
            self.builder.create_label(block);
        }
        self.create_environments();
        if body.nest.receives_jumps() {
            self.prepare_for_jumps();
        }
        self.fill_bypassed_locals();
        self.statements(body.body);
        if !self.builder.is_terminated() {
            self.locate(body.end);
            self.leave_function(None);
        }
        self.finish_cleanups(first_cleanup);
    }

    pub fn label_block(&mut self, label: LabelId) -> Block {
        *self.frame.block(label).get_or_insert_with(|| self.builder.create_block())
    }

    /// A scalar is an SSA variable unless something needs it in memory; without optimization, a
    /// debugger needs every one there.
    pub fn storage(&mut self, id: LocalId) -> Storage {
        if let Some(storage) = *self.frame.storage(id) {
            return storage;
        }
        let (local, types) = (&self.unit.locals[id], self.types);
        let in_memory = !self.options.optimize
            // The builder would decide branches on the values that it knows.
            || self.outliner.is_some()
            || local.address_taken
            || self.frame.body.nest.receives_jumps()
            || local.ty.has(Qualifiers::VOLATILE | Qualifiers::ATOMIC);
        let storage = if types.has_variable_size(local.ty) {
            Storage::Indirect(self.builder.create_variable(IrType::Ptr))
        } else if types.is_scalar(local.ty) && !in_memory {
            Storage::Variable(self.builder.create_variable(types.ir_type(local.ty)))
        } else {
            let align = self.outer.object_align(local.ty, local.align);
            let slot =
                self.builder.create_slot_for(self.slot_role(local.ty), types.size(local.ty), align);
            self.name_slot(slot, id);
            Storage::Slot(slot)
        };
        *self.frame.storage(id) = Some(storage);
        self.describe_storage(id);
        storage
    }

    /// Tells a debugger where a local lives, if that is settled.
    pub fn describe_storage(&mut self, id: LocalId) {
        match (*self.frame.storage(id), self.source_variable(id)) {
            (Some(Storage::Variable(it)), Some(source)) => {
                self.builder.describe_variable(it, source, false)
            }
            (Some(Storage::Slot(it)), Some(source)) => {
                self.builder.describe_slot(it, source, false)
            }
            _ => {}
        }
    }

    /// What the stack protector needs to know of an object.
    pub fn slot_role(&self, ty: Type) -> SlotRole {
        let types = self.types;
        match types.as_record(ty).map(|record| &types.records[record]) {
            None if types.is_text(ty) => SlotRole::Characters,
            None if types.is_array(ty) => SlotRole::Array,
            Some(record) if record.holds_text => SlotRole::Record,
            Some(record) if record.holds_array => SlotRole::Array,
            _ => SlotRole::Plain,
        }
    }

    pub fn is_aggregate_parameter(&self, local: LocalId) -> bool {
        let mut parameters = self.frame.body.parameters.iter();
        !self.types.is_scalar(self.unit.locals[local].ty) && parameters.any(|it| it.local == local)
    }

    pub fn return_statement(&mut self, value: Option<ExprId>) {
        let returned = match (value, self.frame.result) {
            (Some(value), Some(place)) => {
                self.initialize_with(place, value, true);
                None
            }
            (value, _) => value.map(|expr| {
                let value = self.scalar(expr);
                self.sanitize_result(value, self.unit.exprs[expr].pos);
                self.passed(value, self.unit.exprs[expr].ty)
            }),
        };
        self.leave_function(returned);
    }

    fn leave_function(&mut self, returned: Option<Value>) {
        self.run_exits(0);
        if self.frame.caller.is_none()
            && self.unit.globals[self.global].attributes.has(crate::attributes::Marks::NO_RETURN)
        {
            self.sanitize_unreachable(self.frame.body.end);
        }
        if let Some((after, _)) = self.frame.caller {
            return self.builder.jump(after);
        }
        // A function may end without a value as long as its caller uses none.
        let result = self
            .outer
            .module
            .signature(self.builder.signature())
            .results
            .first()
            .map(|result| result.ty);
        let returned = returned.or_else(|| result.map(|ty| self.ins().undefined(ty)));
        self.outline_return();
        self.builder.ret(returned.as_slice());
    }
}
