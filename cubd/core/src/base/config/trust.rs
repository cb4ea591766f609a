//! A clone's settings are someone else's. Those that widen what an agent may do count only once
//! the user has seen them.

use std::path::{Path, PathBuf};

use cub_proto::v1::{Caller, Setting, TrustProjectResponse};
use cub_proto::{Failure, Result, Store, disk, env};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::{Config, PROJECT, at, to_wire};
use crate::base::files::write_atomic;
use crate::base::git::Repository;

/// The keys that need trust when the project's file sets them. [`Config::get`] refuses to give
/// one out before that, so a new key only has to be named here.
const NEED_TRUST: [&str; 5] = [
    "harness.allowed_commands",
    "harness.args",
    "harness.commands",
    "harness.skip_permissions",
    "notify.command",
];

/// Where the user's trust in one project is noted: a file for each trusted set of values, so that
/// branches with different settings need not take turns. It holds the clone's mark.
#[derive(Debug, Clone, Default)]
pub(super) struct Trust {
    /// The store, and the user's own folder of settings.
    places: Option<(Store, PathBuf)>,
    /// The caller vouches for whatever the project says, as in CI.
    is_waived: bool,
}

impl Trust {
    pub fn new(store: &Store, caller: &Caller) -> Self {
        // A relative folder would be inside the project, where a clone could bring its own trust.
        let user = Some(Path::new(&caller.user_config_dir)).filter(|user| user.is_absolute());
        Self {
            places: user.map(|user| (store.clone(), user.to_owned())),
            is_waived: caller
                .environment
                .get(env::TRUST)
                .is_some_and(|value| matches!(value.as_str(), "1" | "true")),
        }
    }

    /// Named after git's common folder, so that all worktrees of a clone share it.
    fn folder(&self) -> Option<PathBuf> {
        let (store, user) = self.places.as_ref()?;
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let project = match Repository::containing(store.root()) {
            Some(Repository { worktree, common_dir, .. }) => real(&common_dir)
                .join(store.address().strip_prefix(worktree).unwrap_or(store.address())),
            None => real(store.root()),
        };
        Some(user.join("trusted").join(hash(project.as_os_str().as_encoded_bytes())))
    }

    /// A file with a random text, which no clone brings along. It tells this clone from a later
    /// one at the same path.
    fn mark(&self) -> Option<PathBuf> {
        let (store, _) = self.places.as_ref()?;
        let folder = Repository::containing(store.root()).map(|repository| repository.common_dir);
        Some(folder.unwrap_or_else(|| store.local()).join("cub-clone-id"))
    }

    fn covers(&self, settings: &Map<String, Value>) -> bool {
        read(self.mark()).is_some_and(|mark| Some(mark) == read(self.note(settings)))
    }

    fn note(&self, settings: &Map<String, Value>) -> Option<PathBuf> {
        let mut settings = Value::from(settings.clone());
        settings.sort_all_objects();
        Some(self.folder()?.join(hash(settings.to_string().as_bytes())))
    }
}

impl Config {
    /// Fails if `key` is, holds or is part of a setting that needs trust, and that is lacking.
    pub fn require_trust(&self, key: &str) -> Result<()> {
        let holds = |outer: &str, inner: &str| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        if self.trust.is_waived
            || !NEED_TRUST.iter().any(|guarded| holds(guarded, key) || holds(key, guarded))
        {
            return Ok(());
        }
        let (origin, settings) = self.needing_trust();
        if settings.is_empty() || self.trust.covers(&settings) {
            return Ok(());
        }
        let listed: Vec<_> =
            settings.iter().map(|(key, value)| format!("{key} = {value}")).collect();
        Err(Failure::conflict(format!(
            "{origin} names a command or widens what an agent may do, and you have not trusted these settings: {}",
            listed.join(", ")
        ))
        .hint("If you agree with them, run `cub trust` in your own terminal")
        .hint(format!("In CI, set {}=1", env::TRUST)))
    }

    /// The project's file, and what it sets that needs trust. A default value widens nothing.
    fn needing_trust(&self) -> (&str, Map<String, Value>) {
        let Some(project) = self.layers.iter().find(|layer| layer.name == PROJECT) else {
            return Default::default();
        };
        let set = NEED_TRUST.iter().filter_map(|&key| {
            let path: Vec<&str> = key.split('.').collect();
            let value = at(&project.values, &path).filter(|value| !value.is_null())?;
            (at(&self.layers[0].values, &path) != Some(value))
                .then(|| (key.to_owned(), value.clone()))
        });
        (&project.origin, set.collect())
    }

    /// Remembers the project's settings as trusted.
    pub fn trust(&self, caller: &Caller) -> Result<TrustProjectResponse> {
        // The user's own rules may let an agent run any `cub` command.
        if !caller.harness.is_empty() || caller.environment.contains_key(env::RUN_ACTIVE) {
            return Err(Failure::conflict("only a person can trust a project, and not an agent")
                .hint("Run `cub trust` in your own terminal"));
        }
        let (origin, settings) = self.needing_trust();
        if !settings.is_empty() {
            let (note, mark) =
                self.trust.note(&settings).zip(self.trust.mark()).ok_or_else(|| {
                    Failure::conflict("there is no folder of yours in which to remember this")
                        .hint(format!("Set HOME to an absolute path. In CI, set {}=1", env::TRUST))
                })?;
            let id = read(Some(mark.clone())).unwrap_or_else(|| uuid::Uuid::new_v4().to_string());
            write_atomic(&mark, id.as_bytes())?;
            write_atomic(&note, id.as_bytes())?;
        }
        let setting = |(key, value)| Setting {
            key,
            value: Some(to_wire(&value)),
            layer: PROJECT.to_owned(),
            origin: origin.to_owned(),
            ignored: false,
        };
        Ok(TrustProjectResponse {
            settings: settings.into_iter().map(setting).collect(),
            ..Default::default()
        })
    }

    /// Forgets all that was ever trusted in this project.
    pub fn revoke_trust(&self) -> Result<TrustProjectResponse> {
        if let Some(folder) = self.trust.folder().filter(|folder| folder.exists()) {
            disk::remove_dir_all(&folder)?;
        }
        Ok(TrustProjectResponse::default())
    }
}

fn read(path: Option<PathBuf>) -> Option<String> {
    std::fs::read_to_string(path?).ok().filter(|text| !text.is_empty())
}

fn hash(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
