"""The manifests in `deploy/`, which the wheel installs beside the packages."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import quote

import bot

_FOLDER = Path(bot.__file__).parents[1] / "deploy"
SLACK_APPS = "https://api.slack.com/apps"


def slack_creation_url() -> str:
    lines = (_FOLDER / "slack-app-manifest.yaml").read_text("utf-8").splitlines()
    manifest = "\n".join(line for line in lines if not line.startswith("#"))
    return f"{SLACK_APPS}?new_app=1&manifest_yaml={quote(manifest, safe='')}"


def github_app() -> dict[str, Any]:
    manifest: dict[str, Any] = json.loads((_FOLDER / "github-app-manifest.json").read_text("utf-8"))
    return manifest
