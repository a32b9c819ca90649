//! One workspace and one guest serve several tenants, each of whom sees only their own directory.
//!
//!     cargo run -p transom --example tenants -- ROOT GUEST.wasm TENANT,TENANT [ARGS]

use std::io::Write;
use std::time::Duration;

use transom::{Cancel, Kind, Run, Sandbox, Verdict, Workspace};

type Failure = Box<dyn std::error::Error + Send + Sync>;

fn main() -> Result<(), Failure> {
    // Untrusted bytes are compiled by a second copy of this program, which ends here.
    transom::compile_if_asked();
    tokio::runtime::Runtime::new()?.block_on(serve())
}

async fn serve() -> Result<(), Failure> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [root, wasm, tenants, args @ ..] = &args[..] else {
        return Err("usage: tenants ROOT GUEST.wasm TENANT,TENANT [ARGS]".into());
    };
    let workspace = Workspace::builder(root).index(true).open()?;
    let guest = Sandbox::new()?.load(std::fs::read(wasm)?).await?;

    for tenant in tenants.split(',') {
        let home = tenant.to_string();
        let view = workspace.narrow(move |path: &str, _: Kind| match path.split('/').next() {
            Some(top) if top == home => Verdict::Allow,
            _ => Verdict::Hide,
        });

        // Here a timer stands for a client that hangs up.
        let cancel = Cancel::new();
        let hang_up = cancel.clone();
        tokio::spawn(async move {
            tokio::time::sleep(Duration::from_secs(3)).await;
            hang_up.cancel();
        });

        let run = Run::new().args(args).memory(64 << 20).cancel(cancel);
        let report = guest.run(&view, run.stream(|_, bytes| std::io::stdout().write_all(bytes))).await?;
        println!("{tenant}: {:?} with {}", report.outcome, report.exit_code);
    }
    Ok(())
}
