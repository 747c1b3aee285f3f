//! Draws each compiler's mean run time against its mean compile time.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;

use super::compilers::Compiler;
use super::{Measured, report};

const SIZE: (u32, u32) = (720, 420);
const OURS: RGBColor = RGBColor(0, 102, 204);
const PEERS: [RGBColor; 4] =
    [RGBColor(64, 64, 64), RGBColor(168, 168, 168), RGBColor(213, 94, 0), RGBColor(240, 180, 60)];
const GRID: RGBColor = RGBColor(228, 228, 228);
/// Room between the outermost point and the frame, as a factor.
const MARGIN: f64 = 1.8;

pub fn draw(path: &Path, compilers: &[Compiler], results: &[Measured]) -> Result<()> {
    let (compiling, running) = (report::compile_times(results), report::run_times(results));
    let point = |compiler| {
        (report::geometric_mean(&compiling, compiler), report::geometric_mean(&running, compiler))
    };
    let points: Vec<(f64, f64)> = compilers.iter().map(point).collect();
    let fastest = points.iter().map(|point| point.0).fold(1.0, f64::min);
    let (right, top) =
        points.iter().fold((1.0, 1.0), |(x, y), point| (point.0.max(x), point.1.max(y)));

    let area = SVGBackend::new(path, SIZE).into_drawing_area();
    area.fill(&WHITE)?;
    let reference = &compilers[0].name;
    let mut chart = ChartBuilder::on(&area)
        .caption(
            format!("Geometric means over {} programs at -O2; lower left is better", results.len()),
            ("sans-serif", 20),
        )
        .margin(16)
        .x_label_area_size(48)
        .y_label_area_size(52)
        .build_cartesian_2d((fastest / MARGIN..right * MARGIN).log_scale(), 0.0..top + 0.5)?;
    chart
        .configure_mesh()
        .light_line_style(WHITE)
        .bold_line_style(GRID)
        .label_style(("sans-serif", 16))
        .x_label_formatter(&|ratio| format!("{ratio}"))
        .x_desc(format!("Compile CPU time, relative to {reference}"))
        .y_desc(format!("Run time, relative to {reference}"))
        .draw()?;

    for (index, (compiler, &point)) in compilers.iter().zip(&points).enumerate() {
        let built = compiling.iter().filter(|row| row.ratio(compiler).is_some()).count();
        let share =
            if built < results.len() { format!(" (builds {built})") } else { String::new() };
        let colour = if compiler.is_keelcc { OURS } else { PEERS[index % PEERS.len()] };
        chart
            .draw_series([Circle::new(point, 6, colour.filled())])?
            .label(format!("{}{share}", compiler.name))
            .legend(move |(x, y)| Circle::new((x + 10, y), 6, colour.filled()));
    }
    // The peers lie too close together for a name beside each point.
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::LowerRight)
        .label_font(("sans-serif", 18))
        .background_style(WHITE)
        .border_style(GRID)
        .draw()?;
    Ok(area.present()?)
}
