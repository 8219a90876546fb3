"""The reader's models accept the examples in GitHub's spec."""

import pytest
from pydantic import TypeAdapter

from gtp_reader.github import payloads
from tests.support.github_spec import Operation

REPO = "/repos/owner/name"


@pytest.mark.parametrize(
    ("path", "model"),
    [
        ("", payloads.Repository),
        ("/issues", list[payloads.Issue]),
        ("/issues/1", payloads.Issue),
        ("/issues/1/dependencies/blocked_by", list[payloads.Issue]),
        ("/issues/comments", list[payloads.Comment]),
        ("/issues/1/comments", list[payloads.Comment]),
        ("/pulls", list[payloads.Pull]),
        ("/pulls/1", payloads.Pull),
        ("/pulls/1/files", list[payloads.ChangedFile]),
        ("/check-runs/1", payloads.CheckRun),
        ("/git/ref/heads/main", payloads.GitRef),
        ("/git/matching-refs/heads/main", list[payloads.GitRef]),
        ("/contents/README.md", payloads.Content),
    ],
)
def test_examples_become_facts(path, model):
    parsed = [TypeAdapter(model).validate_python(example) for example in Operation("GET", REPO + path).examples()]
    rows = [row for found in parsed for row in (found if isinstance(found, list) else [found])]
    assert [row.fact() for row in rows]


def test_a_commits_check_runs_become_facts():
    [example] = Operation("GET", f"{REPO}/commits/main/check-runs").examples()
    assert [payloads.CheckRun.model_validate(row).fact().name for row in example["check_runs"]] == ["mighty_readme"]


def test_content_as_an_object_tells_a_file_from_a_folder():
    examples = Operation("GET", f"{REPO}/contents/docs").examples(media_type="application/vnd.github.object")
    assert [payloads.Content.model_validate(example).fact() for example in examples] == ["file", "dir"]
