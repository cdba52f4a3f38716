"""Telling whether a model is still that of a project's takes."""

import json
from collections.abc import Iterable
from hashlib import sha256

from pydantic import BaseModel

from aptui.core.motion import Take


def digest(takes: Iterable[Take], settings: BaseModel) -> str:
    """A short text that changes when a take is added, removed, cut or labelled, or the learner's settings change."""
    listed = sorted((take.id, take.label, take.object, len(take)) for take in takes)
    chosen = settings.model_dump(mode="json", exclude={"keep"})
    return sha256(json.dumps([listed, chosen], sort_keys=True).encode()).hexdigest()[:16]
