import json

from langchain_openai import ChatOpenAI
from llama_server import llama_server


def test_a_real_server_answers_in_text_and_to_a_schema():
    schema = {"type": "object", "properties": {"city": {"type": "string", "maxLength": 20}}}
    schema |= {"required": ["city"], "additionalProperties": False}
    form = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
    with llama_server() as spec:
        name, url = spec.split("@")
        chat = ChatOpenAI(model=name, base_url=url, api_key="none", temperature=0, max_tokens=24, timeout=120)
        assert "Paris" in chat.invoke("What is the capital of France?").content
        reply = chat.invoke("What is the capital of France?", response_format=form)
    assert json.loads(reply.content) == {"city": "Paris"}
