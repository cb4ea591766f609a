//! A method of the API with the work that answers it, and without its types.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use cub_proto::call::{Method, Stream};
use cub_proto::v1::Caller;
use cub_proto::{Failure, Result};
use jiff::Timestamp;
use prost::Message;

use crate::base::{Project, clock};

pub struct Call {
    pub path: &'static str,
    pub served: Served,
    pub work: Work,
}

/// Which daemons serve a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Served {
    Anywhere,
    Private,
}

/// It may block on files, locks and programs.
#[derive(Clone)]
pub enum Work {
    Answer(Arc<Answer>),
    Progress(Arc<Progress>),
}

type Answer = dyn Fn(&Project, &[u8]) -> Result<Vec<u8>> + Send + Sync;
/// It is given where to send each message, and a flag that is set when the client has left.
type Progress = dyn Fn(&Project, &[u8], Sink, &AtomicBool) -> Result<()> + Send + Sync;
type Sink<'a> = &'a (dyn Fn(Vec<u8>) + Sync);

/// Whoever waits for messages of type `M`.
pub struct Client<'a, M> {
    sink: Sink<'a>,
    pub left: &'a AtomicBool,
    messages: PhantomData<fn(M)>,
}

impl<M: Message> Client<'_, M> {
    pub fn tell(&self, message: M) {
        (self.sink)(message.encode_to_vec());
    }

    pub fn has_left(&self) -> bool {
        self.left.load(Ordering::Relaxed)
    }
}

impl Call {
    pub fn answer<Q: Message + Default + 'static, A: Message + 'static>(
        method: Method<Q, A>,
        served: Served,
        work: fn(&Project, Q, Timestamp) -> Result<A>,
    ) -> Self {
        let work = Work::Answer(Arc::new(move |project, request| {
            Ok(work(project, decode(request)?, clock::now())?.encode_to_vec())
        }));
        Self { path: method.path, served, work }
    }

    /// For work that takes long and tells how it goes. Only a private daemon does such work.
    pub fn progress<Q: Message + Default + 'static, M: Message + 'static>(
        method: Method<Q, Stream<M>>,
        work: fn(&Project, Q, &Client<M>) -> Result<()>,
    ) -> Self {
        let work = Work::Progress(Arc::new(move |project, request, sink, left| {
            work(project, decode(request)?, &Client { sink, left, messages: PhantomData })
        }));
        Self { path: method.path, served: Served::Private, work }
    }
}

/// Makes a list of calls. Each line answers one with an expression.
#[macro_export]
macro_rules! answers {
    (|$project:ident, $request:ident, $now:ident| {
        $($method:ident $(, $served:ident)? = $answer:expr;)*
    }) => {{
        #[allow(unused_variables, reason = "few calls need all three")]
        let calls = vec![$(
            Call::answer(cub_proto::methods::$method, answers!($($served)?), |$project, $request, $now| $answer)
        ),*];
        calls
    }};
    () => { $crate::rpc::call::Served::Anywhere };
    (private) => { $crate::rpc::call::Served::Private };
}

pub use answers;

pub fn decode<Q: Message + Default>(request: &[u8]) -> Result<Q> {
    Q::decode(request).map_err(|error| Failure::other(error.to_string()))
}

/// A request may leave its caller out.
pub fn who(caller: &Option<Caller>) -> &Caller {
    static NOBODY: LazyLock<Caller> = LazyLock::new(Caller::default);
    caller.as_ref().unwrap_or(&NOBODY)
}
