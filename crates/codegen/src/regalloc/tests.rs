use fastrand::Rng;

use super::min_cut::MinCut;
use super::*;
use crate::mir::{Opcode, Operand, Reg, Traits};
use crate::toy::{self, Builder, LOAD, MIX, STORE, Toy, count};

fn allocated(mut function: Function) -> Function {
    let before = toy::interpret(&function);
    Allocator::default().run(&mut function, &Toy, Effort::Full, true).unwrap();
    assert_eq!(toy::interpret(&function), before);
    function
}

#[test]
fn random_functions_keep_their_meaning() {
    let mut allocator = Allocator::default();
    for seed in 0..3000 {
        let mut function = toy::random_function(seed);
        let before = toy::interpret(&function);
        let effort = if seed % 5 == 0 { Effort::Quick } else { Effort::Full };
        if let Err(error) = allocator.run(&mut function, &Toy, effort, true) {
            panic!("seed {seed}: {error}");
        }
        assert!(function.code.operands.iter().all(|operand| !operand.reg().is_virtual()));
        assert_eq!(toy::interpret(&function), before, "seed {seed}");
    }
}

#[test]
fn the_checker_refuses_every_damage_that_changes_the_meaning() {
    let mut harmful = 0;
    for seed in 0..1000 {
        let (mut function, mut rng) = (toy::random_function(seed), Rng::with_seed(seed));
        let before = toy::interpret(&function);
        let mut allocator = Allocator::default();
        allocator.allocate(&mut function, &Toy, Effort::Full).unwrap();
        let Allocation { places, edits } = &mut allocator.allocation;
        let victim = rng.usize(..places.len());
        if rng.bool() && !edits.is_empty() {
            edits.remove(rng.usize(..edits.len()));
        } else if let Place::Reg(register) = &mut places[victim] {
            register.0 ^= 1;
        }
        let verdict = check::check(&function, &Toy, &allocator.allocation);
        rewrite::rewrite(&mut function, &Toy, &allocator.allocation, &mut allocator.spare_code);
        if toy::interpret(&function) != before {
            harmful += 1;
            assert!(verdict.is_err(), "seed {seed}");
        }
    }
    assert!(harmful > 300, "only {harmful} of the damages did harm");
}

#[test]
fn the_cut_is_the_best_of_all_choices() {
    let mut cut = MinCut::default();
    for seed in 0..500 {
        let mut rng = Rng::with_seed(seed);
        let nodes = rng.u32(1..10);
        let gains: Vec<_> = (0..nodes).map(|_| rng.i64(-9..10) * rng.i64(0..2)).collect();
        let edge = |_| (rng.u32(..nodes), rng.u32(..nodes), rng.i64(0..8), rng.i64(0..8));
        let edges: Vec<_> = (0..2 * nodes).map(edge).collect();
        let gain_of = |set: u32| {
            let has = |node: u32| set >> node & 1 != 0;
            let cost = |&(a, b, only_a, only_b)| {
                i64::from(has(a) && !has(b)) * only_a + i64::from(has(b) && !has(a)) * only_b
            };
            (0..nodes).filter(|&node| has(node)).map(|node| gains[node as usize]).sum::<i64>()
                - edges.iter().map(cost).sum::<i64>()
        };
        cut.reset(nodes as usize);
        (0..).zip(&gains).for_each(|(node, &gain)| cut.add_gain(node, gain));
        edges.iter().for_each(|&(a, b, only_a, only_b)| cut.add_edge(a, b, only_a, only_b));
        let best = (0..1 << nodes).map(gain_of).max().unwrap();
        assert_eq!(cut.solve(), best, "seed {seed}");
        assert_eq!(
            gain_of((0..nodes).map(|node| u32::from(cut.is_chosen(node)) << node).sum()),
            best
        );
    }
}

/// A hot loop (blocks 1, 3, 4 and 5) with a rare call (block 2), and five values live throughout.
fn loop_with_cold_call(changes_values: bool) -> Function {
    let mut builder = Builder::default();
    let values: Vec<Reg> = (0..5).map(|_| builder.value(1, &[])).collect();
    builder.end(1.0, &[1]);
    for &value in &values {
        match changes_values {
            true => _ = builder.mix(Traits::TIED, &[Operand::write(value), Operand::read(value)]),
            false => builder.observe(value),
        }
    }
    builder.end(1000.0, &[2, 3]);
    builder.call();
    builder.end(10.0, &[4]);
    builder.end(990.0, &[4]);
    builder.end(1000.0, &[5, 6]);
    builder.end(999.0, &[1]);
    values.iter().for_each(|&value| builder.observe(value));
    builder.end(1.0, &[]);
    builder.function
}

#[test]
fn values_leave_their_registers_only_around_a_cold_call() {
    let function = allocated(loop_with_cold_call(true));
    // Two of the five have the callee-saved registers.
    assert_eq!(count(&function, STORE), [0, 0, 3, 0, 0, 0, 0]);
    assert_eq!(count(&function, LOAD), [0, 0, 3, 0, 0, 0, 0]);
    assert_eq!(count(&function, Opcode::COPY), [0; 7]);
}

#[test]
fn a_value_that_never_changes_is_stored_once_where_it_is_colder() {
    let function = allocated(loop_with_cold_call(false));
    assert_eq!(count(&function, STORE), [3, 0, 0, 0, 0, 0, 0]);
    assert_eq!(count(&function, LOAD), [0, 0, 3, 0, 0, 0, 0]);
}

#[test]
fn a_rare_call_is_not_worth_a_callee_saved_register() {
    for (frequency, spills) in [(0.01, 1), (0.99, 0)] {
        let mut builder = Builder::default();
        let value = builder.value(1, &[]);
        builder.end(1.0, &[1, 2]);
        builder.call();
        builder.end(frequency, &[3]);
        builder.end(1.0 - frequency, &[3]);
        builder.observe(value);
        builder.end(1.0, &[]);
        assert_eq!(count(&allocated(builder.function), STORE), [0, spills, 0, 0]);
    }
}

#[test]
fn constants_are_recomputed_and_reloads_are_folded() {
    let mut builder = Builder::default();
    let constant = builder.function.new_reg(crate::mir::RegClass::Float, 8);
    let variable = builder.function.new_reg(crate::mir::RegClass::Float, 8);
    builder.mix(Traits::REMATERIALIZABLE, &[Operand::write(constant)]);
    builder.mix(Traits::empty(), &[Operand::write(variable)]);
    builder.call();
    builder.mix(Traits::ORDERED, &[Operand::read(constant), Operand::read(variable)]);
    builder.end(1.0, &[]);
    let function = allocated(builder.function);
    let opcodes: Vec<_> = function.code.insts.iter().map(|inst| inst.opcode).collect();
    assert_eq!(opcodes, [MIX, STORE, MIX, MIX, MIX, MIX]);
    assert!(
        function.code.insts[3].is(Traits::REMATERIALIZABLE)
            && function.code.insts[4].is(Traits::LOADS)
    );
}

#[test]
fn values_that_are_never_live_together_share_a_slot() {
    let mut builder = Builder::default();
    for _ in 0..10 {
        let value = builder.function.new_reg(crate::mir::RegClass::Float, 8);
        builder.mix(Traits::empty(), &[Operand::write(value)]);
        builder.call();
        builder.observe(value);
    }
    builder.end(1.0, &[]);
    let function = allocated(builder.function);
    assert_eq!((count(&function, STORE)[0], function.slots.len()), (10, 1));
}

#[test]
fn copies_and_tied_operands_cost_no_moves() {
    let mut builder = Builder::default();
    let (mut sum, variable) = (builder.value(1, &[]), builder.reg());
    builder.function.code.push_copy(variable, sum, 8);
    builder.end(1.0, &[1]);
    sum = variable;
    for _ in 0..4 {
        let (term, next) = (builder.value(1, &[]), builder.reg());
        builder.mix(
            Traits::TIED | Traits::COMMUTES,
            &[Operand::write(next), Operand::read(term), Operand::read(sum)],
        );
        sum = next;
    }
    builder.end(10.0, &[2, 3]);
    builder.function.code.push_copy(variable, sum, 8);
    builder.end(9.0, &[1]);
    builder.observe(sum);
    builder.end(1.0, &[]);
    assert_eq!(count(&allocated(builder.function), Opcode::COPY), [0; 4]);
}
