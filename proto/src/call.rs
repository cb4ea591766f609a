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
    /// How many messages it waits for. The look for a second finds the status that ends a call.
    const AHEAD: usize;

    fn of(replies: Replies) -> Result<Self>;
}

/// The messages of a streaming answer.
pub struct Stream<M>(Box<Streaming<Bytes>>, PhantomData<fn() -> M>);

/// A [`Stream`] with its first two messages in hand. One that has no more is then known to be whole.
pub struct Begun<M> {
    pub first: Vec<M>,
    pub rest: Stream<M>,
}

/// The messages of any answer, still encoded.
pub struct Replies {
    first: Vec<Bytes>,
    rest: Box<Streaming<Bytes>>,
}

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
        A::of(send(channel, self.path, request.encode_to_vec().into(), A::AHEAD).await?)
    }
}

/// Sends an encoded request, and waits for `ahead` messages or the answer's end.
pub fn send(
    channel: Channel,
    path: &'static str,
    request: Bytes,
    ahead: usize,
) -> Pending<'static, Replies> {
    Box::pin(async move {
        let mut client =
            tonic::client::Grpc::new(channel).max_decoding_message_size(MAX_MESSAGE_BYTES);
        client.ready().await.map_err(|error| Status::unavailable(error.to_string()))?;
        let path = PathAndQuery::from_static(path);
        let answer = client.server_streaming(Request::new(request), path, Encoded).await?;
        let (mut first, mut rest) = (Vec::new(), Box::new(answer.into_inner()));
        while first.len() < ahead
            && let Some(message) = rest.message().await?
        {
            first.push(message);
        }
        Ok(Replies { first, rest })
    })
}

impl<M: Message + Default> Answer for M {
    const AHEAD: usize = 2;

    fn of(replies: Replies) -> Result<Self> {
        decode(replies.first.into_iter().next().ok_or_else(|| Status::internal("no message"))?)
    }
}

impl<M> Answer for Stream<M> {
    const AHEAD: usize = 0;

    fn of(replies: Replies) -> Result<Self> {
        Ok(Self(replies.rest, PhantomData))
    }
}

impl<M: Message + Default> Answer for Begun<M> {
    const AHEAD: usize = 2;

    fn of(replies: Replies) -> Result<Self> {
        let first = replies.first.into_iter().map(decode).collect::<Result<_>>()?;
        Ok(Self { first, rest: Stream(replies.rest, PhantomData) })
    }
}

impl<M: Message + Default> Stream<M> {
    /// `None` at the end. Dropping the future loses no message.
    pub async fn message(&mut self) -> Result<Option<M>> {
        self.0.message().await?.map(decode).transpose()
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
