//! `-ftime-report`.

use std::fmt::Write;
use std::path::Path;
use std::time::Duration;

/// A table of the time in each pass, in the order in which they first ran.
pub fn table(source: &Path, times: &[(&str, Duration)]) -> String {
    let total: Duration = times.iter().map(|&(_, time)| time).sum();
    let mut text = format!("Time spent on {}, summed over threads:\n", source.display());
    for &(pass, time) in times.iter().chain(&[("total", total)]) {
        let (milliseconds, percent) =
            (time.as_secs_f64() * 1e3, time.div_duration_f64(total) * 100.0);
        let _ = writeln!(text, "  {pass:24} {milliseconds:9.1} ms {percent:5.1}%");
    }
    text
}
