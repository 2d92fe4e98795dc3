"""The answers that tell of one feature must agree. Where they don't, the odd ones out are blamed."""

from xcheck.plugin import listing
from xcheck_opencl.rules.evidence import (
    EXTENSIONS,
    MACROS,
    Claim,
    Evidence,
    extension,
    nonzero,
)
from xcheck_opencl.rules.features import FEATURES, HIERARCHIES, IMAGE_SUPPORT, IMAGES, IMPLICATIONS, Feature
from xcheck_opencl.rules.reference import (
    CAPABILITY,
    DEPENDENCY,
    DEVICE_TABLE,
    FEATURE,
    OPTIONAL_FEATURE,
    OPTIONAL_FEATURES,
)
from xcheck_opencl.tables import DEPENDENCIES


def optional_features(it: Evidence) -> None:
    if not it.holds(nonzero("COMPILER_AVAILABLE")):
        it.dismiss(Claim(MACROS))  # without a compiler the list may be empty
    # A limit of 0 proves nothing on a custom device, nor on an embedded one from before 3D images were required.
    has_minimums = it.must_conform and (it.is_full_profile or it.since((2, 0)))
    for feature in FEATURES:
        signs = (*feature.signs, feature.formats) if feature.formats and it.since((3, 0)) else feature.signs
        if feature.needs_images and not it.features.get(IMAGES):
            # Before 3.0, what a device without images says about them is undefined.
            if IMAGES not in it.features or not it.since((3, 0)):
                continue
            signs = (IMAGE_SUPPORT, *signs)
        claims = signs + feature.hints + (feature.limits if has_minimums else ())
        if votes := {claim: vote for claim in claims if (vote := it.holds(claim)) is not None}:
            _settle(it, feature, votes)


def flag_hierarchies(it: Evidence) -> None:
    _implied(it, HIERARCHIES)


def implications(it: Evidence) -> None:
    _implied(it, IMPLICATIONS)


def dependencies(it: Evidence) -> None:
    for name in it.values.get(EXTENSIONS, ()):
        for needed in DEPENDENCIES.get(name, ()):
            if it.holds(extension(name)) and it.holds(extension(needed)) is False:
                it.blame(DEPENDENCY, extension(needed), f"lists {name}, which builds on it", needed)


def _implied(it: Evidence, pairs: tuple[tuple[Claim, Claim], ...]) -> None:
    for claim, needed in pairs:
        if it.holds(claim) and it.holds(needed) is False:
            it.blame(CAPABILITY, needed, f"{it.says(claim)}, which requires it", needed.member or "support")


def _settle(it: Evidence, feature: Feature, votes: dict[Claim, bool]) -> None:
    """Decides whether the device has the feature, and blames the answers that say otherwise."""
    decider, has_it = next(iter(votes.items()))
    if feature.required_by and it.must_conform and min(it.version or (), (3, 1)) in feature.required_by:
        # Then any answer that says so is right.
        decider, has_it = max(votes.items(), key=lambda vote: vote[1])
        if not has_it:
            it.blame(CAPABILITY, decider, f"{it.edition} requires {feature.name}", feature.name)
            return
    if not has_it and not it.since((3, 0)):
        votes = {claim: vote for claim, vote in votes.items() if claim not in feature.limits}
    dissent = [claim for claim, vote in votes.items() if vote != has_it]
    if 2 * len(dissent) > len(votes):
        _blame_once(it, feature, decider, dissent)
        return
    it.features[feature.name] = has_it
    for claim in dissent:
        if not (has_it and claim in feature.limits):
            _blame(it, feature, claim, claim, [decider])
    if not has_it and 2 * len(dissent) == len(votes) and decider is not IMAGE_SUPPORT:
        it.dismiss(decider)  # in a tie it may be the wrong one, so what builds on the feature isn't blamed too


def _blame_once(it: Evidence, feature: Feature, decider: Claim, dissent: list[Claim]) -> None:
    """Most answers contradict the deciding one, so there is one fault and no telling which side has it."""
    # The extensions are one query for many features, so another answer says more about the fault.
    blamed, *others = [*dissent, decider] if decider.query == EXTENSIONS else [decider, *dissent]
    _blame(it, feature, blamed, dissent[0], [decider] if blamed is not decider else dissent)
    for claim in others:
        it.dismiss(claim)


def _blame(it: Evidence, feature: Feature, blamed: Claim, dissenter: Claim, against: list[Claim]) -> None:
    """The dissenting answer decides the rule: the spec says which answers must be 0 without the feature."""
    said = listing(map(it.says, against), most=2)
    has_it = it.holds(against[0])
    objection = f"{said}, which means that the device {'has' if has_it else 'lacks'} {feature.name}"
    expected = feature.name if has_it else f"no {feature.name}"
    if dissenter in feature.limits:
        section = DEVICE_TABLE if feature.name == IMAGES else OPTIONAL_FEATURES
        it.blame(OPTIONAL_FEATURE, blamed, objection, expected, section=section)
    else:
        is_legal = dissenter in feature.hints and not it.holds(dissenter)
        it.blame(FEATURE, blamed, objection, expected, severity="warning" if is_legal else feature.severity)
