"""The trials. One whose limit can't be reached is Worse.LOWER; the rest observe behaviour."""

from xcheck.plugin import Row, Worse
from xcheck_opencl.trials.promises import EXTENSIONS, FEATURES, LANGUAGES


def compile_trial(name: str) -> str:
    return f"compile_{name.lstrip('_')}"


def _limit(name: str, meaning: str, unit: str = "") -> Row:
    return Row(name, kind="trial", worse=Worse.LOWER, unit=unit, meaning=meaning)


def _behaviour(name: str, meaning: str, unit: str = "") -> Row:
    return Row(name, kind="trial", worse=Worse.CHANGED, unit=unit, meaning=meaning)


TRIALS = {
    row.name: row
    for row in (
        _limit("largest_allocation", "Makes the largest buffer, writes both ends and has a kernel read them.", "bytes"),
        _limit("largest_work_group", "Launches the largest work-group and counts its work-items."),
        _limit("work_group_dimensions", "Launches the longest work-group along each dimension."),
        _limit("local_memory", "Fills and reads back all of a work-group's local memory.", "bytes"),
        _limit("constant_memory", "Has a kernel read the largest constant buffer.", "bytes"),
        _behaviour("pointer_width", "A kernel reports the width of a pointer.", "bits"),
        _behaviour("byte_order", "A kernel reports its byte order."),
        _behaviour("lockstep_width", "A kernel counts the lanes of a warp."),
        _behaviour("sub_group_size", "A kernel reports its sub-group size, which its own query must give too."),
        _behaviour("required_sub_group_sizes", "Kernels require the listed sub-group sizes, and report what they got."),
        _behaviour("type_layout", "A kernel reports each scalar and vector type's size and alignment."),
        _behaviour(
            "floating_point", "A kernel meets the denormals, infinities and fused multiply-add that are flagged."
        ),
        *(_behaviour(compile_trial(name), f"Builds a kernel with -cl-std={name}.") for name in LANGUAGES),
        *(_behaviour(compile_trial(name), f"Builds a kernel that uses {name}.") for name in EXTENSIONS | FEATURES),
    )
}
