//! Puts a copy of a callee's body in the place of a call.

use cranelift_entity::packed_option::PackedOption;
use keel_ir::analysis::Cfg;
use keel_ir::debug::{Binding, Home, Instance, Translation};
use keel_ir::{
    Block, Cursor, Edge, EntityRef, Function, InlineSite, InlinedCall, Location, Module, Node, Op,
    Param,
};
use keel_ir::{RestrictScope, Slot, State, Type, Value, ValueList};

use super::unwind::Handler;

/// The caller ends with [`Function::apply_replacements`].
pub fn inline_call(
    function: &mut Function,
    module: &Module,
    call: Value,
    body: &Function,
    keeps_promises: bool,
) {
    let (block, location) = (function.block_of(call), function.location(call));
    let position = function[block]
        .nodes
        .iter()
        .rposition(|&value| value == call)
        .expect("a call is listed in its block");
    let after = function.split_block(block, position + 1);
    function[block].nodes.pop();
    let args = ValueList::from_slice(&function.operands(call)[1..]);
    receive_results(function, module, call, after);
    let handler = Handler::detach(function, after);

    let cfg = Cfg::of(body);
    let mut copier = Copier::new(function, body, location, after);
    copier.group_offset = copier.group_offset.filter(|_| keeps_promises);
    let mut cursor = Cursor::new(copier.function, block, location);
    let mut scoped_slots = unscoped_slots(body, &cfg, copier.first_slot);
    scoped_slots.iter().for_each(|&slot| cursor.lifetime_start(slot));
    for ((&param, &kind), arg) in
        body[Block::ENTRY].params.iter().zip(&module.signature(body.signature).params).zip(args)
    {
        copier.values[param.index()] = match kind {
            Param::Stack { size, align } => {
                copy_argument(&mut cursor, arg, size, align, &mut scoped_slots)
            }
            _ => arg,
        };
    }
    // Without this, an `alloca` that is inlined into a loop would pile up.
    let allocates = !module.symbols[body.symbol].attributes.shares_stack
        && body.all_values().any(|value| body[value].op == Op::Alloca);
    let saved_stack = allocates.then(|| cursor.append(Node::new(Op::StackSave, Type::Ptr, &[])));
    let first_copy = copier.function.block_count();
    let entry = if handler.is_some() { copier.function.add_block() } else { block };
    if entry != block {
        // The calls that came before this one in its block keep having no exception edge.
        copier.function.set_jump(block, Edge::to(entry));
    }
    copier.copy_blocks(cfg.order(), entry);
    if let Some(handler) = handler {
        handler.attach(function, &function.blocks_since(first_copy).collect::<Vec<_>>());
    }

    let rest = std::mem::take(&mut function[after].nodes);
    let mut cursor = Cursor::new(function, after, location);
    saved_stack
        .into_iter()
        .for_each(|saved| _ = cursor.append(Node::new(Op::StackRestore, Type::Void, &[saved])));
    scoped_slots.iter().for_each(|&slot| cursor.lifetime_end(slot));
    function[after].nodes.extend(rest);
}

/// Gives the block after the call a parameter for each result.
fn receive_results(function: &mut Function, module: &Module, call: Value, after: Block) {
    let types = &module.signature(function[call].signature()).results;
    let results: ValueList =
        types.iter().map(|result| function.add_param(after, result.ty)).collect();
    if let [only] = results[..] {
        return function.replace(call, only);
    }
    let is_projection = |value: &Value| function[*value].op == Op::Project;
    for projection in
        function[after].nodes.iter().copied().take_while(is_projection).collect::<ValueList>()
    {
        function.replace(projection, results[function[projection].data as usize]);
    }
}

/// The copies of the slots that live as long as the callee's frame, and so need markers now.
fn unscoped_slots(body: &Function, cfg: &Cfg, first_copy: usize) -> Vec<Slot> {
    let mut has_marker = vec![false; body.slots.len()];
    if !body.slots.is_empty() {
        let nodes =
            cfg.order().iter().flat_map(|&block| &body[block].nodes).map(|&value| &body[value]);
        nodes
            .filter(|node| node.op == Op::LifetimeStart)
            .for_each(|node| has_marker[node.slot().index()] = true);
    }
    (0..has_marker.len())
        .filter(|&index| !has_marker[index])
        .map(|index| Slot::new(first_copy + index))
        .collect()
}

/// The callee may write an aggregate that it gets by value.
fn copy_argument(
    cursor: &mut Cursor<'_>,
    source: Value,
    size: u32,
    align: u32,
    scoped_slots: &mut Vec<Slot>,
) -> Value {
    let slot = cursor.function.add_slot(size.into(), align);
    let copy = cursor.slot_address(slot);
    cursor.lifetime_start(slot);
    cursor.copy_bytes(copy, source, size.into(), align);
    scoped_slots.push(slot);
    copy
}

/// What one of the callee's sites, or its own body, becomes when it is inlined at `site`.
fn inner_site(site: InlineSite, inner: PackedOption<InlineSite>) -> PackedOption<InlineSite> {
    inner.map(|inner| InlineSite::new(site.index() + 1 + inner.index())).unwrap_or(site).into()
}

/// Translates the callee's handles into the caller's.
struct Copier<'a> {
    function: &'a mut Function,
    body: &'a Function,
    values: Vec<Value>,
    first_slot: usize,
    /// The site of this call; the callee's own sites follow it.
    site: InlineSite,
    /// What is added to the callee's `restrict` groups, if there is room for them.
    group_offset: Option<u8>,
    after: Block,
    /// What the caller's variables hold during the call.
    outer_state: Option<State>,
    states: Translation,
}

impl<'a> Copier<'a> {
    fn new(
        function: &'a mut Function,
        body: &'a Function,
        call: Location,
        after: Block,
    ) -> Copier<'a> {
        let first_slot = function.slots.len();
        body.slots.values().for_each(|&slot| _ = function.slots.push(slot));
        let groups = function.restrict_groups.checked_add(body.restrict_groups);
        let group_offset =
            groups.map(|groups| std::mem::replace(&mut function.restrict_groups, groups));
        let site =
            function.inline_sites.push(InlinedCall { callee: body.symbol, call: call.detached() });
        let mut copier = Copier {
            function,
            body,
            values: vec![Value::NONE; body.value_count()],
            first_slot,
            site,
            group_offset,
            after,
            outer_state: call.state.expand(),
            states: Translation::default(),
        };
        for inner in body.inline_sites.values() {
            let call = copier.location(inner.call);
            copier.function.inline_sites.push(InlinedCall { call, ..*inner });
        }
        for &home in &body.bindings.homes {
            let instance = Instance { site: inner_site(site, home.instance.site), ..home.instance };
            let slot = Slot::new(first_slot + home.slot.index());
            copier.function.bindings.homes.push(Home { instance, slot, ..home });
        }
        copier
    }

    fn location(&mut self, location: Location) -> Location {
        let state = location.state.map(|state| self.state(state)).into();
        Location { inlined_at: inner_site(self.site, location.inlined_at), state, ..location }
    }

    fn state(&mut self, state: State) -> State {
        let kept = |value: Value| Some(self.values[value.index()]).filter(|&it| it != Value::NONE);
        let slots = |slot: Slot| Some(Slot::new(self.first_slot + slot.index()));
        let translate = |binding: &Binding| {
            let site = inner_site(self.site, binding.instance.site);
            let formula = self.body.restate(&binding.formula, kept, slots)?;
            Some(Binding { instance: Instance { site, ..binding.instance }, formula, ..*binding })
        };
        let tables = (&self.body.bindings, &mut self.function.bindings);
        self.states.state(tables, (state, self.outer_state), translate)
    }

    /// The callee's entry block continues `entry`.
    fn copy_blocks(&mut self, order: &[Block], entry: Block) {
        let body = self.body;
        let mut blocks = vec![entry; body.block_count()];
        order[1..].iter().for_each(|block| blocks[block.index()] = self.function.add_block());
        for &block in order {
            let (data, copy) = (&body[block], blocks[block.index()]);
            if block != Block::ENTRY {
                self.function[copy].must_progress = data.must_progress;
                self.function[copy].unroll = data.unroll;
                data.params.iter().for_each(|&param| {
                    self.values[param.index()] = self.function.add_param(copy, body.ty(param))
                });
            }
            self.function[copy].nodes.reserve(data.nodes.len());
            for &value in &data.nodes {
                let new = self.copy_node(value, copy);
                self.function[copy].nodes.push(new);
            }
            self.copy_terminator(block, copy, &blocks);
        }
    }

    fn copy_terminator(&mut self, block: Block, copy: Block, blocks: &[Block]) {
        let (body, terminator) = (self.body, self.body[block].terminator);
        if body[terminator].op == Op::Return {
            let edge = Edge {
                args: body.operands(terminator).iter().map(|&result| self.value(result)).collect(),
                ..Edge::to(self.after)
            };
            let location = self.location(body.location(terminator));
            return self.function.terminate(
                copy,
                Node::new(Op::Jump, Type::Void, &[]),
                [edge],
                location,
            );
        }
        self.function[copy].terminator = self.copy_node(terminator, copy);
        for edge in &body[block].edges {
            let args = edge.args.iter().map(|&arg| self.value(arg)).collect();
            self.function[copy].edges.push(Edge {
                target: blocks[edge.target.index()],
                weight: edge.weight,
                args,
            });
        }
    }

    fn copy_node(&mut self, value: Value, block: Block) -> Value {
        let node = self.function.import_node(self.body, value);
        let node = self.with_new_handles(node);
        let location = self.location(self.body.location(value));
        let copy = self.function.create(block, node, location);
        for (index, &operand) in self.body.operands(value).iter().enumerate() {
            self.function.operands_mut(copy)[index] = self.value(operand);
        }
        self.values[value.index()] = copy;
        copy
    }

    fn value(&mut self, value: Value) -> Value {
        if self.values[value.index()] == Value::NONE {
            let leaf = self.with_new_handles(self.body[value]);
            self.values[value.index()] = self.function.import_leaf(self.body, leaf);
        }
        self.values[value.index()]
    }

    fn with_new_handles(&mut self, node: Node) -> Node {
        match node.op {
            Op::SlotAddress | Op::LifetimeStart | Op::LifetimeEnd => {
                node.with_data(node.data + self.first_slot as u32)
            }
            // The callee has no indirect jump, so any address in the caller serves.
            Op::LabelAddress => node.with_data(self.function.labels.push(None.into()).as_u32()),
            Op::Switch | Op::JumpTable => node.with_data(
                self.function
                    .case_tables
                    .push(self.body.case_tables[node.case_table()].clone())
                    .as_u32(),
            ),
            Op::InlineAsm => {
                node.with_data(self.function.asms.push(self.body.asms[node.asm()].clone()).as_u32())
            }
            Op::Call => node.with_flags(node.flags().without(keel_ir::Flags::TAIL)),
            Op::Load | Op::Store if self.body.restrict_groups > 0 => {
                let mut access = node.access();
                let group = self
                    .group_offset
                    .filter(|_| access.scope.group != 0)
                    .map(|offset| access.scope.group + offset);
                access.scope = group.map_or(RestrictScope::default(), |group| RestrictScope {
                    group,
                    ..access.scope
                });
                node.with_access(access)
            }
            _ => node,
        }
    }
}
