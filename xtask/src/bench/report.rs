//! Prints the figures as Markdown tables, one for each measure, with a row for each compiler.

use super::Measured;
use super::build::Build;
use super::compilers::Compiler;
use super::workload::Timing;

/// One workload's or program's figures.
struct Column {
    title: String,
    /// The first compiler's own figure, with its unit.
    reference: String,
    ratios: Vec<f64>,
    /// The column's share of the mean; a program counts once, however many workloads it has.
    weight: f64,
}

pub fn print(compilers: &[Compiler], results: &[Measured]) {
    let run_time = workload_columns(results, |timings| {
        Some((format!("{:.2} s", timings[0].seconds), timings.iter().map(|t| t.ratio).collect()))
    });
    let instructions = workload_columns(results, |timings| {
        let counts = timings.iter().map(|t| t.instructions).collect::<Option<Vec<_>>>()?;
        Some((format!("{:.0} M", counts[0] / 1e6), ratios(&counts)))
    });
    let tables = [
        ("Run time", run_time),
        ("Instructions", instructions),
        ("Compile CPU time", build_columns(results, "s", |build| build.cpu_seconds)),
        ("Peak memory", build_columns(results, "MB", |build| build.peak_bytes / 1e6)),
        ("Code size", build_columns(results, "kB", |build| build.code_bytes / 1e3)),
    ];
    for (title, columns) in tables.iter().filter(|(_, columns)| !columns.is_empty()) {
        print_table(title, compilers, columns);
    }
}

fn workload_columns(
    results: &[Measured],
    figures: impl Fn(&[Timing]) -> Option<(String, Vec<f64>)>,
) -> Vec<Column> {
    let mut columns = Vec::new();
    for Measured { program, timings, .. } in results {
        for (workload, timings) in program.workloads.iter().zip(timings) {
            let Some((reference, ratios)) = figures(timings) else { continue };
            let stem = workload.split('.').next().unwrap_or(workload);
            let title = format!("{} {stem}", program.name);
            let weight = 1.0 / program.workloads.len() as f64;
            columns.push(Column { title, reference, ratios, weight });
        }
    }
    columns
}

fn build_columns(results: &[Measured], unit: &str, figure: fn(&Build) -> f64) -> Vec<Column> {
    let column = |result: &Measured| {
        let figures: Vec<_> = result.builds.iter().map(figure).collect();
        Column {
            title: result.program.name.to_owned(),
            reference: format!("{:.1} {unit}", figures[0]),
            ratios: ratios(&figures),
            weight: 1.0,
        }
    };
    results.iter().map(column).collect()
}

fn ratios(figures: &[f64]) -> Vec<f64> {
    figures.iter().map(|figure| figure / figures[0]).collect()
}

fn geometric_mean(columns: &[Column], compiler: usize) -> f64 {
    let logarithms: f64 = columns.iter().map(|c| c.weight * c.ratios[compiler].ln()).sum();
    (logarithms / columns.iter().map(|c| c.weight).sum::<f64>()).exp()
}

fn print_table(title: &str, compilers: &[Compiler], columns: &[Column]) {
    let row = |first: &str, cell: &dyn Fn(&Column) -> String, last: String| -> Vec<String> {
        [first.to_owned()].into_iter().chain(columns.iter().map(cell)).chain([last]).collect()
    };
    let mut rows = vec![
        row(title, &|column| column.title.clone(), "geometric mean".to_owned()),
        row(&compilers[0].name, &|column| column.reference.clone(), String::new()),
    ];
    for (index, compiler) in compilers.iter().enumerate().skip(1) {
        let mean = format!("{:.3}", geometric_mean(columns, index));
        rows.push(row(&compiler.name, &|column| format!("{:.3}", column.ratios[index]), mean));
    }
    let width = |cell: usize| rows.iter().map(|row| row[cell].len()).max().unwrap_or(0);
    let widths: Vec<_> = (0..rows[0].len()).map(width).collect();
    rows.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
    println!();
    for row in rows {
        let cells = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}"));
        println!("| {} |", cells.collect::<Vec<_>>().join(" | "));
    }
}
