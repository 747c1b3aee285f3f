//! Draws each compiler's mean run time against its mean compile time.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::compilers::Compiler;
use super::{Measured, report};

const SIZE: (u32, u32) = (720, 420);
const OURS: RGBColor = RGBColor(0, 102, 204);
const PEERS: RGBColor = RGBColor(96, 96, 96);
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

    for (compiler, &point) in compilers.iter().zip(&points) {
        let built = compiling.iter().filter(|row| row.ratio(compiler).is_some()).count();
        let share =
            if built < results.len() { format!(" (builds {built})") } else { String::new() };
        let colour = if compiler.is_keelcc { OURS } else { PEERS };
        // The reference has its label below, as its peers tend to lie right beside it.
        let offset = if compiler.name == *reference { 20 } else { -18 };
        let style =
            ("sans-serif", 18).into_font().color(&colour).pos(Pos::new(HPos::Center, VPos::Center));
        let label = Text::new(format!("{}{share}", compiler.name), (0, offset), style);
        chart
            .plotting_area()
            .draw(&(EmptyElement::at(point) + Circle::new((0, 0), 6, colour.filled()) + label))?;
    }
    Ok(area.present()?)
}
