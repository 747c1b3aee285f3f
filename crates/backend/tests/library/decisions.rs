//! An embedder's own costs and schedules, and the remarks that show their effect.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use keel_backend::ir::{Cost, CostOverrides, Node, Op, RemarkKind};
use keel_backend::{Candidate, CustomSelector, Jit, Level, Machine, SelectorKind};

use crate::{call, module, options};

const PROGRAM: &str = "function @cube(%x: i64) -> i64 {
    %square = mul i64 %x, %x
    %cube = mul i64 %square, %x
    return %cube
}
function @f(%x: i64) -> i64 {
    %y = call @cube(%x: i64) -> i64
    %a = xor i64 %x, 1
    %b = add i64 %y, 5
    %z = sub i64 %b, %a
    return %z
}";

#[derive(Debug)]
struct HugeProducts;

impl CostOverrides for HugeProducts {
    fn node(&self, node: &Node) -> Option<Cost> {
        (node.op == Op::Mul).then_some(Cost::new(3, 5000))
    }
}

#[test]
fn costs_change_what_is_inlined() {
    let verdict = |machine| {
        let mut options = options(Level::Speed);
        options.optimizer.remarks = true;
        let mut jit = Jit::for_machine(machine, options).unwrap();
        let remarks = jit.add(&mut module(PROGRAM)).unwrap().report.remarks;
        assert_eq!(call(&jit, "f", 4), 64);
        remarks.iter().find(|remark| remark.pass == "inline").map(|remark| remark.kind)
    };
    let host = Machine::host().unwrap();
    assert_eq!(verdict(host.clone()), Some(RemarkKind::Optimized));
    assert_eq!(verdict(host.overriding_costs(HugeProducts)), Some(RemarkKind::Missed));
}

#[derive(Debug, Default)]
struct LastFirst {
    choices: AtomicUsize,
}

impl CustomSelector for LastFirst {
    fn pick(&self, ready: &[Candidate]) -> usize {
        self.choices.fetch_add(usize::from(ready.len() > 1), Ordering::Relaxed);
        ready.len() - 1
    }
}

#[test]
fn a_selector_orders_the_instructions() {
    let (selector, mut options) = (Arc::new(LastFirst::default()), options(Level::Speed));
    let compile = |options: &_| {
        keel_backend::compile(&mut module(PROGRAM), &Machine::host().unwrap(), options)
    };
    let usual = compile(&options).unwrap().bytes;
    options.generator.selector = Some(SelectorKind::Custom(selector.clone()));
    assert_ne!(compile(&options).unwrap().bytes, usual);
    assert!(selector.choices.load(Ordering::Relaxed) > 0);

    let mut jit = Jit::new(options).unwrap();
    jit.add(&mut module(PROGRAM)).unwrap();
    assert_eq!(call(&jit, "f", 4), 64);
}

#[test]
fn a_jit_compiles_later_modules_at_a_new_level() {
    let mut options = options(Level::None);
    options.optimizer.remarks = true;
    let mut jit = Jit::new(options).unwrap();
    let inlines = |jit: &mut Jit| {
        let added = jit.add(&mut module(PROGRAM)).unwrap();
        assert_eq!(call(jit, "f", 4), 64);
        jit.free(added.unit).unwrap();
        let mut remarks = added.report.remarks.iter();
        remarks.any(|remark| remark.pass == "inline" && remark.kind == RemarkKind::Optimized)
    };
    assert!(!inlines(&mut jit));
    jit.options_mut().optimizer.level = Level::Speed;
    assert!(inlines(&mut jit));
}

#[test]
fn a_function_may_name_options_of_the_optimizer_alone() {
    let compile = |options: &_| {
        let mut module = module(PROGRAM);
        let symbol = module.lookup("f").unwrap();
        module.symbols[symbol].attributes.options = Some("plain".into());
        keel_backend::compile(&mut module, &Machine::host().unwrap(), options).map(|it| it.bytes)
    };
    assert!(compile(&options(Level::Speed)).is_err());
    let naming = |level| {
        let mut all = options(Level::Speed);
        all.optimizer.named.push(("plain".into(), options(level).optimizer));
        compile(&all).unwrap()
    };
    let mut whole = options(Level::Speed);
    whole.named.push(("plain".into(), options(Level::None)));
    assert_eq!(naming(Level::None), compile(&whole).unwrap());
    assert_ne!(naming(Level::None), naming(Level::Speed));
}
