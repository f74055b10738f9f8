"""The `causalanm` command, also run as `python -m causalanm`."""

import atexit
import gc
import signal

from causalanm.cli.commands import main


def run() -> None:
    # Python's own handler would wait for compiled code and for threads to finish.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Searching the libraries' objects for cycles, while importing and on exit, frees nothing.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    main(prog_name="causalanm")


if __name__ == "__main__":
    run()
