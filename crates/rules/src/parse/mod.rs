//! Reads one line as a rule, and checks its names.

mod expression;
#[cfg(test)]
mod tests;

use std::str::FromStr;

use keel_ir::{Arity, Flags, Op};

use crate::{NodeTerm, Rule, Term};

type Parsed<T> = Result<T, String>;

impl FromStr for Rule {
    type Err = String;

    fn from_str(line: &str) -> Parsed<Rule> {
        let mut parser = Parser { rest: line, variables: Vec::new(), constants: Vec::new() };
        let name = parser.word()?.to_owned();
        parser.expect(":")?;
        parser.expect("(")?;
        let pattern = parser.node(Parser::pattern)?;
        let guard = if parser.eat("if") { Some(parser.expression()?.condition()?) } else { None };
        parser.expect("=>")?;
        let result = parser.result()?;
        if !parser.rest.trim().is_empty() {
            return Err(parser.expected("the end of the rule"));
        }
        Ok(Rule { name, text: line.to_owned(), pattern, guard, result })
    }
}

struct Parser<'a> {
    rest: &'a str,
    /// The names that the pattern has bound.
    variables: Vec<&'a str>,
    constants: Vec<&'a str>,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, token: &str) -> bool {
        let after = self.rest.trim_start().strip_prefix(token);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn expected(&self, what: &str) -> String {
        format!("expected {what} at `{}`", self.rest.trim())
    }

    fn word(&mut self) -> Parsed<&'a str> {
        let text = self.rest.trim_start();
        let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
        if end == 0 {
            return Err(self.expected("a name or a number"));
        }
        self.rest = &text[end..];
        Ok(&text[..end])
    }

    fn literal(&mut self) -> Parsed<Option<i64>> {
        let text = self.rest.trim_start();
        if !text.strip_prefix('-').unwrap_or(text).starts_with(|c: char| c.is_ascii_digit()) {
            return Ok(None);
        }
        let sign = if self.eat("-") { -1 } else { 1 };
        let word = self.word()?;
        let magnitude = match word.strip_prefix("0x") {
            Some(digits) => i64::from_str_radix(digits, 16),
            None => word.parse(),
        };
        magnitude.map(|it| Some(sign * it)).map_err(|error| format!("`{word}`: {error}"))
    }

    fn op(&mut self) -> Parsed<Op> {
        let word = self.word()?;
        let op = Op::ALL.iter().find(|op| op.name() == word);
        op.copied().ok_or_else(|| format!("there is no operation `{word}`"))
    }

    /// A name that the pattern has bound to a value.
    fn variable(&mut self) -> Parsed<String> {
        let word = self.word()?;
        if !self.variables.contains(&word) {
            return Err(format!("the pattern names no value `{word}`"));
        }
        Ok(word.to_owned())
    }

    fn pattern(&mut self) -> Parsed<Term> {
        if let Some(number) = self.literal()? {
            return Ok(Term::Literal(number));
        }
        if self.eat("(") {
            return Ok(Term::Node(Box::new(self.node(Parser::pattern)?)));
        }
        let is_constant = self.eat("#");
        let name = self.word()?;
        let others = if is_constant { &self.variables } else { &self.constants };
        if others.contains(&name) {
            return Err(format!("`{name}` names both a value and a constant"));
        }
        if is_constant {
            self.constants.push(name);
            return Ok(Term::Constant(name.to_owned()));
        }
        self.variables.push(name);
        if !self.eat("@(") {
            return Ok(Term::Variable(name.to_owned()));
        }
        let node = self.node(Parser::pattern)?;
        Ok(Term::Node(Box::new(NodeTerm { name: Some(name.to_owned()), ..node })))
    }

    fn result(&mut self) -> Parsed<Term> {
        if let Some(number) = self.literal()? {
            return Ok(Term::Literal(number));
        }
        if self.eat("{") {
            let number = self.expression()?.into_number_or_truth();
            self.expect("}")?;
            return Ok(Term::Computed(number));
        }
        if !self.eat("(") {
            return self.variable().map(Term::Variable);
        }
        let node = self.node(Parser::result)?;
        if node.changes_type() && node.evident_operand_type().is_none() {
            return Err(format!("no operand of `{}` shows its type", node.op.name()));
        }
        Ok(Term::Node(Box::new(node)))
    }

    /// After the opening parenthesis.
    fn node(&mut self, operand: fn(&mut Self) -> Parsed<Term>) -> Parsed<NodeTerm> {
        let op = self.op()?;
        let mut node = NodeTerm { name: None, op, flags: Flags::NONE, operands: Vec::new() };
        while self.eat(".") {
            let word = self.word()?;
            let named = Flags::NAMED.iter().find(|(_, name)| *name == word);
            let (flag, _) = named.ok_or_else(|| format!("there is no flag `{word}`"))?;
            node.flags |= *flag;
        }
        while !self.eat(")") {
            node.operands.push(operand(self)?);
        }
        let count = node.operands.len();
        if count == 0 || op.arity() != Arity::Fixed(count as u8) {
            return Err(format!("`{}` does not take {count} operands", op.name()));
        }
        Ok(node)
    }
}
