"""The address of a conversation, of one of its turns, and of two side by side."""

from urllib.parse import urlencode

from knowsim._util.hashing import digest


def viewer_link(episode_id: str, turn: int | None = None, beside: str = "", words: str = "") -> str:
    """`words` are highlighted there."""
    query = {name: value for name, value in {"id": episode_id, "with": beside, "q": words}.items() if value}
    return f"/conversation?{urlencode(query)}" + f"#turn-{turn}" * bool(turn)


def report_link(episode_id: str, turn: int | None = None, beside: str = "") -> str:
    return f"#c-{digest(episode_id)}" + f"/c-{digest(beside)}" * bool(beside) + f"/turn-{turn}" * bool(turn)
