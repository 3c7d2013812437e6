"""Stops Python before it can run a package's build, outside the sandbox.

A .pth file imports this module while Python starts. uv starts Python in its own
working folder to inspect it, and that is allowed. To build, uv starts Python in the
unpacked source. This module then records that folder and ends the process.
"""

import os
import sys

allowed = False
try:
    allowed = os.path.samefile(os.getcwd(), os.path.dirname(sys.prefix))
    if not allowed:
        with open(os.path.join(sys.prefix, "refused"), "ab") as refused:
            refused.write(os.getcwdb() + b"\0")
finally:
    # Python ignores an exception in a .pth file, so an error must end the process too.
    if not allowed:
        os._exit(1)
