from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from gateway.core.errors import UserError
from gateway.yamlfile import read_yaml
from trainer.commands.data_options import data_options
from trainer.data.config import find_sensor
from trainer.data.public import DATA_SETS
from trainer.data.settings import FLAGS

EXAMPLES = sorted(Path(__file__).parents[3].glob("examples/*.yaml"))
CONFIG = """
mqtt: {host: broker}
sensors:
  roof:
    topic: roof/{device}
    training: {data: a.csv, timezone: UTC+1, reference: {data: ref.csv, column: PM}}
"""


@click.command()
@data_options
def probe(request):
    click.get_current_context().obj.append(request)


def request(*flags):
    found = []
    CliRunner().invoke(probe, flags, obj=found, catch_exceptions=False)
    return found[0]


@pytest.fixture
def config(tmp_path):
    (tmp_path / "config.yaml").write_text(CONFIG)
    return tmp_path / "config.yaml"


def test_flags_lie_over_the_config_whose_paths_are_beside_it(config):
    flags = "--input temperature=T:degF --where Valid=1 --where Valid=2 --reference-shift -1h --data b.csv"
    sensor = request("--config", str(config), *flags.split()).sensor
    training, reference = sensor.training, sensor.training.reference
    assert (sensor.name, sensor.bundle) == ("roof", config.parent / "models/roof")
    assert (training.data, training.timezone, training.where) == ((Path("b.csv"),), "UTC+1", {"Valid": ("1", "2")})
    assert (training.inputs["temperature"].column, training.inputs["temperature"].unit) == ("T", "degF")
    assert (reference.data, reference.column, reference.shift) == ((config.parent / "ref.csv",), "PM", -3600)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("timezone", "timzone", r"sensors\.roof\.training\.timzone: unknown key"),
        ("UTC+1", "Mars", "unknown time zone"),
        ("data: ref.csv", "sheet: A", "describes the reference's own files"),
        ("column: PM", "shift: soon", "must be a duration"),
        ("data: a.csv", "model: cnn", "names no data"),
    ],
)
def test_a_mistake_names_its_key(config, old, new, message):
    config.write_text(CONFIG.replace(old, new))
    with pytest.raises(UserError, match=message):
        request("--config", str(config)).load()


def test_data_is_only_missed_when_it_is_loaded(config):
    asked = request("--config", str(config), "--sensor", "other")
    assert not asked.sensor.training.data
    with pytest.raises(UserError, match=r"no data for other; .* has the sensors roof"):
        asked.load()


def test_messages_name_only_flags_that_exist():
    assert set(FLAGS.values()) <= {flag for option in probe.params for flag in option.opts}


@pytest.mark.parametrize("name", [*DATA_SETS, "ispra"])
def test_each_data_set_has_a_valid_example(name):
    [path] = [path for path in EXAMPLES if path.stem == name]
    for sensor in read_yaml(path)["sensors"]:
        training = find_sensor(sensor, path, {}).training
        for data in (*training.data, *training.reference.data):
            assert data.parent.name == name
            glob = data.name.replace("{device}", "*")
            assert name == "ispra" or any(Path(file).match(glob) for file in DATA_SETS[name].files)
