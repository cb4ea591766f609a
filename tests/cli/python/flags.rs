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
