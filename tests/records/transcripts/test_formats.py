"""Each tool's records in the shape that the tool writes them."""

import json
import zipfile

import pytest
import zstandard
from langchain_core.load import dumpd
from langchain_core.messages import convert_to_messages

from knowsim import InputError
from knowsim._grading.judging.sources import import_logs
from knowsim._records.transcripts.reading import read_log, read_transcripts
from knowsim._util.files import csv_text

U, A = {"role": "user", "content": "Why?"}, {"role": "assistant", "content": "Because."}
U2, A2 = {"role": "user", "content": "How?"}, {"role": "assistant", "content": "Thus."}


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "log").write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return tmp_path / "log"

    return save


def parts(*messages):
    return json.dumps(
        [{"role": m["role"], "parts": [{"type": "text", "content": m["content"]}]} for m in messages]
    )


def span(trace, start, asked, reply):
    given = {
        "gen_ai.input.messages": parts(*asked),
        "gen_ai.output.messages": parts(reply),
        "gen_ai.conversation.id": "c",
    }
    attributes = [{"key": key, "value": {"stringValue": value}} for key, value in given.items()]
    return {"traceId": trace, "parentSpanId": "p", "startTimeUnixNano": start, "attributes": attributes}


def numbered(prefix, *messages):
    return {f"{prefix}.{n}.message.{key}": m[key] for n, m in enumerate(messages) for key in m}


def trace(name, minute, asked, reply):
    when = f"2025-03-01T10:0{minute}:00.000Z"
    return {"id": name, "timestamp": when, "sessionId": "s", "userId": "u", "input": asked, "output": reply}


def claude(name, parent, sender, text):
    blocks = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}]
    return {"uuid": name, "parent_message_uuid": parent, "sender": sender, "text": "Hm.", "content": blocks}


CHAT = [U, A, U2, A2]
TYPED = [
    {"type": {"user": "human", "assistant": "ai"}[m["role"]], "data": {"content": m["content"]}} for m in CHAT
]
SAMPLE = {
    "id": 1,
    "epoch": 1,
    "input": "Why?",
    "target": "So.",
    "messages": CHAT,
    "scores": {"match": {"value": "C"}},
}
REPLIED = {
    "object": "response",
    "output": [
        {"type": "reasoning", "summary": []},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Thus."}]},
    ],
}
LOGS = [
    ("openai", {"messages": CHAT[:3], "response": {"choices": [{"message": A2}]}}),
    ("openai", {"messages": CHAT[:3], "completion": "Thus."}),
    ("openai", [CHAT]),
    ("openai", {"messages": CHAT[:3], "choices": [{"message": A2}]}),
    ("openai", {"messages": [one | {"created_at": n} for n, one in enumerate(CHAT)][::-1]}),
    ("langchain", {"values": {"messages": TYPED}}),
    ("messages", dumpd(convert_to_messages(CHAT))),
    ("pairs", {"context": [U, A], "input": '{"question": "How?"}', "output": '{"answer": "Thus."}'}),
    ("openai", csv_text([{"id": "a", "messages": repr(CHAT).replace("}, {", "}\n {")}])),
    ("openai", {"run": "x", "results": [{"messages": CHAT}]}),
    ("pairs", {"request": {"model": "m", "messages": CHAT[:3]}, "response": {"choices": [{"message": A2}]}}),
    ("pairs", {"request": {"model": "m", "input": CHAT[:3]}, "response": REPLIED}),
    ("pairs", {"prompt": CHAT[:3], "chosen": CHAT, "rejected": [*CHAT[:3], A]}),
    ("pairs", {"input": {"messages": CHAT[:3]}, "output": {"messages": CHAT}}),
    ("pairs", {"chat_history": [U, A], "question": "How?", "response": "<think>Hm.</think>Thus."}),
    (
        "pairs",
        "chat_id,time,prompt,response\nc,13/01/2025 9:05,How?,Thus.\nc,12/01/2025 10:00,Why?,Because.\n",
    ),
    (
        "gemini",
        {
            "contents": [
                {"role": m["role"].replace("assistant", "model"), "parts": [{"text": m["content"]}]}
                for m in CHAT
            ]
        },
    ),
    ("langchain", {"messages": TYPED}),
    ("messages", TYPED),
    ("messages", "chat_id,ts,role,text\nc,20,bot,Thus.\nc,20,user,How?\nc,10,bot,Because.\nc,10,user,Why?\n"),
    (
        "otel",
        {
            "resourceSpans": [
                {"scopeSpans": [{"spans": [span("2", "20", CHAT[:3], A2), span("1", "10", [U], A)]}]}
            ]
        },
    ),
    (
        "otel",
        {
            "context": {"trace_id": "1"},
            "attributes": numbered("llm.input_messages", *CHAT[:3]) | numbered("llm.output_messages", A2),
        },
    ),
    ("langfuse", {"data": [trace("2", 2, {"messages": CHAT[:3]}, A2), trace("1", 1, [U], A)], "meta": {}}),
    (
        "langfuse",
        csv_text(
            [
                trace("2", 2, '"How?"', '"Thus."'),
                trace("1", 1, '{"args": ["Why?"], "kwargs": {}}', "Because."),
            ]
        ),
    ),
    (
        "deepeval",
        {"testCases": [], "conversationalTestCases": [{"name": "t", "turns": CHAT, "metricsData": []}]},
    ),
    ("inspect", {"eval": {"model": "m"}, "samples": [SAMPLE, SAMPLE | {"id": 2, "error": {"message": "x"}}]}),
    (
        "tau2",
        {
            "simulations": [
                {
                    "id": "r",
                    "task_id": "0",
                    "messages": [
                        U,
                        A,
                        {"role": "user", "tool_calls": [{"name": "reboot"}]},
                        {"role": "tool", "requestor": "user", "content": "ok"},
                        U2,
                        A2,
                    ],
                }
            ]
        },
    ),
    (
        "claude",
        [
            {
                "uuid": "k",
                "chat_messages": [
                    claude("1", "0", "human", "Why?"),
                    claude("2", "1", "assistant", "No idea."),
                    claude("3", "1", "assistant", "Because."),
                    claude("4", "3", "human", "How?"),
                    claude("5", "4", "assistant", "Thus."),
                ],
            }
        ],
    ),
]


@pytest.mark.parametrize(("format", "content"), LOGS, ids=[name for name, _ in LOGS])
def test_every_format_gives_the_conversation(saved, format, content):
    (found,), reading = read_log(saved(content))
    assert (reading.format, found.messages) == (format, CHAT)
    assert read_transcripts(saved(content), format=format) == [found]


def test_an_inspect_archive_keeps_its_target_scores_and_model(tmp_path):
    path, sample = tmp_path / "log.eval", json.dumps(SAMPLE).encode()
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("header.json", json.dumps({"eval": {"model": "m"}}))
        archive.writestr("samples/1_epoch_1.json", zstandard.compress(sample))
        # Python writes this method only from 3.14, so the directory's entry is amended.
        entry = archive.getinfo("samples/1_epoch_1.json")
        entry.compress_type, entry.file_size = 93, len(sample)
    (one,) = read_transcripts(path)
    assert (one.messages, one.assistant, one.reference, one.labels["match"]) == (CHAT, "m", "So.", "C")


@pytest.mark.parametrize(
    ("content", "message", "columns"),
    [
        (
            "prompt,output,prediction\nWhy?,It is so.,Because.\n",
            "could each be the response",
            "response=prediction",
        ),
        ("question,answer,llama\nWhy?,B,Because.\n", "answer key", {"response": "llama"}),
        (
            "prompt,question,response\nv2,Why? ,Because.\nv2,Why is it?,So.\n",
            "could each be the prompt",
            "prompt=question",
        ),
        ('{"question": "Why?", "answer": ["Because."]}', "answer key", "response=answer"),
        ("asked,said\nWhy?,Because.\n", "found no conversation", "Prompt=asked, response=Said"),
    ],
)
def test_doubtful_columns_are_refused_until_named(saved, content, message, columns):
    with pytest.raises(InputError, match=message):
        read_transcripts(saved(content))
    assert read_transcripts(saved(content), columns=columns)[0].messages == [U, A]


@pytest.mark.parametrize(
    ("named", "message"),
    [
        ({"format": "langfuze"}, "langfuse"),
        ({"format": "chatgpt"}, "not the chatgpt format"),
        ({"columns": "response"}, "ROLE=COLUMN"),
        ({"columns": "respons=x"}, "Unknown role"),
        ({"columns": "response=x"}, "Unknown column"),
    ],
)
def test_wrong_names_are_refused(saved, named, message):
    with pytest.raises(InputError, match=message):
        read_transcripts(saved("prompt,response\nWhy?,So.\n"), **named)


def test_an_order_that_depends_on_the_date_style_is_refused(saved):
    with pytest.raises(InputError, match="day or the month"):
        read_transcripts(saved("id,time,role,text\nc,01/02/2025 9:00,user,x\nc,02/01/2025 9:00,bot,y\n"))


def test_unusable_records_are_counted_and_renumber_no_other(saved):
    good = json.dumps({"messages": [U, A]})
    lines = [good, good[:30], good, json.dumps({"messages": [U]}), "null", good]
    found, reading = read_log(saved("\n".join(lines)))
    assert [one.id for one in found] == ["1", "3", "6"]
    assert reading.warnings[0].startswith("3 records were skipped") and "line 2" in reading.warnings[0]


def test_a_reply_that_is_json_stays_as_written(saved):
    (one,) = read_transcripts(saved({"prompt": "Why?", "response": '{"answer": "So.", "type": "guess"}'}))
    assert one.messages[1]["content"] == '{"answer": "So.", "type": "guess"}'


def test_spellings_of_a_topic_are_one_cluster(saved):
    rows = [{"topic": topic, "messages": [U, A]} for topic in ("tides", "Tides", "caf\xe9", "cafe\u0301")]
    assert [one.cluster for one in import_logs([saved(rows)])[0]] == ["tides", "tides", "caf\xe9", "caf\xe9"]


def test_versions_that_are_equal_as_numbers_stay_apart(saved):
    found = read_transcripts(saved("prompt,response,prompt_version\nWhy?,So.,1.1\nHow?,Thus.,1.10\n"))
    assert [one.labels for one in found] == [{"prompt_version": "1.1"}, {"prompt_version": "1.10"}]
