"""Builds a wheel as PEP 517 describes. It runs only in the sandbox.

Usage: STEP SOURCE BACKEND [BACKEND_PATH...]

The result is a tar archive on standard output. It holds the wheel, unless STEP is
"ask" and the backend wants more packages. Then it holds a list of those.
"""

import functools
import importlib
import os
import shutil
import sys
import tarfile


def main(step: str, source: str, backend_name: str, *backend_path: str) -> None:
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What the build prints must stay out of the archive.
    results = os.path.abspath("results")
    os.mkdir(results)
    # The source is read-only, and builds write beside it.
    os.chdir(shutil.copytree(source, os.path.abspath("source"), symlinks=True))
    sys.path[:0] = [os.path.abspath(folder) for folder in backend_path]
    module, _, attributes = backend_name.partition(":")
    backend = functools.reduce(getattr, filter(None, attributes.split(".")), importlib.import_module(module))

    wanted: list[str] = []
    if step == "ask" and hasattr(backend, "get_requires_for_build_wheel"):
        wanted = backend.get_requires_for_build_wheel()
    if wanted:
        name = "requirements.txt"
        with open(os.path.join(results, name), "w", encoding="utf-8") as listing:
            listing.write("\n".join(wanted))
    else:
        name = backend.build_wheel(results)
    with output, tarfile.open(fileobj=output, mode="w|") as archive:
        archive.add(os.path.join(results, name), name)


main(*sys.argv[1:])
