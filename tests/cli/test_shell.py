import json
import subprocess
import sys

import numpy as np

from evalcore.terminal.shell import print_json, progress_bar, say


def test_the_help_lists_every_promised_command(cli):
    listed = {line.strip("│ ").split(" ")[0] for line in cli("--help").out.splitlines()}
    assert {"app", "inspect", "split", "train", "stability", "compare", "study"} <= listed


def test_json_is_strict(capsys):
    print_json({"value": np.float32(0.5), "low": float("nan"), "vector": np.array([1.0, np.inf])})
    assert json.loads(capsys.readouterr().out) == {"value": 0.5, "low": None, "vector": [1.0, None]}


def test_a_files_control_characters_never_reach_the_terminal(capsys):
    say("name\x1b[2J\nnext")
    assert capsys.readouterr().out == "name\\x1b[2J\nnext\n"


def test_progress_in_a_pipe_is_a_few_lines_on_standard_error(capsys):
    with progress_bar() as progress:
        for step in range(1000):
            progress(step / 1000, "working")
    out, err = capsys.readouterr()
    assert (out, len(err.splitlines())) == ("", 10)


def test_numpy_loads_only_after_main_has_set_up_its_threads():
    code = "import sys, evalcore.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
