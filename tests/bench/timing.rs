//! Timing, and the tables that report it.

use std::time::{Duration, Instant};

/// The median time of `work` in milliseconds: after one warming run, at least three runs and about
/// a third of a second. Work that takes over two seconds is timed once. What it returns is dropped
/// off the clock.
pub(crate) fn median_ms<T>(mut work: impl FnMut() -> T) -> f64 {
    let mut time = || {
        let started = Instant::now();
        let _result = std::hint::black_box(work());
        started.elapsed()
    };
    let first = time();
    if first > Duration::from_secs(2) {
        return first.as_secs_f64() * 1e3;
    }
    let (mut times, began) = (Vec::new(), Instant::now());
    while times.len() < 3 || began.elapsed() < Duration::from_millis(300) {
        times.push(time());
    }
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e3
}

/// A figure to three significant digits.
pub(crate) fn figure(value: f64) -> String {
    let decimals = if value.fract() == 0.0 { 0.0 } else { (2.0 - value.log10().floor()).clamp(0.0, 4.0) };
    format!("{value:.*}", decimals as usize)
}

/// Starts a table.
pub(crate) fn header(columns: &[&str]) {
    println!("\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub(crate) fn row(label: &str, figures: &[f64]) {
    let cells: Vec<_> =
        figures.iter().map(|&value| if value.is_nan() { String::new() } else { figure(value) }).collect();
    println!("| {} | {} |", label.replace('|', "\\|"), cells.join(" | "));
}

/// Of the values that are numbers.
pub(crate) fn geometric_mean(values: impl Iterator<Item = f64>) -> f64 {
    let logarithms: Vec<f64> = values.filter(|value| !value.is_nan()).map(f64::ln).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}
