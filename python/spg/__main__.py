"""The `spg` command."""

import os
import signal
import sys

from spg import _native, _setup


def main() -> int:
    # The command deals with Ctrl-C by itself.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    arguments = sys.argv[1:]
    if arguments[:1] == ["setup"]:
        _setup.ask_for_libclang()
        # It downloads with pip, which may be only in this environment.
        os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", os.defpath)])
    host = [sys.executable, *sys.orig_argv[1 : len(sys.orig_argv) - len(arguments)]]
    return _native.run_command(host, arguments)


if __name__ == "__main__":
    sys.exit(main())
