"""The same conversation written three other ways: a user, an assistant and a structured analysis each turn.

Each function returns one transcript a conversation, or None for a conversation that it lost.
"""

import asyncio
import json
import os
from typing import Annotated, Literal, TypedDict

from pydantic import BaseModel

# About as long as knowsim's own instructions for these roles.
USER = "You are a learner who asks why summer is warmer. Stay in your role. " * 20
ANALYST = "Label what the latest reply taught about each unit, and what the user tried. " * 40


class Unit(BaseModel):
    id: Literal["tilt", "angle", "daylight", "hemispheres", "lag", "orbit"]
    teaching: Literal["well_explained", "shallow", "not_mentioned"]
    attempt: Literal["reasoning", "articulation", "none"]


class Analysis(BaseModel):
    units: list[Unit]


def _prompt(system, texts):
    return [{"role": "system", "content": system}, {"role": "user", "content": "\n".join(texts) or "Begin."}]


async def raw(url, conversations, turns, at_once, folder):
    """The floor: no retry, no check and nothing saved."""
    import aiohttp

    form = {
        "type": "json_schema",
        "json_schema": {"name": "Analysis", "schema": Analysis.model_json_schema()},
    }
    slots = asyncio.Semaphore(at_once)

    async def ask(model, messages, **more):
        body = {"model": model, "messages": messages, **more}
        async with http.post(f"{url}/chat/completions", json=body) as response:
            return (await response.json())["choices"][0]["message"]["content"]

    async def converse():
        texts = []
        async with slots:
            for _ in range(turns):
                texts.append(await ask("user", _prompt(USER, texts)))
                history = [{"role": ("user", "assistant")[i % 2], "content": t} for i, t in enumerate(texts)]
                texts.append(await ask("assistant", history))
                json.loads(await ask("analyst", _prompt(ANALYST, texts[-2:]), response_format=form))
        return texts

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
        results = await asyncio.gather(*(converse() for _ in range(conversations)), return_exceptions=True)
    return [None if isinstance(one, Exception) else one for one in results]


async def langgraph(url, conversations, turns, at_once, folder):
    """As LangGraph's tutorials would have it, with ChatOpenAI's default retries, and saving nothing."""
    from langchain_openai import ChatOpenAI
    from langgraph.graph import END, START, StateGraph, add_messages

    class State(TypedDict):
        messages: Annotated[list, add_messages]
        labels: dict

    chat = {name: ChatOpenAI(model=name, base_url=url, api_key="none") for name in ("user", "assistant")}
    labeller = ChatOpenAI(model="analyst", base_url=url, api_key="none").with_structured_output(Analysis)

    async def user(state):
        said = await chat["user"].ainvoke(_prompt(USER, [one.content for one in state["messages"]]))
        return {"messages": [("user", said.content)]}

    async def assistant(state):
        return {"messages": [await chat["assistant"].ainvoke(state["messages"])]}

    async def analyst(state):
        analysis = await labeller.ainvoke(_prompt(ANALYST, [one.content for one in state["messages"][-2:]]))
        return {"labels": analysis.model_dump()}

    builder = StateGraph(State).add_sequence([user, assistant, analyst]).add_edge(START, "user")
    builder.add_conditional_edges("analyst", lambda s: END if len(s["messages"]) >= 2 * turns else "user")
    config = {"max_concurrency": at_once, "recursion_limit": 3 * turns + 1}
    states = await builder.compile().abatch(
        [{"messages": []}] * conversations, config, return_exceptions=True
    )
    return [None if isinstance(s, Exception) else [one.content for one in s["messages"]] for s in states]


async def inspect(url, conversations, turns, at_once, folder):
    """A solver in Inspect, which writes its log. It retries requests, but not samples."""
    os.environ["XDG_DATA_HOME"] = folder  # Inspect keeps its traces there.
    from inspect_ai import Task, eval_async
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageSystem, ChatMessageUser, GenerateConfig, ResponseSchema, get_model
    from inspect_ai.solver import solver
    from inspect_ai.util import json_schema

    limits = GenerateConfig(max_connections=at_once, max_retries=2)
    user, assistant, analyst = (
        get_model(f"openai-api/bench/{name}", base_url=url, api_key="none", config=limits, memoize=False)
        for name in ("user", "assistant", "analyst")
    )
    form = GenerateConfig(response_schema=ResponseSchema(name="Analysis", json_schema=json_schema(Analysis)))
    finished = []

    def prompt(system, messages):
        task = "\n".join(one.text for one in messages) or "Begin."
        return [ChatMessageSystem(content=system), ChatMessageUser(content=task)]

    @solver
    def converse():
        async def solve(state, generate):
            state.messages = []
            for _ in range(turns):
                said = await user.generate(prompt(USER, state.messages))
                state.messages.append(ChatMessageUser(content=said.completion))
                state.messages.append((await assistant.generate(state.messages)).message)
                labels = await analyst.generate(prompt(ANALYST, state.messages[-2:]), config=form)
                state.metadata["labels"] = Analysis.model_validate_json(labels.completion).model_dump()
            finished.append([one.text for one in state.messages])
            return state

        return solve

    task = Task([Sample("Begin.") for _ in range(conversations)], solver=converse())
    await eval_async(task, model=assistant, log_dir=folder, max_samples=at_once, fail_on_error=False)
    return finished + [None] * (conversations - len(finished))
