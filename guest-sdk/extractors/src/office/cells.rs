//! A worksheet as lines: one for each row that has a value, with a tab for each step to the next column.

use std::fmt::Write;

use calamine::{DataRef, ExcelDateTime, Xlsx, XlsxError};

use crate::text::{Text, push_clean};
use crate::{Failure, Input, damaged};

/// Excel keeps no more digits than this, so any after them are only the noise of binary fractions.
const SIGNIFICANT_DIGITS: usize = 15;
/// The serial number of the day after 9999-12-31.
const LAST_DAY: f64 = 2_958_466.0;

pub(super) fn write(workbook: &mut Xlsx<Input>, sheet: &str, text: &mut Text<'_>) -> Result<(), Failure> {
    let mut cells = match workbook.worksheet_cells_reader(sheet) {
        Err(XlsxError::NotAWorksheet(_)) => return Ok(()),
        cells => cells.map_err(damaged)?,
    };
    let (mut line, mut last) = (String::new(), None);
    while let Some(cell) = cells.next_cell_with_formula().map_err(damaged)? {
        if cell.value == DataRef::Empty && cell.formula.is_none() {
            continue;
        }
        let (row, column) = cell.pos;
        let tabs = match last.replace(cell.pos) {
            Some((last_row, last_column)) if last_row == row => column.saturating_sub(last_column).max(1),
            _ => {
                text.line(&line)?;
                line.clear();
                column
            }
        };
        line.extend(std::iter::repeat_n('\t', tabs as usize));
        match (&cell.value, &cell.formula) {
            // A program that does no arithmetic saves a formula with no result.
            (DataRef::Empty, Some(formula)) => push_clean(&mut line, &format!("={formula}")),
            (value, _) => push_value(&mut line, value).map_err(damaged)?,
        }
    }
    Ok(text.line(&line)?)
}

fn push_value(line: &mut String, value: &DataRef<'_>) -> std::fmt::Result {
    match value {
        DataRef::Empty => {}
        DataRef::SharedString(text) => push_clean(line, text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            push_clean(line, text)
        }
        DataRef::Bool(is_true) => line.push_str(if *is_true { "TRUE" } else { "FALSE" }),
        DataRef::Int(number) => write!(line, "{number}")?,
        DataRef::Float(number) => push_number(line, *number)?,
        DataRef::DateTime(time) => push_time(line, time)?,
        DataRef::Error(error) => write!(line, "{error}")?,
    }
    Ok(())
}

fn push_number(line: &mut String, number: f64) -> std::fmt::Result {
    if number.fract() == 0.0 && number.abs() < 1e18 {
        return write!(line, "{}", number as i64);
    }
    let rounded = format!("{number:.0$e}", SIGNIFICANT_DIGITS - 1).parse().unwrap_or(number);
    if (1e-9..1e21).contains(&rounded.abs()) {
        write!(line, "{rounded}")
    } else {
        write!(line, "{rounded:e}")
    }
}

/// As ISO 8601, with only the parts that it has: `2024-03-09`, `2024-03-09 14:30:00` or `14:30:00`.
fn push_time(line: &mut String, time: &ExcelDateTime) -> std::fmt::Result {
    let days = time.as_f64();
    let milliseconds = if time.is_duration() && days.abs() < LAST_DAY || (0.0..1.0).contains(&days) {
        line.extend((days < 0.0).then_some('-'));
        (days.abs() * 86_400_000.0).round() as u64
    } else if (1.0..LAST_DAY).contains(&days) {
        let (year, month, day, hour, minute, second, millisecond) = time.to_ymd_hms_milli();
        write!(line, "{year:04}-{month:02}-{day:02}")?;
        let [hour, minute, second] = [hour, minute, second].map(u64::from);
        match ((hour * 60 + minute) * 60 + second) * 1000 + u64::from(millisecond) {
            0 => return Ok(()),
            since_midnight => line.write_char(' ').map(|()| since_midnight)?,
        }
    } else {
        return push_number(line, days);
    };
    let seconds = milliseconds / 1000;
    write!(line, "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
    match milliseconds % 1000 {
        0 => Ok(()),
        fraction => write!(line, ".{fraction:03}"),
    }
}
