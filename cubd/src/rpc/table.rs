//! Serves every call of the API through one piece of code. tonic's generated servers repeat all of
//! it for each method, which is a sixth of what the daemon takes to compile.

use std::collections::HashMap;
use std::convert::Infallible;
use std::pin::Pin;
use std::sync::Arc;

use bytes::Bytes;
use cub_proto::call::{self, Encoded, Method};
use cub_proto::{MAX_MESSAGE_BYTES, Result};
use cubd_jobs::rpc::call::{Call, Served, Work, decode};
use prost::Message;
use tokio_stream::{Stream, StreamExt};
use tonic::body::Body;
use tonic::codegen::http;
use tonic::server::Grpc;
use tonic::{Request, Response, Status};

use super::Backend;

type Replies = Pin<Box<dyn Stream<Item = Result<Bytes, Status>> + Send>>;
type Answering = Pin<Box<dyn Future<Output = Result<Replies, Status>> + Send>>;
type Handler = Box<dyn Fn(Backend, Bytes) -> Answering + Send + Sync>;

#[derive(Default)]
pub struct Table(HashMap<&'static str, Handler>);

impl Table {
    pub fn extend(&mut self, calls: impl IntoIterator<Item = Call>) {
        calls.into_iter().for_each(|call| self.add_call(call));
    }

    fn add_call(&mut self, Call { path, served, work }: Call) {
        self.add(path, move |backend, request| {
            let work = work.clone();
            async move {
                if served == Served::Private {
                    backend.require_private()?;
                }
                Ok(match work {
                    Work::Answer(work) => {
                        only(backend.answer(move |project| work(project, &request)).await?.into())
                    }
                    Work::Progress(work) => {
                        let messages = backend.progress(move |project, sink, left| {
                            work(project, &request, sink, left)
                        })?;
                        Box::pin(messages.map(|message| Ok(message?.into())))
                    }
                })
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
            Ok(only(encode(answer(backend, decode(&request)?).await?)))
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
            let messages = answer(backend, decode(&request)?).await?;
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
