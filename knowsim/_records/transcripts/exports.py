"""What chat apps and evaluation tools export. Each reader gives records of `messages` and other columns."""

from collections.abc import Iterable, Mapping

from knowsim._models.types import Message
from knowsim._records.transcripts.messages import (
    logged_messages,
    read_message,
    read_messages,
    spoken,
    tool_call,
)
from knowsim._util.errors import InputError
from knowsim._util.files import Row, normal_name
from knowsim._util.files.reading import Reading
from knowsim._util.files.rows import inside, nested, objects_in

_CHATGPT_HIDDEN = ("thoughts", "reasoning_recap", "user_editable_context", "model_editable_context")


def record(row: Row, messages: Iterable[Message], *groups: Mapping[str, object], **fields: object) -> Row:
    """A conversation in our own layout. The plain values of `groups` become its labels."""
    plain = {
        normal_name(name): value
        for group in groups
        for name, value in group.items()
        if isinstance(value, str | int | float)
    }
    given = {name: value for name, value in fields.items() if value not in (None, "")}
    said = [dict(one) for one in messages if one["content"].strip()]
    return Row(plain | given | {"messages": said}, row.where, place=row.place)


def only(row: Row, *names: str) -> dict[str, object]:
    return {name: row.value(name) for name in names}


def _branch(nodes: Mapping[str, Row], leaf: str, parent: str, where: str) -> list[Row]:
    """From the root to the leaf. Other branches hold replies since regenerated, or prompts since edited."""
    path: list[Row] = []
    while leaf in nodes:
        if len(path) == len(nodes):
            raise InputError(f"{where}: its messages form a loop.")
        path.append(nodes[leaf])
        leaf = nodes[leaf].text(parent)
    return path[::-1]


def chatgpt(rows: list[Row], reading: Reading) -> list[Row]:
    def one(row: Row) -> Row:
        nodes = {name: nested(node, row.where) for name, node in inside(row, "mapping").items()}
        leaves = [name for name, node in nodes.items() if not node.value("children")]
        leaf = row.text("current_node") or (leaves[0] if len(leaves) == 1 else "")
        if leaf not in nodes:
            raise InputError(f"{row.where}: 'current_node' does not say which branch was shown.")
        shown = [inside(node, "message") for node in _branch(nodes, leaf, "parent", row.where)]
        models = [name for message in shown if (name := inside(message, "metadata").text("model_slug"))]
        return record(
            row,
            (said for message in shown if message for said in _chatgpt_message(message)),
            only(row, "title", "create_time"),
            id=row.text(("conversation_id", "id")),
            model=models[-1] if models else row.text("default_model_slug"),
        )

    return reading.each(rows, one)


def _chatgpt_message(message: Row) -> list[Message]:
    content, role = inside(message, "content"), inside(message, "author").text("role", required=True)
    is_hidden = inside(message, "metadata").value("is_visually_hidden_from_conversation")
    if (is_hidden and role != "tool") or content.text("content_type") in _CHATGPT_HIDDEN:
        return []
    parts = content.value("parts") or [content.value("text") or content.value("result") or ""]
    parts = [one.get("text") or {"type": "image"} if isinstance(one, dict) else one for one in parts]
    if role == "assistant" and message.text("recipient") not in ("", "all"):
        return [tool_call({"name": message.text("recipient"), "input": parts})]
    return read_message(Row({"role": role, "content": parts}, message.where))


def claude(rows: list[Row], reading: Reading) -> list[Row]:
    def one(row: Row) -> Row:
        shown = objects_in(row, "chat_messages")
        if shown and all(message.text("uuid") for message in shown) and shown[-1].text("parent_message_uuid"):
            nodes = {message.text("uuid"): message for message in shown}
            leaf = row.text("current_leaf_message_uuid") or shown[-1].text("uuid")
            shown = _branch(nodes, leaf, "parent_message_uuid", row.where)
        messages = (said for message in shown for said in _claude_message(message))
        return record(row, messages, only(row, "name", "created_at", "model"), id=row.text("uuid"))

    return reading.each(rows, one)


def _claude_message(message: Row) -> list[Message]:
    attached = [
        f"[attached: {one.text('file_name')}]\n{one.text('extracted_content')}"
        for one in objects_in(message, "attachments")
    ]
    attached += ["[file not shown]"] * len(objects_in(message, "files"))
    # 'text' also holds the reasoning, so it serves only where there are no blocks.
    blocks = [dict(one) for one in objects_in(message, "content") if one.text("type") != "token_budget"]
    content = [attached, blocks or message.text("text")]
    return read_message(Row({"role": message.text("sender"), "content": content}, message.where))


def inspect(rows: list[Row], reading: Reading) -> list[Row]:
    def one(found: tuple[Row, Row]) -> Row:
        log, sample = found
        if sample.value("error"):
            raise InputError(f"{sample.where}: the sample ended in an error.")
        messages = read_messages(sample.value("messages"), sample.where)
        if messages and messages[-1]["role"] == "user":
            messages += logged_messages(sample.value("output"), sample.where) or []
        attachments = inside(sample, "attachments")
        for message in messages:
            if message["content"].startswith("attachment://"):
                message["content"] = attachments.text(message["content"].partition("//")[2], required=True)
        scores = {name: inside(sample, "scores", name).value("value") for name in inside(sample, "scores")}
        name, epoch = sample.text("id", required=True), sample.text("epoch")
        return record(
            sample,
            messages,
            inside(sample, "metadata"),
            scores,
            *(value for value in scores.values() if isinstance(value, dict)),
            only(sample, "epoch"),
            only(inside(log, "eval"), "task", "model"),
            id=name if epoch in ("", "1") else f"{name}~{epoch}",
            reference=sample.value("target"),
        )

    return reading.each([(log, sample) for log in rows for sample in objects_in(log, "samples")], one)


def tau2(rows: list[Row], reading: Reading) -> list[Row]:
    def one(found: tuple[Row, Row]) -> Row:
        results, run = found
        messages = []
        for message in objects_in(run, ("messages", "traj")):
            for part in objects_in(message, "tool_messages") or [message]:
                # The simulated user has tools of its own, which the agent never sees.
                if part.text("role") == "user":
                    messages.append(spoken("user", part.text("content")))
                elif part.text("requestor") != "user":
                    messages += read_message(part)
        task = run.text("task_id", required=True)
        return record(
            run,
            messages,
            only(run, "reward", "trial", "termination_reason"),
            only(inside(run, "reward_info"), "reward"),
            id=run.text("id") or f"{task}-{run.text('trial') or 0}",
            model=inside(results, "info", "agent_info").text("llm"),
            cluster=f"task {task}",
        )

    runs = [
        (row, run)
        for row in rows
        for run in (objects_in(row, "simulations") if "simulations" in row else [row])
    ]
    return reading.each(runs, one)


def deepeval_cases(rows: list[Row]) -> list[Row]:
    """The test cases of a saved test run, with each metric's score as a column."""
    cases = []
    for run in (inside(row, "test_run_data") or row for row in rows):
        for case in [*objects_in(run, "test_cases"), *objects_in(run, "conversational_test_cases")]:
            scores = {one.text("name"): one.value("score") for one in objects_in(case, "metrics_data")}
            fields = {name: value for name, value in case.items() if name != case.find("metrics_data")}
            cases.append(Row(fields | {"scores": scores}, case.where))
    return cases
