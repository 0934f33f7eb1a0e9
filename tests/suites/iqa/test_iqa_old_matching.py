from fake_server import FakeServer
from scripted_roles import any_role

from knowsim._records import Store


def test_a_run_that_matched_numbers_the_old_way_is_not_resumed(command):
    with FakeServer(any_role) as server:
        flags = ["iqa", "--assistant", server.spec(), "--user", server.spec(), "--turns", 1, "--out", "old"]
        assert command(*flags, "--limit", 1).status == 0
        with Store("old") as store:
            protocol = store.get("protocol", "run")
            del protocol["settings"]["numbers_matched"]
            store.put("protocol", "run", protocol)
        resumed = command(*flags, "--limit", 2)
    assert resumed.status == 2
    assert "numbers_matched" in resumed.err
