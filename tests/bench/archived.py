"""The archived reader as a black box, in an environment of its own."""

import subprocess
import sys
from pathlib import Path

HOME = Path(sys.prefix) / "archived-reader"
# It knows only api.github.com, so its HTTPS connections are sent to the stand-in instead.
ON_LOOPBACK = """
import http.client, os, socket, sys
from importlib.metadata import distribution

address = ("127.0.0.1", int(os.environ["GITHUB_API_URL"].rpartition(":")[2]))
socket.getaddrinfo = lambda *_, **__: [(socket.AF_INET, socket.SOCK_STREAM, 6, "", address)]

class Plain(http.client.HTTPConnection):
    def __init__(self, host, timeout=None, **_):
        super().__init__(*address, timeout=timeout)

http.client.HTTPSConnection = Plain
[script] = distribution("github-task-protocol").entry_points
sys.exit(script.load()())
"""


def archived_reader():
    python = HOME / "bin" / "python"
    if not (HOME / "bin" / "gtp").exists():
        subprocess.run([sys.executable, "-m", "venv", HOME], check=True)
        install = ["install", "--quiet", "--disable-pip-version-check", "github-task-protocol==1.0.3.post1"]
        subprocess.run([python, "-m", "pip", *install], check=True)
    return str(python), "-c", ON_LOOPBACK
