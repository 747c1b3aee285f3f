//! gcc's assertions: `#assert system(unix)`, and `#if #system(unix)`. Old code tests them beside macros.

use super::Preprocessor;
use crate::diagnostics::Result;
use crate::token::Kind;

/// What `#assert` and `#unassert` have said, in order.
#[derive(Default)]
pub struct Assertions(Vec<(Question, bool)>);

struct Question {
    predicate: Vec<u8>,
    /// `None` stands for any answer.
    answer: Option<Vec<u8>>,
}

impl Question {
    fn covers(&self, predicate: &[u8], answer: &[u8]) -> bool {
        self.predicate == predicate && self.answer.as_ref().is_none_or(|own| own == answer)
    }
}

impl Preprocessor<'_> {
    /// Obeys `#assert`, or `#unassert`.
    pub(super) fn assert(&mut self, holds: bool) -> Result<()> {
        let pos = self.lexer.pos();
        let question = self.question()?;
        if holds && question.answer.is_none() {
            return Err(self.session.error(pos, "expected '(' and an answer after the predicate"));
        }
        self.assertions.0.push((question, holds));
        Ok(())
    }

    /// After the `#` in a condition.
    pub(super) fn is_asserted(&mut self) -> Result<bool> {
        let question = self.question()?;
        let mut facts = self.predefined_assertions();
        for (said, holds) in &self.assertions.0 {
            facts.retain(|(predicate, answer)| !said.covers(predicate, answer));
            facts.extend(
                said.answer.as_deref().filter(|_| *holds).map(|answer| (&*said.predicate, answer)),
            );
        }
        Ok(facts.iter().any(|(predicate, answer)| question.covers(predicate, answer)))
    }

    fn predefined_assertions(&self) -> Vec<(&[u8], &[u8])> {
        let mut facts = vec![("system", "linux"), ("system", "unix"), ("system", "posix")];
        let architecture = self.session.target.architecture_name();
        // gcc makes none for the targets that came after it deprecated them.
        if ["x86_64", "sparc64"].contains(&architecture) {
            facts.extend([("cpu", architecture), ("machine", architecture)]);
        }
        facts.retain(|_| self.session.options.system_macros);
        facts.iter().map(|(predicate, answer)| (predicate.as_bytes(), answer.as_bytes())).collect()
    }

    fn question(&mut self) -> Result<Question> {
        let (session, name) = (self.session, self.next_unexpanded());
        if name.kind != Kind::Identifier {
            self.unread(name);
            return Err(session.error(name.pos, "expected the name of a predicate"));
        }
        let (predicate, open) = (session.spelling(name).to_vec(), self.next_unexpanded());
        if open.kind != Kind::LeftParen {
            self.unread(open);
            return Ok(Question { predicate, answer: None });
        }
        let (mut tokens, mut answer) = (Vec::new(), Vec::new());
        loop {
            let token = self.next_unexpanded();
            match token.kind {
                Kind::RightParen if !tokens.is_empty() => break,
                Kind::RightParen | Kind::End => {
                    self.unread(token);
                    return Err(session.error(token.pos, "expected an answer and ')'"));
                }
                _ => tokens.push(token),
            }
        }
        self.spell(&tokens, &mut answer);
        Ok(Question { predicate, answer: Some(answer) })
    }
}
