"""A script that runs a command until its own standard input closes.

That happens however the parent ends, so a killed motorpool leaves no server behind.
"""

import os
import subprocess
import sys
import threading

if __name__ == "__main__":
    child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)

    def follow() -> None:
        os.read(0, 1)
        child.terminate()

    threading.Thread(target=follow, daemon=True).start()
    sys.exit(child.wait())
