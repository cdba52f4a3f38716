"""Imported by the process from which `kills` forks its recorders: all that a recorder would load first."""

from importlib import import_module

from aptui.core.live.scene import warming_up

for name in (
    "aptui.cli.main", "aptui.cli.watch", "aptui.core.live.watching", "aptui.core.capture.recording",
    "aptui.core.capture.video", "aptui.core.formats.rigs.files", "aptui.sim.demo_session", "aptui.sim.export",
    "charset_normalizer", "filelock", "scipy.ndimage", "tests.core.live.scenes",
):  # fmt: skip
    import_module(name)
warming_up().join()
