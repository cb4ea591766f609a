use crate::support::{Sandbox, Transport};

#[test]
fn the_flags_of_each_command_that_both_tools_have_are_accepted() {
    let refusal = |line: &str| {
        let words = ["cub"].into_iter().chain(line.split(' '));
        let error = cub_client::command().try_get_matches_from(words).err()?;
        Some(format!("cub {line}\n{error}"))
    };
    let refused: String = include_str!("kept.txt").lines().filter_map(refusal).collect();
    assert!(refused.is_empty(), "{refused}");
}

#[test]
fn what_was_dropped_exits_2_and_says_so_and_what_to_do() {
    let sandbox = Sandbox::new(Transport::Socket);
    for line in include_str!("dropped.txt").lines() {
        let error = sandbox.cub(line).fails(2);
        let says_so = ["dropped", "no longer", "is gone", "not supported"];
        assert!(
            says_so.iter().any(|words| error.contains(words)) && error.contains("hint:"),
            "cub {line}\n{error}"
        );
    }
    assert!(!sandbox.cub("task sync").fails(2).contains("Python"));
}
