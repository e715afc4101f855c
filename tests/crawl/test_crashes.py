import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_a_kill_at_each_stage_loses_nothing():
    script = Path(__file__).parents[2] / "benchmarks/crashes.py"
    done = subprocess.run([sys.executable, script, "--kills", "5"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
