//! Which remote a branch is pushed to, and which one its pull request goes to. From a fork they differ.

use std::collections::HashMap;
use std::process::{Command, Stdio};

use cub_proto::{Failure, Result};
use itertools::Itertools;

use crate::base::git::Git;

pub struct Remotes {
    pub push: String,
    pub base: String,
    /// The branch pulls from another remote than it is pushed to, and should go on doing so.
    pub pulls_from_another: bool,
    all: Vec<String>,
    /// Git's settings of branches and remotes. The last part of a key is in lower case.
    settings: HashMap<String, String>,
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
    /// Settings decide first, then where the branch already is, then the remotes' usual names.
    pub fn of(git: &Git, branch: &str) -> Result<Self> {
        let all = Vec::from_iter(git.ask("remote", &[])?.lines().map(str::to_owned));
        let listed = git.ask_if(r"config --null --get-regexp ^(branch|remote)\.", &[])?;
        let pairs =
            listed.iter().flat_map(|all| all.split('\0')).filter_map(|pair| pair.split_once('\n'));
        let settings: HashMap<String, String> =
            pairs.map(|(key, value)| (key.into(), value.into())).collect();
        let known = |name: &str| all.iter().find(|remote| *remote == name).cloned();
        let named_in = |key: &str| known(settings.get(key)?);
        let tracked = named_in(&format!("branch.{branch}.remote"));
        let is_own = settings.get(&format!("branch.{branch}.merge"))
            == Some(&format!("refs/heads/{branch}"));
        let chosen_in_gh = all.iter().find(|remote| settings.contains_key(&gh_default(remote)));
        // A followed branch of another name is what this one was started from.
        let project = (chosen_in_gh.filter(|it| settings[&gh_default(it)] == "base").cloned())
            .or_else(|| known("upstream"))
            .or_else(|| tracked.clone().filter(|remote| remote != "fork"))
            .or_else(|| known("fork").and(known("origin")));
        // A remote that is on no forge, such as one to deploy to, cannot be the fork.
        let url_of = |remote: &str| settings.get(&format!("remote.{remote}.url"));
        let is_on_forge =
            |remote: &str| url_of(remote).and_then(|url| Address::parse(url)).is_some();
        let may_be_fork = |it: &&String| *it == "origin" || (*it != "upstream" && is_on_forge(it));
        let mut candidates: Vec<&String> = all.iter().filter(may_be_fork).collect();
        let fetched = fetched(git)?;
        let has_branch = |remote: &&String| fetched.contains(&format!("{remote}/{branch}"));
        if candidates.iter().any(has_branch) {
            candidates.retain(has_branch);
        }
        if let Some(project) = project.filter(|_| candidates.len() > 1) {
            candidates.retain(|it| {
                **it != project && (has_branch(it) || *it == "origin" || *it == "fork")
            });
        }
        let push = named_in(&format!("branch.{branch}.pushremote"))
            .or_else(|| named_in("remote.pushdefault"))
            .or_else(|| tracked.clone().filter(|_| is_own))
            .or_else(|| candidates.into_iter().exactly_one().ok().cloned())
            .or_else(|| all.iter().exactly_one().ok().cloned())
            .ok_or_else(|| match all.first() {
                Some(_) => Failure::conflict(format!(
                    "there are several remotes ({}), and nothing says which one to push {branch} to",
                    all.join(", ")
                ))
                .hint("Name yours with `git config remote.pushDefault REMOTE`")
                .hint("If that is a fork, name the project with `gh repo set-default`"),
                None => Failure::conflict("there is no remote to push to")
                    .hint("Add one with `git remote add origin URL`"),
            })?;
        let pulled_from = tracked.filter(|remote| *remote != push);
        let base = (chosen_in_gh.cloned())
            .or_else(|| pulled_from.clone())
            .or_else(|| known("upstream"))
            .or_else(|| known("origin"))
            .unwrap_or_else(|| push.clone());
        Ok(Self { push, base, pulls_from_another: pulled_from.is_some(), all, settings })
    }

    /// Chooses the remote that has `base`, which may begin with its name. Returns the branch alone.
    pub fn choose_base<'a>(&mut self, git: &Git, base: &'a str) -> Result<&'a str> {
        for remote in &self.all {
            if let Some(branch) = base.strip_prefix(&format!("{remote}/"))
                && !git.has_branch(base)?
            {
                self.base = remote.clone();
                return Ok(branch);
            }
        }
        let fetched = fetched(git)?;
        let has = |remote: &&String| fetched.contains(&format!("{remote}/{base}"));
        let was_fetched = fetched.iter().any(|name| name.starts_with(&format!("{}/", self.base)));
        let holder = [&self.base, &self.push].into_iter().chain(&self.all).find(has).cloned();
        if let Some(remote) = holder.filter(|_| was_fetched) {
            self.base = remote;
        }
        Ok(base)
    }

    /// The repository that requests go to, if `gh` could take another for it, and the one that is
    /// pushed to, if that is another.
    pub fn addresses(&self, git: &Git) -> Result<(Option<Address>, Option<Address>)> {
        let mut base = self.address_of(git, &self.base, false)?;
        let named = self.settings.get(&gh_default(&self.base)).and_then(|it| it.split_once('/'));
        if let (Some(base), Some((owner, name))) = (&mut base, named) {
            (base.owner, base.name) = (owner.to_owned(), name.to_owned());
        }
        let is_base = |pushed: &Address| {
            base.as_ref().is_some_and(|base| {
                base.owner.eq_ignore_ascii_case(&pushed.owner)
                    && base.name.eq_ignore_ascii_case(&pushed.name)
            })
        };
        let fork = self.address_of(git, &self.push, true)?.filter(|pushed| !is_base(pushed));
        let base = base.filter(|_| named.is_some() || self.all.len() > 1);
        Ok((base.map(Address::with_real_host), fork))
    }

    fn address_of(&self, git: &Git, remote: &str, to_push: bool) -> Result<Option<Address>> {
        let words = if to_push { "remote get-url --push --" } else { "remote get-url --" };
        // `insteadOf` may have turned the forge's address into that of a mirror.
        let written = |key| self.settings.get(&format!("remote.{remote}.{key}"));
        Ok(Address::parse(&git.ask(words, &[remote])?).or_else(|| {
            Address::parse(written("pushurl").filter(|_| to_push).or_else(|| written("url"))?)
        }))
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
        let is_plain = |it: &String| !it.is_empty() && !it.starts_with('-') && !it.contains('/');
        let [host, owner, name] = [host, owner, name].map(str::to_owned);
        let is_sound = [&host, &owner, &name].into_iter().all(is_plain);
        is_sound.then_some(Self { host, owner, name, is_ssh })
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

/// Each as `REMOTE/BRANCH`.
fn fetched(git: &Git) -> Result<Vec<String>> {
    let names = git.ask("for-each-ref --format=%(refname:lstrip=2) refs/remotes", &[])?;
    Ok(names.lines().map(str::to_owned).collect())
}

/// Where `gh repo set-default` notes `base`, or the `OWNER/NAME` of a repository with no remote.
fn gh_default(remote: &str) -> String {
    format!("remote.{remote}.gh-resolved")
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
