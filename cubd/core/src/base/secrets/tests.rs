//! Every secret here is made up, and is put together at run time so that no scanner reports it.

use proptest::prelude::*;

use super::*;

#[track_caller]
fn check(text: &str, expected: &str) {
    let root = Path::new("/home/ada/shop");
    assert_eq!(redact(text, root), expected, "from {text}");
    assert_eq!(warning(expected), None, "a second pass finds nothing in {expected}");
}

/// Each form has `§` where the secret goes.
#[track_caller]
fn check_forms(secret: &str, forms: &[&str]) {
    for form in forms {
        check(&form.replace('§', secret), &form.replace('§', HIDDEN));
    }
}

fn made_up(length: usize) -> String {
    ["Zq8", "madeUp", "Value77"].concat().chars().cycle().take(length).collect()
}

#[test]
fn paths_lose_their_home() {
    check("see /home/ada/shop/src/a.rs and /Users/bo/notes.md", "see src/a.rs and ~/notes.md");
    check("(/root/.ssh)", "(~/.ssh)");
}

#[test]
fn a_token_is_known_by_its_shape() {
    let body = made_up(36);
    let prefixed =
        ["sk-ant-api03-", "ghp_", "glpat-", "xoxb-1-", "npm_", "AIza", "SG.a.", "whsec_"];
    let others = [
        format!("sk-ant-{}", "a1".repeat(12)),
        format!("AKIA{}", made_up(16).to_uppercase()),
        format!("eyJ{body}.eyJ{body}.{body}"),
        format!("123456789:AA{body}"),
        format!(
            "-----BEGIN RSA {0}-----\nDEK-Info: a\n{body}\n-----END RSA {0}-----",
            "PRIVATE KEY"
        ),
        format!("-----BEGIN {}-----\\n{body}\n{body}", "PRIVATE KEY"),
    ];
    for secret in prefixed.map(|prefix| format!("{prefix}{body}")).iter().chain(&others) {
        check_forms(secret, &["§", "Used §. It works", "é(§), \"§\"", "GITHUB_TOKEN=§ make"]);
    }
}

#[test]
fn a_value_is_known_by_what_comes_before_it() {
    let forms = [
        "ran API_TOKEN=§ make",
        "export SECRET_KEY='§'",
        "SECRET_KEY_BASE=§",
        "DB_PASS=§ PGPASSWORD=§ MYSQL_PWD=§",
        "aws_secret_access_key = §",
        "API_KEY = \"§\"",
        "password: §",
        "**Password:** `§`",
        "The password is §.",
        "the API key: §",
        r#"{"client_secret": "§", "user": "ada"}"#,
        r#"{\"password\":\"§\"}"#,
        ":password => '§'",
        "<password>§</password>",
        "login --password § --user ada",
        "login --api-key=§",
        "login --pass § or pass=§",
        "-H 'X-Api-Key: §'",
        "Authorization: Basic §",
        "Authorization: token §",
        "//registry.example.com/:_authToken=§",
        "https://example.com/a?access_token=§",
        "postgres://app:§@db/shop",
        "redis://:§@host",
        "OPENAI_API_KEY_PROD=§ DB_PASSWORD2=§ API_KEY_2=§ JWT_SECRET_V2=§",
        "TOKEN_STAGING=§ SECRET_VALUE=§ DB_PASSWORD_BILLING_EU=§",
        r#"os.environ["API_KEY"] = "§""#,
        r#"setenv("API_KEY", "§")"#,
        r#"api_key: str = "§", secret: Optional[str] = '§'"#,
        r#"const token: string = "§"; const TOKEN: &str = "§"; var token string = "§""#,
        "gh secret set API_KEY --body §",
        "gh secret set DEPLOY -b '§'",
        "curl -s -u ada:§ https://example.com",
        "mysql -u root -p§ shop",
        "sshpass -p § ssh host",
        "docker login -u ada -p §",
        "CREATE USER ada IDENTIFIED BY '§'",
    ];
    for secret in [made_up(16), made_up(40), ["hunter", "22"].concat(), ["P@ss", "w0rd!"].concat()]
    {
        check_forms(&secret, &forms);
    }
}

#[test]
fn a_long_random_value_needs_less_of_a_label() {
    let forms = [
        "Bearer §",
        "rotated the token § today",
        "STRIPE_KEY=§",
        "GH_PAT=§ STRIPE_KEY_LIVE=§",
        "machine host login ada password §",
        "https://§@example.com/a.git",
        "https://hooks.slack.com/services/§",
        "AccountName=a;AccountKey=§",
    ];
    check_forms(&made_up(32), &forms);
    check_forms(&"0a1b2c3d".repeat(4), &forms);
    check_forms(&format!("session={}", made_up(20)), &["Cookie: §"]);
}

#[test]
fn a_plain_word_is_a_secret_where_it_is_assigned() {
    check_forms("swordfish", &["PASSWORD=§", "amqp://guest:§@host", "secret: '§'"]);
    check_forms("swordfish", &["AUTH_TOKEN=§", "DB_PASSWORD_PROD=§", "SECRET_ACCESS_KEY=§"]);
    check_forms("sword/fish", &["postgres://app:§@db/shop"]);
    check_forms("correct horse battery", &[r#"{"passphrase": "§"}"#]);
}

#[test]
fn prose_is_left_alone() {
    for text in [
        "password: required",
        r#"{"password": "required", "credentials": "same-origin"}"#,
        "Refresh the token: expired ones fail",
        "Password: argon2id replaces bcrypt",
        "The password is **optional**, and the token is short-lived",
        "Add a --password option and a --token flag",
        "Set TOKEN=$GITHUB_TOKEN, SECRET=${SECRET}, API_KEY=<your-key> or PASSWORD=********",
        "token = request.headers.get('x'); secret=process.env.SECRET; token=read_token(path)",
        "token: Option<String>, api_key: ApiKeyProvider",
        "max_tokens=100000, sort_key=created_at, TOKEN_URL=https://example.com/oauth2",
        "token: src/auth/token.rs:42, PWD=/srv/app",
        "Fixed the token in 3700b70, and the auth 3700b70a91c4 broke",
        "Bearer authentication-middleware; Authorization: Bearer <token>",
        "All tests pass: python3.12, and they pass test_e2eCheckoutFlow too",
        "Tests pass: 128/128, and auth: demo-4f2a is next",
        "postgres://app:$DB_PASSWORD@db, ssh://git@example.com:22/a, http://localhost:3000/@ada",
        "Reject files that start with -----BEGIN PRIVATE KEY----- and say why",
        "npm_config_registry_url, hf_hub_download_timeout and task-management-overview-page",
        "mysql -p shop, and mysql --port 3306",
        "src/home/page.tsx",
        "the token is base64-encoded, the password is PBKDF2-hashed, the secret is sha256-like",
        "MAX_TOKENS=4096 TOKEN_FILE=secrets/oauth2.txt TOKEN_LIMIT=10000000 token_refresh=automatic",
        r#"secret_name=prod-db1234, glob_pat="src/**/*.rs", ["password", "username"]"#,
        "https://example.com:8080/img/logo@2x.png, http://[::1]:3000/a/b@c",
    ] {
        check(text, text);
    }
}

proptest! {
    #![proptest_config(crate::base::testing::seeded(1))]

    #[test]
    fn there_is_a_warning_just_when_the_text_changes(
        text in "(token|password|_key|ghp_|://|Zq8madeUp77|[=:@ \"'`é\n\\\\-]){0,16}"
    ) {
        prop_assert_eq!(warning(&text).is_some(), clean(&text) != text);
    }
}

#[test]
fn only_a_real_key_or_token_is_a_sure_one() {
    let key =
        |body: &str| format!("-----BEGIN {0} KEY-----\n{body}\n-----END {0} KEY-----", "PRIVATE");
    assert_eq!(super::clean_tokens(&key(&"MIIab1+/".repeat(8))), super::HIDDEN);
    let examples = [["AKIA", "IOSFODNN7EXAMPLE"].concat(), format!("ghp_{}", "x".repeat(36))];
    for text in examples.into_iter().chain(["Reject empty input.", "..."].map(key)) {
        assert_eq!(super::clean_tokens(&text), text);
    }
}
