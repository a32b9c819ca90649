//! The `transom` command.

fn main() -> std::process::ExitCode {
    transom::compile_if_asked();
    transom_cli::main(std::env::args_os(), None).into()
}
