"""`bankshot run` puts this folder on PYTHONPATH, so every Python that it starts imports this file first."""

import importlib.machinery
import importlib.util
import os
import sys


def _run_hidden_namesake():  # type: ignore[no-untyped-def]  # any Python may come here, however old
    here = os.path.dirname(os.path.realpath(__file__))
    others = [folder for folder in sys.path if os.path.realpath(folder) != here]
    spec = importlib.machinery.PathFinder.find_spec(__name__, others)
    if spec and spec.loader:
        sys.modules[__name__] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


if sys.version_info >= (3, 10) and "BANKSHOT_JOURNAL" in os.environ:  # noqa: UP036
    import _bankshot

    _bankshot.install()
_run_hidden_namesake()  # type: ignore[no-untyped-call]
