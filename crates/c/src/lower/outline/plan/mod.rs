//! Decides which lines a body's code is on, as gcc does at `-O0`.
//!
//! gcc breaks an expression into steps of one operator each. A step is on its operator's line, but the
//! outermost step of a value is a part of what uses it. A plain local needs no step, and any other
//! variable is read on the line of the operator around it.
//!
//! ```text
//! total = count +     // a step for `=` and `+` together, if `total` is a plain local
//!         limit;      // none
//! ```

mod choice;
mod expressions;
mod statements;

use keel_ir::LandmarkKind;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ast::{ExprId, Function, StmtId, Unit};
use crate::source::Pos;

type Leap = (LandmarkKind, Pos);

#[derive(Default)]
pub struct Plan {
    /// The steps that end expressions.
    pub computed: FxHashMap<ExprId, Pos>,
    pub calls: FxHashMap<ExprId, Pos>,
    /// gcc works out where a call's result goes before it makes the call.
    pub preludes: FxHashMap<ExprId, Pos>,
    pub tests: FxHashMap<ExprId, Pos>,
    /// Where `&&` and `||` get their values.
    pub outcomes: FxHashMap<ExprId, Pos>,
    /// The conditions of the `?:` whose second arm is listed first, and the `&&` and `||` that are negated.
    pub exchanged: FxHashSet<ExprId>,
    /// The steps at the starts and ends of statements.
    pub starts: FxHashMap<StmtId, Pos>,
    pub ends: FxHashMap<StmtId, Pos>,
    /// The jumps at their starts, and those after them.
    pub leaps: FxHashMap<StmtId, Leap>,
    pub sequels: FxHashMap<StmtId, Leap>,
    /// The arms that an `else` follows.
    pub first_arms: FxHashSet<StmtId>,
    /// The jumps back of loops without a test, by their bodies.
    pub repetitions: FxHashMap<StmtId, Leap>,
    pub returns: FxHashMap<StmtId, Option<Pos>>,
    /// Whether a `return` has no value, so that the closing brace is just one more of those.
    pub has_plain_returns: bool,
}

/// What an expression is to the one around it, and that one's place.
#[derive(Clone, Copy)]
enum Role {
    Operand(Pos),
    /// Its outermost step is on the line of the call, or of a cast.
    Moved(Pos),
    /// Its outermost step is a part of the next one.
    Absorbed(Pos),
    /// A step stores it, even if it is a constant.
    Stored(Pos),
    /// Only its address is wanted, or nothing at all.
    Unread(Pos),
    Tested {
        at: Pos,
        form: Form,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Whole,
    /// That of an `if` without an `else`, where each operand of `&&` is an `if` of its own.
    OneArmed,
    /// An operand of any other `&&` or `||`.
    Chained,
}

#[derive(Clone, Copy)]
enum Work {
    /// With the place of the innermost `if` that it is in an arm of.
    Statement(StmtId, Option<Pos>),
    Expr(ExprId, Role),
}

struct Planner<'u> {
    unit: &'u Unit,
    body: &'u Function,
    plan: Plan,
    pending: Vec<Work>,
    /// Each `break` that is only the target of a test.
    silent: FxHashSet<StmtId>,
    /// Each `?:` that is converted to a smaller type. That goes into the arms, which hides their form.
    narrowed: FxHashSet<ExprId>,
}

impl Plan {
    pub fn of(unit: &Unit, body: &Function) -> Plan {
        let (plan, pending, silent, narrowed) = Default::default();
        let mut planner = Planner { unit, body, plan, pending, silent, narrowed };
        planner.statements(body.body, None);
        while let Some(work) = planner.pending.pop() {
            match work {
                Work::Statement(id, arm_of) => planner.statement(id, arm_of),
                Work::Expr(expr, role) => planner.expression(expr, role),
            }
        }
        planner.plan
    }
}
