//! Modules go through their binary form unchanged, and are linked by a linker's rules.

use keel_ir::binary::{self, ReadError};
use keel_ir::link::{LinkError, link};
use keel_ir::text::{parse, print_module};
use keel_ir::{AliasClass, Linkage, Module, Op, Type, verify};

const EVERYTHING: &str = include_str!("everything.kir");

fn module(name: &str, text: &str) -> Module {
    let mut module = parse(format!("keel 1\n{text}").as_bytes()).unwrap();
    module.name = name.into();
    module
}

fn giving(name: &str, linkage: &str, number: u8) -> String {
    format!(
        "function @{name}() -> i32 {linkage} {{\n%result = add i32 {number}, 0\nreturn %result\n}}\n"
    )
}

#[test]
fn every_construct_survives_the_binary_form() {
    let bytes = binary::write(&parse(EVERYTHING.as_bytes()).unwrap());
    let read = binary::read(&bytes).unwrap();
    assert_eq!(print_module(&read), EVERYTHING);
    assert_eq!(binary::write(&read), bytes);
}

#[test]
fn the_binary_form_changes_only_with_its_version() {
    let bytes = binary::write(&parse(EVERYTHING.as_bytes()).unwrap());
    let numbered = format!("{:?}{:?}", Op::ALL, Type::ALL);
    let checksum = crc32fast::hash(&[&bytes, numbered.as_bytes()].concat());
    assert_eq!(
        (binary::VERSION, checksum),
        (1, 2667758864),
        "raise the version if the last release has this one"
    );
}

#[test]
fn any_damage_to_the_binary_form_is_found() {
    let bytes = binary::write(&module("a", &giving("f", "", 1)));
    for at in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[at] ^= 1;
        assert!(binary::read(&flipped).is_err() && binary::read(&bytes[..at]).is_err(), "at {at}");
    }
    assert_eq!(binary::read(b"keel 1").err(), Some(ReadError::OtherFormat));
}

#[test]
fn every_construct_is_renumbered() {
    let everything = || parse(EVERYTHING.as_bytes()).unwrap();
    let mut second = everything();
    second.top_level_asm.clear();
    // Every handle of the second then has another number.
    let mut first = second.clone();
    first.symbols.keys().for_each(|symbol| first.internalize(symbol));
    first
        .functions
        .values_mut()
        .flatten()
        .for_each(|it| it.asms.values_mut().for_each(|asm| asm.template.clear()));
    let count = second.defined_functions().count();
    let linked = link("both", vec![first, second]).unwrap();
    verify::module(&linked).unwrap();
    assert!(linked.defined_functions().count() >= 2 * count);
}

#[test]
fn a_strong_definition_prevails_and_two_are_an_error() {
    let [weak, strong] = [("weak", 1), ("", 2)]
        .map(|(linkage, number)| module(linkage, &giving("f", linkage, number)));
    let linked = link("all", vec![weak.clone(), strong.clone(), weak]).unwrap();
    assert_eq!(linked.symbols[linked.lookup("f").unwrap()].linkage, Linkage::External);
    let text = print_module(&linked);
    let body = text.split("function @f()").nth(1).and_then(|rest| rest.split('}').next());
    assert!(body.is_some_and(|body| body.contains("add i32 2, 0")), "{text}");
    assert!(matches!(
        link("all", vec![strong.clone(), strong]),
        Err(LinkError::DefinedTwice { .. })
    ));
}

#[test]
fn alias_classes_meet_only_by_their_keys() {
    let loading = |name: &str, keys: [Option<u64>; 2]| {
        let text = format!(
            "class 1 in 0\nclass 2 in 0\nfunction @{name}(%p: ptr) -> i32 {{\n%x = load i32 %p class 2\nreturn %x\n}}\n"
        );
        let mut module = module(name, &text);
        for (class, key) in (1..).map(AliasClass).zip(keys) {
            key.into_iter().for_each(|key| module.set_alias_key(class, key));
        }
        module
    };
    let modules = [
        ("a", [Some(7), Some(8)]),
        ("b", [None, Some(8)]),
        ("c", [Some(8), Some(7)]),
        ("d", [Some(8), None]),
    ];
    let linked = link("all", modules.map(|(name, keys)| loading(name, keys)).into()).unwrap();
    let class_in = |function: &keel_ir::Function| {
        let load = function.all_values().find(|&it| function[it].op == Op::Load).unwrap();
        function[load].access().class
    };
    let [a, b, c, d] = linked.defined_functions().map(class_in).collect::<Vec<_>>()[..] else {
        panic!("four functions")
    };
    assert!(a == b && !linked.classes_may_alias(a, c) && d == AliasClass::ANY);
}
