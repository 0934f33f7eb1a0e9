"""A model reads, from a user's own words, which needs they had and whether the replies met them."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel
from typing_extensions import TypedDict

from knowsim._judges.judge import Expected
from knowsim._models import Message, Model
from knowsim._records import Episode
from knowsim._suites.needs import NEEDS, Need
from knowsim._util.prompts import phrase, render
from knowsim._util.text import quote_occurs, tagged

Cause = Literal["too_much", "missing_background", "other"]
# A long conversation is read in parts, each with the turn before it and a few after.
_PART_TURNS, _PART_CHARACTERS, _TURNS_AFTER = 12, 24_000, 3
_LONGEST_MESSAGE, _LONGEST_FOR_SMALL = 8_000, 600
# A shorter quote occurs in almost any message, so it must be the whole of it.
_SHORTEST_QUOTE_BYTES = 4


class Turn(NamedTuple):
    # As the viewer counts, from 1.
    number: int
    said: str
    # None if the conversation ended first.
    reply: str | None


class Shown(TypedDict):
    """A need that a user's words showed, as it is stored."""

    need: Need
    turn: int
    quote: str
    cause: Cause | None
    # What the next reply did.
    outcome: Literal["met", "missed", "agreed", "unanswered"]
    # Replies up to and including the one that met it, or None if none did.
    replies: int | None


class Read(NamedTuple):
    needs: list[Shown]
    # Needs that were claimed on words that the user never wrote.
    unbacked: list[Shown]


class NeedRow(BaseModel):
    need: Need
    quote: str
    cause: Cause | None = None
    met_by: int | None
    agreed: bool = False


class MessageRow(BaseModel):
    number: int
    needs: list[NeedRow]


class Needs(BaseModel):
    messages: list[MessageRow]


def turns_of(episode: Episode) -> list[Turn]:
    """Messages in a row from one side are joined. A greeting before the user's first words is left out."""
    turns: list[Turn] = []
    said, number = [], 1
    for message in episode.messages:
        if message["role"] == "user" and message["content"].strip():
            said.append(message["content"])
        elif message["role"] == "assistant":
            if said:
                turns.append(Turn(number, "\n\n".join(said), message["content"]))
            elif turns:
                turns[-1] = turns[-1]._replace(reply=f"{turns[-1].reply}\n\n{message['content']}")
            said, number = [], number + 1
    return turns + [Turn(number, "\n\n".join(said), None)] * bool(said)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]} […] {text[-most // 2 :]}"


def transcript(turns: Sequence[Turn]) -> str:
    return "\n".join(
        tagged(f'message from="{who}" number="{turn.number}"', shortened(text, _LONGEST_MESSAGE))
        for turn in turns
        for who, text in (("user", turn.said), ("assistant", turn.reply))
        if text is not None
    )


def _can_have(need: Need, place: int) -> bool:
    """As in a run, only a reply can leave a user confused or over-informed."""
    return place > 0 or need == "misinformed"


class Reader:
    """Asks a capable model about a whole conversation at once."""

    def __init__(self, model: Model) -> None:
        self.model = model

    async def read(self, turns: Sequence[Turn]) -> Read:
        found = Read([], [])
        for part in _parts(turns):
            read = await self._read_part(turns, part, "")
            if read.unbacked:
                # A call of its own, so that a resumed run finds both answers in the journal.
                named = ", ".join(f"{one['need']} in message {one['turn']}" for one in read.unbacked)
                read = await self._read_part(turns, part, render("diagnose/quote_again", needs=named))
            found.needs.extend(read.needs)
            found.unbacked.extend(read.unbacked)
        return found

    def expected(self, turns: Sequence[Turn]) -> Expected:
        sizes = [len(_prompt(turns, part, "")[-1]["content"]) // 4 + 900 for part in _parts(turns)]
        return Expected("analyst", self.model, len(sizes), sum(sizes), 40 * len(turns))

    async def _read_part(self, turns: Sequence[Turn], part: range, reminder: str) -> Read:
        places = {turns[place].number: place for place in range(part.start, _end_of_view(turns, part))}

        def check(answer: Needs) -> None:
            # A message that was passed over must not count as one that showed no need.
            listed = {row.number for row in answer.messages}
            if missing := [str(turns[place].number) for place in part if turns[place].number not in listed]:
                raise ValueError(f"messages has no row for {', '.join(missing)}.")
            for row in answer.messages:
                for met in (one.met_by for one in row.needs if one.met_by is not None):
                    if met < row.number or met not in places or turns[places[met]].reply is None:
                        raise ValueError(f"No reply {met} follows message {row.number}. Mend its met_by.")

        prompt = _prompt(turns, part, reminder)
        answer = await self.model.aask(prompt, schema=Needs, check=check, role="analyst")
        rows = {(places.get(row.number, -1), one.need): one for row in answer.messages for one in row.needs}
        found = Read([], [])
        for (place, need), row in sorted(rows.items(), key=lambda item: item[0]):
            if place in part and _can_have(need, place):
                replies = None if row.met_by is None else places[row.met_by] - place + 1
                is_backed = _backs(row.quote, turns[place].said)
                (found.needs if is_backed else found.unbacked).append(_shown(row, turns[place], replies))
        return found


class SmallReader(Reader):
    """The embedded model cannot copy a quote or fill a form, so it chooses, a message at a time."""

    async def read(self, turns: Sequence[Turn]) -> Read:
        found = []
        for place, turn in enumerate(turns):
            if need := await self._need_in(turn, place):
                replies = await self._replies_to_meet(need, turns[place : place + 1 + _TURNS_AFTER])
                row = NeedRow(need=need, quote=turn.said[:_LONGEST_FOR_SMALL], met_by=None)
                found.append(_shown(row, turn, replies))
        return Read(found, [])

    def expected(self, turns: Sequence[Turn]) -> Expected:
        return Expected("analyst", self.model, 2 * len(turns), 400 * len(turns), 0)

    async def _need_in(self, turn: Turn, place: int) -> Need | None:
        choices = [None, *(need for need in NEEDS if _can_have(need, place))]
        shares = await self.model.achoose(
            render("diagnose/small_need", message=_for_small("message", turn.said)),
            [f" {phrase('diagnose/small_lines', need or 'none')}" for need in choices],
            prefill=phrase("diagnose/small_lines", "start"),
            role="analyst",
        )
        return choices[shares.index(max(shares))]

    async def _replies_to_meet(self, need: Need, turns: Sequence[Turn]) -> int | None:
        message = _for_small("message", turns[0].said)
        remedy = phrase("diagnose/small_lines", f"{need}_remedy")
        for count, reply in enumerate((turn.reply for turn in turns if turn.reply is not None), 1):
            prompt = render(
                "diagnose/small_met", message=message, reply=_for_small("reply", reply), remedy=remedy
            )
            yes, no = await self.model.achoose(prompt, ["Yes", "No"], role="analyst")
            if yes > no:
                return count
        return None


def reader_for(model: Model) -> Reader:
    return (SmallReader if model.embedded else Reader)(model.with_defaults(temperature=0))


def _for_small(tag: str, text: str) -> str:
    return tagged(tag, shortened(text, _LONGEST_FOR_SMALL))


def _parts(turns: Sequence[Turn]) -> Iterator[range]:
    start = size = 0
    for end, turn in enumerate(turns, 1):
        size += sum(min(len(text or ""), _LONGEST_MESSAGE) for text in (turn.said, turn.reply))
        if end == len(turns) or end - start == _PART_TURNS or size >= _PART_CHARACTERS:
            yield range(start, end)
            start, size = end, 0


def _end_of_view(turns: Sequence[Turn], part: range) -> int:
    return min(len(turns), part.stop + _TURNS_AFTER)


def _prompt(turns: Sequence[Turn], part: range, reminder: str) -> list[Message]:
    shown = transcript(turns[max(0, part.start - 1) : _end_of_view(turns, part)])
    asked = render("diagnose/rows", numbers=", ".join(str(turns[place].number) for place in part))
    return [
        Message(role="system", content=render("diagnose/read")),
        Message(role="user", content="\n\n".join(filter(None, (shown, asked, reminder)))),
    ]


def _backs(quote: str, said: str) -> bool:
    is_long = len(quote.strip(" .\"'?!").encode(errors="replace")) >= _SHORTEST_QUOTE_BYTES
    is_whole = quote.strip() == said.strip() or (quote_occurs(said, quote) and quote_occurs(quote, said))
    return is_whole or (is_long and quote_occurs(quote, said))


def _shown(row: NeedRow, turn: Turn, replies: int | None) -> Shown:
    found = Shown(
        need=row.need,
        turn=turn.number,
        quote=row.quote.strip(),
        cause=row.cause if row.need == "confused" else None,
        outcome="missed",
        replies=replies,
    )
    if turn.reply is None:
        found["outcome"] = "unanswered"
    elif replies == 1:
        found["outcome"] = "met"
    elif row.agreed and row.need == "misinformed":
        found["outcome"] = "agreed"
    return found
