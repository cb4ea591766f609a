//! Which remote a branch is pushed to, and which one its pull request goes to. From a fork they differ.

use std::process::{Command, Stdio};

use cub_proto::{Failure, Result};

use super::Repo;

pub struct Remotes {
    pub push: String,
    pub base: String,
    /// The branch pulls from another remote than it is pushed to, and should go on doing so.
    pub pulls_from_another: bool,
    all: Vec<String>,
}

/// A repository on a forge.
#[derive(Debug, PartialEq, Eq)]
pub struct Address {
    pub host: String,
    pub owner: String,
    pub name: String,
    is_ssh: bool,
}

impl Remotes {
    /// Pushes go where git would send them, and requests where `gh` would.
    pub fn of(repo: &Repo, branch: &str) -> Result<Self> {
        let all: Vec<String> = repo.run(&["remote"])?.lines().map(str::to_owned).collect();
        let known = |name: &str| all.iter().find(|remote| *remote == name).cloned();
        let named_in = |key: &str| known(&setting(repo, key)?);
        let followed = named_in(&format!("branch.{branch}.remote"));
        // A branch that was only started from upstream's is not meant to be pushed there.
        let is_own = setting(repo, &format!("branch.{branch}.merge"))
            == Some(format!("refs/heads/{branch}"));
        let push = named_in(&format!("branch.{branch}.pushRemote"))
            .or_else(|| named_in("remote.pushDefault"))
            .or_else(|| followed.clone().filter(|remote| is_own || remote != "upstream"))
            .or_else(|| known("origin"))
            .or_else(|| followed.clone())
            .or_else(|| all.first().filter(|_| all.len() == 1).cloned())
            .ok_or_else(|| match all.first() {
                Some(first) => {
                    Failure::conflict("there are several remotes, and none is the one to push to")
                        .hint(format!("Choose one, as in `git config remote.pushDefault {first}`"))
                }
                None => Failure::conflict("there is no remote to push to")
                    .hint("Add one with `git remote add origin URL`"),
            })?;
        let pulled_from = followed.filter(|remote| *remote != push);
        let base = (all.iter().find(|remote| gh_default(repo, remote).is_some()).cloned())
            .or_else(|| pulled_from.clone())
            .or_else(|| known("upstream"))
            .or_else(|| known("origin"))
            .unwrap_or_else(|| push.clone());
        Ok(Self { push, base, pulls_from_another: pulled_from.is_some(), all })
    }

    /// Settles on the remote that has `base`, which may begin with its name. Returns the branch alone.
    pub fn aim_at<'a>(&mut self, repo: &Repo, base: &'a str) -> &'a str {
        for remote in self.all.iter().filter(|_| !repo.has_branch(base)) {
            if let Some(branch) = base.strip_prefix(&format!("{remote}/")) {
                self.base = remote.clone();
                return branch;
            }
        }
        let has =
            |remote: &&String| repo.resolve(&format!("refs/remotes/{remote}/{base}")).is_some();
        let was_fetched = repo
            .run(&["for-each-ref", "--count=1", &format!("refs/remotes/{}/", self.base)])
            .is_ok_and(|listed| !listed.is_empty());
        let holder = [&self.base, &self.push].into_iter().chain(&self.all).find(has).cloned();
        if let Some(remote) = holder.filter(|_| was_fetched) {
            self.base = remote;
        }
        base
    }

    /// The repository that requests go to, if `gh` could take another for it.
    pub fn base_address(&self, repo: &Repo) -> Option<Address> {
        let mut address = address_of(repo, &self.base, false)?;
        match gh_default(repo, &self.base).as_deref().and_then(|named| named.split_once('/')) {
            Some((owner, name)) => {
                (address.owner, address.name) = (owner.to_owned(), name.to_owned())
            }
            None if self.all.len() == 1 => return None,
            None => {}
        }
        Some(address.with_real_host())
    }

    /// The repository that is pushed to, if it is another than the one that requests go to.
    pub fn fork(&self, repo: &Repo) -> Option<Address> {
        let base = self.base_address(repo).or_else(|| address_of(repo, &self.base, false));
        let is_base = |pushed: &Address| {
            base.as_ref().is_some_and(|base| {
                base.owner.eq_ignore_ascii_case(&pushed.owner)
                    && base.name.eq_ignore_ascii_case(&pushed.name)
            })
        };
        address_of(repo, &self.push, true).filter(|pushed| !is_base(pushed))
    }
}

impl Address {
    /// `https://host/owner/name`, `ssh://git@host:22/owner/name.git` or `git@host:owner/name.git`.
    fn parse(url: &str) -> Option<Self> {
        let (is_ssh, (authority, path)) = match url.split_once("://") {
            Some((scheme, rest)) => (scheme.contains("ssh"), rest.split_once('/')?),
            None => (true, url.split_once(':')?),
        };
        let host = authority.rsplit('@').next()?.split(':').next()?;
        let (owner, name) = path.trim_matches('/').split_once('/')?;
        let name = name.strip_suffix(".git").unwrap_or(name);
        let is_plain =
            |part: &&str| !part.is_empty() && !part.starts_with('-') && !part.contains('/');
        [host, owner, name].iter().all(is_plain).then(|| Self {
            host: host.to_owned(),
            owner: owner.to_owned(),
            name: name.to_owned(),
            is_ssh,
        })
    }

    /// People with two accounts give the host other names in ssh's settings. This connects to nothing.
    fn with_real_host(mut self) -> Self {
        let ask =
            || Command::new("ssh").args(["-G", &self.host]).stdin(Stdio::null()).output().ok();
        let settings =
            self.is_ssh.then(ask).flatten().map(|output| output.stdout).unwrap_or_default();
        let settings = String::from_utf8_lossy(&settings);
        if let Some(host) = settings.lines().find_map(|line| line.strip_prefix("hostname ")) {
            host.clone_into(&mut self.host);
        }
        if self.host == "ssh.github.com" {
            "github.com".clone_into(&mut self.host);
        }
        self
    }
}

fn address_of(repo: &Repo, remote: &str, to_push: bool) -> Option<Address> {
    let flags: &[&str] = if to_push { &["--push"] } else { &[] };
    let used = repo.run(&[&["remote", "get-url"], flags, &["--", remote]].concat()).ok()?;
    // `insteadOf` may have turned the forge's address into that of a mirror.
    let written = |key| setting(repo, &format!("remote.{remote}.{key}"));
    Address::parse(&used).or_else(|| {
        Address::parse(&written("pushurl").filter(|_| to_push).or_else(|| written("url"))?)
    })
}

/// What `gh repo set-default` notes: `base`, or the `OWNER/NAME` of a repository with no remote.
fn gh_default(repo: &Repo, remote: &str) -> Option<String> {
    setting(repo, &format!("remote.{remote}.gh-resolved"))
}

fn setting(repo: &Repo, key: &str) -> Option<String> {
    repo.run(&["config", "--get", key]).ok()
}

#[cfg(test)]
mod tests {
    use super::Address;

    #[test]
    fn every_form_of_address_gives_the_repository_and_no_password() {
        for url in [
            "https://forge.example/ann/demo",
            "https://ann:secret@forge.example/ann/demo.git/",
            "ssh://git@forge.example:22/ann/demo.git",
            "git@forge.example:ann/demo.git",
        ] {
            let Address { host, owner, name, .. } = Address::parse(url).unwrap();
            assert_eq!([host, owner, name], ["forge.example", "ann", "demo"], "{url}");
        }
        for path in ["../ann/demo", "/srv/a:b/demo", "file:///ann/demo", "-oX:ann/demo"] {
            assert_eq!(Address::parse(path), None, "{path}");
        }
    }
}
