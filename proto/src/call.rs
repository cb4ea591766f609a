//! Makes any call of the API through one piece of code. tonic's generated clients repeat all of it
//! for each method, which in `cub` comes to a megabyte.

use std::marker::PhantomData;
use std::pin::Pin;

use prost::Message;
use prost::bytes::{Buf, BufMut, Bytes};
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::codegen::http::uri::PathAndQuery;
use tonic::transport::Channel;
use tonic::{Request, Status, Streaming};

use crate::{Failure, MAX_MESSAGE_BYTES, Result};

/// What an `async fn` would return, except that it is compiled once and not in each crate that waits for it.
pub type Pending<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

/// A method that takes a `Q` and answers with an `A`. [`crate::methods`] has them all.
pub struct Method<Q, A> {
    pub path: &'static str,
    types: PhantomData<fn(Q) -> A>,
}

/// A message, or a [`Stream`] of them.
pub trait Answer: Sized {
    fn of(replies: Replies) -> impl Future<Output = Result<Self>> + Send;
}

/// The messages of a streaming answer.
pub struct Stream<M>(Replies, PhantomData<fn() -> M>);

/// A [`Stream`] with its first two messages in hand. One that has no more is then known to be whole.
pub struct Begun<M> {
    pub first: Vec<M>,
    pub rest: Stream<M>,
}

/// The messages of any answer, still encoded.
pub struct Replies(Box<Streaming<Bytes>>);

impl<Q, A> Method<Q, A> {
    pub(crate) const fn at(path: &'static str) -> Self {
        Self { path, types: PhantomData }
    }
}

impl<Q, M> Method<Q, Stream<M>> {
    pub const fn begun(self) -> Method<Q, Begun<M>> {
        Method::at(self.path)
    }
}

impl<Q: Message, A: Answer> Method<Q, A> {
    pub async fn call(self, channel: Channel, request: &Q) -> Result<A> {
        A::of(send(channel, self.path, request.encode_to_vec().into()).await?).await
    }
}

/// Sends an encoded request, and waits for the answer to begin.
pub fn send(channel: Channel, path: &'static str, request: Bytes) -> Pending<'static, Replies> {
    Box::pin(async move {
        let mut client =
            tonic::client::Grpc::new(channel).max_decoding_message_size(MAX_MESSAGE_BYTES);
        client.ready().await.map_err(|error| Status::unavailable(error.to_string()))?;
        let path = PathAndQuery::from_static(path);
        let answer = client.server_streaming(Request::new(request), path, Encoded).await?;
        Ok(Replies(Box::new(answer.into_inner())))
    })
}

impl Replies {
    fn next(&mut self) -> Pending<'_, Option<Bytes>> {
        Box::pin(async { Ok(self.0.message().await?) })
    }

    /// The one message, once the status that follows it has said that all went well.
    async fn only(mut self) -> Result<Bytes> {
        let message = self.next().await?;
        self.next().await?;
        message.ok_or_else(|| Status::internal("no message").into())
    }
}

impl<M: Message + Default> Answer for M {
    async fn of(replies: Replies) -> Result<Self> {
        decode(replies.only().await?)
    }
}

impl<M> Answer for Stream<M> {
    async fn of(replies: Replies) -> Result<Self> {
        Ok(Self(replies, PhantomData))
    }
}

impl<M: Message + Default> Answer for Begun<M> {
    async fn of(replies: Replies) -> Result<Self> {
        let mut rest = Stream(replies, PhantomData);
        let first = [rest.message().await?, rest.message().await?].into_iter().flatten().collect();
        Ok(Self { first, rest })
    }
}

impl<M: Message + Default> Stream<M> {
    /// `None` at the end. Dropping the future loses no message.
    pub async fn message(&mut self) -> Result<Option<M>> {
        self.0.next().await?.map(decode).transpose()
    }
}

fn decode<M: Message + Default>(message: Bytes) -> Result<M> {
    M::decode(&message[..]).map_err(unreadable)
}

fn unreadable(error: prost::DecodeError) -> Failure {
    Failure::other(format!("cannot read the daemon's answer: {error}"))
        .hint("Install cub, cubd and cub-hook from the same version")
}

/// The codec for messages that are already encoded.
pub struct Encoded;

impl Codec for Encoded {
    type Encode = Bytes;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for Encoded {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, message: Bytes, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        buffer.put(message);
        Ok(())
    }
}

impl Decoder for Encoded {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining())))
    }
}
