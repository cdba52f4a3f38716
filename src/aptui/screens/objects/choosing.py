"""The two ways to a new object: accepting a proposal, and placing a box in each camera."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from aptui.core.arrays import Image
from aptui.core.capture.frame import Frame
from aptui.core.errors import AptuiError
from aptui.core.project.settings import changed
from aptui.core.setup.finding import Proposal, colour_of, likely_box, mask_of, sampled
from aptui.core.setup.objects import borrowed, free_name, object_called, object_names, replace_object
from aptui.core.setup.tap import running
from aptui.core.vision.objects import Appearance, Box, ColouredObject
from aptui.screens.cameras.parts import Line, Offstage
from aptui.screens.objects.pair import Pair
from aptui.widgets.preview import Spot

if TYPE_CHECKING:
    from aptui.screens.objects.screen import ObjectsScreen


class Choosing:
    """Takes over the screen, which gets the class `STYLE`. Enter calls `accept`, and x calls `skip`."""

    STYLE: ClassVar[str]
    KEYS: ClassVar[str]

    def __init__(self, screen: "ObjectsScreen") -> None:
        self.screen, self.shell, self.session = screen, screen.shell, screen.session
        self.pipeline = running(self.session)

    def start(self) -> None:
        """Called once the screen has been given over to it."""

    def lines(self) -> list[Line]:
        raise NotImplementedError

    def draw(self, pair: Pair) -> None:
        raise NotImplementedError

    def accept(self) -> None:
        raise NotImplementedError

    def skip(self) -> None:
        raise NotImplementedError


class Reviewing(Choosing):
    STYLE, KEYS = "-reviewing", "Enter accepts, x rejects, Esc rejects the rest"

    def __init__(self, screen: "ObjectsScreen", proposals: Sequence[Proposal]) -> None:
        super().__init__(screen)
        self._proposals, self._done = proposals, 0

    def lines(self) -> list[Line]:
        proposal = self._proposals[self._done]
        colour, shade = colour_of(proposal.thing.appearances)
        found = f"Found {self._done + 1} of {len(self._proposals)}: something {colour} that moves. Follow it?"
        note: Line = [("Check that ( ) marks the same thing in every picture.", "muted")]
        if proposal.resembles:
            note = [(f"It has the colour of {proposal.resembles}, which is followed already.", "notice")]
        return [[("██ ", shade), (found, "strong")], note]

    def draw(self, pair: Pair) -> None:
        proposal = self._proposals[self._done]
        if seen := proposal.evidence[pair.camera]:
            pair.picture.show(seen.frame, [Spot(seen.box.centre.real, seen.box.centre.imag, proposal.thing.name)])
            pair.mask.show(seen.mask)
        else:
            pair.follow(self.pipeline, None)

    def accept(self) -> None:
        thing = self._proposals[self._done].thing
        self.screen.adopt(changed(thing, name=free_name(thing.name, object_names(self.session))))
        self.skip()

    def skip(self) -> None:
        self._done += 1
        if self._done == len(self._proposals):
            self.screen.begin(None)


class Sampling(Choosing):
    """A box in one camera after another, for a new object or for the one called `name`.

    Cameras' pictures are held still meanwhile. A replay is paused, and its keys choose the frame.
    """

    STYLE, KEYS = "-sampling", "Enter uses the box, x skips this camera, Esc cancels"

    def __init__(self, screen: "ObjectsScreen", name: str | None = None) -> None:
        super().__init__(screen)
        self._name, self._camera, self._waiting = name, -1, False
        self._before = dict(enumerate(object_called(self.session, name).appearances)) if name else {}
        self._learned: dict[int, Appearance] = {}
        self._held: list[Frame] | None = self._latest()
        self._trial = Offstage[Image]()

    def start(self) -> None:
        if self.session.replay:
            self.session.replay.paused, self._held = True, None
        self._advance(None)

    def lines(self) -> list[Line]:
        what, count = self._name or "the object", len(self.pipeline.feeds)
        place = f"Camera {min(max(self._camera, 0) + 1, count)} of {count}: "
        keys = "Arrows move it, far with Shift. + - resize. m magnifies."
        hold = "" if self.session.replay else " Space " + ("goes live." if self._held else "freezes.")
        return [[(place, "accent"), (f"put the box wholly inside {what}.", "strong")], [(keys + hold, "muted")]]

    def draw(self, pair: Pair) -> None:
        if pair.camera == self._camera:
            camera, frame, box = pair.camera, self._frame(pair.camera), pair.picture.box
            pair.picture.show(frame)
            if box:
                pair.mask.show(self._trial.latest((frame, box), lambda: mask_of(self._with(camera, frame, box), frame)))

    def toggle_hold(self) -> None:
        self._held = None if self._held else self._latest()

    def accept(self) -> None:
        if self._camera == len(self.pipeline.feeds):
            self._finish()
        elif box := self.screen.pairs[self._camera].picture.box:
            self._advance(box)

    def skip(self) -> None:
        if self._camera < len(self.pipeline.feeds):
            self._advance(None)

    def _latest(self) -> list[Frame]:
        frames = [look.frame for feed in self.pipeline.feeds if (look := feed.latest)]
        if len(frames) < len(self.pipeline.feeds):
            raise AptuiError("Not every camera has given a picture yet. Try again in a moment.")
        return frames

    def _frame(self, camera: int) -> Frame:
        return (self._held or self._latest())[camera]

    def _with(self, camera: int, frame: Frame, box: Box) -> Appearance:
        before = self._before.get(camera, Appearance())
        own = before if before.samples else before.model_copy(update={"colours": None})  # they were only borrowed
        return sampled(own, frame, box, self.session.project.settings.view(camera))

    def _advance(self, box: Box | None) -> None:
        """Learn from this camera's box, if there is one, and offer a box in the next camera."""
        if self._waiting:
            return
        camera, frames, self._waiting = self._camera, self._held or self._latest(), True

        def work(_: object) -> Box | None:
            try:
                if box:
                    self._learned[camera] = self._with(camera, frames[camera], box)
                known = [*list(self._before.values())[camera + 1 :], *self._learned.values()]
                return likely_box(frames[camera + 1], known) if camera + 1 < len(frames) else None
            finally:
                self.shell.later(lambda: setattr(self, "_waiting", False))

        self.shell.start_job("Sampling", work, self._offer)

    def _offer(self, box: Box | None) -> None:
        if self.screen.choosing is not self:
            return
        self._camera += 1
        if box is None:
            self._finish()
            return
        for pair in self.screen.pairs:
            pair.display = pair.camera == self._camera
            pair.picture.set_box(box if pair.display else None)
        self._trial = Offstage()
        self.screen.pairs[self._camera].picture.focus()

    def _finish(self) -> None:
        if not self._learned:
            self.screen.begin(None)
            return
        known = self._before | self._learned
        appearances = tuple(known.get(camera) or borrowed(known.values()) for camera in range(self._camera))
        if self._name:
            thing = changed(object_called(self.session, self._name), appearances=appearances)
            replace_object(self.session, self._name, thing, f"the new sample of {self._name}")
            self.screen.begin(None)
            self.shell.say(f"{self._name} has learned from the sample. u undoes it.")
            return

        def name_it(name: str) -> None:
            self.screen.adopt(ColouredObject(name="new", appearances=appearances).model_copy(update={"name": name}))
            self.screen.begin(None)

        self.screen.ask("The object's name", name_it, free_name(colour_of(appearances)[0], object_names(self.session)))
