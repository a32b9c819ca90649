//! A guard for JSON from a client.
//!
//! A parsed value takes many times the bytes that spell it, so a limit on a request's size does not
//! bound its memory. This counts the values in one pass over the bytes, before any parser sees them.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use serde_json::{Map, Value};
use transom::{Error, Json};

const REQUEST_VALUES: usize = 100_000;

/// Refuses a request of too many values, before it is parsed.
pub fn check_values(json: &[u8]) -> Result<(), Error> {
    if json.len() > REQUEST_VALUES && count_values(json, usize::MAX) > REQUEST_VALUES {
        return Err(Error::LimitExceeded { limit: "values in a request", value: REQUEST_VALUES as u64 });
    }
    Ok(())
}

/// Reads the arguments of a query or of a model's call.
pub fn read_arguments(json: &str) -> Result<Map<String, Value>, Error> {
    check_values(json.as_bytes())?;
    serde_json::from_str(json).map_err(|error| {
        Error::invalid_request("arguments", format!("they are not a JSON object: {:.200}", error.to_string()))
    })
}

/// Reads an object of a run's inputs. Their values stay text, so only their names count as values.
pub fn read_inputs(json: &RawValue) -> Result<BTreeMap<String, Json>, Error> {
    if count_values(json.get().as_bytes(), 1) > REQUEST_VALUES {
        return Err(Error::LimitExceeded { limit: "inputs in a run", value: REQUEST_VALUES as u64 });
    }
    serde_json::from_str(json.get())
        .map_err(|_| Error::invalid_request("inputs", "it must be an object of names and values"))
}

/// Counts the commas and opening brackets that are outside strings, and within `deepest` brackets.
fn count_values(json: &[u8], deepest: usize) -> usize {
    let (mut count, mut depth, mut in_string, mut bytes) = (0, 0_usize, false, json.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => in_string = !in_string,
            b',' | b'[' | b'{' if !in_string => {
                depth += usize::from(*byte != b',');
                count += usize::from(depth <= deepest);
            }
            b']' | b'}' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    count
}
