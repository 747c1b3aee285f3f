use crate::{Condition, Rule};

fn guard(text: &str) -> Option<Condition> {
    format!("r: (add (add x #c) #d) if {text} => x").parse::<Rule>().unwrap().guard
}

#[test]
fn operators_bind_as_in_rust() {
    for (bare, grouped) in [
        ("c & d == 0 && c < d", "((c & d) == 0) && (c < d)"),
        ("c | d ^ uc & ud << 1 + c * d > 0", "(c | (d ^ (uc & (ud << (1 + (c * d)))))) > 0"),
        ("c - d -1 <= ~c >> 1", "((c - d) - 1) <= ((~c) >> 1)"),
    ] {
        assert_eq!(guard(bare), guard(grouped), "{bare}");
    }
}

#[test]
fn a_malformed_rule_is_refused_with_the_cause() {
    for (line, message) in [
        ("r: (plus x y) => x", "there is no operation `plus`"),
        ("r: (add.fast x y) => x", "there is no flag `fast`"),
        ("r: (add x) => x", "`add` does not take 1 operands"),
        ("r: (add x #x) => x", "`x` names both a value and a constant"),
        ("r: (add x #c) => c", "the pattern names no value `c`"),
        ("r: (add x #c) => {d}", "the pattern names no constant `d`"),
        ("r: (add x #c) if c => x", "a number stands where a condition must"),
        ("r: (add x #c) if even(c) => x", "there is no function `even`"),
        ("r: (add x #c) if c.abs() > 1 => x", "a number stands where a condition must"),
        ("r: (add x #c) => (zext {c})", "no operand of `zext` shows its type"),
        ("r: (add x y) => x y", "expected the end of the rule at `y`"),
    ] {
        assert_eq!(line.parse::<Rule>().unwrap_err(), message);
    }
}
