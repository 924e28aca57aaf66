//! The one HTTP client, for the commands that an agent's program runs all the time. It blocks, so that they
//! need no runtime. It uses only the Unix socket, since anybody might hold the TCP port.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;

use bullpen_dbus::{HTTP_SOCKET, Paths};

const CHUNK_BYTES: usize = 64 << 10;
const MOST_HEAD_BYTES: u64 = 16 << 10;

pub struct Response {
    pub is_success: bool,
    headers: Vec<(String, String)>,
    pub body: Box<dyn BufRead>,
}

/// Connects to a daemon that has not been stopped.
pub fn connect() -> io::Result<UnixStream> {
    let paths = Paths::from_env().map_err(io::Error::other)?;
    let mut sockets = paths.socket_candidates(HTTP_SOCKET).filter(|_| !paths.stop_mark().exists());
    Ok(sockets.find_map(|socket| UnixStream::connect(socket).ok()).ok_or(ErrorKind::NotConnected)?)
}

/// The body goes out as it is read, so its size does not matter. A small request takes one write.
pub fn post(
    mut daemon: impl Write,
    route: &str,
    headers: &[(&str, String)],
    mut body: impl Read,
) -> io::Result<()> {
    let mut unsent = Vec::new();
    write!(unsent, "POST {route} HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n")?;
    for (name, value) in headers {
        write!(unsent, "{name}: {value}\r\n")?;
    }
    unsent.extend_from_slice(b"\r\n");
    let mut chunk = vec![0; CHUNK_BYTES];
    loop {
        let length = body.read(&mut chunk)?;
        write!(unsent, "{length:x}\r\n")?;
        unsent.extend_from_slice(&chunk[..length]);
        unsent.extend_from_slice(b"\r\n");
        if length == 0 {
            return daemon.write_all(&unsent);
        }
        if unsent.len() >= CHUNK_BYTES {
            daemon.write_all(&unsent)?;
            unsent.clear();
        }
    }
}

impl Response {
    /// Returns as soon as the head has come.
    pub fn read(daemon: impl Read + 'static) -> io::Result<Self> {
        let (mut stream, mut head) = (BufReader::new(daemon), Vec::new());
        while !head.ends_with(b"\r\n\r\n") {
            if stream.by_ref().take(MOST_HEAD_BYTES - head.len() as u64).read_until(b'\n', &mut head)? == 0 {
                return Err(ErrorKind::UnexpectedEof.into());
            }
        }
        let mut headers = [httparse::EMPTY_HEADER; 32];
        let mut parsed = httparse::Response::new(&mut headers);
        parsed.parse(&head).map_err(io::Error::other)?;
        let headers = parsed
            .headers
            .iter()
            .map(|header| (header.name.to_owned(), String::from_utf8_lossy(header.value).into_owned()));
        let mut response = Self {
            is_success: parsed.code == Some(200),
            headers: headers.collect(),
            body: Box::new(io::empty()),
        };
        if response.header("transfer-encoding") == Some("chunked") {
            response.body = Box::new(BufReader::new(chunked_transfer::Decoder::new(stream)));
        } else if let Some(length) = response.header("content-length") {
            response.body = Box::new(stream.take(length.parse().map_err(io::Error::other)?));
        }
        Ok(response)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| &**value)
    }
}
