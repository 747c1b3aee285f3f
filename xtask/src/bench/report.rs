//! Prints the figures as Markdown tables, one for each measure, with a row for each compiler.

use super::Measured;
use super::build::Build;
use super::compilers::Compiler;
use super::workload::Figures;

/// One workload's or program's figures.
pub struct Column {
    title: String,
    /// The first compiler's own figure, with its unit.
    reference: String,
    ratios: Vec<f64>,
    /// The column's share of the mean; a program counts once, however many workloads it has.
    weight: f64,
}

impl Column {
    /// From each compiler's figure. `unit` names `scale` of them.
    pub fn of(title: &str, figures: &[f64], scale: f64, unit: &str) -> Column {
        Column {
            title: title.to_owned(),
            reference: format!("{:.1} {unit}", figures[0] / scale),
            ratios: figures.iter().map(|figure| figure / figures[0]).collect(),
            weight: 1.0,
        }
    }
}

pub fn print(compilers: &[Compiler], results: &[Measured]) {
    let run_time = workload_columns(results, |title, figures| {
        let (seconds, ratios) = figures.times.clone()?;
        Some(Column {
            title: title.to_owned(),
            reference: format!("{seconds:.2} s"),
            ratios,
            weight: 1.0,
        })
    });
    let instructions = workload_columns(results, |title, figures| {
        Some(Column::of(title, figures.instructions.as_ref()?, 1e6, "M"))
    });
    let tables = [
        ("Run time", run_time),
        ("Instructions", instructions),
        ("Compile CPU time", build_columns(results, 1.0, "s", |build| build.cpu_seconds)),
        ("Peak memory", build_columns(results, 1e6, "MB", |build| build.peak_bytes)),
        ("Code size", build_columns(results, 1e3, "kB", |build| build.code_bytes)),
    ];
    for (title, columns) in tables.iter().filter(|(_, columns)| !columns.is_empty()) {
        print_table(title, compilers, columns);
    }
}

fn workload_columns(
    results: &[Measured],
    column: impl Fn(&str, &Figures) -> Option<Column>,
) -> Vec<Column> {
    let mut columns = Vec::new();
    for Measured { program, workloads, .. } in results {
        let weight = 1.0 / workloads.len() as f64;
        for (name, figures) in program.workloads.iter().zip(workloads) {
            let title = format!("{} {}", program.name, name.split('.').next().unwrap_or(name));
            columns.extend(column(&title, figures).map(|column| Column { weight, ..column }));
        }
    }
    columns
}

fn build_columns(
    results: &[Measured],
    scale: f64,
    unit: &str,
    figure: fn(&Build) -> f64,
) -> Vec<Column> {
    let column = |result: &Measured| {
        let figures: Vec<_> = result.builds.iter().map(figure).collect();
        Column::of(result.program.name, &figures, scale, unit)
    };
    results.iter().map(column).collect()
}

fn geometric_mean(columns: &[Column], compiler: usize) -> f64 {
    let logarithms: f64 = columns.iter().map(|c| c.weight * c.ratios[compiler].ln()).sum();
    (logarithms / columns.iter().map(|c| c.weight).sum::<f64>()).exp()
}

pub fn print_table(title: &str, compilers: &[Compiler], columns: &[Column]) {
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
