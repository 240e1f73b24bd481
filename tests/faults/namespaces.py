import shutil
import subprocess

import pytest


def needs(*unshare):
    """Skips a test where Linux's namespaces cannot be had."""
    works = (
        shutil.which("unshare") and not subprocess.run([*unshare], capture_output=True).returncode
    )
    return pytest.mark.skipif(not works, reason=f"`{' '.join(unshare)}` does not work here")
