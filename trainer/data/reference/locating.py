"""Find and read the reference: in the sensor's rows, in a column for each site, or in files of its own."""

from collections.abc import Mapping, Sequence

from gateway.core.errors import UserError
from gateway.core.manifest import Manifest
from gateway.core.units import known_unit, standard_unit
from trainer.data.files.sources import Source, as_published, open_sources
from trainer.data.ledger import Ledger, listed
from trainer.data.readings.devices import read_tracks, require_values
from trainer.data.readings.inputs import quantity_in, reference_column, require
from trainer.data.readings.measurements import Field
from trainer.data.readings.tracks import Track
from trainer.data.reference.pairing import already_paired
from trainer.data.settings import ONE_DEVICE, SITE, Training
from trainer.data.text.headers import folded
from trainer.data.text.zones import stated_zone


class ReferenceReader:
    """Locates the reference at once, so that a mistake shows before the sensor's files are read."""

    def __init__(self, training: Training, sources: Sequence[Source], signal: Field, bundle: Manifest | None) -> None:
        self._signal, settings = signal, training.reference
        self.ledger = Ledger("reference row")
        self.sources = open_sources(settings) if settings.data else sources
        if settings.data:
            training = training.replace(reference=as_published(settings, self.sources))
        self.training = training
        """With what the reference's publisher implies."""
        self.in_rows = not settings.data and SITE not in (settings.column or "")
        """Whether it is read along with the inputs."""

        sheets = [source.sheet for source in self.sources]
        quantity = training.quantity
        column = reference_column(training, sheets, quantity or signal.quantity)
        if not settings.column and folded(column) != "reference":
            self.ledger.remark(f"Took {column} as the reference; {settings.cure('column')} names another column.")
        if bundle:
            unit = bundle.target.unit
        else:
            quantity = quantity or quantity_in(column) or signal.quantity
            unit = training.unit and (known_unit(training.unit) or training.unit)
        self._unit_is_given = bool(unit)
        self.field = Field(
            "reference",
            settings.replace(column=column),
            quantity,
            unit or standard_unit(quantity or ""),
            firm=bool(unit),
            missing=training.missing + settings.missing,
        )
        require(self.field, sheets)

    def read(self, tracks: Mapping[str, Track], cadence: float, ledger: Ledger) -> dict[str, Track] | None:
        """Return each device's reference, or None if the user has already put it beside each reading."""
        training, found = self.training, tracks if self.in_rows else self._read_sites()
        require_values(found, "reference", ledger if self.in_rows else self.ledger)
        self._require_plain_unit()
        if self.in_rows and (training.step or 0) <= cadence and already_paired(tracks, self._signal.name, training):
            return None
        references = {name: track.only("reference") for name, track in found.items()}
        if self.in_rows:
            return references
        return {device: references[site] for device, site in self._sites_of([*tracks], [*references]).items()}

    def _read_sites(self) -> dict[str, Track]:
        training, settings = self.training, self.training.reference
        if not settings.data:
            return read_tracks(self.sources, training, [self.field], ONE_DEVICE, self.ledger)
        if not (settings.timezone or stated_zone(self.sources[0].sheet.title)):
            settings = settings.replace(timezone=training.timezone)
        return read_tracks(self.sources, settings, [self.field], settings.site, self.ledger)

    def _require_plain_unit(self) -> None:
        """Stop where the reference may be in the standard unit, but as well in the other one that the signal is in."""
        signal, field = self._signal, self.field
        converted = signal.quantity == field.quantity and signal.stated not in (None, signal.unit)
        if converted and not (field.stated or self._unit_is_given):
            raise UserError(
                f"{signal.name} is given in {signal.stated}, and the reference in no unit; "
                f"set {field.setting} to {signal.stated} or {field.unit}"
            )

    def _sites_of(self, devices: list[str], sites: list[str]) -> dict[str, str]:
        """Find each device's site: the one it is said to be beside, or its namesake, or the only one."""
        settings, known = self.training.reference, {folded(site): site for site in sites}
        beside = {folded(device): site for device, site in settings.beside.items()}
        if unknown := [site for site in beside.values() if folded(site) not in known]:
            raise UserError(f"`reference.beside` names {unknown[0]}, but the sites are {listed(sites, 20)}")
        if len(sites) == 1 and not beside:
            return dict.fromkeys(devices, sites[0])
        wanted = {device: folded(beside.get(folded(device), device)) for device in devices}
        found = {device: known[site] for device, site in wanted.items() if site in known}
        if not found:
            raise UserError(
                f"the reference has the sites {listed(sites, 20)}; say which each of {listed(devices)} stood beside "
                f"in `reference.beside`, or keep one with {settings.cure('where')}"
            )
        if lacking := [device for device in devices if device not in found]:
            self.ledger.remark(f"`reference.beside` gives no site for {listed(lacking)}, whose rows have no reference.")
        return found
