//! The `__atomic` and `__sync` built-ins, which work on unsigned integers; other types are
//! reinterpreted. An object that has no integer's size is left to libatomic.

use keel_ir::{AtomicOp, Flags, Op, Ordering};

use super::Checker;
use super::builtin::BuiltinCall;
use crate::ast::{ExprId, ExprKind, Primitive};
use crate::builder::Shared;
use crate::builtins::Atomic;
use crate::diagnostics::Result;
use crate::types::Type;

pub fn is_lock_free(bytes: u64) -> bool {
    matches!(bytes, 1 | 2 | 4 | 8)
}

/// Whether the IR has atomic operations on objects of this size.
pub fn is_atomic_integer(bytes: u64) -> bool {
    is_lock_free(bytes) || bytes == 16
}

/// One call, once its first argument has been checked.
struct Operation<'c> {
    call: BuiltinCall<'c>,
    address: ExprId,
    object: Type,
    /// The unsigned integer type of the object's size.
    bits: Type,
    shared: Shared,
    /// It is a `__sync` built-in on 16 bytes.
    is_wide_sync: bool,
}

impl Operation<'_> {
    fn update(&self, op: AtomicOp, ordering: Ordering) -> Primitive {
        match self.is_wide_sync {
            true => Primitive::WideSyncUpdate(op),
            false => Primitive::AtomicUpdate(op, ordering),
        }
    }
}

fn is_sync_update(builtin: Atomic) -> bool {
    matches!(
        builtin,
        Atomic::Update { sync: true, .. } | Atomic::SyncCompareAndSwap { .. } | Atomic::SyncLock
    )
}

impl Checker<'_> {
    pub(super) fn atomic_builtin(
        &mut self,
        builtin: Atomic,
        call: BuiltinCall<'_>,
    ) -> Result<ExprId> {
        let pos = call.name.pos;
        let object = call.arguments.first().and_then(|&first| self.types().pointee(self.ty(first)));
        if object.is_some_and(|object| object.has(crate::types::Qualifiers::SEGMENTS)) {
            return Err(self.error(pos, "an atomic operation in a segment is not supported"));
        }
        // How many arguments carry values, and how many follow them to give orderings or hints.
        let (values, hints) = match builtin {
            Atomic::Load { indirect } => (1 + usize::from(indirect), 1..=1),
            Atomic::Exchange { indirect } => (2 + usize::from(indirect), 1..=1),
            Atomic::Store { .. } | Atomic::Update { sync: false, .. } => (2, 1..=1),
            Atomic::CompareExchange { .. } => (3, 3..=3),
            Atomic::TestAndSet | Atomic::Clear | Atomic::IsLockFree => (1, 1..=1),
            Atomic::ThreadFence | Atomic::SignalFence => (0, 1..=1),
            // These may list the variables that their barrier is for, which it is for anyway.
            Atomic::Update { .. } | Atomic::SyncLock => (2, 0..=usize::MAX),
            Atomic::SyncCompareAndSwap { .. } => (3, 0..=usize::MAX),
            Atomic::SyncUnlock => (1, 0..=usize::MAX),
            Atomic::SyncFence => (0, 0..=0),
        };
        self.count_arguments(call, values + hints.start()..=values.saturating_add(*hints.end()))?;
        // As with gcc, such a list is not evaluated.
        let kept = if *hints.start() == 0 { values } else { call.arguments.len() };
        let call = BuiltinCall { arguments: &call.arguments[..kept], ..call };
        if let Some(result) = self.locked_operation(builtin, call, values)? {
            return Ok(result);
        }
        let hints = &call.arguments[values..];
        self.lint_orderings(builtin, hints, pos);
        let result = match builtin {
            Atomic::ThreadFence => self.builder.primitive(
                Primitive::Fence(self.ordering(hints[0])),
                &[],
                Type::VOID,
                pos,
            ),
            Atomic::SignalFence => {
                self.primitive(Primitive::Fence(Ordering::Relaxed), &[], Type::VOID, pos)
            }
            Atomic::SyncFence => {
                self.primitive(Primitive::Fence(Ordering::Sequential), &[], Type::VOID, pos)
            }
            Atomic::IsLockFree => return self.lock_free_query(call),
            _ => {
                let mut operation = self.begin_operation(builtin, call)?;
                let result = self.atomic_access(builtin, &mut operation, hints)?;
                let result = self.with_shared(&operation.shared, result);
                self.with_sync_barrier(builtin, result)
            }
        };
        Ok(self.after_effects(hints, result))
    }

    /// A `__sync` update orders plain accesses too, which is more than any ordering of C11 promises.
    fn with_sync_barrier(&mut self, builtin: Atomic, update: ExprId) -> ExprId {
        if !is_sync_update(builtin) || self.session.target.c.updates_are_fences {
            return update;
        }
        let mut shared = Shared::new();
        let result = self.share(update, &mut shared);
        let fence = self.builder.primitive(
            Primitive::Fence(Ordering::Sequential),
            &[],
            Type::VOID,
            self.pos(update),
        );
        let result = self.sequence(fence, result);
        self.with_shared(&shared, result)
    }

    /// `__atomic_always_lock_free`, or `__atomic_is_lock_free`, which asks libatomic where the other says no.
    fn lock_free_query(&mut self, call: BuiltinCall<'_>) -> Result<ExprId> {
        let (name, pos) = (self.session.text(call.name.symbol), call.name.pos);
        let (size, object) = (call.arguments[0], self.value(call.arguments[1])?);
        let may_ask = name == "__atomic_is_lock_free";
        let bytes = match may_ask {
            true => self.integer_value(size),
            false => Some(self.integer_constant(size, "the size")?),
        };
        let is_sure = bytes
            .and_then(|bytes| u64::try_from(bytes).ok())
            .is_some_and(|bytes| is_lock_free(bytes) && self.is_aligned_to(object, bytes));
        if is_sure || !may_ask {
            let answer = self.integer(Type::BOOL, is_sure.into(), pos);
            return Ok(self.after_effects(&[object], answer));
        }
        let arguments =
            [self.cast(Type::SIZE, size, pos)?, self.cast(Type::VOID_POINTER, object, pos)?];
        Ok(self.support_call(&name, Type::BOOL, &arguments, pos))
    }

    /// A constant stands for any address with its alignment; a `void *` says what it was made from.
    fn is_aligned_to(&self, pointer: ExprId, bytes: u64) -> bool {
        if let Some(address) = self.unit.constant(pointer) {
            return address.is_multiple_of(bytes.into());
        }
        let pointee = |pointer| self.types().pointee(self.ty(pointer));
        let object = match (pointee(pointer), self.kind(pointer)) {
            (Some(void), ExprKind::Convert(original)) if void.is(Type::VOID) => pointee(original),
            (object, _) => object,
        };
        u64::from(object.map_or(1, |object| self.types().align(object))) >= bytes
    }

    /// The call of libatomic for a built-in whose `values` all go by address, if their size needs it.
    fn locked_operation(
        &mut self,
        builtin: Atomic,
        call: BuiltinCall<'_>,
        values: usize,
    ) -> Result<Option<ExprId>> {
        let (name, result): (&[u8], _) = match builtin {
            Atomic::Load { indirect: true } => (b"__atomic_load", Type::VOID),
            Atomic::Store { indirect: true } => (b"__atomic_store", Type::VOID),
            Atomic::Exchange { indirect: true } => (b"__atomic_exchange", Type::VOID),
            Atomic::CompareExchange { indirect: true } => {
                (b"__atomic_compare_exchange", Type::BOOL)
            }
            _ => return Ok(None),
        };
        let (pos, types) = (call.name.pos, self.types());
        let object =
            types.pointee(self.ty(call.arguments[0])).filter(|&object| types.is_complete(object));
        let Some(size) =
            object.map(|object| types.size(object)).filter(|&size| !is_atomic_integer(size))
        else {
            return Ok(None);
        };
        let (pointers, hints) = call.arguments.split_at(values);
        // The routine is not told whether an exchange may be weak.
        let (weak, orderings) = hints.split_at(usize::from(result.is(Type::BOOL)));
        let mut arguments = vec![self.integer(Type::SIZE, size.into(), pos)];
        for (list, ty) in [(pointers, Type::VOID_POINTER), (orderings, Type::INT)] {
            for &argument in list {
                arguments.push(self.cast(ty, argument, pos)?);
            }
        }
        let parameters: Vec<Type> = arguments.iter().map(|&argument| self.ty(argument)).collect();
        let ty = self.unit.types.function(result, &parameters, false, true);
        let routine = self.builder.hidden_function(self.session.intern(name), ty, pos);
        let callee = self.global(routine, pos);
        let result = self.plain_call(callee, &arguments, result, pos);
        Ok(Some(self.after_effects(weak, result)))
    }

    /// The numbers are `__ATOMIC_RELAXED` and its kin. One that is not a constant is taken for the strongest.
    fn ordering(&self, argument: ExprId) -> Ordering {
        match self.integer_value(argument) {
            Some(0) => Ordering::Relaxed,
            Some(1 | 2) => Ordering::Acquire,
            Some(3) => Ordering::Release,
            Some(4) => Ordering::AcquireRelease,
            _ => Ordering::Sequential,
        }
    }

    fn begin_operation<'c>(
        &mut self,
        builtin: Atomic,
        call: BuiltinCall<'c>,
    ) -> Result<Operation<'c>> {
        let address = self.value(call.arguments[0])?;
        let types = self.types();
        let is_flag = matches!(builtin, Atomic::TestAndSet | Atomic::Clear);
        let object = types
            .pointee(self.ty(address))
            .map(|object| if is_flag { Type::BOOL } else { object.bare() });
        let is_supported = |&object: &Type| {
            let has_arithmetic = types.is_integer(object) || types.is_pointer(object);
            types.is_complete(object)
                && is_atomic_integer(types.size(object))
                && (has_arithmetic || !matches!(builtin, Atomic::Update { .. }))
        };
        let Some(object) = object.filter(is_supported) else {
            let ty = self.spell(self.ty(address));
            return Err(self.error(
                self.extent(address),
                format_args!("this atomic operation is not supported through '{ty}'"),
            ));
        };
        Ok(Operation {
            call,
            address,
            object,
            bits: Type::integer(types.size(object), false),
            shared: Shared::new(),
            is_wide_sync: !is_lock_free(types.size(object))
                && (is_sync_update(builtin) || builtin == Atomic::SyncUnlock),
        })
    }

    fn atomic_access(
        &mut self,
        builtin: Atomic,
        operation: &mut Operation<'_>,
        hints: &[ExprId],
    ) -> Result<ExprId> {
        let (address, bits, pos) = (operation.address, operation.bits, operation.call.name.pos);
        let ordering = match (builtin, hints) {
            (Atomic::SyncLock, _) => Ordering::Acquire,
            (Atomic::SyncUnlock, _) => Ordering::Release,
            (_, &[ordering]) => self.ordering(ordering),
            (_, &[_weak, success, failure]) => {
                match (self.ordering(success), self.ordering(failure)) {
                    (success, Ordering::Relaxed) => success,
                    (
                        success @ (Ordering::Acquire | Ordering::AcquireRelease),
                        Ordering::Acquire,
                    ) => success,
                    _ => Ordering::Sequential,
                }
            }
            _ => Ordering::Sequential,
        };
        let unless = |invalid: [Ordering; 2]| {
            if invalid.contains(&ordering) { Ordering::Sequential } else { ordering }
        };
        let indirect = matches!(
            builtin,
            Atomic::Load { indirect: true }
                | Atomic::Store { indirect: true }
                | Atomic::Exchange { indirect: true }
                | Atomic::CompareExchange { indirect: true }
        );
        match builtin {
            Atomic::Load { .. } => {
                let primitive =
                    Primitive::AtomicLoad(unless([Ordering::Release, Ordering::AcquireRelease]));
                let loaded = self.primitive(primitive, &[address], bits, pos);
                self.atomic_result(operation, loaded, indirect.then_some(1))
            }
            Atomic::SyncUnlock if operation.is_wide_sync => {
                let (exchange, zero) =
                    (operation.update(AtomicOp::Exchange, ordering), self.integer(bits, 0, pos));
                let old = self.primitive(exchange, &[address, zero], bits, pos);
                self.cast(Type::VOID, old, pos)
            }
            Atomic::Store { .. } | Atomic::Clear | Atomic::SyncUnlock => {
                let has_value = matches!(builtin, Atomic::Store { .. });
                let value = if has_value {
                    self.atomic_operand(operation, 1, indirect)?
                } else {
                    self.integer(bits, 0, pos)
                };
                let primitive =
                    Primitive::AtomicStore(unless([Ordering::Acquire, Ordering::AcquireRelease]));
                Ok(self.primitive(primitive, &[address, value], Type::VOID, pos))
            }
            Atomic::Update { op, gives_new, .. } => {
                self.atomic_update(operation, op, gives_new, ordering)
            }
            Atomic::CompareExchange { .. } | Atomic::SyncCompareAndSwap { .. } => {
                self.compare_exchange(builtin, operation, indirect, ordering)
            }
            _ => {
                let value = if builtin == Atomic::TestAndSet {
                    self.builder.integer(bits, self.session.target.c.test_and_set_value.into(), pos)
                } else {
                    self.atomic_operand(operation, 1, indirect)?
                };
                let old = self.primitive(
                    operation.update(AtomicOp::Exchange, ordering),
                    &[address, value],
                    bits,
                    pos,
                );
                self.atomic_result(operation, old, indirect.then_some(2))
            }
        }
    }

    fn reinterpret(&mut self, value: ExprId, to: Type) -> ExprId {
        let is_number = |ty: Type| self.types().is_integer(ty) || self.types().is_pointer(ty);
        if is_number(to) && is_number(self.ty(value)) {
            self.convert(value, to)
        } else {
            self.builder.add(ExprKind::Reinterpret(value), to, self.pos(value))
        }
    }

    /// The object that a pointer argument points to, as bits.
    fn indirect_operand(&mut self, operation: &mut Operation<'_>, index: usize) -> Result<ExprId> {
        let pointer = self.value(operation.call.arguments[index])?;
        if !self.types().is_pointer(self.ty(pointer)) {
            return Err(self.error(self.extent(pointer), "the argument is not a pointer"));
        }
        let pointer = self.share(pointer, &mut operation.shared);
        let mut ty = operation.bits.aligned(self.types().align(operation.object));
        ty.may_alias = true;
        Ok(self.builder.add(ExprKind::Deref(pointer), ty, self.pos(pointer)))
    }

    fn atomic_operand(
        &mut self,
        operation: &mut Operation<'_>,
        index: usize,
        indirect: bool,
    ) -> Result<ExprId> {
        if indirect {
            return self.indirect_operand(operation, index);
        }
        let written = operation.call.arguments[index];
        let value = self.cast(operation.object, written, self.pos(written))?;
        Ok(self.reinterpret(value, operation.bits))
    }

    /// Gives the bits as the object's type, or stores them through the argument `destination`.
    fn atomic_result(
        &mut self,
        operation: &mut Operation<'_>,
        bits: ExprId,
        destination: Option<usize>,
    ) -> Result<ExprId> {
        let Some(index) = destination else { return Ok(self.reinterpret(bits, operation.object)) };
        let (target, pos) = (self.indirect_operand(operation, index)?, self.pos(bits));
        let store = self.store(target, bits, pos);
        self.cast(Type::VOID, store, pos)
    }

    fn atomic_update(
        &mut self,
        operation: &mut Operation<'_>,
        op: AtomicOp,
        gives_new: bool,
        ordering: Ordering,
    ) -> Result<ExprId> {
        let pos = operation.call.name.pos;
        let operand = self.cast(operation.bits, operation.call.arguments[1], pos)?;
        let operand = self.share(operand, &mut operation.shared);
        let mut value = self.primitive(
            operation.update(op, ordering),
            &[operation.address, operand],
            operation.bits,
            pos,
        );
        if gives_new {
            let plain = match op {
                AtomicOp::Add => Op::Add,
                AtomicOp::Sub => Op::Sub,
                AtomicOp::Or => Op::Or,
                AtomicOp::Xor => Op::Xor,
                _ => Op::And,
            };
            value = self.binary(plain, Flags::NONE, value, operand, pos);
            if op == AtomicOp::Nand {
                value = self.unary(Op::Not, Flags::NONE, value, pos);
            }
        }
        self.atomic_result(operation, value, None)
    }

    fn compare_exchange(
        &mut self,
        builtin: Atomic,
        operation: &mut Operation<'_>,
        indirect: bool,
        ordering: Ordering,
    ) -> Result<ExprId> {
        let pos = operation.call.name.pos;
        let writes_back = matches!(builtin, Atomic::CompareExchange { .. });
        let address = self.share(operation.address, &mut operation.shared);
        let place = self.atomic_operand(operation, 1, writes_back)?;
        let desired = self.atomic_operand(operation, 2, indirect)?;
        let [desired, expected] =
            [desired, place].map(|value| self.share(value, &mut operation.shared));
        let old = self.primitive(
            if operation.is_wide_sync {
                Primitive::WideSyncSwap
            } else {
                Primitive::CompareExchange(ordering)
            },
            &[address, expected, desired],
            operation.bits,
            pos,
        );
        if builtin == (Atomic::SyncCompareAndSwap { gives_bool: false }) {
            return self.atomic_result(operation, old, None);
        }
        let old = self.share(old, &mut operation.shared);
        let mut succeeded = self.compare(Op::Eq, false, old, expected, pos);
        if writes_back {
            let (store, no) = (self.store(place, old, pos), self.integer(Type::INT, 0, pos));
            let failure = self.sequence(store, no);
            succeeded = self.logical(false, succeeded, failure, pos);
        }
        Ok(self.convert(succeeded, Type::BOOL))
    }
}
