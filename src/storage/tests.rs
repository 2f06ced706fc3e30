//! What storage refuses to read. Clients are only built here, never used, so nothing is sent
//! anywhere.

use std::fs;

use super::read::MAX_FILE_BYTES;
use super::*;

fn storage(maps: &[String], variables: &[(&str, &str)]) -> Storage {
    let mappings = maps.iter().map(|text| Mapping::parse(text).unwrap());
    let variables = variables
        .iter()
        .map(|(name, value)| (name.to_string(), value.to_string()));
    Storage::within(mappings.collect(), Environment::new(variables, false))
}

fn refusal(path: &str, variables: &[(&str, &str)]) -> Option<String> {
    storage(&[], variables)
        .environment
        .client(&StoragePath::parse(path).unwrap())
        .err()
}

fn reason<T: std::fmt::Debug>(fact: Fact<T>) -> String {
    let Fact::Unknown(reason) = fact else {
        panic!("{fact:?} should be unknown")
    };
    reason
}

const AZURE: &str = "abfss://state@prod.dfs.core.windows.net/x";
const AWS_KEYS: [(&str, &str); 2] = [
    ("AWS_ACCESS_KEY_ID", "id"),
    ("AWS_SECRET_ACCESS_KEY", "secret"),
];

#[test]
fn without_credentials_no_client_is_built() {
    let halves = [
        ("AWS_ACCESS_KEY_ID", ""),
        ("AWS_ROLE_ARN", "role"),
        ("AWS_SKIP_SIGNATURE", "false"),
        ("AZURE_STORAGE_ACCOUNT", "prod"),
        ("AZURE_CLIENT_ID", "id"),
        ("AZURE_CREDENTIAL_TYPE", "managed_identity"),
    ];
    for path in ["s3://bucket/x", "s3p://bucket/x", "gs://bucket/x", AZURE] {
        assert!(
            refusal(path, &halves)
                .unwrap()
                .contains("--storage-instance-credentials"),
            "{path}"
        );
    }
    assert_eq!(refusal("s3a://bucket/x", &AWS_KEYS), None);
    assert_eq!(
        refusal("gs://bucket/x", &[("GOOGLE_BEARER_TOKEN", "token")]),
        None
    );
    assert_eq!(
        refusal(
            AZURE,
            &[
                ("AZURE_STORAGE_ACCOUNT", "prod"),
                ("AZURE_STORAGE_KEY", "a2V5")
            ]
        ),
        None
    );
}

#[test]
fn a_path_cannot_choose_the_host() {
    for path in [
        "s3://user:pass@host/x",
        "s3://host:9000/x",
        "s3://../x",
        "s3://a?b/x",
        "s3://a#b/x",
        "s3:/x",
    ] {
        assert_eq!(
            refusal(path, &AWS_KEYS).unwrap(),
            "it does not name a bucket",
            "{path}"
        );
    }
    let azure = [
        ("AZURE_STORAGE_ACCOUNT", "prod"),
        ("AZURE_STORAGE_KEY", "a2V5"),
    ];
    assert!(
        refusal("wasbs://state@other.blob.core.windows.net/x", &azure)
            .unwrap()
            .contains("account other")
    );
    assert!(
        refusal("wasbs://state@prod.example.invalid/x", &azure)
            .unwrap()
            .contains("AZURE_STORAGE_ENDPOINT")
    );
    assert!(
        refusal("https://example.invalid/x", &AWS_KEYS)
            .unwrap()
            .contains("cannot read https:")
    );
}

#[test]
fn an_aws_profile_is_read_as_people_save_it() {
    let file = "[default]\r\nregion=a\r\n[profile  prod] # main\r\n; note\r\nRegion = \
                b\r\ns3 =\r\n  region = c\r\n";
    assert_eq!(
        Vec::from_iter(aws_profile::section(file, "profile prod")),
        [("region".into(), "b".into())]
    );

    let home = tempfile::tempdir().unwrap();
    fs::create_dir(home.path().join(".aws")).unwrap();
    fs::write(
        home.path().join(".aws/credentials"),
        "\u{feff}[prod]\naws_access_key_id=a\naws_secret_access_key=b\n",
    )
    .unwrap();
    let home = ("HOME", home.path().to_str().unwrap());
    assert_eq!(
        refusal("s3://bucket/x", &[home, ("AWS_PROFILE", "prod")]),
        None
    );
    assert!(refusal("s3://bucket/x", &[home]).is_some());
}

#[test]
fn a_bad_map_is_refused() {
    for text in [
        "",
        "/a",
        "relative=/b",
        "/a=",
        "/a=https://example.invalid/b",
    ] {
        assert!(Mapping::parse(text).is_err(), "{text}");
    }
}

#[tokio::test]
async fn a_mapped_directory_is_read_under_the_names_that_flink_uses() {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir_all(root.path().join("a/chk 1")).unwrap();
    fs::write(root.path().join("a/chk 1/f"), "abc").unwrap();
    let to = root.path().display();
    let storage = storage(
        &[
            format!("s3://b/env=prod={to}"),
            format!("file:///data={to}"),
            "/data/x=/no/such".into(),
        ],
        &[],
    );

    for prefix in ["file:/data", "s3a://b/env=prod"] {
        let file = format!("{prefix}/a/chk 1/f");
        assert_eq!(storage.file(&file).await, Fact::Present(b"abc".to_vec()));
        let listing = storage
            .listing(&format!("{prefix}/a/"), &|_| {})
            .await
            .present()
            .unwrap();
        assert_eq!(
            Vec::from_iter(listing.files.iter().map(|(path, file)| (path, file.size))),
            [(&file, 3)]
        );
    }
    assert_eq!(storage.file("file:/data/a/gone").await, Fact::Absent);
    assert_eq!(
        storage.listing("file:/data/gone", &|_| {}).await,
        Fact::Present(Listing::default())
    );
    assert!(reason(storage.file("file:/data/x/f").await).contains("no directory"));
    assert!(reason(storage.file(&format!("file:{to}/a/chk 1/f")).await).contains("--storage-map"));
}

#[cfg(unix)]
#[tokio::test]
async fn nothing_outside_a_mapped_directory_is_read() {
    let outer = tempfile::tempdir().unwrap();
    let root = outer.path().join("root");
    fs::create_dir_all(root.join("loop")).unwrap();
    fs::create_dir_all(root.join("links")).unwrap();
    fs::write(outer.path().join("private"), "x").unwrap();
    std::os::unix::fs::symlink(outer.path(), root.join("links/up")).unwrap();
    std::os::unix::fs::symlink(".", root.join("loop/again")).unwrap();
    fs::File::create(root.join("huge"))
        .unwrap()
        .set_len(MAX_FILE_BYTES + 1)
        .unwrap();
    let storage = storage(&[format!("/data={}", root.display())], &[]);

    assert!(reason(storage.file("file:/data/../private").await).contains(".."));
    assert!(reason(storage.file("file:/data/links/up/private").await).contains("outside"));
    assert!(reason(storage.file("file:/data/links/up/gone").await).contains("outside"));
    assert!(reason(storage.listing("file:/data/links", &|_| {}).await).contains("outside"));
    assert!(reason(storage.listing("file:/data/loop", &|_| {}).await).contains("nest"));
    assert!(reason(storage.file("file:/data/huge").await).contains("256 MiB"));
}
