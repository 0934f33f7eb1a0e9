import json

import pytest

from knowsim._records.transcripts import read_transcripts
from knowsim._util.errors import InputError
from knowsim._util.files import csv_text

CHAT = [{"role": "user", "content": "Why?"}, {"role": "assistant", "content": "Because."}]
DETAILS = {"id": "a", "Model": "m", "Help Score": 4.5}


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "log"
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return read_transcripts(path)

    return read


@pytest.mark.parametrize(
    "content",
    [
        {"messages": CHAT, **DETAILS},
        {"data": [{"messages": CHAT, **DETAILS}]},
        {"id": "a", "messages": CHAT, "metadata": {"model": "m"}, "labels": {"help_score": "4.5"}},
        [
            {
                "conversations": [{"from": "human", "value": "Why?"}, {"from": "gpt", "value": "Because."}],
                **DETAILS,
            }
        ],
        {"messages": [{**m, "content": [{"type": "text", "text": m["content"]}]} for m in CHAT], **DETAILS},
        csv_text([{"messages": CHAT, **DETAILS}]),
        "Our chats\n\nID;Prompt;Response;Model;Help Score\na;Why?;Because.;m;4,5\n",
        "conversation_id,turn,role,content,model,help_score\na,1,AI,Because.,m,4.5\na,1,User,Why?,,\n",
    ],
)
def test_every_form_gives_the_same_transcript(read, content):
    (t,) = read(content)
    assert (t.id, t.cluster, t.assistant, t.messages, t.labels) == ("a", "a", "m", CHAT, {"help_score": 4.5})


def test_conversations_without_ids_are_numbered(read):
    assert [t.id for t in read([{"messages": CHAT}] * 2)] == ["1", "2"]
    assert [t.messages for t in read(CHAT)] == [CHAT]


def test_pairs_join_in_turn_order(read):
    (t,) = read("session_id,turn,prompt,response\ns,10,c,d\ns,9,a,b\n")
    assert [message["content"] for message in t.messages] == list("abcd")


def test_a_label_that_changes_between_rows_is_not_the_conversations(read):
    first, second = read("id,role,text,score\na,bot,x,1\nb,bot,y,3\na,bot,z,5\n")
    assert first.labels == second.labels == {}
    assert first.extra["by_row"] == {"score": [1, 5]}


def test_parts_that_are_not_text_are_marked_and_hidden_reasoning_is_dropped(read):
    parts = [
        {"type": "thinking", "thinking": "secret"},
        {"type": "image_url"},
        {"type": "text", "text": "Hi"},
    ]
    call = {"role": "assistant", "content": None, "tool_calls": [{"name": "add"}]}
    (t,) = read({"messages": [call, {"role": "assistant", "content": parts}]})
    assert [m["content"] for m in t.messages] == [
        '[tool call: [{"name": "add"}]]',
        "[image_url not shown]\nHi",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            [{"id": 1, "messages": CHAT * n} for n in (1, 2)],
            "record 2: the id '1' was already used at record 1",
        ),
        ([{"messages": "Hi"}, {"messages": []}], "record 1, 'messages'.* not valid JSON"),
        ({"messages": CHAT[:1]}, "no reply from the assistant"),
        ({"messages": [{"role": "asistant", "content": "x"}]}, "message 1: Unknown role .* 'assistant'"),
        ({"messages": [{"role": "assistant"}]}, "'content' is missing"),
        ("prompt,response\nWhy?,\n", "row 2: .* no reply"),
        ("role,content\nuser,x\nassistant,y\n", "add a 'conversation_id'"),
        ("id,role,content,model\na,bot,x,m\na,bot,y,n\n", "row 3: 'model' changes"),
        ("id,turn,role,content\na,1,bot,x\na,1,bot,y\n", "row 3: turn 1 is given twice"),
        ("a,b\n1,2\n", "found no conversation.* Found: a, b"),
        ({"user_queries": ["a"], "ai_responses": []}, "1 queries but 0 replies"),
        ({"user_queries": ["a"], "ai_responses": ["b"], "problem_1_turns": 2}, "from 1 to 1"),
    ],
)
def test_bad_logs_are_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_text_among_ratings_is_reported(read, caplog):
    read("id,prompt,response,rating\na,Why?,So.,4\nb,How?,Thus.,about 3\nc,Who?,Me.,2\n")
    assert "'rating' holds numbers, but 'about 3' in conversation 'b'" in caplog.text
