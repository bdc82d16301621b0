//! A real server on loopback, which lives as long as its test.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use redis::{Client, FromRedisValue};

pub struct Server {
    process: Child,
    port: u16,
}

impl Server {
    /// Starts `redis-server`, or the program that `RATECORE_REDIS_SERVER` names.
    pub fn start() -> Self {
        // Another process can take the port between our finding it and the server binding it.
        let free_port = || TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        (0..5).find_map(|_| Self::start_on(free_port())).expect("the server starts")
    }

    pub fn start_on(port: u16) -> Option<Self> {
        let program = std::env::var_os("RATECORE_REDIS_SERVER").unwrap_or("redis-server".into());
        let mut process = Command::new(program)
            .args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--save", ""])
            .stdout(Stdio::piped())
            .spawn()
            .expect("redis-server is installed");
        let log = BufReader::new(process.stdout.as_mut().unwrap());
        let ready = log.lines().any(|line| line.unwrap().contains("Ready to accept connections"));
        Some(Self { process, port }).filter(|_| ready)
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    pub fn query<T: FromRedisValue>(&self, words: &[&str]) -> T {
        let mut connection = Client::open(self.url()).unwrap().get_connection().unwrap();
        redis::cmd(words[0]).arg(&words[1..]).query(&mut connection).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
