//! A server that forks under load: Redis, on a loopback port that this test picks.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::support::{HEADER, PAGE_TABLE, output, plain, preloaded};

const HOST: &str = "127.0.0.1";

/// A process that a failed test does not leave behind.
struct Running(Child);

impl Running {
    fn spawn(command: &mut Command) -> Self {
        Self(command.stdout(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

struct Server {
    process: Running,
    port: String,
}

impl Server {
    fn start(mut redis: Command, folder: &Path) -> Self {
        let port = TcpListener::bind((HOST, 0)).unwrap().local_addr().unwrap().port().to_string();
        redis.args(["--bind", HOST, "--port", &port, "--save", "", "--dir"]).arg(folder);
        redis.args(["--enable-debug-command", "local"]);
        let server = Self { process: Running::spawn(&mut redis), port };
        server.wait_for(&format!("process_id:{}\r", server.process.0.id()));
        server.wait_for("\nloading:0");
        server
    }

    fn client(&self, program: &str) -> Command {
        let mut client = plain(program);
        client.args(["-h", HOST, "-p", &self.port]);
        client
    }

    fn ask(&self, request: &[&str]) -> String {
        String::from_utf8(output(self.client("redis-cli").args(request)).stdout).unwrap()
    }

    fn wait_for(&self, info: &str) {
        let start = Instant::now();
        while !self.ask(&["INFO"]).contains(info) {
            assert!(start.elapsed() < Duration::from_secs(60), "Redis never reported {info:?}");
            sleep(Duration::from_millis(20));
        }
    }

    fn save_in_background(&self) {
        assert_eq!(self.ask(&["BGSAVE"]), "Background saving started\n");
        self.wait_for("rdb_bgsave_in_progress:0");
        self.wait_for("rdb_last_bgsave_status:ok");
    }
}

#[test]
#[ignore = "needs redis-server and redis-tools"]
fn redis_survives_its_benchmark_with_background_saves() {
    for gates in [PAGE_TABLE, HEADER] {
        let folder = TempDir::new().unwrap();
        let server = Server::start(preloaded("redis-server", gates), folder.path());
        let maps = fs::read_to_string(format!("/proc/{}/maps", server.process.0.id())).unwrap();
        assert!(maps.contains("libhakmem.so"));

        let mut benchmark = server.client("redis-benchmark");
        benchmark.args(["-q", "-n", "30000", "-r", "30000", "-d", "100", "-P", "16"]);
        benchmark.args(["-t", "set,get,incr,lpush,rpop,sadd,hset,spop,zadd,lrange_100,mset"]);
        let mut benchmark = Running::spawn(&mut benchmark);
        let status = loop {
            server.save_in_background();
            if let Some(status) = benchmark.0.try_wait().unwrap() {
                break status;
            }
        };
        assert!(status.success());

        // A server on its usual allocator must load exactly what this one holds.
        server.save_in_background();
        let digest = server.ask(&["DEBUG", "DIGEST"]);
        assert!(digest.trim().len() == 40 && !digest.starts_with("0000000000"), "{digest}");
        assert_eq!(server.ask(&["FLUSHALL", "ASYNC"]), "OK\n");
        server.wait_for("lazyfree_pending_objects:0");
        let reader = Server::start(plain("redis-server"), folder.path());
        assert_eq!(reader.ask(&["DEBUG", "DIGEST"]), digest);
    }
}
