"""Makes certifi name the stand-in's certificate. It runs only in the sealed sandbox.

Python imports this module at start, because its folder is first on PYTHONPATH.
A client that asks certifi for its authorities ignores SSL_CERT_FILE.
"""

import contextlib
import importlib
import os
import sys

FOLDER = os.path.dirname(__file__)
AUTHORITY = os.path.join(FOLDER, "authority.pem")

# This module hides any other of the same name, so that one is imported in its place.
sys.path.remove(FOLDER)
this_module = sys.modules.pop(__name__)
with contextlib.suppress(ImportError):
    importlib.import_module(__name__)
sys.modules.setdefault(__name__, this_module)

with contextlib.suppress(ImportError):
    for name in ("certifi", "certifi.core"):
        vars(importlib.import_module(name))["where"] = lambda: AUTHORITY
