//! The `-W` switches, which decide the fate of each warning.

use super::Severity;
use super::warnings::{Row, SYNONYMS, TABLE, Usually, Warning};

/// What follows a `-W`.
pub(super) struct Switch<'t> {
    pub is_on: bool,
    pub is_about_errors: bool,
    /// With any `=` and value.
    pub subject: &'t str,
}

impl<'t> Switch<'t> {
    pub fn read(text: &'t str) -> Switch<'t> {
        let positive = text.strip_prefix("no-");
        let text = positive.unwrap_or(text);
        let of_errors = text.strip_prefix("error=").or(text.strip_prefix("error-"));
        let subject = of_errors.unwrap_or(text);
        let synonym = SYNONYMS.iter().find(|&&(other, _)| other == subject);
        Switch {
            is_on: positive.is_none(),
            is_about_errors: of_errors.is_some(),
            subject: synonym.map_or(subject, |&(_, usual)| usual),
        }
    }

    pub fn name(&self) -> &'t str {
        self.subject.split_once('=').map_or(self.subject, |(name, _)| name)
    }

    fn level(&self) -> Option<u8> {
        match self.subject.split_once('=')?.1 {
            "none" => Some(0),
            digits => digits.parse().ok(),
        }
    }

    /// The value of `larger-than=2KiB`.
    pub fn bytes(&self) -> Option<u64> {
        const UNITS: [&str; 6] = ["k", "m", "g", "t", "p", "e"];
        let value = self.subject.split_once('=')?.1.to_ascii_lowercase();
        let (digits, unit) = value.split_at(value.bytes().take_while(u8::is_ascii_digit).count());
        let power = UNITS.iter().position(|it| unit.starts_with(it)).map_or(0, |it| it + 1);
        let base: u64 = if unit.contains('i') { 1024 } else { 1000 };
        Some(digits.parse::<u64>().ok()?.saturating_mul(base.pow(power as u32)))
    }

    /// `format=2` says more than `format`, but `shadow=local` less than `shadow`.
    pub fn rows(&self) -> impl Iterator<Item = &'static Row> {
        let is_variant = self.level().is_none() && TABLE.iter().any(|it| it.name == self.subject);
        let is_named =
            move |it: &&Row| it.name == self.subject || !is_variant && it.name == self.name();
        TABLE.iter().filter(|it| !it.name.is_empty()).filter(is_named)
    }
}

/// What has been said of each warning and group. The nearest word counts, whatever the order.
#[derive(Clone, Copy)]
pub struct Switches {
    enabled: [Option<bool>; TABLE.len()],
    is_error: [Option<bool>; TABLE.len()],
    /// Zero unless a switch gives one.
    levels: [u8; TABLE.len()],
    /// What `enabled` and the groups come to.
    is_on: [bool; TABLE.len()],
    all_are_errors: bool,
}

impl Switches {
    pub fn new(all_are_errors: bool, switches: &[String]) -> Switches {
        let (enabled, is_error) = ([None; _], [None; _]);
        let mut new =
            Switches { enabled, is_error, levels: [0; _], is_on: [false; _], all_are_errors };
        new.apply(switches);
        new
    }

    /// Names that Keel has no warning for change nothing.
    pub fn apply(&mut self, switches: &[String]) {
        for switch in switches.iter().map(|it| Switch::read(it)) {
            for Row { warning, .. } in switch.rows() {
                let (index, level) =
                    (*warning as usize, switch.level().filter(|_| !warning.takes_size()));
                if switch.is_about_errors {
                    self.is_error[index] = Some(switch.is_on);
                }
                if switch.is_on || !switch.is_about_errors {
                    self.enabled[index] = Some(switch.is_on && level != Some(0));
                    self.levels[index] = level.unwrap_or(0);
                }
            }
        }
        self.is_on = std::array::from_fn(|index| self.follows(TABLE[index].warning));
    }

    fn follows(&self, warning: Warning) -> bool {
        self.enabled[warning as usize].unwrap_or_else(|| match warning.usually() {
            Usually::On => true,
            Usually::Off => false,
            Usually::With(group) => self.follows(group),
            Usually::WithEither(group, other) => self.follows(group) || self.follows(other),
            Usually::WithBoth(group, other) => self.follows(group) && self.follows(other),
        })
    }

    #[inline]
    pub(super) fn is_on(&self, warning: Warning) -> bool {
        self.is_on[warning as usize]
    }

    /// Whether a switch asks for this very warning.
    pub(super) fn is_named(&self, warning: Warning) -> bool {
        self.enabled[warning as usize] == Some(true)
    }

    pub(super) fn level(&self, warning: Warning) -> Option<u8> {
        Some(self.levels[warning as usize]).filter(|&level| level > 0)
    }

    pub(super) fn severity(&self, warning: Warning) -> Option<Severity> {
        let pedantic =
            warning.with_groups().any(Warning::is_violation).then_some(Warning::Pedantic);
        let said = warning.with_groups().chain(pedantic).find_map(|it| self.is_error[it as usize]);
        let is_error = said.unwrap_or(self.all_are_errors || warning.is_usually_an_error());
        self.is_on(warning).then_some(if is_error { Severity::Error } else { Severity::Warning })
    }
}
