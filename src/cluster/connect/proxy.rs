//! Which proxy, if any, stands between us and the server, by Go's rules.
//!
//! kube sends loopback through the proxy too, and lets `NO_PROXY` cancel a `proxy-url`.
//! hyper-util's `NO_PROXY` knows no ports.

use std::net::IpAddr;

use http::Uri;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};

use super::ConnectError;

/// The kubeconfig's `proxy-url` always applies. The environment's proxy is not used for loopback,
/// nor for what `NO_PROXY` lists.
pub fn choose(
    server: &Uri,
    configured: Option<&str>,
    environment: impl Fn(&str) -> Option<String>,
) -> Result<Option<Intercept>, ConnectError> {
    if let Some(url) = configured {
        return parse(url, server, "the kubeconfig's proxy-url").map(Some);
    }
    let variable = |name: &str| {
        [name.to_owned(), name.to_lowercase()]
            .iter()
            .find_map(|name| environment(name).filter(|value| !value.is_empty()))
    };
    let name = if server.scheme_str() == Some("https") {
        "HTTPS_PROXY"
    } else {
        "HTTP_PROXY"
    };
    match variable(name) {
        Some(url) if !is_exempt(server, &variable("NO_PROXY").unwrap_or_default()) => {
            parse(&url, server, name).map(Some)
        }
        _ => Ok(None),
    }
}

fn parse(url: &str, server: &Uri, setting: &str) -> Result<Intercept, ConnectError> {
    let matcher = Matcher::builder().all(url.to_owned()).build();
    match matcher.intercept(server) {
        Some(proxy)
            if matches!(
                proxy.uri().scheme_str(),
                Some("http" | "https" | "socks5" | "socks5h")
            ) =>
        {
            Ok(proxy)
        }
        _ => Err(ConnectError::Invalid(format!(
            "{setting} is not an http, https or socks5 URL"
        ))),
    }
}

fn is_exempt(server: &Uri, no_proxy: &str) -> bool {
    let host = server
        .host()
        .unwrap_or_default()
        .trim_matches(['[', ']'])
        .to_lowercase();
    let port = server
        .port_u16()
        .unwrap_or(if server.scheme_str() == Some("https") {
            443
        } else {
            80
        });
    let address = host.parse::<IpAddr>().ok();
    let matches = |entry: &str| {
        if let Ok(network) = entry.parse::<ipnet::IpNet>() {
            return address.is_some_and(|address| network.contains(&address));
        }
        // The end of an IPv6 address can look like a port.
        let name = match entry.strip_suffix(&format!(":{port}")) {
            Some(name) if entry.parse::<IpAddr>().is_err() => name,
            _ => entry,
        };
        match (address, name.trim_start_matches('*')) {
            (_, "") => entry == "*",
            (Some(address), name) => name.trim_matches(['[', ']']).parse() == Ok(address),
            (None, subdomains) if subdomains.starts_with('.') => host.ends_with(subdomains),
            (None, domain) => host == domain || host.ends_with(&format!(".{domain}")),
        }
    };
    host == "localhost"
        || address.is_some_and(|address| address.is_loopback())
        || no_proxy
            .to_lowercase()
            .split(',')
            .map(str::trim)
            .any(matches)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(
        server: &str,
        configured: Option<&str>,
        variables: &[(&str, &str)],
    ) -> Option<String> {
        let environment = |name: &str| {
            variables
                .iter()
                .find(|(key, _)| *key == name)
                .map(|(_, value)| value.to_string())
        };
        choose(&server.parse().unwrap(), configured, environment)
            .unwrap()
            .map(|proxy| proxy.uri().to_string())
    }

    #[test]
    fn each_scheme_has_its_own_variable_and_the_kubeconfig_wins() {
        let variables = [
            ("https_proxy", "secure:1"),
            ("HTTP_PROXY", "http://plain:2"),
            ("NO_PROXY", "exempt.test"),
        ];
        assert_eq!(
            chosen("https://api.test", None, &variables).unwrap(),
            "http://secure:1/"
        );
        assert_eq!(
            chosen("http://api.test", None, &variables).unwrap(),
            "http://plain:2/"
        );
        assert_eq!(chosen("https://exempt.test", None, &variables), None);
        assert_eq!(
            chosen(
                "https://exempt.test",
                Some("socks5://me:pw@own:3"),
                &variables
            )
            .unwrap(),
            "socks5://own:3/"
        );
    }

    #[test]
    fn no_proxy_is_read_as_go_reads_it() {
        for (server, no_proxy, exempt) in [
            ("https://127.0.0.2:6443", "", true),
            ("https://[::1]", "", true),
            ("https://localhost", "", true),
            ("https://10.1.2.3", "*", true),
            ("https://10.1.2.3", "a.test, 10.0.0.0/8,", true),
            ("https://11.1.2.3", "10.0.0.0/8,,", false),
            ("https://10.1.2.3:6443", "10.1.2.3:6443", true),
            ("https://10.1.2.3", "10.1.2.3:6443", false),
            ("https://[fd00::443]", "fd00::443", true),
            ("https://api.corp.test", "CORP.test", true),
            ("https://api.corp.test", "*.corp.test", true),
            ("https://corp.test", ".corp.test", false),
            ("https://notcorp.test", "corp.test", false),
        ] {
            assert_eq!(
                is_exempt(&server.parse().unwrap(), no_proxy),
                exempt,
                "{server} with {no_proxy:?}"
            );
        }
    }
}
