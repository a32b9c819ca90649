//! A guest of the world in the sandbox's `custom_world` example.
#![allow(missing_docs, dead_code, reason = "generated, and exported only from Wasm")]

wit_bindgen::generate!({
    inline: "
        package example:review;
        world reviewer {
            import comment: func(path: string, line: u64, text: string);
            export review: func(word: string) -> result<_, string>;
        }",
});

struct Reviewer;

impl Guest for Reviewer {
    fn review(word: String) -> Result<(), String> {
        for found in transom_guest::grep(word).lines().map_err(|error| error.to_string())? {
            comment(&found.path, found.line, &found.text);
        }
        comment("/", 0, &format!("{} visible", std::fs::read_dir("/").unwrap().count()));
        Ok(())
    }
}

#[cfg(target_arch = "wasm32")]
export!(Reviewer);
