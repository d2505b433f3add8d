//! Real clangd, spoken to as an editor does.

use serde_json::{Value, json};
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

pub struct Clangd {
    process: Child,
    answers: BufReader<ChildStdout>,
    /// The file that is open, and its text.
    uri: String,
    text: String,
}

fn uri_of(path: &Path) -> String {
    let mut uri = String::from("file://");
    for byte in path.to_str().unwrap().bytes() {
        if byte.is_ascii_alphanumeric() || b"/-_.".contains(&byte) {
            uri.push(byte.into());
        } else {
            uri += &format!("%{byte:02X}");
        }
    }
    uri
}

impl Clangd {
    pub fn start() -> Self {
        let mut process = Command::new("clangd")
            .args([
                "--background-index=false",
                "--enable-config=false",
                "--log=error",
            ])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("this test needs clangd");
        let mut clangd = Self {
            answers: BufReader::new(process.stdout.take().unwrap()),
            process,
            uri: String::new(),
            text: String::new(),
        };
        clangd.ask("initialize", json!({ "capabilities": {} }));
        clangd
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        let text = message.to_string();
        let input = self.process.stdin.as_mut().unwrap();
        write!(input, "Content-Length: {}\r\n\r\n{text}", text.len()).unwrap();
    }

    fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let mut header = String::new();
            while !header.ends_with("\r\n\r\n") {
                assert!(
                    self.answers.read_line(&mut header).unwrap() > 0,
                    "clangd ended"
                );
            }
            let length = header.trim().strip_prefix("Content-Length: ").unwrap();
            let mut body = vec![0; length.parse().unwrap()];
            self.answers.read_exact(&mut body).unwrap();
            let message = serde_json::from_slice(&body).unwrap();
            if is_wanted(&message) {
                return message;
            }
        }
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "id": 1, "method": method, "params": params }));
        self.wait_for(|message| message["id"] == 1)["result"].take()
    }

    /// Opens the file with `more` typed at its end. Returns its errors and warnings.
    pub fn open(&mut self, path: &Path, more: &str) -> Vec<String> {
        if !self.uri.is_empty() {
            let params = json!({ "textDocument": { "uri": self.uri } });
            self.send(json!({ "method": "textDocument/didClose", "params": params }));
        }
        let uri = uri_of(path);
        self.uri = uri.clone();
        self.text = fs::read_to_string(path).unwrap().replace('\u{feff}', "") + more;
        let file = json!({ "uri": uri, "languageId": "c", "version": 1, "text": self.text });
        self.send(json!({ "method": "textDocument/didOpen", "params": { "textDocument": file } }));
        // Closing a file brings an empty list, which has no version.
        let published = self.wait_for(|message| {
            message["params"]["uri"] == uri && message["params"]["version"] == 1
        });
        let all = published["params"]["diagnostics"]
            .as_array()
            .unwrap()
            .iter();
        // From version 17 on, clangd has an opinion of its own on includes.
        let all = all.filter(|one| one["code"] != "unused-includes");
        let serious = all.filter(|one| one["severity"].as_u64().unwrap() <= 2);
        let line = |one: &Value| one["range"]["start"]["line"].as_u64().unwrap() + 1;
        let kind = |one: &Value| {
            if one["severity"] == 1 {
                "error"
            } else {
                "warning"
            }
        };
        serious
            .map(|one| {
                format!(
                    "{}: {}:{}: {}",
                    kind(one),
                    path.display(),
                    line(one),
                    one["message"]
                )
            })
            .collect()
    }

    /// At the end of the last `part` of the open file.
    fn ask_after(&mut self, method: &str, part: &str) -> Value {
        let before = &self.text[..self.text.rfind(part).unwrap() + part.len()];
        let position = json!({
            "line": before.matches('\n').count(),
            "character": before.rsplit('\n').next().unwrap().encode_utf16().count(),
        });
        self.ask(
            method,
            json!({ "textDocument": { "uri": self.uri }, "position": position }),
        )
    }

    #[track_caller]
    pub fn completes(&mut self, start: &str, whole: &str) {
        let list = self.ask_after("textDocument/completion", start);
        let mut items = list["items"].as_array().unwrap().iter();
        assert!(items.any(|item| item["filterText"] == whole), "{list}");
    }

    #[track_caller]
    pub fn leads(&mut self, start_of_name: &str, to: &Path, line: usize) {
        let found = &self.ask_after("textDocument/definition", start_of_name)[0];
        assert_eq!(
            (&found["uri"], &found["range"]["start"]["line"]),
            (&json!(uri_of(to)), &json!(line - 1))
        );
    }
}

impl Drop for Clangd {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
