//! The names under which common tools keep credentials.
//!
//! A name is here only if it is seldom that of ordinary source. Where a tool's file has a general name,
//! such as `config.json`, its rule also names the directories above it.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::copies::find_original;
use crate::Kind;
use crate::pattern::{Cursor, Expansion, Folding, Glob, PatternSet};

/// Entries of any kind. History is here since it holds copies of hidden files.
const ANY_ENTRY: &str = "
    .git .hg .svn .jj .bare *.git/
    *.env .envrc .env.* !.env.d.ts .ssh .aws .gnupg .netrc .npmrc .pypirc .git-credentials
    id_rsa id_ecdsa id_ed25519 *.pem *.key *.p12 *.pfx *.tfstate *.tfstate.*
    .kube/ .oci/ .gsutil/ .password-store/ .mcp-auth/ .secrets .zsh_sessions/ .bash_sessions/ private-keys-v1.d/";

/// Anything but a directory. In each list, the last pattern that matches a name decides.
const FILES: &[&str] = &[
    // SSH. `id_rsa_work` is a key, and `id_rsa_test.go` is not.
    "id_{rsa,dsa,ecdsa,ed25519}[-_0-9]* !id_*.* id_dsa ssh_host_*_key *.ppk",
    // Settings from the environment.
    ".env[-_0-9]* .envrc[-_.]* *.env.{local,dev,development,prod,production,staging,secret,secrets,txt}
     .dev.vars .dev.vars.* .flaskenv .renviron .secrets.{toml,json,yaml,yml}",
    // Clouds.
    ".boto .s3cfg s3cmd.ini rclone.conf .rclone.conf application_default_credentials.json
     client_secret.json client_secrets.json client_secret_*.json *accesskeys.csv rootkey.csv serviceaccountkey.json
     *-firebase-adminsdk-*.json
     msal_token_cache.{json,bin} service_principal_entries.{json,bin}",
    // Infrastructure and containers.
    "*.tfvars *.tfvars.{json,local,dev,prod,production,staging} .terraformrc terraform.rc credentials.tfrc.json .vault-token
     .vault[-_]pass .vault[-_]password .vault[-_]pass.txt vault[-_]pass.txt kubeconfig *.kubeconfig
     kubeconfig[-_]* !kubeconfig[-_]*.* kubeconfig.{yaml,yml,json,conf} *-kubeconfig.yaml
     .dockercfg .dockerconfigjson .htpasswd *.keytab *.ovpn",
    // Databases.
    ".pgpass .pgpass[-_.]* pgpass.conf .pg_service.conf .my.cnf .mylogin.cnf .databrickscfg .mongorc.js .mongoshrc.js",
    // Packages and source hosts.
    ".{netrc,npmrc,pypirc}[-_.]*
     _netrc .authinfo .gitcookies .bunfig.toml pub-tokens.json pub-credentials.json .sentryclirc",
    // Signing and passwords.
    "*.jks *.keystore *.jceks *.bks *.pk8 keystore.properties key.properties authkey_*.p8 adbkey
     *.keychain *.keychain-db secring.gpg *.kdbx *.keyx",
    // AI tools.
    "kaggle.json .claude.json .credentials.json oauth_creds.json mcp-oauth-tokens*.json cline_mcp_settings.json",
    // What people have typed, passwords included.
    ".*_history .zhistory .histfile .rhistory .dbshell .viminfo .lesshst fish_history mongosh_repl_history
     consolehost_history.txt",
];

/// Paths that end so. One that ends in `/` is a directory, and any other is not.
const PATH_ENDINGS: &[&str] = &[
    // Clouds.
    ".config/gcloud/",
    "gcloud/credentials.db",
    "gcloud/access_tokens.db",
    "gcloud/legacy_credentials/",
    ".azure/accesstokens.json",
    "doctl/config.yaml",
    ".fly/config.yml",
    "com.vercel.cli/auth.json",
    ".config/netlify/config.json",
    "preferences/netlify/config.json",
    ".netlify/config.json",
    ".wrangler/config/",
    "configstore/firebase-tools.json",
    "hcloud/cli.toml",
    ".mc/config.json",
    ".mcli/config.json",
    ".config/stripe/",
    // Infrastructure and containers.
    ".pulumi/credentials.json",
    ".ansible/galaxy_token",
    "sops/age/keys.txt",
    ".docker/config.json",
    ".config/containers/auth.json",
    "k3s/k3s.yaml",
    "helm/registry/config.json",
    ".config/helm/repositories.yaml",
    "preferences/helm/repositories.yaml",
    ".config/argocd/config",
    ".argocd/config",
    // Databases.
    ".dbt/profiles.yml",
    ".snowflake/connections.toml",
    ".snowflake/config.toml",
    ".config/snowflake/",
    ".snowsql/config",
    ".databricks/token-cache.json",
    // Packages and source hosts.
    ".config/pip/pip.conf",
    ".pip/pip.conf",
    "uv/credentials/",
    "pypoetry/auth.toml",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".gem/credentials",
    "share/gem/credentials",
    ".config/composer/auth.json",
    ".composer/auth.json",
    ".m2/settings.xml",
    ".m2/settings-security.xml",
    ".gradle/gradle.properties",
    "nuget/nuget.config",
    ".sbt/.credentials",
    ".ivy2/.credentials",
    ".hex/hex.config",
    ".pub-cache/credentials.json",
    "gh/hosts.yml",
    "github cli/hosts.yml",
    "glab-cli/config.yml",
    ".config/hub",
    ".config/git/credentials",
    ".subversion/auth/",
    // Signing and passwords.
    ".appstoreconnect/private_keys/",
    "share/keyrings/login.keyring",
    // AI tools.
    ".cache/huggingface/token",
    ".huggingface/token",
    "huggingface/stored_tokens",
    ".kaggle/access_token",
    ".codex/auth.json",
    "github-copilot/apps.json",
    "github-copilot/hosts.json",
    ".copilot/config.json",
    "opencode/auth.json",
    "opencode/mcp-auth.json",
    "io.datasette.llm/keys.json",
    "claude/claude_desktop_config.json",
    "windsurf/mcp_config.json",
    // Applications.
    ".streamlit/secrets.toml",
    ".dlt/secrets.toml",
    // Editors' copies of other files, under names that say nothing of them.
    ".config/code/user/history/",
    ".config/cursor/user/history/",
    "application support/code/user/history/",
    "application support/cursor/user/history/",
    ".claude/file-history/",
];

struct Tables {
    dirs: PatternSet,
    /// It has the patterns for any entry too, so that a name is looked up once.
    files: PatternSet,
    /// By last name: each rule, with the directories above that name, nearest first.
    endings: HashMap<&'static str, Vec<(&'static str, Vec<&'static str>)>>,
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let mut endings = HashMap::<_, Vec<_>>::default();
    for &rule in PATH_ENDINGS {
        let mut names = rule.trim_end_matches('/').rsplit('/');
        endings.entry(names.next().unwrap_or(rule)).or_default().push((rule, names.collect()));
    }
    Tables { dirs: compile(&[ANY_ENTRY]), files: compile(&[FILES, &[ANY_ENTRY]].concat()), endings }
});

fn compile(lists: &[&str]) -> PatternSet {
    // Names come in lower case already, so the set need not fold them again.
    let mut set = PatternSet::new(Folding::Bytes);
    for rule in lists.iter().flat_map(|list| list.split_ascii_whitespace()) {
        let glob = Glob::parse(rule.trim_start_matches('!'));
        let added =
            glob.and_then(|glob| glob.add_to(&mut set, "", rule.starts_with('!'), &mut Expansion::default()));
        added.expect("the defaults parse");
    }
    set
}

/// The rule by which an entry is a secret, or a copy of one. `above` gives the directories that it lies
/// in, nearest first.
pub(super) fn secret_rule<'a>(
    name: &str,
    kind: Kind,
    above: impl Iterator<Item = &'a str> + Clone,
) -> Option<&'static str> {
    let tables = &*TABLES;
    let (may_be_dir, may_be_file) = (matches!(kind, Kind::Dir | Kind::Symlink), kind != Kind::Dir);
    let listed_in = |set: &'static PatternSet, name: &str| {
        set.last_match(&Cursor::default(), name, may_be_dir)
            .filter(|rule| !rule.negated)
            .map(|rule| &*rule.text)
    };
    let lies_in = |dirs: &[&str]| {
        let mut above = above.clone();
        dirs.iter().all(|dir| above.next().is_some_and(|name| is_or_copies(name, dir)))
    };
    let rule_for = |name: &str| {
        let by_ending = || {
            let mut rules = tables.endings.get(name)?.iter();
            let fits_kind = |rule: &str| if rule.ends_with('/') { may_be_dir } else { may_be_file };
            rules.find(|(rule, dirs)| fits_kind(rule) && lies_in(dirs)).map(|(rule, _)| *rule)
        };
        listed_in(if may_be_file { &tables.files } else { &tables.dirs }, name).or_else(by_ending)
    };
    Folding::Caseless.with(name, |name| find_original(name, &rule_for).filter(|_| !is_template(name)))
}

fn is_or_copies(name: &str, original: &str) -> bool {
    Folding::Caseless
        .with(name, |name| find_original(name, &|name| (name == original).then_some(())).is_some())
}

/// Whether a name is that of a sample, which projects commit with no real values in it. A copy of one is
/// not, since people copy a sample to fill it in.
fn is_template(name: &str) -> bool {
    let is_sample =
        |word: &str| matches!(word, "example" | "examples" | "sample" | "template" | "tmpl" | "tpl");
    // `example.env` is a sample, but `example.key` is as likely to be a site's real key.
    let extensions = [".env", ".auto.tfvars", ".tfvars", ".json", ".yaml", ".yml", ".local", ".production"];
    let stem = extensions.iter().find_map(|extension| name.strip_suffix(extension));
    let mut words = stem.unwrap_or(name).rsplit(['.', '-', '_']);
    let ends_as_sample = words
        .next()
        .is_some_and(|word| is_sample(word) || (stem.is_none() && matches!(word, "dist" | "schema")));
    ends_as_sample && !words.any(|word| matches!(word, "before" | "pre" | "backup" | "bak" | "old"))
}
