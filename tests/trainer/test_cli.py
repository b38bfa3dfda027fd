import subprocess
import sys


def test_without_its_libraries_it_says_how_to_install_them():
    script = "import sys; sys.modules['pandas'] = None; from trainer.cli import main; main(['demo'])"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr.startswith("Error: pandas is not installed; install Calibrair with its trainer")
