//! The names of the directives.

use crate::check::Construct::{self, *};
use crate::parse::Parser;
use crate::preprocess::tokenize;
use crate::token::Token;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Name {
    Constructs(&'static [Construct]),
    Threadprivate,
    DeclareReduction,
    DeclareSimd,
    /// It says what a device needs, and no code runs on one.
    DeclareTarget,
    Offloading,
    /// Of a version after 4.5.
    Later,
    /// One of those, without which a `simd` loop would mean something else.
    Scan,
    Unknown,
}

/// Each comes before those that it starts with.
#[rustfmt::skip]
const CONSTRUCTS: &[&[Construct]] = &[
    &[Parallel, For, Simd], &[Parallel, For], &[Parallel, Sections], &[Parallel, Master, Taskloop, Simd],
    &[Parallel, Master, Taskloop], &[Parallel, Master], &[Parallel], &[For, Simd], &[For], &[Simd],
    &[Master, Taskloop, Simd], &[Master, Taskloop], &[Master], &[Taskloop, Simd], &[Taskloop],
    &[Sections], &[Section], &[Single], &[Task], &[Taskgroup], &[Critical], &[Ordered], &[Atomic],
    &[Barrier], &[Taskwait], &[Taskyield], &[Flush], &[Cancel], &[CancellationPoint],
];

const OTHERS: &[(&str, Name)] = &[
    ("threadprivate", Name::Threadprivate),
    ("declare reduction", Name::DeclareReduction),
    ("declare simd", Name::DeclareSimd),
    ("declare target", Name::DeclareTarget),
    ("end declare target", Name::DeclareTarget),
    ("target", Name::Offloading),
    ("teams", Name::Offloading),
    ("distribute", Name::Offloading),
    ("scan", Name::Scan),
    ("allocate", Name::Later),
    ("declare variant", Name::Later),
    ("depobj", Name::Later),
    ("error", Name::Later),
    ("loop", Name::Later),
    ("masked", Name::Later),
    ("nothing", Name::Later),
    ("parallel loop", Name::Later),
    ("parallel masked", Name::Later),
    ("requires", Name::Later),
    ("scope", Name::Later),
];

impl Name {
    /// Whether it counts under `-fopenmp-simd`.
    pub fn is_about_simd(self) -> bool {
        match self {
            Name::Constructs(constructs) => constructs.contains(&Simd),
            _ => matches!(self, Name::DeclareReduction | Name::DeclareSimd | Name::Scan),
        }
    }
}

impl Parser<'_, '_> {
    pub(super) fn name_of(&self, pragma: Token) -> Option<Name> {
        self.split_pragma(pragma).map(|(name, _)| name)
    }

    /// The name of a directive, and the tokens after that. `None` for any other pragma.
    pub(super) fn split_pragma(&self, pragma: Token) -> Option<(Name, Vec<Token>)> {
        let session = self.session;
        let text = session.bytes(pragma.symbol);
        let tokens = text.starts_with(b"omp").then(|| tokenize(session, text, pragma.pos))?;
        let after = |words: &str| {
            let mut rest = tokens.iter();
            let mut wanted = ["omp"].into_iter().chain(words.split_whitespace());
            let matches = wanted
                .all(|word| rest.next().is_some_and(|&it| session.spelling(it) == word.as_bytes()));
            matches.then(|| rest.as_slice().to_vec())
        };
        let other = OTHERS.iter().find_map(|&(words, name)| Some((name, after(words)?)));
        let construct = || {
            CONSTRUCTS.iter().find_map(|&constructs| {
                let words: Vec<_> = constructs.iter().map(|construct| construct.name()).collect();
                Some((Name::Constructs(constructs), after(&words.join(" "))?))
            })
        };
        other.or_else(construct).or_else(|| Some((Name::Unknown, after("")?)))
    }
}
