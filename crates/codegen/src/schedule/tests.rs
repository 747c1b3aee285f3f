use super::*;
use crate::mir::{Address, Anchor, SlotData};
use crate::regalloc::{Allocator, Effort};
use crate::toy::{self, Builder, LOAD, STORE, Toy, count};

/// One line of the dump.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Line {
    issue: u32,
    earliest: u32,
    delay: u32,
}

fn schedule_on(
    target: &(impl InstructionInfo + MachineModel),
    function: &mut Function,
    phase: Phase,
    selector: Option<SelectorKind>,
) -> String {
    let mut dump = String::new();
    let options = Options {
        optimize: true,
        switches: crate::Switches { selector, ..Default::default() },
        ..Options::default()
    };
    Scheduler::default().run(function, target, phase, &options, Some(("test", &mut dump)));
    dump
}

/// Ends the block and schedules the function. Gives the dump's line for each of the first block's
/// instructions but its terminator, in source order.
fn lines(mut builder: Builder, selector: SelectorKind) -> Vec<Line> {
    builder.end(1.0, &[]);
    let mut function = builder.function;
    let dump = schedule_on(&Toy, &mut function, Phase::Before, Some(selector));
    let parse = |line: &str| {
        let mut numbers = line.split_whitespace().map(|word| word.parse().unwrap());
        let mut next = || numbers.next().unwrap();
        Line { issue: next(), earliest: next(), delay: next() }
    };
    let parsed = dump.lines().filter(|line| !line.starts_with(';')).map(parse);
    let first_block =
        function.insts(crate::mir::Block::ENTRY).iter().map(|inst| inst.operand_range().start);
    let mut lines: Vec<_> = first_block.zip(parsed).collect();
    lines.pop();
    lines.sort_by_key(|line| line.0);
    lines.into_iter().map(|line| line.1).collect()
}

fn issues(lines: &[Line]) -> Vec<u32> {
    lines.iter().map(|line| line.issue).collect()
}

#[test]
fn independent_work_fills_the_latency_of_a_load() {
    let block = || {
        let mut builder = Builder::default();
        let loaded = builder.value(4, &[]);
        builder.value(1, &[loaded]);
        (0..3).for_each(|_| _ = builder.value(1, &[]));
        builder
    };
    assert_eq!(issues(&lines(block(), SelectorKind::Source)), [0, 4, 5, 6, 7]);
    assert_eq!(issues(&lines(block(), SelectorKind::Latency)), [0, 4, 1, 2, 3]);
}

#[test]
fn the_head_of_a_long_chain_issues_first() {
    let mut builder = Builder::default();
    builder.value(1, &[]);
    let latencies = [3, 2, 5, 7];
    latencies
        .iter()
        .fold(None, |input: Option<Reg>, &latency| Some(builder.value(latency, input.as_slice())));
    let lines = lines(builder, SelectorKind::Latency);
    assert_eq!(lines[0], Line { issue: 1, earliest: 0, delay: 1 });
    for link in 0..4 {
        let sum = |part: &[u8]| part.iter().map(|&latency| u32::from(latency)).sum::<u32>();
        // Nothing uses the last link, so only its execution time counts.
        let (earliest, delay) = (sum(&latencies[..link]), sum(&latencies[link..3]) + 1);
        assert_eq!(lines[link + 1], Line { issue: earliest, earliest, delay });
    }
}

#[test]
fn a_slow_early_operand_sets_the_earliest_time() {
    let mut builder = Builder::default();
    let (slow, fast) = (builder.value(9, &[]), builder.value(1, &[]));
    builder.value(1, &[slow, fast]);
    let lines = lines(builder, SelectorKind::Source);
    assert_eq!((issues(&lines), lines[2].earliest), (vec![0, 1, 9], 9));
}

#[test]
fn a_root_that_a_later_block_uses_has_its_full_latency() {
    let mut builder = Builder::default();
    let (_unused, used) = (builder.value(6, &[]), builder.value(6, &[]));
    builder.end(1.0, &[1]);
    builder.observe(used);
    let lines = lines(builder, SelectorKind::Latency);
    assert_eq!((lines[0].delay, lines[1].delay, issues(&lines)), (1, 6, vec![1, 0]));
}

#[test]
fn projections_and_keep_alives_take_no_time() {
    let mut builder = Builder::default();
    let (produced, projected) = (builder.value(5, &[]), builder.reg());
    builder.function.code.push_copy(projected, produced, 8);
    builder.function.code.push(Inst::shared(Opcode::KEEP_ALIVE), &[Operand::read(produced)]);
    builder.value(1, &[]);
    builder.value(1, &[projected]);
    let lines = lines(builder, SelectorKind::Source);
    assert_eq!((lines[0].delay, lines[2].earliest), (6, 1));
    assert_eq!((lines[3].issue, lines[4].earliest, lines[4].issue), (1, 5, 5));
}

#[test]
fn issue_width_and_units_limit_each_cycle() {
    /// Two at a time, and one unit that a slow instruction keeps for three cycles.
    struct Wide;
    impl MachineModel for Wide {
        fn issue_width(&self) -> u32 {
            2
        }
        fn units(&self) -> &[u8] {
            &[4, 1]
        }
        fn timing(&self, inst: &Inst) -> Timing {
            if inst.condition > 1 {
                Timing { unit: 1, execution_time: 3, latency: 3 }
            } else {
                Timing::default()
            }
        }
    }
    let mut builder = Builder::default();
    [3, 3, 1, 1, 1, 1].into_iter().for_each(|latency| _ = builder.value(latency, &[]));
    builder.end(1.0, &[]);
    let function = builder.function;
    let (operands, slots, virtual_regs) =
        (&function.code.operands[..], &function.slots, &function.virtual_regs[..]);
    let reads = &vec![0; function.reg_count()];
    let context = Context {
        isa: &Toy,
        model: &Wide,
        phase: Phase::Before,
        operands,
        slots,
        virtual_regs,
        reads,
    };
    let mut scheduler = Scheduler::default();
    scheduler.state.graph.build(&context, &function.code.insts);
    scheduler.list(&context, &function.code.insts, &mut *selectors::create(&SelectorKind::Latency));
    let issues: Vec<_> = (0..6).filter_map(|node| scheduler.state.issued(node)).collect();
    assert_eq!(issues, [0, 3, 0, 1, 1, 2]);
}

#[test]
fn a_load_passes_only_the_stores_that_miss_it() {
    for (offset, load_issue) in [(8, 0), (4, 3)] {
        let mut builder = Builder::default();
        let slot = Anchor::Slot(builder.function.slots.push(SlotData::new(16, 8)));
        let (stored, loaded) = (builder.value(2, &[]), builder.reg());
        builder
            .function
            .code
            .push(toy::access(STORE, Address::at(slot, 0)), &[Operand::read(stored)]);
        let mut load = toy::access(LOAD, Address::at(slot, offset));
        load.condition = 9;
        builder.function.code.push(load, &[Operand::write(loaded)]);
        builder.value(1, &[loaded]);
        assert_eq!(lines(builder, SelectorKind::Latency)[2].issue, load_issue);
    }
}

#[test]
fn any_legal_schedule_keeps_the_meaning() {
    let mut changed = 0;
    for seed in 0..1500 {
        let mut function = toy::random_function(seed);
        let before = toy::interpret(&function);
        let kinds = [
            None,
            Some(SelectorKind::Pressure),
            Some(SelectorKind::Random(seed)),
            Some(SelectorKind::Random(!seed)),
        ];
        let selector = kinds[seed as usize % kinds.len()].clone();
        let order = |function: &Function| {
            function.code.insts.iter().map(Inst::operand_range).collect::<Vec<_>>()
        };
        let source_order = order(&function);
        schedule_on(&Toy, &mut function, Phase::Before, selector.clone());
        changed += usize::from(order(&function) != source_order);
        Allocator::default().run(&mut function, &Toy, Effort::Full, true).unwrap();
        schedule_on(&Toy, &mut function, Phase::After, selector);
        assert_eq!(toy::interpret(&function), before, "seed {seed}");
    }
    assert!(changed > 1000);
}

/// `terms` independent loads, each multiplied and added to a sum.
fn dot_product(terms: usize) -> Function {
    let mut builder = Builder::default();
    let (factor, mut sum) = (builder.value(1, &[]), builder.value(1, &[]));
    for _ in 0..terms {
        let loaded = builder.value(4, &[]);
        let product = builder.value(3, &[loaded, factor]);
        sum = builder.value(1, &[sum, product]);
    }
    builder.observe(sum);
    builder.end(1.0, &[]);
    builder.function
}

#[test]
fn hiding_latency_adds_no_spills() {
    let run = |selector: Option<SelectorKind>| {
        let mut function = dot_product(64);
        let dump = schedule_on(&Toy, &mut function, Phase::Before, selector.clone());
        let cycles: u32 =
            dump.lines().last().unwrap().split_whitespace().next().unwrap().parse().unwrap();
        Allocator::default().run(&mut function, &Toy, Effort::Full, true).unwrap();
        (count(&function, STORE)[0], cycles)
    };
    let (pressure_spills, pressure_cycles) = run(Some(SelectorKind::Pressure));
    for selector in [None, Some(SelectorKind::Latency)] {
        let (spills, cycles) = run(selector);
        assert!(
            spills <= pressure_spills && cycles < pressure_cycles,
            "{spills} spills in {cycles} cycles"
        );
    }
    assert!(run(Some(SelectorKind::Random(1))).0 > pressure_spills);
}

#[test]
fn the_pressure_selector_finishes_one_term_before_it_starts_another() {
    let mut builder = Builder::default();
    let loads: Vec<_> = (0..20).map(|_| builder.value(4, &[])).collect();
    let sum =
        loads.iter().fold(builder.value(1, &[]), |sum, &loaded| builder.value(1, &[sum, loaded]));
    builder.observe(sum);
    builder.end(1.0, &[]);
    let spills = |selector: Option<SelectorKind>| {
        let mut function = builder.function.clone();
        schedule_on(&Toy, &mut function, Phase::Before, selector.clone());
        Allocator::default().run(&mut function, &Toy, Effort::Full, true).unwrap();
        count(&function, STORE)[0]
    };
    assert!(spills(Some(SelectorKind::Source)) > 10);
    assert_eq!((spills(Some(SelectorKind::Pressure)), spills(None)), (0, 0));
}

#[test]
fn a_huge_block_is_scheduled_the_same_every_time() {
    let run = || schedule_on(&Toy, &mut dot_product(17_000), Phase::Before, None);
    assert!(run() == run());
}
