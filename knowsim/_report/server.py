"""The viewer's web application. It answers this machine's browser only."""

import logging
import socket
from importlib import import_module
from typing import Any

from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from knowsim._report.conversation import conversation
from knowsim._report.grading import add_workbench
from knowsim._report.judging import scales
from knowsim._report.links import viewer_link
from knowsim._report.listing import columns_of, listing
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


def create_app(viewer: ViewerState) -> Flask:
    app = Flask(__name__, static_folder=None)
    # Checking the Host header stops a web page from reaching us under a name of its own.
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES)
    snapshot = viewer.snapshot

    def show(template: str, *scripts: str, **context: Any) -> str:
        context |= {"name": snapshot.name, "path": request.path, "link": viewer_link, "viewer": viewer}
        context["indicative"] = viewer.indicative
        return page(f"viewer/{template}.html", scripts=(*scripts, "live.js"), live=True, **context)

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
        return render("viewer/rest.html", rest=details(snapshot), link=viewer_link)

    @app.get("/conversations")
    def conversations() -> str:
        return show("conversations", version=viewer.version(), listing=listing(snapshot, request.args))

    @app.get("/conversation")
    def one_conversation() -> str:
        names = [request.args.get("id", ""), *filter(None, [request.args.get("with")])]
        heads = snapshot.heads()
        columns = columns_of(heads, snapshot.protocol())
        with snapshot.store() as store:
            # A run also finds an episode by the start of its id, or says that there is none.
            episodes = [store.episode(name) or viewer.run.episode(name) for name in names]
            views = [conversation(one, scales(snapshot, one.verdicts), columns) for one in episodes]
        return show("conversation", views=views, same_case=[h for h in heads if h.case == episodes[0].case])

    @app.get("/state")
    def state() -> dict[str, str | None]:
        # Pages ask once they have loaded, so this does not slow the first.
        snapshot.catch_up()
        return {"version": viewer.version(), "working": viewer.working, "run": snapshot.state()}

    add_workbench(app, viewer, show)
    return app


def listen(viewer: ViewerState, port: int | None, usual_port: int = 0) -> BaseWSGIServer:
    """A server that is bound but not yet serving. With no port asked for, any free one will do."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    # The first page should wait neither for what intervals need nor for the episodes' scores to be read.
    import_module("scipy.special")
    viewer.snapshot.heads()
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
