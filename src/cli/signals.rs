//! The signals that end a command: Ctrl-C, the SIGTERM with which a CI job is cancelled, and the
//! SIGHUP of an SSH session that drops.

#[cfg(unix)]
use tokio::signal::unix::{SignalKind, signal};

/// Never ends where signals cannot be caught.
#[cfg(unix)]
pub async fn interruption() {
    let hangup = may_catch_hangup().then(SignalKind::hangup);
    let kinds = [SignalKind::interrupt(), SignalKind::terminate()];
    let kinds = kinds.into_iter().chain(hangup);
    let mut signals: Vec<_> = kinds.filter_map(|kind| signal(kind).ok()).collect();
    std::future::poll_fn(|context| {
        if signals
            .iter_mut()
            .any(|it| it.poll_recv(context).is_ready())
        {
            std::task::Poll::Ready(())
        } else {
            std::task::Poll::Pending
        }
    })
    .await;
}

/// Never ends where signals cannot be caught.
#[cfg(not(unix))]
pub async fn interruption() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending::<()>().await;
    }
}

/// `nohup` has a process ignore SIGHUP, and a handler would undo that. Only Linux tells without
/// unsafe code whether it is ignored, so elsewhere it is left as it is.
#[cfg(unix)]
fn may_catch_hangup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    // SIGHUP is signal 1, and so the lowest bit.
    ignored
        .and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok())
        .is_some_and(|mask| mask & 1 == 0)
}
