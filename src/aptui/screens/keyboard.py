"""Keys that arrive together, as they do over a slow link.

Textual hands each key at once to whatever has the focus, while the key before it may yet open a dialog. The later
one is then lost, or does something else. Here each key waits until the one before it has had its effect.
"""

import asyncio
from collections.abc import Awaitable, Callable

from textual.app import App
from textual.dom import DOMNode
from textual.events import Event

_QUIET_ROUNDS = 3  # for the key, the messages that its action posts, and the poll that follows


class Keyboard:
    """`deliver` is the app's usual handling of a key or a paste."""

    def __init__(self, app: App[None], deliver: Callable[[Event], Awaitable[None]]) -> None:
        self._app, self._deliver = app, deliver
        self.typed = asyncio.Queue[Event]()

    async def run(self) -> None:
        while True:
            self._app.call_later(self._deliver, await self.typed.get())
            await _caught_up(self._app)
            await self._settled()

    async def _settled(self) -> None:
        """Follow the way that messages bubble, from the focus to the app, until that way stays the same."""
        way: list[DOMNode] = []
        quiet = 0
        while quiet < _QUIET_ROUNDS and self._app.screen_stack:
            before, way = way, (self._app.focused or self._app.screen).ancestors_with_self
            quiet = quiet + 1 if way == before else 1
            for node in way:
                await _caught_up(node)


async def _caught_up(node: DOMNode) -> None:
    """Wait until a node has handled the messages that it holds now, or has closed."""
    reached = asyncio.get_running_loop().create_future()
    if node.call_later(reached.set_result, None):
        endings = [reached] if isinstance(node, App) else [reached, node.task]
        await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
