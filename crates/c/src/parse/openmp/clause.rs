//! The clauses of the directives that are statements.

use keel_ir::Ordering;

use crate::ast::ExprId;
use crate::check::Construct::{self, *};
use crate::check::{AtomicKind, Clauses, DefaultSharing, Schedule, ScheduleKind};
use crate::diagnostics::{Result, Warning};
use crate::parse::Parser;
use crate::token::Kind;
use crate::types::Type;

/// The constructs that each clause may be given to.
#[rustfmt::skip]
const CLAUSES: &[(&str, &[Construct])] = &[
    ("private", &[Parallel, For, Simd, Sections, Single, Task, Taskloop]),
    ("firstprivate", &[Parallel, For, Sections, Single, Task, Taskloop]),
    ("lastprivate", &[For, Simd, Sections, Taskloop]),
    ("shared default", &[Parallel, Task, Taskloop]),
    ("reduction", &[Parallel, For, Simd, Sections, Taskloop]),
    ("linear order", &[For, Simd]),
    ("copyin num_threads proc_bind", &[Parallel]),
    ("copyprivate", &[Single]),
    ("if", &[Parallel, Simd, Task, Taskloop, Cancel]),
    ("schedule ordered", &[For]),
    ("collapse", &[For, Simd, Taskloop]),
    ("nowait", &[For, Sections, Single]),
    ("safelen simdlen aligned nontemporal", &[Simd]),
    ("untied mergeable final priority", &[Task, Taskloop]),
    ("grainsize num_tasks nogroup", &[Taskloop]),
    ("depend", &[Task, Taskwait, Ordered]),
    ("threads simd", &[Ordered]),
    ("hint", &[Critical, Atomic]),
    ("read write update capture relaxed", &[Atomic]),
    ("seq_cst acq_rel acquire release", &[Atomic, Flush]),
    ("parallel for sections taskgroup", &[Cancel, CancellationPoint]),
];

const REPEATABLE: &str = "private firstprivate lastprivate shared reduction linear copyin copyprivate if aligned nontemporal depend";

/// Those of the versions after 4.5.
const LATER: &str = "affinity allocate compare detach fail in_reduction task_reduction weak";

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

impl Parser<'_, '_> {
    pub(super) fn clauses(&mut self, constructs: &[Construct]) -> Result<Clauses> {
        let (mut clauses, mut seen) = (Clauses::default(), Vec::new());
        match constructs[0] {
            Critical if self.at(Kind::LeftParen) => {
                clauses.name = self.parenthesized(Self::identifier)?.symbol
            }
            Flush if self.at(Kind::LeftParen) => drop(self.parenthesized(|it| it.variables(true))?),
            _ => {}
        }
        while !self.at(Kind::End) {
            self.eat(Kind::Comma);
            let word = String::from_utf8_lossy(self.word());
            self.check_clause(&word, constructs)?;
            if seen.contains(&word) && !is_among(&word, REPEATABLE) {
                return self.refuse(format_args!("the clause '{word}' is given twice"));
            }
            self.advance();
            if !self.plain_clause(&word, &mut clauses)? {
                self.parenthesized(|parser| {
                    parser.clause_arguments(&word, constructs, &mut clauses)
                })?;
            }
            seen.push(word);
        }
        if clauses.is_reproducible && clauses.schedule.kind != ScheduleKind::Static {
            clauses.schedule = Schedule::default();
        }
        self.check_combination(&clauses).map(|()| clauses)
    }

    pub(super) fn refuse<T>(&self, message: impl std::fmt::Display) -> Result<T> {
        Err(self.session.error(self.token.pos, message))
    }

    /// `what` is a part of a later version.
    pub(super) fn too_new<T>(&self, what: impl std::fmt::Display) -> Result<T> {
        self.refuse(format_args!("{what} is not supported: it is newer than OpenMP 4.5"))
    }

    fn check_clause(&self, word: &str, constructs: &[Construct]) -> Result<()> {
        let takers =
            CLAUSES.iter().find(|(words, _)| is_among(word, words)).map_or(&[][..], |it| it.1);
        let is_taken = takers.iter().any(|taker| constructs.contains(taker));
        if is_taken && !(word == "nowait" && constructs[0] == Parallel) {
            return Ok(());
        }
        let name = constructs.iter().map(|it| it.name()).collect::<Vec<_>>().join(" ");
        match word {
            "" => Err(self.unexpected("a clause")),
            _ if is_among(word, LATER) => self.too_new(format_args!("the clause '{word}'")),
            _ => self.refuse(format_args!("'{word}' is no clause of 'omp {name}'")),
        }
    }

    fn check_combination(&self, clauses: &Clauses) -> Result<()> {
        let problem = if clauses.doacross.is_some_and(|depth| depth < clauses.collapse.unwrap_or(1))
        {
            "the number in 'ordered' is less than that in 'collapse'"
        } else if clauses.nowait && !clauses.copyprivate.is_empty() {
            "'copyprivate' cannot be combined with 'nowait'"
        } else if clauses.grainsize.is_some() && clauses.num_tasks.is_some() {
            "'grainsize' cannot be combined with 'num_tasks'"
        } else if clauses.nogroup && clauses.items.iter().any(|item| item.is_reduction()) {
            "'reduction' cannot be combined with 'nogroup'"
        } else {
            return Ok(());
        };
        self.refuse(problem)
    }

    /// Tells whether the clause is one without arguments.
    fn plain_clause(&mut self, word: &str, clauses: &mut Clauses) -> Result<bool> {
        match word {
            "nowait" => clauses.nowait = true,
            "untied" => clauses.untied = true,
            "mergeable" => clauses.mergeable = true,
            "nogroup" => clauses.nogroup = true,
            "threads" => clauses.threads = true,
            "simd" => clauses.simd = true,
            "ordered" => {
                clauses.ordered = true;
                return Ok(!self.at(Kind::LeftParen));
            }
            "read" => self.choose(&mut clauses.atomic, AtomicKind::Read, word)?,
            "write" => self.choose(&mut clauses.atomic, AtomicKind::Write, word)?,
            "update" => self.choose(&mut clauses.atomic, AtomicKind::Update, word)?,
            "capture" => self.choose(&mut clauses.atomic, AtomicKind::Capture, word)?,
            "seq_cst" => self.choose(&mut clauses.ordering, Ordering::Sequential, word)?,
            "acq_rel" => self.choose(&mut clauses.ordering, Ordering::AcquireRelease, word)?,
            "acquire" => self.choose(&mut clauses.ordering, Ordering::Acquire, word)?,
            "release" => self.choose(&mut clauses.ordering, Ordering::Release, word)?,
            "relaxed" => self.choose(&mut clauses.ordering, Ordering::Relaxed, word)?,
            "parallel" => self.choose(&mut clauses.cancelled, Parallel, word)?,
            "for" => self.choose(&mut clauses.cancelled, For, word)?,
            "sections" => self.choose(&mut clauses.cancelled, Sections, word)?,
            "taskgroup" => self.choose(&mut clauses.cancelled, Taskgroup, word)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// For clauses that exclude each other.
    fn choose<T>(&self, choice: &mut Option<T>, value: T, word: &str) -> Result<()> {
        match choice.replace(value) {
            Some(_) => self.refuse(format_args!("the clause '{word}' contradicts an earlier one")),
            None => Ok(()),
        }
    }

    fn clause_arguments(
        &mut self,
        word: &str,
        constructs: &[Construct],
        clauses: &mut Clauses,
    ) -> Result<()> {
        match word {
            "default" => {
                if matches!(self.word(), b"private" | b"firstprivate") {
                    return self.too_new("this default");
                }
                let choices = [("shared", DefaultSharing::Shared), ("none", DefaultSharing::None)];
                clauses.default = Some(self.one_of(&choices)?);
            }
            "proc_bind" => {
                clauses.proc_bind =
                    self.one_of(&[("master", 2), ("primary", 2), ("close", 3), ("spread", 4)])?
            }
            "if" => self.if_clause(constructs, clauses)?,
            "final" => clauses.is_final = Some(self.condition()?),
            "num_threads" => clauses.num_threads = Some(self.integer_argument(word)?),
            "priority" => clauses.priority = Some(self.integer_argument(word)?),
            "grainsize" => clauses.grainsize = Some(self.integer_argument(word)?),
            "num_tasks" => clauses.num_tasks = Some(self.integer_argument(word)?),
            "schedule" => clauses.schedule = self.schedule()?,
            "collapse" => clauses.collapse = Some(self.positive_constant(word)?),
            "ordered" => clauses.doacross = Some(self.positive_constant(word)?),
            "depend" => self.dependences(constructs[0], &mut clauses.dependences)?,
            "copyin" => clauses.copyin.extend(self.variables(true)?),
            "copyprivate" => clauses.copyprivate.extend(self.variables(true)?),
            "order" => {
                clauses.is_reproducible = true;
                if self.at_modifier() {
                    clauses.is_reproducible =
                        self.one_of(&[("reproducible", true), ("unconstrained", false)])?;
                    self.advance();
                }
                self.one_of(&[("concurrent", ())])?;
            }
            // These only permit speed.
            "safelen" | "simdlen" => drop(self.positive_constant(word)?),
            "hint" => drop(self.constant_expression("the hint")?),
            "aligned" | "nontemporal" => {
                self.variables(false)?;
                if word == "aligned" && self.eat(Kind::Colon) {
                    self.positive_constant(word)?;
                }
            }
            _ => self.sharing_clause(word, clauses)?,
        }
        Ok(())
    }

    /// Whether a word and a colon come next.
    pub(super) fn at_modifier(&mut self) -> bool {
        !self.word().is_empty() && self.peek().kind == Kind::Colon
    }

    fn if_clause(&mut self, constructs: &[Construct], clauses: &mut Clauses) -> Result<()> {
        let mut only = None;
        if self.at_modifier() {
            let choices: Vec<_> = constructs.iter().map(|&it| (it.name(), it)).collect();
            only = Some(self.one_of(&choices)?);
            self.advance();
        }
        if clauses
            .conditions
            .iter()
            .any(|&(other, _)| other.is_none() || only.is_none() || other == only)
        {
            return self.refuse("the clause 'if' is given twice");
        }
        clauses.conditions.push((only, self.condition()?));
        Ok(())
    }

    pub(super) fn integer_argument(&mut self, what: &str) -> Result<ExprId> {
        if self.word() == b"strict" && self.at_modifier() {
            return self.too_new("the modifier 'strict'");
        }
        let value = self.expression()?;
        if !self.check.types().is_integer(self.check.ty(value)) {
            return self.refuse(format_args!("'{what}' takes an integer"));
        }
        Ok(value)
    }

    pub(super) fn positive_constant(&mut self, what: &str) -> Result<usize> {
        let value = self.constant_expression(&format!("the argument of '{what}'"))?;
        let positive = usize::try_from(value).ok().filter(|&value| value > 0);
        positive.map_or_else(|| self.refuse(format_args!("'{what}' takes a positive number")), Ok)
    }

    /// Every schedule here is monotonic, which each modifier allows.
    fn schedule(&mut self) -> Result<Schedule> {
        use ScheduleKind::*;
        const MODIFIERS: [(&str, ()); 3] = [("monotonic", ()), ("nonmonotonic", ()), ("simd", ())];
        if MODIFIERS.iter().any(|(word, ())| word.as_bytes() == self.word()) {
            self.separated(|parser| parser.one_of(&MODIFIERS))?;
            self.expect(Kind::Colon)?;
        }
        let takes_chunk = !matches!(self.word(), b"auto" | b"runtime");
        let kind = self.one_of(&[
            ("static", Static),
            ("dynamic", Dynamic),
            ("guided", Guided),
            ("auto", Static),
            ("runtime", Runtime),
        ])?;
        let has_chunk = takes_chunk && self.eat(Kind::Comma);
        let chunk = has_chunk.then(|| self.integer_argument("schedule")).transpose()?;
        if chunk.and_then(|chunk| self.check.integer_value(chunk)).is_some_and(|size| size <= 0) {
            let pos = self.token.pos;
            self.session.warn(
                Warning::Unnamed,
                pos,
                "the size of a chunk must be positive, and is taken as 1",
            );
            return Ok(Schedule { kind, chunk: Some(self.check.integer(Type::INT, 1, pos)) });
        }
        Ok(Schedule { kind, chunk })
    }
}
