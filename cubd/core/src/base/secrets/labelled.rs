//! Finds secrets that only the name before them gives away, and tells them from prose.

use std::ops::Range;

use super::{HIDDEN, Rule};

/// A name, what may end it, as in `TOKEN_PROD`, and what joins it to its value, as in `: str =`.
static LABEL: Rule = Rule::new(
    "pass|pwd|secret|token|key|credential|auth|bearer|sig=|identified by|_pat|pat=|pat:",
    r#"(?xi-u)
    (?<header> authorization ["']? \ *[:=]\ * ["']? (?:basic|bearer|token|bot)\ + )
    | (?: pass(?:w(?:or)?d|phrase) | _pass | _auth | pwd | secret(?:_key_base)? | token
        | credentials? | [?&]sig | \bbearer | identified\ by
        | (?:api|access|account|app|auth|client|encryption|licen[cs]e|master|private|secret|signing)[_\ -]?key
        | (?<any_key> [_?&-]key | _pat | \bpat ) | (?<common_word> \bpass | \bauth ) )
      (?: [_-]? (?:v?[0-9]+|prod(?:uction)?|stag(?:e|ing)|dev|test|live|local|ci|old|new|value) )*
      (?<suffix> (?:_[a-z0-9]+){1,4} )?
      (?: (?<assigned> = )
        | (?<paired> [:\ ]\ * (?:&(?:'static\ )?|[a-z]+\[)? (?:(?:secret)?str(?:ing)?|bytes) \]? (?:\ \|\ [a-z]+)? \ *=\ *
            | (?:\\?["']|\*\*|`)? \]? [\ \t]* (?::=|=>|[:=>]) (?:\*\*)? [\ \t]* | \ (?:is|was|to)\ | ["'],\ * )
        | \ + )"#,
);

/// Enough of a value to judge it by, so that a long text is read once.
const JUDGED_BYTES: usize = 200;

/// What follows "password:" or "token=" in talk about them.
const TERMS: &str = "required optional missing invalid expired enabled disabled hidden redacted \
    string boolean undefined default include same-origin password secret bcrypt scrypt argon2 \
    argon2id pbkdf2 sha256 sha-256 sha512 sha-512 base64 base64url oauth2 ed25519 aes-256 \
    hashed encrypted";

/// A name that ends in one of these, such as `TOKEN_FILE`, is about a secret and does not hold it.
const ABOUT: &str = "file path dir url uri endpoint host name id arn ref env var header field type \
    format method algorithm alg version prefix pattern regex user username at ttl expiry timeout \
    ms seconds count limit budget length size min max";

#[derive(Clone, Copy)]
enum Evidence {
    /// `NAME=value`, or a quoted value: anything but a stand-in is a secret.
    Strong,
    /// `name: value`, which prose has too.
    Fair,
    /// A word that merely follows.
    Weak,
}

pub(super) fn find(text: &str, lower: &str) -> Vec<Range<usize>> {
    let Some(regex) = LABEL.regex_for(lower) else { return Vec::new() };
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(label) = regex.captures_at(text, from) {
        let has = |group| label.name(group).is_some();
        let whole = label.get_match();
        let opening =
            ["\\\"", "\"", "'", "`"].into_iter().find(|it| text[whole.end()..].starts_with(it));
        let start = whole.end() + opening.map_or(0, str::len);
        let is_flag = text[from..whole.start()]
            .trim_end_matches(|c: char| c.is_ascii_alphanumeric())
            .ends_with('-');
        let is_quoted = opening.is_some_and(|quote| quote != "`");
        let is_pair = has("paired") && whole.as_str().contains([':', '=']);
        let is_assigned = has("header") || has("assigned") || is_pair && is_quoted;
        let suffix = label.name("suffix");
        // The suffix may be a telling name itself, as in `AUTH_TOKEN`.
        from = suffix.map_or(whole.end(), |suffix| suffix.start());
        let is_about = suffix
            .and_then(|it| it.as_str().rsplit('_').next())
            .is_some_and(|last| is_in(ABOUT, last));
        let evidence =
            if suffix.is_some() && (is_about || has("common_word") || !(is_assigned || is_pair)) {
                continue;
            } else if has("any_key") {
                Evidence::Weak
            } else if suffix.is_some() {
                Evidence::Fair
            } else if is_assigned {
                Evidence::Strong
            } else if has("common_word") && !is_flag {
                // Half of all reasons say "tests pass".
                continue;
            } else if has("paired") || is_flag || is_quoted {
                Evidence::Fair
            } else {
                Evidence::Weak
            };
        let rest = &text[start..];
        let head = &rest[..rest.floor_char_boundary(JUDGED_BYTES)];
        // A quote that does not close ended a string around the label.
        let quote =
            opening.filter(|quote| head.lines().next().is_some_and(|it| it.contains(quote)));
        if is_secret(value(head, quote), evidence) {
            from = start + value(rest, quote).len();
            found.push(start..from);
        }
    }
    found
}

/// The value that `text` begins with.
fn value<'a>(text: &'a str, quote: Option<&str>) -> &'a str {
    if let Some(quote) = quote {
        return text.split(quote).next().unwrap_or(text);
    }
    let end = text
        .char_indices()
        .find(|(at, c)| c.is_whitespace() || "\"'`".contains(*c) || text[*at..].starts_with("</"));
    text[..end.map_or(text.len(), |(at, _)| at)].trim_end_matches(['.', ',', ';', ')', '}', '\\'])
}

fn is_secret(value: &str, evidence: Evidence) -> bool {
    let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
    if value.len() < 6 || is_stand_in(value) || is_in(TERMS, value) || is_reference(value) {
        return false;
    }
    let is_one_word = !value.contains(' ');
    match evidence {
        Evidence::Strong => true,
        _ if is_adjective(value) => false,
        Evidence::Fair if value.bytes().all(|byte| byte.is_ascii_digit()) => value.len() >= 8,
        Evidence::Fair => is_one_word && (has_odd_word(value, 6) || is_jumbled(value)),
        Evidence::Weak => {
            let is_commit = value.bytes().all(|byte| byte.is_ascii_hexdigit()) && value.len() < 32;
            let is_long = value.len() >= 12 && has(u8::is_ascii_alphabetic);
            is_one_word && is_long && !is_commit && (has_odd_word(value, 10) || is_jumbled(value))
        }
    }
}

fn is_in(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

/// Such as "base64-encoded" or "secp256k1-signed".
fn is_adjective(value: &str) -> bool {
    value.rsplit_once('-').is_some_and(|(kind, word)| {
        let is_participle = kind.len() < 10 && word.len() > 4 && word.ends_with("ed");
        word.bytes().all(|byte| byte.is_ascii_lowercase()) && (is_participle || is_in(TERMS, kind))
    })
}

/// Whether some part of at least `length` mixes letters with digits or with a password's symbols.
fn has_odd_word(value: &str, length: usize) -> bool {
    value.split(['-', '_', '.', '/', ':', '=', ',']).any(|part| {
        let inner = part.trim_matches(['*', '!', '?']);
        part.len() >= length
            && part.contains(char::is_alphabetic)
            && inner.contains(|c: char| c.is_ascii_digit() || "!@#$%^&*".contains(c))
    })
}

/// Whether it switches between letters, cases and digits more often than a name does.
fn is_jumbled(value: &str) -> bool {
    let class = |byte: u8| (byte.is_ascii_uppercase(), byte.is_ascii_digit());
    let pairs =
        value.as_bytes().windows(2).filter(|pair| pair.iter().all(u8::is_ascii_alphanumeric));
    let switches = pairs.filter(|pair| class(pair[0]) != class(pair[1])).count();
    value.len() >= 16 && switches * 5 >= value.len() * 2
}

/// A variable, a placeholder, or what was hidden already.
pub(super) fn is_stand_in(value: &str) -> bool {
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '('])
            || !name.contains(|c: char| !c.is_alphabetic() && c != '_')
            || name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
    });
    is_variable
        || value.starts_with(HIDDEN)
        || value.starts_with(['<', '{'])
        || value.chars().all(|c| "*xX.…".contains(c))
}

/// Code, a path or an address, which says where the secret is.
fn is_reference(value: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphabetic() || "_.:".contains(c));
    let is_call = value.split_once(['(', '[', '<']).is_some_and(|(name, _)| is_name(name));
    let is_path = value.starts_with('/') && !value.contains(['+', '=']) && !is_jumbled(value);
    let starts = ["./", "../", "~/", "http://", "https://", "process.env.", "self.", "this."];
    is_call || is_path || starts.iter().any(|start| value.starts_with(start))
}
