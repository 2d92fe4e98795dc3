"""Each trial, against a driver whose claim is false. The lies of one run don't affect each other."""

import pytest

import xcheck
from xcheck.machine import Machine
from xcheck_opencl.trials.rows import TRIALS

MIB = 1 << 20
DISCRETE_GPU = {"CL_DEVICE_TYPE": ["CL_DEVICE_TYPE_GPU"], "CL_DEVICE_HOST_UNIFIED_MEMORY": 0}
# PoCL 3 has neither warps nor sub-groups, so macros play them.
LANES = {
    "CL_DEVICE_EXTENSIONS": ["cl_khr_subgroups", "cl_intel_required_subgroup_size", "cl_nv_device_attribute_query"],
    "source": """
        #define cl_khr_subgroups 1
        #define sub_group_reduce_add(x) (x)
        #define get_sub_group_size() 16
        #define get_max_sub_group_size() 16
        #define asm
        #define volatile(ptx) lane = get_local_id(0) % 16
    """,
}


def failures(run):
    """Each trial that failed, with what it gave."""
    assert not [one for one in run.findings(severity="error") if one["rule"].startswith("driver.")], run
    return {one["query"]: one["actual"] for one in run.json["findings"] if one["rule"].startswith("trial.")}


def trials(path):
    answers = Machine(xcheck.load(path)).devices[0].answers
    return {key.removeprefix("trial:"): answer for key, answer in answers.items() if key.startswith("trial:")}


def test_an_honest_driver_passes_every_trial(liar):
    lanes = {"CL_DEVICE_WARP_SIZE_NV": 16, "CL_DEVICE_SUB_GROUP_SIZES_INTEL": [16]}
    run = liar.run("record", "--depth", "trials", "--baseline", "b.json", **LANES, **lanes, **sub_groups(16), log="log")
    assert (run.code, failures(run)) == (0, {}), run
    tried = trials("b.json")
    assert {name for name in TRIALS if not name.startswith("compile_")} < tried.keys()
    assert all(answer.value == answer.expected is not None for answer in tried.values())
    with open("log") as log:
        assert log.read().split() == ["made", "freed"] * 2


def sub_groups(size):
    return {"CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE": size}


@pytest.mark.parametrize(
    ("lies", "failed"),
    [
        pytest.param(
            {"most_buffer": 80 * MIB, "most_constant": MIB // 4, "most_local": 16384, "most_group": 128},
            {
                "largest_allocation": 80 * MIB,
                "constant_memory": MIB // 4,
                "local_memory": 16384,
                "largest_work_group": 128,
            },
            id="limits",
        ),
        pytest.param(
            {"wrap_at": 64 * MIB, "most_depth": 64},
            {"largest_allocation": 64 * MIB, "work_group_dimensions": [256, 256, 64]},
            id="an end that is not there, and a short axis",
        ),
        pytest.param(
            {"CL_DEVICE_ADDRESS_BITS": 32, "CL_DEVICE_ENDIAN_LITTLE": 0},
            {"pointer_width": 64, "byte_order": "little"},
            id="pointers",
        ),
        pytest.param(
            {"source": "#define short3 short2\n", "source_with": "with_short3"},
            {"type_layout": {"short3": "4 bytes, aligned to 4"}},
            id="types",
        ),
        pytest.param(
            {"source": "#pragma OPENCL FP_CONTRACT OFF\n#undef fma\n#define fma(a, b, c) (a * b + c)\n"},
            {"floating_point": {"single fused multiply-add": False, "double fused multiply-add": False}},
            id="fma",
        ),
        pytest.param(
            {"options": "-cl-denorms-are-zero", "CL_DEVICE_EXTENSIONS": []},
            {"floating_point": {"single denormals": False}},
            id="denormals",
        ),
        pytest.param(
            {"options": "-cl-denorms-are-zero", "CL_DEVICE_EXTENSIONS": [], "CL_DEVICE_SINGLE_FP_CONFIG": 6},
            {},
            id="a flag that is absent promises nothing",
        ),
        pytest.param(
            {
                "CL_DEVICE_EXTENSIONS": ["cl_khr_fp16", "cl_khr_subgroup_ballot", "cl_acme_unknown"],
                "CL_DEVICE_HALF_FP_CONFIG": 6,
                "CL_DEVICE_OPENCL_C_FEATURES": ["__opencl_c_pipes 3.0.0", "__opencl_c_images 3.0.0"],
            },
            dict.fromkeys(
                ("compile_cl_khr_fp16", "compile_cl_khr_subgroup_ballot", "compile_opencl_c_pipes"),
                "CL_BUILD_PROGRAM_FAILURE",
            ),
            id="extensions and features",
        ),
        pytest.param(
            {"source": "#undef __OPENCL_C_VERSION__\n", "source_with": "== 300"},
            {"compile_CL3.0": "CL_BUILD_PROGRAM_FAILURE"},
            id="language",
        ),
        pytest.param(
            {**LANES, **sub_groups(8), "CL_DEVICE_WARP_SIZE_NV": 32, "CL_DEVICE_SUB_GROUP_SIZES_INTEL": [0, 8, 16]},
            {"lockstep_width": 16, "sub_group_size": 16, "required_sub_group_sizes": [16, 16]},
            id="lanes",
        ),
        pytest.param({"launch_error": -5}, {"pointer_width": "CL_OUT_OF_RESOURCES"}, id="no kernel runs"),
        pytest.param(
            {**DISCRETE_GPU, "most_buffer": 80 * MIB}, {"largest_allocation": 80 * MIB}, id="a GPU with room in pieces"
        ),
        pytest.param({"CL_DEVICE_MAX_WORK_GROUP_SIZES": [32, 4, 2]}, {}, id="a group longer than any axis"),
    ],
)
def test_a_false_claim_fails_its_trial_and_no_other(liar, lies, failed):
    assert failures(liar.run("lint", "--depth", "trials", **lies)) == failed


@pytest.mark.parametrize(
    ("lies", "reason"),
    [
        ({**DISCRETE_GPU, "most_memory": 80 * MIB}, "others use it"),
        ({"CL_DEVICE_MAX_MEM_ALLOC_SIZE": 1 << 50}, "the host's memory"),
    ],
)
def test_an_allocation_without_room_is_not_tried(liar, lies, reason):
    run = liar.run("record", "--depth", "trials", "--baseline", "b.json", **lies)
    assert (run.code, failures(run)) == (0, {}), run
    allocation = trials("b.json")["largest_allocation"]
    assert allocation.status == "not_asked"
    assert reason in allocation.detail


def test_the_jobs_own_memory_limit_is_respected(liar):
    limited = ("prlimit", f"--as={6 << 30}")
    run = liar.run("lint", "--depth", "trials", prefix=limited, CL_DEVICE_MAX_MEM_ALLOC_SIZE=5 << 30)
    assert failures(run) == {}
    assert "largest_allocation was not tried" in run.out


def test_a_limit_is_a_warning_until_a_baseline_has_reached_it(liar):
    assert liar.run("record", "--depth", "trials").code == 0
    alone, checked = (liar.run(command, "--depth", "trials", most_group=128) for command in ("lint", "check"))
    assert [one["severity"] for one in alone.findings(rule="trial.limit")] == ["warning"]
    assert [(one["severity"], one["state"]) for one in checked.findings(rule="trial.limit")] == [("error", "new")]
    assert liar.run("check", most_group=128).code == 0  # trials are opt-in


def test_without_a_compiler_trials_are_left_out(liar):
    run = liar.run("lint", "--depth", "trials", CL_DEVICE_COMPILER_AVAILABLE=0)
    assert failures(run) == {}
    assert "builds none" in run.out
