//! Writes the part of a service that is the same for every call.

/// Implements a service for [`super::Backend`]. Each line answers a call with an expression, through
/// `Backend::answer`; `private` keeps the call from the shared daemon. Methods that need more, such
/// as streams, follow in a second block.
macro_rules! service {
    (
        $module:ident::$service:ident |$project:ident, $request:ident, $now:ident| {
            $($call:ident($input:ident) -> $output:ident $(, $guard:ident)? = $answer:expr;)*
        }
        $({ $($methods:tt)* })?
    ) => {
        #[tonic::async_trait]
        impl cub_proto::v1::$module::$service for $crate::rpc::Backend {
            $(
                #[allow(unused_variables, reason = "few calls need all three")]
                async fn $call(
                    &self,
                    request: tonic::Request<cub_proto::v1::$input>,
                ) -> Result<tonic::Response<cub_proto::v1::$output>, tonic::Status> {
                    $(service!(@$guard self);)?
                    self.answer(move |$project| {
                        let ($request, $now) = (request.into_inner(), $crate::base::clock::now());
                        $answer
                    })
                    .await
                }
            )*
            $($($methods)*)?
        }
    };
    (@private $backend:ident) => { $backend.require_private()? };
}

pub(super) use service;
