import re
import subprocess

from tests.rigs.gateway import GATEWAY


def test_the_demo_corrects_humidity_and_catches_only_the_ageing_unit(tmp_path):
    done = subprocess.run(
        [GATEWAY.with_name("trainer"), "demo"], cwd=tmp_path, capture_output=True, text=True, timeout=600
    )
    assert (done.returncode, done.stderr) == (0, "")
    raw, calibrated = re.search(r"usual air: ([\d.]+) µg/m³ raw, ([\d.]+) calibrated", done.stdout).groups()
    assert float(calibrated) < float(raw) / 3
    assert "Units to visit: 1 of 8\n  1. demo/unit-06 reads" in done.stdout
    assert "unit-06 was flagged as drifting" in done.stdout
    assert "smoke included: 0 in" in done.stdout
    assert "SIMULATED" in done.stdout
    assert not list(tmp_path.iterdir())
