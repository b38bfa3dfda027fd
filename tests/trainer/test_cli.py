import subprocess
import sys

import pytest
from click.testing import CliRunner

from trainer.cli import main


def test_without_its_libraries_it_says_how_to_install_them():
    script = "import sys; sys.modules['pandas'] = None; from trainer.cli import main; main(['demo'])"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr.startswith("Error: pandas is not installed; install Calibrair with its trainer")


@pytest.mark.parametrize(
    ("command", "cure"),
    [
        ("export --data a.csv b.csv", "in quotes, as in --data '*.csv'"),
        ("predict --bundle roof --data a.csv --out b.xlsx", "name it b.csv"),
        ("compare --data a.csv --out b.json", "name it b.csv"),
        ("predict --data a.csv --out b.csv", "name the model with --bundle"),
        ("recalibrate --data a.csv", "name the model with --bundle"),
    ],
)
def test_a_slip_on_the_command_line_gets_its_cure(command, cure):
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert result.exit_code == 2
    assert cure in result.output
