//! A link with latency. It passes bytes on without looking at them, so every client keeps its own
//! TLS and HTTP.

use std::time::Duration;

use anyhow::Result;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until};

use crate::{Lab, User, runtime};

/// Adds to every round trip but TCP's own opening one. It closes when dropped.
pub struct SlowLink {
    /// The user that it was started for, with a kubeconfig that leads here.
    pub user: User,
    pub server: String,
    task: JoinHandle<()>,
}

impl SlowLink {
    pub fn start(lab: &Lab, user: &User, round_trip: Duration) -> Result<Self> {
        let listener = runtime().block_on(TcpListener::bind("127.0.0.1:0"))?;
        let port = listener.local_addr()?.port();
        let upstream = super::address_of(lab);
        let task = runtime().spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(client, upstream.clone(), round_trip / 2));
            }
        });
        Ok(Self {
            user: super::rerouted(lab, user, port)?,
            server: format!("https://127.0.0.1:{port}"),
            task,
        })
    }
}

impl Drop for SlowLink {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn relay(client: TcpStream, upstream: String, one_way: Duration) -> Result<()> {
    let server = TcpStream::connect(upstream).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let ((from_client, to_client), (from_server, to_server)) =
        (client.into_split(), server.into_split());
    tokio::join!(
        delay(from_client, to_server, one_way),
        delay(from_server, to_client, one_way)
    );
    Ok(())
}

/// Reads on while earlier bytes wait, so that delays overlap as they do on a wire.
async fn delay(mut from: OwnedReadHalf, mut to: OwnedWriteHalf, by: Duration) {
    let (sender, mut in_flight) = mpsc::unbounded_channel();
    let read = async move {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(count @ 1..) = from.read(&mut buffer).await {
            let _ = sender.send((Instant::now() + by, buffer[..count].to_vec()));
        }
    };
    let write = async move {
        while let Some((due, bytes)) = in_flight.recv().await {
            sleep_until(due).await;
            if to.write_all(&bytes).await.is_err() {
                break;
            }
        }
    };
    tokio::join!(read, write);
}
