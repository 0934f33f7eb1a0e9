import pytest
from chat_service import untimed
from fake_server import FakeServer, error
from scripted_roles import any_role

import knowsim


@pytest.mark.parametrize("breaks", [False, True])
def test_a_run_records_what_the_public_graph_would(tmp_path, breaks):
    def roles(request):
        is_late = request["model"] == "tutor" and len(request["messages"]) > 3
        return error(400, "maximum context length exceeded") if breaks and is_late else any_role(request)

    with FakeServer(roles) as server:
        settings = {"assistant": server.spec("tutor"), "user": server.spec(), "topics": "seasons", "turns": 3}
        batched, stepwise = (
            list(
                map(untimed, knowsim.run(graph=graph, out=tmp_path / str(bool(graph)), **settings).episodes())
            )
            for graph in (None, knowsim.tutoring_graph())
        )
    assert batched == stepwise
    assert {(one["status"], len(one["messages"])) for one in batched} == {
        ("failed", 5) if breaks else ("complete", 6)
    }
