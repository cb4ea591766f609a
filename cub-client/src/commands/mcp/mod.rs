//! `cub mcp`: serves the task commands to an MCP client, over standard input and output.

mod tools;

use clap::Parser;
use cub_proto::{Failure, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use self::tools::{Effect, TOOLS};
use crate::args::Cli;
use crate::context::Context;
use crate::output::{Format, Output};

const INSTRUCTIONS: &str = "This project's tasks. Claim a task before you start, which gives its whole brief. \
    Close it when it is done, with close_and_claim if you go on to the next. A result's Analysis section is advice.";
/// Where in a result's `_meta` a program finds the command's JSON.
const DATA_KEY: &str = "cub/json";

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Serve the task tools to an MCP client, over standard input and output
    Mcp,
}

/// A command line, and where its result goes.
type Job = (Vec<String>, oneshot::Sender<Result<Output>>);

struct Server(mpsc::Sender<Job>);

pub async fn run(Command::Mcp: Command, context: &Context) -> Result<Output> {
    let (sender, mut jobs) = mpsc::channel(1);
    let serve = async {
        match Server(sender).serve(rmcp::transport::stdio()).await {
            Ok(session) => session.waiting().await.map(drop).map_err(|error| Failure::other(error.to_string())),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(Failure::invalid(format!("cannot start the MCP session: {error}"))
                .hint("An MCP client starts this command. For Claude Code: `claude mcp add cub -- cub mcp`")),
        }
    };
    // One at a time and in order, as a person would type them.
    let work = async {
        let mut context = context.clone();
        (context.format, context.report_only) = (Format::Agent, false);
        context.caller.mcp_session = format!("{:.8}", uuid::Uuid::new_v4().simple().to_string());
        while let Some((words, reply)) = jobs.recv().await {
            let _ = reply.send(execute(words, &context).await);
            // The daemon may idle out or be replaced before the next call.
            context.disconnect().await;
        }
        std::future::pending().await
    };
    tokio::select! {
        served = serve => served.map(|()| Output::none()),
        never = work => never,
    }
}

async fn execute(words: Vec<String>, context: &Context) -> Result<Output> {
    let cli = Cli::try_parse_from(words).map_err(|error| {
        let text = error.render().to_string();
        Failure::usage(text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default())
    })?;
    cli.run(context).await
}

impl Server {
    async fn submit(&self, words: Vec<String>) -> Result<Output> {
        let (reply, result) = oneshot::channel();
        let _ = self.0.send((words, reply)).await;
        result.await.map_err(|_| Failure::unavailable("the server is shutting down"))?
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("cub", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = TOOLS.iter().map(|tool| {
            Tool::new(tool.name, tool.description, tool.schema()).annotate(hints(tool.effect))
        });
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = TOOLS.iter().find(|tool| tool.name == request.name);
        let tool = tool.ok_or_else(|| {
            ErrorData::invalid_params(format!("there is no tool {:?}", request.name), None)
        })?;
        let output =
            async { self.submit(tool.command_line(&request.arguments.unwrap_or_default())?).await };
        Ok(output
            .await
            .map_err(|failure| tool.reword(failure))
            .map_or_else(failed, succeeded)
            .into())
    }
}

/// All are stated, since a client takes a tool for destructive and open-world unless it is told.
fn hints(effect: Effect) -> ToolAnnotations {
    ToolAnnotations::new()
        .read_only(effect == Effect::Reads)
        .destructive(effect == Effect::Overwrites)
        .idempotent(matches!(effect, Effect::Reads | Effect::AddsOnce))
        .open_world(false)
}

fn succeeded(output: Output) -> CallToolResult {
    let warnings = output.warning_lines().iter().map(|warning| format!("warning: {warning}"));
    let mut result = CallToolResult::success(
        [output.agent_text()].into_iter().chain(warnings).map(ContentBlock::text).collect(),
    );
    // Not as structured content, which clients give their model in place of the short text.
    let data = match output.json_value() {
        Value::Array(tasks) => json!({ "tasks": tasks }),
        object => object,
    };
    result.meta.get_or_insert_default().insert(DATA_KEY.to_owned(), data);
    result
}

/// A tool error, which the model sees and can act on, unlike an error of the protocol.
fn failed(failure: Failure) -> CallToolResult {
    let hints: String = failure.hints.iter().map(|hint| format!("\nhint: {hint}")).collect();
    CallToolResult::error(vec![ContentBlock::text(format!("error: {}{hints}", failure.message))])
}
