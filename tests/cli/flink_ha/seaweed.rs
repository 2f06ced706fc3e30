//! A real S3 server on loopback, and a relay in front of it that notes each request.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock};
use std::{fs, io, thread};

use streamops_lab::process::{self, Scratch, Supervised, free_port, lock};
use streamops_lab::tools;

use super::capture::files_below;
use crate::support::*;

pub const SECRET: &str = "reader-secret-0123456789";

pub struct Seaweed {
    s3: u16,
    filer: u16,
    _process: Supervised,
    _folder: Scratch,
    _janitor: Child,
}

impl Seaweed {
    pub fn shared() -> &'static Self {
        static SHARED: OnceLock<Seaweed> = OnceLock::new();
        SHARED.get_or_init(Self::start)
    }

    fn start() -> Self {
        let folder = Scratch::new().unwrap();
        let identity = |name: &str, actions: &[&str]| json!({"name": name, "credentials": [{"accessKey": name, "secretKey": SECRET}], "actions": actions});
        let identities = json!({"identities": [identity("reader", &["Read", "List"]), identity("no-list", &["Read"])]});
        fs::write(folder.path().join("s3.json"), identities.to_string()).unwrap();

        let (s3, filer) = (free_port(), free_port());
        let mut command = process::command(tools::find_or_install("weed").unwrap());
        command
            .current_dir(folder.path())
            .env_clear()
            .env("HOME", folder.path())
            .args([
                "server",
                "-dir=.",
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
                "-master.telemetry=false",
                "-master.volumeSizeLimitMB=64",
                "-volume.minFreeSpace=0",
                // Small files then stay in the filer's database, which is much quicker to fill.
                "-filer.saveToFilerLimit=4194304",
                "-filer.localSocket=filer.sock",
                "-s3",
                "-s3.config=s3.json",
                "-s3.iam=false",
                "-s3.port.iceberg=0",
                "-s3.localSocket=s3.sock",
            ]);
        // SeaweedFS also makes a socket in /tmp for each gRPC port. This removes them when our end
        // of its input closes.
        let mut janitor = Command::new("/bin/sh");
        janitor.args(["-c", r#"read -r _; rm -f -- "$@""#, "janitor"]);
        janitor
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        for (server, port) in [
            ("master", free_port()),
            ("volume", free_port()),
            ("filer", filer),
            ("s3", s3),
        ] {
            let grpc = free_port();
            command.args([
                format!("-{server}.port={port}"),
                format!("-{server}.port.grpc={grpc}"),
            ]);
            janitor.arg(format!("/tmp/seaweedfs-{server}-grpc-{grpc}.sock"));
        }
        let log = folder.path().join("log");
        let mut process = Supervised::spawn_logged(&mut command, &log).unwrap();
        eventually("SeaweedFS to listen", || {
            assert!(
                process.exit_status().is_none(),
                "SeaweedFS ended:\n{}",
                process::tail(&log, 20)
            );
            [filer, s3]
                .iter()
                .all(|port| TcpStream::connect((Ipv4Addr::LOCALHOST, *port)).is_ok())
        });
        Self {
            s3,
            filer,
            _process: process,
            _folder: folder,
            _janitor: janitor.spawn().unwrap(),
        }
    }

    /// A bucket of this name, which exists once something is put into it.
    pub fn bucket(&self, name: &str) -> Bucket {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let port = listener.local_addr().unwrap().port();
        let bucket = Bucket {
            name: name.to_owned(),
            filer: self.filer,
            port,
            traffic: Arc::default(),
        };
        let (s3, traffic) = (self.s3, bucket.traffic.clone());
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let traffic = traffic.clone();
                thread::spawn(move || relay(client, s3, &traffic));
            }
        });
        bucket
    }
}

type Hook = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Traffic {
    requests: Vec<String>,
    hooks: Vec<(String, Hook)>,
}

/// The head of an HTTP message; empty when the connection has ended.
fn head(stream: &mut impl BufRead) -> io::Result<String> {
    let mut head = String::new();
    while stream.read_line(&mut head)? > 0 && !head.ends_with("\r\n\r\n") {}
    Ok(head)
}

/// The plugin only reads, so its requests have no body.
fn relay(client: TcpStream, port: u16, traffic: &Mutex<Traffic>) -> io::Result<()> {
    let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    client.set_nodelay(true)?;
    let (mut replies, mut back) = (server.try_clone()?, client.try_clone()?);
    thread::spawn(move || io::copy(&mut replies, &mut back));
    let mut client = BufReader::new(client);
    loop {
        let head = head(&mut client)?;
        let Some(line) = head.lines().next() else {
            return server.shutdown(Shutdown::Both);
        };
        let line = line.replace("%2F", "/");
        // Held while a hook runs, so that no other request overtakes it.
        let mut traffic = lock(traffic);
        traffic
            .hooks
            .extract_if(.., |(text, _)| line.contains(&*text))
            .for_each(|(_, hook)| hook());
        traffic.requests.push(line);
        drop(traffic);
        server.write_all(head.as_bytes())?;
    }
}

#[derive(Clone)]
pub struct Bucket {
    pub name: String,
    filer: u16,
    port: u16,
    traffic: Arc<Mutex<Traffic>>,
}

impl Bucket {
    /// Through SeaweedFS's own interface, which needs no signature.
    fn send(&self, method: &str, files: impl IntoIterator<Item = (String, Vec<u8>)>) {
        let mut stream =
            BufReader::new(TcpStream::connect((Ipv4Addr::LOCALHOST, self.filer)).unwrap());
        for (key, bytes) in files {
            let key = key.replace('%', "%25").replace(' ', "%20");
            let (name, length) = (&self.name, bytes.len());
            let request = format!(
                "{method} /buckets/{name}/{key} HTTP/1.1\r\nHost: filer\r\nContent-Length: \
                 {length}\r\n\r\n"
            );
            stream
                .get_mut()
                .write_all(&[request.as_bytes(), &bytes].concat())
                .unwrap();
            let reply = head(&mut stream).unwrap();
            assert!(reply.starts_with("HTTP/1.1 20"), "{method} {key}: {reply}");
            let length = reply
                .lines()
                .find_map(|line| line.strip_prefix("Content-Length: "));
            stream
                .read_exact(&mut vec![
                    0;
                    length.map_or(0, |length| length.parse().unwrap())
                ])
                .unwrap();
        }
    }

    pub fn put(&self, files: impl IntoIterator<Item = (String, Vec<u8>)>) {
        self.send("PUT", files);
    }

    pub fn upload(&self, directory: &Path) {
        let key = |path: &Path| {
            path.strip_prefix(directory)
                .unwrap()
                .to_str()
                .unwrap()
                .to_owned()
        };
        self.put(
            files_below(directory)
                .iter()
                .map(|path| (key(path), fs::read(path).unwrap())),
        );
    }

    pub fn delete(&self, key: &str) {
        self.send("DELETE", [(key.to_owned(), Vec::new())]);
    }

    /// Runs `hook` just before the server gets the first request whose first line holds `text`.
    pub fn before(&self, text: &str, hook: impl FnOnce() + Send + 'static) {
        lock(&self.traffic)
            .hooks
            .push((text.to_owned(), Box::new(hook)));
    }

    /// The first line of each request since the last call.
    pub fn take_requests(&self) -> Vec<String> {
        let mut traffic = lock(&self.traffic);
        assert!(
            traffic.hooks.is_empty(),
            "a request that the test waits for never came: {:#?}",
            traffic.requests
        );
        std::mem::take(&mut traffic.requests)
    }

    pub fn endpoint(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// Gives the plugin the endpoint, and keys that can only read.
    pub fn reader(&self, plugin: Plugin) -> Plugin {
        plugin
            .env("AWS_ENDPOINT_URL", self.endpoint())
            .env("AWS_ACCESS_KEY_ID", "reader")
            .env("AWS_SECRET_ACCESS_KEY", SECRET)
    }
}
