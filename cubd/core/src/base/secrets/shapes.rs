//! Finds secrets that have a shape of their own, or a fixed place in a URL or a command.

use std::ops::Range;

use super::Rule;
use super::labelled::is_stand_in;

/// How providers begin their tokens.
const PREFIXES: &str = "sk- sk_live_ sk_test_ rk_live_ rk_test_ whsec_ ghp_ gho_ ghs_ ghu_ ghr_ \
    github_pat_ glpat- glrt- gldt- glptt- xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp- npm_ hf_ AIza \
    GOCSPX- ya29. pypi-AgE rubygems_ dckr_pat_ dop_v1_ doo_v1_ shpat_ shpss_ sq0atp- sq0csp- SG. \
    hvs. hvb. dp.pt. dp.st. lin_api_ ntn_ sntrys_ sntryu_ glsa_ glc_ gsk_ xai- pplx- r8_ sbp_ \
    sb_secret_ nfp_ tskey- PMAK- ATATT3 pul- pscale_tkn_ pscale_pw_ xkeysib- AGE-SECRET-KEY-1";
const SHORTEST_BODY: usize = 16;

/// In these rules, the secret is the first group that took part, or else the whole match.
static TOKENS: [Rule; 5] = [
    // Without its end, only what looks like a key's lines: prose may quote the heading.
    Rule::new(
        "-----begin",
        r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:(?:-?[^-]+)*-----END [A-Z ]*-----|(?:(?:[[:space:]]|\\n)*[A-Za-z0-9+/=]{16,})+)",
    ),
    Rule::new("akia|asia", r"(?-u:\b)A[KS]IA[A-Z0-9]{16}"),
    Rule::new("eyj", r"(?-u:\b)eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]+"),
    // A Telegram bot's token.
    Rule::new(":aa", r"[0-9]{8,}:AA[A-Za-z0-9_-]{30,}"),
    Rule::new(
        "hooks.slack.com|/api/webhooks/",
        r"(?:hooks\.slack\.com/[a-z]+|discord(?:app)?\.com/api/webhooks)/([A-Za-z0-9/_-]{20,})",
    ),
];
static PLACES: [Rule; 4] = [
    // A password may have a slash, unless what comes before that could be a port.
    Rule::new(
        "@",
        r#"://(?:[^[:space:]/:@"'\[]*:([^[:space:]/"']+|[0-9]*[^0-9[:space:]/"'@][^[:space:]"'@]*[^[:space:]/"'@])|([A-Za-z0-9_-]{20,}))@"#,
    ),
    Rule::new(
        "curl ",
        r#"curl [^\n|;]*?(?:-u ?|--user[ =])["']?[^[:space:]:]*:([^[:space:]"'`]+)"#,
    ),
    Rule::new(
        "mysql|mariadb|sshpass|docker login|redis-cli|gh secret set",
        r#"(?:(?:mysql|mariadb)[a-z]*(?: [^\n|;]*?)? -p|sshpass -p ?|docker login(?: [^\n|;]*?)? -p |redis-cli(?: [^\n|;]*?)? -a |gh secret set [^\n|;]*?(?: -b ?|--body[ =]))["']?([^[:space:]"'`]{4,})"#,
    ),
    Rule::new(
        "cookie:",
        r#"(?i-u:cookie): *([A-Za-z0-9_.-]+=[^[:space:];"']{8,}(?:; *[A-Za-z0-9_.-]+=[^[:space:];"']*)*)"#,
    ),
];

pub(super) fn tokens(text: &str, lower: &str) -> Vec<Range<usize>> {
    matches(&TOKENS, text, lower).chain(prefixed(text)).collect()
}

pub(super) fn by_place(text: &str, lower: &str) -> impl Iterator<Item = Range<usize>> {
    matches(&PLACES, text, lower)
}

fn matches(rules: &[Rule], text: &str, lower: &str) -> impl Iterator<Item = Range<usize>> {
    (rules.iter().filter_map(|rule| rule.regex_for(lower)))
        .flat_map(|regex| regex.captures_iter(text))
        .filter_map(|groups| groups.iter().skip(1).flatten().next().or(groups.get(0)))
        .filter(|secret| !is_stand_in(secret.as_str()))
        .map(|secret| secret.range())
}

fn prefixed(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_in_token = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    let words = text.split(move |c| !is_in_token(c)).filter(|word| word.len() > SHORTEST_BODY);
    words.filter_map(move |word| {
        let word = word.trim_end_matches('.');
        let start = PREFIXES.split(' ').filter_map(|prefix| token_in(word, prefix)).min()?;
        let offset = word.as_ptr().addr() - text.as_ptr().addr();
        Some(offset + start..offset + word.len())
    })
}

/// A name such as `npm_config_registry_url` has only short words in lower case after its prefix.
fn token_in(word: &str, prefix: &str) -> Option<usize> {
    let mut starts = word.match_indices(prefix).map(|(start, _)| start);
    let start = starts.find(|start| !word[..*start].ends_with(char::is_alphanumeric))?;
    let body = &word[start + prefix.len()..];
    let is_word = |part: &str| part.len() < SHORTEST_BODY && !part.contains(char::is_uppercase);
    (body.len() >= SHORTEST_BODY && !body.split(['-', '_', '.']).all(is_word)).then_some(start)
}
