"""Published humidity corrections for Plantower particle sensors, which need no co-location."""

from typing import Annotated, Any, ClassVar, Literal

from voluptuous import Range

from gateway.core.manifest import Interval
from trainer.backend import keras
from trainer.models.family import Family, Shape
from trainer.models.growth import HIGHEST_HUMIDITY, growth_factor
from trainer.models.ranges import Lookback

ops = keras.ops

SIGNAL_SCALE = 10.0
"""Of the signal and of the value, in µg/m³."""
HUMIDITY_CENTRE, HUMIDITY_SCALE = 50.0, 20.0
"""In percent. The centre stands in for a missing humidity."""


class Published(Family):
    """A fixed formula of the particle signal and relative humidity."""

    citation: ClassVar[str]
    signal: ClassVar[str] = "pm25"
    needs: ClassVar[str] = "the sensor's atmospheric (ATM) PM2.5"
    highest_signal: ClassVar[float] = 500
    highest_humidity: ClassVar[float] = 100
    interval: ClassVar[Interval] = Interval(base=3, relative=0.3, distance=2, missing=0.5)
    """Assumed, not measured: Barkjohn's daily RMSE of 3 µg/m³, and the US EPA's target of 30%."""

    lookback: Lookback = 1
    linear_path: bool = False

    def formula(self, pm: Any, humidity: Any) -> Any:
        """Correct a signal in µg/m³, given the humidity in percent."""
        raise NotImplementedError

    def build(self, shape: Shape) -> keras.Model:
        """Wrap the formula in the scaling that every model has."""
        patches = keras.Input(shape)
        pm, humidity = patches[:, -1, :1] * SIGNAL_SCALE, patches[:, -1, 1:] * HUMIDITY_SCALE + HUMIDITY_CENTRE
        return keras.Model(patches, self.formula(pm, ops.clip(humidity, 0.0, self.highest_humidity)) / SIGNAL_SCALE)


class Barkjohn(Published):
    """The US-wide PurpleAir correction."""

    citation: ClassVar[str] = "Barkjohn et al. 2021, doi:10.5194/amt-14-4617-2021"
    signal: ClassVar[str] = "pm25_cf1"
    needs: ClassVar[str] = "the sensor's CF=1 PM2.5"

    kind: Literal["barkjohn-2021"] = "barkjohn-2021"

    def formula(self, pm: Any, humidity: Any) -> Any:
        """Apply the line."""
        return _line(0.524, pm, humidity)


class EpaSmoke(Published):
    """The US EPA's extension to smoke: two lines and a parabola, with a blend between each pair."""

    citation: ClassVar[str] = "US EPA five-piece PurpleAir equation, as in AirGradient's firmware"
    highest_signal: ClassVar[float] = 1000

    kind: Literal["epa-smoke"] = "epa-smoke"

    def formula(self, pm: Any, humidity: Any) -> Any:
        """Apply the five pieces."""
        steeper, curved = ops.clip((pm - 30) / 20, 0.0, 1.0), ops.clip((pm - 210) / 50, 0.0, 1.0)
        line = _line(0.524 + (0.786 - 0.524) * steeper, pm, humidity)
        return line + curved * (2.966 + 0.69 * pm + 0.000884 * pm * pm - line)


class KappaKohler(Published):
    """Divides out the water that particles take up. It corrects no error of gain, hence the wider interval."""

    citation: ClassVar[str] = "kappa-Köhler growth, after Crilley et al. 2018, AMT 11:709"
    highest_humidity: ClassVar[float] = HIGHEST_HUMIDITY
    interval: ClassVar[Interval] = Interval(base=4, relative=0.5, distance=2, missing=0.5)

    kind: Literal["kappa-kohler"] = "kappa-kohler"
    kappa: Annotated[float, Range(0, 1.5, min_included=False)] = 0.4

    def formula(self, pm: Any, humidity: Any) -> Any:
        """Return the dry mass."""
        return pm / growth_factor(self.kappa, humidity)


def _line(slope: Any, pm: Any, humidity: Any) -> Any:
    return slope * pm - 0.0862 * humidity + 5.75
