//! Puts cub's entries into a harness's settings and takes them out, leaving all else alone.

use serde_json::{Map, Value, json};

use crate::agents::hooks::{Event, Hooks};
use crate::base::files::jsonc;

/// Commands that cannot start another program, so the agent may run them unasked.
const PERMISSIONS: [&str; 5] = [
    "Bash(cub task *)",
    "Bash(cub status *)",
    "Bash(cub suggest *)",
    "Bash(cub graph *)",
    "Bash(cub ledger *)",
];
/// It looks for `cub-hook`, since the Python tool's `cub` has no status line.
const STATUS_LINE: &str = "command -v cub-hook >/dev/null && exec cub statusline || true";
const PYTHON_STATUS_LINE: &str = ".cub/scripts/statusline.py";

/// A settings file whose `hooks` and `permissions`, where present, have the shape that harnesses read.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Settings(Map<String, Value>);

impl Settings {
    /// The error says what is wrong with the text.
    pub fn parse(text: &str) -> Result<Self, String> {
        let value = jsonc::parse(text).map_err(|error| format!("is not valid JSON: {error}"))?;
        let Value::Object(fields) = value else { return Err("does not hold a JSON object".into()) };
        let settings = Self(fields);
        let expect = |path: &[&str], has_shape: fn(&Value) -> bool, shape| match settings.at(path) {
            value if value.is_null() || has_shape(value) => Ok(()),
            _ => Err(format!("has a `{}` that is not {shape}", path.join("."))),
        };
        expect(&["hooks"], Value::is_object, "an object")?;
        expect(&["permissions"], Value::is_object, "an object")?;
        expect(&["permissions", "allow"], Value::is_array, "a list")?;
        for event in Hooks::all().flat_map(|harness| harness.events) {
            expect(&["hooks", event.name], Value::is_array, "a list")?;
        }
        Ok(settings)
    }

    fn at(&self, path: &[&str]) -> &Value {
        path[1..].iter().fold(self.0.get(path[0]).unwrap_or(&Value::Null), |value, key| &value[key])
    }

    fn list(&self, path: &[&str]) -> &[Value] {
        self.at(path).as_array().map_or(&[], Vec::as_slice)
    }

    pub fn fields(&self) -> &Map<String, Value> {
        &self.0
    }

    fn hook_commands(&self) -> impl Iterator<Item = &str> {
        let events = self.at(&["hooks"]).as_object().into_iter().flat_map(Map::values);
        let groups = events.filter_map(Value::as_array).flatten();
        groups.filter_map(|group| group["hooks"].as_array()).flatten().map(command)
    }

    /// Whether any of cub's hooks is here, in whatever version.
    pub fn has_hooks(&self) -> bool {
        self.hook_commands().any(is_cub_hook)
    }

    pub fn has_python_hooks(&self) -> bool {
        self.hook_commands().any(is_python_hook)
    }

    /// The events that have no current hook of cub's, or one too many.
    pub fn faulty_events(&self, harness: &Hooks) -> Vec<&'static str> {
        let faulty = harness.events.iter().filter(|event| !self.is_current(harness, event));
        faulty.map(|event| event.name).collect()
    }

    fn is_current(&self, harness: &Hooks, event: &Event) -> bool {
        let groups = self.list(&["hooks", event.name]).iter();
        groups.filter(|group| holds_cub_hook(group)).eq([&harness.group(event)])
    }

    pub fn disables_hooks(&self) -> bool {
        *self.at(&["disableAllHooks"]) == true || *self.at(&["hooksConfig", "enabled"]) == false
    }

    pub fn has_status_line(&self) -> bool {
        !self.at(&["statusLine"]).is_null()
    }

    pub fn has_own_status_line(&self) -> bool {
        self.has_status_line() && !is_cub_status_line(self.at(&["statusLine"]))
    }

    pub fn add_hooks(&mut self, harness: &Hooks) {
        let (current, faulty): (Vec<_>, Vec<_>) =
            harness.events.iter().partition(|event| self.is_current(harness, event));
        self.remove_hooks(&Vec::from_iter(current.iter().map(|event| event.name)));
        for event in faulty {
            self.push("hooks", event.name, harness.group(event));
        }
    }

    pub fn add_permissions(&mut self) {
        for rule in PERMISSIONS.map(Value::from) {
            if !self.list(&["permissions", "allow"]).contains(&rule) {
                self.push("permissions", "allow", rule);
            }
        }
    }

    pub fn add_status_line(&mut self) {
        if command(self.at(&["statusLine"])) != STATUS_LINE {
            let line = json!({"type": "command", "command": STATUS_LINE});
            self.0.insert("statusLine".to_owned(), line);
        }
    }

    /// Removes cub's status line, or gives back the user's own that it replaced.
    pub fn remove_status_line(&mut self, original: &Self) {
        if is_cub_status_line(self.at(&["statusLine"])) {
            match original.0.get("statusLine").filter(|_| original.has_own_status_line()) {
                Some(own) => self.0.insert("statusLine".to_owned(), own.clone()),
                None => self.0.shift_remove("statusLine"),
            };
        }
    }

    /// Takes out all that is cub's. Rules that `original` had before cub came are the user's.
    pub fn remove_all(&mut self, original: &Self) {
        self.remove_status_line(original);
        if !self.has_hooks() {
            return;
        }
        self.remove_hooks(&[]);
        self.0.retain(|key, value| key != "hooks" || *value != json!({}));
        let users = original.list(&["permissions", "allow"]);
        if let Some(Value::Object(permissions)) = self.0.get_mut("permissions") {
            let is_added =
                |rule: &Value| PERMISSIONS.iter().any(|ours| rule == ours) && !users.contains(rule);
            permissions.retain(|key, rules| key != "allow" || !empties(rules, is_added));
            if permissions.is_empty() && !original.0.contains_key("permissions") {
                self.0.shift_remove("permissions");
            }
        }
    }

    fn remove_hooks(&mut self, except_events: &[&str]) {
        let Some(Value::Object(events)) = self.0.get_mut("hooks") else { return };
        events.retain(|event, groups| {
            let Value::Array(groups) = groups else { return true };
            if except_events.contains(&event.as_str()) || !groups.iter().any(holds_cub_hook) {
                return true;
            }
            groups.retain_mut(|group| {
                !holds_cub_hook(group)
                    || !empties(&mut group["hooks"], |hook| is_cub_hook(command(hook)))
            });
            !groups.is_empty()
        });
    }

    fn push(&mut self, section: &str, key: &str, item: Value) {
        match &mut self.0.entry(section).or_insert(Value::Null)[key] {
            Value::Array(items) => items.push(item),
            absent => *absent = json!([item]),
        }
    }
}

/// Removes the matching items of a list, and says whether that left it empty.
fn empties(list: &mut Value, matches: impl Fn(&Value) -> bool) -> bool {
    let Value::Array(items) = list else { return false };
    let had_items = !items.is_empty();
    items.retain(|item| !matches(item));
    had_items && items.is_empty()
}

fn command(entry: &Value) -> &str {
    entry["command"].as_str().unwrap_or_default()
}

fn holds_cub_hook(group: &Value) -> bool {
    group["hooks"].as_array().is_some_and(|hooks| hooks.iter().map(command).any(is_cub_hook))
}

fn is_cub_status_line(entry: &Value) -> bool {
    command(entry) == STATUS_LINE || command(entry).contains(PYTHON_STATUS_LINE)
}

fn is_cub_hook(command: &str) -> bool {
    command.starts_with("command -v cub-hook ")
        || program(command) == "cub-hook"
        || is_python_hook(command)
}

fn is_python_hook(command: &str) -> bool {
    command.contains("/cub-hook.sh") || matches!(program(command), "cub-hook.sh" | "cub-hooks")
}

fn program(command: &str) -> &str {
    command.split_whitespace().next().and_then(|path| path.rsplit('/').next()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(value: Value) -> Settings {
        Settings::parse(&value.to_string()).unwrap()
    }

    fn installed(mut settings: Settings) -> Settings {
        settings.add_hooks(Hooks::named("claude").unwrap());
        settings.add_permissions();
        settings.add_status_line();
        settings
    }

    #[test]
    fn removing_undoes_adding() {
        for original in [
            json!({}),
            json!({"permissions": {"allow": ["Bash(cub task *)"], "deny": []}, "model": "opus"}),
            json!({"hooks": {"Stop": [{"hooks": [{"command": "my-cub-hook.sh"}]}, 7], "Odd": 1, "Setup": []}}),
            json!({"statusLine": {"command": "mine"}}),
        ] {
            let original = settings(original);
            let mut edited = installed(original.clone());
            assert!(edited.faulty_events(Hooks::named("claude").unwrap()).is_empty());
            assert_eq!(installed(edited.clone()), edited);
            edited.remove_all(&original);
            assert_eq!(edited, original);
        }
    }

    fn any_json(random: &mut fastrand::Rng, depth: usize) -> Value {
        const KEYS: [&str; 7] =
            ["hooks", "Stop", "command", "permissions", "allow", "statusLine", "é\"{"];
        let length = random.usize(..4);
        match random.usize(if depth == 0 { 6..7 } else { 0..if depth < 5 { 8 } else { 4 } }) {
            0 => Value::Null,
            1 => json!(random.i64(..)),
            2 => json!("cub-hook"),
            3 => json!("mine }\n"),
            4 | 5 => (0..length).map(|_| any_json(random, depth + 1)).collect(),
            _ => (0..length)
                .map(|_| (KEYS[random.usize(..KEYS.len())], any_json(random, depth + 1)))
                .collect(),
        }
    }

    #[test]
    fn any_document_is_refused_or_takes_the_hooks_and_gives_them_up() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..1000 {
            let document = any_json(&mut random, 0);
            let text = if random.bool() { format!("{document:#}") } else { document.to_string() };
            let Ok(original) = Settings::parse(&text) else { continue };
            let mut edited = installed(original.clone());
            assert!(edited.faulty_events(Hooks::named("claude").unwrap()).is_empty(), "{text}");
            let text = jsonc::rewrite(&text, edited.fields()).unwrap();
            assert_eq!(Settings::parse(&text).as_ref(), Ok(&edited));
            edited.remove_all(&original);
            let text = jsonc::rewrite(&text, edited.fields()).unwrap();
            assert_eq!(Settings::parse(&text).as_ref(), Ok(&edited));
            assert!(!edited.has_hooks(), "{text}");
            assert_eq!(edited.0.get("é\"{"), original.0.get("é\"{"));
        }
    }

    #[test]
    fn a_users_hook_in_the_python_tools_group_stays() {
        let python =
            json!({"command": "${CLAUDE_PROJECT_DIR}/.cub/scripts/hooks/cub-hook.sh Stop"});
        let edited = installed(settings(
            json!({"hooks": {"Stop": [{"hooks": [python, {"command": "mine"}]}]}}),
        ));
        assert!(!edited.has_python_hooks());
        assert_eq!(edited.list(&["hooks", "Stop"])[0], json!({"hooks": [{"command": "mine"}]}));
    }

    #[test]
    fn a_shape_that_cannot_be_merged_into_is_named() {
        let problem = |text| Settings::parse(text).unwrap_err();
        assert_eq!(problem("[]"), "does not hold a JSON object");
        assert_eq!(problem(r#"{"hooks": {"Stop": {}}}"#), "has a `hooks.Stop` that is not a list");
        assert!(problem("{\nmine\n}").contains("line 2"));
    }
}
