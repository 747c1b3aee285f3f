//! Replaces a switch that only picks constants by loads from tables.
//!
//! ```text
//! switch x, other, [1] next(7), [2] next(3), [3] next(9)     =>     branch (ult x - 1, 3), next(table[x - 1]), other
//! ```

use keel_ir::analysis::Cfg;
use keel_ir::{
    Access, Block, ByteOrder, Cost, Cursor, Edge, Function, Module, Node, Op, RemarkKind, Target,
    Type, Value,
};

use crate::Error;
use crate::context::{Context, Growth, Pass};
use crate::edit::weights;
use crate::module::symbols::{self, Constant, Created, Wanted};
use crate::module::{ModuleContext, ModulePass};

pub const PASS: Pass = Pass { name: "tabulate-switches", run, growth: Growth::factor(8) };

/// With fewer different results, comparisons and selections do as well.
const FEWEST_RESULTS: usize = 3;
const MOST_ENTRIES_PER_CASE: u64 = 8;
/// About the bytes of an instruction, which is the cost model's unit of size.
const BYTES_PER_SIZE: usize = 4;

pub const DECLARE: ModulePass =
    ModulePass { name: "declare-tables", run: declare, is_required: true };

fn declare(cx: &mut ModuleContext<'_>) -> Result<(), Error> {
    symbols::create(cx, wanted_by);
    Ok(())
}

fn wanted_by(_: &Module, function: &Function, target: &Target) -> Vec<Wanted> {
    if function.case_tables.is_empty() {
        return Vec::new();
    }
    let cfg = Cfg::of(function);
    let plans =
        cfg.order().iter().filter_map(|&block| Plan::make(function, block, target.byte_order));
    let tables = plans.flat_map(|plan| plan.columns).filter_map(|column| match column {
        Column::Table { contents, .. } => Some(Wanted::Constant(contents)),
        Column::Same(_) => None,
    });
    tables.collect()
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    if function.case_tables.is_empty() || !cx.options.jump_tables {
        return false;
    }
    let mut changed = false;
    for &block in Cfg::of(function).order() {
        if let Some(plan) = Plan::make(function, block, cx.target.byte_order)
            && plan.columns.iter().all(|column| column.is_available(&cx.shared.created))
            && plan.pays(function, cx, block)
            && cx.allows("tabulate a switch")
        {
            plan.apply(function, &cx.shared.created, block);
            changed = true;
        }
    }
    changed
}

/// What one parameter of the common target gets.
enum Column {
    Same(Value),
    /// Entries of the type `stored`, which are extended to the parameter's.
    Table {
        contents: Constant,
        ty: Type,
        stored: Type,
        signed: bool,
    },
}

struct Plan {
    lowest: u64,
    count: usize,
    target: Block,
    columns: Vec<Column>,
}

impl Plan {
    fn make(function: &Function, block: Block, byte_order: ByteOrder) -> Option<Plan> {
        if function.terminator(block).op != Op::Switch {
            return None;
        }
        let (cases, edges) = (function.cases(block), &function[block].edges);
        let (lowest, highest) = (cases.first()?.low, cases.last()?.high);
        if edges.len() <= FEWEST_RESULTS
            || highest - lowest >= MOST_ENTRIES_PER_CASE * cases.len() as u64
        {
            return None;
        }
        let rows: Vec<&Edge> = (lowest..=highest)
            .map(|number| &edges[function.edge_taken(block, number.into())])
            .collect();
        let target =
            Some(rows[0].target).filter(|&first| rows.iter().all(|row| row.target == first))?;
        let column = |index: usize| {
            Column::of(function, rows.iter().map(|row| row.args[index]).collect(), byte_order)
        };
        let columns: Vec<Column> = (0..rows[0].args.len()).map(column).collect::<Option<_>>()?;
        Some(Plan { lowest, count: rows.len(), target, columns })
    }

    fn pays(&self, function: &Function, cx: &mut Context<'_>, block: Block) -> bool {
        let tables = self.columns.iter().filter_map(|column| match column {
            Column::Table { stored, .. } => Some(*stored),
            Column::Same(_) => None,
        });
        let lookup = |stored: Type| {
            let data = Cost::new(0, (self.count * stored.bytes() as usize / BYTES_PER_SIZE) as u32);
            cx.costs.operation(Op::Load, stored) + cx.costs.operation(Op::PtrAdd, Type::Ptr) + data
        };
        let (loads, switch) =
            (tables.map(lookup).sum::<Cost>(), cx.costs.node(function.terminator(block)));
        let jump_cycles = switch.cycles + cx.costs.mispredict_cycles() / 2;
        let jump_size = switch.size + (function[block].edges.len() * self.columns.len()) as u32;
        let pays = if cx.optimizes_for_size() {
            loads.size <= jump_size
        } else {
            loads.cycles <= jump_cycles
        };
        let (kind, verb) = if pays {
            (RemarkKind::Optimized, "turned")
        } else {
            (RemarkKind::Missed, "did not turn")
        };
        cx.remark(kind, function, function[block].terminator, || {
            format!("{verb} a switch into tables of {} entries: {} cycles and size {}, against {jump_cycles} and {jump_size}", self.count, loads.cycles, loads.size)
        });
        pays
    }

    fn apply(self, function: &mut Function, created: &Created, block: Block) {
        let switch = function[block].terminator;
        let (operand, location, inside) =
            (function[switch].arg(0), function.location(switch), function.add_block());
        let mut cursor = Cursor::new(function, block, location);
        let distance = cursor.binary_int(Op::Sub, operand, self.lowest as i64);
        let is_inside = cursor.binary_int(Op::ULe, distance, self.count as i64 - 1);
        cursor.block = inside;
        let index = cursor.resize(Type::I64, distance, false);
        let args = self
            .columns
            .into_iter()
            .map(|column| column.look_up(&mut cursor, created, index))
            .collect();
        function.set_jump(inside, Edge { args, ..Edge::to(self.target) });
        let split =
            |chances: Vec<f32>| [chances[1..].iter().sum(), chances[0]].map(weights::of_chance);
        let [hits, misses] = weights::chances(function, block).map_or([0; 2], split);
        let edges =
            [Edge::to(inside).weighted(hits), function[block].edges[0].clone().weighted(misses)];
        function.terminate(block, Node::new(Op::Branch, Type::Void, &[is_inside]), edges, location);
    }
}

impl Column {
    fn of(function: &Function, values: Vec<Value>, byte_order: ByteOrder) -> Option<Column> {
        if values.iter().all(|&value| value == values[0]) {
            return Some(Column::Same(values[0]));
        }
        let ty = Some(function.ty(values[0])).filter(|ty| (8..=64).contains(&ty.bits()))?;
        let entries: Vec<u128> =
            values.iter().map(|&value| function.as_constant(value)).collect::<Option<_>>()?;
        let fits = |&(stored, signed): &(Type, bool)| {
            let survives = |&entry: &u128| {
                if signed {
                    stored.signed(entry) == ty.signed(entry)
                } else {
                    entry <= stored.mask()
                }
            };
            ty.is_int() && stored.bits() < ty.bits() && entries.iter().all(survives)
        };
        let mut choices = [Type::I8, Type::I16, Type::I32]
            .into_iter()
            .flat_map(|stored| [(stored, false), (stored, true)]);
        let (stored, signed) = choices.find(fits).unwrap_or((ty, false));
        let size = stored.bytes() as usize;
        let mut bytes = Vec::with_capacity(entries.len() * size);
        for entry in entries {
            match byte_order {
                ByteOrder::Little => bytes.extend(&entry.to_le_bytes()[..size]),
                ByteOrder::Big => bytes.extend(&entry.to_be_bytes()[size_of::<u128>() - size..]),
            }
        }
        let contents = Constant { bytes, align: stored.align() };
        Some(Column::Table { contents, ty, stored, signed })
    }

    fn is_available(&self, created: &Created) -> bool {
        match self {
            Column::Same(_) => true,
            Column::Table { contents, .. } => created.constant(contents).is_some(),
        }
    }

    fn look_up(self, cursor: &mut Cursor<'_>, created: &Created, index: Value) -> Value {
        let (contents, ty, stored, signed) = match self {
            Column::Same(value) => return value,
            Column::Table { contents, ty, stored, signed } => (contents, ty, stored, signed),
        };
        let symbol = created.constant(&contents).expect("the table is available");
        let table = cursor.function.symbol_address(symbol);
        let offset = cursor.binary_int(Op::Mul, index, stored.bytes().into());
        let address = cursor.binary(Op::PtrAdd, table, offset);
        let entry = cursor.load(stored, address, Access::of(stored));
        cursor.resize(ty, entry, signed)
    }
}
