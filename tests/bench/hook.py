"""How long the pre-push hook holds up a push to a task's branch, at 100 ms a request."""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx

from tests.support.forge import Forge
from tests.support.histories import play

LATENCY = 0.1
ROUNDS = 5


def slow_server(forge):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            time.sleep(LATENCY)
            url = f"http://{self.headers['host']}{self.path}"
            reply = forge.respond(httpx.Request("GET", url, headers=dict(self.headers)))
            self.send_response(reply.status_code)
            for name, value in reply.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.content)

        def log_message(self, *_):
            pass

    return ThreadingHTTPServer(("127.0.0.1", 0), Handler)


def measure():
    agent = play(["contract", "start", "pull"])
    with tempfile.TemporaryDirectory() as clone, slow_server(Forge(agent.world)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = {
            "PATH": os.environ["PATH"],
            "GITHUB_API_URL": f"http://127.0.0.1:{server.server_port}",
            "GITHUB_TOKEN": "ghp_test",
        }

        def run(*command, text=""):
            return subprocess.run(command, cwd=clone, env=environment, input=text, capture_output=True, text=True)

        commit = (
            "git",
            "-c",
            "user.name=Agent",
            "-c",
            "user.email=agent@example.com",
            "commit",
            "--allow-empty",
            "-mWork",
        )
        run("git", "init")
        run(*commit)
        run("git", "update-ref", "refs/remotes/origin/main", "HEAD")
        Path(clone, "stray.py").touch()
        run("git", "add", ".")
        run(*commit)
        refs = f"HEAD {run('git', 'rev-parse', 'HEAD').stdout.strip()} refs/heads/{agent.branch} {agent.head}\n"
        times = []
        for _ in range(ROUNDS):
            began = time.perf_counter()
            done = run(
                Path(sys.executable).with_name("gtp"), "hook", "origin", "git@github.com:acme/shop.git", text=refs
            )
            times.append(time.perf_counter() - began)
            assert "stray.py" in done.stderr, done.stderr
        server.shutdown()
    return statistics.median(times)
