import numpy as np
import pytest

from aptui.core.tracking.causal.filters import KalmanMixture, MotionModel, start_filter

KINDS = ["mixture", "velocity", "acceleration", "particles"]


def misses(kind, path, times):
    motion, missed = start_filter(kind, path[0], 0.2, 640), []
    for point, elapsed in zip(path[1:], np.diff(times), strict=True):
        missed.append(abs(motion.predict(elapsed)[0] - point))
        motion.correct(point, 0.2)
    return np.array(missed), motion


def test_one_model_is_the_textbook_kalman_filter():
    random = np.random.default_rng(0)
    ours = KalmanMixture((MotionModel(2.0, 30.0, accelerates=True),), 0j, 0.5, 1)
    mean, covariance = np.zeros(3, complex), np.diag([0.25, 0.36, 16])
    for t in random.uniform(0.01, 0.4, 20):
        move = np.array([[1, t, t * t / 2], [0, 1, t], [0, 0, 1]])
        push = np.array([[t**3 / 3, t**2 / 2, 0], [t**2 / 2, t, 0], [0, 0, 0]])
        jerk = np.array([[t**5 / 20, t**4 / 8, t**3 / 6], [t**4 / 8, t**3 / 3, t**2 / 2], [t**3 / 6, t**2 / 2, t]])
        mean, covariance = move @ mean, move @ covariance @ move.T + 2 * push + 30 * jerk
        assert ours.predict(t) == pytest.approx((mean[0], np.sqrt(covariance[0, 0])))
        point = complex(*random.normal(size=2))
        gain = covariance[0] / (covariance[0, 0] + 0.25)
        mean, covariance = mean + gain * (point - mean[0]), covariance - np.outer(gain, covariance[0])
        ours.correct(point, 0.5)


@pytest.mark.parametrize("kind", KINDS)
def test_a_steady_course_is_predicted_at_uneven_times(kind):
    times = np.cumsum(np.random.default_rng(0).uniform(0.02, 0.07, 30))
    missed, motion = misses(kind, (200 - 90j) * times, times)
    assert missed[10:].max() < 2
    assert abs(motion.velocity - (200 - 90j)) < 25


@pytest.mark.parametrize("kind", ["mixture", "acceleration"])
def test_a_parabola_is_predicted_better_than_by_constant_velocity(kind):
    times = np.arange(25) / 30
    path = (400 - 1200j) * times + 1500j * times**2
    assert misses(kind, path, times)[0][8:].max() < 0.2 * misses("velocity", path, times)[0][8:].max()


@pytest.mark.parametrize("kind", KINDS)
def test_doubt_grows_while_unseen_and_surprise_with_distance(kind):
    times = np.arange(10) / 30
    _, motion = misses(kind, 100 * times + 0j, times)
    assert motion.predict(0.03)[1] < motion.predict(0.3)[1]
    expected, _ = motion.predict(0.03)
    surprises = [motion.surprise(expected + offset, 1) for offset in (0, 10, 1e6)]
    assert surprises == sorted(surprises)
    assert np.isfinite(surprises).all()


def test_the_mixture_is_less_surprised_by_a_bounce_than_one_model():
    times = np.arange(10) / 30

    def surprise(kind):
        _, motion = misses(kind, 500 * times + 0j, times)
        motion.predict(1 / 30)
        return motion.surprise(500 * times[-2] + 0j, 0.2)

    assert surprise("mixture") < 0.5 * min(surprise("velocity"), surprise("acceleration"))
