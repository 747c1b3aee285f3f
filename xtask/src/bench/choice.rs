//! Which programs and workloads `--programs` names.

use xtask::programs::{PROGRAMS, Program};

use super::workload::short_name;

/// `PROGRAM` or `PROGRAM/WORKLOAD`.
#[derive(Clone)]
pub struct Choice {
    program: &'static str,
    workloads: &'static [&'static str],
}

impl Choice {
    pub fn named(text: &str) -> Result<Choice, String> {
        let (name, workload) =
            text.split_once('/').map_or((text, None), |(name, rest)| (name, Some(rest)));
        let Some(program) = PROGRAMS.iter().find(|program| program.name == name) else {
            let names: Vec<_> = PROGRAMS.iter().map(|program| program.name).collect();
            return Err(format!("the programs are {}", names.join(", ")));
        };
        let Some(workload) = workload else {
            return Ok(Choice { program: program.name, workloads: program.workloads });
        };
        let names: Vec<_> = program.workloads.iter().copied().map(short_name).collect();
        match names.iter().position(|&name| name == workload) {
            Some(at) => {
                Ok(Choice { program: program.name, workloads: &program.workloads[at..=at] })
            }
            None => Err(format!("the workloads of {name} are {}", names.join(", "))),
        }
    }
}

/// The chosen workloads of a program. No choice at all stands for everything.
pub fn workloads(choices: &[Choice], program: &Program) -> Vec<&'static str> {
    let is_chosen = |workload: &&str| {
        let names_it =
            |choice: &Choice| choice.program == program.name && choice.workloads.contains(workload);
        choices.is_empty() || choices.iter().any(names_it)
    };
    program.workloads.iter().copied().filter(is_chosen).collect()
}

#[cfg(test)]
mod tests {
    use xtask::programs::LUA;

    use super::*;

    fn of_lua(names: &[&str]) -> Vec<&'static str> {
        let choices: Vec<_> = names.iter().map(|name| Choice::named(name).unwrap()).collect();
        workloads(&choices, &LUA)
    }

    #[test]
    fn names_choose_programs_or_workloads() {
        assert_eq!(of_lua(&[]), LUA.workloads);
        assert_eq!(of_lua(&["lua", "lua/text"]), LUA.workloads);
        assert_eq!(of_lua(&["zlib", "lua/text"]), ["text.lua"]);
        assert!(of_lua(&["quickjs/text"]).is_empty());
    }

    #[test]
    fn a_wrong_name_gets_the_right_ones() {
        assert_eq!(
            Choice::named("lua/txt").err().unwrap(),
            "the workloads of lua are numbers, objects, text"
        );
        assert!(Choice::named("lau").err().unwrap().starts_with("the programs are lua, zlib"));
    }
}
