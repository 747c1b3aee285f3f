//! Parses the rule language. `src/rules/mod.rs` describes it.

use keel_ir::Op;

#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    /// `x`
    Variable(String),
    /// `#c`, in a pattern.
    Constant(String),
    /// `-1`
    Literal(i64),
    /// `{c + 1}`, in a result.
    Computed(String),
    Node(Box<NodeTerm>),
}

/// `(op.flag:like operands...)`, optionally after `name@`.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeTerm {
    pub name: Option<String>,
    pub op: Op,
    pub flags: Vec<String>,
    /// The variable whose type a result node takes.
    pub like: Option<String>,
    pub operands: Vec<Term>,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: String,
    pub pattern: NodeTerm,
    pub guard: Option<String>,
    pub result: Term,
}

/// One rule a line. Panics at a malformed one, which fails the build with that line.
pub fn parse(source: &str) -> Vec<Rule> {
    let lines =
        source.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//"));
    lines
        .map(|line| {
            Parser { rest: line }.rule().unwrap_or_else(|| panic!("malformed rule: {line}"))
        })
        .collect()
}

struct Parser<'a> {
    rest: &'a str,
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        let after = self.rest.trim_start().strip_prefix(token);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn word(&mut self) -> Option<String> {
        let text = self.rest.trim_start();
        let end =
            text.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').unwrap_or(text.len());
        self.rest = &text[end..];
        (end > 0).then(|| text[..end].to_owned())
    }

    fn rule(mut self) -> Option<Rule> {
        let name = self.word().filter(|_| self.eat(":"))?;
        let Term::Node(pattern) = self.term()? else { return None };
        let guard = if self.eat("if") && self.eat("{") { Some(self.expression()?) } else { None };
        let result = if self.eat("=>") { self.term()? } else { return None };
        self.rest.trim().is_empty().then_some(Rule { name, pattern: *pattern, guard, result })
    }

    /// Rust, up to the closing brace.
    fn expression(&mut self) -> Option<String> {
        let (expression, rest) = self.rest.split_once('}')?;
        self.rest = rest;
        Some(expression.to_owned())
    }

    fn term(&mut self) -> Option<Term> {
        if self.eat("#") {
            return self.word().map(Term::Constant);
        }
        if self.eat("{") {
            return self.expression().map(Term::Computed);
        }
        if self.eat("(") {
            return self.node(None);
        }
        let word = self.word()?;
        if self.eat("@(") {
            return self.node(Some(word));
        }
        Some(word.parse().map_or(Term::Variable(word), Term::Literal))
    }

    fn node(&mut self, name: Option<String>) -> Option<Term> {
        let word = self.word()?;
        let op = *Op::ALL.iter().find(|op| op.name() == word)?;
        let mut node = NodeTerm { name, op, flags: Vec::new(), like: None, operands: Vec::new() };
        while self.eat(".") {
            node.flags.push(self.word()?);
        }
        if self.eat(":") {
            node.like = Some(self.word()?);
        }
        while !self.eat(")") {
            node.operands.push(self.term()?);
        }
        Some(Term::Node(Box::new(node)))
    }
}
