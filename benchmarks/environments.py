"""The peers, each installed on first use in an environment of its own under `.peers`."""

import json
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

HERE = Path(__file__).parent

FROM_PYPI = {
    "desbordante": ["desbordante", "pandas"],
    "khiops": ["khiops", "pandas", "scikit-learn"],
    "lightgbm": ["lightgbm", "scikit-learn"],
    "numpy": ["numpy"],
    "optbinning": ["optbinning"],
    "scikit-rough": ["scikit-rough", "scikit-learn<1.7"],
}
FROM_CONDA_FORGE = {"praznik": ["r-base", "r-praznik"]}


@cache
def interpreter(peer):
    """The program that runs a peer's scripts, or None if the peer cannot be installed."""
    folder = HERE / ".peers" / peer
    if peer in FROM_PYPI:
        program = folder / "bin" / "python"
        commands = [
            [sys.executable, "-m", "venv", folder],
            [program, "-m", "pip", "install", "--quiet", *FROM_PYPI[peer]],
        ]
    else:
        program = folder / "bin" / "Rscript"
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", folder]
        commands = [[*create, "--channel", "conda-forge", *FROM_CONDA_FORGE[peer]]]
    try:
        for command in [] if program.exists() else commands:
            subprocess.run(command, check=True, stdout=sys.stderr)
    except (OSError, subprocess.CalledProcessError) as error:
        shutil.rmtree(folder, ignore_errors=True)
        print(f"{peer} is not run, because it could not be installed: {error}", file=sys.stderr)
        return None
    return program


def run_peer(peer, script, *arguments):
    """The JSON that a script in `peers` prints last, or None if its peer is not installed."""
    if (program := interpreter(peer)) is None:
        return None
    environment = os.environ | {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"}
    command = [program, HERE / "peers" / script, *map(str, arguments)]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=environment).stdout
    return json.loads(printed.splitlines()[-1])
