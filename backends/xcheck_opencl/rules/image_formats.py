"""The image formats that a device with images must have."""

from xcheck.plugin import listing
from xcheck_opencl.rules.evidence import Claim, Evidence, image_formats
from xcheck_opencl.rules.features import IMAGES, READ_WRITE_IMAGES
from xcheck_opencl.rules.reference import CAPABILITY, EMBEDDED_PROFILE, IMAGE_FORMATS

_INTEGERS = [f"{sign}_INT{bits}" for sign in ("SIGNED", "UNSIGNED") for bits in (8, 16, 32)]
_TYPES = ("UNORM_INT8", *_INTEGERS, "HALF_FLOAT", "FLOAT")


def _formats(orders: tuple[str, ...], types: tuple[str, ...]) -> frozenset[str]:
    return frozenset(f"CL_{order}/CL_{kind}" for order in orders for kind in types)


_EMBEDDED = _formats(("RGBA",), (*_TYPES, "UNORM_INT16"))
_FULL = _EMBEDDED | {"CL_BGRA/CL_UNORM_INT8"}
_FULL_2 = (
    _FULL
    | _formats(("R", "RG", "RGBA"), (*_TYPES, "UNORM_INT16", "SNORM_INT8", "SNORM_INT16"))
    | _formats(("DEPTH",), ("UNORM_INT16", "FLOAT"))
)
_READ_IN_2 = frozenset({"CL_sRGBA/CL_UNORM_INT8"})  # writing it takes an extension
_READ_AND_WRITE = _formats(("R", "RGBA"), _TYPES)


def minimum_lists(it: Evidence) -> None:
    if not it.must_conform or not it.features.get(IMAGES):
        return
    is_2 = it.is_full_profile and it.since((2, 0)) and not it.since((3, 0))
    owed = _FULL_2 if is_2 else _FULL if it.is_full_profile else _EMBEDDED
    told = _require(it, image_formats("read_only_image2d"), owed | _READ_IN_2 if is_2 else owed)
    # A format that is missing for reading is usually missing altogether.
    told |= _require(it, image_formats("write_only_image2d"), owed - told)
    if it.is_full_profile and it.features.get(READ_WRITE_IMAGES):
        _require(it, image_formats("kernel_read_and_write_image2d"), _READ_AND_WRITE - told)


def _require(it: Evidence, formats: Claim, owed: frozenset[str]) -> frozenset[str]:
    missing = owed.difference(it.values.get(formats.query, owed))
    if missing:
        names = sorted(missing)
        message = f"{formats.query} lacks {listing(names, most=3)}, but {it.edition} requires that"
        section = IMAGE_FORMATS if it.is_full_profile else EMBEDDED_PROFILE
        it.report(CAPABILITY, formats.query, message, "the minimum list", names, section=section)
    return missing
