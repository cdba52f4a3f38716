"""Helpers for pressing keys in the app and reading what it shows."""

import asyncio
from time import monotonic

from aptui.screens.dialogs import Menu

PATIENCE = 90


def shown(app):
    """The text on the screen in front."""
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


def messages(app):
    return " ".join(notification.message for notification in app._notifications)


async def until(app, condition):
    """Wait for a condition, or for a text to be on the screen or in a message."""
    holds = condition if callable(condition) else lambda: condition in shown(app) or condition in messages(app)
    deadline = monotonic() + PATIENCE
    while not holds():
        assert monotonic() < deadline, f"Still waiting for {condition!r}:\n{shown(app)}\n{messages(app)}"
        await asyncio.sleep(0.05)


async def answer(pilot, text):
    """Type over what the open question suggests, and accept."""
    await until(pilot.app, lambda: type(pilot.app.focused).__name__ == "Input")
    await pilot.press("ctrl+e", "ctrl+u", *text, "enter")


async def pick(pilot, text, key="enter"):
    """Go down the open menu to the line with this text, and press a key on it."""

    def lines():
        menu = pilot.app.focused
        return [str(option.prompt) for option in menu.options] if isinstance(menu, Menu) else []

    await until(pilot.app, lambda: any(text in line for line in lines()))
    steps = next(n for n, line in enumerate(lines()) if text in line) - pilot.app.focused.highlighted
    await pilot.press(*["down"] * steps, *["up"] * -steps, key)
