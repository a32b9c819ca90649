//! Gives as its value an input, its own argument, or what a function makes of that argument.

use transom_guest::embedder::{self, CallError};

fn main() -> Result<(), CallError> {
    let [_, action, text] = &std::env::args().collect::<Vec<_>>()[..] else {
        panic!("it takes two arguments")
    };
    embedder::set_value(&match action.as_str() {
        "input" => embedder::input(text).expect("there is such an input"),
        "value" => text.clone(),
        function => embedder::call(function, text)?,
    });
    Ok(())
}
