//! The routines of libc, libgcc and libatomic that lowered code calls.
//!
//! They are declared before functions go to their threads. One that is never called leaves no
//! trace in the object file.

use keel_ir::{Arity, AtomicOp, Node, Passing, Routine};
use keel_ir::{
    Cursor, Flags, Module, Op, Signature, SignatureId, Symbol, SymbolKind, Target, Type, Value,
    ValueList,
};
use rustc_hash::FxHashMap;

use super::signatures::halves;
use crate::Error;
use crate::module::{ModuleContext, ModulePass};

pub const DECLARE_RUNTIME: ModulePass =
    ModulePass { name: "declare-runtime", run: declare_runtime, is_required: true };

fn declare_runtime(cx: &mut ModuleContext<'_>) -> Result<(), Error> {
    cx.shared.runtime = Runtime::declare(cx.module, cx.shared.target)?;
    Ok(())
}

/// An operation with the types of its first operand and its result.
type Key = (Op, Type, Type);

const RESUME: Key = (Op::Resume, Type::Ptr, Type::Void);

const FLOATS: [Type; 4] = [Type::F32, Type::F64, Type::F80, Type::F128];

struct Needs {
    moves_memory: bool,
    unwinds: bool,
    is_wide: bool,
}

#[derive(Default)]
pub struct Runtime {
    routines: FxHashMap<Key, (Symbol, SignatureId)>,
    /// By [`AtomicOp`], for 128 bits.
    atomic_updates: Vec<(Symbol, SignatureId)>,
    splits_binary128: bool,
    /// Whether an `I128` argument skips a register, to start in an even one.
    aligns_pairs: bool,
}

impl Runtime {
    /// Declares the routines that the module's functions may come to need.
    fn declare(module: &mut Module, target: &Target) -> Result<Runtime, Error> {
        let (mut moves_memory, mut is_wide, mut unwinds) = (false, false, false);
        for function in module.defined_functions() {
            for node in function.all_values().map(|value| &function[value]) {
                moves_memory |=
                    matches!(node.op, Op::MemCopy | Op::MemMove | Op::MemSet | Op::Call);
                unwinds |= node.op == Op::Resume;
                is_wide |= matches!(node.ty, Type::I128 | Type::F128);
            }
        }
        // A loop may yet become a fill or a copy.
        moves_memory |= module.routine_names.contains_key("memset");
        let runtime = Runtime::with(module, target, Needs { moves_memory, unwinds, is_wide });
        let is_thread_local = |&it: &Symbol| module.symbols[it].kind == SymbolKind::ThreadLocal;
        match runtime.symbols().filter(is_thread_local).min() {
            Some(symbol) => Err(Error::ReservedName(module.symbols[symbol].name().to_owned())),
            None => Ok(runtime),
        }
    }

    /// The module's local symbols that have the name of any routine.
    pub fn symbols_in(module: &Module, target: &Target) -> Vec<Symbol> {
        // Listing all the routines takes longer than compiling a small function.
        let mut locals = module.symbols.values().filter(|data| data.linkage.is_local());
        if !locals.any(|data| may_be_routine(module, data.name())) {
            return Vec::new();
        }
        let mut scratch = Module::new("");
        scratch.routine_names = module.routine_names.clone();
        let all = Runtime::with(
            &mut scratch,
            target,
            Needs { moves_memory: true, unwinds: true, is_wide: true },
        );
        let names = all.symbols().map(|symbol| scratch.symbols[symbol].name());
        names
            .inspect(|name| debug_assert!(may_be_routine(module, name), "{name}"))
            .filter_map(|name| module.lookup(name))
            .filter(|&symbol| module.symbols[symbol].linkage.is_local())
            .collect()
    }

    fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.routines.values().chain(&self.atomic_updates).map(|&(symbol, _)| symbol)
    }

    fn with(module: &mut Module, target: &Target, needs: Needs) -> Runtime {
        let Needs { moves_memory, unwinds, is_wide } = needs;
        let mut runtime =
            Runtime { splits_binary128: target.splits(Type::F128), ..Runtime::default() };
        if moves_memory {
            runtime.declare_memory_routines(module);
        }
        if unwinds {
            let resume = module.declare("_Unwind_Resume", SymbolKind::Function);
            let signature = module.add_signature(Signature::new([Type::Ptr], [] as [Type; 0]));
            runtime.routines.insert(RESUME, (resume, signature));
        }
        if is_wide {
            runtime.declare_wide_arithmetic(module);
            runtime.declare_wide_conversions(module);
            runtime.declare_wide_atomics(module, target);
            runtime.declare_routines_by_address(module, target);
        }
        runtime
    }

    fn declare_memory_routines(&mut self, module: &mut Module) {
        for (op, name, source) in [
            (Op::MemCopy, "memcpy", Type::Ptr),
            (Op::MemMove, "memmove", Type::Ptr),
            (Op::MemSet, "memset", Type::I32),
        ] {
            self.add(
                module,
                (op, Type::Ptr, Type::Void),
                name,
                &[Type::Ptr, source, Type::I64],
                Type::Ptr,
            );
        }
    }

    fn declare_wide_arithmetic(&mut self, module: &mut Module) {
        use Type::{Bool, F128, I32, I128};
        for (op, name) in [
            (Op::SDiv, "__divti3"),
            (Op::UDiv, "__udivti3"),
            (Op::SRem, "__modti3"),
            (Op::URem, "__umodti3"),
        ] {
            self.add(module, (op, I128, I128), name, &[I128, I128], I128);
        }
        for (op, name) in [
            (Op::FAdd, "__addtf3"),
            (Op::FSub, "__subtf3"),
            (Op::FMul, "__multf3"),
            (Op::FDiv, "__divtf3"),
        ] {
            self.add(module, (op, F128, F128), name, &[F128, F128], F128);
        }
        let comparisons = [
            (Op::FEq, "eq"),
            (Op::FNe, "ne"),
            (Op::FLt, "lt"),
            (Op::FLe, "le"),
            (Op::FUnordered, "unord"),
        ];
        for (op, name) in comparisons {
            self.add(module, (op, F128, Bool), &format!("__{name}tf2"), &[F128, F128], I32);
        }
        self.add(module, (Op::FSqrt, F128, F128), "sqrtf128", &[F128], F128);
    }

    fn declare_wide_conversions(&mut self, module: &mut Module) {
        let mut add = |op, from, to, verb: &str, suffix: &str| {
            self.add(
                module,
                (op, from, to),
                &format!("__{verb}{}{}{suffix}", mode(from), mode(to)),
                &[from],
                to,
            );
        };
        for (int, float) in
            FLOATS.map(|float| (Type::I128, float)).into_iter().chain([(Type::I64, Type::F128)])
        {
            add(Op::SIntToFloat, int, float, "float", "");
            add(Op::UIntToFloat, int, float, "floatun", "");
            add(Op::FloatToSInt, float, int, "fix", "");
            add(Op::FloatToUInt, float, int, "fixuns", "");
        }
        for narrow in FLOATS.into_iter().filter(|&float| float != Type::F128) {
            add(Op::FloatConvert, narrow, Type::F128, "extend", "2");
            add(Op::FloatConvert, Type::F128, narrow, "trunc", "2");
        }
    }

    /// Each takes C's number for an ordering last; a compare-and-exchange takes two.
    fn declare_wide_atomics(&mut self, module: &mut Module, target: &Target) {
        use Type::{I8, I32, I64, I128, Ptr, Void};
        let passing = target.lowering.abi.classify(module, &Signature::new([Ptr, I128], [I128]));
        self.aligns_pairs = matches!(&passing[1], Passing::Pieces(pieces) if pieces.len() > 2);
        let with_value: &[Type] =
            if self.aligns_pairs { &[Ptr, I64, I128, I32] } else { &[Ptr, I128, I32] };
        self.add(module, (Op::Load, Ptr, I128), "__atomic_load_16", &[Ptr, I32], I128);
        self.add(module, (Op::Store, Ptr, Void), "__atomic_store_16", with_value, Void);
        let params = [Ptr, Ptr, I128, I32, I32];
        self.add(
            module,
            (Op::CompareExchange, Ptr, I128),
            "__atomic_compare_exchange_16",
            &params,
            I8,
        );
        for update in AtomicOp::ALL {
            let verb = match update {
                AtomicOp::Exchange => "exchange",
                AtomicOp::Add => "fetch_add",
                AtomicOp::Sub => "fetch_sub",
                AtomicOp::And => "fetch_and",
                AtomicOp::Or => "fetch_or",
                AtomicOp::Xor => "fetch_xor",
                _ => "fetch_nand",
            };
            let routine = self.routine(module, &format!("__atomic_{verb}_16"), with_value, I128);
            self.atomic_updates.push(routine);
        }
    }

    /// These take the place of libgcc's for the same operations.
    fn declare_routines_by_address(&mut self, module: &mut Module, target: &Target) {
        for &Routine { op, from, to, name } in target.lowering.binary128_routines {
            let operand = if from == Type::F128 { Type::Ptr } else { from };
            let count = if op.arity() == Arity::Fixed(2) { 2 } else { 1 };
            let params =
                (to == Type::F128).then_some(Type::Ptr).into_iter().chain([operand].repeat(count));
            let result =
                (to != Type::F128).then_some(if to == Type::Bool { Type::I32 } else { to });
            let routine = (
                module.declare(name, SymbolKind::Function),
                module.add_signature(Signature::new(params, result)),
            );
            self.routines.insert((op, from, to), routine);
        }
    }

    fn add(&mut self, module: &mut Module, key: Key, name: &str, params: &[Type], result: Type) {
        let routine = self.routine(module, name, params, result);
        self.routines.insert(key, routine);
    }

    fn routine(
        &self,
        module: &mut Module,
        name: &str,
        params: &[Type],
        result: Type,
    ) -> (Symbol, SignatureId) {
        let is_split = |ty: Type| ty == Type::I128 || (ty == Type::F128 && self.splits_binary128);
        let in_registers = |&ty: &Type| match ty {
            Type::Void => Vec::new(),
            _ if is_split(ty) => halves(ty).map(|half| half.ty).to_vec(),
            _ => vec![ty],
        };
        let signature = Signature::new(params.iter().flat_map(in_registers), in_registers(&result));
        let name = module.routine_names.get(name).map_or(name, String::as_str).to_owned();
        (module.declare(&name, SymbolKind::Function), module.add_signature(signature))
    }

    /// Calls libatomic's routine for a 128-bit atomic node, with sequential consistency.
    pub fn call_atomic(
        &self,
        cursor: &mut Cursor<'_>,
        module: &Module,
        node: &Node,
        mut args: ValueList,
    ) -> ValueList {
        const SEQUENTIAL: i64 = 5;
        let (symbol, signature) = match node.op {
            Op::AtomicUpdate => self.atomic_updates[node.data as usize],
            op => self.routines[&(op, Type::Ptr, node.ty)],
        };
        if self.aligns_pairs && matches!(node.op, Op::Store | Op::AtomicUpdate) {
            args.insert(1, cursor.undefined(Type::I64));
        }
        args.resize(module.signature(signature).params.len(), cursor.int(Type::I32, SEQUENTIAL));
        let callee = cursor.function.symbol_address(symbol);
        cursor.call_with_exact_flags(module, signature, callee, &args, Flags::WILL_RETURN)
    }

    /// Hands an exception back to the unwinder.
    pub fn resume(&self, cursor: &mut Cursor<'_>, module: &Module, exception: Value) {
        let (symbol, signature) = self.routines[&RESUME];
        let callee = cursor.function.symbol_address(symbol);
        cursor.call_with_exact_flags(
            module,
            signature,
            callee,
            &[exception],
            Flags::NO_RETURN | Flags::COLD,
        );
    }

    /// Calls the routine for an operation. A split value is its halves in memory order, both ways.
    pub fn call(
        &self,
        cursor: &mut Cursor<'_>,
        module: &Module,
        key: Key,
        args: &[Value],
    ) -> ValueList {
        let (symbol, signature) = self.routines[&key];
        let is_pure = key.2 != Type::Void && !key.1.is_float() && !key.2.is_float();
        let flags = if is_pure {
            Flags::WILL_RETURN | Flags::NO_READ | Flags::NO_WRITE
        } else {
            Flags::WILL_RETURN
        };
        let callee = cursor.function.symbol_address(symbol);
        cursor.call_with_exact_flags(module, signature, callee, args, flags)
    }
}

/// True of every routine's name, and of few others.
fn may_be_routine(module: &Module, name: &str) -> bool {
    keel_ir::link::is_runtime_name(name)
        || module.routine_names.values().any(|renamed| renamed == name)
}

/// libgcc's name for a type.
fn mode(ty: Type) -> &'static str {
    match ty {
        Type::I64 => "di",
        Type::I128 => "ti",
        Type::F32 => "sf",
        Type::F64 => "df",
        Type::F80 => "xf",
        _ => "tf",
    }
}
