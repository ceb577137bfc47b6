"""CUTLASS's CuTe DSL, through the settings that it documents."""

import functools
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from . import stand_in


def adapt_settings(settings: Any) -> None:
    """Its shared runtime has CUDA's linked in and is stripped. It also comes as an archive, which leaves CUDA's out."""
    folder = stand_in.scratch_folder()
    shipped = Path(settings._get_libs_cand(settings.__file__).split(os.pathsep)[0])
    archive, runtime = shipped.with_name("libcuda_dialect_runtime_static.a"), Path(folder, shipped.name)
    link = ["gcc", "-shared", "-Wl,--whole-archive", str(archive), "-Wl,--no-whole-archive", "-o", str(runtime)]
    if not archive.exists() or not shutil.which("gcc") or subprocess.run(link, check=False).returncode != 0:
        stand_in.note("The CuTe DSL cannot launch: its runtime has to be linked again, from its archive and by gcc")
        return
    os.environ["CUTE_DSL_LIBS"] = str(runtime)
    os.environ["CUTE_DSL_LINEINFO"] = "1"
    os.environ["CUTE_DSL_KEEP"] = ",".join(filter(None, [os.environ.get("CUTE_DSL_KEEP"), "ptx", "cubin"]))
    os.environ.setdefault("CUTE_DSL_DUMP_DIR", folder)


def adapt_names(dsl: Any) -> None:
    """A mark tells the report where a kernel's own name ends."""
    mangle = dsl.BaseDSL.mangle_name
    dsl.BaseDSL.mangle_name = lambda own, name, *arguments: mangle(own, f"{name}__of_", *arguments)


def adapt_artifacts(executor: Any) -> None:
    read = executor.JitFunctionArtifacts.__post_init__

    @functools.wraps(read)
    def read_and_keep(artifacts: Any) -> None:
        read(artifacts)
        if isinstance(artifacts.CUBIN, bytes) and artifacts.PTX:
            stand_in.keep_ptx(artifacts.CUBIN, artifacts.PTX)

    executor.JitFunctionArtifacts.__post_init__ = read_and_keep
