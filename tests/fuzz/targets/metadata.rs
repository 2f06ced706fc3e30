//! The reader of `_metadata`.
#![no_main]

use streamops_fuzz::Metadata;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Metadata::parse(bytes, "s3://bucket/savepoint")
        .map(|metadata| metadata.state.total_bytes());
});
