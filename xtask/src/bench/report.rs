//! Prints the figures as Markdown tables, one for each measure, with a row for each program or
//! workload and a column for each compiler.

use super::Measured;
use super::build::Build;
use super::compilers::Compiler;
use super::workload::{Figures, short_name};

/// One workload's or program's figures.
pub struct Row {
    title: String,
    /// The first compiler's own figure, with its unit.
    reference: String,
    /// By the compiler's name.
    ratios: Vec<(String, f64)>,
    /// The row's share of the mean; a program counts once, however many workloads it has.
    weight: f64,
}

impl Row {
    /// From each compiler's name and figure. `unit` names `scale` of those.
    pub fn of(title: &str, figures: Vec<(String, f64)>, scale: f64, unit: &str) -> Row {
        let first = figures[0].1;
        let shown = first / scale;
        Row {
            title: title.to_owned(),
            reference: format!("{shown:.*} {unit}", if shown < 1.0 { 2 } else { 1 }),
            ratios: figures.into_iter().map(|(name, figure)| (name, figure / first)).collect(),
            weight: 1.0,
        }
    }

    pub fn ratio(&self, compiler: &Compiler) -> Option<f64> {
        self.ratios.iter().find(|(name, _)| *name == compiler.name).map(|&(_, ratio)| ratio)
    }
}

pub fn print(compilers: &[Compiler], results: &[Measured]) {
    let tables = [
        ("Run time", run_times(results)),
        ("Instructions", workload_rows(results, 1e6, "M", |figures| &figures.instructions)),
        ("Compile CPU time", compile_times(results)),
        ("Peak memory", build_rows(results, 1e6, "MB", |build| build.peak_bytes)),
        ("Code size", build_rows(results, 1e3, "kB", |build| build.code_bytes)),
    ];
    for (title, rows) in tables.iter().filter(|(_, rows)| !rows.is_empty()) {
        print_table(title, compilers, rows);
    }
}

pub fn run_times(results: &[Measured]) -> Vec<Row> {
    workload_rows(results, 1.0, "s", |figures| &figures.seconds)
}

pub fn compile_times(results: &[Measured]) -> Vec<Row> {
    build_rows(results, 1.0, "s", |build| build.cpu_seconds)
}

fn workload_rows(
    results: &[Measured],
    scale: f64,
    unit: &str,
    measure: fn(&Figures) -> &Option<Vec<f64>>,
) -> Vec<Row> {
    let mut rows = Vec::new();
    for Measured { program, workloads, builds } in results {
        let weight = 1.0 / workloads.len() as f64;
        for workload in workloads {
            let Some(figures) = measure(workload) else { continue };
            let title = format!("{} {}", program.name, short_name(workload.name));
            let named =
                builds.iter().map(|build| build.compiler.clone()).zip(figures.iter().copied());
            rows.push(Row { weight, ..Row::of(&title, named.collect(), scale, unit) });
        }
    }
    rows
}

fn build_rows(results: &[Measured], scale: f64, unit: &str, figure: fn(&Build) -> f64) -> Vec<Row> {
    let row = |result: &Measured| {
        let figures = result.builds.iter().map(|build| (build.compiler.clone(), figure(build)));
        Row::of(result.program.name, figures.collect(), scale, unit)
    };
    results.iter().map(row).collect()
}

/// Over the programs that the compiler can build.
pub fn geometric_mean(rows: &[Row], compiler: &Compiler) -> f64 {
    let weighted = rows.iter().filter_map(|row| Some((row.weight, row.ratio(compiler)?)));
    let logarithms: f64 = weighted.clone().map(|(weight, ratio)| weight * ratio.ln()).sum();
    (logarithms / weighted.map(|(weight, _)| weight).sum::<f64>()).exp()
}

pub fn print_table(title: &str, compilers: &[Compiler], rows: &[Row]) {
    let line = |first: &str, second: &str, cell: &dyn Fn(&Compiler) -> String| -> Vec<String> {
        [first, second]
            .map(str::to_owned)
            .into_iter()
            .chain(compilers[1..].iter().map(cell))
            .collect()
    };
    let shown = |ratio: Option<f64>| ratio.map_or("-".to_owned(), |ratio| format!("{ratio:.3}"));
    let mut lines = vec![line(title, &compilers[0].name, &|compiler| compiler.name.clone())];
    lines.extend(
        rows.iter()
            .map(|row| line(&row.title, &row.reference, &|compiler| shown(row.ratio(compiler)))),
    );
    lines.push(line("geometric mean", "", &|compiler| shown(Some(geometric_mean(rows, compiler)))));
    crate::table::print(lines);
}
