//! The `transom` command once more, since cargo builds only a package's own binaries for its tests.

fn main() -> std::process::ExitCode {
    transom::compile_if_asked();
    transom_cli::main(std::env::args_os(), None).into()
}
