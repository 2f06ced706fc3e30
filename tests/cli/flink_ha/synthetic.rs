//! Writes a `completedCheckpoint` file with any list of state files. Its classes are cut down from
//! Flink's to the fields that matter here, but a state file takes the same objects as in a RocksDB
//! checkpoint.

const RUNTIME: &str = "org.apache.flink.runtime";

#[derive(Default)]
struct Stream {
    bytes: Vec<u8>,
    /// In the order in which the stream numbers things: a class's name, or nothing for an object or
    /// a string.
    handles: Vec<Option<String>>,
}

impl Stream {
    fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.bytes.extend(bytes);
        self
    }

    fn utf(&mut self, text: &str) -> &mut Self {
        self.raw(&u16::try_from(text.len()).unwrap().to_be_bytes())
            .raw(text.as_bytes())
    }

    fn string(&mut self, text: &str) -> &mut Self {
        self.handles.push(None);
        self.raw(&[0x74]).utf(text)
    }

    fn long(&mut self, value: u64) -> &mut Self {
        self.raw(&value.to_be_bytes())
    }

    /// Opens an object. Each field is a type code and a name; `J` is a long, and `L` an object.
    fn object(&mut self, class: &str, fields: &[&str]) -> &mut Self {
        self.raw(&[0x73]);
        if let Some(index) = self
            .handles
            .iter()
            .position(|handle| handle.as_deref() == Some(class))
        {
            self.raw(&[0x71])
                .raw(&(0x7e_0000 + index as u32).to_be_bytes());
        } else {
            self.handles.push(Some(class.to_owned()));
            let flags = if class.starts_with("java.") { 3 } else { 2 };
            self.raw(&[0x72])
                .utf(class)
                .long(1)
                .raw(&[flags, 0, fields.len() as u8]);
            for field in fields {
                self.raw(&field.as_bytes()[..1]).utf(&field[1..]);
                if field.starts_with('L') {
                    self.string("Ljava/lang/Object;");
                }
            }
            self.raw(&[0x78, 0x70]);
        }
        self.handles.push(None);
        self
    }

    fn file(&mut self, path: &str, size: usize) -> &mut Self {
        self.object(
            &format!("{RUNTIME}.state.filesystem.FileStateHandle"),
            &["JstateSize", "LfilePath"],
        );
        self.long(size as u64)
            .object("org.apache.flink.core.fs.Path", &["Luri"]);
        self.object("java.net.URI", &["Lstring"])
            .string(&path.replace('%', "%25").replace(' ', "%20"))
            .raw(&[0x78])
    }
}

fn stream() -> Stream {
    Stream {
        bytes: vec![0xac, 0xed, 0, 5],
        ..Stream::default()
    }
}

/// Each state file is one byte long.
pub fn completed_checkpoint(id: u64, job_directory: &str, shared_files: &[String]) -> Vec<u8> {
    let mut stream = stream();
    let fields = [
        "JcheckpointID",
        "JcompletionTimestamp",
        "Jtimestamp",
        "LexternalPointer",
        "Ljob",
        "LoperatorStates",
    ];
    stream
        .object(
            &format!("{RUNTIME}.checkpoint.CompletedCheckpoint"),
            &fields,
        )
        .long(id)
        .long(0)
        .long(0);
    stream.string(&format!("{job_directory}/chk-{id}"));
    stream
        .object(
            "org.apache.flink.api.common.JobID",
            &["JlowerPart", "JupperPart"],
        )
        .long(0x6e6b_1332)
        .long(0);
    stream.object("java.util.ArrayList", &[]);
    for name in shared_files {
        stream.object(
            &format!("{RUNTIME}.state.IncrementalKeyedStateHandle$HandleAndLocalPath"),
            &["Lhandle", "LlocalPath"],
        );
        stream
            .file(&format!("{job_directory}/shared/{name}"), 1)
            .string("000042.sst");
    }
    stream.raw(&[0x78]);
    stream.bytes
}

/// Makes a real key point to another file. The file's handle is the last thing in it.
pub fn redirect(key: &mut Vec<u8>, path: &str, size: usize) {
    let find = |text: &[u8]| {
        key.windows(text.len())
            .rposition(|window| window == text)
            .unwrap()
    };
    let (size_at, path_at) = (find(b"fs/Path;xp") + 10, find(b"String;xpt") + 10);
    key[size_at..][..8].copy_from_slice(&(size as u64).to_be_bytes());
    key.truncate(path_at);
    key.extend(&Stream::default().utf(path).raw(&[0x78]).bytes);
}
