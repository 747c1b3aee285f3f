//! Spells out the response files and the scripts by which a link names further inputs, so that those
//! with IR can be replaced.
//!
//! ```text
//! -lboth, where libboth.so holds GROUP(liba.a -lb)     =>     --start-group ./liba.a -lb --end-group
//! ```

use std::ffi::{OsStr, OsString};
use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use regex_lite::Regex;

use crate::cc::link::{joined, operand};
use crate::cc::{intermediate_code, linker_files, response_file};

/// The linker's words, of which some are the user's inputs and their options.
pub struct Words {
    pub all: Vec<OsString>,
    pub own: Range<usize>,
}

impl Words {
    fn replace(&mut self, place: Range<usize>, words: Vec<OsString>) {
        self.own.end = self.own.end + words.len() - place.len();
        self.all.splice(place, words);
    }

    /// The linker takes a response file that cannot be read for the name of an input.
    pub fn spell_out(&mut self) -> Result<()> {
        if let Ok(words) =
            response_file::expand(self.all[self.own.clone()].to_vec(), &mut Vec::new())
        {
            self.replace(self.own.clone(), words);
        }
        for script in linker_files::operands(&self.all, self.own.clone()).into_iter().rev() {
            let text = linker_files::text_with_names(&script.path)
                .and_then(|it| String::from_utf8(it).ok());
            let Some(words) = text.and_then(|text| words_of(&text, &script.path)) else { continue };
            let mut spelled_out = Words { all: self.all.clone(), own: self.own.clone() };
            let onward = script.place.start..self.own.end + words.len() - script.place.len();
            spelled_out.replace(script.place, words);
            for input in linker_files::operands(&spelled_out.all, onward) {
                if intermediate_code::has_keel_ir(&input.path)? {
                    *self = spelled_out;
                    break;
                }
            }
        }
        Ok(())
    }
}

/// `None` for a script that does more than list files and folders.
fn words_of(script: &str, path: &Path) -> Option<Vec<OsString>> {
    let script = Regex::new(r"(?s)/\*.*?\*/").ok()?.replace_all(script, " ");
    let (mut words, mut rest) = (Vec::new(), script.trim());
    while !rest.is_empty() {
        let (command, after) = rest.split_once('(')?;
        let (list, after) = after.split_once(')').filter(|(list, _)| !list.contains(['(', '"']))?;
        let names = list.split([' ', '\t', '\r', '\n', ',']).filter(|name| !name.is_empty());
        match command.trim() {
            "SEARCH_DIR" => words.extend(names.map(|folder| joined("-L", folder))),
            "INPUT" => words.extend(names.map(|name| input_word(name, path))),
            "GROUP" => {
                words.push("--start-group".into());
                words.extend(names.map(|name| input_word(name, path)));
                words.push("--end-group".into());
            }
            _ => return None,
        }
        rest = after.trim_start_matches([' ', '\t', '\r', '\n', ';']);
    }
    Some(words)
}

/// A linker looks beside the script, in the current folder, and then among the libraries.
fn input_word(name: &str, script: &Path) -> OsString {
    if name.starts_with("-l") {
        return name.into();
    }
    let found = [script.with_file_name(name), name.into()].into_iter().find(|path| path.is_file());
    found.map_or_else(|| joined("-l:", OsStr::new(name)), |path| operand(&path))
}
