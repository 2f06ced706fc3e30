//! Servers on loopback that a real API server cannot play: one that misbehaves on cue, and proxies.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

use rustls::{
    ServerConfig, ServerConnection, StreamOwned,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};

use crate::support::*;

const EMPTY_LIST: &str =
    r#"{"apiVersion":"v1","kind":"List","metadata":{"resourceVersion":"1"},"items":[]}"#;

#[derive(Clone, Copy)]
pub enum Reply {
    /// A status code and header lines, with an empty list or a Status as the body.
    With(u16, &'static str),
    /// Closes the connection after reading the request.
    Drop,
    Silence,
    /// Sends the head and then nothing.
    HalfBody,
}

pub const OK: Reply = Reply::With(200, "");

/// A server and the head of each request that it got, in lower case.
pub struct Server {
    pub port: u16,
    heads: Arc<Mutex<Vec<String>>>,
}

impl Server {
    fn start(
        serve: impl Fn(TcpStream, &Mutex<Vec<String>>) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            port: listener.local_addr().unwrap().port(),
            heads: Arc::default(),
        };
        let (heads, serve) = (server.heads.clone(), Arc::new(serve));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (heads, serve) = (heads.clone(), serve.clone());
                thread::spawn(move || serve(stream, &heads));
            }
        });
        server
    }

    pub fn heads(&self) -> Vec<String> {
        self.heads.lock().unwrap().clone()
    }

    pub fn url(&self, scheme: &str) -> String {
        format!("{scheme}://127.0.0.1:{}", self.port)
    }

    /// HTTP/1.1 over TLS with the lab's certificate. `script` gets a request's head and how many
    /// came before it.
    pub fn scripted(script: impl Fn(&str, usize) -> Reply + Send + Sync + 'static) -> Self {
        Self::presenting(Lab::shared().server_certificate(), script)
    }

    /// The same with this certificate and key.
    pub fn presenting(
        identity: (String, String),
        script: impl Fn(&str, usize) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let tls = tls_config(identity);
        Self::start(move |stream, heads| {
            answer(
                StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), stream),
                heads,
                &script,
            )
        })
    }

    /// Answers each JSON request with JSON, over TLS with the lab's certificate.
    pub fn answering(reply: impl Fn(Value) -> Value + Send + Sync + 'static) -> Self {
        let tls = tls_config(Lab::shared().server_certificate());
        Self::start(move |stream, heads| {
            let stream = StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), stream);
            let mut stream = BufReader::new(stream);
            loop {
                let (head, body) = read_request(&mut stream)?;
                heads.lock().unwrap().push(head);
                let body = reply(serde_json::from_slice(&body)?).to_string();
                write_ok(stream.get_mut(), body.as_bytes())?;
            }
        })
    }

    /// Answers any request with these bytes, without TLS.
    pub fn serving(file: Vec<u8>) -> Self {
        Self::start(move |mut stream, _| {
            read_head(&mut BufReader::new(&stream))?;
            write_ok(&mut stream, &file)
        })
    }

    pub fn unencrypted() -> Self {
        Self::start(|stream, heads| answer(stream, heads, &|_, _| OK))
    }

    /// Passes bytes on to the shared lab, and notes one empty head for each connection.
    pub fn relay() -> Self {
        Self::start(|stream, heads| {
            heads.lock().unwrap().push(String::new());
            pass_to_lab(stream)
        })
    }

    /// An HTTP proxy that leads to the shared lab, whatever it is asked for.
    pub fn http_proxy() -> Self {
        Self::start(|mut stream, heads| {
            let head = read_head(&mut BufReader::new(&stream))?;
            heads.lock().unwrap().push(head);
            stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            pass_to_lab(stream)
        })
    }

    /// A SOCKS5 proxy that leads to the shared lab. It notes the `user:password` that it was given.
    pub fn socks_proxy() -> Self {
        fn take(mut stream: &TcpStream, length: u8) -> io::Result<Vec<u8>> {
            let mut bytes = vec![0; length.into()];
            stream.read_exact(&mut bytes).map(|()| bytes)
        }
        Self::start(|mut stream, heads| {
            take(&stream, take(&stream, 2)?[1])?;
            stream.write_all(&[5, 2])?;
            let user = take(&stream, take(&stream, 2)?[1])?;
            let password = take(&stream, take(&stream, 1)?[0])?;
            heads
                .lock()
                .unwrap()
                .push(String::from_utf8([user, password].join(&b':')).unwrap());
            stream.write_all(&[1, 0])?;
            // A request for an IPv4 address and port.
            take(&stream, 10)?;
            stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
            pass_to_lab(stream)
        })
    }
}

#[expect(deprecated, reason = "ring is the provider that the plugin ships with")]
fn tls_config((certificate, key): (String, String)) -> Arc<ServerConfig> {
    let chain = vec![CertificateDer::from_pem_slice(certificate.as_bytes()).unwrap()];
    let key = PrivateKeyDer::from_pem_slice(key.as_bytes()).unwrap();
    let builder =
        ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    Arc::new(
        builder
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .unwrap(),
    )
}

fn read_head(reader: &mut impl BufRead) -> io::Result<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if reader.read_line(&mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(head.to_lowercase())
}

fn read_request(reader: &mut impl BufRead) -> io::Result<(String, Vec<u8>)> {
    let head = read_head(reader)?;
    let length = head
        .lines()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    Ok((head, body))
}

fn write_ok(stream: &mut impl Write, body: &[u8]) -> io::Result<()> {
    let length = body.len();
    write!(
        stream,
        "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {length}\r\n\r\n"
    )?;
    stream.write_all(body)?;
    stream.flush()
}

fn answer(
    stream: impl Read + Write,
    heads: &Mutex<Vec<String>>,
    script: &dyn Fn(&str, usize) -> Reply,
) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let (head, _) = read_request(&mut stream)?;
        let earlier = {
            let mut heads = heads.lock().unwrap();
            heads.push(head.clone());
            heads.len() - 1
        };
        let reply = match script(&head, earlier) {
            Reply::Drop => return Ok(()),
            Reply::Silence => String::new(),
            Reply::HalfBody => "HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n{".into(),
            Reply::With(code, headers) => {
                let status = json!({"kind": "Status", "status": "Failure", "code": code, "message": "scripted"});
                let body = if code == 200 {
                    EMPTY_LIST.into()
                } else {
                    status.to_string()
                };
                let length = body.len();
                format!(
                    "HTTP/1.1 {code} X\r\nContent-Type: application/json\r\nContent-Length: \
                     {length}\r\n{headers}\r\n{body}"
                )
            }
        };
        stream.get_mut().write_all(reply.as_bytes())?;
        stream.get_mut().flush()?;
    }
}

fn pass_to_lab(client: TcpStream) -> io::Result<()> {
    let lab = TcpStream::connect(Lab::shared().server().trim_start_matches("https://"))?;
    let copy = |mut from: &TcpStream, mut to: &TcpStream| {
        let _ = io::copy(&mut from, &mut to);
        to.shutdown(Shutdown::Both)
    };
    thread::scope(|scope| {
        scope.spawn(|| copy(&client, &lab));
        copy(&lab, &client)
    })
}
