//! Serves every call of the API through one piece of code. tonic's generated servers repeat all of
//! it for each method, which is a sixth of what the daemon takes to compile.

use std::collections::HashMap;
use std::convert::Infallible;
use std::pin::Pin;
use std::sync::Arc;

use bytes::Bytes;
use cub_proto::call::{self, Encoded, Method};
use cub_proto::{MAX_MESSAGE_BYTES, Result};
use jiff::Timestamp;
use prost::Message;
use tokio_stream::{Stream, StreamExt};
use tonic::body::Body;
use tonic::codegen::http;
use tonic::server::Grpc;
use tonic::{Request, Response, Status};

use super::Backend;
use crate::base::{Project, clock};

type Replies = Pin<Box<dyn Stream<Item = Result<Bytes, Status>> + Send>>;
type Answering = Pin<Box<dyn Future<Output = Result<Replies, Status>> + Send>>;
type Handler = Box<dyn Fn(Backend, Bytes) -> Answering + Send + Sync>;
type Work = Arc<dyn Fn(&Project, Bytes) -> Result<Bytes, Status> + Send + Sync>;

/// Which daemons serve a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Served {
    Anywhere,
    Private,
}

#[derive(Default)]
pub struct Table(HashMap<&'static str, Handler>);

/// Adds calls to a table. Each line answers one with an expression, through `Backend::answer`.
macro_rules! calls {
    ($table:ident |$project:ident, $request:ident, $now:ident| {
        $($method:ident $(, $served:ident)? = $answer:expr;)*
    }) => {$(
        #[allow(unused_variables, reason = "few calls need all three")]
        $table.plain(cub_proto::methods::$method, calls!(@served $($served)?), |$project, $request, $now| $answer);
    )*};
    (@served) => { $crate::rpc::table::Served::Anywhere };
    (@served private) => { $crate::rpc::table::Served::Private };
}

pub(super) use calls;

impl Table {
    pub fn plain<Q: Message + Default + 'static, A: Message + 'static>(
        &mut self,
        method: Method<Q, A>,
        served: Served,
        work: fn(&Project, Q, Timestamp) -> Result<A>,
    ) {
        let work = move |project: &Project, request| {
            Ok(encode(work(project, decode(request)?, clock::now())?))
        };
        self.add_work(method.path, served, Arc::new(work));
    }

    fn add_work(&mut self, path: &'static str, served: Served, work: Work) {
        self.add(path, move |backend, request| {
            let work = Arc::clone(&work);
            async move {
                if served == Served::Private {
                    backend.require_private()?;
                }
                Ok(only(backend.answer(move |project| Ok(work(project, request))).await??))
            }
        });
    }

    /// For a call that needs more than the project.
    pub fn unary<Q: Message + Default + 'static, A: Message, F>(
        &mut self,
        method: Method<Q, A>,
        answer: impl Fn(Backend, Q) -> F + Copy + Send + Sync + 'static,
    ) where
        F: Future<Output = Result<A>> + Send,
    {
        self.add(method.path, move |backend, request| async move {
            Ok(only(encode(answer(backend, decode(request)?).await?)))
        });
    }

    pub fn stream<Q: Message + Default + 'static, M: Message, F, S>(
        &mut self,
        method: Method<Q, call::Stream<M>>,
        answer: impl Fn(Backend, Q) -> F + Copy + Send + Sync + 'static,
    ) where
        F: Future<Output = Result<S>> + Send,
        S: Stream<Item = Result<M>> + Send + 'static,
    {
        self.add(method.path, move |backend, request| async move {
            let messages = answer(backend, decode(request)?).await?;
            Ok(Box::pin(messages.map(|message| Ok(encode(message?)))) as Replies)
        });
    }

    fn add<F>(
        &mut self,
        path: &'static str,
        answer: impl Fn(Backend, Bytes) -> F + Send + Sync + 'static,
    ) where
        F: Future<Output = Result<Replies, Status>> + Send + 'static,
    {
        self.0.insert(path, Box::new(move |backend, request| Box::pin(answer(backend, request))));
    }

    pub async fn serve(
        self: Arc<Self>,
        backend: Backend,
        request: http::Request<Body>,
    ) -> Result<http::Response<Body>, Infallible> {
        let Some((path, handler)) = self.0.get_key_value(request.uri().path()) else {
            return Ok(Status::unimplemented("").into_http());
        };
        // On the wire, one answer is a stream of one.
        let service = tower::service_fn(|request: Request<Bytes>| {
            let answering = handler(backend.clone(), request.into_inner());
            async { answering.await.map(Response::new) }
        });
        let mut server = Grpc::new(Encoded).max_decoding_message_size(largest_request(path));
        Ok(server.server_streaming(service, request).await)
    }
}

/// In bytes.
fn largest_request(path: &str) -> usize {
    match path.split(['.', '/']).nth(3) {
        // So that an oversized record meets the store's limit, which is refused by name.
        Some("TaskService" | "ExchangeService" | "MergeService") => MAX_MESSAGE_BYTES,
        Some("HookService") => 64 << 20,
        _ => 4 << 20,
    }
}

fn decode<Q: Message + Default>(request: Bytes) -> Result<Q, Status> {
    Q::decode(&request[..]).map_err(|error| Status::internal(error.to_string()))
}

fn encode(message: impl Message) -> Bytes {
    message.encode_to_vec().into()
}

fn only(message: Bytes) -> Replies {
    Box::pin(tokio_stream::once(Ok(message)))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_method_of_the_api_is_served() {
        let api = prost_types::FileDescriptorSet::decode(cub_proto::DESCRIPTORS).unwrap();
        let declared = api.file.iter().flat_map(|file| &file.service).flat_map(|service| {
            service.method.iter().map(|it| format!("/cub.v1.{}/{}", service.name(), it.name()))
        });
        let served = crate::rpc::table().0.into_keys().map(str::to_owned);
        assert_eq!(BTreeSet::from_iter(served), BTreeSet::from_iter(declared));
    }
}
