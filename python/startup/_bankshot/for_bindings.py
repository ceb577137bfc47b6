"""cuda.bindings has the CUDA runtime linked in, and is stripped. Its table of that runtime's functions is public."""

import ctypes
import sys
from typing import Any

from . import stand_in

_set_pointer = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_void_p)(
    ("PyCapsule_SetPointer", ctypes.pythonapi)
)


def adapt_runtime(runtime: Any) -> None:
    """The modules that call those functions are yet to look them up."""
    if not sys.modules["cuda.bindings"].__version__.startswith(
        "13."
    ):  # some of 12's have other parameters under the same names
        return
    for name, capsule in runtime.__pyx_capi__.items():
        if name.startswith("cuda") and (address := stand_in.address_of(name)):
            _set_pointer(capsule, address)
