import pytest
from fake_server import error

import knowsim


def test_each_role_has_its_own_url_and_key_and_no_secret_is_kept(study, server, command, monkeypatch):
    secrets = {"TUTOR_VAR": "tutor-secret-1", "USER_VAR": "user-secret-22"}
    for name, value in secrets.items():
        monkeypatch.setenv(name, value)
    with type(server)() as other:
        other.fault = lambda request: len(other.requests) == 3 and error(500, "Bad: tutor-secret-1")
        (study.folder / "e.yaml").write_text(
            f"""
topics: [seasons]
levels: [novice, advanced]
personas: [plain]
repeats: 2
turns: 1
judge: none
assistants:
  - {{model: tutor, url: "{other.url}", key_env: TUTOR_VAR, attempts: 1}}
user: {{model: user, url: "{server.url}", key_env: USER_VAR}}
analyst: {{model: analyst, url: "{server.url}?key=query-secret", params: {{api_key: param-secret}}}}
""",
            encoding="utf-8",
        )
        done = command("run", "--config", "e.yaml", "--out", "run", "--cache", "run/cache")
    assert done.status == 1 and "Bad: ***" in done.out
    assert {headers["authorization"] for headers in other.headers} == {"Bearer tutor-secret-1"}
    sent = {
        (r["model"], h.get("authorization")) for r, h in zip(server.requests, server.headers, strict=True)
    }
    assert sent == {("user", "Bearer user-secret-22"), ("analyst", None)}
    kept = b"".join(path.read_bytes() for path in (study.folder / "run").rglob("*") if path.is_file())
    for secret in (*secrets.values(), "query-secret", "param-secret"):
        assert secret.encode() not in kept and secret not in done.out + done.err


def test_a_key_in_a_nodes_exception_is_not_kept(study, monkeypatch):
    monkeypatch.setenv("MY_SERVICE_KEY", "node-secret-333")

    def broken(state):
        raise RuntimeError("rejected node-secret-333")

    study.run(graph=knowsim.tutoring_graph(replace={"analyst": broken}), repeats=1)
    assert study.records()[0]["error"].startswith("RuntimeError: rejected ***")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("repeets: 2", "repeets"),
        ("repeats: many", "repeats"),
        ("topics: [seasons", "line"),
        ("- seasons", ""),
        ("", ""),
        ("topics: [seesons]", "seasons"),
        ("user: {model: m, url: 'http://127.0.0.1:1/v1', key_var: A}", "key_env"),
        ("user: {model: m, url: 'http://127.0.0.1:1/v1', key_env: NOT_SET_HERE}", "NOT_SET_HERE"),
        ("user: {url: 'http://127.0.0.1:1/v1'}", "model"),
        ("assistants: [{model: m, url: 'http://127.0.0.1:1/v1', temperature: hot}]", "temperature"),
        ("format_version: 2", "newer"),
    ],
)
def test_a_bad_config_is_named_with_its_cause(command, tmp_path, text, cause):
    (tmp_path / "e.yaml").write_text(text, encoding="utf-8")
    refused = command("run", "--config", "e.yaml", "--dry-run")
    assert refused.status == 2 and refused.err.startswith("error: e.yaml") and cause in refused.err


def test_a_bad_flag_is_not_blamed_on_the_config(study, command):
    refused = command(*study.arguments(), "--topics", "seesons")
    assert refused.status == 2 and "study.yaml" not in refused.err
