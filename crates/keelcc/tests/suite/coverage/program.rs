//! Random programs of every kind of statement, whose lines break in random places.

use std::fmt::Write;

use fastrand::Rng;

use crate::support::pick;

const FUNCTIONS: usize = 12;
const DEEPEST_STATEMENT: u32 = 3;
const DEEPEST_CONDITION: u32 = 2;

/// Each operand is new to the compiler, so that it cannot fold what is around it.
const PRELUDE: &str = "#include <stdlib.h>
static unsigned seed = 1, sum, table[8];
static unsigned fuel = 4000;
static unsigned next(void) {
    seed = seed * 1103515245 + 12345;
    return seed >> 16;
}
static unsigned mix(unsigned a, unsigned b) {
    if (!--fuel)
        exit(0);
    return a * 31 + b + next();
}
#define TWICE(x, y) do { sum += x; if (next() & 1) b ^= y; } while (0)
";

struct Writer {
    rng: Rng,
    text: String,
    function: usize,
    returns_value: bool,
    names: u32,
    loops: u32,
    can_break: bool,
    /// The labels that come later in the blocks that are open.
    labels: Vec<u32>,
}

pub fn generate(seed: u64) -> String {
    let mut writer = Writer {
        rng: Rng::with_seed(seed),
        text: PRELUDE.to_owned(),
        function: 0,
        returns_value: false,
        names: 0,
        loops: 0,
        can_break: false,
        labels: Vec::new(),
    };
    (0..FUNCTIONS).for_each(|number| writer.function(number));
    writer.text += "int main(void) {\n    for (int i = 0; i < 9; i++) {\n";
    for number in 1..FUNCTIONS {
        let _ = writeln!(writer.text, "        f{number}(next(), i);");
    }
    writer.text + "    }\n}\n"
}

impl Writer {
    fn gap(&mut self) -> &'static str {
        if self.rng.u8(..5) == 0 { "\n" } else { " " }
    }

    fn line(&mut self, text: &str) {
        self.text += text;
        self.text += if self.rng.u8(..8) == 0 { " " } else { "\n" };
    }

    fn name(&mut self) -> u32 {
        self.names += 1;
        self.names
    }

    fn function(&mut self, number: usize) {
        (self.function, self.returns_value) = (number, number.is_multiple_of(2));
        let result = if self.returns_value { "unsigned" } else { "void" };
        let linkage = pick(&mut self.rng, &["", "static "]);
        self.line(&format!("\n{linkage}{result} f{number}(unsigned a, unsigned b) {{"));
        self.statements(0);
        if self.returns_value {
            self.return_statement();
        }
        self.text += "}\n";
    }

    fn value(&mut self, depth: u32) -> String {
        let [before, after] = [self.gap(), self.gap()];
        match self.rng.u8(..if depth < DEEPEST_CONDITION { 9 } else { 4 }) {
            0 => "next()".into(),
            1 => format!("table[a %{after}7]"),
            2 => format!("b{before}*{after}sum"),
            3 => format!("b{before}/{after}3"),
            4 | 5 => format!(
                "mix({},{after}{})",
                self.value(depth + 1),
                pick(&mut self.rng, &["a", "b"])
            ),
            6 if self.function > 0 => {
                format!(
                    "f{}(b,{after}{})",
                    self.rng.usize(..self.function) & !1,
                    self.value(depth + 1)
                )
            }
            _ => {
                let (condition, then) = (self.condition(depth + 1), self.value(depth + 1));
                format!("({condition}{before}? {then}{after}: mix(b, a))")
            }
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        let [before, after] = [self.gap(), self.gap()];
        match self.rng.u8(..if depth < DEEPEST_CONDITION { 7 } else { 3 }) {
            0 => format!("next() % 5{before}>{after}1"),
            1 => format!("a % 7{before}<{after}next() % 9"),
            2 => "next() % 3".into(),
            3 => format!("!(next() % 3{before}== 1)"),
            _ => {
                let operator = pick(&mut self.rng, &["&&", "||"]);
                let [left, right] = [(); 2].map(|()| self.condition(depth + 1));
                format!("({left}{before}{operator}{after}{right})")
            }
        }
    }

    fn statements(&mut self, depth: u32) {
        let label = (self.rng.u8(..4) == 0).then(|| self.name());
        self.labels.extend(label);
        self.simple_statement();
        for _ in 0..self.rng.usize(..if depth == 0 { 6 } else { 3 }) {
            self.statement(depth);
        }
        if let Some(label) = label {
            self.labels.pop();
            self.line(&format!("l{label}:"));
            self.simple_statement();
        }
    }

    fn simple_statement(&mut self) {
        let (gap, value) = (self.gap(), self.value(0));
        let text = match self.rng.u8(..6) {
            0 => format!("a ={gap}{value};"),
            1 => format!("a +={gap}{value};"),
            2 => format!("table[b % 8] ={gap}{value};"),
            3 => format!("TWICE(a,{gap}{value});"),
            4 => format!("b = {} || mix(a, b) % 2;", self.condition(1)),
            _ => format!("mix(b,{gap}{value});"),
        };
        self.line(&text);
    }

    fn block(&mut self, head: &str, depth: u32) {
        self.line(&format!("{head} {{"));
        if self.rng.u8(..4) == 0 {
            let name = self.name();
            self.line(&format!("unsigned v{name} = next();"));
            self.line(&format!("b += v{name};"));
        }
        self.statements(depth + 1);
        self.line("}");
    }

    fn loop_body(&mut self, head: &str, depth: u32) {
        let could_break = std::mem::replace(&mut self.can_break, true);
        self.loops += 1;
        self.block(head, depth);
        self.loops -= 1;
        self.can_break = could_break;
    }

    fn statement(&mut self, depth: u32) {
        let (condition, gap) = (self.condition(0), self.gap());
        match self.rng.u8(..if depth < DEEPEST_STATEMENT { 11 } else { 4 }) {
            0 | 1 => self.simple_statement(),
            2 | 3 => self.leave_if(&condition),
            4 => self.block(&format!("if ({condition})"), depth),
            5 => {
                self.block(&format!("if ({condition})"), depth);
                let other = format!("else if ({})", self.condition(0));
                let head = pick(&mut self.rng, &["else", &other]);
                self.block(head, depth);
            }
            6 => {
                let i = format!("i{}", self.name());
                self.loop_body(
                    &format!("for (unsigned {i} = 0;{gap}{i} < a % 4;{gap}{i}++)"),
                    depth,
                );
            }
            7 => self.loop_body(&format!("while (next() % 4 &&{gap}{condition})"), depth),
            8 => {
                self.loop_body("do", depth);
                self.line(&format!("while (next() % 2 &&{gap}{condition});"));
            }
            9 => {
                let head = pick(&mut self.rng, &["for (;;)", "while (1)"]);
                self.loop_body(&format!("{head} {{\nif (next() % 3 == 0)\nbreak;\n"), depth);
                self.line("}");
            }
            _ => self.switch(depth),
        }
    }

    fn leave_if(&mut self, condition: &str) {
        self.line(&format!("if ({condition})"));
        match (self.rng.u8(..4), self.labels.last()) {
            (0, _) if self.can_break => self.line("break;"),
            (1, _) if self.loops > 0 => self.line("continue;"),
            (2, Some(label)) => self.line(&format!("goto l{label};")),
            _ => self.return_statement(),
        }
    }

    fn return_statement(&mut self) {
        let value = if self.returns_value { self.value(0) } else { String::new() };
        self.line(&format!("return {value};"));
    }

    fn switch(&mut self, depth: u32) {
        let could_break = std::mem::replace(&mut self.can_break, true);
        self.line("switch (next() % 6) {");
        for case in 0..self.rng.usize(1..4) {
            self.line(&format!("case {case}:"));
            if self.rng.u8(..4) == 0 {
                self.line(&format!("case {}:", 5 - case));
            }
            self.statements(depth + 1);
            if self.rng.u8(..4) > 0 {
                self.line("break;");
            }
        }
        if self.rng.bool() {
            self.line("default:");
            self.simple_statement();
        }
        self.line("}");
        self.can_break = could_break;
    }
}
