"""The viewer's web application. It answers this machine's browser only."""

import logging
import socket
from importlib import import_module
from typing import Any
from urllib.parse import urlencode

from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from knowsim._report.actions import ACTIONS, perform
from knowsim._report.conversation import conversation
from knowsim._report.grading import alignment_view, clusters_view, grade_view, rubric_view
from knowsim._report.judging import scales
from knowsim._report.listing import listing
from knowsim._report.overview import details, headline
from knowsim._report.pages import CHARTS, page, render
from knowsim._report.viewer_state import ViewerState
from knowsim._util.errors import InputError, RunStopped

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 1_000_000
_HEADERS = {
    # The rest of the policy is in each page, as the report needs it too.
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def link(episode_id: str) -> str:
    return f"/conversation?{urlencode({'id': episode_id})}"


def create_app(viewer: ViewerState) -> Flask:
    app = Flask(__name__, static_folder=None)
    # Checking the Host header stops a web page from reaching us under a name of its own.
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES)
    snapshot = viewer.snapshot

    def show(template: str, *scripts: str, **context: Any) -> str:
        shared: dict[str, Any] = {"name": snapshot.name, "path": request.path, "link": link, "viewer": viewer}
        shared["indicative"] = viewer.indicative
        return page(f"viewer/{template}.html", scripts=(*scripts, "live.js"), live=True, **shared, **context)

    @app.before_request
    def refuse_other_origins() -> None:
        own = f"http://{request.host}"
        if request.method not in ("GET", "HEAD") and request.headers.get("Origin") != own:
            abort(403, "Changes are accepted only from the viewer's own pages.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(InputError)
    @app.errorhandler(RunStopped)
    @app.errorhandler(OSError)
    def explain(error: Exception) -> Any:
        status = 400 if isinstance(error, InputError) else 500
        return ({"error": str(error)} if request.method == "POST" else show("error", error=error)), status

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> Response:
        return Response(error.description, error.code, mimetype="text/plain")

    @app.get("/")
    def overview() -> str:
        return show("overview", *CHARTS, version=viewer.version(), top=headline(snapshot))

    @app.get("/rest")
    def rest_of_overview() -> str:
        return render("viewer/rest.html", rest=details(snapshot), link=link)

    @app.get("/conversations")
    def conversations() -> str:
        return show("conversations", version=viewer.version(), **listing(snapshot, request.args))

    @app.get("/conversation")
    def one_conversation() -> str:
        episode = viewer.run.episode(request.args.get("id", ""))
        with snapshot.store() as store:
            known = scales(store, episode.verdicts)
        rivals = [h for h in snapshot.heads() if h.case and h.case == episode.case and h.id != episode.id]
        return show("conversation", view=conversation(episode, known), rivals=rivals)

    @app.get("/grade")
    def grade() -> str:
        return show(
            "grade", "grade.js", **grade_view(viewer, request.args.get("id"), request.args.getlist("seen"))
        )

    @app.get("/clusters")
    def clusters() -> str:
        return show("clusters", **clusters_view(viewer))

    @app.get("/alignment")
    def alignment() -> str:
        return show("alignment", version=viewer.version(), **alignment_view(viewer))

    @app.get("/rubric")
    def rubric() -> str:
        return show(
            "rubric",
            **rubric_view(viewer, request.args.get("old", type=int), request.args.get("new", type=int)),
        )

    @app.get("/state")
    def state() -> dict[str, Any]:
        return {"version": viewer.version(), "working": viewer.working}

    @app.post(f"/do/<any({','.join(ACTIONS)}):action>")
    def act(action: str) -> dict[str, Any]:
        try:
            fields = request.get_json()
        except RecursionError:
            raise InputError("The request is nested too deeply.") from None
        return {"message": perform(viewer, action, fields)}

    return app


def listen(viewer: ViewerState, port: int | None, usual_port: int = 0) -> BaseWSGIServer:
    """A server that is bound but not yet serving. With no port asked for, any free one will do."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    import_module("scipy.special")  # Intervals need it, and the first page should not wait for it.
    try:
        bound = socket.create_server((HOST, usual_port if port is None else port))
    except OSError as error:
        if port is not None:
            raise InputError(
                f"Cannot listen on port {port}: {error.strerror}. Choose another --port."
            ) from None
        bound = socket.create_server((HOST, 0))
    with bound:
        return make_server(HOST, bound.getsockname()[1], create_app(viewer), threaded=True, fd=bound.fileno())
