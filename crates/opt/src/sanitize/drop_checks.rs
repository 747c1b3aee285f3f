//! Drops the checks that cannot fail, and those that an earlier check has made.
//!
//! ```text
//! check pointer align 8 (p)                   check pointer align 8 (p)
//! check pointer align 4 (p + 4 * i)      =>
//! check overflow add (and x, 255), 1
//! ```
//!
//! The last run also settles each question of room: against the object that it has found, or not at all.

use keel_ir::analysis::Cfg;
use keel_ir::{
    Block, Cursor, Definition, ExtentKind, Fault, Flags, Function, Node, Op, RemarkKind, SizeQuery,
    Type, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::memory::address::{self, Position};
use crate::analysis::memory::object_size::{self, Source};
use crate::analysis::values::Bounds;
use crate::context::{Context, Growth, Pass};
use crate::edit::{DROPPED, expand_nodes};

pub const PASS: Pass = Pass { name: "drop-checks", run, growth: Growth::NONE };
pub const LAST: Pass = Pass { name: "settle-checks", run: run_last, growth: Growth::Required };

/// No step of this size takes a pointer to an object out of the address space: the first page has
/// no objects, and the last terabyte has none.
const SAFE_STEPS: Bounds = Bounds { low: -4096, high: 1 << 40 };
/// Longer chains of steps are not followed.
const MOST_STEPS: usize = 8;

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    if !cx.module.has_checks() || !function.may_have(|op| op == Op::Check) {
        return false;
    }
    let cfg = Cfg::of(function);
    let mut search =
        Search { function, cfg: &cfg, cx, facts: FxHashMap::default(), block: Block::ENTRY };
    let needless = search.needless_checks();
    if let Some(&first) = needless.first() {
        let count = needless.len();
        cx.remark(RemarkKind::Optimized, function, first, || {
            format!("{count} checks from here on cannot fail, or have been made before")
        });
    }
    needless.iter().for_each(|&check| function.remove(check));
    if !needless.is_empty() {
        function.apply_replacements(cfg.order());
    }
    !needless.is_empty()
}

fn run_last(function: &mut Function, cx: &mut Context<'_>) -> bool {
    if !cx.module.has_checks() {
        return false;
    }
    let has_dropped = cx.is_enabled(&PASS) && run(function, cx);
    let cfg = Cfg::of(function);
    let asks_for_room =
        |_: &Function, node: &Node| node.op == Op::Check && node.fault() == Fault::NoRoom;
    let has_settled = expand_nodes(function, asks_for_room, |cursor, check| {
        settle_room(cursor, cx, &cfg, check);
        Some(DROPPED)
    });
    has_dropped || has_settled
}

/// Emits a stated check in place of one for room, if the size of the object is known.
fn settle_room(cursor: &mut Cursor<'_>, cx: &Context<'_>, cfg: &Cfg, check: Value) -> Option<()> {
    let function = &*cursor.function;
    let &[handler, details, pointer, size] = function.operands(check) else { return None };
    let (bytes, flags) = (function.as_constant(size)? as u64, function[check].flags());
    let source = |pointer: Value| Source::of(cx.module, function, pointer);
    let earlier = |&pointer: &Value| match source(pointer) {
        Source::Extent { kind: ExtentKind::Object, .. } => None,
        Source::Step { pointer, .. }
        | Source::Extent { pointer, .. }
        | Source::OpenEnded(pointer) => Some(pointer),
        _ => None,
    };
    let start = std::iter::successors(Some(pointer), earlier).take(MOST_STEPS).last()?;
    let room = object_size::bound(cx.module, function, cfg, start, SizeQuery::default())?;
    // From the middle of an object, a step back may be as good as one ahead.
    let is_start = matches!(
        source(start),
        Source::Object(_) | Source::Allocation(_) | Source::Extent { kind: ExtentKind::Object, .. }
    );
    let [at, base] = [pointer, start].map(|it| cursor.convert(Op::Bitcast, Type::I64, it));
    let distance = cursor.binary(Op::Sub, at, base);
    let last = cursor.int(Type::I64, room as i64 - bytes as i64);
    let is_outside = match (is_start, room < bytes) {
        (true, true) => cursor.int(Type::Bool, 1),
        (true, false) => cursor.binary(Op::ULt, last, distance),
        (false, _) => cursor.binary(Op::SLt, last, distance),
    };
    let node =
        cursor.function.list_node(Op::Check, Type::Void, [handler, details, pointer, is_outside]);
    cursor.append(node.with_data(Fault::Stated.data()).with_flags(flags));
    Some(())
}

/// What is known below some place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fact {
    Checked(Fault, [Value; 2]),
    NotNull(Value),
    /// The program has reached memory near this pointer.
    Accessed(Value),
    Aligned(Value, u32),
}

struct Search<'s, 'a> {
    function: &'s Function,
    cfg: &'s Cfg,
    cx: &'s Context<'a>,
    /// Each with the block that has established it last.
    facts: FxHashMap<Fact, Block>,
    block: Block,
}

impl Search<'_, '_> {
    fn needless_checks(&mut self) -> Vec<Value> {
        let (function, mut needless) = (self.function, Vec::new());
        for &block in self.cfg.dominators().preorder() {
            self.block = block;
            for &value in &function[block].nodes {
                match function[value].op {
                    Op::Check if self.passes(value) => needless.push(value),
                    Op::Load | Op::Store => {
                        self.learn(Fact::Accessed(function.split_offset(function[value].arg(0)).0));
                    }
                    _ => {}
                }
            }
        }
        needless
    }

    fn knows(&self, fact: Fact) -> bool {
        self.facts.get(&fact).is_some_and(|&at| self.cfg.dominators().dominates(at, self.block))
    }

    /// Says whether it was known before.
    fn learn(&mut self, fact: Fact) -> bool {
        let at = self.facts.insert(fact, self.block);
        let earlier = at.filter(|&at| self.cfg.dominators().dominates(at, self.block));
        if let Some(at) = earlier.filter(|&at| at != self.block) {
            self.facts.insert(fact, at);
        }
        earlier.is_some()
    }

    fn passes(&mut self, check: Value) -> bool {
        let (function, fault) = (self.function, self.function[check].fault());
        let subjects = function.subjects(check);
        let (first, last) = (subjects[0], subjects[subjects.len() - 1]);
        let cannot_fail = match fault {
            Fault::BadPointer { may_be_null: false, .. }
                if function.as_constant(first) == Some(0) =>
            {
                return false;
            }
            Fault::BadPointer { align, may_be_null } => {
                let is_set = may_be_null || self.is_set(first);
                return self.is_aligned(first, align) && is_set;
            }
            Fault::Overflow(Op::Neg) => {
                self.bounds(first).low > Bounds::signed(function.ty(first)).low
            }
            Fault::Overflow(op) => {
                let values = self.cx.values(function, self.cfg);
                values.fits_when_signed(function, op, [first, last], self.block)
            }
            Fault::Wraps => self.cannot_wrap(first, last),
            Fault::NoRoom => self.has_room(first, last),
            _ => self.is_false(last),
        };
        // As with gcc, each place is reported where that costs little: these two kinds are few.
        let is_fatal = function[check].flags().contains(Flags::NO_RETURN);
        let may_share = is_fatal
            || !matches!(fault, Fault::Stated | Fault::NoRoom) && !function[first].is_leaf();
        cannot_fail || may_share && self.learn(Fact::Checked(fault, [first, last]))
    }

    fn bounds(&self, value: Value) -> Bounds {
        match self.function.as_signed(value) {
            Some(number) => Bounds::only(number.into()),
            None => {
                let values = self.cx.values(self.function, self.cfg);
                values.at(self.function, value, self.block).range.signed()
            }
        }
    }

    fn is_false(&self, condition: Value) -> bool {
        let (function, node) = (self.function, &self.function[condition]);
        let values = self.cx.values(function, self.cfg);
        if node.op.is_int_comparison() {
            return values.decide(function, node, self.block) == Some(false);
        }
        values.at(function, condition, self.block).range.as_constant() == Some(0)
    }

    /// Whether a pointer is not null. From here on it is taken not to be.
    fn is_set(&mut self, pointer: Value) -> bool {
        let root = address::root(self.function, pointer);
        self.is_near_object(root)
            || self.knows(Fact::NotNull(root))
            || self.learn(Fact::NotNull(pointer))
            || self.is_near_object(pointer)
    }

    fn is_near_object(&self, pointer: Value) -> bool {
        address::is_non_null(self.cx.module, self.function, pointer)
            || self.knows(Fact::Accessed(self.function.split_offset(pointer).0))
    }

    /// Whether a pointer is aligned. From here on it is taken to be, and so is each that is a
    /// multiple of the alignment away.
    fn is_aligned(&mut self, pointer: Value, align: u32) -> bool {
        let function = self.function;
        let mut chain = SmallVec::<[Value; MOST_STEPS]>::from_slice(&[pointer]);
        let mut base = pointer;
        while chain.len() < MOST_STEPS && self.keeps_alignment(base, align) {
            base = function[base].arg(0);
            chain.push(base);
        }
        if align <= self.own_alignment(base) {
            return true;
        }
        let is_known = chain.iter().any(|&it| self.knows(Fact::Aligned(it, align)));
        for power in (1..=align.ilog2()).filter(|_| !is_known) {
            self.learn(Fact::Aligned(base, 1 << power));
        }
        is_known
    }

    fn keeps_alignment(&self, pointer: Value, align: u32) -> bool {
        let (function, low_bits) = (self.function, u64::from(align) - 1);
        match function.constant_step(pointer) {
            Some(step) => step as u64 & low_bits == 0,
            None if function[pointer].op == Op::PtrAdd => {
                let step = function[pointer].arg(1);
                self.cx.values(function, self.cfg).of(function, step).ones() & low_bits == 0
            }
            None => false,
        }
    }

    fn own_alignment(&self, pointer: Value) -> u32 {
        let node = &self.function[pointer];
        match node.op {
            Op::SlotAddress => self.function.slots[node.slot()].align,
            Op::Alloca => node.data,
            Op::SymbolAddress | Op::ThreadLocalAddress => {
                match &self.cx.module.symbols[node.symbol()].definition {
                    Definition::Data(data) => data.align,
                    _ => 1,
                }
            }
            _ => 1,
        }
    }

    fn cannot_wrap(&self, pointer: Value, step: Value) -> bool {
        let is_near_object = || {
            self.is_near_object(pointer)
                && Bounds::only(self.function.split_offset(pointer).1.into()).is_within(SAFE_STEPS)
        };
        self.function.as_signed(step) == Some(0)
            || is_near_object() && self.bounds(step).is_within(SAFE_STEPS)
    }

    fn has_room(&self, pointer: Value, size: Value) -> bool {
        let function = self.function;
        let bytes = function.as_constant(size).unwrap_or(0) as u64;
        let position = Position::of(self.cx, function, self.cfg, pointer, self.block);
        position.is_some_and(|it| it.has_room(0, bytes))
    }
}
