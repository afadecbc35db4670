"""Previews and applies a bundle of sources and targets that another environment has packed."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property

from msgspec.structs import replace

from admin_gui.actions.environments import own_values, package_copies
from admin_gui.actions.environments.promotion_plan import PlannedEntry, PromotionPlan
from admin_gui.actions.packages import registering
from admin_gui.actions.settings import undelivered
from admin_gui.actions.settings.editing import store
from admin_gui.actions.versions import comparing, snapshots
from admin_gui.actions.versions.agreed_change import editing_as_agreed
from admin_gui.actions.versions.snapshots import FilesSnapshot
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment.change import Change, ChangedMeanwhile
from admin_gui.model.comparison import ComparedSide
from admin_gui.model.consent import NO_CONSENT, Consent, ConsentNeeded, Question
from admin_gui.model.differences import TYPE_KEY, WHOLE_ENTRY_KEY, Difference
from admin_gui.model.entries import Entry
from admin_gui.model.hosts import local_path
from admin_gui.model.packages import BUILTIN, Package, PackageForm, Scan
from admin_gui.model.references import Verbatim, map_texts, secret_names, secret_reference
from admin_gui.model.transfers import Bundle, BundledPackage, Promoted, PromotionPreview
from admin_gui.packages import trust
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Stored

#: To leave out a difference with one of these keys is to leave out its whole entry.
_IDENTITY_KEYS = (WHOLE_ENTRY_KEY, TYPE_KEY)


def preview(destination: LoadedEnvironment, bundle: Bundle) -> PromotionPreview:
    """Returns what a bundle would change, with the token that agrees to it."""
    plan = PromotionPlan(destination, bundle)
    token = ""
    try:
        _require_consent(plan, plan.differences, NO_CONSENT)
    except ConsentNeeded as needed:
        token = needed.tokens[0]
    return PromotionPreview(destination.name, plan.differences, plan.warnings, token)


def promote(
    destination: LoadedEnvironment,
    bundle: Bundle,
    left_out: Collection[Difference] = (),
    consent: Consent = NO_CONSENT,
) -> Promoted:
    """Applies a bundle but for the differences that are left out, once the user has agreed."""
    plan = PromotionPlan(destination, bundle)
    identities = {each.identity for each in left_out}
    chosen = [each for each in plan.differences if each.identity not in identities]
    _require_consent(plan, chosen, consent)
    retyped = [
        destination.environment.source_or_target(planned.promoted.name)
        for planned in plan.entries
        if any(each.key == TYPE_KEY and each in chosen for each in planned.differences)
    ]
    undelivered.before_changing_types(destination, retyped, consent)
    names = ", ".join(entry.name for entry in bundle.entries)
    summary = f"Promote {names} from {bundle.settings.name}"
    with editing_as_agreed(plan.destination, summary, consent) as (change, loaded):
        promotion = _Promotion(plan, set(chosen), change, loaded)
        promotion.register_packages()
        for entry in plan.entries:
            promotion.store_entry(entry)
    afterwards = snapshots.current(LoadedEnvironment.load(destination.folder))
    withheld = afterwards.loaded.view.withheld_packages
    held = [package.title for package in withheld if package in promotion.packages.values()]
    return Promoted(held, _secrets_to_enter(bundle, afterwards))


def _secrets_to_enter(bundle: Bundle, destination: FilesSnapshot) -> list[str]:
    """Names the secrets that the promoted entries have in their origin, and lack here."""
    entered = destination.secrets | dict.fromkeys(destination.plain_secrets, "")
    found = []
    for promoted in bundle.settings.entries:
        entry = destination.loaded.environment.find(promoted.name)
        if entry is None:
            continue
        labels = own_values.lacking_secrets(
            bundle.settings.parameters(promoted),
            ComparedSide(promoted.settings, bundle.settings.secrets),
            ComparedSide(destination.settings(entry), entered),
        )
        found += [f"{entry.name}: {label}" for label in labels]
    return found


def _require_consent(plan: PromotionPlan, chosen: list[Difference], consent: Consent) -> None:
    """Asks before a promotion.

    A yes to all of a bundle covers any part of it, so `chosen` is no part of the basis.
    """
    loaded = plan.destination.loaded
    contents = [
        package_copies.folder_name(each.package.title, each.files) for each in plan.bundle.packages
    ]
    basis = (loaded.folder, plan.destination.state(), plan.differences, contents)
    consent.require(Question(f"This changes {loaded.name}.", ["Promote"], chosen), basis)


class _Promotion:
    """Makes the chosen changes of a plan, under the destination's lock."""

    def __init__(
        self,
        plan: PromotionPlan,
        chosen: set[Difference],
        change: Change,
        loaded: LoadedEnvironment,
    ) -> None:
        self._plan = plan
        self._chosen = chosen
        self._change = change
        #: The destination with the edits so far.
        self._loaded = loaded
        #: For each package of the bundle, the destination's. None if it has none, and gets none.
        self.packages: dict[Package, Package | None] = {BUILTIN: BUILTIN}

    def register_packages(self) -> None:
        """Copies each chosen package, and registers it in the place of its former version."""
        for planned in self._plan.packages:
            self.packages[planned.bundled.package] = planned.replaced
            if planned.difference not in self._chosen:
                continue
            package = self._copied(planned.bundled)
            self.packages[planned.bundled.package] = package
            if planned.is_held:
                self._describe(package, planned.bundled)
            registering.add_package(
                self._change, self._loaded, package, planned.replaced, is_held=planned.is_held
            )
            self._loaded = self._loaded.following(self._change.now()).scanned()

    def _copied(self, bundled: BundledPackage) -> Package:
        if not bundled.files:
            return bundled.package
        title = bundled.package.title
        folder = self._loaded.folder / package_copies.folder_name(title, bundled.files)
        package_copies.write(bundled.files, folder)
        return self._loaded.package(PackageForm.PATH, str(folder / title))

    def _describe(self, package: Package, bundled: BundledPackage) -> None:
        """Takes the origin's word for a package's types, since a scan would run its code."""
        if not trust.code_of(self._loaded.environment, package):
            raise AdminError(f"{package.title} has no code that could be accepted.")
        types = [replace(found, package=package) for found in bundled.types]
        scan = Scan(package, types, version=bundled.version.version)
        self._loaded = self._loaded.describing(scan)

    def store_entry(self, planned: PlannedEntry) -> None:
        """Adds or edits one source or target, unless all of it is left out or is the same."""
        if not planned.differences and not planned.placeholders:
            return
        keys = []
        for difference in planned.differences:
            if difference.key in _IDENTITY_KEYS:
                if difference not in self._chosen:
                    return
            elif difference in self._chosen:
                keys.append(difference.key)
        entry = self._store_identity(planned)
        edits = {key: self._value_to_store(planned, key) for key in keys}
        parameters = self._loaded.view.parameters(entry)
        for key, stored in planned.placeholders.items():
            if key in parameters:
                edits[key] = stored
        store(self._change, self._loaded, entry, edits)

    def _store_identity(self, planned: PlannedEntry) -> Entry:
        """Gives the entry its type, adding it disabled if it is new."""
        name = planned.promoted.name
        package = self.packages[planned.bundled.package]
        if package is None:
            raise AdminError(
                f"{name} needs {planned.bundled.package.title}. "
                "Promote the package too, or leave both out."
            )
        attributes = {
            "type": planned.promoted.type_name,
            "class": planned.bundled.class_name,
            "package": self._loaded.stored_location(package),
        }
        if self._loaded.environment.find(name) is None:
            self._change.document.add(Entry(planned.promoted.kind, name))
            attributes["enabled"] = "false"
        for attribute, text in attributes.items():
            self._change.document.set_attribute(name, attribute, text or None)
        self._loaded = self._loaded.following(self._change.now())
        entry = self._loaded.environment.entry(name)
        if self._loaded.view.type_of(entry) is None:
            raise AdminError(f"{name} cannot be promoted. {self._loaded.view.why_missing(entry)}")
        return entry

    def _value_to_store(self, planned: PlannedEntry, key: str) -> Stored | None:
        stored = planned.settings.get(key)
        if stored is None:
            return None
        if key in planned.shared_secret_keys:
            stored = self._with_shared_secrets(stored)
        # One of the destination's own may stand in plain text in the table that is written anew.
        plain_secrets = self._plan.destination.plain_secrets
        for name in secret_names([stored]) & plain_secrets.keys():
            self._change.secrets.put(name, plain_secrets[name])
        return stored

    def _with_shared_secrets(self, stored: Stored) -> Stored:
        """Fills its secrets in, for `store` to encrypt under the destination's own names."""
        bundled = self._plan.bundle.settings
        values = {}
        for name in secret_names([stored]) & bundled.secrets.keys():
            if comparing.fingerprints(self._origin, [name]).get(name) != bundled.secrets[name]:
                raise ChangedMeanwhile(bundled.name)
            value = self._origin.plain_secrets.get(name)
            if value is None:
                value = self._origin.loaded.environment.secrets.reveal(name)
            values[secret_reference(name)] = Verbatim(value)
        return map_texts(stored, lambda text: values.get(text, text))

    @cached_property
    def _origin(self) -> FilesSnapshot:
        """A bundle holds no secret, so a shared one is read where it lies, on this same host."""
        folder = self._plan.bundle.folder
        assert folder is not None
        return snapshots.current(LoadedEnvironment.load(local_path(folder)))
