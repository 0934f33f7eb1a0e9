"""A handler for FakeServer that plays every role, by filling in whatever schema it is asked for."""


def fill(node, root, text):
    if "$ref" in node:
        return fill(root["$defs"][node["$ref"].rpartition("/")[2]], root, text)
    if "anyOf" in node:
        return fill(node["anyOf"][0], root, text)
    if "const" in node or "enum" in node:
        return node.get("const") or node["enum"][0]
    if node["type"] == "object":
        return {name: fill(field, root, text) for name, field in node["properties"].items()}
    if node["type"] == "array":
        return [fill(node["items"], root, text)]
    return {"string": text, "boolean": True}.get(node["type"], max(1, node.get("minimum", 1)))


REPLY = "The axis leans, so the light comes in steeply."
UTTERANCE = "Hmm, why would that matter?"


def is_user(request):
    """Whether the request is for the simulated user's next message."""
    return "You are playing a person" in request["messages"][0]["content"]


def any_role(request):
    if form := request.get("response_format"):
        schema = form["json_schema"]["schema"]
        if is_user(request) and "message" in schema["properties"]:
            return {"thought": "I wonder.", "message": UTTERANCE}
        # REPLY asks nothing, and UTTERANCE gives no belief away.
        empty = {"asked": None, "voiced": []} if "asked" in schema.get("properties", ()) else {}
        return fill(schema, schema, REPLY) | empty
    return UTTERANCE if is_user(request) else REPLY
