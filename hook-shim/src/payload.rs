//! What a harness sends, decoded loosely: unknown keys are skipped without being copied, and a
//! value of an unexpected type counts as absent.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Payload {
    pub hook_event_name: Loose<String>,
    pub session_id: Loose<String>,
    pub cwd: Loose<String>,
    pub transcript_path: Loose<String>,
    pub model: Loose<String>,
    pub prompt_id: Loose<String>,
    pub turn_id: Loose<String>,
    pub timestamp: Loose<String>,
    pub agent_id: Loose<String>,
    pub parent_agent_id: Loose<String>,
    pub agent_type: Loose<String>,
    pub agent_transcript_path: Loose<String>,
    pub source: Loose<String>,
    pub reason: Loose<String>,
    pub trigger: Loose<String>,
    pub error: Loose<String>,
    pub prompt: Loose<String>,
    pub tool_name: Loose<String>,
    pub tool_use_id: Loose<String>,
    pub duration_ms: Loose<u64>,
    pub tool_input: Loose<ToolInput>,
    pub tool_response: Loose<ToolResponse>,
    pub tool_result: Loose<ToolResult>,
    pub background_tasks: Loose<Vec<BackgroundTask>>,
}

/// Copilot CLI's.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct ToolResult {
    pub text_result_for_llm: Loose<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct BackgroundTask {
    pub id: Loose<String>,
    pub command: Loose<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct ToolInput {
    pub command: Loose<String>,
    pub file_path: Loose<String>,
    pub path: Loose<String>,
    pub notebook_path: Loose<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ToolResponse {
    pub file_path: Loose<String>,
    pub bash_edit_diff: Loose<ShellEdits>,
    /// From a shell whose command was sent to the background, or ran out of time.
    pub background_task_id: Loose<String>,
    /// The same, from `Monitor`.
    pub task_id: Loose<String>,
    /// Whether it reports an error. Gemini CLI gives an object, and NotebookEdit text that is empty on success.
    pub error: Loose<bool>,
    /// Codex answers with text alone. For a patch, that says whether it applied.
    #[serde(skip)]
    pub patch_failed: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ShellEdits {
    pub changed_files: Vec<String>,
}

/// A value, or its type's default where the JSON holds something else.
#[derive(Debug, Default)]
pub(crate) struct Loose<T>(pub T);

pub(crate) trait Decode: DeserializeOwned + Default {
    fn decode(json: &str) -> Self {
        serde_json::from_str(json).unwrap_or_default()
    }
}

impl Decode for u64 {}
impl Decode for ToolResult {}
impl Decode for ShellEdits {}
impl Decode for Vec<BackgroundTask> {}

impl Decode for bool {
    fn decode(json: &str) -> Self {
        !matches!(json, "null" | "false" | "\"\"")
    }
}

impl Decode for String {
    /// JavaScript can cut text in the middle of an emoji, and such JSON decodes only as bytes.
    fn decode(json: &str) -> Self {
        struct Text;
        impl serde::de::Visitor<'_> for Text {
            type Value = String;
            fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str("text")
            }
            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
                Ok(String::from_utf8_lossy(bytes).into_owned())
            }
        }
        // That way comes second, since its search first asks the processor what it can do.
        let as_bytes = |_| serde_json::Deserializer::from_str(json).deserialize_bytes(Text);
        serde_json::from_str(json).or_else(as_bytes).unwrap_or_default()
    }
}

impl Decode for ToolInput {
    /// Copilot CLI gives a patch as text alone.
    fn decode(json: &str) -> Self {
        let patch = || Self { command: Loose(String::decode(json)), ..Self::default() };
        serde_json::from_str(json).unwrap_or_else(|_| patch())
    }
}

impl Decode for ToolResponse {
    fn decode(json: &str) -> Self {
        match json.strip_prefix('"') {
            Some(text) => Self {
                patch_failed: text.starts_with("apply_patch verification failed")
                    || text.strip_prefix("Exit code: ").is_some_and(|code| !code.starts_with('0')),
                ..Self::default()
            },
            None => serde_json::from_str(json).unwrap_or_default(),
        }
    }
}

impl<'json, T: Decode> Deserialize<'json> for Loose<T> {
    fn deserialize<D: Deserializer<'json>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(|raw| Self(T::decode(raw.get())))
    }
}

impl Payload {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let text = String::from_utf8_lossy(bytes);
        let text = text.trim_start_matches('\u{feff}').trim_start();
        // serde would also take an array, as the fields in order.
        text.starts_with('{').then(|| serde_json::from_str(text).ok())?
    }
}
