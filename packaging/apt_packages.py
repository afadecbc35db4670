"""Installs Debian packages for the set-up scripts beside it."""

import os
import shutil
import subprocess


def install(packages: list[str], purpose: str) -> bool:
    """Says what it does, or what to do by hand. Returns whether they were installed."""
    names = " ".join(packages)
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    if not all(map(shutil.which, [*sudo, "apt-get"])):
        print(
            f"{purpose} needs what Debian calls: {names}. Install that with your "
            "system's package manager."
        )
        return False
    print(f"{purpose} needs {names}. Installing with apt-get…", flush=True)
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    subprocess.run([*apt, "update"], check=False)
    return (
        subprocess.run(
            [*apt, "install", "-y", "--no-install-recommends", *packages], check=False
        ).returncode
        == 0
    )
