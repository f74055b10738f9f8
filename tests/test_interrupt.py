import signal
import subprocess
import sys
import time

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

PYTHON = """
import signal
import causalanm
# A job started in the background inherits the setting to ignore Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)
weather = causalanm.datasets.load_weather()
causalanm.dhsic_test(weather)
print(flush=True)
causalanm.dhsic_test(weather, n_resamples=3_000_000)
"""


def test_a_python_call_stops():
    run = subprocess.Popen(
        [sys.executable, "-c", PYTHON], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    run.stdout.readline()
    time.sleep(0.5)
    run.send_signal(signal.SIGINT)
    assert b"KeyboardInterrupt" in run.communicate(timeout=30)[1]


def test_a_command_stops_quietly_and_leaves_no_file(tmp_path):
    words = ["rank", "example:weather", "--n-resamples=1000000", "--plot=out.png"]
    run = subprocess.Popen(
        [sys.executable, "-m", "causalanm", *words], cwd=tmp_path, stderr=subprocess.PIPE
    )
    time.sleep(3)
    run.send_signal(signal.SIGINT)
    assert (run.communicate(timeout=30)[1], run.returncode) == (b"", -signal.SIGINT)
    assert not list(tmp_path.iterdir())
