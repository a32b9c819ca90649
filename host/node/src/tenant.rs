//! A workspace, or a narrowing of one, whose methods give promises.

use napi::Env;
use napi::bindgen_prelude::Buffer;
use napi_derive::napi;
use serde::Deserialize;
use transom::{Request, on_worker_thread};
use transom_tools::tools::Tools;
use transom_tools::{Failure, read_arguments};

use crate::bridge::{Bridge, Callbacks};
use crate::options::{File, Options, parse};
use crate::promise::{self, BRIEF, OPENING, Promise, on_thread};
use crate::run::{Ran, RunOptions};
use crate::{answer, camel_case};

/// Stops the calls that were given it.
#[napi]
pub struct Cancel(transom::Cancel);

#[napi]
impl Cancel {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self(transom::Cancel::new())
    }

    #[napi]
    pub fn cancel(&self) {
        self.0.cancel();
    }
}

#[napi]
pub struct Tenant {
    inner: transom_tools::Tenant,
    callbacks: Callbacks,
}

/// The package holds a tenant while it or a narrowing of it is in use, so this happens when it is
/// collected or its thread ends. Closing stops the work of a worker thread that was terminated.
impl Drop for Tenant {
    fn drop(&mut self) {
        let tenant = self.inner.clone();
        if let Ok(runtime) = promise::runtime() {
            // Giving back an index takes too long for JavaScript's thread.
            runtime.spawn(async move {
                let _thread = BRIEF.acquire().await;
                on_worker_thread(move || tenant.close()).await
            });
        }
    }
}

#[napi]
pub fn open<'env>(
    env: &'env Env,
    bridge: &Bridge,
    options: String,
    files: Vec<Vec<File>>,
    compiler_command: Vec<String>,
) -> Promise<'env> {
    transom_tools::log_to_stderr();
    let (options, callbacks) = (parse::<Options>(&options)?, bridge.callbacks());
    let open = move || {
        let options = options.for_opening(files, &callbacks, crate::compiler(compiler_command));
        Ok(Tenant { inner: transom_tools::Tenant::open(options)?, callbacks })
    };
    promise::spawn(env, on_thread(&OPENING, open))
}

#[derive(Deserialize)]
struct ByteRange {
    path: String,
    #[serde(default)]
    offset: u64,
    limit: Option<u64>,
}

#[napi]
impl Tenant {
    fn briefly<'env, T: napi::bindgen_prelude::ToNapiValue + Send + 'static>(
        &self,
        env: &'env Env,
        work: impl FnOnce(&transom_tools::Tenant) -> Result<T, Failure> + Send + 'static,
    ) -> Promise<'env> {
        let tenant = self.inner.clone();
        promise::spawn(env, on_thread(&BRIEF, move || work(&tenant)))
    }

    #[napi(getter)]
    pub fn timeout_ms(&self) -> f64 {
        self.inner.timeout().unwrap_or_default().as_secs_f64() * 1e3
    }

    #[napi]
    pub fn narrow<'env>(&self, env: &'env Env, options: String, cancel: &Cancel) -> Promise<'env> {
        let (parent, callbacks, cancel) = (self.inner.clone(), self.callbacks.clone(), cancel.0.clone());
        let options = parse::<Options>(&options)?.for_narrowing(&callbacks);
        let narrow = move || Ok(Self { inner: parent.narrow(options, &cancel)?, callbacks });
        promise::spawn(env, on_thread(&OPENING, narrow))
    }

    /// One page of a query.
    #[napi]
    pub fn query<'env>(&self, env: &'env Env, op: String, fields: String, cancel: &Cancel) -> Promise<'env> {
        promise::of_query(env, (self.inner.clone(), op.clone(), cancel.0.clone()), move |tenant, cancel| {
            Ok(answer::parts(&tenant.query(Request::from_json(&op, read_arguments(&fields)?)?, cancel)?))
        })
    }

    #[napi]
    pub fn read_bytes<'env>(&self, env: &'env Env, range: String, cancel: &Cancel) -> Promise<'env> {
        let ByteRange { path, offset, limit } = parse(&range)?;
        promise::of_query(
            env,
            (self.inner.clone(), "read".into(), cancel.0.clone()),
            move |tenant, cancel| tenant.read_bytes(&path, offset, limit, cancel).map(Buffer::from),
        )
    }

    #[napi]
    pub fn run<'env>(
        &self,
        env: &'env Env,
        options: String,
        code: Buffer,
        stdin: Buffer,
        cancel: &Cancel,
    ) -> Promise<'env> {
        let (tenant, callbacks, cancel) = (self.inner.clone(), self.callbacks.clone(), cancel.0.clone());
        let options = parse::<RunOptions>(&options)?;
        promise::spawn(env, async move {
            let job = options.into_job(&code, &stdin, &callbacks)?;
            tenant.run_async(job, &cancel).await.map(Ran::from)
        })
    }

    /// The reply, as JSON.
    #[napi]
    pub fn call_tool<'env>(
        &self,
        env: &'env Env,
        name: String,
        fields: String,
        has_repl: bool,
        cancel: &Cancel,
    ) -> Promise<'env> {
        let (tenant, cancel) = (self.inner.clone(), cancel.0.clone());
        let tools = Tools::default().with_repl_if(has_repl);
        promise::spawn(env, async move {
            let reply = match read_arguments(&fields) {
                Ok(fields) => tenant.call_tool_async(&tools, &name, fields, &cancel).await?,
                Err(error) => tenant.refuse_call(&tools, &name, error)?,
            };
            Ok(camel_case::to_json(&reply))
        })
    }

    #[napi]
    pub fn update<'env>(&self, env: &'env Env, mount: String, files: Vec<File>) -> Promise<'env> {
        self.briefly(env, move |tenant| {
            tenant.update(&mount, files.into_iter().map(File::into_change).collect())
        })
    }

    #[napi]
    pub fn changed<'env>(&self, env: &'env Env, mount: String, paths: Vec<String>) -> Promise<'env> {
        self.briefly(env, move |tenant| tenant.changed(&mount, paths))
    }

    #[napi]
    pub fn refresh<'env>(&self, env: &'env Env) -> Promise<'env> {
        self.briefly(env, transom_tools::Tenant::refresh)
    }

    /// As JSON.
    #[napi]
    pub fn status<'env>(&self, env: &'env Env) -> Promise<'env> {
        self.briefly(env, |tenant| Ok(camel_case::to_json(&tenant.status()?)))
    }

    #[napi]
    pub fn end_repl<'env>(&self, env: &'env Env, name: String) -> Promise<'env> {
        self.briefly(env, move |tenant| tenant.end_repl(&name))
    }

    #[napi]
    pub fn close<'env>(&self, env: &'env Env) -> Promise<'env> {
        self.briefly(env, |tenant| {
            tenant.close();
            Ok(())
        })
    }
}
