//! The commands, as a person or a script uses them.

mod audit;
mod call;
mod index;
mod manual;
mod outline;
mod policy;
mod queries;
mod revisions;
mod run;
mod surroundings;
mod text;

use std::io::{Read, Write};
use std::process::{Command, Output, Stdio};

use transom_tests::{Tree, transom};

/// What a command did.
#[derive(Debug)]
struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

impl From<Output> for Ran {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: status.code().expect("a signal ended it"), stdout: text(stdout), stderr: text(stderr) }
    }
}

impl Ran {
    #[track_caller]
    fn printed(self) -> String {
        assert_eq!(self.status, 0, "{self:?}");
        self.stdout
    }

    #[track_caller]
    fn failed(self, status: i32, says: &str) {
        assert!(self.status == status && self.stderr.contains(says), "want {status} and {says:?}: {self:?}");
    }
}

/// The command in `tree`. Its arguments are parted by spaces, and `$ROOT` is the tree's host path.
fn command(tree: &Tree, args: &str) -> Command {
    let mut command = transom();
    let args = args.split(' ').map(|arg| arg.replace("$ROOT", tree.path().to_str().unwrap()));
    command.args(args).current_dir(tree.path()).env_remove("NO_COLOR").env("TERM", "xterm");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn ran(tree: &Tree, args: &str) -> Ran {
    finish(&mut command(tree, args), b"")
}

fn finish(command: &mut Command, input: &[u8]) -> Ran {
    let mut child = command.spawn().unwrap();
    _ = child.stdin.take().unwrap().write_all(input);
    child.wait_with_output().unwrap().into()
}

/// What a terminal is sent.
fn on_terminal(command: Command) -> String {
    let mut terminal = Command::new("python3");
    terminal.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])"]).env_remove("NO_COLOR");
    terminal
        .arg(command.get_program())
        .args(command.get_args())
        .current_dir(command.get_current_dir().unwrap());
    terminal.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Ran::from(terminal.output().unwrap()).printed().replace("\r\n", "\n")
}

/// Reads one byte of the output and closes it, as `head` would.
fn with_closed_pipe(command: &mut Command, input: &[u8]) -> Ran {
    let mut child = command.spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(input).unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    child.wait_with_output().unwrap().into()
}
