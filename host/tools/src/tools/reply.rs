//! Replies as text that fits a model's context, and says how to get what does not.
//!
//! A query's answer is made to fit by ending its page early, so that its cursor stays right.
//! Text that cannot be paged, such as a script's output, loses its middle instead.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use transom::{Outcome, Report, Request, View};

use super::{Reply, ReplyImage};
use crate::failure::Failure;

pub(super) fn of_query(
    view: &View,
    mut request: Request,
    pages: Option<String>,
    most: usize,
) -> Result<Reply, Failure> {
    view.localize(&mut request)?;
    if let (Request::Read(read), Some(pages)) = (&mut request, pages) {
        *read = view.read_of_pages(read.clone(), &pages)?;
    }
    let answer = view.answer_for_model(request, most)?;
    let image = answer
        .image
        .map(|image| ReplyImage { mime_type: image.mime_type, base64: BASE64_STANDARD.encode(image.bytes) });
    let advice = "ask for fewer paths, less context or a lower max_columns, or slice a long line in run";
    Ok(Reply { text: cut(&answer.text, most, advice).into(), image, is_error: false })
}

pub(super) fn of_run(report: &Report, most: usize) -> Reply {
    let (stdout, stderr) = (report.stdout_text(), report.stderr_text());
    let ending = match report.outcome {
        Outcome::Exited if report.exit_code != 0 => {
            &format!("[Failed with exit code {}; fix the cause and run it again]\n", report.exit_code)
        }
        Outcome::Exited if stdout.is_empty() && stderr.is_empty() => "[Note: it printed nothing]\n",
        Outcome::Exited => "",
        Outcome::TimedOut => "[Failed: timed out; narrow its queries with a path or a glob, or do less]\n",
        Outcome::OutOfMemory => "[Failed: out of memory; hold fewer rows or files at a time]\n",
        Outcome::Trapped => "[Failed: trapped; fix the cause and run it again]\n",
        Outcome::Cancelled => "[Failed: cancelled]\n",
    };
    let dropped = if report.output_truncated { "[Note: output past the limit was dropped]\n" } else { "" };
    let heading = if stderr.is_empty() { "" } else { "[stderr]\n" };
    // Two bytes are for the line ends that the streams may lack.
    let room = most - (ending.len() + dropped.len() + heading.len() + 2);
    let advice = "print a summary, or one slice at a time";
    let stderr = cut(&stderr, room.saturating_sub(stdout.len()).max(room / 3), advice);
    let mut text = String::new();
    for part in [&cut(&stdout, room - stderr.len(), advice), heading, &stderr, dropped, ending] {
        if !part.is_empty() && !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text.push_str(part);
    }
    Reply { text, image: None, is_error: !report.succeeded() }
}

pub(super) fn of_failure(failure: &Failure, most: usize) -> Reply {
    Reply::error(cut(&failure.to_string(), most, "send a shorter request").into())
}

/// Keeps the start of `text` and its last whole lines, where a cursor or an exception is.
fn cut<'a>(text: &'a str, most: usize, advice: &str) -> Cow<'a, str> {
    if text.len() <= most {
        return text.into();
    }
    let note = |bytes: usize| format!("\n[Note: {bytes} bytes were cut here; {advice}]\n");
    let room = most.saturating_sub(note(text.len()).len());
    let last = &text[text.ceil_char_boundary(text.len() - room / 3)..];
    let tail = last.split_once('\n').map_or("", |(_, whole_lines)| whole_lines);
    let head = &text[..text.floor_char_boundary(room - tail.len())];
    let head = head.rfind('\n').filter(|&end| end > head.len() / 2).map_or(head, |end| &head[..end]);
    [head, &note(text.len() - head.len() - tail.len()), tail].concat().into()
}
