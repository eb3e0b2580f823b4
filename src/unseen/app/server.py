"""The web server: who may ask, and what. A request never names a path or a reading option."""

import asyncio
import json
import signal
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator, Callable, Collection, Iterable
from contextlib import asynccontextmanager, suppress
from ipaddress import ip_address
from typing import Any
from urllib.parse import quote

import psutil
import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from unseen.app.choices import EXAMPLES, Action
from unseen.app.markup import rendered
from unseen.app.visits import FOR_A_CLASS, FOR_ONE, Refusal, Visit, Visits
from unseen.values.errors import InputError

LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
LONGEST_ACTION = 10_000
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def serve(host: str, port: int, *, browser: bool, tell: Callable[[Iterable[str]], None]) -> None:
    """Serve the page until the process is told to stop."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            "Choose another --port, or a --host that is this computer's."
        ) from None
    # Connections inherit this. Without it, each answer would wait for a delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address, port = listener.getsockname()[:2]
    shared, names = not ip_address(address).is_loopback, host_names(host, address)
    url = f"http://{names[0]}:{port}/"
    with listener, Visits(FOR_A_CLASS if shared else FOR_ONE) as visits:
        tell([f"The page is at {url}", "Press Ctrl+C to stop it, and remove the uploaded data."])
        if shared:
            warning = "Anyone who can reach this computer can use it, and nothing is encrypted."
            tell([f"It answers only to these names: {', '.join(names)}.", warning])
        if browser:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        config = uvicorn.Config(
            application(visits, names, shared),
            log_level="warning",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=3,
            ws="none",
        )
        server = Server(config, visits)
        if (hangup := getattr(signal, "SIGHUP", None)) and callable(signal.getsignal(hangup)):
            signal.signal(hangup, server.handle_exit)
        with suppress(KeyboardInterrupt):
            server.run([listener])


class Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, visits: Visits) -> None:
        super().__init__(config)
        self.visits = visits

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """End the work first, or its requests would be waited for."""
        self.visits.end_all()
        await super().shutdown(sockets)


def host_names(host: str, address: str) -> list[str]:
    """List the names by which the page may be called. Any other could be a stranger's."""
    names = [host, address]
    if (bound := ip_address(address)).is_unspecified:
        family = socket.AF_INET6 if bound.version == 6 else socket.AF_INET
        cards = psutil.net_if_addrs().values()
        own = [each.address.partition("%")[0] for c in cards for each in c if each.family == family]
        name = socket.gethostname()
        names = sorted(own, key=lambda each: ip_address(each).is_loopback)
        names += [name, f"{name.partition('.')[0]}.local"]
    names = [f"[{name}]" if ":" in name else name.lower() for name in names]
    return [*dict.fromkeys([*names, *LOOPBACK * (bound.is_loopback or bound.is_unspecified)])]


class Guard:
    """Refuse other host names and other sites' requests, and keep the page to its own server."""

    def __init__(self, app: ASGIApp, names: Collection[str]) -> None:
        self.app, self.names = app, names

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        name, _, port = host.rpartition(":")
        if (name if port.isdecimal() else host) not in self.names:
            text = "The page does not answer to this name. Use the address that it printed."
            return PlainTextResponse(text, 421)
        # A link from anywhere may open the empty page. Browsers give an origin with any change.
        own, reads = f"http://{host}", scope["method"] in ("GET", "HEAD")
        foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if headers.get("origin", own * reads) != own or (foreign and scope["path"] != "/"):
            return PlainTextResponse("Requests from other sites are refused.", 403)
        return None


def application(visits: Visits, names: Collection[str], shared: bool) -> Starlette:
    page = rendered("page.html", limits=visits.limits, examples=EXAMPLES, shared=shared)

    def visit_of(request: Request) -> Visit:
        """A header names the visit. A cookie would also go to other servers on this computer."""
        return visits.named(request.headers.get("x-visit", ""))

    async def home(request: Request) -> Response:
        return HTMLResponse(page)

    async def arrive(request: Request) -> Response:
        return PlainTextResponse(visits.begin())

    async def leave(request: Request) -> Response:
        visits.end(visit_of(request), soon="soon" in request.query_params)
        return Response(status_code=204)

    async def upload(request: Request) -> Response:
        visit, asked = visit_of(request), request.query_params
        if not (size := request.headers.get("content-length", "")).isdecimal():
            raise Refusal("An upload must state its size.", 411)
        with visits.receiving(visit, asked.get("name", ""), int(size), asked.get("as", "")) as file:
            async for block in request.stream():
                visit.touch()
                file.write(block)
        return Response(status_code=204)

    async def act(request: Request) -> Response:
        reply = await visits.run(visit_of(request), await _action(request))
        if not reply.name:
            return HTMLResponse(reply.content)
        saved = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(reply.name, '')}"}
        return Response(reply.content, headers=saved, media_type="application/octet-stream")

    async def progress(request: Request) -> Response:
        return JSONResponse(visit_of(request).progress)

    async def stop(request: Request) -> Response:
        visit_of(request).stop_work()
        return Response(status_code=204)

    async def refused(request: Request, refusal: Exception) -> Response:
        return PlainTextResponse(str(refusal), getattr(refusal, "status", 400))

    @asynccontextmanager
    async def tidying(app: Starlette) -> AsyncIterator[None]:
        async def tidy() -> None:
            while True:
                await asyncio.sleep(1)
                visits.end_idle()

        task = asyncio.create_task(tidy())
        yield
        task.cancel()

    return Starlette(
        routes=[
            Route("/", home),
            Route("/visit", arrive, methods=["POST"]),
            Route("/visit", leave, methods=["DELETE"]),
            Route("/file", upload, methods=["PUT"]),
            Route("/action", act, methods=["POST"]),
            Route("/work", progress),
            Route("/work", stop, methods=["DELETE"]),
            Mount("/static", StaticFiles(packages=[("unseen.app", "static")])),
        ],
        middleware=[Middleware(Guard, names=names)],
        exception_handlers={Refusal: refused, ClientDisconnect: refused},
        lifespan=tidying,
    )


async def _action(request: Request) -> Action:
    size = request.headers.get("content-length", "")
    if not size.isdecimal() or int(size) > LONGEST_ACTION:
        raise Refusal("That text is too long for a setting.", 413)
    try:
        sent: Any = json.loads(await request.body())
        return Action(str(sent["name"]), str(sent.get("value", "")), bool(sent.get("narrow")))
    except (ValueError, TypeError, KeyError, RecursionError):
        raise Refusal("The request is not one that the page makes.", 400) from None
