//! Worktrees, and Codex's sandbox.

use super::*;

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_works_in_a_worktree_whose_cost_and_commits_outlive_it() {
    let sandbox = project(Transport::Socket);
    let rig = Rig::new(&sandbox);
    rig.default_script([
        shell(1, "cub task claim demo-a"),
        shell(2, &commit("work")),
        shell(4, "cub task close demo-a"),
        shell(8, "git add -A && git commit -qm close"),
        say(16),
    ]);
    let (id, stated) = result(rig.claude("--worktree side", "do a"));
    assert!(!sandbox.root.join("work.txt").exists());
    sandbox.git("merge -q worktree-side");
    sandbox.git("worktree remove --force --force .claude/worktrees/side");
    sandbox.sh("git branch -d worktree-side && git clean -fdxq").ok();

    let reported = entry(&sandbox, "a");
    sandbox.cub("task update demo-b -p 1").ok();
    for a in [reported, tracked(&sandbox, "demo-a")] {
        assert_eq!((mills(&a), subjects(&a)), (31, vec!["work", "close"]), "{a:#}");
    }
    assert_total(&session(&sandbox, &id), stated);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn codex_claims_stay_atomic_across_worktrees_under_workspace_write() {
    for has_hooks in [false, true] {
        let sandbox =
            if has_hooks { project_for(Cli::Codex, "gpt-5.5") } else { project(Transport::Socket) };
        sandbox.sh("git add -A && git commit -qm Hooks --allow-empty").ok();
        sandbox.sh("git worktree add -q ../left && git worktree add -q ../right").ok();
        let rig = Rig::new(&sandbox);
        // Without hooks, the first race comes before there is a journal.
        race_for(&sandbox, &rig, "demo-a", ["demo", "left"], has_hooks);
        race_for(&sandbox, &rig, "demo-b", ["left", "right"], has_hooks);
    }
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn a_claim_in_codexs_sandbox_outlives_git_clean() {
    let sandbox = project(Transport::Socket);
    let rig = Rig::new(&sandbox);
    let line = "test -w .git || CUB_DAEMON=auto cub task claim a && git clean -fdx; \
                echo $CODEX_THREAD_ID >thread.txt";
    rig.script("claim", [shell(1, line), say(2)]);
    finish(&mut rig.headless(Cli::Codex, ""), b"[[claim]]").ok();
    assert!(!sandbox.root.join(".git/cub").exists() && !sandbox.root.join(".cub/local").exists());
    assert_eq!(session(&sandbox, sandbox.read("thread.txt").trim())["tasks"][0]["id"], "demo-a");
}

/// Has a Codex in each of two worktrees claim the task at once.
fn race_for(sandbox: &Sandbox, rig: &Rig, task: &str, folders: [&str; 2], has_hooks: bool) {
    if !has_hooks {
        // A daemon that watches would empty the outbox before the winner has listed it.
        for folder in ["demo", "left", "right"] {
            sandbox.cub_in(sandbox.top().join(folder), "daemon stop").ok();
        }
    }
    let line = format!(
        "test -w \"$(git rev-parse --git-common-dir)\" || CUB_DAEMON=auto cub task claim {task} \
         2>{task}.refusal && echo $CODEX_THREAD_ID .cub/local/outbox/*.json >{task}.won"
    );
    let (both, roots) = (Arc::new(Barrier::new(2)), folders.map(|it| sandbox.top().join(it)));
    std::thread::scope(|scope| {
        for (name, root) in folders.iter().zip(&roots) {
            let together = |turn: Turn| {
                let both = Arc::clone(&both);
                Turn::decided(move |_| {
                    both.wait();
                    turn.clone()
                })
            };
            // Neither may end before the other has tried, or its claim would be abandoned.
            rig.script(name, [together(shell(1, &line)), together(say(2))]);
            // The sandbox leaves /tmp writable, where a user's repository is not.
            let mut codex =
                rig.headless(Cli::Codex, "-c sandbox_workspace_write.exclude_slash_tmp=true");
            scope.spawn(move || {
                finish(codex.current_dir(root), format!("[[{name}]]").as_bytes()).ok()
            });
        }
    });
    let (won, lost): (Vec<_>, Vec<_>) =
        roots.iter().partition(|root| root.join(format!("{task}.won")).exists());
    let refusals = roots.each_ref().map(|root| sandbox.read(root.join(format!("{task}.refusal"))));
    assert_eq!((won.len(), lost.len()), (1, 1), "{refusals:?}");
    assert!(refusals.concat().contains("in another worktree"), "{refusals:?}");
    let said = sandbox.read(won[0].join(format!("{task}.won")));
    let (thread, outbox) = said.split_once(' ').unwrap();
    // The other's hook may already have moved it in.
    assert!(has_hooks || !outbox.contains('*'), "{said}");

    sandbox.cub("task list").ok();
    sandbox.sh(&format!("rm -r {}/.cub/local", won[0].display())).ok();
    assert_eq!(session(sandbox, thread)["tasks"][0]["id"], task);
    if has_hooks {
        assert_eq!(mills(&entry(sandbox, task)), 3);
    } else {
        let refusal = sandbox.cub_in(lost[0], &format!("task claim {task}")).fails(1);
        assert!(refusal.contains(&thread[..8]), "{refusal}");
    }
}
