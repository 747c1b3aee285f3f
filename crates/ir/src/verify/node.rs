//! The rules of a single node: its types, and the handles in its data. Its operands exist.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{Check, require};
use crate::shape::{Family, Place, Shape};
use crate::{
    AggregateId, Arity, AsmRole, ExtentKind, Fault, Function, Module, Node, Op, Ordering, Param,
    SignatureId, SizeQuery, SymbolKind, Type, Value,
};

pub(super) fn check(module: &Module, function: &Function, value: Value) -> Check {
    let node = &function[value];
    if matches!(node.op, Op::Instruction | Op::EffectInstruction) {
        check_instruction(module, function, value)?;
    } else if node.op == Op::Check {
        check_subjects(function, node.data, function.operands(value))?;
    } else if node.op.arity() == Arity::List {
        let (wanted, result) = listed_types(module, function, node)?;
        check_types(function, node, function.operands(value), wanted.into_iter(), result)?;
    } else {
        check_shape(function, node)?;
    }
    check_data(module, function, node)
}

fn check_types(
    function: &Function,
    node: &Node,
    given: &[Value],
    wanted: impl ExactSizeIterator<Item = Type>,
    result: Type,
) -> Check {
    let name = node.op.name();
    require!(given.len() == wanted.len(), "this {name} takes {} operands", wanted.len());
    for (number, (&operand, wanted)) in (1..).zip(given.iter().zip(wanted)) {
        let ty = function.ty(operand);
        require!(ty == wanted, "operand {number} of {name} has type {ty}, not {wanted}");
    }
    require!(node.ty == result, "this {name} gives {result}, not {}", node.ty);
    Ok(())
}

/// The types of a node with a fixed number of operands, which need not be in the function yet.
pub(crate) fn check_shape(function: &Function, node: &Node) -> Check {
    let shape = Shape::of(node.op).ok_or_else(|| format!("{} is out of place", node.op.name()))?;
    let own = shape.own_type(function, node);
    require!(shape.family.contains(own), "{} does not apply to {own}", node.op.name());
    if node.op.has_lanes() {
        check_lanes(node, own)?;
    }
    let mut result = shape.result.given(own, node);
    if let Place::Converted(family) = shape.result {
        result = node.ty;
        let widths_fit = match node.op {
            Op::ZeroExtend | Op::SignExtend => own.bits() < result.bits(),
            Op::Truncate => own.bits() > result.bits(),
            Op::Bitcast if own.is_vector() || result.is_vector() => {
                own.bits() == 64
                    && result.bits() == 64
                    && own.is_lane() != result.is_lane()
                    && own != Type::Ptr
                    && result != Type::Ptr
            }
            Op::Bitcast => own.bits() == result.bits() && own.is_int() != result.is_int(),
            _ => own != result,
        };
        require!(
            family.contains(result) && widths_fit,
            "{} cannot turn {own} into {result}",
            node.op.name()
        );
    }
    let wanted = shape.operands.iter().map(|place| place.given(own, node));
    check_types(function, node, node.args(), wanted, result)
}

/// The operands of a check, whose `data` this is.
pub(crate) fn check_subjects(function: &Function, data: u32, operands: &[Value]) -> Check {
    let fault = Fault::from_data(data).ok_or("a check cannot look for this fault")?;
    let types: SmallVec<[Type; 5]> = operands.iter().map(|&it| function.ty(it)).collect();
    let [Type::Ptr, Type::Ptr, subjects @ ..] = &types[..] else {
        return Err("a check begins with two pointers".to_owned());
    };
    require!(fault.takes(subjects), "the subjects of the check do not fit its fault");
    let size = operands.last().and_then(|&size| function.as_signed(size));
    require!(fault != Fault::NoRoom || size >= Some(0), "the size of the room is no constant");
    Ok(())
}

fn check_lanes(node: &Node, vector: Type) -> Check {
    let (lanes, name) = (node.lanes(), node.op.name());
    require!(lanes.ty.is_lane(), "a vector has no lanes of type {}", lanes.ty);
    require!(
        lanes.result(node.op).is_some(),
        "{name} cannot apply {} to lanes of type {}",
        lanes.op.name(),
        lanes.ty
    );
    let choices = match node.op {
        Op::ExtractLane | Op::InsertLane => lanes.count(vector),
        Op::Half => 2,
        _ => 1,
    };
    require!(usize::from(lanes.index) < choices, "the index {} is too large", lanes.index);
    require!(node.ty.bits() > 0, "{name} does not apply to {vector}");
    Ok(())
}

/// Only the target knows which operands an instruction takes.
fn check_instruction(module: &Module, function: &Function, value: Value) -> Check {
    let node = &function[value];
    let instruction = module.instructions.get_index(node.data as usize);
    let instruction = instruction.ok_or("the instruction does not exist")?;
    let operands = function.instruction_operands(value);
    let types = operands.iter().map(|&operand| function.ty(operand));
    for ty in types.chain(instruction.results.iter().copied()) {
        require!(Family::Storable.contains(ty), "an instruction cannot take or give {ty}");
    }
    let padding = &function.operands(value)[operands.len()..];
    require!(
        padding.iter().all(|&pad| node.op == Op::Instruction && function[pad].op == Op::Undefined),
        "an instruction cannot take bool"
    );
    require!(node.ty == instruction.node_type(), "the instruction does not give {}", node.ty);
    require!(
        node.op != Op::Instruction || instruction.results.len() == 1,
        "an instruction without effects has one result"
    );
    Ok(())
}

fn listed_types(
    module: &Module,
    function: &Function,
    node: &Node,
) -> Result<(SmallVec<[Type; 16]>, Type), String> {
    match node.op {
        Op::Call => {
            check_signature(module, node.signature())?;
            let signature = module.signature(node.signature());
            let params = signature.params.iter().map(|param| param.ty());
            Ok(([Type::Ptr].into_iter().chain(params).collect(), signature.call_type()))
        }
        Op::InlineAsm => {
            let asm = function.asms.get(node.asm()).ok_or("the asm statement does not exist")?;
            let inputs = asm.operands.iter().filter_map(|operand| match operand.role {
                AsmRole::Output => None,
                AsmRole::Memory => Some(Type::Ptr),
                AsmRole::Input | AsmRole::InOut => Some(operand.ty),
            });
            Ok((
                inputs.collect(),
                asm.result_types().reduce(|_, _| Type::Tuple).unwrap_or(Type::Void),
            ))
        }
        _ => {
            let results = &module.signature(function.signature).results;
            Ok((results.iter().map(|result| result.ty).collect(), Type::Void))
        }
    }
}

fn check_data(module: &Module, function: &Function, node: &Node) -> Check {
    match node.op {
        Op::ThreadLocalAddress => {
            let kind = module.symbols.get(node.symbol()).map(|symbol| symbol.kind);
            require!(kind == Some(SymbolKind::ThreadLocal), "the symbol is not thread-local");
        }
        Op::Project => {
            let (tuple, index) = (&function[node.arg(0)], node.data as usize);
            let ty = match tuple.op {
                Op::Call => {
                    module.signature(tuple.signature()).results.get(index).map(|result| result.ty)
                }
                Op::InlineAsm => function.asms[tuple.asm()].result_types().nth(index),
                Op::EffectInstruction => module.instruction(tuple).results.get(index).copied(),
                _ => None,
            };
            require!(ty == Some(node.ty), "there is no result {index} of type {}", node.ty);
        }
        Op::Load | Op::Store => {
            let access = node.access();
            let ty = if node.op == Op::Load { node.ty } else { function.ty(node.arg(1)) };
            require!(
                access.offset.checked_add_unsigned(ty.bytes()).is_some(),
                "the offset is too large"
            );
            require!(
                ty != Type::F80 && !ty.is_vector() || access.ordering == Ordering::NotAtomic,
                "a value of type {ty} cannot be accessed atomically"
            );
            require!(
                usize::from(access.class.0) <= module.classes().len(),
                "the alias class does not exist"
            );
            require!(
                access.scope.group <= function.restrict_groups,
                "the restrict group does not exist"
            );
        }
        Op::AtomicUpdate | Op::CompareExchange | Op::Fence => {
            require!(
                node.access().ordering != Ordering::NotAtomic,
                "{} needs an ordering",
                node.op.name()
            );
        }
        Op::LifetimeStart | Op::LifetimeEnd => {
            require!(function.slots.is_valid(node.slot()), "the slot does not exist");
        }
        Op::Alloca => {
            require!(node.data.is_power_of_two(), "the alignment is no power of two");
        }
        Op::VaArg => {
            check_aggregate(module, node.aggregate())?;
        }
        Op::VaStart => {
            require!(
                module.signature(function.signature).fixed_params.is_some(),
                "the function is not variadic"
            );
        }
        Op::ObjectSize => {
            require!(node.data <= SizeQuery::LARGEST_DATA, "the mode is above 7");
        }
        Op::Extent => {
            require!(ExtentKind::from_data(node.data).is_some(), "'member' is above 3");
        }
        Op::Prefetch => {
            require!(node.data <= 7, "the hint is above 7");
        }
        _ => {}
    }
    Ok(())
}

/// The message continues a sentence about an operand.
pub(super) fn check_leaf(module: &Module, function: &Function, node: &Node) -> Check {
    let exists = match node.op {
        Op::SymbolAddress => module.symbols.is_valid(node.symbol()),
        Op::SlotAddress => function.slots.is_valid(node.slot()),
        Op::LabelAddress => function.labels.is_valid(node.label()),
        Op::WideConstant => (node.data as usize) < function.wide_constants.len(),
        Op::Constant if node.ty == Type::V256 => false,
        _ => Family::AnyValue.contains(node.ty),
    };
    require!(exists, "is a {} that does not exist", node.op.name());
    require!(
        node.op != Op::SymbolAddress
            || module.symbols[node.symbol()].kind != SymbolKind::ThreadLocal,
        "is thread-local, and needs tls_address"
    );
    Ok(())
}

pub(crate) fn check_signature(module: &Module, id: SignatureId) -> Check {
    require!(id.index() < module.signatures().len(), "the signature does not exist");
    let signature = module.signature(id);
    let params = signature.params.iter().map(|param| param.ty());
    for ty in params.chain(signature.results.iter().map(|result| result.ty)) {
        require!(Family::Storable.contains(ty), "a signature cannot hold {ty}");
    }
    for (index, &param) in signature.params.iter().enumerate() {
        if let Param::Aggregate(aggregate) | Param::AggregateResult(aggregate) = param {
            check_aggregate(module, aggregate)?;
        }
        require!(
            !matches!(param, Param::AggregateResult(_))
                || index == 0 && signature.results.is_empty(),
            "an aggregate result comes first, and is the only result"
        );
    }
    let fixed = signature.fixed_params.unwrap_or(0) as usize;
    require!(fixed <= signature.params.len(), "the signature lacks some of its fixed parameters");
    Ok(())
}

fn check_aggregate(module: &Module, id: AggregateId) -> Check {
    let aggregate = module.aggregates.get(id).ok_or("the aggregate does not exist")?;
    require!(aggregate.align.is_power_of_two(), "the alignment of {id} is no power of two");
    for field in &aggregate.fields {
        let fits = field.offset.saturating_add(field.ty.bytes()) <= aggregate.size;
        require!(
            fits && Family::Storable.contains(field.ty),
            "{id} has no room for a field of type {} at offset {}",
            field.ty,
            field.offset
        );
    }
    Ok(())
}
