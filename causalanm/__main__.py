"""The `causalanm` command, also run as `python -m causalanm`."""

import signal

from causalanm.cli.commands import main


def run() -> None:
    # Python's own handler would wait for compiled code and for threads to finish.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    main(prog_name="causalanm")


if __name__ == "__main__":
    run()
