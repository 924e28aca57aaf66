//! Who may use the TCP port. Any local user can connect to it, and so can any web page, directly
//! or through a host name that it has pointed at 127.0.0.1.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use bullpen_base::id::new_token;
use bullpen_base::small_file::replace_file;
use bullpen_hive::Hive;
use subtle::ConstantTimeEq;

use super::refusal;

const OWN_HOSTS: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

#[derive(Clone)]
pub struct Token(Arc<str>);

/// Reads the token, which is made on first use and then stays the same.
pub fn load_token(path: &Path) -> Result<Token> {
    read_or_create(path)
        .map(|token| Token(token.into()))
        .with_context(|| format!("cannot use {}", path.display()))
}

fn read_or_create(path: &Path) -> io::Result<String> {
    match fs::read_to_string(path) {
        Ok(text) if !text.trim().is_empty() => {
            fs::set_permissions(path, Permissions::from_mode(0o600))?;
            return Ok(text.trim().to_owned());
        }
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    let token = new_token()?;
    replace_file(path, format!("{token}\n").as_bytes(), 0o600)?;
    Ok(token)
}

/// A member's own token opens only `/mcp`.
pub(super) async fn check(
    State((token, hive)): State<(Token, Hive)>,
    mut request: Request,
    next: Next,
) -> Response {
    let headers = request.headers();
    let mut hosts = headers.get_all(header::HOST).iter();
    let one_own_host = hosts.next().is_some_and(is_own_host) && hosts.next().is_none();
    if headers.contains_key(header::ORIGIN) {
        return refusal(StatusCode::FORBIDDEN, "requests with an Origin are refused").into_response();
    } else if !one_own_host {
        return refusal(StatusCode::FORBIDDEN, "the Host must be 127.0.0.1 or localhost").into_response();
    }
    let given = headers.get(header::AUTHORIZATION).and_then(bearer_token).unwrap_or_default().to_owned();
    if given.as_bytes().ct_eq(token.0.as_bytes()).into() {
        return next.run(request).await;
    }
    if request.uri().path() == "/mcp"
        && let Ok(Some(member)) = hive.bearer_of(given).await
    {
        request.extensions_mut().insert(member);
        return next.run(request).await;
    }
    let refused = refusal(StatusCode::UNAUTHORIZED, "the bearer token is missing or wrong");
    ([(header::WWW_AUTHENTICATE, "Bearer")], refused).into_response()
}

fn is_own_host(host: &HeaderValue) -> bool {
    let host = host.to_str().unwrap_or_default();
    let name =
        host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    OWN_HOSTS.iter().any(|own| name.eq_ignore_ascii_case(own))
}

fn bearer_token(authorization: &HeaderValue) -> Option<&str> {
    let (scheme, given) = authorization.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("Bearer").then_some(given.trim())
}
