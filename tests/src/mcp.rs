//! An MCP client, over `bullpen mcp` or over HTTP.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::{DEADLINE, World, eventually};

trait Socket: Read + Write + Send {}
impl<T: Read + Write + Send> Socket for T {}

enum Transport {
    Stdio(Child, BufReader<ChildStdout>),
    Http(Http),
}

struct Http {
    /// The Unix socket keeps its address when the daemon is replaced.
    address: Result<u16, PathBuf>,
    headers: String,
    stream: Option<BufReader<Box<dyn Socket>>>,
    /// Of calls whose results nobody reads.
    abandoned: Vec<BufReader<Box<dyn Socket>>>,
}

pub struct Mcp {
    transport: Transport,
    calls: u64,
}

impl Mcp {
    /// `bullpen mcp ARGUMENTS`.
    pub fn stdio(world: &World, arguments: &[&str]) -> Self {
        let mut command = world.command("bullpen");
        let mut server =
            command.arg("mcp").args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        Self::greet(Transport::Stdio(server, output))
    }

    /// Over `bullpen mcp`, and started under this name.
    pub fn named(world: &World, name: &str) -> Self {
        Self::stdio(world, &[]).started(name)
    }

    pub fn tcp(port: u16, token: &str) -> Self {
        let headers = format!("Authorization: Bearer {}\r\n", token.trim());
        Self::greet(Transport::Http(Http { address: Ok(port), headers, stream: None, abandoned: Vec::new() }))
    }

    pub fn socket(world: &World) -> Self {
        let address = Err(world.path("run/bullpen/http.sock"));
        Self::greet(Transport::Http(Http {
            address,
            headers: String::new(),
            stream: None,
            abandoned: Vec::new(),
        }))
    }

    fn greet(transport: Transport) -> Self {
        let mut client = Self { transport, calls: 0 };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        client.request("initialize", hello);
        client.exchange(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).unwrap();
        client
    }

    #[track_caller]
    pub fn started(mut self, name: &str) -> Self {
        self.ok("start", json!({"name": name}));
        self
    }

    /// The result of `hive_TOOL`, which must succeed.
    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> Value {
        match self.call(&format!("hive_{tool}"), arguments) {
            Ok(result) => result,
            Err(refusal) => panic!("hive_{tool} was refused: {refusal}"),
        }
    }

    /// It must fail with a tool error that has these words.
    #[track_caller]
    pub fn refused(&mut self, tool: &str, arguments: Value, words: &str) {
        let outcome = self.call(&format!("hive_{tool}"), arguments);
        assert!(
            outcome.as_ref().is_err_and(|refusal| refusal.contains(words)),
            "hive_{tool} gave {outcome:?}, and not {words:?}"
        );
    }

    /// Waits for this many of its unread events, and returns all that it has read.
    #[track_caller]
    pub fn mail(&mut self, count: usize) -> Value {
        let mut events = Vec::new();
        eventually(&format!("{count} events"), || {
            events.append(self.ok("inbox", json!({"wait": 1}))["messages"].as_array_mut().unwrap());
            if events.len() >= count { Ok(json!(events)) } else { Err(json!(events).to_string()) }
        })
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<Value, String> {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let text = result["content"][0]["text"].as_str().unwrap();
        if result["isError"] == true { Err(text.to_owned()) } else { Ok(serde_json::from_str(text).unwrap()) }
    }

    /// Begins `hive_TOOL` and cancels it as Claude Code does, which closes no connection.
    pub fn cancel(&mut self, tool: &str, arguments: Value) {
        let (id, params) = (
            format!("cancelled {}", self.calls),
            json!({"name": format!("hive_{tool}"), "arguments": arguments}),
        );
        let call = json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params});
        match &mut self.transport {
            Transport::Http(http) => {
                let stream = http.send(&call).unwrap();
                http.abandoned.push(stream);
            }
            Transport::Stdio(server, _) => writeln!(server.stdin.as_mut().unwrap(), "{call}").unwrap(),
        }
        // By the time that this is answered, the first has begun.
        self.ok("team_list", json!({}));
        let notice =
            json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}});
        self.exchange(&notice).unwrap();
    }

    /// Over HTTP, it is sent again until some daemon answers.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let request = json!({"jsonrpc": "2.0", "id": self.calls, "method": method, "params": params});
        let mut reply = eventually(method, || self.exchange(&request).map_err(|error| error.to_string()));
        assert!(reply["result"].is_object(), "{method} gave {reply}");
        reply["result"].take()
    }

    fn exchange(&mut self, message: &Value) -> io::Result<Value> {
        match &mut self.transport {
            Transport::Http(http) => http.post(message),
            Transport::Stdio(server, output) => {
                server.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
                let mut replies =
                    output.lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
                Ok(message
                    .get("id")
                    .and_then(|id| replies.find(|reply| reply["id"] == *id))
                    .unwrap_or_default())
            }
        }
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        if let Transport::Stdio(server, _) = &mut self.transport {
            let _ = (server.kill(), server.wait());
        }
    }
}

impl Http {
    fn connect(&self) -> io::Result<BufReader<Box<dyn Socket>>> {
        Ok(BufReader::new(match &self.address {
            Ok(port) => {
                let stream = TcpStream::connect(("127.0.0.1", *port))?;
                stream.set_nodelay(true).and(stream.set_read_timeout(Some(DEADLINE)))?;
                Box::new(stream)
            }
            Err(path) => Box::new(UnixStream::connect(path)?),
        }))
    }

    fn send(&mut self, message: &Value) -> io::Result<BufReader<Box<dyn Socket>>> {
        let (mut stream, body) =
            (self.stream.take().map_or_else(|| self.connect(), Ok)?, message.to_string());
        let request = format!(
            "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAccept: application/json, text/event-stream\r\n\
             Content-Type: application/json\r\nContent-Length: {}\r\n{}\r\n{body}",
            body.len(),
            self.headers
        );
        stream.get_mut().write_all(request.as_bytes()).map(|()| stream)
    }

    fn post(&mut self, message: &Value) -> io::Result<Value> {
        let mut stream = self.send(message)?;
        let (status, mut length) = (line(&mut stream)?, None);
        while let Some((name, value)) = line(&mut stream)?.to_lowercase().split_once(": ") {
            match name {
                "content-length" => length = value.parse().ok(),
                "mcp-session-id" if !self.headers.contains(name) => {
                    self.headers += &format!("{name}: {value}\r\n")
                }
                _ => {}
            }
        }
        let mut body = Vec::new();
        loop {
            let size = length.map_or_else(
                || line(&mut stream).map(|size| usize::from_str_radix(&size, 16).unwrap()),
                Ok,
            )?;
            let start = body.len();
            body.resize(start + size, 0);
            stream.read_exact(&mut body[start..])?;
            if length.is_some() || line(&mut stream).map(|_| size == 0)? {
                break;
            }
        }
        let body = String::from_utf8(body).unwrap();
        assert!(status.contains(" 20"), "{status}: {body}");
        self.stream = Some(stream);
        let event = body.lines().filter_map(|line| line.strip_prefix("data: ")).next_back();
        Ok(serde_json::from_str(event.unwrap_or(&body)).unwrap_or_default())
    }
}

fn line(stream: &mut impl BufRead) -> io::Result<String> {
    stream.lines().next().unwrap_or(Err(io::ErrorKind::UnexpectedEof.into()))
}
