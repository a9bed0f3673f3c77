import pytest

from cobaya_djs.jobs.parallel import parallel_map


def test_a_stopped_map_computes_only_what_is_missing(tmp_path):
    calls = []

    def square(index):
        calls.append(index)
        if len(calls) == 4:
            raise RuntimeError
        return {"square": index**2}

    with pytest.raises(RuntimeError):
        parallel_map(square, 6, "squares", tmp_path, processes=1)
    assert [r["square"] for r in parallel_map(square, 6, "squares", tmp_path, processes=1)] == [
        0,
        1,
        4,
        9,
        16,
        25,
    ]
    assert calls == [0, 1, 2, 3, 3, 4, 5]
