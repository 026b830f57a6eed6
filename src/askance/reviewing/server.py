"""The page's server. No request names a path: an image is asked for by its row's number."""

import io
import json
import secrets
import socket
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from askance.errors import StorageError, UnreadableImage, UserError
from askance.images.read import read_image
from askance.inputs.reviews import Opinion, Reviews
from askance.inputs.tables import RUBRIC
from askance.reports.pages import render
from askance.results import Review
from askance.reviewing.rows import Item

SIDE = 1600
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise UserError(f"Port {port} cannot be used ({error}). Leave out --port.") from None


class Page:
    def __init__(
        self, items: Sequence[Item], reviews: Reviews, sum_up: Callable[[], Review]
    ) -> None:
        self.key = secrets.token_urlsafe(16)
        """Other users of this machine can reach the port too."""
        self._items, self._reviews, self._sum_up = items, reviews, sum_up

    def app(self) -> web.Application:
        app = web.Application(middlewares=[self._guard])
        app.add_routes(
            [
                web.get("/", self._page),
                web.get("/start", self._start),
                web.get(r"/rows/{number:\d{1,9}}", self._row),
                web.put(r"/rows/{number:\d{1,9}}", self._save),
                web.get(r"/images/{number:\d{1,9}}", self._image),
                web.get("/summary", self._summary),
            ]
        )
        return app

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Any port is allowed in the host, since an SSH tunnel may change it."""
        local = request.host.partition(":")[0] in ("127.0.0.1", "localhost")
        own = f"http://{request.host}"
        if not local or request.headers.get("Origin", own) != own:
            raise web.HTTPForbidden(text="Only this machine's own page may ask.")
        key = request.query.get("key", "").encode(errors="replace")
        if request.path != "/" and not secrets.compare_digest(key, self.key.encode()):
            raise web.HTTPForbidden(text="Open the whole address that `askance review` printed.")
        response = await handler(request)
        response.headers.update(_HEADERS)
        return response

    def _item(self, request: web.Request) -> Item:
        if (number := int(request.match_info["number"])) >= len(self._items):
            raise web.HTTPNotFound(text="There is no such row.")
        return self._items[number]

    def _opinion(self, item: Item, request: web.Request) -> Opinion | None:
        return self._reviews.by_row.get(item.id, {}).get(request.query.get("rater", ""))

    async def _page(self, _: web.Request) -> web.Response:
        return web.Response(text=render("review", "review.js"), content_type="text/html")

    async def _start(self, request: web.Request) -> web.Response:
        def is_open(item: Item) -> bool:
            if not (said := self._opinion(item, request)):
                return True
            unrated = any(getattr(said, line) is None for line in RUBRIC)
            return not said.verdict if item.answer else unrated

        first = next((n for n, item in enumerate(self._items) if is_open(item)), 0)
        return web.json_response({"first": first, "rows": len(self._items)})

    async def _row(self, request: web.Request) -> web.Response:
        """Nothing of the row's source, of the judge or of other raters."""
        item = self._item(request)
        said = self._opinion(item, request)
        shown = {"question": item.question, "answer": item.answer}
        return web.json_response((said.model_dump() if said else {}) | shown)

    async def _save(self, request: web.Request) -> web.Response:
        item = self._item(request)
        fixed = {"id": item.id, "question": item.question, "answer": item.answer}
        try:
            sent: dict[str, Any] = json.loads(await request.read())
            opinion = Opinion.model_validate(sent | fixed | {"rater": request.query.get("rater")})
        except (ValueError, TypeError):
            raise web.HTTPBadRequest(text="That is no rating, or its text is too long.") from None
        try:
            self._reviews.add(opinion)
        except (StorageError, UserError) as error:
            raise web.HTTPInsufficientStorage(text=str(error)) from None
        return web.json_response({})

    async def _image(self, request: web.Request) -> web.Response:
        try:
            image = read_image(self._item(request).path(), SIDE**2 / 2)
        except UnreadableImage as error:
            raise web.HTTPNotFound(text=error.reason) from None
        image.thumbnail((SIDE, SIDE))
        image.save(file := io.BytesIO(), "JPEG", quality=90)
        return web.Response(body=file.getvalue(), content_type="image/jpeg")

    async def _summary(self, _: web.Request) -> web.Response:
        return web.json_response(asdict(self._sum_up()))
