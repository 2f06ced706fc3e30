//! When a request is sent again. A write is sent again only if it certainly did not land.
//!
//! kube's own policy resends any request after a 503 or 504, for minutes, though a write may have
//! landed by then.

use std::time::Duration;

use http::{Method, Response, StatusCode, Uri, header::RETRY_AFTER};

use super::TransportError;

/// The pause before each retry; there are no more retries than these.
const BACKOFF: [Duration; 3] = [
    Duration::from_millis(100),
    Duration::from_millis(300),
    Duration::from_millis(900),
];
/// A server that is shedding load is given more chances, since it says when to come back.
const THROTTLED_RETRIES: usize = 5;
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// The sorts of request that are retried by different rules.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Read,
    Watch,
    Write,
    /// Passed on to a Service or Pod, so its errors are not the API server's.
    Proxied,
}

impl Class {
    pub fn of(method: &Method, url: &Uri) -> Self {
        // Segments are matched by position, because a namespace or a resource may itself be called
        // "proxy".
        let segments: Vec<_> = url.path().split('/').collect();
        let mut parameters = url.query().unwrap_or_default().split('&');
        if matches!(
            segments.as_slice(),
            [
                "",
                "api",
                _,
                "namespaces",
                _,
                "services" | "pods",
                _,
                "proxy" | "log" | "portforward",
                ..
            ]
        ) {
            Self::Proxied
        } else if method != Method::GET {
            Self::Write
        } else if parameters.any(|pair| matches!(pair, "watch=true" | "watch=1")) {
            Self::Watch
        } else {
            Self::Read
        }
    }

    /// How long to wait before sending again, after `retries` retries so far; `None` hands the
    /// result to the caller.
    pub fn pause<B>(
        self,
        result: &Result<Response<B>, TransportError>,
        retries: usize,
    ) -> Option<Duration> {
        let backoff = BACKOFF.get(retries).copied();
        let is_read = matches!(self, Self::Read | Self::Watch);
        match result {
            _ if self == Self::Proxied => None,
            Err(TransportError::Connect {
                worth_retrying: true,
                ..
            }) => backoff,
            Err(TransportError::Lost { .. }) if is_read => backoff,
            Err(_) => None,
            Ok(response) => match (response.status(), retry_after(response)) {
                (StatusCode::TOO_MANY_REQUESTS, Some(pause)) => {
                    (retries < THROTTLED_RETRIES).then_some(pause)
                }
                (status, asked) if is_read && matches!(status.as_u16(), 429 | 500 | 502..=504) => {
                    backoff.map(|backoff| asked.unwrap_or(backoff))
                }
                _ => None,
            },
        }
    }
}

fn retry_after<B>(response: &Response<B>) -> Option<Duration> {
    let seconds = response
        .headers()
        .get(RETRY_AFTER)?
        .to_str()
        .ok()?
        .trim()
        .parse()
        .ok()?;
    Some(Duration::from_secs(seconds).min(LONGEST_PAUSE))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(status: u16, retry_after: Option<&str>) -> Result<Response<()>, TransportError> {
        let response = retry_after
            .into_iter()
            .fold(Response::builder(), |with, value| {
                with.header(RETRY_AFTER, value)
            });
        Ok(response.status(status).body(()).unwrap())
    }

    #[test]
    fn a_write_is_resent_only_when_it_cannot_have_landed() {
        let (server, cause) = (String::new, String::new);
        for (result, read, write) in [
            (answer(429, Some("1")), true, true),
            (
                Err(TransportError::Connect {
                    server: server(),
                    cause: cause(),
                    worth_retrying: true,
                }),
                true,
                true,
            ),
            (
                Err(TransportError::Lost {
                    server: server(),
                    cause: cause(),
                }),
                true,
                false,
            ),
            (answer(429, None), true, false),
            (answer(500, None), true, false),
            (answer(503, Some("1")), true, false),
            (answer(504, Some("1")), true, false),
            (answer(409, None), false, false),
            (answer(200, Some("1")), false, false),
        ] {
            assert_eq!(Class::Read.pause(&result, 0).is_some(), read, "{result:?}");
            assert_eq!(
                Class::Write.pause(&result, 0).is_some(),
                write,
                "{result:?}"
            );
            assert_eq!(Class::Proxied.pause(&result, 0), None);
            assert_eq!(Class::Read.pause(&result, THROTTLED_RETRIES), None);
        }
    }

    #[test]
    fn a_name_does_not_change_the_class() {
        for (url, class) in [
            (
                "/api/v1/namespaces/a/services/b:8081/proxy/jobs",
                Class::Proxied,
            ),
            ("/api/v1/namespaces/proxy/services/proxy", Class::Read),
            ("/api/v1/pods?labelSelector=watch=true", Class::Read),
            ("/api/v1/pods?&watch=true&resourceVersion=1", Class::Watch),
        ] {
            assert_eq!(
                Class::of(&Method::GET, &url.parse().unwrap()),
                class,
                "{url}"
            );
        }
    }
}
