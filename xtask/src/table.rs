//! Prints a table in Markdown, as the docs hold it.

/// The first line is the heading.
pub fn print(mut lines: Vec<Vec<String>>) {
    let width = |cell: usize| lines.iter().map(|line| line[cell].len()).max().unwrap_or(0);
    let widths: Vec<_> = (0..lines[0].len()).map(width).collect();
    lines.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
    println!();
    for line in lines {
        let cells = line.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}"));
        println!("| {} |", cells.collect::<Vec<_>>().join(" | "));
    }
}
