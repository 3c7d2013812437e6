"""Imports a project's programs, to collect their bytecode. It runs only in the sandbox.

Usage: PROJECT MODULE, where MODULE may be empty.

Each file of bytecode that Python would save is written to standard output instead,
as a member of a tar archive.
"""

import contextlib
import importlib
import importlib.machinery
import importlib.metadata
import os
import signal
import sys
import tarfile

# Importing a module may start the server, which then waits for a client.
IDLE_SECONDS = 5


def modules_to_import(project: str, module: str) -> "list[str]":
    distribution = importlib.metadata.distribution(project)
    names = [point.value.partition(":")[0].strip() for point in distribution.entry_points if point.group == "console_scripts"]
    # Many programs import their server module only once they are running.
    names += [".".join(file.with_suffix("").parts) for file in distribution.files or [] if file.name == "server.py"]
    return [module, module + ".__main__", *names] if module else names


def main(project: str, module: str) -> None:
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What the modules print must stay out of the archive.

    def send(_loader: object, path: str, data: bytes, **_options: object) -> None:
        signal.alarm(IDLE_SECONDS)
        if path.startswith(sys.prefix + os.sep):
            member = tarfile.TarInfo(os.path.relpath(path, sys.prefix))
            member.size = len(data)
            output.write(member.tobuf() + data + bytes(-len(data) % tarfile.BLOCKSIZE))
            output.flush()

    importlib.machinery.SourceFileLoader.set_data = send  # ty: ignore[invalid-assignment]
    names = modules_to_import(project, module)
    del sys.argv[1:]
    for name in names:
        signal.alarm(IDLE_SECONDS)
        with contextlib.suppress(BaseException):
            importlib.import_module(name)
    os._exit(0)  # Threads that the modules started must not keep the process alive.


main(*sys.argv[1:])
