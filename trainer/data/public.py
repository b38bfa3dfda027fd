"""Public co-location data sets, each pinned to a commit and to the hashes of its files."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from gateway.core.errors import UnavailableError, UserError

TIMEOUT = 30


class DataSet(NamedTuple):
    """Where a data set is, and whose it is."""

    about: str
    credit: str
    terms: str
    repository: str
    commit: str
    folder: str
    files: dict[str, str]
    """The SHA-256 of each file."""

    @property
    def url(self) -> str:
        """The address of the folder that holds the files."""
        return f"https://raw.githubusercontent.com/{self.repository}/{self.commit}/{self.folder}"


DATA_SETS = {
    "delhi": DataSet(
        "Alphasense O3 and NO2 cells, every minute, in two seasons",
        "Sahu et al. 2021",
        "MIT licence",
        "purushottamkar/aqi-satvam",
        "4193226b9f11f5f89f1386dd22d60be9fce2c83d",
        "data",
        {
            "DD1(Jun).csv": "bcb43807bcb5c646296f0a90bb11977c1abf6f37aaf4fba04f977aaea333b946",
            "DD1(Oct).csv": "a62da5431cd3953512b0ba0b88ef58d7a3e5fad380b77ae323b65c0e62efdd03",
        },
    ),
    "denver": DataSet(
        "Canary-S PM2.5 sensors at five sites, hourly",
        "Considine et al. 2021, with data from Denver's Department of Public Health and Environment",
        "MIT licence",
        "EllenConsidine/Love_My_Air",
        "0a6f1bfb29bd8a36fd0f54c641d73a732b3030e2",
        "R/Data",
        {
            "Raw_collocated_data.csv": "d871c1d06588b20f5cd831dacaab7172035dcb4532f03d8cc0fc65a5ed8139d2",
            "Cleaned_test_data.csv": "7f5d1a0c966fe5c42f5040d3dace663ea80a6f4b0a1a3e11b9de8d150a2fcfe3",
            "test-set.csv": "c3ec1afc9ce2da443399abfed20574c8d20cb375ef1ff23cb4235c4d2c8f84a2",
            "test-set_Nov-Dec.csv": "34d9a2a1968c99a93395b08fbeb15c6dbe9b720fe9e6a2735e462d2f2452d1f6",
        },
    ),
    "epa": DataSet(
        "Three units of a fictitious sensor, every minute, and an hourly AirNowTech export",
        "US EPA, the example data of sensortoolkit",
        "MIT licence. The sensor is fictitious, so the data supports no claim about accuracy",
        "USEPA/sensortoolkit",
        "1e890561f1016f0f2e977118561816a4aaa2f506",
        "example_datasets",
        {
            "airnowtech_example_reference_data.csv": "6d1a703da1584c41c459e33aaed69eb067fe77b3a98781dbc4552947c5693c70",
            "toco_toucan_RT01_raw.csv": "b220d053baf7efae26f264f49e30e68a1076540c9cbe5e5eb05b99e875c28ba7",
            "toco_toucan_RT02_raw.csv": "1c9b4c41c6b8afbf7bdf37e8b92bb79bc594a2b0a38e5a678e292025f7cc9ff7",
            "toco_toucan_RT03_raw.csv": "9a70a28706066bf33f93b572a0cda27aaea97ff06bc79a5ed4f8cb8e1c6d37ae",
        },
    ),
    "uci": DataSet(
        "Five metal-oxide sensors in one box, hourly, for 13 months",
        "De Vito et al. 2008; UCI Machine Learning Repository, data set 360 (from a third party's copy)",
        "For research only",
        "A-Ariyanto/COMP9417-group-project",
        "bcfe4941ee0e52a6700ad2fc7b995759c8623436",
        "data/original",
        {
            "AirQualityUCI.csv": "13277ae5d8581e80b7be09d47c7d3d06fe9b8e957078f2cf6e859f955e62f996",
            "AirQualityUCI.xlsx": "c92d102bb35cd4c0b42c0b6a1336c4065ccdca7069f80a6890ee1b7e3124bd5d",
        },
    ),
}


def fetch_files(name: str, out: Path, source: str | None = None) -> Iterator[Path]:
    """Put a set's files in a folder, yielding each once its hash is right. A file that is already there stays.

    `source` is an address or a folder that holds the files. A folder may also hold them under the set's name.
    """
    import pooch

    pooch.get_logger().setLevel("WARNING")
    data_set = DATA_SETS[name]
    source = source or data_set.url
    remote = source.startswith(("http://", "https://"))
    folder = Path(source, name) if not remote and Path(source, name).is_dir() else Path(source)
    for file, sha256 in data_set.files.items():
        if (out / file).exists() and pooch.file_hash(out / file) != sha256:
            raise UserError(f"{out / file} differs from the published file; move it away, or give another --out")
        origin = f"{source.rstrip('/')}/{quote(file)}" if remote else str(folder / file)
        if not (remote or Path(origin).is_file() or (out / file).exists()):
            raise UserError(f"{folder} has no {file}; give --source the folder that holds the {name} files")
        try:
            download = pooch.HTTPDownloader(timeout=TIMEOUT) if remote else _copy
            pooch.retrieve(origin, f"sha256:{sha256}", file, out, downloader=download)
        except OSError as error:
            if not remote or error.filename:
                raise
            status = getattr(getattr(error, "response", None), "status_code", None)
            cause = f"HTTP {status}" if status else "no connection"
            raise UnavailableError(f"cannot download {origin} ({cause}); try later, or give --source") from None
        except ValueError:
            raise UserError(
                f"{origin} is not the published file (its SHA-256 differs); give another --source"
            ) from None
        yield out / file


def _copy(origin: str, draft: str, _store: object) -> None:
    shutil.copyfile(origin, draft)
