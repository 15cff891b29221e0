"""The process that serves the workspace's Prefect API: ``python -m nerc.flows.prefect_server PORT [ui]``."""

import asyncio
import gc
import os
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from nerc.tasks import workspace


def refuse_other_sites(app: Any) -> Any:
    """Let no web page but the UI itself reach the API, whose callers can start runs.

    CORS settings alone stop neither a form post, nor a WebSocket, nor a name that resolves to loopback.
    """

    async def guarded(scope: dict[str, Any], receive: Any, send: Any) -> None:
        if scope["type"] != "lifespan":
            headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
            host = headers.get(b"host", "")
            origin = urlsplit(headers.get(b"origin", f"//{host}")).netloc
            if urlsplit(f"//{host}").hostname not in ("127.0.0.1", "localhost") or origin != host:
                from starlette.responses import PlainTextResponse

                await PlainTextResponse("Requests from other sites are refused.", 403)(scope, receive, send)
                return
        await app(scope, receive, send)

    return guarded


def migrate(folder: Path) -> None:
    """Bring the database up to date, one process at a time. A first attempt that was cut off starts over."""
    from prefect.server.database import provide_database_interface

    with workspace.lock("prefect"):
        unfinished = folder / "creating"
        if unfinished.exists():
            for path in folder.glob("prefect.db*"):
                path.unlink()
        if not (folder / "prefect.db").exists():
            unfinished.touch()
        asyncio.run(provide_database_interface().create_db())
        unfinished.unlink(missing_ok=True)


def main(port: int, ui: bool) -> None:
    gc.disable()  # Collecting while Prefect builds its schemas takes a third of the start-up.
    import uvicorn
    from prefect.server.api.server import create_app

    migrate(Path(os.environ["PREFECT_HOME"]))
    app = create_app(ephemeral=not ui)
    gc.freeze()
    gc.enable()
    uvicorn.run(
        refuse_other_sites(app), host="127.0.0.1", port=port, log_level="warning", timeout_graceful_shutdown=3
    )


if __name__ == "__main__":
    main(int(sys.argv[1]), "ui" in sys.argv[2:])
