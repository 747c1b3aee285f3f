//! The options for gcov, profiles and gprof.

use std::ffi::OsStr;
use std::path::PathBuf;

use anyhow::Result;

use super::actions::{self, choose, set};
use super::row::{Row, flag, ignore, switch, value};
use crate::cc::coverage::patterns;
use crate::cc::invocation::Invocation;

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    flag("--coverage, -coverage", "Both of the next two", |i| (i.coverage.counts, i.coverage.writes_notes) = (true, true)),
    switch("-fprofile-arcs", "The program adds its counts to a .gcda file as it ends; links with libgcov", |i, on| i.coverage.counts = on),
    switch("-ftest-coverage", "Write the .gcno file, by which gcov maps counts to lines", |i, on| i.coverage.writes_notes = on),
    value("-fprofile-update=<MODE>", "single, or for threads atomic or prefer-atomic, the default with -pthread", update),
    switch("-fprofile-abs-path", "The .gcno file names sources by their whole paths", |i, on| i.coverage.has_absolute_names = on),
    value("-fprofile-prefix-map=<OLD=NEW>", "Rewrite the start of those names", |i, v| actions::prefix_map(&mut i.coverage.prefix_map, v)),
    value("-fprofile-note=<FILE>", "Name the .gcno file", |i, v| set(&mut i.coverage.notes_file, PathBuf::from(v))),
    value("-fprofile-dir=<DIR>", "Put the .gcda file in DIR, named for the object's path", |i, v| set(&mut i.coverage.data_dir, PathBuf::from(v))),
    value("-fprofile-prefix-path=<DIR>", "Leave this start of the path out of that name", |i, v| set(&mut i.coverage.omitted_prefix, PathBuf::from(v))),
    value("-fprofile-filter-files=<REGEXES>", "Count only in the files that match one of these, separated by ;", |i, v| set(&mut i.coverage.included_files, patterns(v)?)),
    value("-fprofile-exclude-files=<REGEXES>", "Count in all others", |i, v| set(&mut i.coverage.excluded_files, patterns(v)?)),
    switch("-fprofile-generate", "The program writes a profile as it ends, in a .gcda file for each object; links with libgcov", |i, on| i.profile.generates = on),
    value("-fprofile-generate=<DIR>", "The same, with -fprofile-dir=DIR", |i, v| { i.profile.generates = true; set(&mut i.coverage.data_dir, PathBuf::from(v)) }),
    switch("-fprofile-use, -fbranch-probabilities", "Optimize for that profile", |i, on| i.profile.uses = on),
    value("-fprofile-use=<PATH>", "The same, from this file, or with -fprofile-dir=PATH", |i, v| { i.profile.uses = true; set(&mut i.coverage.data_dir, PathBuf::from(v)) }),
    switch("-fprofile-partial-training", "What the training did not run is not taken to be cold", |i, on| i.profile.is_partial = on),
    switch("-fprofile-values, -fvpt", "A profile has the commonest callees, divisors and sizes; the default", |i, on| i.profile.omits_values = !on),
    ignore("-fprofile-correction", "Counts that do not add up, as from threads, are always corrected"),
    ignore("-fprofile-reorder-functions, -fprofile-reproducible=<X>", "They tune gcc's use of a profile"),
    flag("-pg, -p, --profile", "The program writes gmon.out, for gprof", |i| (i.front_end.profile_calls, i.link.gprof) = (true, true)),
    switch("-fprofile", "The same, for compiling only", |i, on| i.front_end.profile_calls = on),
];

fn update(invocation: &mut Invocation, mode: &OsStr) -> Result<()> {
    let modes = [("single", false), ("atomic", true), ("prefer-atomic", true)];
    set(&mut invocation.coverage.is_atomic, choose(mode, &modes)?)
}
