//! Which redirects are followed: those of a gateway that keep the method and the body, and that stay
//! on the server whose credentials we hold.

use http::{Response, StatusCode, Uri, header::LOCATION};
use url::Url;

use super::TransportError;

/// Where to send the request again, if the response says so. It is an error if that is elsewhere.
pub fn target<B>(asked: &Uri, response: &Response<B>) -> Result<Option<Uri>, TransportError> {
    let is_redirect = matches!(
        response.status(),
        StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT
    );
    let location = response
        .headers()
        .get(LOCATION)
        .and_then(|location| location.to_str().ok());
    let (Some(location), true) = (location, is_redirect) else {
        return Ok(None);
    };
    let Ok((asked, target)) = Url::parse(&asked.to_string())
        .and_then(|asked| Ok((asked.origin(), asked.join(location)?)))
    else {
        return Ok(None);
    };
    if target.origin() != asked {
        return Err(TransportError::Unprepared(format!(
            "the server redirects to {}, which is not followed, since it would be sent your login; \
             if that is the cluster, name it in the kubeconfig",
            target.origin().ascii_serialization()
        )));
    }
    Ok(target.as_str().parse().ok())
}
