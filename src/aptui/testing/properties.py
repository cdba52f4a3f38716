"""What should hold for any learner. Each property takes a `Trial`, and raises AssertionError with what went wrong."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.learning.evaluation import Evaluation
from aptui.core.learning.model import Model
from aptui.core.learning.model_file import model_to_json
from aptui.core.learning.recognition.recogniser import Recogniser
from aptui.core.motion import Take
from aptui.sim.truth import RATE, TRACKING_NOISE
from aptui.testing.scores import sample_primitives
from aptui.testing.trial import Trial

Property = Callable[[Trial], None]

_PAUSE_SECONDS = 3


def probabilities_sum_to_one(trial: Trial) -> None:
    """So do those of leaving each state, and those of the actions at each moment of a take."""
    matrix = trial.model.states.transition_matrix()
    _require(
        np.allclose(matrix.sum(axis=1), 1) and matrix.min() >= 0, "a row of the transition matrix is not a distribution"
    )
    recogniser, take = Recogniser(trial.model), trial.tests[0]
    for time, position, extras in _samples(take):
        chances = list(recogniser.update(time, position, extras).actions.values())
        _require(not chances or np.isclose(sum(chances), 1), f"the actions' chances sum to {sum(chances)} in {take.id}")


def streaming_agrees_with_batch(trial: Trial) -> None:
    """Sample by sample, a take ends with the same evaluation, and raises an alarm only if it is invalid."""
    recogniser = Recogniser(trial.model)
    for take, batch in {
        take.label: (take, result) for take, result in zip(trial.tests, trial.results, strict=True)
    }.values():
        alarms = [recogniser.update(*sample).alarm for sample in _samples(take)]
        _same_verdicts([take], [batch], [recogniser.finish(take.id)], "streamed")
        _require(batch.verdict == "invalid" or not any(alarms), f"{take.id} is {batch.verdict}, but {alarms[-1]}")


def resampling_changes_no_verdict(trial: Trial) -> None:
    """Takes are judged alike at half the frame rate, and at three times the rate and a third of the speed."""
    for factor, slowing in ((0.5, 1), (3, 3)):
        takes = [_resampled(take, np.linspace(0, len(take) - 1, round(factor * len(take)))) for take in trial.tests]
        takes = [replace(take, times=take.times * slowing) for take in takes]
        _same_verdicts(takes, trial.results, trial.model.evaluate_all(takes), f"with {factor} times the samples")


def pausing_changes_no_verdict(trial: Trial) -> None:
    """Takes are judged alike if they stand for three seconds anywhere, with the tracker's jitter."""
    rng, takes = np.random.default_rng(trial.planted.seed), []
    for take in trial.tests:
        samples = np.arange(len(take), dtype=float)
        at, length = rng.integers(len(take)), round(_PAUSE_SECONDS * RATE)
        paused = _resampled(take, np.insert(samples, at, np.full(length, at)))
        paused.positions[at : at + length] += rng.normal(0, TRACKING_NOISE, (length, take.dimensions))
        takes.append(replace(paused, times=np.arange(len(paused)) / RATE))
    _same_verdicts(takes, trial.results, trial.model.evaluate_all(takes), "with a pause")


def moving_changes_no_verdict(trial: Trial) -> None:
    """Rotating, shifting and rescaling all the data, training takes too, changes no verdict."""
    rng, size = np.random.default_rng(trial.planted.seed), trial.train[0].dimensions
    turn, scale = np.linalg.qr(rng.normal(size=(size, size)))[0], 10 ** rng.uniform(-2, 3)
    shift = rng.uniform(-100, 100, size)

    def moved(takes: Sequence[Take]) -> list[Take]:
        return [replace(take, positions=scale * (take.positions @ turn + shift), unit="") for take in takes]

    results = trial.learn(moved(trial.train)).evaluate_all(moved(trial.tests))
    _same_verdicts(trial.tests, trial.results, results, f"turned, shifted and scaled by {scale:.3g}")


def order_changes_nothing(trial: Trial) -> None:
    """Learning afresh from the takes in another order gives the same model, number for number."""
    order = np.random.default_rng(trial.planted.seed).permutation(len(trial.train))
    first, second = (model_to_json(model) for model in (trial.model, trial.learn([trial.train[i] for i in order])))
    _require(first == second, f"the models differ in {', '.join(key for key in first if first[key] != second[key])}")


def saving_changes_nothing(trial: Trial) -> None:
    """A saved and loaded model judges exactly as the original does."""
    with TemporaryDirectory() as folder:
        trial.model.save(path := Path(folder) / "model.json")
        results = Model.load(path).evaluate_all(trial.tests)
    _require(results == trial.results, "the loaded model's evaluations differ")


def training_routes_are_legal(trial: Trial) -> None:
    """Each training take is known, and its route is a path in the grammar from a start to an end."""
    for result in trial.model.evaluate_all(trial.train):
        legal = result.verdict == "known" and trial.model.grammar.allows(result.route)
        _require(legal, f"{result.id} is {result.verdict} by {' '.join(result.route)}: it {result.reason}")


def legal_takes_are_accepted(trial: Trial) -> None:
    """Other movers' takes are accepted, on the routes that were shown and on those that follow from the grammar."""
    for take, result in zip(trial.tests, trial.results, strict=True):
        _require(take.part == "illegal" or result.verdict != "invalid", f"{take.id} ({take.label}) {result.reason}")


def illegal_takes_are_rejected(trial: Trial) -> None:
    """Going backwards, leaving the path, starting late and stopping short are invalid."""
    for take, result in zip(trial.tests, trial.results, strict=True):
        _require(take.part != "illegal" or result.verdict == "invalid", f"{take.id} ({take.label}) is {result.verdict}")


def planted_primitives_are_recovered(trial: Trial) -> None:
    """There is one primitive for each planted piece, and the grammar has the planted edges, starts and ends."""
    scenario, grammar = trial.planted.scenario, trial.model.grammar
    found, planted = len(grammar.primitives), len(scenario.primitives)
    _require(found == planted, f"{found} primitives were found, and {planted} planted")
    overlaps = Counter(sample_primitives(list(zip(trial.train, trial.model.evaluate_all(trial.train), strict=True))))
    piece_of = {"": ""} | {primitive: piece for (piece, primitive), _ in reversed(overlaps.most_common())}
    turns = [*grammar.edges, *(("", start) for start in grammar.starts), *((end, "") for end in grammar.ends)]
    wrong = {(piece_of.get(before, before), piece_of.get(after, after)) for before, after in turns} ^ scenario.turns
    _require(not wrong, f"these turns are missing or false: {sorted(wrong)}")


PROPERTIES: dict[str, Property] = {
    check.__name__: check
    for check in (
        probabilities_sum_to_one,
        streaming_agrees_with_batch,
        resampling_changes_no_verdict,
        pausing_changes_no_verdict,
        moving_changes_no_verdict,
        order_changes_nothing,
        saving_changes_nothing,
        training_routes_are_legal,
        legal_takes_are_accepted,
        illegal_takes_are_rejected,
        planted_primitives_are_recovered,
    )
}


def _require(holds: object, otherwise: str) -> None:
    """Not an assert statement, which `python -O` would drop."""
    if not holds:
        raise AssertionError(otherwise)


def _same_verdicts(takes: Sequence[Take], before: Sequence[Evaluation], after: Sequence[Evaluation], how: str) -> None:
    for take, old, new in zip(takes, before, after, strict=True):
        change = f"{take.id} ({take.label}) is {old.verdict} (score {old.score:.2f}), but {how} {new.verdict}"
        _require(old.verdict == new.verdict, f"{change} ({new.score:.2f})")


def _samples(take: Take) -> Iterable[tuple[float, Floats, dict[str, float]]]:
    for index, time in enumerate(take.times.tolist()):
        yield time, take.positions[index], {name: column[index] for name, column in take.extras.items()}


def _resampled(take: Take, samples: Floats) -> Take:
    """The take at fractional sample numbers."""

    def at(column: Floats) -> Floats:
        return np.interp(samples, np.arange(len(take)), column)

    extras = {name: at(column) for name, column in take.extras.items()}
    return replace(take, times=at(take.times), positions=np.column_stack([*map(at, take.positions.T)]), extras=extras)
