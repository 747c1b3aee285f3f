//! What callers need to know of a function that is finished: its size, whether it can be inlined,
//! what it does to memory, and what its pointer parameters are worth.

use std::sync::OnceLock;

use keel_ir::analysis::{Cfg, Frequencies};
use keel_ir::{
    AsmRole, Block, Cost, EntityRef, Flags, Function, Inlining, Linkage, Module, Op, Param,
    SignatureId, Symbol, Type, Value,
};

use super::inline::exits::Head;
use crate::Level;
use crate::analysis::memory::alias::Effect;
use crate::analysis::memory::escape::{Escape, Pointers};
use crate::analysis::memory::footprint::Footprint;
use crate::analysis::uses;
use crate::context::Context;

/// What inlining would do for a local whose address a parameter receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    Escapes(Escape),
    Saves(u32),
}

/// What a function does with one of its parameters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interest {
    Ignores,
    /// It is a pointer, of which no copy outlives the call.
    Borrows,
    Uses,
}

pub struct Summary {
    pub size: u32,
    /// The bytes of its slots.
    pub frame: u64,
    /// Why the body cannot be copied into a caller.
    pub obstacle: Option<&'static str>,
    pub has_calls: bool,
    /// Whether its inline assembly compiles only where arguments make an operand constant.
    pub awaits_constants: bool,
    /// If it may return early.
    pub head: Option<Head>,
    /// How many inlined calls deep its code goes.
    pub nesting: u32,
    /// What was found out about every call of the function.
    pub call_flags: Flags,
    pub footprint: Option<Footprint>,
    /// Calls through another signature learn nothing about their arguments.
    signature: SignatureId,
    /// By parameter; empty if another body may take this one's place.
    interests: Vec<Interest>,
    /// Counts the functions that were finished before this one.
    sequence: usize,
    weights: OnceLock<Vec<Weight>>,
    frequencies: OnceLock<Frequencies>,
}

impl Summary {
    /// Requires a compacted function, in which every node and block counts.
    pub fn compute(function: &Function, cx: &Context<'_>) -> Summary {
        let infers_effects =
            cx.options.level != Level::None && !cx.module.is_interposable(function.symbol);
        let is_final = cx.module.symbols[function.symbol].linkage != Linkage::InlineOnly;
        let (footprint, interests) =
            if infers_effects && is_final { memory_use(function, cx) } else { (None, Vec::new()) };
        Summary {
            footprint,
            interests,
            signature: function.signature,
            size: function
                .all_blocks()
                .map(|block| cx.costs.block(function, block))
                .sum::<Cost>()
                .size,
            frame: frame_size(function),
            obstacle: obstacle(function),
            has_calls: function.all_values().any(|value| function[value].op == Op::Call),
            awaits_constants: awaits_constants(function),
            head: (cx.options.level == Level::Speed && is_final)
                .then(|| Head::of(function, cx))
                .flatten(),
            nesting: nesting(function),
            call_flags: if infers_effects && is_final {
                effects(function, cx)
            } else {
                Flags::NONE
            },
            sequence: 0,
            weights: OnceLock::new(),
            frequencies: OnceLock::new(),
        }
    }

    pub fn frequencies(&self, function: &Function) -> &Frequencies {
        self.frequencies.get_or_init(|| Cfg::of(function).frequencies(function))
    }
}

fn memory_use(function: &Function, cx: &Context<'_>) -> (Option<Footprint>, Vec<Interest>) {
    let cfg = Cfg::of(function);
    let (oracle, counts) = (cx.oracle(function, &cfg), uses::use_counts(function, &cfg));
    // Assembly can read the argument registers behind the compiler's back. A walk up the stack
    // needs the caller's frame, which only an argument may be keeping alive.
    let walks_frames = function.all_values().any(|value| function[value].op == Op::FrameAddress);
    let is_explicit = function.asms.is_empty() && !walks_frames;
    let interest = |&param: &Value| match oracle.pointers.origin(param) {
        _ if counts[param.index()] == 0 && is_explicit => Interest::Ignores,
        Some(origin) if oracle.is_only_lent(function, origin.root.index()) && is_explicit => {
            Interest::Borrows
        }
        _ => Interest::Uses,
    };
    (
        Footprint::compute(cx, function, &cfg, &oracle),
        function[Block::ENTRY].params.iter().map(interest).collect(),
    )
}

fn awaits_constants(function: &Function) -> bool {
    let awaits = |value: Value| {
        let operands = function.asms[function[value].asm()].operands.iter();
        let mut given =
            operands.filter(|it| it.role != AsmRole::Output).zip(function.operands(value));
        given.any(|(operand, &argument)| operand.needs_constant() && !function[argument].is_leaf())
    };
    !function.asms.is_empty()
        && function.all_values().any(|value| function[value].op == Op::InlineAsm && awaits(value))
}

pub fn frame_size(function: &Function) -> u64 {
    function.slots.values().fold(0, |total, slot| total.saturating_add(slot.size))
}

pub fn obstacle(function: &Function) -> Option<&'static str> {
    function.all_values().map(|value| &function[value]).find_map(|node| match node.op {
        Op::IndirectJump => Some("it jumps to the address of a label"),
        Op::VaStart => Some("it reads variable arguments"),
        Op::FrameAddress | Op::ReturnAddress => Some("it looks at its own frame"),
        Op::Call if node.flags().contains(Flags::RETURNS_TWICE) => {
            Some("it calls a function that returns twice")
        }
        Op::Call if node.flags().contains(Flags::MUST_TAIL) => {
            Some("it makes a guaranteed tail call")
        }
        _ => None,
    })
}

fn effects(function: &Function, cx: &Context<'_>) -> Flags {
    let cfg = Cfg::of(function);
    let oracle = cx.oracle(function, &cfg);
    let mut flags = Flags::NO_READ | Flags::NO_WRITE | Flags::WILL_RETURN | Flags::NO_RETURN;
    let memory = Flags::NO_READ | Flags::NO_WRITE;
    for value in function.all_values() {
        let node = &function[value];
        let lost = match node.op {
            Op::Call => (memory | Flags::WILL_RETURN).without(node.flags()),
            Op::Return => Flags::NO_RETURN,
            Op::Trap | Op::Resume | Op::InlineAsm | Op::Check => memory | Flags::WILL_RETURN,
            // These differ from one call to the next.
            Op::FrameAddress | Op::ReturnAddress => memory,
            _ => match oracle.effect(function, value) {
                Some(Effect::Reads(place) | Effect::Writes(place)) if place.slot().is_some() => {
                    Flags::NONE
                }
                Some(Effect::Reads(_)) => Flags::NO_READ,
                Some(Effect::Copies(place)) if place.slot().is_some() => Flags::NO_READ,
                _ if node.has_effect() => memory,
                _ => Flags::NONE,
            },
        };
        flags = flags.without(lost);
    }
    if flags.contains(Flags::NO_RETURN) {
        // Assembly can return behind the compiler's back.
        let has_asm = !function.asms.is_empty();
        return if has_asm { Flags::NONE } else { Flags::NO_RETURN };
    }
    if !flags.contains(Flags::NO_WRITE) {
        return Flags::NONE;
    }
    let may_hang = flags.contains(Flags::WILL_RETURN)
        && !cx.loop_facts(function, &cfg).endless_back_edges(function).is_empty();
    if may_hang { flags.without(Flags::WILL_RETURN) } else { flags }
}

#[derive(Default)]
pub struct Summaries {
    by_symbol: Vec<Option<Box<Summary>>>,
    call_counts: Vec<u32>,
    finished: usize,
}

impl Summaries {
    /// `call_counts` says of each symbol how many calls there are, if they are all that needs its body.
    pub fn new(call_counts: &[u32]) -> Summaries {
        let by_symbol = call_counts.iter().map(|_| None).collect();
        Summaries { by_symbol, call_counts: call_counts.to_vec(), finished: 0 }
    }

    pub fn insert(&mut self, symbol: Symbol, summary: Summary) {
        self.by_symbol[symbol.index()] =
            Some(Box::new(Summary { sequence: self.finished, ..summary }));
        self.finished += 1;
    }

    pub fn get(&self, symbol: Symbol) -> Option<&Summary> {
        self.by_symbol.get(symbol.index())?.as_deref()
    }

    /// What a call's callee does with each parameter, as far as is known.
    pub fn interests(&self, function: &Function, call: Value) -> &[Interest] {
        let summary = function.direct_callee(call).and_then(|callee| self.get(callee));
        summary
            .filter(|summary| summary.signature == function[call].signature())
            .map_or(&[], |summary| &summary.interests)
    }

    /// Whether a call keeps no copy of the pointer that it gets as this argument.
    pub fn borrows(
        &self,
        module: &Module,
        function: &Function,
        call: Value,
        argument: usize,
    ) -> bool {
        matches!(module.signature(function[call].signature()).params[argument], Param::Stack { .. })
            || self
                .interests(function, call)
                .get(argument)
                .is_some_and(|&interest| interest != Interest::Uses)
    }

    pub fn has_several_calls(&self, symbol: Symbol) -> bool {
        self.call_counts.get(symbol.index()) > Some(&1)
    }

    pub fn has_sole_call(&self, symbol: Symbol) -> bool {
        self.call_counts.get(symbol.index()) == Some(&1)
    }

    /// The weight of each parameter of a finished function. It is computed on first need; a
    /// finished function does not change while its summary is in use.
    pub fn weights<'a>(&'a self, module: &Module, symbol: Symbol) -> &'a [Weight] {
        let (Some(summary), Some(function)) = (self.get(symbol), module.function(symbol)) else {
            return &[];
        };
        summary.weights.get_or_init(|| {
            let pointers = Pointers::of_params(function, &Cfg::of(function));
            let params = module.signature(function.signature).params.iter().enumerate();
            let weigh = |(index, param): (usize, &Param)| match param.ty() {
                Type::Ptr => self.weigh(module, function, summary.sequence, pointers.uses(index)),
                _ => Weight::Saves(0),
            };
            params.map(weigh).collect()
        })
    }

    /// What the uses of one pointer are worth, those in the callees that get it included. Only
    /// callees among the first `finished_before` count, so a recursive query earns nothing.
    pub fn weigh(
        &self,
        module: &Module,
        function: &Function,
        finished_before: usize,
        uses: &crate::analysis::memory::escape::Uses,
    ) -> Weight {
        if let Some((escape, _)) = uses.escape {
            return Weight::Escapes(escape);
        }
        let mut total = uses.weight();
        for &(call, argument) in &uses.calls {
            let Some(callee) =
                function.direct_callee(call).filter(|&callee| may_inline(module, callee))
            else {
                return Weight::Escapes(Escape::UnknownCall);
            };
            let Some(summary) =
                self.get(callee).filter(|summary| summary.sequence < finished_before)
            else {
                return Weight::Escapes(Escape::Recursion);
            };
            match self.weights(module, callee).get(argument).filter(|_| summary.obstacle.is_none())
            {
                Some(Weight::Saves(more)) => total = total.saturating_add(*more),
                Some(escapes) => return *escapes,
                None => return Weight::Escapes(Escape::UnknownCall),
            }
        }
        Weight::Saves(total)
    }
}

fn may_inline(module: &Module, callee: Symbol) -> bool {
    let data = &module.symbols[callee];
    data.definition == keel_ir::Definition::Function
        && data.attributes.inlining != Inlining::Never
        && !module.is_interposable(callee)
}

fn nesting(function: &Function) -> u32 {
    let mut depths: Vec<u32> = Vec::with_capacity(function.inline_sites.len());
    for site in function.inline_sites.values() {
        let outer = site.call.inlined_at.expand().and_then(|outer| depths.get(outer.index()));
        depths.push(outer.map_or(1, |depth| depth + 1));
    }
    depths.into_iter().max().unwrap_or(0)
}
