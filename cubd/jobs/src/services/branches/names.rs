//! Makes branch names and one-line titles from a user's text.

use itertools::Itertools;

/// The branch for an epic's title or a label.
pub fn name_for(title: &str) -> String {
    format!("feature/{}", slug(&title.to_lowercase()))
}

/// The first `most` characters on one line, where they cannot pose as a commit's trailer.
pub fn one_line(text: &str, most: usize) -> String {
    // Secrets go first, since a cut would disguise one.
    let text = crate::base::secrets::clean(text);
    let words = text.split(|character: char| character.is_whitespace() || character.is_control());
    words.filter(|word| !word.is_empty()).join(" ").chars().take(most).collect()
}

/// Any text as a part of a branch's or a file's name.
pub fn slug(text: &str) -> String {
    let slug = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).join("-");
    match slug[..slug.floor_char_boundary(60)].trim_end_matches('-') {
        "" => "unnamed".to_owned(),
        slug => slug.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::slug;

    #[test]
    fn a_slug_has_nothing_that_git_or_a_shell_would_act_on() {
        assert_eq!(slug("--force ../a@{1} $(x).lock"), "force-a-1-x-lock");
        assert_eq!(slug("Café 計画"), "Café-計画");
        assert_eq!(slug("***"), "unnamed");
        assert_eq!(slug(&"é".repeat(500)).len(), 60);
    }
}
