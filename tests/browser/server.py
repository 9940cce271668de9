"""ts-view, for as long as a check needs it."""
import contextlib
import subprocess


@contextlib.contextmanager
def served(log, folder=None, options=()):
    """Gives the address of ts-view, and its process."""
    command = ["ts-view", "--no-open", *options, "--", log]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip(), server
        finally:
            server.terminate()
