//! Reads the comments such as `{ dg-options "-O2" { target lp64 } }` by which one of GCC's tests
//! says where it runs, and with what options.

use xtask::targets::Target;

use super::effective_targets;

/// What a test asks for on one target.
pub struct Request {
    /// `None` if it does not say whether it runs.
    pub runs: Option<bool>,
    /// `None` if it takes its folder's.
    pub options: Option<Vec<String>>,
    pub additional_options: Vec<String>,
    pub additional_sources: Vec<String>,
    pub environment: Vec<(String, String)>,
    /// It needs what the target lacks, or is not expected to compile.
    pub is_excluded: bool,
    pub should_fail: bool,
    /// A regular expression for a part of what it prints.
    pub output: String,
    skips: Vec<Skip>,
}

/// Options under which a test is not to be run. Each entry is a group of patterns.
struct Skip {
    with: Vec<String>,
    unless: Vec<String>,
}

/// An argument, as Tcl sees it.
#[derive(Debug, PartialEq)]
enum Item {
    Word(String),
    List(Vec<Item>),
}

impl Request {
    pub fn read(source: &str, target: Target) -> Request {
        let mut request = Request {
            runs: None,
            options: None,
            additional_options: Vec::new(),
            additional_sources: Vec::new(),
            environment: Vec::new(),
            is_excluded: false,
            should_fail: false,
            output: String::new(),
            skips: Vec::new(),
        };
        for line in source.lines() {
            let Some(start) = line.find("dg-") else { continue };
            if line[..start].trim_end().ends_with('{')
                && let [Item::Word(name), arguments @ ..] = &parse(&mut line[start..].chars())[..]
            {
                request.apply(name, arguments, target);
            }
        }
        request
    }

    pub fn is_skipped_with(&self, options: &[&str]) -> bool {
        let is_given =
            |pattern: &str| pattern == "*" || options.iter().any(|it| matches(pattern, it));
        let holds = |group: &String| !group.is_empty() && group.split_whitespace().all(is_given);
        self.skips.iter().any(|skip| skip.with.iter().any(holds) && !skip.unless.iter().any(holds))
    }

    fn apply(&mut self, name: &str, arguments: &[Item], target: Target) {
        let [first, rest @ ..] = arguments else { return };
        let applies =
            rest.first().is_none_or(|clause| clause.selects("target", target) != Some(false));
        match name {
            "dg-do" if applies => {
                self.runs = Some(first.words() == ["run"]);
                self.is_excluded |= rest.iter().any(|it| it.selects("xfail", target) == Some(true));
            }
            "dg-do" => self.runs = self.runs.or(Some(false)),
            "dg-options" if applies => self.options = Some(first.words()),
            "dg-additional-options" if applies => self.additional_options.extend(first.words()),
            "dg-additional-sources" if applies => self.additional_sources.extend(first.words()),
            "dg-set-target-env-var" => {
                let value = rest.first().map(|value| value.words().join(" "));
                self.environment.extend(value.map(|value| (first.words().concat(), value)));
            }
            "dg-add-options" => {
                let options = effective_targets::options_for(&first.words().concat());
                self.additional_options.extend(options.map(Into::into));
            }
            "dg-require-effective-target" if applies => self.is_excluded |= !first.holds(target),
            "dg-skip-if" | "dg-xfail-if" | "dg-xfail-run-if"
                if rest.first().is_some_and(|selector| selector.holds(target)) =>
            {
                let with = rest.get(1).map_or(vec!["*".into()], Item::groups);
                self.skips.push(Skip { with, unless: rest.get(2).map_or(vec![], Item::groups) });
            }
            "dg-output"
                if applies && rest.iter().all(|it| it.selects("xfail", target) != Some(true)) =>
            {
                self.output += &first.groups().join(" ")
            }
            "dg-shouldfail" => self.should_fail = true,
            "dg-error" => self.is_excluded = true,
            _ => {}
        }
    }
}

impl Item {
    fn groups(&self) -> Vec<String> {
        match self {
            Item::Word(word) => vec![word.clone()],
            Item::List(items) => items.iter().map(|item| item.words().join(" ")).collect(),
        }
    }

    fn words(&self) -> Vec<String> {
        self.groups().iter().flat_map(|it| it.split_whitespace()).map(Into::into).collect()
    }

    fn is(&self, word: &str) -> bool {
        matches!(self, Item::Word(own) if own == word)
    }

    /// Whether the selector after `keyword` in `{ target SELECTOR xfail SELECTOR }` holds.
    fn selects(&self, keyword: &str, target: Target) -> Option<bool> {
        let Item::List(items) = self else { return None };
        let after = &items[items.iter().position(|item| item.is(keyword))? + 1..];
        Some(holds(after.split(|item| item.is("xfail")).next()?, target))
    }

    fn holds(&self, target: Target) -> bool {
        match self {
            Item::List(items) => holds(items, target),
            Item::Word(word) => word.split_whitespace().any(|word| match word.contains('-') {
                true => matches(word, &format!("{}-pc-linux-gnu", target.name)),
                false => effective_targets::holds(word, target),
            }),
        }
    }
}

fn holds(selector: &[Item], target: Target) -> bool {
    let find = |operator| selector.iter().position(|item| item.is(operator));
    if let Some(at) = find("||") {
        return holds(&selector[..at], target) || holds(&selector[at + 1..], target);
    }
    if let Some(at) = find("&&") {
        return holds(&selector[..at], target) && holds(&selector[at + 1..], target);
    }
    match selector {
        [not, operand @ ..] if not.is("!") => !holds(operand, target),
        _ => selector.iter().any(|item| item.holds(target)),
    }
}

pub fn matches(pattern: &str, text: &str) -> bool {
    glob::Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(text))
}

/// The items up to a closing brace that is not theirs.
fn parse(text: &mut std::str::Chars) -> Vec<Item> {
    let mut items = Vec::new();
    loop {
        let rest = text.as_str();
        match text.next() {
            None | Some('}') => return items,
            Some('{') => items.push(Item::List(parse(text))),
            Some('"') => items.push(Item::Word(quoted(text))),
            Some(blank) if blank.is_whitespace() => {}
            Some(_) => {
                let end = rest.find([' ', '\t', '}']).unwrap_or(rest.len());
                items.push(Item::Word(rest[..end].to_owned()));
                *text = rest[end..].chars();
            }
        }
    }
}

fn quoted(text: &mut std::str::Chars) -> String {
    let mut word = String::new();
    while let Some(character) = text.next().filter(|&it| it != '"') {
        word.extend(if character == '\\' { text.next().map(escaped) } else { Some(character) });
    }
    word
}

fn escaped(letter: char) -> char {
    match letter {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use xtask::targets::{AARCH64, SPARC64, X86_64};

    use super::Request;

    #[test]
    fn selectors_choose_targets_and_options() {
        let source = r#"
            /* { dg-do run { target { { i?86-*-* x86_64-*-* aarch64*-*-* } && { ! ia32 } } } } */
            /* { dg-options "-O2 -DX=1" } */
            // { dg-additional-options { -mavx } { target avx_runtime } }
            /* { dg-skip-if "why" { aarch64*-*-* } { "*" } { "-O2" "-Os -g" } } */
        "#;
        let [x86, arm, sparc] = [X86_64, AARCH64, SPARC64].map(|it| Request::read(source, it));
        assert_eq!([x86.runs, arm.runs, sparc.runs], [Some(true), Some(true), Some(false)]);
        assert_eq!(x86.options.as_deref().unwrap(), ["-O2", "-DX=1"]);
        assert_eq!(x86.additional_options, ["-mavx"]);
        assert!(arm.additional_options.is_empty() && !x86.is_skipped_with(&["-O0"]));
        assert!(arm.is_skipped_with(&["-Os"]) && !arm.is_skipped_with(&["-g", "-Os"]));
    }
}
