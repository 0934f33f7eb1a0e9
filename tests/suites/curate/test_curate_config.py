from fake_server import FakeServer
from scripted_roles import any_role


def test_a_config_gives_each_role_its_own_key_and_flags_override_it(command, tmp_path, monkeypatch):
    monkeypatch.setenv("TESTED_KEY", "only-for-the-assistant")
    with FakeServer(any_role) as server:
        config = f"""
            assistant: {{model: tested, url: "{server.url}", key_env: TESTED_KEY}}
            judge: {server.spec("judge")}
            scenarios: [1]
            limit: 9
        """
        (tmp_path / "study.yaml").write_text(config, encoding="utf-8")
        result = command("curate", "--config", "study.yaml", "--limit", "2", "--json")
    assert result.json()["episodes"]["complete"] == 2
    keys = {
        (sent["model"], headers.get("authorization"))
        for sent, headers in zip(server.requests, server.headers, strict=True)
    }
    assert keys == {("tested", "Bearer only-for-the-assistant"), ("judge", None)}
