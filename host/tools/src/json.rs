//! A guard for JSON from a client.
//!
//! A parsed value takes many times the bytes that spell it, so a limit on a request's size does not
//! bound its memory. This counts the values in one pass over the bytes, before any parser sees them.

use transom::Error;

const REQUEST_VALUES: usize = 100_000;

/// Refuses a request of too many values, before it is parsed.
pub fn check_values(json: &[u8]) -> Result<(), Error> {
    if json.len() > REQUEST_VALUES && count_values(json) > REQUEST_VALUES {
        return Err(Error::LimitExceeded { limit: "values in a request", value: REQUEST_VALUES as u64 });
    }
    Ok(())
}

/// Counts the commas and opening brackets outside strings.
fn count_values(json: &[u8]) -> usize {
    let (mut count, mut in_string, mut bytes) = (0, false, json.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => in_string = !in_string,
            b',' | b'[' | b'{' if !in_string => count += 1,
            _ => {}
        }
    }
    count
}
